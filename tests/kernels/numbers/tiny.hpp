// The formats of 8, 6 and 4 bits. A code is checked through the value that it converts back to.
#pragma once

#include "table.hpp"

#include <hip/hip_fp4.h>
#include <hip/hip_fp6.h>
#include <hip/hip_fp8.h>

constexpr Model e4m3_model = {8, 4, -6, 448, false};
constexpr Model e5m2_model = {8, 3, -14, 57344, true};
constexpr Model e3m2_model = {6, 3, -2, 28, false};
constexpr Model e2m3_model = {6, 4, 0, 7.5, false};
constexpr Model e2m1_model = {4, 2, 0, 6, false};

// Formats of fewer than 8 bits have no NaN.
inline Exact saturated(const Model &model, Exact value, ToWhole to_whole = rintl)
{
    if (isnan(value))
        return model.width < 8 ? model.largest : value;
    return copysignl(fminl(fabsl(model.round(value, to_whole)), model.largest), value);
}

inline Exact unsaturated(const Model &model, Exact value)
{
    return isinf(model.round(value)) && !model.has_infinity ? NAN : model.round(value);
}

template <class Tiny, class Code> __host__ __device__ Tiny with_code(Code code)
{
    Tiny tiny;
    tiny.__x = code;
    return tiny;
}

#define TINY_TYPES(X, fp, name, kind)                                                                                  \
    X(with_code<__hip_##fp##_##name>(in.a % (1U << name##_model.width)), name##_model.value(in.a))                     \
    X(__half(__hip_cvt_##fp##_to_halfraw(in.b % (1U << name##_model.width), kind)), name##_model.value(in.b))          \
    X(__hip_##fp##_##name(in.x), saturated(name##_model, in.x))                                                        \
    X(__hip_##fp##_##name(in.n), saturated(name##_model, in.n))                                                        \
    X(__hip_##fp##_##name(__ushort_as_half(in.a)), saturated(name##_model, half_model.value(in.a)))                    \
    X(__hip_##fp##_##name(__ushort_as_bfloat16(in.a)), saturated(name##_model, bfloat16_model.value(in.a)))            \
    X(static_cast<float2>(__hip_##fp##x2_##name(make_float2(in.g, in.f))).y, saturated(name##_model, in.f))            \
    X(static_cast<float4>(__hip_##fp##x4_##name(make_float4(1, 2, in.h, 3))).z, saturated(name##_model, in.h))
#define FP8_ROWS(X, name, kind)                                                                                        \
    TINY_TYPES(X, fp8, name, kind)                                                                                     \
    X(static_cast<unsigned char>(with_code<__hip_fp8_##name>(in.a)),                                                   \
      clamped<unsigned char>(truncl(name##_model.value(in.a))))                                                        \
    X(static_cast<long long>(with_code<__hip_fp8_##name>(in.a)), clamped<long long>(truncl(name##_model.value(in.a)))) \
    X(with_code<__hip_fp8_##name>(__hip_cvt_float_to_fp8(in.f, __HIP_NOSAT, kind)), unsaturated(name##_model, in.f))   \
    X(with_code<__hip_fp8_##name>(__hip_cvt_halfraw2_to_fp8x2(__floats2half2_rn(1, in.f), __HIP_NOSAT, kind) >> 8),    \
      unsaturated(name##_model, half_model.round(in.f)))
#define TINY_ROUNDING(X, fp, name, kind, mode, to_whole)                                                               \
    X(with_code<__hip_##fp##_##name>(__hip_cvt_float_to_##fp(in.f, kind, mode)),                                       \
      saturated(name##_model, in.f, to_whole))
#define SMALLER_ROWS(X, ...) TINY_TYPES(X, __VA_ARGS__) TINY_ROUNDING(X, __VA_ARGS__, hipRoundZero, truncl)

#define TINY_ROWS(X)                                                                                                   \
    FP8_ROWS(X, e4m3, __HIP_E4M3)                                                                                      \
    FP8_ROWS(X, e5m2, __HIP_E5M2)                                                                                      \
    SMALLER_ROWS(X, fp6, e3m2, __HIP_E3M2)                                                                             \
    SMALLER_ROWS(X, fp6, e2m3, __HIP_E2M3)                                                                             \
    SMALLER_ROWS(X, fp4, e2m1, __HIP_E2M1)
TABLE_CASE(tiny_formats, TINY_ROWS, , , true)

// E8M0 has the powers of two from 2^-127 to 2^127, and NaN.
inline Exact scale_of(Exact value, ToWhole to_whole, bool saturates)
{
    constexpr Model powers = {8, 1, -127, 0x1p127L, true};
    Exact power = fmaxl(powers.round(fabsl(value), to_whole), 0x1p-127L);
    return isnan(value) || (isinf(power) && !saturates) ? NAN : fminl(power, powers.largest);
}

inline Exact scale_with_code(unsigned code)
{
    return code % 256 == 255 ? NAN : ldexpl(1, static_cast<int>(code % 256) - 127);
}

#define SCALE_ROUNDING(X, saturation, mode, to_whole)                                                                  \
    X(with_code<__hip_fp8_e8m0>(__hip_cvt_float_to_e8m0(in.f, saturation, mode)),                                      \
      scale_of(in.f, to_whole, saturation == __HIP_SATFINITE))                                                         \
    X(with_code<__hip_fp8_e8m0>(__hip_cvt_double2_to_e8m0x2(make_double2(1, in.x), saturation, mode) >> 8),            \
      scale_of(in.x, to_whole, saturation == __HIP_SATFINITE))                                                         \
    X(with_code<__hip_fp8_e8m0>(__hip_cvt_bfloat16raw_to_e8m0(__ushort_as_bfloat16(in.a), saturation, mode)),          \
      scale_of(bfloat16_model.value(in.a), to_whole, saturation == __HIP_SATFINITE))
#define SCALE_ROWS(X)                                                                                                  \
    SCALE_ROUNDING(X, __HIP_NOSAT, hipRoundZero, truncl)                                                               \
    SCALE_ROUNDING(X, __HIP_NOSAT, hipRoundPosInf, ceill)                                                              \
    SCALE_ROUNDING(X, __HIP_SATFINITE, hipRoundZero, truncl)                                                           \
    SCALE_ROUNDING(X, __HIP_SATFINITE, hipRoundPosInf, ceill)                                                          \
    X(__hip_bfloat16(__hip_cvt_e8m0_to_bf16raw(in.a % 256)), scale_with_code(in.a))                                    \
    X(__hip_bfloat162(__hip_cvt_e8m0x2_to_bf162raw(in.a)).y, scale_with_code(in.a >> 8))                               \
    X(static_cast<__half>(with_code<__hip_fp8_e8m0>(in.a)), half_model.round(scale_with_code(in.a)))                   \
    X(static_cast<int>(with_code<__hip_fp8_e8m0>(in.a)), clamped<int>(truncl(scale_with_code(in.a))))                  \
    X(__hip_fp8_e8m0(in.x), scale_of(in.x, ceill, true))                                                               \
    X(__hip_fp8_e8m0(in.n), scale_of(in.n, ceill, true))                                                               \
    X(__hip_fp8_e8m0(static_cast<int>(in.n)), scale_of(static_cast<int>(in.n), ceill, true))                           \
    X(__hip_fp8_e8m0(in.a), scale_of(in.a, ceill, true))                                                               \
    X(__hip_fp8_e8m0(__ushort_as_half(in.a)), scale_of(half_model.value(in.a), ceill, true))                           \
    X(static_cast<float4>(__hip_fp8x4_e8m0(make_float4(1, 2, in.h, 3))).z, scale_of(in.h, ceill, true))
TABLE_CASE(block_scales, SCALE_ROWS, , , true)
