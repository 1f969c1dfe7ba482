// Arithmetic and conversions that name their rounding, against the CPU in that rounding mode.
#pragma once

#include "table.hpp"

#include <fenv.h>

// The operands and the result are volatile, so that the operation stays between the changes of mode.
template <class Real, class Operation> Real in_mode(ToWhole to_whole, Real a, Real b, Real c, Operation operation)
{
    int mode = to_whole(0.75L) == 0 ? (to_whole(-0.75L) == 0 ? FE_TOWARDZERO : FE_DOWNWARD)
                                    : (to_whole(-0.75L) == 0 ? FE_UPWARD : FE_TONEAREST);
    volatile Real operands[] = {a, b, c};
    (void)fesetround(mode);
    volatile Real result = operation(operands[0], operands[1], operands[2]);
    (void)fesetround(FE_TONEAREST);
    return result;
}

#define OPERATION(X, suffix, to_whole, name, arguments, p, q, r, ...)                                                  \
    X(name##suffix arguments,                                                                                          \
      in_mode(to_whole, p, q, r,                                                                                       \
              [](auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto c) { return __VA_ARGS__; }))
#define OPERATIONS(X, letter, fma_name, p, q, r)                                                                       \
    ROUNDINGS(X, OPERATION, __##letter##add, (p, q), p, q, r, a + b)                                                   \
    ROUNDINGS(X, OPERATION, __##letter##sub, (p, q), p, q, r, a - b)                                                   \
    ROUNDINGS(X, OPERATION, __##letter##mul, (p, q), p, q, r, (a * b))                                                 \
    ROUNDINGS(X, OPERATION, __##letter##div, (p, q), p, q, r, a / b)                                                   \
    ROUNDINGS(X, OPERATION, __##letter##rcp, (p), p, q, r, 1 / a)                                                      \
    ROUNDINGS(X, OPERATION, __##letter##sqrt, (p), p, q, r, sqrt(a))                                                   \
    ROUNDINGS(X, OPERATION, fma_name, (p, q, r), p, q, r, fma(a, b, c))

#define DIRECTED_ARITHMETIC(X)                                                                                         \
    OPERATIONS(X, f, __fmaf, in.f, in.g, in.h)                                                                         \
    OPERATIONS(X, d, __fma, in.x, in.y, in.z)                                                                          \
    X(__fadd_rn(__fmul_rn(in.f, in.g), in.h), in.h + static_cast<float>(float_model.round(Exact{in.f} * in.g)))        \
    X(__dadd_rn(__dmul_rn(in.y, in.x), in.z),                                                                          \
      in.z + in_mode(rintl, in.x, in.y, 0.0, [](double a, double b, double) { return a * b; }))                        \
    X(__fsub_rn(__fadd_rn(in.f, in.g), in.f), (in.f + in.g) - in.f)                                                    \
    X(__frsqrt_rn(in.f), float_model.round(1 / sqrtl(in.f)))                                                           \
    X(__saturatef(in.f), in.f > 1 ? 1 : in.f > 0 ? in.f : 0)
TABLE_CASE(directed_arithmetic, DIRECTED_ARITHMETIC, , , false)

// The number of the `count`th set bit from `base`, as the PTX manual has it.
inline unsigned nth_set_bit(unsigned mask, int base, int count)
{
    if (count == 0)
        return mask >> base & 1 ? base : ~0U;
    for (int left = abs(count); base >= 0 && base < 32; base += count > 0 ? 1 : -1) {
        if ((mask >> base & 1) && --left == 0)
            return base;
    }
    return ~0U;
}

#define DIRECTED_CONVERSIONS(X)                                                                                        \
    ROUNDINGS(X, NARROWING, __double2float, float_model, in.x)                                                         \
    ROUNDINGS(X, NARROWING, __int2float, float_model, static_cast<int>(in.n))                                          \
    ROUNDINGS(X, NARROWING, __uint2float, float_model, static_cast<unsigned>(in.n))                                    \
    ROUNDINGS(X, NARROWING, __ll2float, float_model, in.n)                                                             \
    ROUNDINGS(X, NARROWING, __ull2float, float_model, static_cast<unsigned long long>(in.n))                           \
    ROUNDINGS(X, NARROWING, __ll2double, double_model, in.n)                                                           \
    ROUNDINGS(X, NARROWING, __ull2double, double_model, static_cast<unsigned long long>(in.n))                         \
    X(__float2int_rn(in.f), clamped<int>(rintl(in.f)))                                                                 \
    X(__float2ll_rz(in.f), clamped<long long>(truncl(in.f)))                                                           \
    X(__float2ull_ru(in.f), clamped<unsigned long long>(ceill(in.f)))                                                  \
    X(__double2int_rd(in.x), clamped<int>(floorl(in.x), 1U << 31))                                                     \
    X(__double2uint_rn(in.x), clamped<unsigned>(rintl(in.x), 1U << 31))                                                \
    X(__double2ll_ru(in.x), clamped<long long>(ceill(in.x)))                                                           \
    X(__fns(in.n, in.a % 32, (in.b % 19) - 9), nth_set_bit(in.n, in.a % 32, (in.b % 19) - 9))
TABLE_CASE(directed_conversions, DIRECTED_CONVERSIONS, , , false)
