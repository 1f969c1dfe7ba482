// Control flow, the stack, arguments and variables.
#pragma once

#include "../fixture.hpp"

template <class Function> void check_on_random_words()
{
    Array<unsigned> seeds(150);
    fill_random(seeds);
    expect_same_as_cpu<Function, unsigned>(seeds);
}

// The table is too large for registers and indexed by data, so it has to live in scratch memory.
struct ShuffleTable {
    static constexpr size_t result_count = 1;

    __host__ __device__ static void apply(unsigned seed, unsigned *results)
    {
        constexpr unsigned size = 150;
        unsigned table[size];
        for (unsigned i = 0; i < size; i++)
            table[i] = seed + i;
        unsigned hash = 0;
        for (unsigned i = 0; i < size; i++) {
            seed = (seed * 1664525) + 1013904223;
            unsigned other = (seed >> 8) % size;
            hash = (hash * 31) + table[other];
            table[other] = table[i] ^ hash;
        }
        results[0] = hash;
    }
};

TEST_CASE(scratch)
{
    check_on_random_words<ShuffleTable>();
}

__host__ __device__ __attribute__((noinline)) inline unsigned greatest_common_divisor(unsigned a, unsigned b)
{
    while (b != 0) {
        unsigned rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

__host__ __device__ __attribute__((noinline)) inline void reduce_fraction(unsigned *numerator, unsigned *denominator)
{
    unsigned divisor = greatest_common_divisor(*numerator, *denominator);
    *numerator /= divisor;
    *denominator /= divisor;
}

// The callee gets one pointer into the stack and one into global memory, and only some lanes call it.
struct NestedCalls {
    static constexpr size_t result_count = 2;

    __host__ __device__ static void apply(unsigned seed, unsigned *results)
    {
        unsigned numerator = (seed >> 20) * 6;
        results[1] = ((seed & 0xfff) + 1) * 4;
        if (seed % 5 != 0)
            reduce_fraction(&numerator, &results[1]);
        results[0] = numerator;
    }
};

TEST_CASE(calls)
{
    check_on_random_words<NestedCalls>();
}

struct Collatz {
    static constexpr size_t result_count = 2;

    __host__ __device__ static void apply(unsigned seed, unsigned *results)
    {
        unsigned steps = 0;
        unsigned hash = seed;
        for (unsigned value = (seed % 1000) + 1; value != 1; steps++) {
            value = value % 2 != 0 ? (3 * value) + 1 : value / 2;
            switch (value % 7) {
            case 0:
                continue;
            case 1:
                hash += value;
                break;
            case 4:
                for (unsigned i = 0; i < value % 4; i++)
                    hash = (hash << 3) ^ (hash >> 5);
                break;
            default:
                hash ^= steps;
            }
            if (hash % 101 == 0)
                break;
        }
        results[0] = steps;
        results[1] = hash;
    }
};

TEST_CASE(divergence)
{
    check_on_random_words<Collatz>();
}

struct Settings {
    signed char tag;
    double scale;
    short offsets[5];
    long long *results;
    unsigned char table[301];
};

__host__ __device__ inline long long combine(unsigned i, bool negate, const Settings &settings, short bias, float gain)
{
    long long sum = settings.tag + settings.offsets[i % 5] + settings.table[i * 3] + bias;
    sum += static_cast<long long>(settings.scale * i) + static_cast<long long>(gain);
    return negate ? -sum : sum;
}

__global__ void take_mixed_arguments(bool negate, Settings settings, short bias, float gain)
{
    settings.results[threadIdx.x] = combine(threadIdx.x, negate, settings, bias, gain);
}

TEST_CASE(struct_arguments)
{
    Array<long long> results(101);
    HostArray<long long> expected(results.size());
    Settings settings = {-7, 1e10, {1, -20, 300, -4000, 5}, results.device(), {}};
    for (unsigned char &entry : settings.table)
        entry = harness_random();
    for (unsigned i = 0; i < results.size(); i++)
        expected[i] = combine(i, true, settings, -1234, 1e6F);
    hipLaunchKernelGGL(take_mixed_arguments, dim3(1), dim3(results.size()), 0, nullptr, true, settings, short{-1234},
                       1e6F);
    expect_equal("results", results, expected);
}

__constant__ int polynomial[4];
__device__ int initialized_offsets[3] = {100, 200, 300};
__device__ int evaluations[64];

__global__ void evaluate_polynomial()
{
    int x = static_cast<int>(threadIdx.x);
    int value = 0;
    for (int coefficient : polynomial)
        value = (value * x) + coefficient;
    evaluations[x] += value + initialized_offsets[x % 3];
}

TEST_CASE(device_variables)
{
    const int coefficients[4] = {2, -3, 5, 7};
    int actual[64] = {};
    int expected[64];
    for (int x = 0; x < 64; x++)
        expected[x] = 2 * ((2 * x * x * x) - (3 * x * x) + (5 * x) + 7 + (100 * (1 + (x % 3))));
    CHECK(hipMemcpyToSymbol(HIP_SYMBOL(polynomial), coefficients, sizeof(coefficients)));
    evaluate_polynomial<<<1, 64>>>();
    evaluate_polynomial<<<1, 64>>>();
    CHECK(hipGetLastError());
    CHECK(hipMemcpyFromSymbol(actual, HIP_SYMBOL(evaluations), sizeof(actual)));
    harness_expect_equal("evaluations", actual, expected, 64, sizeof(int));
}
