/* Calls to the ROCr that the runtime under test has loaded. */
#pragma once

#include <dlfcn.h>

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "suite.h"

static inline void *rocr_function(const char *name)
{
    void *rocr = dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD);
    REQUIRE(rocr);
    void *function = dlsym(rocr, name);
    dlclose(rocr);
    return function;
}

#define HSA(name) ((__typeof__(name) *)rocr_function(#name))
