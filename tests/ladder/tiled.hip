// The textbook matrix product in 16 by 16 tiles of shared memory. The side is a multiple of the tile's.
#include <hip/hip_runtime.h>

constexpr int tile = 16;

__global__ void multiply_tiles(const float *a, const float *b, float *c, int side)
{
    __shared__ float left[tile][tile], right[tile][tile];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * tile + x, row = blockIdx.y * tile + y;
    float sum = 0;

    for (int start = 0; start < side; start += tile) {
        left[y][x] = a[row * side + start + x];
        right[y][x] = b[(start + y) * side + column];
        __syncthreads();
        for (int k = 0; k < tile; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * side + column] = sum;
}

extern "C" void multiply_tiled(const float *a, const float *b, float *c, int side)
{
    multiply_tiles<<<dim3(side / tile, side / tile), dim3(tile, tile)>>>(a, b, c, side);
}
