/* Finding an export by its name. Each library has its own copy of these, and finds its own exports. */
#pragma once

#include "hip/hip_runtime_api.h"

/* hipGetProcAddress() and its twin. */
hipError_t entry_lookup(const char *name, void **function, int version, uint64_t flags,
                        hipDriverProcAddressQueryResult *status);
hipError_t entry_lookup_per_thread(const char *name, void **function, int version, uint64_t flags,
                                   hipDriverProcAddressQueryResult *status);

/* hipGetDriverEntryPoint() and its twin. */
hipError_t entry_lookup_symbol(const char *name, void **function, unsigned long long flags,
                               hipDriverEntryPointQueryResult *status);
hipError_t entry_lookup_symbol_per_thread(const char *name, void **function, unsigned long long flags,
                                          hipDriverEntryPointQueryResult *status);
