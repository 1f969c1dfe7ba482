// Half precision, against IEEE 754's rounding done by hand in double precision.
#pragma once

#include "../fixture.hpp"

#include <hip/hip_fp16.h>

// `exact` rounded to 11 bits by `to_whole`, with the least exponent that a half has. It must not overflow.
inline double to_half(double exact, double (*to_whole)(double) = rint)
{
    int exponent = ilogb(fmax(fabs(exact), 0x1p-14)) - 10;
    return ldexp(to_whole(ldexp(exact, -exponent)), exponent);
}

// A call on the halves a, b, the pair p of them and the float f; its meaning, with x and y as the values of a and b;
// and the error allowed.
#define HALF_FUNCTIONS(X)                                                                                              \
    X(a, to_half(f), 0)                                                                                                \
    X(__float2half_rz(f), to_half(f, trunc), 0)                                                                        \
    X(__float2half_ru(f), to_half(f, ceil), 0)                                                                         \
    X(__float2half_rd(f), to_half(f, floor), 0)                                                                        \
    X(__half2int_rn(a), rint(x), 0)                                                                                    \
    X(__half2int_rd(a), floor(x), 0)                                                                                   \
    X(__int2half_rn(2051), 2052, 0)                                                                                    \
    X(__ushort_as_half(__half_as_ushort(a) | 0x8000), -fabs(x), 0)                                                     \
    X(a + b, to_half(x + y), 0)                                                                                        \
    X(__hsub(a, b), to_half(x - y), 0)                                                                                 \
    X(a *b, to_half(x *y), 0)                                                                                          \
    X(a / b, to_half(x / y), 0x1p-10)                                                                                  \
    X(__hfma(a, b, b), to_half((x * y) + y), 0)                                                                        \
    X(__hmax(-a, __habs(b)), fmax(-x, fabs(y)), 0)                                                                     \
    X((a < b) + (2 * __hge(a, b)) + (4 * __hne(a, a)), x < y ? 1 : 2, 0)                                               \
    X(__hisnan(hsqrt(a)) + (2 * __hisinf(__float2half(-1e6F))), (x < 0) - 2, 0)                                        \
    X(hexp(b), exp(y), 0x1p-10)                                                                                        \
    X(hlog(b), log(y), 0x1p-10)                                                                                        \
    X(hsin(a), sin(x), 0x1p-10)                                                                                        \
    X(hrsqrt(b), 1 / sqrt(y), 0x1p-10)                                                                                 \
    X(__low2half(__hadd2(p, __lowhigh2highlow(p))), to_half(x + y), 0)                                                 \
    X(__high2float(p *__low2half2(p)), to_half(x *y), 0)                                                               \
    X(__half22float2(__hfma2(p, __floats2half2_rn(2, 3), p)).y, 4 * y, 0)                                              \
    X(__hlt2(p, __half2half2(b)).x, x < y, 0)

__global__ void apply_half_functions(const float *firsts, const float *seconds, double *results)
{
    float f = firsts[threadIdx.x];
    __half a = __float2half(f);
    __half b = __float2half(seconds[threadIdx.x]);
    __half2 p = __halves2half2(a, b);
    size_t row = 0;
#define X(call, ...) results[(row++ * blockDim.x) + threadIdx.x] = static_cast<float>(call);
    HALF_FUNCTIONS(X)
#undef X
}

TEST_CASE(half_functions)
{
    constexpr size_t count = 128;
#define X(call, meaning, tolerance) {#call, tolerance},
    const struct {
        const char *name;
        double tolerance;
    } rows[] = {HALF_FUNCTIONS(X)};
#undef X
    Array<float> firsts(count);
    Array<float> seconds(count);
    Array<double> results(count * (sizeof(rows) / sizeof(rows[0])));
    HostArray<double> expected(results.size());
    fill_between(seconds, 1.5, 4);
    for (size_t i = 0; i < count; i++) {
        float f = firsts[i] = static_cast<float>(ldexp(random_between(-1, 1), static_cast<int>(i % 32) - 22));
        double x = to_half(f);
        double y = to_half(seconds[i]);
        size_t row = 0;
#define X(call, meaning, tolerance) expected[(row++ * count) + i] = meaning;
        HALF_FUNCTIONS(X)
#undef X
    }
    apply_half_functions<<<1, count>>>(firsts.upload(), seconds.upload(), results.device());
    results.download();
    for (size_t first = 0; first < results.size(); first += count) {
        const auto &row = rows[first / count];
        harness_expect_close(row.name, &results[first], &expected[first], count, row.tolerance, 0x1p-14);
    }
}

__global__ void add_halves(__half2 *sums)
{
    atomicAdd(&sums[0], __floats2half2_rn(1, -2));
    atomicAdd(&sums[1].y, __shfl_xor(__int2half_rn(static_cast<int>(threadIdx.x % 2)), 1));
}

TEST_CASE(half_atomics)
{
    Array<unsigned> sums(2);
    HostArray<unsigned> expected(2);
    expected[0] = 0xd8005400; // -128 and 64
    expected[1] = 0x50000000; // 32 and 0
    add_halves<<<1, 64>>>(reinterpret_cast<__half2 *>(sums.upload()));
    expect_equal("sums", sums, expected);
}
