// The formats and functions that CUDA lacks.
#pragma once

#include "tiny.hpp"

#include <hip/hip_bfloat16.h>
#include <hip/hip_ext_ocp.h>

// The long vectors stay within this program.
#pragma clang diagnostic ignored "-Wpsabi"

constexpr Model e4m3_fnuz_model = {8, 4, -7, 240, false};
constexpr Model e5m2_fnuz_model = {8, 3, -15, 57344, false};

// These formats have no -0, whose code is NaN, and take infinity for NaN.
inline Exact in_fnuz(const Model &model, Exact value, bool saturates)
{
    Exact result = isinf(value) ? NAN : saturates ? saturated(model, value) : unsaturated(model, value);
    return result == 0 ? 0 : result;
}

// A scaled conversion there and back, of a finite number.
inline Exact scaled(const Model &model, float value, int scale, ToWhole to_whole = rintl)
{
    return ldexpl(saturated(model, ldexpl(value, -scale), to_whole), scale);
}

inline Exact outward(Exact value)
{
    return copysignl(ceill(fabsl(value)), value);
}

#define FNUZ_ROWS(X, name, kind)                                                                                       \
    X(with_code<__hip_fp8_##name>(in.a), in.a % 256 == 128 ? NAN : name##_model.value(in.a))                           \
    X(__hip_fp8_##name(in.f), in_fnuz(name##_model, in.f, true))                                                       \
    X(with_code<__hip_fp8_##name>(__hip_cvt_double_to_fp8(in.x, __HIP_NOSAT, kind)), in_fnuz(name##_model, in.x, false))

#define AMD_VALUES                                                                                                     \
    float finite = __builtin_fabsf(in.f) < 1e30F && __builtin_fabsf(in.f) > 1e-7F ? in.f : 3;                          \
    int8_t scale = static_cast<int8_t>((in.c % 7) - 3);
#define AMD_OPERANDS                                                                                                   \
    AMD_VALUES                                                                                                         \
    __amd_floatx32_storage_t many = 1;                                                                                 \
    many[21] = finite;

#define AMD_FORMATS(X)                                                                                                 \
    FNUZ_ROWS(X, e4m3_fnuz, __HIP_E4M3_FNUZ)                                                                           \
    FNUZ_ROWS(X, e5m2_fnuz, __HIP_E5M2_FNUZ)                                                                           \
    TINY_ROUNDING(X, fp6, e3m2, __HIP_E3M2, hipRoundPosInf, ceill)                                                     \
    TINY_ROUNDING(X, fp4, e2m1, __HIP_E2M1, hipRoundMinInf, floorl)                                                    \
    X(hip_bfloat16(in.f), bfloat16_model.round(in.f))                                                                  \
    X(hip_bfloat16(in.f, hip_bfloat16::truncate), bfloat16_model.round(in.f, truncl))                                  \
    X(-hip_bfloat16(in.f) * hip_bfloat16(3.0F), bfloat16_model.round(-3 * bfloat16_model.round(in.f)))                 \
    X(__hipext_ocp_fp6x32_e2m3(many, scale).get_scaled_floatx32(scale)[21], scaled(e2m3_model, finite, scale))         \
    X(__hipext_ocp_fp4x2_e2m1(1, finite, scale).get_scaled_floatx2(scale)[1], scaled(e2m1_model, finite, scale))       \
    X(__hipext_ocp_fp8_e4m3(finite, 0U, scale).get_scaled_float(scale), scaled(e4m3_model, finite, scale, truncl))     \
    X(__hipext_ocp_fp8_e5m2(finite, ~0U, scale).get_scaled_float(scale), scaled(e5m2_model, finite, scale, outward))   \
    X(__amd_cvt_fp8_to_float(__amd_cvt_float_to_fp8_sr(17.5F, __AMD_OCP_E4M3, in.a << 16), __AMD_OCP_E4M3),            \
      in.a >= 0x4000 ? 18.0 : 16.0)                                                                                    \
    X(__amd_cvt_bf16_to_hipbf16(__amd_cvt_fp8_to_bf16_scale(in.a, __AMD_OCP_E5M2, scale)),                             \
      ldexpl(e5m2_model.value(in.a), scale))                                                                           \
    X((int2(in.a, 7) * 3 - int2(1)).x + (++short4(in.b % 99, 2))[0] + (uchar3(1, 2, 3) != 2),                          \
      (3 * in.a) + (in.b % 99) + 1)                                                                                    \
    X(__hip_hc_mul8pk(__hip_hc_sub8pk(char4(in.a, 1), char4(in.b, 2)), char4(3, 4)).x,                                 \
      static_cast<char>(3 * (in.a - in.b)))                                                                            \
    X(__hip_hc_add8pk(char4(-1, in.a), char4(1, in.b)).y, static_cast<char>(in.a + in.b))                              \
    X(float4(in.f, 1, in.g).data[2], in.g)
TABLE_CASE(amd_formats, AMD_FORMATS, AMD_OPERANDS, AMD_VALUES, true)

template <class Element, int Bits> long long dot(unsigned a, unsigned b, long long sum)
{
    auto element = [](unsigned bits, int shift) {
        long long value = bits >> shift & ((1U << Bits) - 1);
        return std::is_signed<Element>::value && value >> (Bits - 1) ? value - (1LL << Bits) : value;
    };
    for (int shift = 0; shift < 32; shift += Bits)
        sum += element(a, shift) * element(b, shift);
    return sum;
}

#define DOT(X, Operand, Sum, bits)                                                                                     \
    X(amd_mixed_dot(__builtin_bit_cast(Operand, u), __builtin_bit_cast(Operand, v), static_cast<Sum>(in.n), false),    \
      static_cast<Sum>(dot<Sum, bits>(u, v, static_cast<Sum>(in.n))))                                                  \
    X(amd_mixed_dot(__builtin_bit_cast(Operand, u), __builtin_bit_cast(Operand, v), static_cast<Sum>(in.n), true),     \
      clamped<Sum>(dot<Sum, bits>(u, v, static_cast<Sum>(in.n))))
#define AMD_INTEGERS(X)                                                                                                \
    DOT(X, short2, int, 16)                                                                                            \
    DOT(X, ushort2, unsigned, 16)                                                                                      \
    DOT(X, char4, int, 8)                                                                                              \
    DOT(X, uchar4, unsigned, 8)                                                                                        \
    DOT(X, int, int, 4)                                                                                                \
    DOT(X, unsigned, unsigned, 4)                                                                                      \
    X(amd_mixed_dot(__half2(in.a % 9, 2), __half2(3, 4), 1, false), (in.a % 9 * 3) + 9.0)                              \
    X(__bitextract_u32(u, in.b, in.c), (u >> (in.b % 32)) % (1ULL << (in.c % 32)))                                     \
    X(__bitinsert_u64(in.n, v, in.b, 9), (in.n & ~(511ULL << (in.b % 64))) | (v % 512ULL) << (in.b % 64))              \
    X(__ldcg(&in.n) + __ldcs(&in.a), in.n + 0ULL + in.a)
#define AMD_WORDS unsigned u = (in.a * 65536U) + in.b, v = (in.c * 65536U) + in.a;
TABLE_CASE(amd_integers, AMD_INTEGERS, AMD_WORDS, AMD_WORDS, false)
