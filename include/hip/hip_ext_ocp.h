/*
 * AMD's conversions for the microscaling formats of the Open Compute Project, on the compiler's own vectors. C++ under
 * clang only.
 *
 * A code with a `scale` stands for its value times two to that power. The _sr functions round stochastically: up if
 * the dropped fraction and the `seed`, both read as 32-bit fractions, carry. Whatever is finite and too large gives the
 * largest number of its sign.
 */
#pragma once

#include "hip_fp8.h"

#if defined(__HIP_PLATFORM_AMD__) && defined(__HIP__)

/* A host passes long vectors one way with AVX and another without, which cannot matter to functions that are inlined.
 */
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpsabi"

#define LIBHIP_VECTOR(name, Element, size)                                                                             \
    typedef Element __amd_##name##_storage_t __attribute__((ext_vector_type(size)));
typedef _Float16 __amd_fp16_storage_t;
typedef __bf16 __amd_bf16_storage_t;
typedef uint8_t __amd_fp8_storage_t;
typedef uint16_t __amd_fp8x2_storage_t;
typedef uint8_t __amd_fp4x2_storage_t;
typedef uint32_t __amd_fp4x8_storage_t;
typedef int8_t __amd_scale_t;
LIBHIP_VECTOR(fp8x8, uint8_t, 8)
LIBHIP_VECTOR(fp6x32, uint32_t, 6)
LIBHIP_VECTOR(shortx2, short, 2)
LIBHIP_VECTOR(uintx2, unsigned, 2)
LIBHIP_VECTOR(floatx2, float, 2)
LIBHIP_VECTOR(floatx8, float, 8)
LIBHIP_VECTOR(floatx16, float, 16)
LIBHIP_VECTOR(floatx32, float, 32)
LIBHIP_VECTOR(fp16x2, _Float16, 2)
LIBHIP_VECTOR(fp16x8, _Float16, 8)
LIBHIP_VECTOR(fp16x32, _Float16, 32)
LIBHIP_VECTOR(bf16x2, __bf16, 2)
LIBHIP_VECTOR(bf16x8, __bf16, 8)
LIBHIP_VECTOR(bf16x32, __bf16, 32)
#undef LIBHIP_VECTOR

enum __amd_fp8_interpretation_t {
    __AMD_OCP_E4M3 = 0,
    __AMD_OCP_E5M2 = 1,
};
enum __amd_fp6_interpretation_t {
    __AMD_OCP_E2M3 = 0,
    __AMD_OCP_E3M2 = 1,
};
enum __amd_fp4_interpretation_t {
    __AMD_OCP_E2M1 = 0,
};

#define LIBHIP_DEFINE(Result, name, parameters, ...)                                                                   \
    LIBHIP_ANYWHERE Result name parameters                                                                             \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }

namespace libhip
{
namespace ocp
{
typedef float Float;
typedef __amd_fp16_storage_t Fp16;
typedef __amd_bf16_storage_t Bf16;

LIBHIP_DEFINE(Format, format_of, (__amd_fp8_interpretation_t kind), kind == __AMD_OCP_E4M3 ? e4m3() : e5m2())
LIBHIP_DEFINE(Format, format_of, (__amd_fp6_interpretation_t kind), kind == __AMD_OCP_E3M2 ? e3m2() : e2m3())
LIBHIP_DEFINE(Format, format_of, (__amd_fp4_interpretation_t), e2m1())
LIBHIP_DEFINE(Fit, by_chance, (uint32_t seed), {Rounding::stochastic, false, seed})

/* Elements are handled as their bits, so that the host needs no library for the compiler's 16-bit types. */
template <class Element> struct Bits {
    typedef typename std::conditional<std::is_same<Element, Fp16>::value, HalfCore, Bfloat16Core>::type Core;
    typedef uint16_t type;
    static LIBHIP_DEFINE(float, value, (type bits),
                         static_cast<float>(Core::value(bits))) static LIBHIP_DEFINE(type, code, (float value),
                                                                                     Core::code(value))
};
template <> struct Bits<float> {
    typedef float type;
    static LIBHIP_DEFINE(float, value, (type bits), bits) static LIBHIP_DEFINE(type, code, (float value), value)
};

/* Codes of `Width` bits lie side by side from the low bits up, with no gaps. */
template <class Codes, int Width, class Element, class Values>
LIBHIP_ANYWHERE Codes narrow(const Values &values, Format format, Fit fit, int scale)
{
    typename Bits<Element>::type elements[sizeof(Values) / sizeof(Element)];
    __builtin_memcpy(elements, &values, sizeof(elements));
    uint8_t bytes[sizeof(Codes) + 1] = {};
    for (size_t i = 0; i < sizeof(Values) / sizeof(Element); i++) {
        float value = Bits<Element>::value(elements[i]);
        fit.saturates = is_finite(value);
        uint32_t shifted = encode(value, format, fit, scale) << (i * Width % 8);
        bytes[i * Width / 8] |= shifted & 0xff;
        bytes[(i * Width / 8) + 1] |= shifted >> 8;
    }
    Codes codes;
    __builtin_memcpy(&codes, bytes, sizeof(codes));
    return codes;
}

template <class Values, int Width, class Element, class Codes>
LIBHIP_ANYWHERE Values widen(const Codes &codes, Format format, int scale)
{
    uint8_t bytes[sizeof(Codes) + 1] = {};
    __builtin_memcpy(bytes, &codes, sizeof(codes));
    typename Bits<Element>::type elements[sizeof(Values) / sizeof(Element)];
    for (size_t i = 0; i < sizeof(Values) / sizeof(Element); i++) {
        uint32_t code = (bytes[i * Width / 8] | bytes[(i * Width / 8) + 1] << 8) >> (i * Width % 8);
        elements[i] = Bits<Element>::code(__builtin_ldexpf(decode(code & ((1 << Width) - 1), format), scale));
    }
    return bit_cast<Values>(elements);
}
} // namespace ocp
} // namespace libhip

#define LIBHIP_TYPE(name) __amd_##name##_storage_t
#define LIBHIP_KIND(width) __amd_fp##width##_interpretation_t kind
#define LIBHIP_NARROW(codes, width, Element, fit, scale)                                                               \
    libhip::ocp::narrow<LIBHIP_TYPE(codes), width, libhip::ocp::Element>(in, libhip::ocp::format_of(kind), fit, scale)
#define LIBHIP_WIDEN(Values, width, Element, scale)                                                                    \
    libhip::ocp::widen<Values, width, libhip::ocp::Element>(in, libhip::ocp::format_of(kind), scale)

/* The three scaled conversions between some values and as many codes. */
#define LIBHIP_SCALED(values, Values, Element, codes, width)                                                           \
    LIBHIP_DEFINE(LIBHIP_TYPE(codes), __amd_cvt_##values##_to_##codes##_scale,                                         \
                  (Values in, LIBHIP_KIND(width), __amd_scale_t scale),                                                \
                  LIBHIP_NARROW(codes, width, Element, {}, scale))                                                     \
    LIBHIP_DEFINE(LIBHIP_TYPE(codes), __amd_cvt_##values##_to_##codes##_sr_scale,                                      \
                  (Values in, LIBHIP_KIND(width), unsigned seed, __amd_scale_t scale),                                 \
                  LIBHIP_NARROW(codes, width, Element, libhip::ocp::by_chance(seed), scale))                           \
    LIBHIP_DEFINE(Values, __amd_cvt_##codes##_to_##values##_scale,                                                     \
                  (LIBHIP_TYPE(codes) in, LIBHIP_KIND(width), __amd_scale_t scale),                                    \
                  LIBHIP_WIDEN(Values, width, Element, scale))
#define LIBHIP_UNSCALED(values, Values, Element, codes)                                                                \
    LIBHIP_DEFINE(LIBHIP_TYPE(codes), __amd_cvt_##values##_to_##codes, (Values in, LIBHIP_KIND(8)),                    \
                  LIBHIP_NARROW(codes, 8, Element, {}, 0))                                                             \
    LIBHIP_DEFINE(Values, __amd_cvt_##codes##_to_##values, (LIBHIP_TYPE(codes) in, LIBHIP_KIND(8)),                    \
                  LIBHIP_WIDEN(Values, 8, Element, 0))
#define LIBHIP_ELEMENT(name, Element)                                                                                  \
    LIBHIP_UNSCALED(name, libhip::ocp::Element, Element, fp8)                                                          \
    LIBHIP_UNSCALED(name##x2, LIBHIP_TYPE(name##x2), Element, fp8x2)                                                   \
    LIBHIP_SCALED(name, libhip::ocp::Element, Element, fp8, 8)                                                         \
    LIBHIP_SCALED(name##x2, LIBHIP_TYPE(name##x2), Element, fp8x2, 8)                                                  \
    LIBHIP_SCALED(name##x8, LIBHIP_TYPE(name##x8), Element, fp8x8, 8)                                                  \
    LIBHIP_SCALED(name##x2, LIBHIP_TYPE(name##x2), Element, fp4x2, 4)                                                  \
    LIBHIP_SCALED(name##x8, LIBHIP_TYPE(name##x8), Element, fp4x8, 4)                                                  \
    LIBHIP_SCALED(name##x32, LIBHIP_TYPE(name##x32), Element, fp6x32, 6)

LIBHIP_ELEMENT(float, Float)
LIBHIP_ELEMENT(fp16, Fp16)
LIBHIP_ELEMENT(bf16, Bf16)

LIBHIP_DEFINE(__amd_fp8_storage_t, __amd_cvt_float_to_fp8_sr, (float in, LIBHIP_KIND(8), unsigned seed),
              __amd_cvt_float_to_fp8_sr_scale(in, kind, seed, 0))
LIBHIP_DEFINE(__amd_fp8_storage_t, __amd_cvt_fp16_to_fp8_sr, (__amd_fp16_storage_t in, LIBHIP_KIND(8), short seed),
              __amd_cvt_fp16_to_fp8_sr_scale(in, kind, static_cast<unsigned>(seed) << 16, 0))
LIBHIP_DEFINE(__amd_fp16_storage_t, __amd_cvt_float_to_fp16_sr, (float in, unsigned seed),
              libhip::bit_cast<_Float16>(static_cast<uint16_t>(libhip::encode(in, libhip::binary16(),
                                                                              libhip::ocp::by_chance(seed)))))
LIBHIP_DEFINE(__amd_bf16_storage_t, __amd_cvt_float_to_bf16_sr, (float in, unsigned seed),
              libhip::bit_cast<__bf16>(static_cast<uint16_t>(libhip::encode(in, libhip::brain16(),
                                                                            libhip::ocp::by_chance(seed)))))
LIBHIP_DEFINE(__amd_fp16x2_storage_t, __amd_cvt_float_float_to_fp16x2_sr, (float low, float high, unsigned seed),
              {__amd_cvt_float_to_fp16_sr(low, seed), __amd_cvt_float_to_fp16_sr(high, seed)})
LIBHIP_DEFINE(__amd_fp6x32_storage_t, __amd_cvt_floatx16_floatx16_to_fp6x32_scale,
              (__amd_floatx16_storage_t low, __amd_floatx16_storage_t high, LIBHIP_KIND(6), __amd_scale_t scale),
              __amd_cvt_floatx32_to_fp6x32_scale(__builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
                                                                         11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
                                                                         23, 24, 25, 26, 27, 28, 29, 30, 31),
                                                 kind, scale))
LIBHIP_DEFINE(float, __amd_scale_to_float, (__amd_scale_t scale), __builtin_ldexpf(1, scale))
LIBHIP_DEFINE(float2, __amd_cvt_floatx2_to_float2, (__amd_floatx2_storage_t in), {in[0], in[1]})

/* Conversions between the compiler's types and HIP's structs. */
#define LIBHIP_SAME_BITS(name, hip_name, HipType)                                                                      \
    LIBHIP_DEFINE(HipType, __amd_cvt_##name##_to_##hip_name, (LIBHIP_TYPE(name) in), libhip::bit_cast<HipType>(in))    \
    LIBHIP_DEFINE(LIBHIP_TYPE(name), __amd_cvt_##hip_name##_to_##name, (HipType in),                                   \
                  libhip::bit_cast<LIBHIP_TYPE(name)>(in))
LIBHIP_SAME_BITS(fp16, half, __half)
LIBHIP_SAME_BITS(fp16x2, half2, __half2)
LIBHIP_SAME_BITS(bf16, hipbf16, __hip_bfloat16)
LIBHIP_SAME_BITS(bf16x2, hipbf162, __hip_bfloat162)

/* Packing and unpacking. The first part lies in the low bits. */
LIBHIP_DEFINE(__amd_fp4x2_storage_t, __amd_create_fp4x2, (uint8_t x, uint8_t y), (x & 15) | (y & 15) << 4)
LIBHIP_DEFINE(__amd_fp8x2_storage_t, __amd_create_fp8x2, (uint8_t x, uint8_t y), x | y << 8)
LIBHIP_DEFINE(__amd_fp4x8_storage_t, __amd_create_fp4x8, (uint8_t x, uint8_t y, uint8_t z, uint8_t w),
              libhip::bit_cast<uint32_t>(uchar4(x, y, z, w)))
LIBHIP_DEFINE(__amd_fp8x8_storage_t, __amd_create_fp8x8, (uint16_t x, uint16_t y, uint16_t z, uint16_t w),
              libhip::bit_cast<__amd_fp8x8_storage_t>(ushort4(x, y, z, w)))
LIBHIP_DEFINE(uint8_t, __amd_extract_fp4, (__amd_fp4x2_storage_t codes, size_t index), codes >> (4 * index) & 15)
LIBHIP_DEFINE(uint8_t, __amd_extract_fp8, (__amd_fp8x2_storage_t codes, size_t index), codes >> (8 * index) & 255)
LIBHIP_DEFINE(uint8_t, __amd_extract_fp4x2, (__amd_fp4x8_storage_t codes, size_t index), codes >> (8 * index) & 255)
LIBHIP_DEFINE(uint16_t, __amd_extract_fp8x2, (__amd_fp8x8_storage_t codes, size_t index),
              __amd_create_fp8x2(codes[2 * index], codes[(2 * index) + 1]))

/* Structs over those functions. Each constructor and getter comes for floats, halves and bfloat16s. */
#define LIBHIP_CONSTRUCTOR(Struct, parameters, ...)                                                                    \
    LIBHIP_ANYWHERE Struct parameters : __x(__VA_ARGS__)                                                               \
    {                                                                                                                  \
    }
#define LIBHIP_MEMBERS(Struct, values, Values, codes, kind)                                                            \
    LIBHIP_CONSTRUCTOR(Struct, (Values in, __amd_scale_t scale),                                                       \
                       __amd_cvt_##values##_to_##codes##_scale(in, kind, scale))                                       \
    LIBHIP_CONSTRUCTOR(Struct, (Values in, unsigned seed, __amd_scale_t scale),                                        \
                       __amd_cvt_##values##_to_##codes##_sr_scale(in, kind, seed, scale))                              \
    LIBHIP_DEFINE(Values, get_scaled_##values, (__amd_scale_t scale) const,                                            \
                  __amd_cvt_##codes##_to_##values##_scale(__x, kind, scale))
#define LIBHIP_STRUCT(Struct, count, Floats, codes, kind, ...)                                                         \
    struct Struct {                                                                                                    \
        LIBHIP_TYPE(codes) __x;                                                                                        \
        Struct() = default;                                                                                            \
        LIBHIP_MEMBERS(Struct, float##count, Floats, codes, kind)                                                      \
        LIBHIP_MEMBERS(Struct, fp16##count, LIBHIP_TYPE(fp16##count), codes, kind)                                     \
        LIBHIP_MEMBERS(Struct, bf16##count, LIBHIP_TYPE(bf16##count), codes, kind)                                     \
        __VA_ARGS__                                                                                                    \
    };
#define LIBHIP_FROM_TWO(Struct, codes, kind)                                                                           \
    LIBHIP_CONSTRUCTOR(Struct, (float low, float high, __amd_scale_t scale = 0),                                       \
                       __amd_cvt_floatx2_to_##codes##_scale(__amd_floatx2_storage_t{low, high}, kind, scale))          \
    LIBHIP_CONSTRUCTOR(Struct, (__amd_floatx2_storage_t in), __amd_cvt_floatx2_to_##codes##_scale(in, kind, 0))        \
    LIBHIP_DEFINE(, operator __amd_floatx2_storage_t, () const, get_scaled_floatx2(0))
#define LIBHIP_FP8_STRUCTS(name, kind)                                                                                 \
    LIBHIP_STRUCT(                                                                                                     \
        __hipext_ocp_fp8_##name, , float, fp8, kind,                                                                   \
        LIBHIP_CONSTRUCTOR(                                                                                            \
            __hipext_ocp_fp8_##name, (float in),                                                                       \
            __amd_cvt_float_to_fp8(                                                                                    \
                in, kind)) template <class Seed, libhip::If<std::is_integral<Seed>::value && sizeof(Seed) >= 4> = 0>   \
        LIBHIP_CONSTRUCTOR(__hipext_ocp_fp8_##name, (float in, Seed seed), __amd_cvt_float_to_fp8_sr(in, kind, seed))  \
        LIBHIP_DEFINE(, operator float, () const, get_scaled_float(0)))                                                \
    LIBHIP_STRUCT(__hipext_ocp_fp8x2_##name, x2, __amd_floatx2_storage_t, fp8x2, kind,                                 \
                  LIBHIP_FROM_TWO(__hipext_ocp_fp8x2_##name, fp8x2, kind))
#define LIBHIP_FP6_STRUCT(name, kind)                                                                                  \
    LIBHIP_STRUCT(                                                                                                     \
        __hipext_ocp_fp6x32_##name, x32, __amd_floatx32_storage_t, fp6x32, kind,                                       \
        LIBHIP_CONSTRUCTOR(__hipext_ocp_fp6x32_##name,                                                                 \
                           (__amd_floatx16_storage_t low, __amd_floatx16_storage_t high, __amd_scale_t scale),         \
                           __amd_cvt_floatx16_floatx16_to_fp6x32_scale(low, high, kind, scale)))

LIBHIP_FP8_STRUCTS(e4m3, __AMD_OCP_E4M3)
LIBHIP_FP8_STRUCTS(e5m2, __AMD_OCP_E5M2)
LIBHIP_FP6_STRUCT(e3m2, __AMD_OCP_E3M2)
LIBHIP_FP6_STRUCT(e2m3, __AMD_OCP_E2M3)
LIBHIP_STRUCT(__hipext_ocp_fp4x2_e2m1, x2, __amd_floatx2_storage_t, fp4x2, __AMD_OCP_E2M1,
              LIBHIP_FROM_TWO(__hipext_ocp_fp4x2_e2m1, fp4x2, __AMD_OCP_E2M1))

#undef LIBHIP_CONSTRUCTOR
#undef LIBHIP_DEFINE
#undef LIBHIP_ELEMENT
#undef LIBHIP_FP6_STRUCT
#undef LIBHIP_FP8_STRUCTS
#undef LIBHIP_FROM_TWO
#undef LIBHIP_KIND
#undef LIBHIP_MEMBERS
#undef LIBHIP_NARROW
#undef LIBHIP_SAME_BITS
#undef LIBHIP_SCALED
#undef LIBHIP_STRUCT
#undef LIBHIP_TYPE
#undef LIBHIP_UNSCALED
#undef LIBHIP_WIDEN

#pragma clang diagnostic pop
#endif
