/*
 * bfloat16 with CUDA's interface: __hip_bfloat16, and __hip_bfloat162, a pair of them. The functions are in
 * numbers/sixteen_bits.h. C has the raw types. hip_bfloat16.h has another type of the same format.
 */
#pragma once

#include "hip_runtime.h"

#define HIPRT_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define HIPRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define HIPRT_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define HIPRT_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define HIPRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define HIPRT_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define HIPRT_NAN_BF16 __ushort_as_bfloat16(0x7fff)

#ifdef __HIP_PLATFORM_NVIDIA__
#include <cuda_bf16.h>

typedef __nv_bfloat16_raw __hip_bfloat16_raw;
typedef __nv_bfloat162_raw __hip_bfloat162_raw;
#ifdef __cplusplus
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
#endif

#else

typedef struct __hip_bfloat16_raw {
    unsigned short x;
} __hip_bfloat16_raw;

typedef struct __align__(4) __hip_bfloat162_raw {
    unsigned short x, y;
} __hip_bfloat162_raw;

#ifdef __cplusplus
#include "numbers/cores.h"

#ifdef __HIP__
typedef libhip::Bfloat16Core::NativePair __bf16_2;
#endif

#define LIBHIP_NAME(before, after) before##bfloat16##after
#define LIBHIP_TYPE(after) __hip_bfloat16##after
#define LIBHIP_CORE libhip::Bfloat16Core
#define LIBHIP_CODE_OF(raw) raw.x
#define LIBHIP_RAW_OF(code)                                                                                            \
    __hip_bfloat16_raw                                                                                                 \
    {                                                                                                                  \
        code                                                                                                           \
    }
#define LIBHIP_CONVERTS 1
#define LIBHIP_HAS_OPERATORS 1
#define LIBHIP_PAIR_HAS_OPERATORS 1
#define LIBHIP_PAIR_MEMBERS                                                                                            \
    LIBHIP_ANYWHERE operator float2() const                                                                            \
    {                                                                                                                  \
        return {static_cast<float>(x), static_cast<float>(y)};                                                         \
    }
#if LIBHIP_GPU_HAS(global_atomic_fadd_v2bf16)
#define LIBHIP_PAIR_ADD_INSTRUCTION(address, addend)                                                                   \
    __builtin_amdgcn_global_atomic_fadd_v2bf16((__attribute__((address_space(1))) libhip::Shorts *)address,            \
                                               libhip::bit_cast<libhip::Shorts>(addend))
#endif
#include "numbers/sixteen_bits.h"

LIBHIP_ANYWHERE __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 a)
{
    return {a, a};
}
#endif

#endif
