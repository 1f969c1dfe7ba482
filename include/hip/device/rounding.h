/*
 * Arithmetic that names its rounding: _rn to the nearest, _rz toward zero, _ru up and _rd down. Each result is that of
 * IEEE 754, and none is merged with its neighbours into an FMA.
 */
#pragma once

#include "../numbers/format.h"
#include "math.h"

#define LIBHIP_OPERATION(Real, name, parameters, ...)                                                                  \
    LIBHIP_YIELDING LIBHIP_DEVICE Real name parameters                                                                 \
    {                                                                                                                  \
        LIBHIP_UNFUSED                                                                                                 \
        return __VA_ARGS__;                                                                                            \
    }

/*
 * These functions replace clang's. math.h can rename clang's out of the way only if clang's wrapper header has not
 * included them first.
 */
#ifndef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
LIBHIP_OPERATION(float, __fadd_rn, (float x, float y), x + y)
LIBHIP_OPERATION(float, __fsub_rn, (float x, float y), x - y)
LIBHIP_OPERATION(float, __fmul_rn, (float x, float y), (x * y))
LIBHIP_OPERATION(float, __fsqrt_rn, (float x), __builtin_sqrtf(x))
LIBHIP_OPERATION(float, __frsqrt_rn, (float x), static_cast<float>(1 / __builtin_sqrt(x)))
LIBHIP_OPERATION(double, __dadd_rn, (double x, double y), x + y)
LIBHIP_OPERATION(double, __dsub_rn, (double x, double y), x - y)
LIBHIP_OPERATION(double, __dmul_rn, (double x, double y), (x * y))
LIBHIP_OPERATION(float, __saturatef, (float x), x > 0 ? __builtin_fminf(x, 1) : 0)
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
    Real nearest = x / y;
    if (!__builtin_isfinite(x) || !__builtin_isfinite(y) || y == 0)
        return nearest;
    int x_exponent, y_exponent;
    Real x_fraction = ::frexp(::fabs(x), &x_exponent);
    Real y_fraction = ::frexp(::fabs(y), &y_exponent);
    Real quotient = ::ldexp(::fabs(nearest), y_exponent - x_exponent);
    return round_again<Direction>(nearest, ::fma(-quotient, y_fraction, x_fraction));
}

template <Rounding Direction, class Real> LIBHIP_DEVICE Real square_root(Real x)
{
    Real nearest = ::sqrt(x);
    if (!__builtin_isfinite(nearest))
        return nearest;
    int exponent;
    Real fraction = ::frexp(nearest, &exponent);
    return round_again<Direction>(nearest, ::fma(-fraction, fraction, ::ldexp(x, -2 * exponent)));
}
} // namespace libhip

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
