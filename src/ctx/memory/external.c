#include "ctx/memory/external.h"

#include <unistd.h>

#include "ctx/core/host_epoch.h"
#include "ctx/memory/memory.h"
#include "ctx/memory/virtual.h"
#include "hsa_backend/features.h"
#include "hsa_backend/signal.h"
#include "hsa_backend/virtual_memory.h"
#include "util/handle.h"

struct external_memory {
    struct handle_slot slot;
    char *address;
    size_t size;
    unsigned buffers;
};

HANDLE_TABLE(external_table, HANDLE_EXTERNAL_MEMORY, struct external_memory);

/* Guards the counts of buffers. It is held from the last free to the unmapping. */
static struct lock lock;

hipError_t external_import(struct device *device, int descriptor, size_t size, hipExternalMemory_t *handle)
{
    void *address = NULL;
    size_t whole = 0;
    if (hb_external_map(device->agent, descriptor, &address, &whole) != HB_OK)
        return hipErrorInvalidValue;
    struct external_memory *external = size <= whole ? handle_allocate(&external_table) : NULL;
    hipError_t error = size <= whole ? hipErrorOutOfMemory
                                     : error_report(hipErrorInvalidValue, "descriptor %d has %zu bytes, not %zu",
                                                    descriptor, whole, size);
    if (external) {
        external->address = address;
        external->size = size;
        error = pointer_map_add(&(struct allocation){.range = {.start = (uintptr_t)address, .size = size},
                                                     .gpu = address,
                                                     .device = device,
                                                     .users = hb_agent_bit(device->agent),
                                                     .object = external,
                                                     .kind = ALLOCATION_EXTERNAL,
                                                     .synchronous = true});
    }
    if (error != hipSuccess) {
        if (external)
            handle_free(&external_table, &external->slot);
        hb_external_unmap(address);
        return error;
    }
    close(descriptor);
    *handle = handle_publish(&external_table, &external->slot);
    return hipSuccess;
}

static struct external_memory *from_handle(hipExternalMemory_t handle)
{
    return found_or_report(handle_find(&external_table, handle), handle, "external memory, or it was destroyed");
}

/* The caller holds the lock. */
static void unmap_if_unused(struct external_memory *external)
{
    if (external->buffers || handle_of(&external->slot))
        return;
    pointer_map_take(external->address, ALLOCATION_BIT(ALLOCATION_EXTERNAL), &(struct allocation){0});
    hb_external_unmap(external->address);
    handle_free(&external_table, &external->slot);
}

hipError_t external_destroy(hipExternalMemory_t handle)
{
    lock_acquire(&lock);
    struct external_memory *external = from_handle(handle);
    if (external) {
        handle_revoke(&external->slot);
        unmap_if_unused(external);
    }
    lock_release(&lock);
    return external ? hipSuccess : hipErrorInvalidValue;
}

hipError_t external_buffer(hipExternalMemory_t handle, uint64_t offset, uint64_t size, void **pointer)
{
    lock_acquire(&lock);
    struct external_memory *external = from_handle(handle);
    bool fits = external && size && offset < external->size && size <= external->size - offset;
    if (fits) {
        external->buffers++;
        *pointer = external->address + offset;
    } else if (external) {
        error_log("a buffer must lie within the %zu bytes of its external memory", external->size);
    }
    lock_release(&lock);
    return fits ? hipSuccess : hipErrorInvalidValue;
}

hipError_t external_free_buffer(void *pointer)
{
    struct allocation allocation;
    if (!pointer_map_find(pointer, &allocation) || allocation.kind != ALLOCATION_EXTERNAL)
        return hipErrorNotFound;
    hipError_t error = memory_wait_for_users(&allocation, HB_FOREVER);
    if (error != hipSuccess)
        return error;

    lock_acquire(&lock);
    bool alive = pointer_map_find(pointer, &allocation) && allocation.kind == ALLOCATION_EXTERNAL;
    struct external_memory *external = alive ? allocation.object : NULL;
    error = external && external->buffers ? hipSuccess : hipErrorNotFound;
    if (error == hipSuccess) {
        external->buffers--;
        unmap_if_unused(external);
    }
    lock_release(&lock);
    return error;
}

void external_destroy_device(struct device *device)
{
    lock_acquire(&lock);
    for (struct allocation each = {0}; pointer_map_advance(&each);) {
        struct external_memory *external = each.object;
        if (each.kind != ALLOCATION_EXTERNAL || each.device != device)
            continue;
        external->buffers = 0;
        handle_revoke(&external->slot);
        unmap_if_unused(external);
    }
    lock_release(&lock);
}

/* HIP cannot return an offset, so the program takes a dma-buf's first byte to be `pointer`. Others are refused. */
static hipError_t report_offset(const void *pointer, uint64_t offset)
{
    return error_report(hipErrorNotSupported,
                        "%p lies %llu bytes into a buffer of the driver, and a dma-buf starts where its buffer does: "
                        "give the start of an allocation of 2 MiB or more",
                        pointer, (unsigned long long)offset);
}

static hipError_t export_mapping(const void *pointer, int *descriptor)
{
    struct physical_memory *physical = NULL;
    hipError_t error = physical_retain_at(pointer, &physical);
    if (error != hipSuccess)
        return error;
    error = error_from_status(hb_virtual_export(physical->memory, descriptor));
    physical_release(physical);
    return error;
}

static hipError_t export_range(const struct allocation *allocation, const void *pointer, size_t size, int *descriptor)
{
    uint64_t offset = allocation_offset(allocation, pointer);
    if (allocation->kind == ALLOCATION_MAPPED)
        return offset ? report_offset(pointer, offset) : export_mapping(pointer, descriptor);

    int made = -1;
    hipError_t error = error_from_status(hb_dmabuf_export(pointer, size, &made, &offset));
    if (error != hipSuccess)
        return error;
    if (offset) {
        close(made);
        return report_offset(pointer, offset);
    }
    *descriptor = made;
    return hipSuccess;
}

hipError_t dmabuf_export(const void *pointer, size_t size, int *descriptor)
{
    const unsigned kinds = ALLOCATION_BIT(ALLOCATION_DEVICE) | ALLOCATION_BIT(ALLOCATION_POOL) |
                           ALLOCATION_BIT(ALLOCATION_MAPPED) | ALLOCATION_BIT(ALLOCATION_HOST);
    struct allocation allocation;
    if (!pointer_map_find(pointer, &allocation) || !(kinds & ALLOCATION_BIT(allocation.kind)))
        return memory_report(hipErrorInvalidValue, pointer, "memory that can be exported");
    size_t room = allocation.range.size - allocation_offset(&allocation, pointer);
    if (!size || size > room)
        return error_report(hipErrorInvalidValue, "expected 1 to %zu bytes to export at %p, not %zu", room, pointer,
                            size);
    if (!hb_dmabuf_works())
        return error_report(hipErrorNotSupported, "this ROCr or this driver cannot export memory as a dma-buf");

    hipError_t error = export_range(&allocation, pointer, size, descriptor);
    /* From now on another device may write behind the GPU's cache. */
    if (error == hipSuccess)
        host_epoch_count_markers();
    return error;
}

hipError_t dmabuf_flush_writes(const struct device *device)
{
    hipError_t error = device_error(device);
    if (error != hipSuccess)
        return error;
    if (!hb_rdma_flush(device->agent))
        return error_report(hipErrorNotSupported, "device %d has no register that flushes writes", device->ordinal);
    /* Makes the next kernel of every queue drop what its GPU has cached. */
    host_epoch++;
    return hipSuccess;
}
