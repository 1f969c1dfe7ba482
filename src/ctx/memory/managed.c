#include "ctx/memory/managed.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "ctx/core/observer.h"
#include "ctx/memory/capacity.h"
#include "ctx/memory/pool.h"
#include "ctx/stream/callback.h"
#include "ctx/stream/deferred.h"
#include "ctx/stream/order.h"
#include "hsa_backend/features.h"

/*
 * The advice for one page. Zero means none, so the table of a large allocation takes up memory only where there is
 * advice.
 */
struct page {
    uint64_t accessed_by;
    bool accessed_by_cpu, read_mostly, coarse;
    uint8_t preferred_place, prefetch_place; /* counted from hipInvalidDeviceId */
};

/* The `object` of a managed allocation. */
struct managed {
    hipMemPool_t pool; /* whose statistics count it, or NULL */
    struct page pages[];
};

static struct lock pages_lock;

hipError_t managed_allocate(struct device *device, enum allocation_kind kind, size_t size, unsigned flags,
                            void **pointer)
{
    hipError_t error = device_error(device);
    if (error != hipSuccess)
        return error;
    size_t table_size = sizeof(struct managed) + div_round_up(size, PAGE) * sizeof(struct page);
    struct managed *managed = size <= memory_host_size() ? calloc(1, table_size) : NULL;
    void *memory = NULL;
    if (!managed || hb_managed_allocate(device->agent, size, device_agents, &memory) != HB_OK) {
        free(managed);
        return error_report(hipErrorOutOfMemory, "cannot allocate %zu bytes of managed memory", size);
    }
    struct allocation allocation = {
        .range = {.start = (uintptr_t)memory, .size = size},
        .gpu = memory,
        .host = memory,
        .device = device,
        .users = device_agents,
        .object = managed,
        .flags = flags,
        .kind = kind,
    };
    error = pointer_map_add(&allocation);
    if (error == hipSuccess)
        *pointer = memory;
    else
        managed_release(&allocation);
    if (error == hipSuccess && kind == ALLOCATION_MANAGED_VARIABLE && observers_want_parts())
        observers_part(&(struct effect){EFFECT_ADD_VARIABLE, .address = memory, .size = size});
    return error;
}

/*
 * Adds to a managed pool's figures, which reserves exactly what it gives out. False if that would take it past its
 * size.
 */
static bool count_in_pool(struct pool *pool, int64_t change)
{
    uint64_t *attributes = pool->attributes;

    lock_acquire(&pool->lock);
    uint64_t used = attributes[hipMemPoolAttrUsedMemCurrent] + (uint64_t)change;
    bool fits = !pool->max_size || used <= pool->max_size;
    if (fits) {
        attributes[hipMemPoolAttrUsedMemCurrent] = attributes[hipMemPoolAttrReservedMemCurrent] = used;
        attributes[hipMemPoolAttrUsedMemHigh] = max_u64(attributes[hipMemPoolAttrUsedMemHigh], used);
        attributes[hipMemPoolAttrReservedMemHigh] = max_u64(attributes[hipMemPoolAttrReservedMemHigh], used);
    }
    lock_release(&pool->lock);
    return fits;
}

hipError_t managed_allocate_from_pool(struct pool *pool, size_t size, void **pointer)
{
    void *memory = NULL;
    struct allocation allocation;
    deferred_collect();
    hipError_t error = managed_allocate(pool->device, ALLOCATION_MANAGED, size, hipMemAttachGlobal, &memory);
    if (error != hipSuccess)
        return error;
    if (!count_in_pool(pool, (int64_t)size)) {
        if (pointer_map_take(memory, ALLOCATION_BIT(ALLOCATION_MANAGED), &allocation))
            managed_release(&allocation);
        return error_report(hipErrorOutOfMemory, "%zu more bytes do not fit a pool of %zu", size, pool->max_size);
    }
    if (pointer_map_find(memory, &allocation))
        ((struct managed *)allocation.object)->pool = handle_of(&pool->slot);
    *pointer = memory;
    return hipSuccess;
}

void managed_leave_pool(const struct allocation *allocation)
{
    struct pool *pool = handle_find(&pool_table, ((const struct managed *)allocation->object)->pool);
    if (pool)
        count_in_pool(pool, -(int64_t)allocation->range.size);
}

void managed_release(const struct allocation *allocation)
{
    hb_managed_free(allocation->host, allocation->range.size);
    free(allocation->object);
}

static void release_deferred(void *allocation)
{
    managed_release(allocation);
}

hipError_t managed_free_to_pool(void *pointer, struct stream *stream)
{
    struct allocation allocation;
    if (!pointer_map_find(pointer, &allocation) || allocation.kind != ALLOCATION_MANAGED ||
        !((const struct managed *)allocation.object)->pool)
        return hipErrorNotFound;
    struct hb_signal *signal = NULL;
    hipError_t error = stream_mark(stream, false, &signal);
    if (error == hipSuccess && !pointer_map_take(pointer, ALLOCATION_BIT(ALLOCATION_MANAGED), &allocation))
        error = hipErrorNotFound;
    if (error == hipSuccess) {
        managed_leave_pool(&allocation);
        hb_memory_mark_ours(allocation.gpu);
        deferred_release_after(stream->device, signal,
                               &(struct deferral){allocation.device, .release = release_deferred}, &allocation,
                               sizeof(allocation));
    }
    hb_signal_release(signal);
    return error;
}

struct page_range {
    struct page *first, *end;
};

/* Whether a GPU faults the process's pages in as it touches them, which is so under XNACK. */
static bool gpus_fault_pages_in(void)
{
    struct hb_features features;
    hb_features_read(thread_device()->agent, &features);
    return features.reaches_pageable_memory;
}

/*
 * Finds a range's entries of advice. Where GPUs reach all of the process's memory, the driver takes advice for any of
 * it, and such a range has no entries.
 */
static hipError_t find_pages(const void *pointer, size_t size, struct page_range *range)
{
    struct allocation allocation;
    bool known = pointer_map_find(pointer, &allocation);
    if (!known && pointer && size && size <= UINTPTR_MAX - (uintptr_t)pointer && gpus_fault_pages_in())
        return hipSuccess;
    if (!known || !allocation_is_managed(&allocation))
        return memory_report(hipErrorInvalidValue, pointer, "managed memory");
    size_t offset = allocation_offset(&allocation, pointer);
    if (!size || size > allocation.range.size - offset)
        return error_report(hipErrorInvalidValue, "expected 1 to %zu bytes of managed memory at %p, not %zu",
                            allocation.range.size - offset, pointer, size);
    struct page *pages = ((struct managed *)allocation.object)->pages;
    *range = (struct page_range){pages + offset / PAGE, pages + div_round_up(offset + size, PAGE)};
    return hipSuccess;
}

hipError_t managed_check_range(const void *pointer, size_t size)
{
    return find_pages(pointer, size, &(struct page_range){0});
}

/* The host is one place, whichever of its NUMA nodes is named. */
hipError_t managed_place(hipMemLocation location, int *place)
{
    switch (location.type) {
    case hipMemLocationTypeDevice:
        *place = location.id;
        return device_from_ordinal(location.id) ? hipSuccess : hipErrorInvalidDevice;
    case hipMemLocationTypeHost:
    case hipMemLocationTypeHostNuma:
    case hipMemLocationTypeHostNumaCurrent:
        *place = hipCpuDeviceId;
        return hipSuccess;
    default:
        return error_report(hipErrorInvalidValue, "%d is not a hipMemLocationType", (int)location.type);
    }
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

/* A stream callback. ROCr could wait for the stream itself, but its thread has been seen to spin while it does. */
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

struct span {
    void *start;
    size_t size;
};

/* The driver is told of pages that the process drops, and frees their copies in a GPU's memory too. */
static void drop_pages(hipError_t status, void *payload)
{
    const struct span *span = payload;
    if (status == hipSuccess)
        madvise(span->start, span->size, MADV_DONTNEED);
}

hipError_t managed_discard(struct stream *stream, void *pointer, size_t size)
{
    /* The pages at both ends may hold bytes outside the range. */
    size_t head = align_up((uintptr_t)pointer, PAGE) - (uintptr_t)pointer;
    struct span span = {(char *)pointer + head, (size - min_u64(head, size)) / PAGE * PAGE};
    /* Without XNACK every page must stay mapped, and the driver would stop all queues only to bring them back. */
    return span.size && gpus_fault_pages_in() ? callback_add(stream, drop_pages, &span, sizeof(span)) : hipSuccess;
}

hipError_t managed_advice(const void *pointer, size_t size, struct advice *advice)
{
    struct page_range range = {0};
    hipError_t error = find_pages(pointer, size, &range);
    if (error != hipSuccess)
        return error;
    if (!range.first)
        return memory_report(hipErrorInvalidValue, pointer, "managed memory");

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

/* These are handles, so a pool that the program or a reset has destroyed is simply not found. */
static struct managed_pools {
    hipMemPool_t by_default, current;
} managed_pools[HB_MAX_AGENTS];

static struct lock pools_lock; /* guards managed_pools; taken before the one of a device */

bool managed_pool_is_default(const struct pool *pool)
{
    lock_acquire(&pools_lock);
    bool is_default = managed_pools[pool->device->ordinal].by_default == handle_of(&pool->slot);
    lock_release(&pools_lock);
    return is_default;
}

hipError_t managed_pool_find(struct device *device, bool current, hipMemPool_t *handle)
{
    struct managed_pools *pools = &managed_pools[device->ordinal];
    hipError_t error = hipSuccess;

    lock_acquire(&pools_lock);
    if (!handle_find(&pool_table, pools->by_default)) {
        struct pool *pool = NULL;
        error = pool_create(device, &(hipMemPoolProps){.allocType = hipMemAllocationTypeManaged}, &pool);
        if (error == hipSuccess)
            pools->by_default = handle_of(&pool->slot);
    }
    if (error == hipSuccess)
        *handle = current && handle_find(&pool_table, pools->current) ? pools->current : pools->by_default;
    lock_release(&pools_lock);
    return error;
}

hipError_t managed_pool_set_current(struct device *device, const struct pool *pool)
{
    if (pool->device != device || !pool->managed)
        return error_report(hipErrorInvalidValue, "that pool gives no managed memory of device %d", device->ordinal);
    lock_acquire(&pools_lock);
    managed_pools[device->ordinal].current = handle_of(&pool->slot);
    lock_release(&pools_lock);
    return hipSuccess;
}
