// Kernels for tests/check/cost. `workloads NAME SCALE [LAUNCHES]` runs one on data that grows in proportion to SCALE.
// With no argument it lists them.
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define OK(call) ((call) == hipSuccess ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(3)))

constexpr int side = 512;
constexpr int tile = 16;

__global__ void stream_add(float *out, const float *a, const float *b)
{
    size_t i = blockIdx.x * size_t{256} + threadIdx.x;
    out[i] = a[i] + b[i];
}

__global__ void arithmetic(float *out, const float *a, const float *)
{
    size_t i = blockIdx.x * size_t{256} + threadIdx.x;
    float x = a[i];
    for (int round = 0; round < 100; round++)
        x = x * x * 0.5F + sqrtf(x + 1);
    out[i] = x;
}

// The two products are of a tall matrix and a square one.
__global__ void naive_product(float *out, const float *a, const float *b)
{
    size_t i = blockIdx.x * size_t{256} + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < side; k++)
        sum += a[i / side * side + k] * b[k * side + i % side];
    out[i] = sum;
}

__global__ void tiled_product(float *out, const float *a, const float *b)
{
    __shared__ float left[tile][tile], right[tile][tile];
    unsigned x = threadIdx.x % tile, y = threadIdx.x / tile;
    size_t row = blockIdx.x / (side / tile) * tile + y, column = blockIdx.x % (side / tile) * tile + x;
    float sum = 0;
    for (int k = 0; k < side; k += tile) {
        left[y][x] = a[row * side + k + x];
        right[y][x] = b[(k + y) * side + column];
        __syncthreads();
        for (int j = 0; j < tile; j++)
            sum += left[y][j] * right[j][x];
        __syncthreads();
    }
    out[row * side + column] = sum;
}

// Each block also takes a ticket behind a fence, so the order among all blocks has to be kept.
__global__ void reduce(float *out, const float *a, const float *)
{
    __shared__ float sums[256];
    sums[threadIdx.x] = a[blockIdx.x * size_t{256} + threadIdx.x];
    for (unsigned half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    if (threadIdx.x == 0) {
        out[2 + blockIdx.x] = sums[0];
        __threadfence();
        if (atomicInc(reinterpret_cast<unsigned *>(out), gridDim.x - 1) == gridDim.x - 1)
            out[1] = out[2] + out[1 + gridDim.x];
    }
}

__global__ void histogram(float *out, const float *a, const float *)
{
    size_t i = blockIdx.x * size_t{256} + threadIdx.x;
    atomicAdd(reinterpret_cast<int *>(out) + (i * 2654435761U >> 8) % 1024, static_cast<int>(a[i]) + 1);
}

__global__ void gather(float *out, const float *a, const float *)
{
    size_t i = blockIdx.x * size_t{256} + threadIdx.x;
    out[i] = a[(i * 2654435761U >> 4) % (gridDim.x * 256)];
}

__global__ void scatter(float *out, const float *a, const float *)
{
    size_t i = blockIdx.x * size_t{256} + threadIdx.x;
    out[i * 2654435761U % (gridDim.x * 256)] = a[i];
}

__global__ void tiled_transpose(float *out, const float *a, const float *)
{
    __shared__ float values[tile][tile + 1];
    unsigned x = threadIdx.x % tile, y = threadIdx.x / tile;
    size_t row = blockIdx.x / (side / tile) * tile, column = blockIdx.x % (side / tile) * tile;
    values[y][x] = a[(row + y) * side + column + x];
    __syncthreads();
    out[(column + y) * (gridDim.x * size_t{256} / side) + row + x] = values[x][y];
}

int main(int argc, char **argv)
{
    // At scale 10, each runs for about a second without the checker.
    static const struct {
        const char *name;
        void (*kernel)(float *, const float *, const float *);
        unsigned blocks, launches;
    } workloads[] = {
        {"stream_add", stream_add, 2048, 20},
        {"arithmetic", arithmetic, 1024, 2},
        {"naive_product", naive_product, 256, 4},
        {"tiled_product", tiled_product, 256, 4},
        {"reduce", reduce, 2048, 10},
        {"histogram", histogram, 2048, 8},
        {"gather", gather, 2048, 8},
        {"scatter", scatter, 2048, 6},
        {"tiled_transpose", tiled_transpose, 2048, 10},
    };

    for (const auto &workload : workloads) {
        if (argc < 3)
            puts(workload.name);
        if (argc < 3 || strcmp(argv[1], workload.name) != 0)
            continue;
        unsigned blocks = workload.blocks * strtoul(argv[2], nullptr, 10);
        size_t bytes = (blocks * size_t{256} + side * side) * sizeof(float);
        float *arrays[3];
        for (float *&array : arrays) {
            OK(hipMalloc(&array, bytes));
            OK(hipMemset(array, 0, bytes));
        }
        unsigned launches = argc > 3 ? strtoul(argv[3], nullptr, 10) : workload.launches;
        for (unsigned launch = 0; launch < launches; launch++)
            workload.kernel<<<blocks, 256>>>(arrays[0], arrays[1], arrays[2]);
        OK(hipDeviceSynchronize());
        for (float *array : arrays)
            OK(hipFree(array));
    }
}
