// Kernels whose costs can be worked out on paper. test_counters.py finds lines by their comments.
#include <hip/hip_runtime.h>
#include <signal.h>
#include <string.h>

constexpr int side = 64;
constexpr int tile_side = 32;

__global__ void naive(float *__restrict__ out, const float *__restrict__ in)
{
    int x = (blockIdx.x * tile_side) + threadIdx.x;
    int y = (blockIdx.y * tile_side) + threadIdx.y;
    float value = in[(y * side) + x]; // naive load
    out[(x * side) + y] = value;      // naive store
}

template <int padding> __global__ void tiled(float *__restrict__ out, const float *__restrict__ in)
{
    __shared__ float tile[tile_side][tile_side + padding];
    int left = blockIdx.x * tile_side;
    int top = blockIdx.y * tile_side;
    float value = in[((top + threadIdx.y) * side) + left + threadIdx.x]; // tiled load
    tile[threadIdx.y][threadIdx.x] = value;                              // tile store
    __syncthreads();
    value = tile[threadIdx.x][threadIdx.y];                         // tile load
    out[((left + threadIdx.y) * side) + top + threadIdx.x] = value; // tiled store
}

// The first branch parts the lanes of every wave, and the second those of none.
__global__ void branches(volatile int *out)
{
    volatile int *own = out + threadIdx.x;
    if (threadIdx.x % 4 == 0) { // if
        *own = 1;               // then
        *own = 2;
    } else {
        atomicAdd(const_cast<int *>(own), 3);
    }
    if (threadIdx.x < 64) // whole waves
        *own = 4;
}

// To set one arm's constant, the compiler switches all lanes on between the arms.
__global__ void arms_with_a_value(volatile int *out)
{
    int value = 7;
    if (threadIdx.x % 4 == 0) {
        value = out[threadIdx.x];
        out[threadIdx.x] = 3;
    } else {
        out[threadIdx.x + 128] = 2;
    }
    out[threadIdx.x] = value;
}

__global__ void on_the_stack(int *out, int index)
{
    volatile int values[8];
    values[index] = 1; // stack store
    *out = values[0];  // stack load
}

// The compiler must keep the register free, and so give the kernel 129 or more.
__global__ void many_registers()
{
    asm volatile("" ::: "v128");
}

// Four values must outlive a statement that destroys all but one of the 64 registers that the kernel may use.
#define FIVE(start, a, b, c, d, e) start #a, start #b, start #c, start #d, start #e
#define TEN(start) FIVE(start, 0, 1, 2, 3, 4), FIVE(start, 5, 6, 7, 8, 9)
#define FIRST_63(file)                                                                                                 \
    TEN(file), TEN(file "1"), TEN(file "2"), TEN(file "3"), TEN(file "4"), TEN(file "5"), file "60", file "61",        \
        file "62"
#ifdef __gfx90a__ // It would spill to its accumulation registers first.
#define MOST_REGISTERS FIRST_63("v"), FIRST_63("a"), "a63"
#else
#define MOST_REGISTERS FIRST_63("v")
#endif
__global__ __attribute__((amdgpu_num_vgpr(64))) void spills()
{
    int a, b, c, d;
    asm volatile("" : "=v"(a), "=v"(b), "=v"(c), "=v"(d));
    asm volatile("" ::: MOST_REGISTERS);
    asm volatile("" ::"v"(a), "v"(b), "v"(c), "v"(d));
}

__global__ void nothing()
{
}

int main(int argc, char **argv)
{
    float *in = nullptr, *out = nullptr;
    dim3 grid(side / tile_side, side / tile_side), block(tile_side, tile_side);

    (void)hipMalloc(&in, side * side * sizeof(float));
    (void)hipMalloc(&out, side * side * sizeof(float));
    (void)hipMemset(in, 0, side * side * sizeof(float));
    naive<<<grid, block>>>(out, in);
    tiled<0><<<grid, block>>>(out, in);
    tiled<1><<<grid, block>>>(out, in);
    branches<<<1, 128>>>(reinterpret_cast<int *>(out));
    arms_with_a_value<<<1, 128>>>(reinterpret_cast<int *>(out));
    on_the_stack<<<1, 1>>>(reinterpret_cast<int *>(out), 0);
    spills<<<1, 1>>>();
    many_registers<<<1, 256>>>();
    nothing<<<1, 256, 20000>>>();
    nothing<<<1, 768>>>();
    for (int i = 0; i < 100; i++)
        nothing<<<1, 256>>>();

    hipError_t error = hipDeviceSynchronize();
    if (argc > 1 && strcmp(argv[1], "die") == 0)
        raise(SIGKILL);
    (void)hipFree(in);
    (void)hipFree(out);
    return error != hipSuccess;
}
