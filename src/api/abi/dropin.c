#include "api/abi/dropin.h"

#include <stdbool.h>

#include "api/shims.h"

hipError_t dropin_pointer_attribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer)
{
    size_t size = 0;
    bool narrow = value && attribute == HIP_POINTER_ATTRIBUTE_RANGE_SIZE;
    hipError_t error = api_hipPointerGetAttribute(narrow ? &size : value, attribute, pointer);

    if (narrow && error == hipSuccess)
        *(uint32_t *)value = (uint32_t)size;
    return error;
}

hipError_t dropin_pointer_attribute_list(unsigned count, hipPointer_attribute *attributes, void **values,
                                         hipDeviceptr_t pointer)
{
    if (!count || !attributes || !values)
        return api_hipDrvPointerGetAttributes(count, attributes, values, pointer);

    hipError_t error = hipSuccess;
    for (unsigned i = 0; i < count && error == hipSuccess; i++) {
        size_t size = 0;
        bool narrow = values[i] && attributes[i] == HIP_POINTER_ATTRIBUTE_RANGE_SIZE;
        error = api_hipDrvPointerGetAttributes(1, &attributes[i], &(void *){narrow ? &size : values[i]}, pointer);
        if (narrow && error == hipSuccess)
            *(uint32_t *)values[i] = (uint32_t)size;
    }
    return error;
}

hipError_t dropin_import_physical_memory(hipMemGenericAllocationHandle_t *handle, void *shareable,
                                         hipMemAllocationHandleType type)
{
    /* An address is larger than any descriptor, and is not negative as a failed descriptor is. */
    bool is_address = type == hipMemHandleTypePosixFileDescriptor && (intptr_t)shareable > INT32_MAX;
    return api_hipMemImportFromShareableHandle(handle, is_address ? (void *)(intptr_t)*(int *)shareable : shareable,
                                               type);
}
