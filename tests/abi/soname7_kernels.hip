/* The kernels of soname7.c. They are linked into it, and also built as a bundle to load. */
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

/* Each thread adds its number in the grid, counted from 1. */
extern "C" __global__ void count(unsigned *sum)
{
    atomicAdd(sum, blockIdx.x * blockDim.x + threadIdx.x + 1);
}

/* Each of two blocks ends up with what the other one wrote. */
extern "C" __global__ void swap(unsigned *words)
{
    words[2 + blockIdx.x] = 10 + blockIdx.x;
    cooperative_groups::this_grid().sync();
    words[blockIdx.x] = words[3 - blockIdx.x];
}

extern "C" const void *const kernel_count = reinterpret_cast<const void *>(count);
extern "C" const void *const kernel_swap = reinterpret_cast<const void *>(swap);
