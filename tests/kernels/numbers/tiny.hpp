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
