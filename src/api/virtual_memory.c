/* Virtual memory, and the memory of other APIs. */
#include "ctx/memory/virtual.h"

#include "api/check.h"
#include "api/shims.h"
#include "ctx/core/thread.h"
#include "ctx/memory/external.h"

#define RECOMMENDED_GRANULE (2 * MIB) /* one entry of a GPU's TLB */

static hipError_t check_support(void)
{
    if (hb_virtual_memory_works())
        return hipSuccess;
    return error_report(hipErrorNotSupported, "virtual memory needs ROCr 6.0 or later, and a driver that has it");
}

static hipError_t check_range(const void *address, size_t size, unsigned long long flags)
{
    if (!size || ((uintptr_t)address | size) % HB_VIRTUAL_GRANULE || flags)
        return error_report(hipErrorInvalidValue,
                            "%zu bytes at %p with the flags 0x%llx: expected multiples of %zu, a size, and no flags",
                            size, address, flags, HB_VIRTUAL_GRANULE);
    return check_support();
}

static bool is_host(const hipMemLocation *location)
{
    return location->type == hipMemLocationTypeHost || location->type == hipMemLocationTypeHostNuma ||
           location->type == hipMemLocationTypeHostNumaCurrent;
}

/*
 * The device that holds physical memory with these properties. NULL, with a message, if they are not valid. ROCr makes
 * physical memory on GPUs only, so the host's is on the current device, as in AMD's runtime.
 */
static struct device *device_of(const hipMemAllocationProp *properties)
{
    if (properties &&
        (properties->type == hipMemAllocationTypePinned || properties->type == hipMemAllocationTypeUncached) &&
        (unsigned)properties->requestedHandleType <= hipMemHandleTypePosixFileDescriptor)
        return is_host(&properties->location) ? thread_device() : device_from_location(&properties->location);
    error_log("physical memory is pinned or uncached, and shared by file descriptor or not at all");
    return NULL;
}

hipError_t api_hipMemGetAllocationGranularity(size_t *granularity, const hipMemAllocationProp *properties,
                                              hipMemAllocationGranularity_flags which)
{
    if (!granularity || !properties)
        return granularity ? error_null(properties) : error_null(granularity);
    /* The handle type does not affect the granularity, and programs leave it uninitialized, so it is not checked. */
    if (!device_of(&(hipMemAllocationProp){.type = properties->type, .location = properties->location}))
        return hipErrorInvalidValue;
    if ((unsigned)which > hipMemAllocationGranularityRecommended)
        return error_report(hipErrorInvalidValue, "%d is not a hipMemAllocationGranularity", (int)which);
    hipError_t error = check_support();
    if (error == hipSuccess)
        *granularity = which == hipMemAllocationGranularityMinimum ? HB_VIRTUAL_GRANULE : RECOMMENDED_GRANULE;
    return error;
}

hipError_t api_hipMemAddressReserve(void **pointer, size_t size, size_t alignment, void *hint, unsigned long long flags)
{
    hipError_t error = pointer ? check_range(hint, size, flags) : error_null(pointer);
    if (error == hipSuccess && (alignment & (alignment - 1)))
        error = error_report(hipErrorInvalidValue, "an alignment of %zu is not a power of two", alignment);
    return error == hipSuccess ? virtual_reserve(size, max_u64(alignment, HB_VIRTUAL_GRANULE), hint, pointer) : error;
}

hipError_t api_hipMemAddressFree(void *pointer, size_t size)
{
    hipError_t error = check_range(pointer, size, 0);
    return error == hipSuccess ? virtual_unreserve(pointer, size) : error;
}

hipError_t api_hipMemCreate(hipMemGenericAllocationHandle_t *handle, size_t size,
                            const hipMemAllocationProp *properties, unsigned long long flags)
{
    struct device *device = device_of(properties);
    if (!handle || !device)
        return handle ? hipErrorInvalidValue : error_null(handle);
    if (is_host(&properties->location) && properties->location.type != hipMemLocationTypeHost)
        return error_report(hipErrorNotSupported, "libhip cannot place physical memory on a NUMA node of the host");
    hipError_t error = check_range(NULL, size, flags);
    return error == hipSuccess ? physical_create(device, size, properties, handle) : error;
}

hipError_t api_hipMemRelease(hipMemGenericAllocationHandle_t handle)
{
    struct physical_memory *physical = physical_from_handle(handle);
    return physical ? physical_release(physical) : hipErrorInvalidValue;
}

hipError_t api_hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t *handle, void *pointer)
{
    struct physical_memory *physical = NULL;
    hipError_t error = handle ? physical_retain_at(pointer, &physical) : error_null(handle);
    if (error == hipSuccess)
        *handle = handle_of(&physical->slot);
    return error;
}

hipError_t api_hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp *properties,
                                                       hipMemGenericAllocationHandle_t handle)
{
    const struct physical_memory *physical = physical_from_handle(handle);
    return physical ? answer(properties, physical->properties) : hipErrorInvalidValue;
}

hipError_t api_hipMemMap(void *pointer, size_t size, size_t offset, hipMemGenericAllocationHandle_t handle,
                         unsigned long long flags)
{
    struct physical_memory *physical = physical_from_handle(handle);
    hipError_t error = physical ? check_range(pointer, size, flags) : hipErrorInvalidValue;
    if (error == hipSuccess && offset)
        error =
            error_report(hipErrorInvalidValue, "physical memory is mapped from its start, not from byte %zu", offset);
    return error == hipSuccess ? virtual_map(pointer, size, physical) : error;
}

hipError_t api_hipMemUnmap(void *pointer, size_t size)
{
    hipError_t error = check_range(pointer, size, 0);
    return error == hipSuccess ? virtual_unmap(pointer, size) : error;
}

hipError_t api_hipMemSetAccess(void *pointer, size_t size, const hipMemAccessDesc *access, size_t count)
{
    hipError_t error = access && count ? check_range(pointer, size, 0)
                                       : error_report(hipErrorInvalidValue, "a list of devices' access is empty");
    for (size_t i = 0; i < count && error == hipSuccess; i++) {
        hipMemAccessFlags flags = access[i].flags;
        if (!is_host(&access[i].location) && !device_from_location(&access[i].location))
            error = hipErrorInvalidValue;
        else if (flags != hipMemAccessFlagsProtNone && flags != hipMemAccessFlagsProtRead &&
                 flags != hipMemAccessFlagsProtReadWrite)
            error = error_report(hipErrorInvalidValue, "%d is not a hipMemAccessFlags", (int)flags);
    }
    for (size_t i = 0; i < count && error == hipSuccess; i++)
        error = virtual_set_access(pointer, size, is_host(&access[i].location) ? NULL : &devices[access[i].location.id],
                                   (enum hb_access)access[i].flags);
    return error;
}

hipError_t api_hipMemGetAccess(unsigned long long *flags, const hipMemLocation *location, void *pointer)
{
    if (!flags || !location)
        return flags ? error_null(location) : error_null(flags);
    const struct device *device = is_host(location) ? NULL : device_from_location(location);
    enum hb_access access = HB_ACCESS_NONE;
    hipError_t error =
        device || is_host(location) ? virtual_get_access(pointer, device, &access) : hipErrorInvalidValue;
    if (error == hipSuccess)
        *flags = access;
    return error;
}

hipError_t api_hipMemExportToShareableHandle(void *shareable, hipMemGenericAllocationHandle_t handle,
                                             hipMemAllocationHandleType type, unsigned long long flags)
{
    const struct physical_memory *physical = physical_from_handle(handle);
    if (!physical || !shareable)
        return physical ? error_null(shareable) : hipErrorInvalidValue;
    if (flags || type != hipMemHandleTypePosixFileDescriptor || physical->properties.requestedHandleType != type)
        return error_report(hipErrorInvalidValue,
                            "physical memory is shared by file descriptor, if it was made for that, with no flags");
    return error_from_status(hb_virtual_export(physical->memory, shareable));
}

hipError_t api_hipMemImportFromShareableHandle(hipMemGenericAllocationHandle_t *handle, void *shareable,
                                               hipMemAllocationHandleType type)
{
    if (!handle || type != hipMemHandleTypePosixFileDescriptor)
        return handle ? error_report(hipErrorInvalidValue, "physical memory is shared by file descriptor")
                      : error_null(handle);
    hipError_t error = check_support();
    if (error == hipSuccess)
        error = check_descriptor(shareable);
    return error == hipSuccess ? physical_import(thread_device(), (int)(intptr_t)shareable, handle) : error;
}

hipError_t api_hipImportExternalMemory(hipExternalMemory_t *memory, const hipExternalMemoryHandleDesc *description)
{
    if (!memory || !description)
        return memory ? error_null(description) : error_null(memory);
    if (description->type != hipExternalMemoryHandleTypeOpaqueFd || !description->size ||
        (description->flags & ~hipExternalMemoryDedicated))
        return error_report(
            hipErrorInvalidValue,
            "external memory is a file descriptor with a size, and no flag but hipExternalMemoryDedicated");
    return external_import(thread_device(), description->handle.fd, description->size, memory);
}

hipError_t api_hipDestroyExternalMemory(hipExternalMemory_t memory)
{
    return external_destroy(memory);
}

hipError_t api_hipExternalMemoryGetMappedBuffer(void **pointer, hipExternalMemory_t memory,
                                                const hipExternalMemoryBufferDesc *part)
{
    if (!pointer || !part)
        return pointer ? error_null(part) : error_null(pointer);
    if (part->flags)
        return error_report(hipErrorInvalidValue, "a buffer of external memory takes no flags");
    return external_buffer(memory, part->offset, part->size, pointer);
}
