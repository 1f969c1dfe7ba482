/*
 * How __half and __hip_bfloat16 compute: between their 16-bit codes and a type that has arithmetic. That is the GPU's
 * own half where there is one, and otherwise float, which is wide enough that rounding twice changes no sum, product,
 * quotient or square root. So a host needs no _Float16 from its compiler. Nothing here is for programs.
 */
#pragma once

#include "format.h"

#include <math.h>
#include <utility>

namespace libhip
{
template <class T> struct IsNumber
    : std::integral_constant<bool, IsBuiltinNumber<T>::value ||
                                       std::conditional<std::is_enum<T>::value, std::is_convertible<T, int>,
                                                        std::false_type>::type::value> {
};
#if defined(__FLT16_MANT_DIG__) || defined(__HIP__)
template <> struct IsNumber<_Float16> : std::true_type {
};
#endif
#ifdef __HIP__
template <> struct IsNumber<__bf16> : std::true_type {
};
#endif
template <class T> struct IsInteger
    : std::integral_constant<bool, std::is_integral<T>::value && !std::is_same<T, bool>::value> {
};

template <class T, class First, class Second> struct IsEither
    : std::integral_constant<bool, std::is_same<Plain<T>, First>::value || std::is_same<Plain<T>, Second>::value> {
};

template <class T, class Target, class = int> struct HasConversion : std::is_base_of<Target, T> {
};
template <class T, class Target>
struct HasConversion<T, Target, decltype(void(std::declval<const T &>().operator Target()), 0)> : std::true_type {
};

/* Whether T is a class of numbers, such as hip_bfloat16, that converts to float and not to either Target. */
template <class T, class Target, class OtherTarget = Target, bool = std::is_class<T>::value> struct GoesThroughFloat
    : std::false_type {
};
template <class T, class Target, class OtherTarget> struct GoesThroughFloat<T, Target, OtherTarget, true>
    : std::conditional<HasConversion<T, Target>::value || HasConversion<T, OtherTarget>::value, std::false_type,
                       std::is_convertible<const T &, float>>::type {
};

/* The nearest code to a number of any type. Each is rounded once. */
template <class Core, class Number, If<std::is_integral<Number>::value> = 0>
LIBHIP_ANYWHERE LIBHIP_CONSTEXPR uint16_t code_of(Number number)
{
    bool float_suffices = sizeof(Number) <= 2 || Core::format().exponent_bits < 8;
    return float_suffices ? Core::code(static_cast<float>(number))
                          : static_cast<uint16_t>(encode(number, Core::format()));
}

template <class Core, class Number, If<std::is_enum<Number>::value> = 0>
LIBHIP_ANYWHERE LIBHIP_CONSTEXPR uint16_t code_of(Number number)
{
    return code_of<Core>(+number);
}

template <class Core, class Number, If<!std::is_integral<Number>::value && !std::is_enum<Number>::value> = 0>
LIBHIP_ANYWHERE LIBHIP_CONSTEXPR uint16_t code_of(Number number)
{
    return sizeof(Number) <= 4 ? Core::code(static_cast<float>(number))
                               : static_cast<uint16_t>(encode(static_cast<double>(number), Core::format()));
}

/* A bound on the relative error of the math library's float functions: four units in the last place. */
constexpr float float_error = 4.0F / (1 << 23);

/* LLVM would narrow a division of widened halves to the GPU's, which may be off in the last place. */
LIBHIP_ANYWHERE float quotient(float dividend, float divisor)
{
    return in_register(dividend / divisor);
}

/* The GPU's instructions put -0 below 0. A host's fmin and fmax need not. */
#ifdef __HIP_DEVICE_COMPILE__
template <class T> LIBHIP_ANYWHERE T lesser(T a, T b)
{
    return __builtin_elementwise_min(a, b);
}

template <class T> LIBHIP_ANYWHERE T greater(T a, T b)
{
    return __builtin_elementwise_max(a, b);
}
#else
LIBHIP_ANYWHERE float lesser(float a, float b)
{
    return is_nan(b) || a < b || (a == b && __builtin_signbit(a)) ? a : b;
}

LIBHIP_ANYWHERE float greater(float a, float b)
{
    return -lesser(-a, -b);
}
#endif

/* What a core that computes in floats derives from its code() and value(). */
template <class Core> struct InFloats {
    typedef float Pair __attribute__((vector_size(8)));

    static LIBHIP_ANYWHERE Pair values(uint32_t codes)
    {
        return Pair{Core::value(codes & 0xffff), Core::value(codes >> 16)};
    }
    static LIBHIP_ANYWHERE uint32_t codes(Pair values)
    {
        return Core::code(values[0]) | uint32_t{Core::code(values[1])} << 16;
    }

    /*
     * A float's FMA rounds once too often only if it lands halfway between two codes, and then its low bits are 0. In
     * that case the sum is taken in a double, whose last bit is set if it is not exact.
     */
    static LIBHIP_ANYWHERE uint16_t fused(uint16_t a, uint16_t b, uint16_t c)
    {
        float rounded = __builtin_fmaf(Core::value(a), Core::value(b), Core::value(c));
        uint32_t bits = bit_cast<uint32_t>(rounded);
        bool may_be_halfway = Core::format().exponent_bits == 8 ? (bits & 0xffff) == 0x8000 : (bits & 0xfff) == 0;
        if (!may_be_halfway || !is_finite(rounded))
            return Core::code(rounded);
        double product = static_cast<double>(Core::value(a)) * static_cast<double>(Core::value(b));
        double addend = Core::value(c);
        double sum = product + addend;
        double error =
            __builtin_fabs(product) > __builtin_fabs(addend) ? (product - sum) + addend : (addend - sum) + product;
        uint64_t odd = bit_cast<uint64_t>(sum);
        if (error != 0)
            odd = (odd - ((error < 0) != (sum < 0))) | 1;
        return static_cast<uint16_t>(encode(bit_cast<double>(odd), Core::format()));
    }
    static LIBHIP_ANYWHERE uint32_t fused_pair(uint32_t a, uint32_t b, uint32_t c)
    {
        return fused(a & 0xffff, b & 0xffff, c & 0xffff) | uint32_t{fused(a >> 16, b >> 16, c >> 16)} << 16;
    }

  private:
    friend Core;
    InFloats() = default;
};

struct HalfCore : InFloats<HalfCore> {
    static constexpr uint16_t one = 0x3c00, infinity = 0x7c00;
#ifdef __HIP__
    typedef _Float16 Native;
    typedef _Float16 NativePair __attribute__((ext_vector_type(2)));
#endif

    static LIBHIP_ANYWHERE constexpr Format format()
    {
        return binary16();
    }
#ifdef __HIP_DEVICE_COMPILE__
    static LIBHIP_ANYWHERE constexpr _Float16 value(uint16_t code)
    {
        return bit_cast<_Float16>(code);
    }
    static LIBHIP_ANYWHERE constexpr uint16_t code(float value)
    {
        return bit_cast<uint16_t>(static_cast<_Float16>(value));
    }
    static LIBHIP_ANYWHERE NativePair values(uint32_t codes)
    {
        return bit_cast<NativePair>(codes);
    }
    static LIBHIP_ANYWHERE uint32_t codes(NativePair values)
    {
        return bit_cast<uint32_t>(values);
    }
    static LIBHIP_ANYWHERE uint16_t fused(uint16_t a, uint16_t b, uint16_t c)
    {
        return bit_cast<uint16_t>(__builtin_fmaf16(value(a), value(b), value(c)));
    }
    static LIBHIP_ANYWHERE uint32_t fused_pair(uint32_t a, uint32_t b, uint32_t c)
    {
        return codes(__builtin_elementwise_fma(values(a), values(b), values(c)));
    }
#else
    static LIBHIP_ANYWHERE LIBHIP_CONSTEXPR float value(uint16_t code)
    {
        return decode(code, format());
    }
    static LIBHIP_ANYWHERE LIBHIP_CONSTEXPR uint16_t code(float value)
    {
        return static_cast<uint16_t>(encode(value, format()));
    }
#endif
};

/* A bfloat16 is the high half of a float. */
struct Bfloat16Core : InFloats<Bfloat16Core> {
    static constexpr uint16_t one = 0x3f80, infinity = 0x7f80;
#ifdef __HIP__
    typedef __bf16 Native;
    typedef __bf16 NativePair __attribute__((ext_vector_type(2)));
#endif

    static LIBHIP_ANYWHERE constexpr Format format()
    {
        return brain16();
    }
    static LIBHIP_ANYWHERE constexpr float value(uint16_t code)
    {
        return bit_cast<float>(uint32_t{code} << 16);
    }
    static LIBHIP_ANYWHERE LIBHIP_CONSTEXPR uint16_t code(float value)
    {
#ifdef __gfx950__
        return bit_cast<uint16_t>(static_cast<__bf16>(value));
#else
        uint32_t bits = bit_cast<uint32_t>(value);
        return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fff
                                                : static_cast<uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
    }
};
} // namespace libhip
