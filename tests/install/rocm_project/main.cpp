#include <hip/hip_runtime.h>

#ifndef LIBHIP_HEADERS
#error "AMD's headers were found before ours"
#endif

__device__ int triple(int value);
__device__ int answer = 14;

__global__ void multiply()
{
    answer = triple(answer);
}

int main()
{
    int result = 0;

    multiply<<<1, 1>>>();
    if (hipGetLastError() || hipMemcpyFromSymbol(&result, HIP_SYMBOL(answer), sizeof(result)))
        return 1;
    printf("result %d\n", result);
    return result != 42;
}
