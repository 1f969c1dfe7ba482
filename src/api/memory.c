/* Allocating, registering and freeing. */
#include "ctx/memory/memory.h"

#include "api/check.h"
#include "api/shims.h"
#include "ctx/core/thread.h"
#include "ctx/memory/capacity.h"
#include "ctx/memory/external.h"
#include "ctx/memory/shared.h"
#include "ctx/stream/deferred.h"

/* Rows are aligned so that a texture can read them on every AMD GPU. */
enum {
    PITCH_ALIGNMENT = 256
};

#define COHERENCE_FLAGS (hipHostMallocCoherent | hipHostMallocNonCoherent | hipHostMallocUncached)

static hipError_t allocate(void **pointer, size_t size, enum hb_memory_kind kind, unsigned flags)
{
    if (!pointer)
        return error_report(hipErrorInvalidValue, "the place for an allocation's address is NULL");
    *pointer = NULL;
    deferred_collect();
    return size ? memory_allocate(thread_device(), kind, size, flags, pointer) : hipSuccess;
}

hipError_t api_hipMalloc(void **pointer, size_t size)
{
    return allocate(pointer, size, HB_MEMORY_DEVICE, 0);
}

hipError_t api_hipExtMallocWithFlags(void **pointer, size_t size, unsigned flags)
{
    switch (flags) {
    case hipDeviceMallocDefault:
        return allocate(pointer, size, HB_MEMORY_DEVICE, flags);
    case hipDeviceMallocFinegrained:
        return allocate(pointer, size, HB_MEMORY_DEVICE_FINE, flags);
    case hipDeviceMallocUncached:
        return allocate(pointer, size, HB_MEMORY_DEVICE_UNCACHED, flags);
    case hipMallocSignalMemory:
        if (size != sizeof(uint64_t))
            return error_report(hipErrorInvalidValue, "signal memory has 8 bytes, not %zu", size);
        return allocate(pointer, size, HB_MEMORY_HOST_UNCACHED, flags);
    case hipDeviceMallocContiguous:
        return allocate(pointer, size, HB_MEMORY_DEVICE_CONTIGUOUS, flags);
    default:
        return error_report(hipErrorInvalidValue, "0x%x is not a hipDeviceMalloc value", flags);
    }
}

static hipError_t allocate_rows(void **pointer, size_t *pitch, hipExtent extent)
{
    if (!pitch)
        return error_report(hipErrorInvalidValue, "the place for an allocation's pitch is NULL");
    size_t row = align_up(extent.width, PITCH_ALIGNMENT);
    size_t size = 0;
    if (row < extent.width || __builtin_mul_overflow(row, extent.height, &size) ||
        __builtin_mul_overflow(size, extent.depth, &size))
        size = SIZE_MAX;
    hipError_t error = allocate(pointer, size, HB_MEMORY_DEVICE, 0);
    if (error == hipSuccess)
        *pitch = size ? row : 0;
    return error;
}

hipError_t api_hipMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    return allocate_rows(pointer, pitch, make_hipExtent(width, height, 1));
}

hipError_t api_hipMemAllocPitch(hipDeviceptr_t *pointer, size_t *pitch, size_t width, size_t height,
                                unsigned element_size)
{
    if (!width || !height || (element_size != 4 && element_size != 8 && element_size != 16))
        return error_report(hipErrorInvalidValue,
                            "hipMemAllocPitch needs a width, a height, and elements of 4, 8 or 16 bytes");
    return api_hipMallocPitch(pointer, pitch, width, height);
}

hipError_t api_hipMalloc3D(hipPitchedPtr *pitched, hipExtent extent)
{
    if (!pitched)
        return error_null(pitched);
    *pitched = make_hipPitchedPtr(NULL, 0, extent.width, extent.height);
    return allocate_rows(&pitched->ptr, &pitched->pitch, extent);
}

/* As memory_release(), but it also frees what came from another API or process, and names a bad pointer. */
static hipError_t memory_free(void *pointer, unsigned kinds)
{
    deferred_collect();
    hipError_t error = memory_release(pointer, kinds & ~ALLOCATION_BIT(ALLOCATION_EXTERNAL));
    if (error == hipErrorNotFound && (kinds & ALLOCATION_BIT(ALLOCATION_EXTERNAL)))
        error = external_free_buffer(pointer);
    if (error == hipErrorNotFound && (kinds & ALLOCATION_BIT(ALLOCATION_POOL)) && shared_memory_is_of_pool(pointer))
        return shared_memory_close(pointer);
    if (error == hipErrorNotFound)
        return memory_report(hipErrorInvalidValue, pointer, "the start of an allocation that this call frees");
    return error;
}

/* AMD's runtime frees pinned memory here too, and programs rely on that. */
hipError_t api_hipFree(void *pointer)
{
    if (!pointer)
        return hipSuccess;
    return memory_free(pointer, ALLOCATION_BIT(ALLOCATION_DEVICE) | ALLOCATION_BIT(ALLOCATION_HOST) |
                                    ALLOCATION_BIT(ALLOCATION_POOL) | ALLOCATION_BIT(ALLOCATION_MANAGED) |
                                    ALLOCATION_BIT(ALLOCATION_EXTERNAL) | ALLOCATION_BIT(ALLOCATION_GRAPH));
}

hipError_t api_hipHostMalloc(void **pointer, size_t size, unsigned flags)
{
    hipError_t error = check_flags(__func__, flags,
                                   hipHostMallocPortable | hipHostMallocMapped | hipHostMallocWriteCombined |
                                       hipHostMallocNumaUser | COHERENCE_FLAGS);
    if (error != hipSuccess)
        return error;
    if (__builtin_popcount(flags & COHERENCE_FLAGS) > 1)
        return error_report(hipErrorInvalidValue, "pinned memory is only one of coherent, not coherent and uncached");
    if (flags & hipHostMallocUncached)
        return allocate(pointer, size, HB_MEMORY_HOST_UNCACHED, flags);
    return allocate(pointer, size, flags & hipHostMallocNonCoherent ? HB_MEMORY_HOST_COARSE : HB_MEMORY_HOST, flags);
}

hipError_t api_hipHostFree(void *pointer)
{
    return pointer ? memory_free(pointer, ALLOCATION_BIT(ALLOCATION_HOST)) : hipSuccess;
}

hipError_t api_hipHostRegister(void *pointer, size_t size, unsigned flags)
{
    if (!pointer || !size)
        return pointer ? error_report(hipErrorInvalidValue, "hipHostRegister: the size is 0") : error_null(pointer);
    hipError_t error = check_flags(__func__, flags,
                                   hipHostRegisterPortable | hipHostRegisterMapped | hipHostRegisterIoMemory |
                                       hipHostRegisterReadOnly | hipExtHostRegisterUncached);
    return error == hipSuccess ? memory_register(thread_device(), pointer, size, flags) : error;
}

hipError_t api_hipHostUnregister(void *pointer)
{
    return pointer ? memory_unregister(pointer) : error_null(pointer);
}

hipError_t api_hipMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    struct device *device = thread_device();
    deferred_collect();
    if (free_bytes)
        *free_bytes = memory_available(device);
    if (total_bytes)
        *total_bytes = device->agent->info.memory_size;
    return hipSuccess;
}
