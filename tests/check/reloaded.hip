// Two kernels of one name and one shape, for a program that loads one in the other's place. On most targets the scope
// of an atomic leaves no trace in the code.
#include <hip/hip_runtime.h>

extern "C" __global__ void add(int *sum)
{
#ifdef ONE_BLOCK
    atomicAdd_block(sum, 1);
#else
    atomicAdd(sum, 1);
#endif
}
