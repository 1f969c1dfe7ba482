// Complex numbers, on small integers so that every result is exact, and the mathematical constants.
#pragma once

#include "table.hpp"

#include <hip/hip_complex.h>
#include <hip/hip_math_constants.h>

#define COMPLEX_PARTS int p = (in.a % 64) + 1, q = (in.b % 64) - 99, r = 3 << (in.c % 8), s = -4 * (1 << (in.c % 8));
#define COMPLEX_OPERANDS                                                                                               \
    COMPLEX_PARTS                                                                                                      \
    hipFloatComplex a = make_hipComplex(p, q), b = make_hipFloatComplex(r, s);                                         \
    hipDoubleComplex c = hipComplexFloatToDouble(a), d = make_hipDoubleComplex(r, s);

// The sum of the two parts, weighted so that each counts.
template <class Complex> __host__ __device__ long long parts(Complex number)
{
    return llrint(number.x) + (1000000 * llrint(number.y));
}

#define COMPLEX_FUNCTIONS(X, f, a, b)                                                                                  \
    X(parts(hipCadd##f(a, hipConj##f(b))), p + r + (1000000LL * (q - s)))                                              \
    X(parts(hipCsub##f(a, b)), p - r + (1000000LL * (q - s)))                                                          \
    X(parts(hipCmul##f(a, b)), (p * r) - (q * s) + (1000000LL * ((p * s) + (q * r))))                                  \
    X(parts(hipCfma##f(a, b, a)), (p * r) - (q * s) + p + (1000000LL * ((p * s) + (q * r) + q)))                       \
    X(parts(hipCdiv##f(hipCmul##f(a, b), b)), p + (1000000LL * q))                                                     \
    X(llrint(hipCabs##f(b) + hipCsqabs##f(a) + hipCreal##f(a) - hipCimag##f(b)),                                       \
      (r / 3 * 5) + (p * p) + (q * q) + p - s)
#define COMPLEX_ROWS(X)                                                                                                \
    COMPLEX_FUNCTIONS(X, f, a, b)                                                                                      \
    COMPLEX_FUNCTIONS(X, , c, d)                                                                                       \
    X(parts(hipCdivf(make_hipComplex(p * 3e30F, 0), make_hipComplex(0, 3e30F))), -1000000LL * p)                       \
    X(parts(hipComplexDoubleToFloat(d)), r + (1000000LL * s))                                                          \
    X(HIP_PI_F, float_model.round(acosl(-1)))                                                                          \
    X(HIP_SQRT_2OPI, double_model.round(sqrtl(2 / acosl(-1))))                                                         \
    X(HIP_LG2_X_1075, double_model.round(1075 * log10l(2)))                                                            \
    X(llrint(HIP_LN2_LO * 0x1p60), llrintl((logl(2) - log(2)) * 0x1p60))                                               \
    X(HIP_MIN_DENORM_F, ldexp(1, -149))                                                                                \
    X(HIP_NAN_F, NAN)
TABLE_CASE(complex_numbers, COMPLEX_ROWS, COMPLEX_OPERANDS, COMPLEX_PARTS, true)

// Where the products are exact, a quotient is rounded once. CUDA's is not.
#ifdef __HIP_PLATFORM_AMD__
#define QUOTIENT_ROWS(X) X(hipCdiv(make_hipDoubleComplex(in.a, in.b), {7, 3}).x, ((7 * in.a) + (3 * in.b)) / 58.0)
TABLE_CASE(complex_quotients, QUOTIENT_ROWS, , , true)
#endif
