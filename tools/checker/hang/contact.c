#include "checker/hang/contact.h"

#include "checker/hang/taint.h"
#include "checker/hang/task.h"
#include "checker/host/allocation.h"

struct reach {
    uint64_t device_address;
    bool is_allocation; /* of the runtime's, so a GPU may use it */
    bool is_own;        /* its mapping is shared, but only with the virtual GPU */
};

static struct reach reach_of(uint64_t address)
{
    struct reach reach = {.device_address = address};

    checker_lock();
    const struct allocation *allocation = allocation_find(address);
    if (allocation) {
        reach.device_address +=
            address - allocation->base < allocation->extent ? 0 : allocation->base - allocation->host_base;
        reach.is_allocation = true;
        reach.is_own =
            !allocation->exported && allocation->kind != ALLOCATION_REGISTERED && allocation->kind != ALLOCATION_MAPPED;
    }
    checker_unlock();
    return reach;
}

static bool is_read_by_gpu(const struct vgpu_picture *picture, uint64_t address)
{
    for (size_t i = 0; i < picture->program_page_count; i++)
        if (picture->program_pages[i] / PAGE_BYTES == address / PAGE_BYTES)
            return true;
    return false;
}

static bool is_used_by_other_circle(const struct host_watch *host, const struct taint *own, uint64_t address)
{
    for (size_t i = 0; i < host->count; i++) {
        const struct taint *other = circle_memory(host->threads[i].id);
        if (other && other != own && taint_find(other, address))
            return true;
    }
    return false;
}

static bool has_contact(const struct host_watch *host, const struct vgpu_picture *picture, const struct taint *memory)
{
    size_t count = memory->count;
    uint64_t *device_addresses = new_zeroed(count, sizeof(*device_addresses));
    uint64_t *pages = new_zeroed(count, sizeof(*pages)); /* that are known to be private */
    size_t page_count = 0;
    bool found = false;

    for (size_t i = 0; i < count && !found; i++) {
        const struct taint_cell *cell = &memory->cells[i];
        struct reach reach = reach_of(cell->address);
        size_t page = 0;
        while (page < page_count && pages[page] != cell->address / PAGE_BYTES)
            page++;
        if (page == page_count && !reach.is_own) {
            pages[page_count++] = cell->address / PAGE_BYTES;
            found = host_may_share(cell->address);
        }
        found |= cell->written_in && (reach.is_allocation || is_read_by_gpu(picture, cell->address));
        found |= cell->varies && is_used_by_other_circle(host, memory, cell->address);
        device_addresses[i] = reach.device_address;
    }
    found = found || vgpu_proof_changes_any(device_addresses, count);
    free(pages);
    free(device_addresses);
    return found;
}

bool circles_have_contact(const struct host_watch *host, const struct vgpu_picture *picture)
{
    for (size_t i = 0; i < host->count; i++) {
        const struct host_thread *thread = &host->threads[i];
        const struct taint *memory = circle_memory(thread->id);
        if (thread->circle.proof &&
            (!memory || has_contact(host, picture, memory) || circle_of(thread->id).proof != thread->circle.proof))
            return true;
    }
    return false;
}
