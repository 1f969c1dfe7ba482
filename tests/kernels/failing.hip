// Kernels that stop. Each run ends one GPU's life, so this is a program of its own: failing assert|many|abort|pass.
#include <assert.h>
#include <hip/hip_runtime.h>
#include <stdio.h>
#include <string.h>

__global__ void check_limit(unsigned limit)
{
    assert(threadIdx.x < limit && "100% in range");
}

__global__ void fail_in_many_threads()
{
    assert(blockIdx.y != 2 || threadIdx.y != 3);
}

__global__ void give_up()
{
#ifdef __NVCC__
    __trap();
#else
    abort();
#endif
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "pass";
    if (strcmp(mode, "abort") == 0)
        give_up<<<1, 1>>>();
    else if (strcmp(mode, "many") == 0)
        fail_in_many_threads<<<dim3(8, 3), dim3(64, 4)>>>();
    else
        check_limit<<<1, 100>>>(strcmp(mode, "assert") == 0 ? 99 : 100);
    printf("the host goes on with %s\n", hipGetErrorName(hipDeviceSynchronize()));
    return 0;
}
