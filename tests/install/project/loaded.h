#pragma once

#include <dlfcn.h>
#include <stdio.h>

/* Prints the files that serve the two families of symbols. A program on libhip.so has no libamdhip64. */
static inline void print_libraries(void)
{
    Dl_info found;
    void *own = dlvsym(RTLD_DEFAULT, "hipMalloc", "libhip_1"), *amd = dlvsym(RTLD_DEFAULT, "hipMalloc", "hip_4.2");

    if (own && dladdr(own, &found))
        printf("library %s\n", found.dli_fname);
    if (amd && dladdr(amd, &found))
        printf("library %s\n", found.dli_fname);
}
