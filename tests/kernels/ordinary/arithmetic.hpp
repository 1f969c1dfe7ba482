// Integer and floating-point arithmetic, and the math library.
#pragma once

#include "../fixture.hpp"

template <class T> struct Pair {
    T a;
    T b;
};

// Operands of every length and both signs. The second is never 0 or -1, so that it can divide.
template <class T> void fill_operands(HostArray<Pair<T>> &pairs)
{
    for (size_t i = 0; i < pairs.size(); i++) {
        T a = static_cast<T>(harness_random()) >> (i % 3 * 7);
        T b = static_cast<T>(harness_random()) >> (i % (8 * sizeof(T)));
        pairs[i] = {a, b == 0 || b == -1 ? 7 : b};
    }
}

template <class Signed, class Unsigned> struct IntegerOperations {
    static constexpr size_t result_count = 12;

    __host__ __device__ static void apply(Pair<Signed> pair, Unsigned *results)
    {
        constexpr unsigned bits = 8 * sizeof(Signed);
        Unsigned a = pair.a;
        Unsigned b = pair.b;
        unsigned shift = b % bits;
        results[0] = (a + b) ^ (a - b);
        results[1] = (a * b) + 12345;
        results[2] = a / b;
        results[3] = a % b;
        results[4] = pair.a / pair.b;
        results[5] = pair.a % pair.b;
        results[6] = (a << shift) | (a >> ((bits - shift) % bits));
        results[7] = pair.a >> shift;
        results[8] = (a / 1000003) + (pair.a % 10);
        results[9] = (pair.a < pair.b ? a : b) - (a > b ? a : b);
        results[10] = (a & ~b) | ((a >> 5) & 0x7ff);
        results[11] = static_cast<signed char>(a) * static_cast<short>(b) + static_cast<unsigned char>(a >> 8);
    }
};

TEST_CASE(integer_32)
{
    Array<Pair<int>> pairs(300);
    fill_operands(pairs);
    expect_same_as_cpu<IntegerOperations<int, unsigned>, unsigned>(pairs);
}

TEST_CASE(integer_64)
{
    Array<Pair<long long>> pairs(300);
    fill_operands(pairs);
    expect_same_as_cpu<IntegerOperations<long long, unsigned long long>, unsigned long long>(pairs);
}

// Only operations that IEEE 754 defines to the bit, and no product next to a sum, which a compiler may fuse.
struct DoubleOperations {
    static constexpr size_t result_count = 10;

    __host__ __device__ static void apply(Pair<double> pair, double *results)
    {
        results[0] = pair.a + pair.b;
        results[1] = pair.a * pair.b;
        results[2] = pair.a / pair.b;
        results[3] = fma(pair.a, pair.b, -pair.a);
        results[4] = floor(pair.a) - ceil(pair.b);
        results[5] = rint(pair.a) + trunc(pair.b);
        results[6] = fmin(pair.a, fabs(pair.b));
        results[7] = static_cast<float>(pair.a) / static_cast<float>(pair.b);
        results[8] = static_cast<double>(static_cast<long long>(pair.a * 1e9));
        results[9] = static_cast<float>(static_cast<int>(pair.a));
    }
};

TEST_CASE(double_arithmetic)
{
    Array<Pair<double>> pairs(300);
    for (size_t i = 0; i < pairs.size(); i++)
        pairs[i] = {random_between(-1e6, 1e6), ldexp(random_between(-1, 1), static_cast<int>(i % 60) - 30)};
    expect_same_as_cpu<DoubleOperations, double>(pairs);
}

template <class Real> struct MathLibrary {
    static constexpr size_t result_count = 10;

    __host__ __device__ static void apply(Real x, Real *results)
    {
        results[0] = sin(x);
        results[1] = cos(x);
        results[2] = exp(x);
        results[3] = log(fabs(x));
        results[4] = sqrt(fabs(x));
        results[5] = pow(fabs(x), x / 4);
        results[6] = atan2(x, Real{2});
        results[7] = tanh(x);
        results[8] = erf(x);
        results[9] = cbrt(x);
    }
};

template <class Real> void check_math_library(double tolerance)
{
    constexpr size_t count = 128;
    constexpr size_t result_count = MathLibrary<Real>::result_count;
    Array<Real> inputs(count);
    Array<Real> results(count * result_count);
    HostArray<double> expected(results.size());
    fill_between(inputs, -10, 10);
    for (size_t i = 0; i < count; i++)
        MathLibrary<double>::apply(inputs[i], &expected[i * result_count]);
    apply_to_each<MathLibrary<Real>><<<2, count / 2>>>(inputs.upload(), results.device(), count);
    expect_close("results", results, expected, tolerance);
}

TEST_CASE(math_float)
{
    check_math_library<float>(1e-6);
}

TEST_CASE(math_double)
{
    check_math_library<double>(2e-15);
}
