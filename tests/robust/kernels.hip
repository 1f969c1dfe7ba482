/* The kernels of this folder. They are linked into its programs, and also built as a code object to load. */
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#include "kernels.h"

extern "C" {

__device__ uint32_t variable = VARIABLE_AT_FIRST;

__global__ void add(uint32_t *words, uint32_t amount)
{
    atomicAdd(&words[threadIdx.x], amount);
}

/* Each block ends up with what the other one wrote. */
__global__ void swap_blocks(uint32_t *words, uint32_t amount)
{
    words[2 + blockIdx.x] = amount + blockIdx.x;
    cooperative_groups::this_grid().sync();
    words[blockIdx.x] = words[3 - blockIdx.x];
}

__global__ void sample(uint32_t *word, hipTextureObject_t texture)
{
    *word = tex2D<uint32_t>(texture, 1.5F, 1.5F);
}

/* Both calls are served by the host. The word stays as it is if one fails. */
__global__ void use_services(uint32_t *word, uint32_t amount)
{
    auto *block = static_cast<volatile uint32_t *>(malloc(8192));
    if (!block)
        return;
    *block = amount;
    if (printf("%.0s", "nothing") == 0)
        *word += *block;
    free(const_cast<uint32_t *>(block));
}
}

const void *const kernel_add = reinterpret_cast<const void *>(add);
const void *const kernel_swap_blocks = reinterpret_cast<const void *>(swap_blocks);
const void *const kernel_sample = reinterpret_cast<const void *>(sample);
const void *const kernel_use_services = reinterpret_cast<const void *>(use_services);
const void *const symbol_variable = &variable;
