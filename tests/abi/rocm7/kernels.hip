/* Kernels from the header-only libraries of ROCm 7, built with our headers. The CPU computes the expected values. */
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

#include <hipcub/block/block_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocrand/rocrand_kernel.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>

static int failures;

static void expect(bool holds, const char *library)
{
    holds = hipGetLastError() == hipSuccess && holds;
    std::printf("%s: %s\n", library, holds ? "right" : "WRONG");
    failures += !holds;
}

template <class T> static std::vector<T> fetched(const thrust::device_vector<T> &values)
{
    std::vector<T> copy(values.size());
    thrust::copy(values.begin(), values.end(), copy.begin());
    return copy;
}

__global__ void sum_block(const unsigned *values, unsigned *sum)
{
    using Reduce = hipcub::BlockReduce<unsigned, 128>;
    __shared__ Reduce::TempStorage room;
    unsigned total = Reduce(room).Sum(values[threadIdx.x]);
    if (threadIdx.x == 0)
        *sum = total;
}

__global__ void draw(unsigned *number)
{
    rocrand_state_philox4x32_10 state;
    rocrand_init(0, 0, 0, &state);
    *number = rocrand(&state);
}

int main()
{
    std::vector<unsigned> values(5000), expected(values.size());
    for (size_t i = 0; i < values.size(); i++)
        values[i] = i * 7919 % 251;
    thrust::device_vector<unsigned> input(values), output(values.size());
    unsigned *in = input.data().get(), *out = output.data().get();

    size_t bytes = 0;
    (void)rocprim::inclusive_scan(nullptr, bytes, in, out, values.size());
    thrust::device_vector<char> room(bytes);
    (void)rocprim::inclusive_scan(room.data().get(), bytes, in, out, values.size());
    std::partial_sum(values.begin(), values.end(), expected.begin());
    expect(fetched(output) == expected, "rocPRIM");

    sum_block<<<1, 128>>>(in, out);
    expect(output[0] == expected[127], "hipCUB");

    /* The first word of Philox4x32-10 for a counter and a key of 0, from the known answers of Random123. */
    draw<<<1, 1>>>(out);
    expect(output[0] == 0x6627e8d5U, "rocRAND");

    thrust::sort(input.begin(), input.end());
    std::sort(values.begin(), values.end());
    expect(fetched(input) == values, "rocThrust");
    return failures;
}
