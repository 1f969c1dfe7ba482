#include "ctx/memory/dmabuf.h"

#include <unistd.h>

#include "ctx/core/host_epoch.h"
#include "ctx/memory/virtual.h"
#include "hsa_backend/features.h"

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
