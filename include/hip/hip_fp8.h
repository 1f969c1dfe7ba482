/*
 * Floating point in 8 bits, for storage: it converts, and has no arithmetic. E4M3 and E5M2 are the formats of the Open
 * Compute Project and CUDA. The FNUZ formats are those of gfx942, with no infinity, no -0 and one NaN; the NVIDIA
 * platform lacks them. E8M0 is a power of two that scales a block of other numbers. C has the storage types and the
 * enumerators.
 */
#pragma once

#include "hip_bf16.h"
#include "hip_fp16.h"
#include "numbers/round_mode.h"

#ifdef __HIP_PLATFORM_NVIDIA__
#include "numbers/nvidia_tiny.h"

#include <cuda_fp8.h>

#define HIP_FP8_TYPE_OCP 1
#define HIP_FP8_TYPE_FNUZ 0
#define __HIP_E4M3 __NV_E4M3
#define __HIP_E5M2 __NV_E5M2
#define __HIP_NOSAT __NV_NOSAT
#define __HIP_SATFINITE __NV_SATFINITE
typedef __nv_saturation_t __hip_saturation_t;

LIBHIP_TINY_STORAGE(fp8)
LIBHIP_TINY_FUNCTIONS(fp8)
LIBHIP_TINY_TYPES(fp8, e4m3)
LIBHIP_TINY_TYPES(fp8, e5m2)
LIBHIP_TINY_TYPES(fp8, e8m0)
#ifdef __cplusplus
LIBHIP_NARROWING(float, e8m0)
LIBHIP_NARROWING(double, e8m0)
LIBHIP_FORWARD(bfloat16raw_to_e8m0)
LIBHIP_FORWARD(bfloat162raw_to_e8m0x2)
LIBHIP_FORWARD(e8m0_to_bf16raw)
LIBHIP_FORWARD(e8m0x2_to_bf162raw)
#endif
#else

/* All formats work on all GPUs. Programs read these macros to choose the pair that a GPU has instructions for. */
#if defined(__HIP_DEVICE_COMPILE__) && (defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__))
#define HIP_FP8_TYPE_OCP 0
#define HIP_FP8_TYPE_FNUZ 1
#elif defined(__HIP_DEVICE_COMPILE__) && (defined(__gfx950__) || defined(__GFX12__))
#define HIP_FP8_TYPE_OCP 1
#define HIP_FP8_TYPE_FNUZ 0
#else
#define HIP_FP8_TYPE_OCP 1
#define HIP_FP8_TYPE_FNUZ 1
#endif
#define HIP_FP8_CVT_FAST_PATH (HIP_FP8_TYPE_OCP != HIP_FP8_TYPE_FNUZ)

typedef enum __hip_fp8_interpretation_t {
    __HIP_E4M3 = 0,
    __HIP_E5M2 = 1,
    __HIP_E4M3_FNUZ = 2,
    __HIP_E5M2_FNUZ = 3,
} __hip_fp8_interpretation_t;

/* What a number that is too large gives: infinity or, failing that, NaN; or the largest finite number. */
typedef enum __hip_saturation_t {
    __HIP_NOSAT = 0,
    __HIP_SATFINITE = 1,
} __hip_saturation_t;

typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned __hip_fp8x4_storage_t;

#ifdef __cplusplus
#include "numbers/tiny.h"

namespace libhip
{
LIBHIP_ANYWHERE constexpr Format format_of(__hip_fp8_interpretation_t interpretation)
{
    return interpretation == __HIP_E4M3        ? e4m3()
           : interpretation == __HIP_E5M2      ? e5m2()
           : interpretation == __HIP_E4M3_FNUZ ? e4m3_fnuz()
                                               : e5m2_fnuz();
}
} // namespace libhip

LIBHIP_TINY_FUNCTIONS(fp8, (__hip_saturation_t saturation, __hip_fp8_interpretation_t interpretation),
                      libhip::format_of(interpretation),
                      libhip::Fit(libhip::Rounding::nearest, saturation == __HIP_SATFINITE))

#define LIBHIP_FP8_TYPES(name, interpretation)                                                                         \
    LIBHIP_TINY_TYPES(fp8, name, , , static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;       \
                      static constexpr __hip_fp8_interpretation_t __default_interpret = interpretation;                \
                      static constexpr unsigned __we = libhip::name().exponent_bits;                                   \
                      static constexpr unsigned __wm = libhip::name().fraction_bits;)
LIBHIP_FP8_TYPES(e4m3, __HIP_E4M3)
LIBHIP_FP8_TYPES(e5m2, __HIP_E5M2)
LIBHIP_FP8_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ)
LIBHIP_FP8_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ)
#undef LIBHIP_FP8_TYPES

LIBHIP_TINY_TYPES(fp8, e8m0, explicit, , )

/* These drop the sign. `rounding` is hipRoundZero or hipRoundPosInf. */
#define LIBHIP_TO_SCALE(name, Result, Source, convert, as)                                                             \
    LIBHIP_ANYWHERE Result __hip_cvt_##name(Source value, __hip_saturation_t saturation, hipRoundMode rounding)        \
    {                                                                                                                  \
        libhip::Fit fit(static_cast<libhip::Rounding>(rounding), saturation == __HIP_SATFINITE);                       \
        return static_cast<Result>(libhip::convert(as(value), libhip::e8m0(), fit));                                   \
    }
LIBHIP_TO_SCALE(float_to_e8m0, __hip_fp8_storage_t, float, tiny_code, )
LIBHIP_TO_SCALE(double_to_e8m0, __hip_fp8_storage_t, double, tiny_code, )
LIBHIP_TO_SCALE(bfloat16raw_to_e8m0, __hip_fp8_storage_t, __hip_bfloat16_raw, tiny_code, __bfloat162float)
LIBHIP_TO_SCALE(float2_to_e8m0x2, __hip_fp8x2_storage_t, float2, tiny_codes, )
LIBHIP_TO_SCALE(double2_to_e8m0x2, __hip_fp8x2_storage_t, double2, tiny_codes, )
LIBHIP_TO_SCALE(bfloat162raw_to_e8m0x2, __hip_fp8x2_storage_t, __hip_bfloat162_raw, tiny_codes, __hip_bfloat162)
#undef LIBHIP_TO_SCALE

LIBHIP_ANYWHERE __hip_bfloat16_raw __hip_cvt_e8m0_to_bf16raw(__hip_fp8_storage_t code)
{
    return __float2bfloat16(libhip::scale_value(code));
}

LIBHIP_ANYWHERE __hip_bfloat162_raw __hip_cvt_e8m0x2_to_bf162raw(__hip_fp8x2_storage_t codes)
{
    return __float22bfloat162_rn(libhip::tiny_values(codes, libhip::e8m0()));
}
#endif

#endif
