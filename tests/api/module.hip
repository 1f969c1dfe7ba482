/* The code object that the module cases load. */
#include <hip/hip_runtime.h>

#include <stdint.h>

extern "C" {

__device__ uint32_t module_table[4] = {7, 8, 9, 10};

/* Each thread of a grid of any shape stores, at its linear place, that place times `factor` plus the other two. */
__global__ void scale(uint8_t factor, uint64_t *out, uint16_t small, uint64_t wide)
{
    uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    uint32_t place = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[place] = uint64_t(place) * factor + small + wide;
}

__global__ void double_table()
{
    module_table[threadIdx.x] *= 2;
}

__global__ void rotate(uint32_t *data)
{
    extern __shared__ uint32_t staged[];
    staged[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = staged[(threadIdx.x + 1) % blockDim.x];
}
}
