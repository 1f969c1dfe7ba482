// __half and __hip_bfloat16. The calls have a, b and c, and the pairs p = (a, b), q = (b, c) and r = (c, a).
// The meanings have their values x, y and z, and the format's model m.
#pragma once

#include "table.hpp"

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

// A sum that keeps a trace of an addend too small for a long double, which is enough to break a tie.
inline Exact sticky_sum(Exact a, Exact b)
{
    Exact sum = a + b;
    Exact lost = sum == a ? b : sum == b ? a : 0;
    return lost != 0 && isfinite(sum) ? nextafterl(sum, lost * INFINITY) : sum;
}

inline Exact least(Exact a, Exact b)
{
    return a == 0 && b == 0 ? (signbit(a) ? a : b) : fminl(a, b);
}

inline Exact in_unit(Exact a)
{
    return a > 1 ? 1 : a > 0 ? a : 0;
}

#define TO_INTEGER(X, suffix, to_whole, name, Integer) X(name##suffix(a), clamped<Integer>(to_whole(x)))
#define INTEGER_CONVERSIONS(X, type, name, Integer)                                                                    \
    ROUNDINGS(X, NARROWING, __##name##2##type, m, static_cast<Integer>(in.n))                                          \
    ROUNDINGS(X, TO_INTEGER, __##type##2##name, Integer)
#define COMPARISON(X, name, first, second)                                                                             \
    X(__h##name(a, b) + (2 * __hb##name##2(p, q)) + (4 * __high2float(__h##name##2(p, q))) +                           \
          (8 * (__h##name##2_mask(p, q) % 7)),                                                                         \
      (first) + (2 * ((first) && (second))) + (4.0F * (second)) +                                                      \
          (8 * ((((first) ? 0xffffU : 0) + ((second) ? 0xffff0000 : 0)) % 7)))
#define ARITHMETIC(X, name, symbol)                                                                                    \
    X(a symbol b, m.round(x symbol y))                                                                                 \
    X((p symbol q).y, m.round(y symbol z))                                                                             \
    X(name##_sat(a, c), in_unit(m.round(x symbol z)))                                                                  \
    X(name##2_sat(p, r).y, in_unit(m.round(y symbol x)))

#define SIXTEEN_BITS(X, type, T)                                                                                       \
    X(a, x)                                                                                                            \
    X(T(in.x), m.round(in.x))                                                                                          \
    X(T(static_cast<int>(in.n)), m.round(static_cast<int>(in.n)))                                                      \
    X(static_cast<short>(a), clamped<short>(truncl(x)))                                                                \
    X(static_cast<bool>(a), x != 0)                                                                                    \
    X(__##type##2char_rz(a), clamped<signed char>(truncl(x)))                                                          \
    X(__##type##2uchar_rz(a), clamped<unsigned char>(truncl(x)))                                                       \
    X(__float22##type##2_rn(make_float2(in.f, in.g)).y, m.round(in.g))                                                 \
    X(__##type##22float2(__lows2##type##2(p, r)).y, z)                                                                 \
    X(__low2##type(__highs2##type##2(__lowhigh2highlow(p), r)), x)                                                     \
    ROUNDINGS(X, NARROWING, __float2##type, m, in.f)                                                                   \
    INTEGER_CONVERSIONS(X, type, short, short)                                                                         \
    INTEGER_CONVERSIONS(X, type, ushort, unsigned short)                                                               \
    INTEGER_CONVERSIONS(X, type, int, int)                                                                             \
    INTEGER_CONVERSIONS(X, type, uint, unsigned)                                                                       \
    INTEGER_CONVERSIONS(X, type, ll, long long)                                                                        \
    INTEGER_CONVERSIONS(X, type, ull, unsigned long long)                                                              \
    COMPARISON(X, eq, x == y, y == z)                                                                                  \
    COMPARISON(X, ne, islessgreater(x, y), islessgreater(y, z))                                                        \
    COMPARISON(X, lt, x < y, y < z)                                                                                    \
    COMPARISON(X, le, x <= y, y <= z)                                                                                  \
    COMPARISON(X, gt, x > y, y > z)                                                                                    \
    COMPARISON(X, ge, x >= y, y >= z)                                                                                  \
    COMPARISON(X, equ, !islessgreater(x, y), !islessgreater(y, z))                                                     \
    COMPARISON(X, neu, x != y, y != z)                                                                                 \
    COMPARISON(X, ltu, !(x >= y), !(y >= z))                                                                           \
    COMPARISON(X, leu, !(x > y), !(y > z))                                                                             \
    COMPARISON(X, gtu, !(x <= y), !(y <= z))                                                                           \
    COMPARISON(X, geu, !(x < y), !(y < z))                                                                             \
    X((a <= b) + (2 * (a != b)) + (4 * (p >= q)) + (8 * (p == p)),                                                     \
      (x <= y) + (2 * (x != y)) + (4 * (x >= y && y >= z)) + (8 * !isunordered(x, y)))                                 \
    X(__hisinf(a) + (4 * __hisnan(a)), (x == INFINITY) - (x == -INFINITY) + (4 * (x != x)))                            \
    X(__hisnan2(p).y, isnan(y) ? 1.0 : 0.0)                                                                            \
    ARITHMETIC(X, __hadd, +)                                                                                           \
    ARITHMETIC(X, __hsub, -)                                                                                           \
    ARITHMETIC(X, __hmul, *)                                                                                           \
    X(__hadd_rn(__hmul_rn(b, c), a), m.round(m.round(y *z) + x))                                                       \
    X(__hsub2_rn(__hmul2_rn(q, r), p).y, m.round(m.round(z *x) - y))                                                   \
    X(a / b, m.round(x / y))                                                                                           \
    X(__hfma(a, b, c), m.round(sticky_sum(x *y, z)))                                                                   \
    X(__hfma2(p, q, r).y, m.round(sticky_sum(y *z, x)))                                                                \
    X(__hfma_sat(a, b, c), in_unit(m.round(sticky_sum(x *y, z))))                                                      \
    X(__hfma2_relu(p, q, r).x, isnan(sticky_sum(x *y, z)) ? NAN : -least(-m.round(sticky_sum(x *y, z)), -0.0L))        \
    X(__hcmadd(p, q, r).x, m.round(sticky_sum(-y *z, m.round(sticky_sum(x *y, z)))))                                   \
    X(__hcmadd(p, q, r).y, m.round(sticky_sum(y *y, m.round(sticky_sum(x *z, x)))))                                    \
    X(-a, -x)                                                                                                          \
    X(__habs2(p).y, fabsl(y))                                                                                          \
    X((counter++, counter), m.round(x + 1))                                                                            \
    X(__hmin(a, b), least(x, y))                                                                                       \
    X(__hmax2(p, q).x, -least(-x, -y))                                                                                 \
    X(__hmin_nan(a, b), isunordered(x, y) ? NAN : least(x, y))                                                         \
    X(__hmax2_nan(p, q).y, isunordered(y, z) ? NAN : -least(-y, -z))                                                   \
    X(hsqrt(a), m.round(sqrtl(x)))                                                                                     \
    X(hrcp(a), m.round(1 / x))                                                                                         \
    X(hceil(a), ceill(x))                                                                                              \
    X(h2floor(p).x, floorl(x))                                                                                         \
    X(hrint(a), rintl(x))                                                                                              \
    X(htrunc(a), truncl(x))

#define SIXTEEN_BIT_OPERANDS(type, T)                                                                                  \
    T a = __ushort_as_##type(in.a), b = __ushort_as_##type(in.b), c = __ushort_as_##type(in.c), counter = a;           \
    T##2 p(a, b), q(b, c), r(c, a);
#define SIXTEEN_BIT_VALUES(model)                                                                                      \
    const Model m = model;                                                                                             \
    Exact x = m.value(in.a), y = m.value(in.b), z = m.value(in.c);

#define HALF_ROWS(X) SIXTEEN_BITS(X, half, __half)
#define BFLOAT16_ROWS(X) SIXTEEN_BITS(X, bfloat16, __hip_bfloat16)
TABLE_CASE(half_to_the_bit, HALF_ROWS, SIXTEEN_BIT_OPERANDS(half, __half), SIXTEEN_BIT_VALUES(half_model), true)
TABLE_CASE(bfloat16_to_the_bit, BFLOAT16_ROWS, SIXTEEN_BIT_OPERANDS(bfloat16, __hip_bfloat16),
           SIXTEEN_BIT_VALUES(bfloat16_model), true)

inline Exact rsqrtl(Exact x)
{
    return 1 / sqrtl(x);
}

// One float's result in thousands lies so near a tie that rounding it again goes wrong, so this case takes every code.
#define MATH_ROW(X, name)                                                                                              \
    X(h##name(__ushort_as_half(in.a)), half_model.round(name##l(half_model.value(in.a))))                              \
    X(h##name(__ushort_as_bfloat16(in.a)), bfloat16_model.round(name##l(bfloat16_model.value(in.a))))
#define MATH_ROWS(X)                                                                                                   \
    MATH_ROW(X, exp)                                                                                                   \
    MATH_ROW(X, exp2)                                                                                                  \
    MATH_ROW(X, exp10)                                                                                                 \
    MATH_ROW(X, log)                                                                                                   \
    MATH_ROW(X, log2) MATH_ROW(X, log10) MATH_ROW(X, sin) MATH_ROW(X, cos) MATH_ROW(X, tanh) MATH_ROW(X, rsqrt)
TABLE_CASE(sixteen_bit_math, MATH_ROWS, , , false, every_code_count)

__global__ void add_bfloat16s(__hip_bfloat162 *sums)
{
    atomicAdd(&sums[0], __floats2bfloat162_rn(1, -2));
    atomicAdd(&sums[1].y, __hip_bfloat16(0.5F));
}

TEST_CASE(bfloat16_atomics)
{
    Array<unsigned> sums(2);
    HostArray<unsigned> expected(2);
    expected[0] = 0xc3004280; // -128 and 64
    expected[1] = 0x42000000; // 32 and 0
    add_bfloat16s<<<1, 64>>>(reinterpret_cast<__hip_bfloat162 *>(sums.upload()));
    expect_equal("sums", sums, expected);
}
