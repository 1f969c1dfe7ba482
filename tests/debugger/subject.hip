// The program that test_debugger.py runs under gdb. That script finds lines by the names in their comments.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>

struct Record {
    int number;
    float ratio;
    double pair[2];
};

__device__ int table[4] = {11, 22, 33, 44};
__constant__ float scale = 2.5f;

__device__ __noinline__ int twice(int value, Record &record)
{
    int result = value * 2; // twice
    record.number = result;
    return result; // twice-returns
}

__device__ __noinline__ int outer(int start, Record copy)
{
    int three[3] = {start, start + 1, start + 2}; // outer
    int *middle = &three[1];
    return twice(*middle, copy) + 1; // outer-calls
}

__device__ __forceinline__ int inlined(int operand)
{
    int sum = operand + table[1]; // inlined
    return sum;
}

__global__ void compute(int *out, int rounds, Record record)
{
    __shared__ char flag;
    __shared__ int squares[96];
    __shared__ int cubes[96];
    __shared__ double halves[3];
    extern __shared__ int negated[];

    int own = (threadIdx.y * blockDim.x) + threadIdx.x;
    int i = (blockIdx.x * 96) + own;
    int x = i * 3;            // x
    squares[own] = own * own; // squares
    cubes[own] = own * own * own;
    negated[own] = -own;
    if (own < 3)
        halves[own] = own + 0.5;
    if (own == 0)
        flag = 'F';
    __syncthreads();           // barrier
    if (i % 2)                 // branch
        x += outer(i, record); // odd
    else
        x += inlined(i);             // even
    for (int j = 0; j < rounds; j++) // loop
        x += j;                      // body
    out[i] = x;                      // store
    if (i == 0)                      // stored
        out[192] = (scale * halves[1]) + flag;
}

__device__ __noinline__ int from_helper(int value)
{
    __shared__ int helpers[8];
    helpers[threadIdx.x] = value;
    __syncthreads();
    return helpers[7 - threadIdx.x]; // helper
}

// The helper's array is put before these kernels' own, although it is the smaller.
template <int Size> __global__ void shares_helper(int *out)
{
    __shared__ int owns[Size];
    owns[threadIdx.x] = Size + threadIdx.x;
    out[threadIdx.x] = from_helper(100 + threadIdx.x) + owns[0];
}

__global__ void overflow(int *out, int count)
{
    int index = threadIdx.x;
    if (index <= count)
        out[index] = index; // overflow
}

__global__ void wild(int *out)
{
    int *target = threadIdx.x == 9 ? nullptr : out;
    *target = 1; // wild
}

__global__ void waits(volatile int *flag)
{
    int own = threadIdx.x;
    while (own == 3 && !*flag) { // waits
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    int results[193];
    int *out = nullptr;

    if (hipMalloc(&out, sizeof(results)) || hipMemset(out, 0, sizeof(results)))
        return 1;
    if (!strcmp(mode, "overflow")) {
        overflow<<<1, 256>>>(out, 193);
    } else if (!strcmp(mode, "wild")) {
        wild<<<1, 32>>>(out);
    } else if (!strcmp(mode, "waits")) {
        waits<<<1, 8>>>(out);
    } else {
        shares_helper<32><<<1, 8>>>(out);
        shares_helper<48><<<1, 8>>>(out);
        compute<<<2, dim3(48, 2), 96 * sizeof(int)>>>(out, 3, {1, 0.25f, {3, 4}});
    }
    if (hipMemcpy(results, out, sizeof(results), hipMemcpyDeviceToHost))
        return 1;
    printf("results %d %d\n", results[4], results[5]);
    return hipFree(out);
}
