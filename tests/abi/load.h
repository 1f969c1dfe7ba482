/* Opens the libraries side by side, as a process does whose parts were built for different ones. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>

#include "hip/hip_deprecated.h"
#include "hip/hip_runtime_api.h"

#define LIBHIP "libhip.so.1"
#define HIP_5 "libamdhip64.so.5"
#define HIP_6 "libamdhip64.so.6"
#define HIP_7 "libamdhip64.so.7"

/* By path, so that no copy of AMD's on the search path is taken for ours. */
#define FUNCTION(library, name) ((__typeof__(name) *)symbol_in(LIBRARY_FOLDER "/" library, #name))

static inline void *symbol_in(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, name) : NULL;

    if (!symbol)
        fail_msg("%s", dlerror());
    return symbol;
}
