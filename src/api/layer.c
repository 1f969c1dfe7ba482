#include "api/layer.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "api/shims.h"

hipError_t layer_peek_at_last_error(void)
{
    return LAYER_KEEPS_FAILURES ? entry_errors.last_failure : entry_errors.last_result;
}

hipError_t layer_get_last_error(void)
{
    hipError_t error = layer_peek_at_last_error();

    entry_errors.last_result = entry_errors.last_failure = hipSuccess;
    return error;
}

hipError_t layer_version(int *version)
{
    if (!version)
        return hipErrorInvalidValue;
    *version = LAYER_VERSION;
    return hipSuccess;
}

/* dlsym() also searches the libraries that this one needs, and their symbols are not part of the API. */
static void *own_symbol(const char *name)
{
    Dl_info own, found;

    if (!dladdr(own_symbol, &own))
        return NULL;
    void *library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return NULL;
    void *symbol = dlsym(library, name);
    dlclose(library);
    return symbol && dladdr(symbol, &found) && found.dli_fbase == own.dli_fbase ? symbol : NULL;
}

hipError_t layer_get_proc_address(const char *name, void **function, int version, uint64_t flags,
                                  hipDriverProcAddressQueryResult *status)
{
    (void)flags;
    if (!name || !function)
        return hipErrorInvalidValue;

    if (version >= 600 && strcmp(name, "hipGetDeviceProperties") == 0)
        name = "hipGetDevicePropertiesR0600";
    else if (version >= 600 && strcmp(name, "hipChooseDevice") == 0)
        name = "hipChooseDeviceR0600";
    *function = own_symbol(name);
    if (status)
        *status = *function ? HIP_GET_PROC_ADDRESS_SUCCESS : HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return *function ? hipSuccess : hipErrorInvalidValue;
}

hipError_t layer_get_entry_point(const char *name, void **function, unsigned long long flags,
                                 hipDriverEntryPointQueryResult *status)
{
    char twin[ENTRY_NAME_BYTES + sizeof("_spt")];

    if (!name || !function || flags > hipEnablePerThreadDefaultStream)
        return hipErrorInvalidValue;
    bool per_thread =
        flags == hipEnablePerThreadDefaultStream && snprintf(twin, sizeof(twin), "%s_spt", name) < (int)sizeof(twin);
    *function = per_thread ? own_symbol(twin) : NULL;
    if (!*function)
        *function = own_symbol(name);
    if (status)
        *status = *function ? hipDriverEntryPointSuccess : hipDriverEntryPointSymbolNotFound;
    return *function ? hipSuccess : hipErrorInvalidValue;
}

hipError_t layer_get_per_thread_entry_point(const char *name, void **function, unsigned long long flags,
                                            hipDriverEntryPointQueryResult *status)
{
    return layer_get_entry_point(name, function, flags == hipEnableDefault ? hipEnablePerThreadDefaultStream : flags,
                                 status);
}

hipError_t layer_pointer_attribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer)
{
    size_t size = 0;
    bool narrow = value && attribute == HIP_POINTER_ATTRIBUTE_RANGE_SIZE;
    hipError_t error = api_hipPointerGetAttribute(narrow ? &size : value, attribute, pointer);

    if (narrow && error == hipSuccess)
        *(uint32_t *)value = (uint32_t)size;
    return error;
}

hipError_t layer_pointer_attribute_list(unsigned count, hipPointer_attribute *attributes, void **values,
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
