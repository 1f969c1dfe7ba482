#include "api/entry_lookup.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "api/entry.h"
#include "ctx/core/error.h"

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

/* Programs ask for functions that they can do without, so a name that is not found is not logged. */
static hipError_t find(const char *name, void **function, uint64_t flags, bool *missing)
{
    char twin[ENTRY_NAME_BYTES + sizeof("_spt")];

    if (!name || !function || flags > hipEnablePerThreadDefaultStream)
        return error_report(hipErrorInvalidValue,
                            "finding a function takes a name, a place for it, and flags of 0 to 2");
    bool per_thread =
        flags == hipEnablePerThreadDefaultStream && snprintf(twin, sizeof(twin), "%s_spt", name) < (int)sizeof(twin);
    *function = per_thread ? own_symbol(twin) : NULL;
    if (!*function)
        *function = own_symbol(name);
    *missing = !*function;
    return *function ? hipSuccess : hipErrorInvalidValue;
}

hipError_t entry_lookup(const char *name, void **function, int version, uint64_t flags,
                        hipDriverProcAddressQueryResult *status)
{
    bool renames = name && function && version >= 600;
    if (renames && strcmp(name, "hipGetDeviceProperties") == 0)
        name = "hipGetDevicePropertiesR0600";
    else if (renames && strcmp(name, "hipChooseDevice") == 0)
        name = "hipChooseDeviceR0600";

    bool missing = false;
    hipError_t error = find(name, function, flags, &missing);
    if (status && (error == hipSuccess || missing))
        *status = missing ? HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND : HIP_GET_PROC_ADDRESS_SUCCESS;
    return error;
}

hipError_t entry_lookup_per_thread(const char *name, void **function, int version, uint64_t flags,
                                   hipDriverProcAddressQueryResult *status)
{
    return entry_lookup(name, function, version, flags ? flags : HIP_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                        status);
}

hipError_t entry_lookup_symbol(const char *name, void **function, unsigned long long flags,
                               hipDriverEntryPointQueryResult *status)
{
    bool missing = false;
    hipError_t error = find(name, function, flags, &missing);
    if (status && (error == hipSuccess || missing))
        *status = missing ? hipDriverEntryPointSymbolNotFound : hipDriverEntryPointSuccess;
    return error;
}

hipError_t entry_lookup_symbol_per_thread(const char *name, void **function, unsigned long long flags,
                                          hipDriverEntryPointQueryResult *status)
{
    return entry_lookup_symbol(name, function, flags ? flags : hipEnablePerThreadDefaultStream, status);
}
