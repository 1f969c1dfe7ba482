#include "ctx/managed.h"

#include <stdlib.h>

#include "ctx/callback.h"
#include "ctx/memory.h"

#define PAGE (4 * KIB)

/* Zero is no advice, so the table of a large allocation takes up memory only where there is some. */
struct page {
    uint64_t accessed_by;
    bool accessed_by_cpu, read_mostly, coarse;
    uint8_t preferred_place, prefetch_place; /* counted from hipInvalidDeviceId */
};

static struct lock pages_lock;

hipError_t managed_allocate(struct device *device, enum allocation_kind kind, size_t size, unsigned flags,
                            void **pointer)
{
    hipError_t error = device_error(device);
    if (error != hipSuccess)
        return error;
    struct page *pages = size <= memory_host_size() ? calloc(div_round_up(size, PAGE), sizeof(*pages)) : NULL;
    void *memory = NULL;
    if (!pages || hb_managed_allocate(device->agent, size, device_agents, &memory) != HB_OK) {
        free(pages);
        return error_report(hipErrorOutOfMemory, "cannot allocate %zu bytes of managed memory", size);
    }
    struct allocation allocation = {
        .range = {.start = (uintptr_t)memory, .size = size},
        .gpu = memory,
        .host = memory,
        .device = device,
        .users = device_agents,
        .object = pages,
        .flags = flags,
        .kind = kind,
    };
    error = pointer_map_add(&allocation);
    if (error == hipSuccess)
        *pointer = memory;
    else
        managed_release(&allocation);
    return error;
}

void managed_release(const struct allocation *allocation)
{
    hb_managed_free(allocation->host, allocation->range.size);
    free(allocation->object);
}

struct page_range {
    struct page *first, *end;
};

static hipError_t find_pages(const void *pointer, size_t size, struct page_range *range)
{
    struct allocation allocation;
    if (!pointer_map_find(pointer, &allocation) || !allocation_is_managed(&allocation))
        return memory_report(hipErrorInvalidValue, pointer, "managed memory");
    size_t offset = allocation_offset(&allocation, pointer);
    if (!size || size > allocation.range.size - offset)
        return error_report(hipErrorInvalidValue, "expected 1 to %zu bytes of managed memory at %p, not %zu",
                            allocation.range.size - offset, pointer, size);
    struct page *pages = allocation.object;
    *range = (struct page_range){pages + offset / PAGE, pages + div_round_up(offset + size, PAGE)};
    return hipSuccess;
}

static struct hb_agent *agent_near(int place)
{
    return (place >= 0 ? &devices[place] : thread_device())->agent;
}

static void note_advice(struct page *page, enum hb_advice advice, bool set, int place)
{
    if (advice == HB_ADVICE_READ_MOSTLY)
        page->read_mostly = set;
    else if (advice == HB_ADVICE_COARSE_GRAIN)
        page->coarse = set;
    else if (advice == HB_ADVICE_PREFERRED_PLACE)
        page->preferred_place = set ? place - hipInvalidDeviceId : 0;
    else if (place == hipCpuDeviceId)
        page->accessed_by_cpu = set;
    else
        page->accessed_by = (page->accessed_by & ~(UINT64_C(1) << place)) | (uint64_t)set << place;
}

hipError_t managed_advise(const void *pointer, size_t size, enum hb_advice advice, bool set, int place)
{
    struct page_range range = {0};
    hipError_t error = find_pages(pointer, size, &range);
    if (error == hipSuccess)
        error = error_from_status(hb_managed_advise((void *)pointer, size, advice, set, agent_near(place), place < 0));
    if (error != hipSuccess)
        return error;
    lock_acquire(&pages_lock);
    for (struct page *page = range.first; page != range.end; page++)
        note_advice(page, advice, set, place);
    lock_release(&pages_lock);
    return hipSuccess;
}

struct move {
    void *memory;
    size_t size;
    struct hb_agent *agent;
    bool to_cpu;
};

/* On a callback thread: given a dependency, ROCr would watch it from its own thread, which has been seen to spin. */
static void move_pages(hipError_t status, void *payload)
{
    const struct move *move = payload;
    if (status == hipSuccess)
        hb_managed_move(move->memory, move->size, move->agent, move->to_cpu);
}

hipError_t managed_prefetch(struct stream *stream, const void *pointer, size_t size, int place)
{
    struct page_range range = {0};
    struct move move = {(void *)pointer, size, agent_near(place), place < 0};
    hipError_t error = find_pages(pointer, size, &range);
    if (error == hipSuccess && hb_managed_migrates())
        error = callback_add(stream, move_pages, &move, sizeof(move));
    if (error != hipSuccess)
        return error;
    lock_acquire(&pages_lock);
    for (struct page *page = range.first; page != range.end; page++)
        page->prefetch_place = place - hipInvalidDeviceId;
    lock_release(&pages_lock);
    return hipSuccess;
}

hipError_t managed_advice(const void *pointer, size_t size, struct advice *advice)
{
    struct page_range range = {0};
    hipError_t error = find_pages(pointer, size, &range);
    if (error != hipSuccess)
        return error;

    lock_acquire(&pages_lock);
    struct page all = *range.first;
    bool all_fine = true;
    for (const struct page *page = range.first; page != range.end; page++) {
        all.accessed_by &= page->accessed_by;
        all.accessed_by_cpu &= page->accessed_by_cpu;
        all.read_mostly &= page->read_mostly;
        all.coarse &= page->coarse;
        all_fine &= !page->coarse;
        if (page->preferred_place != all.preferred_place)
            all.preferred_place = 0;
        if (page->prefetch_place != all.prefetch_place)
            all.prefetch_place = 0;
    }
    lock_release(&pages_lock);

    *advice = (struct advice){
        .read_mostly = all.read_mostly,
        .all_coarse = all.coarse,
        .all_fine = all_fine,
        .accessed_by_cpu = all.accessed_by_cpu,
        .preferred_place = all.preferred_place + hipInvalidDeviceId,
        .last_prefetch_place = all.prefetch_place + hipInvalidDeviceId,
        .accessed_by = all.accessed_by,
    };
    return hipSuccess;
}
