/* A library that launches its caller's kernel, for the filters and suppressions that name a library. */
#include <hip/hip_runtime_api.h>
#include <stdlib.h>

void launch_from_library(const void *kernel, void **arguments);

void launch_from_library(const void *kernel, void **arguments)
{
    if (hipLaunchKernel(kernel, (dim3){1, 1, 1}, (dim3){4, 1, 1}, arguments, 0, NULL) != hipSuccess)
        abort();
}
