#include <hip/hip_runtime.h>

__device__ int triple(int value)
{
    return FACTOR * value;
}
