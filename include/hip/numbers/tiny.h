/* What the floating-point types of 8, 6 and 4 bits share. Nothing here is for programs. */
#pragma once

#include "../hip_bf16.h"
#include "../hip_fp16.h"

namespace libhip
{
/* gfx942 converts AMD's own two formats of 8 bits, and later GPUs those of the Open Compute Project. */
#if LIBHIP_GPU_HAS(cvt_pk_fp8_f32)
LIBHIP_DEVICE constexpr bool gpu_converts(Format format)
{
#if defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__)
    return format.specials == Specials::nan_at_minus0;
#else
    return format.specials == Specials::ieee || format.specials == Specials::nan_at_top;
#endif
}
#endif

/* The E8M0 code of a magnitude. It is rounded up, as in CUDA's constructors, unless `fit` says toward zero. */
LIBHIP_ANYWHERE uint32_t scale_code(double value, Fit fit)
{
    uint64_t magnitude = bit_cast<uint64_t>(value) & (binary64().sign() - 1);
    if (magnitude > binary64().largest())
        return magnitude == binary64().largest() + 1 && fit.saturates ? 0xfe : 0xff;
    bool is_upward = fit.rounding != Rounding::to_zero;
    int code = static_cast<int>((magnitude + (is_upward ? (uint64_t{1} << 52) - 1 : 0)) >> 52) - 1023 + 127;
    return code < 0 ? 0 : code < 0xff ? code : is_upward && !fit.saturates ? 0xff : 0xfe;
}

LIBHIP_ANYWHERE float scale_value(uint32_t code)
{
    return bit_cast<float>(code == 0xff ? 0x7fffffff : code == 0 ? 0x400000 : code << 23);
}

LIBHIP_ANYWHERE float tiny_value(uint32_t code, Format format)
{
    if (format.specials == Specials::scale)
        return scale_value(code & 0xff);
#if LIBHIP_GPU_HAS(cvt_pk_fp8_f32)
    if (gpu_converts(format))
        return format.exponent_bits == 4 ? __builtin_amdgcn_cvt_f32_fp8(code, 0)
                                         : __builtin_amdgcn_cvt_f32_bf8(code, 0);
#endif
    return decode(code & static_cast<uint32_t>((2 * format.sign()) - 1), format);
}

LIBHIP_ANYWHERE uint32_t tiny_code(float value, Format format, Fit fit)
{
    if (format.specials == Specials::scale)
        return scale_code(value, fit);
#if LIBHIP_GPU_HAS(cvt_pk_fp8_f32)
    /*
     * What the instruction does beyond the format's range depends on a mode of the wave, so it is not used for such
     * values.
     */
    float largest = decode(static_cast<uint32_t>(format.largest()), format);
    if (gpu_converts(format) && fit.rounding == Rounding::nearest && __builtin_fabsf(value) <= largest) {
        return 0xff & (format.exponent_bits == 4 ? __builtin_amdgcn_cvt_pk_fp8_f32(value, value, 0, false)
                                                 : __builtin_amdgcn_cvt_pk_bf8_f32(value, value, 0, false));
    }
#endif
    return encode(value, format, fit);
}

LIBHIP_ANYWHERE uint32_t tiny_code(double value, Format format, Fit fit)
{
    return format.specials == Specials::scale ? scale_code(value, fit)
                                              : static_cast<uint32_t>(encode(value, format, fit));
}

/* A float holds each integer that is not far beyond a format's range, except for E8M0's. */
template <class Integer, If<std::is_integral<Integer>::value> = 0>
LIBHIP_ANYWHERE uint32_t tiny_code(Integer value, Format format, Fit fit)
{
    if (format.specials != Specials::scale)
        return tiny_code(static_cast<float>(value), format, fit);
    /* encode() computes in as many bits as the integer has, and a double needs 64. */
    uint64_t bits = encode(value + 0LL, binary64(), value > 0 ? Rounding::up : Rounding::down);
    return scale_code(bit_cast<double>(bits), fit);
}

/* A number as one of the types that tiny_code() takes, with the same value. */
template <class T> LIBHIP_ANYWHERE typename std::conditional<IsInteger<T>::value, T, float>::type widened(T value)
{
    return static_cast<typename std::conditional<IsInteger<T>::value, T, float>::type>(value);
}
LIBHIP_ANYWHERE double widened(double value)
{
    return value;
}
LIBHIP_ANYWHERE float widened(__half value)
{
    return __half2float(value);
}

template <class T> struct IsScalar : IsNumber<T> {
};
template <> struct IsScalar<__half> : std::true_type {
};
template <> struct IsScalar<__hip_bfloat16> : std::true_type {
};

/* Codes lie side by side from the low bits up: those of 4 bits in nibbles, and the others in bytes. */
LIBHIP_ANYWHERE constexpr int tiny_stride(Format format)
{
    return format.sign() == 8 ? 4 : 8;
}

template <class Pair> LIBHIP_ANYWHERE uint32_t tiny_codes(const Pair &pair, Format format, Fit fit)
{
    return tiny_code(widened(pair.x), format, fit) | tiny_code(widened(pair.y), format, fit) << tiny_stride(format);
}

LIBHIP_ANYWHERE float2 tiny_values(uint32_t codes, Format format)
{
    return {tiny_value(codes, format), tiny_value(codes >> tiny_stride(format), format)};
}
} // namespace libhip

/*
 * The __hip_cvt functions for the types of one width. Those that narrow take `parameters` after the value, and make of
 * them a `format` and a `fit`.
 */
#define LIBHIP_SPREAD_TINY(...) __VA_ARGS__
#define LIBHIP_NARROWING(fp, source, Source, Pair, as, as_pair, parameters, format, fit)                               \
    LIBHIP_ANYWHERE __hip_##fp##_storage_t __hip_cvt_##source##_to_##fp(Source value, LIBHIP_SPREAD_TINY parameters)   \
    {                                                                                                                  \
        return static_cast<__hip_##fp##_storage_t>(libhip::tiny_code(libhip::widened(as(value)), format, fit));        \
    }                                                                                                                  \
    LIBHIP_ANYWHERE __hip_##fp##x2_storage_t __hip_cvt_##source##2_to_##fp##x2(Pair pair,                              \
                                                                               LIBHIP_SPREAD_TINY parameters)          \
    {                                                                                                                  \
        return static_cast<__hip_##fp##x2_storage_t>(libhip::tiny_codes(as_pair(pair), format, fit));                  \
    }
#define LIBHIP_TINY_FUNCTIONS(fp, parameters, format, fit)                                                             \
    LIBHIP_NARROWING(fp, float, float, float2, , , parameters, format, fit)                                            \
    LIBHIP_NARROWING(fp, double, double, double2, , , parameters, format, fit)                                         \
    LIBHIP_NARROWING(fp, halfraw, __half_raw, __half2_raw, __half, __half2, parameters, format, fit)                   \
    LIBHIP_NARROWING(fp, bfloat16raw, __hip_bfloat16_raw, __hip_bfloat162_raw, __hip_bfloat16, __hip_bfloat162,        \
                     parameters, format, fit)                                                                          \
    LIBHIP_ANYWHERE __half_raw __hip_cvt_##fp##_to_halfraw(__hip_##fp##_storage_t code,                                \
                                                           __hip_##fp##_interpretation_t interpretation)               \
    {                                                                                                                  \
        return __float2half(libhip::tiny_value(code, format));                                                         \
    }                                                                                                                  \
    LIBHIP_ANYWHERE __half2_raw __hip_cvt_##fp##x2_to_halfraw2(__hip_##fp##x2_storage_t codes,                         \
                                                               __hip_##fp##_interpretation_t interpretation)           \
    {                                                                                                                  \
        return __float22half2_rn(libhip::tiny_values(codes, format));                                                  \
    }

/*
 * The structs of one, two and four numbers of a format. They round to the nearest and saturate. `constants` opens each,
 * and `explicitness` stands before its constructors. They convert to the 16-bit types whose names end in `suffix`.
 */
#define LIBHIP_TINY_NEAREST libhip::Fit(libhip::Rounding::nearest, true)
#define LIBHIP_TINY_CONVERSION(Result, ...)                                                                            \
    LIBHIP_ANYWHERE operator Result() const                                                                            \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }
#define LIBHIP_TINY_FROM_PAIR(fp, name, explicitness, Pair)                                                            \
    LIBHIP_ANYWHERE explicitness __hip_##fp##x2_##name(const Pair &pair)                                               \
        : __x(static_cast<__hip_##fp##x2_storage_t>(libhip::tiny_codes(pair, libhip::name(), LIBHIP_TINY_NEAREST)))    \
    {                                                                                                                  \
    }
#define LIBHIP_TINY_FROM_PAIRS(fp, name, explicitness, parameters, low, high)                                          \
    LIBHIP_ANYWHERE explicitness __hip_##fp##x4_##name parameters                                                      \
        : __x(static_cast<__hip_##fp##x4_storage_t>(libhip::tiny_codes(low, libhip::name(), LIBHIP_TINY_NEAREST) |     \
                                                    libhip::tiny_codes(high, libhip::name(), LIBHIP_TINY_NEAREST)      \
                                                        << 2 * libhip::tiny_stride(libhip::name())))                   \
    {                                                                                                                  \
    }
#define LIBHIP_TINY_TYPES(fp, name, explicitness, suffix, constants)                                                   \
    struct __hip_##fp##_##name {                                                                                       \
        constants __hip_##fp##_storage_t __x;                                                                          \
        __hip_##fp##_##name() = default;                                                                               \
        template <class Number, libhip::If<libhip::IsScalar<Number>::value> = 0>                                       \
        LIBHIP_ANYWHERE explicitness __hip_##fp##_##name(Number number)                                                \
            : __x(static_cast<__hip_##fp##_storage_t>(                                                                 \
                  libhip::tiny_code(libhip::widened(number), libhip::name(), LIBHIP_TINY_NEAREST)))                    \
        {                                                                                                              \
        }                                                                                                              \
        template <class Other, libhip::If<!libhip::IsScalar<Other>::value &&                                           \
                                          libhip::GoesThroughFloat<Other, __hip_##fp##_##name>::value> = 0>            \
        LIBHIP_ANYWHERE explicit __hip_##fp##_##name(const Other &other)                                               \
            : __hip_##fp##_##name(static_cast<float>(other))                                                           \
        {                                                                                                              \
        }                                                                                                              \
        LIBHIP_TINY_CONVERSION(float, libhip::tiny_value(__x, libhip::name()))                                         \
        LIBHIP_TINY_CONVERSION(__half##suffix, __float2half(*this))                                                    \
        LIBHIP_TINY_CONVERSION(__hip_bfloat16##suffix, __float2bfloat16(*this))                                        \
        template <class Integer, libhip::If<libhip::IsInteger<Integer>::value> = 0>                                    \
        LIBHIP_TINY_CONVERSION(Integer, libhip::saturate<Integer>(__builtin_truncf(*this)))                            \
    };                                                                                                                 \
    struct __hip_##fp##x2_##name {                                                                                     \
        constants __hip_##fp##x2_storage_t __x;                                                                        \
        __hip_##fp##x2_##name() = default;                                                                             \
        LIBHIP_TINY_FROM_PAIR(fp, name, explicitness, float2)                                                          \
        LIBHIP_TINY_FROM_PAIR(fp, name, explicitness, double2)                                                         \
        LIBHIP_TINY_FROM_PAIR(fp, name, explicitness, __half2)                                                         \
        LIBHIP_TINY_FROM_PAIR(fp, name, explicitness, __hip_bfloat162)                                                 \
        LIBHIP_TINY_CONVERSION(float2, libhip::tiny_values(__x, libhip::name()))                                       \
        LIBHIP_TINY_CONVERSION(double2, {operator float2().x, operator float2().y})                                    \
        LIBHIP_TINY_CONVERSION(__half2##suffix, __float22half2_rn(operator float2()))                                  \
        LIBHIP_TINY_CONVERSION(__hip_bfloat162##suffix, __float22bfloat162_rn(operator float2()))                      \
    };                                                                                                                 \
    struct __hip_##fp##x4_##name {                                                                                     \
        constants __hip_##fp##x4_storage_t __x;                                                                        \
        __hip_##fp##x4_##name() = default;                                                                             \
        LIBHIP_TINY_FROM_PAIRS(fp, name, explicitness, (const float4 &a), float2(a.x, a.y), float2(a.z, a.w))          \
        LIBHIP_TINY_FROM_PAIRS(fp, name, explicitness, (const double4 &a), double2(a.x, a.y), double2(a.z, a.w))       \
        LIBHIP_TINY_FROM_PAIRS(fp, name, explicitness, (const __half2 &a, const __half2 &b), a, b)                     \
        LIBHIP_TINY_FROM_PAIRS(fp, name, explicitness, (const __hip_bfloat162 &a, const __hip_bfloat162 &b), a, b)     \
        LIBHIP_TINY_CONVERSION(float4, {at(0), at(1), at(2), at(3)})                                                   \
        LIBHIP_TINY_CONVERSION(double4, {at(0), at(1), at(2), at(3)})                                                  \
                                                                                                                       \
      private:                                                                                                         \
        LIBHIP_ANYWHERE float at(int index) const                                                                      \
        {                                                                                                              \
            return libhip::tiny_value(__x >> (index * libhip::tiny_stride(libhip::name())), libhip::name());           \
        }                                                                                                              \
    };
