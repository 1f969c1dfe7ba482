#include "api/layer.h"

#include <dlfcn.h>
#include <string.h>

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
