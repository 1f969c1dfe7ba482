/*
 * Arithmetic that names its rounding: _rn to the nearest, _rz toward zero, _ru up and _rd down. Each result is that of
 * IEEE 754, and none is merged with its neighbours into an FMA.
 */
#pragma once

#include "../numbers/format.h"
#include "math.h"

namespace libhip
{
#if LIBHIP_FAST_MATH
/* The GPU's exact division: scale the operands, refine their reciprocal and quotient, and put the edge cases right. */
#define LIBHIP_QUOTIENT(Real, f)                                                                                       \
    LIBHIP_DEVICE Real nearest_quotient(Real x, Real y)                                                                \
    {                                                                                                                  \
        bool is_scaled;                                                                                                \
        Real divisor = __builtin_amdgcn_div_scale##f(x, y, false, &is_scaled);                                         \
        Real dividend = __builtin_amdgcn_div_scale##f(x, y, true, &is_scaled);                                         \
        Real inverse = apart(__builtin_amdgcn_rcp##f(divisor));                                                        \
        for (size_t i = 0; i < sizeof(Real) / 4; i++)                                                                  \
            inverse = apart(::fma(::fma(-divisor, inverse, Real{1}), inverse, inverse));                               \
        Real quotient = apart(dividend * inverse);                                                                     \
        if (sizeof(Real) == 4)                                                                                         \
            quotient = apart(::fma(::fma(-divisor, quotient, dividend), inverse, quotient));                           \
        quotient = __builtin_amdgcn_div_fmas##f(::fma(-divisor, quotient, dividend), inverse, quotient, is_scaled);    \
        return __builtin_amdgcn_div_fixup##f(quotient, y, x);                                                          \
    }
LIBHIP_QUOTIENT(float, f)
LIBHIP_QUOTIENT(double, )
#undef LIBHIP_QUOTIENT

/* The root of a double is never approximated. */
template <class Real> LIBHIP_DEVICE Real nearest_root(Real x)
{
    return static_cast<Real>(apart(__builtin_sqrt(apart<double>(x))));
}
#else
template <class Real> LIBHIP_DEVICE Real nearest_quotient(Real x, Real y)
{
    return x / y;
}

template <class Real> LIBHIP_DEVICE Real nearest_root(Real x)
{
    return ::sqrt(x);
}
#endif
} // namespace libhip

/*
 * These functions replace clang's. math.h can rename clang's out of the way only if clang's wrapper header has not
 * included them first.
 */
#ifndef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
#define LIBHIP_NEAREST(Real, name, parameters, ...)                                                                    \
    LIBHIP_DEVICE Real name parameters                                                                                 \
    {                                                                                                                  \
        LIBHIP_UNFUSED                                                                                                 \
        return libhip::apart(__VA_ARGS__);                                                                             \
    }
#define LIBHIP_NEAREST_OPERATIONS(Real, letter, fma_name)                                                              \
    LIBHIP_NEAREST(Real, __##letter##add_rn, (Real x, Real y), libhip::apart(x) + libhip::apart(y))                    \
    LIBHIP_NEAREST(Real, __##letter##sub_rn, (Real x, Real y), libhip::apart(x) - libhip::apart(y))                    \
    LIBHIP_NEAREST(Real, __##letter##mul_rn, (Real x, Real y), libhip::apart(x) * libhip::apart(y))                    \
    LIBHIP_NEAREST(Real, __##letter##div_rn, (Real x, Real y), libhip::nearest_quotient(x, y))                         \
    LIBHIP_NEAREST(Real, __##letter##rcp_rn, (Real x), libhip::nearest_quotient(Real{1}, x))                           \
    LIBHIP_NEAREST(Real, __##letter##sqrt_rn, (Real x), libhip::nearest_root(x))                                       \
    LIBHIP_NEAREST(Real, fma_name, (Real x, Real y, Real z),                                                           \
                   ::fma(libhip::apart(x), libhip::apart(y), libhip::apart(z)))
LIBHIP_NEAREST_OPERATIONS(float, f, __fmaf_rn)
LIBHIP_NEAREST_OPERATIONS(double, d, __fma_rn)
LIBHIP_NEAREST(float, __frsqrt_rn, (float x), static_cast<float>(__drcp_rn(__dsqrt_rn(x))))
#undef LIBHIP_NEAREST_OPERATIONS
#undef LIBHIP_NEAREST

LIBHIP_DEVICE float __saturatef(float x)
{
    return x > 0 ? __builtin_fminf(x, 1) : 0;
}
#endif

namespace libhip
{
/*
 * The direction is a field of the wave's MODE register, with one for floats at bit 0 and one for doubles at bit 2.
 * A single asm statement sets it, computes and sets it back, so that no other instruction can move in between.
 * Two writes of that register must be two instructions apart.
 */
#ifdef __HIP_DEVICE_COMPILE__
#define LIBHIP_IN_MODE(field, instruction, ...)                                                                        \
    asm("s_nop 1\n s_setreg_imm32_b32 hwreg(HW_REG_MODE, " #field ", 2), %1\n s_nop 1\n " instruction                  \
        "\n s_setreg_imm32_b32 hwreg(HW_REG_MODE, " #field ", 2), 0\n s_nop 1"                                         \
        : "=v"(x)                                                                                                      \
        : "n"(Direction == Rounding::up     ? 1                                                                        \
              : Direction == Rounding::down ? 2                                                                        \
                                            : 3),                                                                      \
          __VA_ARGS__)
#else
#define LIBHIP_IN_MODE(field, instruction, ...) (void)y
#endif
#define LIBHIP_INSTRUCTIONS(Real, type, field)                                                                         \
    template <Rounding Direction> LIBHIP_DEVICE Real add(Real x, Real y)                                               \
    {                                                                                                                  \
        LIBHIP_IN_MODE(field, "v_add_" type " %0, %2, %3", "v"(x), "v"(y));                                            \
        return x;                                                                                                      \
    }                                                                                                                  \
    template <Rounding Direction> LIBHIP_DEVICE Real multiply(Real x, Real y)                                          \
    {                                                                                                                  \
        LIBHIP_IN_MODE(field, "v_mul_" type " %0, %2, %3", "v"(x), "v"(y));                                            \
        return x;                                                                                                      \
    }                                                                                                                  \
    template <Rounding Direction> LIBHIP_DEVICE Real multiply_add(Real x, Real y, Real z __attribute__((unused)))      \
    {                                                                                                                  \
        LIBHIP_IN_MODE(field, "v_fma_" type " %0, %2, %3, %4", "v"(x), "v"(y), "v"(z));                                \
        return x;                                                                                                      \
    }
LIBHIP_INSTRUCTIONS(float, "f32", 0)
LIBHIP_INSTRUCTIONS(double, "f64", 2)
#undef LIBHIP_INSTRUCTIONS
#undef LIBHIP_IN_MODE

/*
 * Division and the square root take several instructions, which work only when they round to the nearest. The sign of
 * the remainder, `excess`, tells whether the true magnitude is above or below that result. Operands are scaled to near
 * 1 first, so that a remainder cannot underflow to 0.
 */
template <Rounding Direction, class Real> LIBHIP_DEVICE Real round_again(Real nearest, Real excess)
{
    typedef typename std::conditional<sizeof(Real) == 4, int32_t, int64_t>::type Bits;
    Bits bits = bit_cast<Bits>(nearest);
    return bit_cast<Real, Bits>(bits + (Fit(Direction).is_away_from_zero(bits < 0) ? excess > 0 : -(excess < 0)));
}

template <Rounding Direction, class Real> LIBHIP_DEVICE Real divide(Real x, Real y)
{
    Real nearest = nearest_quotient(x, y);
    if (!is_finite(x) || !is_finite(y) || y == 0)
        return nearest;
    int x_exponent, y_exponent;
    Real x_fraction = ::frexp(::fabs(x), &x_exponent);
    Real y_fraction = ::frexp(::fabs(y), &y_exponent);
    Real quotient = ::ldexp(::fabs(nearest), y_exponent - x_exponent);
    return round_again<Direction>(nearest, ::fma(-quotient, y_fraction, x_fraction));
}

template <Rounding Direction, class Real> LIBHIP_DEVICE Real square_root(Real x)
{
    Real nearest = nearest_root(x);
    if (!is_finite(nearest))
        return nearest;
    int exponent;
    Real fraction = ::frexp(nearest, &exponent);
    return round_again<Direction>(nearest, ::fma(-fraction, fraction, ::ldexp(x, -2 * exponent)));
}
} // namespace libhip

#define LIBHIP_OPERATION(Real, name, parameters, ...)                                                                  \
    LIBHIP_YIELDING LIBHIP_DEVICE Real name parameters                                                                 \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }
#define LIBHIP_ROUNDED(Real, letter, fma, suffix, direction)                                                           \
    LIBHIP_OPERATION(Real, __##letter##add##suffix, (Real x, Real y), libhip::add<direction>(x, y))                    \
    LIBHIP_OPERATION(Real, __##letter##sub##suffix, (Real x, Real y), libhip::add<direction>(x, -y))                   \
    LIBHIP_OPERATION(Real, __##letter##mul##suffix, (Real x, Real y), libhip::multiply<direction>(x, y))               \
    LIBHIP_OPERATION(Real, __##letter##div##suffix, (Real x, Real y), libhip::divide<direction>(x, y))                 \
    LIBHIP_OPERATION(Real, __##letter##rcp##suffix, (Real x), libhip::divide<direction>(Real{1}, x))                   \
    LIBHIP_OPERATION(Real, __##letter##sqrt##suffix, (Real x), libhip::square_root<direction>(x))                      \
    LIBHIP_OPERATION(Real, fma##suffix, (Real x, Real y, Real z), libhip::multiply_add<direction>(x, y, z))
#define LIBHIP_DIRECTION(suffix, direction)                                                                            \
    LIBHIP_ROUNDED(float, f, __fmaf, suffix, libhip::Rounding::direction)                                              \
    LIBHIP_ROUNDED(double, d, __fma, suffix, libhip::Rounding::direction)

#if !defined(__CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__) || !defined(OCML_BASIC_ROUNDED_OPERATIONS)
LIBHIP_DIRECTION(_rz, to_zero)
LIBHIP_DIRECTION(_ru, up)
LIBHIP_DIRECTION(_rd, down)
#endif

#undef LIBHIP_DIRECTION
#undef LIBHIP_ROUNDED
#undef LIBHIP_OPERATION
