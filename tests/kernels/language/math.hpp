// The math library in both precisions, against the C library's long double functions.
#pragma once

#include "../fixture.hpp"

#include <float.h>

constexpr long double pi = 3.14159265358979323846264338327950288L;

// Solves increasing(root) = value by bisection.
template <class Function> long double inverse(Function increasing, long double value)
{
    long double low = -10;
    long double high = 10;
    for (int i = 0; i < 90; i++) {
        long double middle = (low + high) / 2;
        (increasing(middle) < value ? low : high) = middle;
    }
    return low;
}

inline long double normal_distribution(long double x)
{
    return erfcl(-x / sqrtl(2)) / 2;
}

template <class Real> __device__ Real mantissa_plus_exponent(Real x)
{
    int exponent = 0;
    Real mantissa = frexp(x, &exponent);
    return mantissa + exponent;
}

template <class Real> __device__ Real sine_minus_cosine(Real x)
{
    Real sine;
    Real cosine;
    sincos(x, &sine, &cosine);
    return sine - cosine;
}

// CUDA allows its jn() and yn() an absolute error of 5e-12, and its jnf(2, 0) is NaN.
#ifdef __HIP_PLATFORM_AMD__
#define BESSEL_EPSILONS 16
#define BESSEL_AT_ZERO(X) X(jnf(2, zero), 0)
#else
#define BESSEL_EPSILONS (5e-12 / DBL_EPSILON)
#define BESSEL_AT_ZERO(X)
#endif

// The call, its meaning, the range of x (y lies in 0.5 to 3), the error allowed in multiples of the type's epsilon,
// and the magnitude below which the error is absolute. The bounds are OpenCL's, or CUDA's where those are wider.
#define MATH_FUNCTIONS(X)                                                                                              \
    X(sin(x), sinl(x), -1e5, 1e5, 4, 0)                                                                                \
    X(cos(x * 0x1p60F), cosl(x * 0x1p60L), -1e5, 1e5, 4, 0)                                                            \
    X(tan(x), tanl(x), -10, 10, 5, 0)                                                                                  \
    X(sine_minus_cosine(x), sinl(x) - cosl(x), -10, 10, 4, 1)                                                          \
    X(sinpi(x), sinl(pi *x), -4, 4, 4, 1)                                                                              \
    X(cospi(x), cosl(pi *x), -4, 4, 4, 1)                                                                              \
    X(asin(x), asinl(x), -1.1, 1.1, 4, 0)                                                                              \
    X(acos(x), acosl(x), -1.1, 1.1, 4, 0)                                                                              \
    X(atan(x), atanl(x), -20, 20, 5, 0)                                                                                \
    X(atan2(y, x), atan2l(y, x), -5, 5, 6, 0)                                                                          \
    X(sinh(x), sinhl(x), -20, 20, 4, 0)                                                                                \
    X(cosh(x), coshl(x), -20, 20, 4, 0)                                                                                \
    X(tanh(x), tanhl(x), -5, 5, 5, 0)                                                                                  \
    X(asinh(x), asinhl(x), -50, 50, 4, 0)                                                                              \
    X(acosh(x), acoshl(x), 0, 50, 4, 0)                                                                                \
    X(atanh(x), atanhl(x), -1.1, 1.1, 5, 0)                                                                            \
    X(exp(x), expl(x), -80, 80, 3, 0)                                                                                  \
    X(exp2(x), exp2l(x), -120, 120, 3, 0)                                                                              \
    X(exp10(x), powl(10, x), -30, 30, 3, 0)                                                                            \
    X(expm1(x), expm1l(x), -1, 1, 3, 0)                                                                                \
    X(log(x), logl(x), -1, 20, 3, 0)                                                                                   \
    X(log2(x), log2l(x), 0, 1e6, 3, 0)                                                                                 \
    X(log10(x), log10l(x), 0, 1e6, 3, 0)                                                                               \
    X(log1p(x), log1pl(x), -1, 1, 2, 0)                                                                                \
    X(pow(x, y), powl(x, y), -10, 100, 16, 0)                                                                          \
    X(sqrt(x), sqrtl(x), -10, 100, 1, 0)                                                                               \
    X(rsqrt(x), 1 / sqrtl(x), 0, 100, 2, 0)                                                                            \
    X(cbrt(x), cbrtl(x), -100, 100, 2, 0)                                                                              \
    X(rcbrt(x), 1 / cbrtl(x), -100, 100, 2, 0)                                                                         \
    X(hypot(x, y), hypotl(x, y), -5, 5, 4, 0)                                                                          \
    X(norm3d(x, y, y), hypotl(hypotl(x, y), y), -5, 5, 4, 0)                                                           \
    X(erf(x), erfl(x), -4, 4, 16, 0)                                                                                   \
    X(erfc(x), erfcl(x), -4, 8, 16, 0)                                                                                 \
    X(erfinv(x), inverse(erfl, x), -0.99, 0.99, 16, 0)                                                                 \
    X(normcdf(x), normal_distribution(x), -3, 3, 16, 0)                                                                \
    X(normcdfinv(x), inverse(normal_distribution, x), 0.01, 0.99, 16, 1)                                               \
    X(tgamma(x), tgammal(x), 0, 20, 16, 0)                                                                             \
    X(lgamma(x), lgammal(x), 0, 50, 16, 1)                                                                             \
    X(j0(x), j0l(x), 0, 8, 16, 1)                                                                                      \
    X(y1(x), y1l(x), 1, 8, 16, 1)                                                                                      \
    X(jn(12, x), jnl(12, x), -12, 12, 64, 0)                                                                           \
    X(jn(5, x), jnl(5, x), -30, 30, BESSEL_EPSILONS, 1)                                                                \
    X(yn(5, x), ynl(5, x), 1, 30, BESSEL_EPSILONS, 1)                                                                  \
    X(fmod(x, y), fmodl(x, y), -1e4, 1e4, 0, 0)                                                                        \
    X(remainder(x, y), remainderl(x, y), -1e4, 1e4, 0, 0)                                                              \
    X(fdim(x, y), fdiml(x, y), -5, 5, 1, 0)                                                                            \
    X(round(x), roundl(x), -9, 9, 0, 0)                                                                                \
    X(nearbyint(x), nearbyintl(x), -9, 9, 0, 0)                                                                        \
    X(llrint(x), llrintl(x), -1e12, 1e12, 0, 0)                                                                        \
    X(copysign(y, x), copysignl(y, x), -1, 1, 0, 0)                                                                    \
    X(ldexp(x, 7), x * 128, -9, 9, 0, 0)                                                                               \
    X(logb(x) + ilogb(y), logbl(x) + ilogbl(y), -1e9, 1e9, 0, 0)                                                       \
    X(mantissa_plus_exponent(x), ldexpl(x, -ilogbl(x) - 1) + ilogbl(x) + 1, -1e3, 1e3, 1, 1)                           \
    X(isnan(sqrt(x)) + (2 * isinf(y / floor(x))), (x < 0) + (2 * (floorl(x) == 0)), -2, 2, 0, 0)

// The hardware's approximations, with the bounds of CUDA's guide.
#define FAST_FUNCTIONS(X)                                                                                              \
    X(__sinf(x), sinl(x), -3.14, 3.14, 16, 1)                                                                          \
    X(__cosf(x), cosl(x), -3.14, 3.14, 16, 1)                                                                          \
    X(__expf(x), expl(x), -5, 5, 8, 0)                                                                                 \
    X(__logf(x), logl(x), 0.5, 100, 4, 1)                                                                              \
    X(__fdividef(x, y), x / y, -9, 9, 2, 0)                                                                            \
    X(__saturatef(x), fminl(fmaxl(x, 0), 1), -1, 2, 0, 0)                                                              \
    X(std::exp(x) + fabsf(x), expl(x) + fabsl(x), -5, 5, 4, 0)

constexpr size_t math_samples = 64;

struct MathRow {
    const char *name;
    long double (*meaning)(long double x, long double y);
    double low;
    double high;
    double epsilons;
    double least_magnitude;
};

#define MATH_ROW(call, meaning, ...)                                                                                   \
    {#call, [](long double x, [[maybe_unused]] long double y) -> long double { return meaning; }, __VA_ARGS__},

#define MATH_CALL(call, ...)                                                                                           \
    x = values[i];                                                                                                     \
    values[i] = call;                                                                                                  \
    i += math_samples;

template <class Real> __global__ void apply_math(Real *values, const Real *second_operands)
{
    size_t i = threadIdx.x;
    Real x;
    Real y = second_operands[i];
    MATH_FUNCTIONS(MATH_CALL)
}

__global__ void apply_fast_math(float *values, const float *second_operands)
{
    size_t i = threadIdx.x;
    float x;
    float y = second_operands[i];
    FAST_FUNCTIONS(MATH_CALL)
}

template <class Real, size_t Count>
void check_math(void (*kernel)(Real *, const Real *), const MathRow (&rows)[Count], double epsilon)
{
    Array<Real> values(Count * math_samples);
    Array<Real> second_operands(math_samples);
    HostArray<double> expected(values.size());
    HostArray<double> actual(values.size());
    fill_between(second_operands, 0.5, 3);
    for (size_t i = 0; i < values.size(); i++) {
        const MathRow &row = rows[i / math_samples];
        values[i] = static_cast<Real>(random_between(row.low, row.high));
        expected[i] = static_cast<double>(row.meaning(values[i], second_operands[i % math_samples]));
    }
    kernel<<<1, math_samples>>>(values.upload(), second_operands.upload());
    values.download();
    for (size_t i = 0; i < values.size(); i++)
        actual[i] = values[i];
    for (size_t i = 0; i < Count; i++)
        harness_expect_close(rows[i].name, &actual[i * math_samples], &expected[i * math_samples], math_samples,
                             rows[i].epsilons * epsilon, rows[i].least_magnitude);
}

static const MathRow math_rows[] = {MATH_FUNCTIONS(MATH_ROW)};
static const MathRow fast_rows[] = {FAST_FUNCTIONS(MATH_ROW)};

TEST_CASE(math_library_float)
{
    check_math(apply_math<float>, math_rows, FLT_EPSILON);
}

TEST_CASE(math_library_double)
{
    check_math(apply_math<double>, math_rows, DBL_EPSILON);
}

TEST_CASE(math_fast)
{
    check_math(apply_fast_math, fast_rows, FLT_EPSILON);
}

// Orders, lengths and exponents at their limits, with what CUDA's manual says of each. `one` and `zero` are variables.
#define LIMIT_FUNCTIONS(X)                                                                                             \
    X(jnf(10, one), jnl(10, 1))                                                                                        \
    X(jn(100, 50.0 * one), jnl(100, 50))                                                                               \
    BESSEL_AT_ZERO(X)                                                                                                  \
    X(jn(3, 1.0 / zero), 0)                                                                                            \
    X(jnf(-1, one), NAN)                                                                                               \
    X(jn(-2, 1.0 * one), NAN)                                                                                          \
    X(ynf(40, one), -INFINITY)                                                                                         \
    X(yn(3, 1.0 * zero), -INFINITY)                                                                                    \
    X(yn(3, -1.0 * one), NAN)                                                                                          \
    X(ynf(-1, one), NAN)                                                                                               \
    X(normf(2, Two<float>{{3e30F * one, 4e30F}}.at), 5e30)                                                             \
    X(normf(2, Two<float>{{3e-30F * one, -4e-30F}}.at), 5e-30)                                                         \
    X(norm(2, Two<double>{{3e300 * one, 4e300}}.at), 5e300)                                                            \
    X(normf(2, Two<float>{{zero / zero, -one / zero}}.at), INFINITY)                                                   \
    X(normf(2, Two<float>{{zero / zero, one}}.at), NAN)                                                                \
    X(rnormf(2, Two<float>{{3e30F * one, 4e30F}}.at), 2e-31)                                                           \
    X(rnorm(2, Two<double>{{3e-300 * one, 4e-300}}.at), 2e299)                                                         \
    X(rnormf(2, Two<float>{{zero / zero, one / zero}}.at), 0)                                                          \
    X(rnormf(2, Two<float>{{zero, zero}}.at), INFINITY)                                                                \
    X(scalblnf(one, -(1L << 32)), 0)                                                                                   \
    X(scalbln(1.0 * one, -(1L << 32)), 0)                                                                              \
    X(scalbln(1.0 * one, 1L << 32), INFINITY)

template <class Real> struct Two {
    Real at[2];
};

#define LIMIT_CALL(call, meaning) *results++ = call;
#define LIMIT_CHECK(call, meaning)                                                                                     \
    expected = static_cast<double>(meaning);                                                                           \
    harness_expect_close(#call, &results[i++], &expected, 1, 1e-5, 0);

__global__ void apply_at_limits(double *results, float one, float zero){LIMIT_FUNCTIONS(LIMIT_CALL)}

TEST_CASE(math_at_limits)
{
    Array<double> results(32);
    apply_at_limits<<<1, 1>>>(results.upload(), 1, 0);
    results.download();
    size_t i = 0;
    double expected;
    LIMIT_FUNCTIONS(LIMIT_CHECK)
}
