/* Half precision: __half, and __half2, a pair of them. The functions are in numbers/sixteen_bits.h. C has the raw
 * types. */
#pragma once

#include "hip_runtime.h"

#define HIPRT_ZERO_FP16 __ushort_as_half(0x0000)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3c00)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define HIPRT_INF_FP16 __ushort_as_half(0x7c00)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7fff)

#ifdef __HIP_PLATFORM_NVIDIA__
#include <cuda_fp16.h>
#else

/*
 * The bits of a half, as a plain struct. Where kernels are compiled, `data` is the same as the compiler's own type. It
 * comes first, as in AMD's headers, so __half_raw{1} is the number 1 there.
 */
#ifdef __HIP__
typedef _Float16 _Float16_2 __attribute__((ext_vector_type(2)));

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgnu-anonymous-struct"
#pragma clang diagnostic ignored "-Wnested-anon-types"
struct __half_raw {
    union {
        _Float16 data;
        unsigned short x;
    };
};

struct __half2_raw {
    union {
        struct {
            __half_raw x, y;
        };
        _Float16_2 data;
    };
};
#pragma clang diagnostic pop
#else
typedef struct __half_raw {
    unsigned short x;
} __half_raw;

typedef struct __align__(4) __half2_raw {
    unsigned short x, y;
} __half2_raw;
#endif

#ifdef __cplusplus
#include "numbers/cores.h"

#define LIBHIP_NAME(before, after) before##half##after
#define LIBHIP_TYPE(after) __half##after
#define LIBHIP_CORE libhip::HalfCore
#ifdef __HIP_NO_HALF_CONVERSIONS__
#define LIBHIP_CONVERTS 0
#else
#define LIBHIP_CONVERTS 1
#endif
#ifdef __HIP_NO_HALF_OPERATORS__
#define LIBHIP_HAS_OPERATORS 0
#else
#define LIBHIP_HAS_OPERATORS 1
#endif
#if defined(__HIP_NO_HALF_OPERATORS__) || defined(__HIP_NO_HALF2_OPERATORS__)
#define LIBHIP_PAIR_HAS_OPERATORS 0
#else
#define LIBHIP_PAIR_HAS_OPERATORS 1
#endif
#ifdef __HIP__
/* A constant expression may read only the member of the union that was set. */
#define LIBHIP_CODE_OF(raw) (__builtin_constant_p(raw.x) ? raw.x : libhip::bit_cast<unsigned short>(raw.data))
#define LIBHIP_RAW_OF(code)                                                                                            \
    __half_raw                                                                                                         \
    {                                                                                                                  \
        libhip::bit_cast<_Float16, unsigned short>(+code)                                                              \
    }
#else
#define LIBHIP_CODE_OF(raw) raw.x
#define LIBHIP_RAW_OF(code)                                                                                            \
    __half_raw                                                                                                         \
    {                                                                                                                  \
        code                                                                                                           \
    }
#endif
#define LIBHIP_PAIR_MEMBERS LIBHIP_VECTOR_DATA(_Float16_2, _Float16)
#if LIBHIP_GPU_HAS(global_atomic_fadd_v2f16) && !defined(__gfx908__)
#define LIBHIP_PAIR_ADD_INSTRUCTION(address, addend)                                                                   \
    __builtin_amdgcn_global_atomic_fadd_v2f16((__attribute__((address_space(1))) _Float16_2 *)address,                 \
                                              libhip::bit_cast<_Float16_2>(addend))
#endif
#include "numbers/sixteen_bits.h"

typedef __half half;
typedef __half2 half2;

LIBHIP_ANYWHERE __half2 __half2half2(__half a)
{
    return {a, a};
}

#ifdef __HIP__
/* `addend` plus the products of the halves. If it `saturates`, the result is clamped to [0, 1]. */
LIBHIP_DEVICE float amd_mixed_dot(__half2 a, __half2 b, float addend, bool saturates)
{
#if LIBHIP_GPU_HAS(fdot2)
    float sum = __builtin_amdgcn_fdot2(libhip::bit_cast<_Float16_2>(a), libhip::bit_cast<_Float16_2>(b), addend, false);
#else
    float sum = fmaf(__low2float(a), __low2float(b), fmaf(__high2float(a), __high2float(b), addend));
#endif
    return saturates ? __saturatef(sum) : sum;
}
#endif
#endif

#endif
