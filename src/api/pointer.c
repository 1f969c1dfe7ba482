/*
 * Describing the memory at an address. Programs ask about any pointer, so an address that HIP does not know is not
 * logged.
 */
#include "api/check.h"
#include "api/shims.h"
#include "ctx/core/context.h"
#include "ctx/memory/arena.h"
#include "ctx/memory/foreign.h"
#include "ctx/memory/pool.h"
#include "ctx/texture/array.h"

static hipPointerAttribute_t describe(const struct allocation *allocation, const void *pointer)
{
    size_t offset = allocation_offset(allocation, pointer);
    return (hipPointerAttribute_t){
        .type = allocation_is_managed(allocation) ? hipMemoryTypeManaged
                : allocation->host                ? hipMemoryTypeHost
                                                  : hipMemoryTypeDevice,
        .device = allocation->device->ordinal,
        .devicePointer = allocation->gpu + offset,
        .hostPointer = allocation->host ? allocation->host + offset : NULL,
        .isManaged = allocation_is_managed(allocation),
        .allocationFlags = allocation->flags,
    };
}

hipError_t api_hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    if (!attributes)
        return error_null(attributes);
    struct allocation allocation;
    if (memory_find(pointer, &allocation))
        *attributes = describe(&allocation, pointer);
    else
        *attributes = (hipPointerAttribute_t){.type = hipMemoryTypeUnregistered, .device = hipInvalidDeviceId};
    return hipSuccess;
}

hipError_t api_hipHostGetDevicePointer(void **device_pointer, void *host_pointer, unsigned flags)
{
    hipError_t error = device_pointer ? check_flags(__func__, flags, 0) : error_null(device_pointer);
    if (error != hipSuccess)
        return error;
    struct allocation allocation;
    if (!memory_find(host_pointer, &allocation) || !allocation.host)
        return memory_report(hipErrorInvalidValue, host_pointer, "pinned or registered memory");
    *device_pointer = allocation.gpu + allocation_offset(&allocation, host_pointer);
    return hipSuccess;
}

hipError_t api_hipHostGetFlags(unsigned *flags, void *host_pointer)
{
    if (!flags)
        return error_null(flags);
    struct allocation allocation;
    if (!memory_find(host_pointer, &allocation) || !allocation.host)
        return hipErrorInvalidValue;
    *flags = allocation.flags;
    return hipSuccess;
}

hipError_t api_hipMemGetAddressRange(hipDeviceptr_t *base, size_t *size, hipDeviceptr_t pointer)
{
    struct allocation allocation;
    if (!memory_find(pointer, &allocation))
        return hipErrorNotFound;
    arena_narrow(&allocation, pointer);
    if (base)
        *base = (void *)allocation.range.start;
    if (size)
        *size = allocation.range.size;
    return hipSuccess;
}

hipError_t api_hipMemPtrGetInfo(void *pointer, size_t *size)
{
    if (!size)
        return error_null(size);
    /* NULL is what an allocation of no bytes gives. */
    if (!pointer)
        return answer(size, 0);
    return api_hipMemGetAddressRange(NULL, size, pointer) == hipSuccess ? hipSuccess : hipErrorInvalidValue;
}

/*
 * Each value has the width that AMD's runtime writes, since programs size their variables by that. The range's size is
 * the exception: see abi/dropin.h.
 */
static hipError_t write_attribute(void *value, hipPointer_attribute attribute, const struct allocation *allocation,
                                  const hipPointerAttribute_t *described)
{
    switch (attribute) {
    case HIP_POINTER_ATTRIBUTE_CONTEXT:
        *(hipCtx_t *)value = allocation->device ? handle_of(&allocation->device->primary->slot) : NULL;
        break;
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(uint32_t *)value = described->type;
        break;
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(void **)value = described->devicePointer;
        break;
    case HIP_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)value = described->hostPointer;
        break;
    case HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        *(bool *)value = allocation->synchronous;
        break;
    case HIP_POINTER_ATTRIBUTE_BUFFER_ID:
        *(uint32_t *)value = (uint32_t)allocation->id;
        break;
    case HIP_POINTER_ATTRIBUTE_IS_MANAGED:
        *(bool *)value = described->isManaged;
        break;
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = described->device;
        break;
    case HIP_POINTER_ATTRIBUTE_IS_LEGACY_HIP_IPC_CAPABLE:
        *(uint32_t *)value = allocation->device && allocation->kind == ALLOCATION_DEVICE;
        break;
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(void **)value = (void *)allocation->range.start;
        break;
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = allocation->range.size;
        break;
    case HIP_POINTER_ATTRIBUTE_MAPPED:
        *(bool *)value = allocation->users != 0;
        break;
    case HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        *(uint32_t *)value = allocation->flags;
        break;
    case HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        *(hipMemPool_t *)value = allocation->kind == ALLOCATION_POOL
                                     ? handle_of(&pool_of_block(allocation, &(struct allocation){0})->slot)
                                     : NULL;
        break;
    default:
        return error_report(attribute >= HIP_POINTER_ATTRIBUTE_CONTEXT &&
                                    attribute <= HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE
                                ? hipErrorNotSupported
                                : hipErrorInvalidValue,
                            "the pointer attribute %d is not one that libhip has", (int)attribute);
    }
    return hipSuccess;
}

hipError_t api_hipPointerGetAttribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer)
{
    if (!value)
        return error_null(value);
    if (attribute == HIP_POINTER_ATTRIBUTE_MEMORY_TYPE && array_exists(pointer)) {
        *(hipMemoryType *)value = hipMemoryTypeArray;
        return hipSuccess;
    }
    struct allocation allocation;
    if (!memory_find(pointer, &allocation) || (attribute == HIP_POINTER_ATTRIBUTE_HOST_POINTER && !allocation.host))
        return hipErrorInvalidValue;
    arena_narrow(&allocation, pointer);
    hipPointerAttribute_t described = describe(&allocation, pointer);
    return write_attribute(value, attribute, &allocation, &described);
}

/* Unlike hipPointerGetAttribute(), this succeeds for memory that HIP does not know, and writes zeros. */
hipError_t api_hipDrvPointerGetAttributes(unsigned count, hipPointer_attribute *attributes, void **values,
                                          hipDeviceptr_t pointer)
{
    if (!count || !attributes || !values || !pointer)
        return error_report(hipErrorInvalidValue, "hipDrvPointerGetAttributes: an argument is NULL or 0");
    struct allocation allocation = {0};
    hipPointerAttribute_t described = {.device = hipInvalidDeviceId};
    if (memory_find(pointer, &allocation))
        described = describe(&allocation, pointer);
    arena_narrow(&allocation, pointer);

    hipError_t error = hipSuccess;
    for (unsigned i = 0; i < count && error == hipSuccess; i++)
        error = values[i] ? write_attribute(values[i], attributes[i], &allocation, &described) : error_null(values[i]);
    return error;
}

hipError_t api_hipPointerSetAttribute(const void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer)
{
    if (!value || !pointer)
        return value ? error_null(pointer) : error_null(value);
    if (attribute != HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        return error_report(hipErrorInvalidValue, "the pointer attribute %d cannot be set", (int)attribute);
    if (!pointer_map_set_synchronous(pointer, *(const unsigned char *)value != 0))
        return memory_report(hipErrorInvalidDevicePointer, pointer, "memory of HIP's");
    return hipSuccess;
}
