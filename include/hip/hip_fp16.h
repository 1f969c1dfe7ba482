/* Half precision: __half, and __half2, a pair of them. Everything but atomicAdd works on the host too. C++ only. */
#pragma once

#include "hip_runtime.h"

#ifdef __HIP_PLATFORM_NVIDIA__
#include <cuda_fp16.h>
#else

#include "device/base.h"

#include <type_traits>

struct __half_raw {
    unsigned short x;
};

struct __half {
    _Float16 value;

    __half() = default;
    template <class Number, typename std::enable_if<std::is_arithmetic<Number>::value, int>::type = 0>
    __host__ __device__ constexpr __half(Number number) : value(static_cast<_Float16>(number))
    {
    }
    __host__ __device__ constexpr __half(_Float16 number) : value(number)
    {
    }
    __host__ __device__ __half(__half_raw raw) : value(libhip::bit_cast<_Float16>(raw.x))
    {
    }
    __host__ __device__ constexpr operator float() const
    {
        return static_cast<float>(value);
    }
    __host__ __device__ operator __half_raw() const
    {
        return {libhip::bit_cast<unsigned short>(value)};
    }
};

struct alignas(4) __half2 {
    __half x, y;

    __half2() = default;
    __host__ __device__ constexpr __half2(__half low, __half high) : x(low), y(high)
    {
    }
};

typedef __half half;
typedef __half2 half2;

#define LIBHIP_HALF(Result, name, parameters, ...)                                                                     \
    __host__ __device__ inline __attribute__((always_inline)) Result name parameters                                   \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }

LIBHIP_HALF(unsigned short, __half_as_ushort, (__half a), libhip::bit_cast<unsigned short>(a))
LIBHIP_HALF(short, __half_as_short, (__half a), libhip::bit_cast<short>(a))
LIBHIP_HALF(__half, __ushort_as_half, (unsigned short bits), __half_raw{bits})
LIBHIP_HALF(__half, __short_as_half, (short bits), __ushort_as_half(bits))
LIBHIP_HALF(float, __half2float, (__half a), a)
LIBHIP_HALF(__half, __float2half, (float a), a)
LIBHIP_HALF(__half, __float2half_rn, (float a), a)
LIBHIP_HALF(__half, __double2half, (double a), a)
LIBHIP_HALF(__half, __int2half_rn, (int a), a)
LIBHIP_HALF(__half, __uint2half_rn, (unsigned a), a)

namespace libhip
{
/* The magnitudes of halves are in the order of their bits, so a neighbour is one away. */
__host__ __device__ inline __half round_magnitude(float exact, bool away_from_zero)
{
    __half nearest = exact;
    float error = __builtin_fabsf(nearest) - __builtin_fabsf(exact);
    int step = away_from_zero ? error < 0 : -(error > 0);
    return __ushort_as_half(__half_as_ushort(nearest) + step);
}

/* The product of two halves is exact in a double, which leaves the sum room enough to be rounded twice. */
__host__ __device__ inline __half fused_multiply_add(__half a, __half b, __half c)
{
#ifdef __HIP_DEVICE_COMPILE__
    return __builtin_fmaf16(a.value, b.value, c.value);
#else
    return (static_cast<double>(a.value) * static_cast<double>(b.value)) + static_cast<double>(c.value);
#endif
}
} // namespace libhip

LIBHIP_HALF(__half, __float2half_rz, (float a), libhip::round_magnitude(a, false))
LIBHIP_HALF(__half, __float2half_ru, (float a), libhip::round_magnitude(a, a > 0))
LIBHIP_HALF(__half, __float2half_rd, (float a), libhip::round_magnitude(a, a < 0))
LIBHIP_HALF(int, __half2int_rn, (__half a), libhip::saturate<int>(__builtin_rintf(a)))
LIBHIP_HALF(int, __half2int_rz, (__half a), libhip::saturate<int>(__builtin_truncf(a)))
LIBHIP_HALF(int, __half2int_ru, (__half a), libhip::saturate<int>(__builtin_ceilf(a)))
LIBHIP_HALF(int, __half2int_rd, (__half a), libhip::saturate<int>(__builtin_floorf(a)))

LIBHIP_HALF(__half2, make_half2, (__half low, __half high), {low, high})
LIBHIP_HALF(__half2, __halves2half2, (__half low, __half high), {low, high})
LIBHIP_HALF(__half2, __half2half2, (__half a), {a, a})
LIBHIP_HALF(__half2, __float2half2_rn, (float a), {a, a})
LIBHIP_HALF(__half2, __floats2half2_rn, (float low, float high), {low, high})
LIBHIP_HALF(__half2, __float22half2_rn, (float2 a), {a.x, a.y})
LIBHIP_HALF(float2, __half22float2, (__half2 a), {a.x, a.y})
LIBHIP_HALF(__half, __low2half, (__half2 a), a.x)
LIBHIP_HALF(__half, __high2half, (__half2 a), a.y)
LIBHIP_HALF(float, __low2float, (__half2 a), a.x)
LIBHIP_HALF(float, __high2float, (__half2 a), a.y)
LIBHIP_HALF(__half2, __low2half2, (__half2 a), {a.x, a.x})
LIBHIP_HALF(__half2, __high2half2, (__half2 a), {a.y, a.y})
LIBHIP_HALF(__half2, __lows2half2, (__half2 a, __half2 b), {a.x, b.x})
LIBHIP_HALF(__half2, __highs2half2, (__half2 a, __half2 b), {a.y, b.y})
LIBHIP_HALF(__half2, __lowhigh2highlow, (__half2 a), {a.y, a.x})

#define LIBHIP_HALF_UNARY(name, pair_name, ...)                                                                        \
    LIBHIP_HALF(__half, name, (__half a), __VA_ARGS__)                                                                 \
    LIBHIP_HALF(__half2, pair_name, (__half2 a), {name(a.x), name(a.y)})
#define LIBHIP_HALF_BINARY(name, pair_name, ...)                                                                       \
    LIBHIP_HALF(__half, name, (__half a, __half b), __VA_ARGS__)                                                       \
    LIBHIP_HALF(__half2, pair_name, (__half2 a, __half2 b), {name(a.x, b.x), name(a.y, b.y)})
#define LIBHIP_HALF_ARITHMETIC(name, pair_name, symbol, assignment)                                                    \
    LIBHIP_HALF_BINARY(name, pair_name, static_cast<_Float16>(a.value symbol b.value))                                 \
    LIBHIP_HALF_BINARY(operator symbol, operator symbol, name(a, b))                                                   \
    LIBHIP_HALF(__half &, operator assignment, (__half & a, __half b), a = a symbol b)                                 \
    LIBHIP_HALF(__half2 &, operator assignment, (__half2 & a, __half2 b), a = a symbol b)

/* A pair's comparison gives 1 or 0 in each half. The __hb forms say whether it holds in both. */
#define LIBHIP_HALF_COMPARISON(name, ...)                                                                              \
    LIBHIP_HALF(bool, __h##name, (__half a, __half b), __VA_ARGS__)                                                    \
    LIBHIP_HALF(__half2, __h##name##2, (__half2 a, __half2 b), {__h##name(a.x, b.x), __h##name(a.y, b.y)})             \
    LIBHIP_HALF(bool, __hb##name##2, (__half2 a, __half2 b), __h##name(a.x, b.x) && __h##name(a.y, b.y))
#define LIBHIP_HALF_RELATION(symbol) LIBHIP_HALF(bool, operator symbol, (__half a, __half b), a.value symbol b.value)

LIBHIP_HALF_ARITHMETIC(__hadd, __hadd2, +, +=)
LIBHIP_HALF_ARITHMETIC(__hsub, __hsub2, -, -=)
LIBHIP_HALF_ARITHMETIC(__hmul, __hmul2, *, *=)
LIBHIP_HALF_ARITHMETIC(__hdiv, __h2div, /, /=)
LIBHIP_HALF_BINARY(__hmin, __hmin2, __builtin_fminf(a, b))
LIBHIP_HALF_BINARY(__hmax, __hmax2, __builtin_fmaxf(a, b))
LIBHIP_HALF_UNARY(__hneg, __hneg2, __ushort_as_half(__half_as_ushort(a) ^ 0x8000))
LIBHIP_HALF_UNARY(__habs, __habs2, __ushort_as_half(__half_as_ushort(a) & 0x7fff))
LIBHIP_HALF_UNARY(operator-, operator-, __hneg(a))
LIBHIP_HALF(__half, __hfma, (__half a, __half b, __half c), libhip::fused_multiply_add(a, b, c))
LIBHIP_HALF(__half2, __hfma2, (__half2 a, __half2 b, __half2 c), {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)})

LIBHIP_HALF_RELATION(==)
LIBHIP_HALF_RELATION(!=)
LIBHIP_HALF_RELATION(<)
LIBHIP_HALF_RELATION(<=)
LIBHIP_HALF_RELATION(>)
LIBHIP_HALF_RELATION(>=)
LIBHIP_HALF_COMPARISON(eq, a == b)
LIBHIP_HALF_COMPARISON(ne, (a < b) || (a > b))
LIBHIP_HALF_COMPARISON(lt, a < b)
LIBHIP_HALF_COMPARISON(le, a <= b)
LIBHIP_HALF_COMPARISON(gt, a > b)
LIBHIP_HALF_COMPARISON(ge, a >= b)
LIBHIP_HALF(bool, operator==, (__half2 a, __half2 b), __hbeq2(a, b))
LIBHIP_HALF(bool, __hisnan, (__half a), (__half_as_ushort(a) & 0x7fff) > 0x7c00)
LIBHIP_HALF(int, __hisinf, (__half a), (__half_as_ushort(a) == 0x7c00) - (__half_as_ushort(a) == 0xfc00))

/* These are computed in single precision and rounded once more. */
LIBHIP_HALF_UNARY(hsqrt, h2sqrt, sqrtf(a))
LIBHIP_HALF_UNARY(hrsqrt, h2rsqrt, 1 / sqrtf(a))
LIBHIP_HALF_UNARY(hrcp, h2rcp, 1 / __half2float(a))
LIBHIP_HALF_UNARY(hexp, h2exp, expf(a))
LIBHIP_HALF_UNARY(hexp2, h2exp2, exp2f(a))
LIBHIP_HALF_UNARY(hexp10, h2exp10, exp10f(a))
LIBHIP_HALF_UNARY(hlog, h2log, logf(a))
LIBHIP_HALF_UNARY(hlog2, h2log2, log2f(a))
LIBHIP_HALF_UNARY(hlog10, h2log10, log10f(a))
LIBHIP_HALF_UNARY(hsin, h2sin, sinf(a))
LIBHIP_HALF_UNARY(hcos, h2cos, cosf(a))
LIBHIP_HALF_UNARY(hceil, h2ceil, ceilf(a))
LIBHIP_HALF_UNARY(hfloor, h2floor, floorf(a))
LIBHIP_HALF_UNARY(hrint, h2rint, rintf(a))
LIBHIP_HALF_UNARY(htrunc, h2trunc, truncf(a))

#undef LIBHIP_HALF_RELATION
#undef LIBHIP_HALF_COMPARISON
#undef LIBHIP_HALF_ARITHMETIC
#undef LIBHIP_HALF_BINARY
#undef LIBHIP_HALF_UNARY
#undef LIBHIP_HALF

#ifdef __HIP__
LIBHIP_DEVICE __half atomicAdd(__half *address, __half addend)
{
    return __hip_atomic_fetch_add(&address->value, addend.value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

/* Each half is added atomically, but not the two as one. */
LIBHIP_DEVICE __half2 atomicAdd(__half2 *address, __half2 addend)
{
    return {atomicAdd(&address->x, addend.x), atomicAdd(&address->y, addend.y)};
}
#endif

#endif
