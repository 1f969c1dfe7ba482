/* The calls whose trace trace.py reads. */
#include <errno.h>
#include <stdio.h>

#include "hip/hip_runtime_api.h"

int main(void)
{
    void *memory = NULL, *function = NULL;
    char bytes[8] = {0};
    int device;

    errno = EDOM;
    hipRuntimeGetVersion(&device);
    if (errno != EDOM)
        return 1;

    hipMalloc(&memory, 4096);
    printf("%p\n", memory);
    hipMemcpy(memory, bytes, sizeof(bytes), hipMemcpyHostToDevice);
    hipSetDevice(-7);
    hipGetProcAddress("a \"name\"\nlibhip: \\", &function, 600, 0, NULL);
    hipGetProcAddress((const char *)8, NULL, 600, 0, NULL);
    hipLaunchKernel(NULL, (dim3){4, 3, 2}, (dim3){64, 1, 1}, NULL, 0, NULL);

    hipProfilerStop();
    hipGetDevice(&device);
    hipProfilerStart();
    return hipFree(memory);
}
