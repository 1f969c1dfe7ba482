/* hip_bfloat16, the bfloat16 of ROCm's math libraries. It converts to float by itself, and from float when asked to. */
#pragma once

#include "api/host_defines.h"

#if defined(__HIP__) && defined(__HIP_PLATFORM_AMD__)
#include "hip_runtime.h"
#endif

#include <stdint.h>

#ifndef __cplusplus
typedef struct hip_bfloat16 {
    uint16_t data;
} hip_bfloat16;
#else

#include "device/base.h"

#include <cmath>
#include <ostream>

struct hip_bfloat16 {
    uint16_t data;

    /* As a constructor's second argument, it asks for rounding toward zero. */
    enum truncate_t {
        truncate
    };

    hip_bfloat16() = default;
    LIBHIP_ANYWHERE explicit hip_bfloat16(float value)
        : data(high_half(libhip::bit_cast<uint32_t>(value), 0x7fff + (libhip::bit_cast<uint32_t>(value) >> 16 & 1)))
    {
    }
    LIBHIP_ANYWHERE explicit hip_bfloat16(float value, truncate_t)
        : data(high_half(libhip::bit_cast<uint32_t>(value), 0))
    {
    }
    LIBHIP_ANYWHERE operator float() const
    {
        return libhip::bit_cast<float>(uint32_t{data} << 16);
    }
    LIBHIP_ANYWHERE hip_bfloat16 &operator=(const float &value)
    {
        return *this = hip_bfloat16(value);
    }
    static LIBHIP_ANYWHERE hip_bfloat16 round_to_bfloat16(float value)
    {
        return hip_bfloat16(value);
    }
    static LIBHIP_ANYWHERE hip_bfloat16 round_to_bfloat16(float value, truncate_t)
    {
        return hip_bfloat16(value, truncate);
    }

  private:
    /* Gives the high half of a float's bits. A NaN stays a NaN, even if its payload lies in the low half alone. */
    static LIBHIP_ANYWHERE uint16_t high_half(uint32_t bits, uint32_t rounding)
    {
        bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
        return static_cast<uint16_t>(is_nan ? bits >> 16 | ((bits & 0xffff) != 0) : (bits + rounding) >> 16);
    }
};

/* The layout, for code that includes no constructor. */
typedef struct hip_bfloat16_public {
    uint16_t data;
} hip_bfloat16_public;

#define LIBHIP_OPERATOR(Result, symbol, parameters, ...)                                                               \
    LIBHIP_ANYWHERE Result operator symbol parameters                                                                  \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }
#define LIBHIP_RELATION(symbol)                                                                                        \
    LIBHIP_OPERATOR(bool, symbol, (hip_bfloat16 a, hip_bfloat16 b), static_cast<float>(a) symbol static_cast<float>(b))
#define LIBHIP_ARITHMETIC(symbol, assignment)                                                                          \
    LIBHIP_OPERATOR(hip_bfloat16, symbol, (hip_bfloat16 a, hip_bfloat16 b),                                            \
                    hip_bfloat16(static_cast<float>(a) symbol static_cast<float>(b)))                                  \
    LIBHIP_OPERATOR(hip_bfloat16 &, assignment, (hip_bfloat16 & a, hip_bfloat16 b), a = a symbol b)
#define LIBHIP_STEP(symbol, assignment)                                                                                \
    LIBHIP_OPERATOR(hip_bfloat16 &, symbol, (hip_bfloat16 & a), a assignment hip_bfloat16(1.0F))                       \
    LIBHIP_ANYWHERE hip_bfloat16 operator symbol(hip_bfloat16 &a, int)                                                 \
    {                                                                                                                  \
        hip_bfloat16 before = a;                                                                                       \
        symbol a;                                                                                                      \
        return before;                                                                                                 \
    }

LIBHIP_OPERATOR(hip_bfloat16, +, (hip_bfloat16 a), a)
LIBHIP_OPERATOR(hip_bfloat16, -, (hip_bfloat16 a),
                libhip::bit_cast<hip_bfloat16>(static_cast<uint16_t>(a.data ^ 0x8000)))
LIBHIP_ARITHMETIC(+, +=)
LIBHIP_ARITHMETIC(-, -=)
LIBHIP_ARITHMETIC(*, *=)
LIBHIP_ARITHMETIC(/, /=)
LIBHIP_STEP(++, +=)
LIBHIP_STEP(--, -=)
LIBHIP_RELATION(==)
LIBHIP_RELATION(!=)
LIBHIP_RELATION(<)
LIBHIP_RELATION(<=)
LIBHIP_RELATION(>)
LIBHIP_RELATION(>=)

#undef LIBHIP_STEP
#undef LIBHIP_ARITHMETIC
#undef LIBHIP_RELATION
#undef LIBHIP_OPERATOR

inline std::ostream &operator<<(std::ostream &stream, const hip_bfloat16 &value)
{
    return stream << static_cast<float>(value);
}

namespace std
{
LIBHIP_ANYWHERE constexpr bool isinf(hip_bfloat16 a)
{
    return (a.data & 0x7fff) == 0x7f80;
}

LIBHIP_ANYWHERE constexpr bool isnan(hip_bfloat16 a)
{
    return (a.data & 0x7fff) > 0x7f80;
}

LIBHIP_ANYWHERE constexpr bool iszero(hip_bfloat16 a)
{
    return (a.data & 0x7fff) == 0;
}
} // namespace std

#endif
