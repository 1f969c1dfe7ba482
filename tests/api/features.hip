/* A second code object for the cases to load, with what only newer runtimes serve. */
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#include <assert.h>
#include <stdint.h>

#ifdef __HIP_PLATFORM_AMD__
texture<float, hipTextureType2D> module_image;
texture<int> module_words;
#endif

extern "C" {

__managed__ uint32_t shared_counts[3] = {10, 20, 30};

__global__ void add_counts()
{
    shared_counts[2] = shared_counts[0] + shared_counts[1];
}

/* Each block ends up with what the next one wrote. */
__global__ void pass_on(uint32_t *words)
{
    words[blockIdx.x] = 100 + blockIdx.x;
    cooperative_groups::this_grid().sync();
    words[gridDim.x + blockIdx.x] = words[(blockIdx.x + 1) % gridDim.x];
}

/* Asserts that `stop` is 0, and traps if it is 1, between two barriers of the grid. */
__global__ void stop_in_a_grid(uint32_t stop)
{
    cooperative_groups::this_grid().sync();
#ifdef __HIP_PLATFORM_AMD__
    if (stop == 1)
        __builtin_trap();
#else
    if (stop == 1)
        __trap();
#endif
    assert(stop == 0);
    cooperative_groups::this_grid().sync();
}

#ifdef __HIP_PLATFORM_AMD__
__global__ void read_image(float *out, float x, float y)
{
    *out = tex2D(module_image, x, y);
}

__global__ void read_word(int *out, int x)
{
    *out = tex1Dfetch(module_words, x);
}
#endif
}
