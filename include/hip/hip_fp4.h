/*
 * Floating point in 4 bits, for storage, two numbers to a byte. It has no infinity and no NaN: what is too large gives
 * 6 or -6, and NaN gives 6. C has the storage types and the enumerators.
 */
#pragma once

#include "hip_fp8.h"

#ifdef __HIP_PLATFORM_NVIDIA__
#include <cuda_fp4.h>

#define __HIP_E2M1 __NV_E2M1

LIBHIP_TINY_STORAGE(fp4)
LIBHIP_TINY_FUNCTIONS(fp4)
LIBHIP_TINY_TYPES(fp4, e2m1)
#else

typedef enum __hip_fp4_interpretation_t {
    __HIP_E2M1 = 0,
} __hip_fp4_interpretation_t;

typedef unsigned char __hip_fp4_storage_t;
typedef unsigned char __hip_fp4x2_storage_t;
typedef unsigned short __hip_fp4x4_storage_t;

#ifdef __cplusplus
LIBHIP_TINY_FUNCTIONS(fp4, (__hip_fp4_interpretation_t interpretation, hipRoundMode rounding),
                      ((void)interpretation, libhip::e2m1()), static_cast<libhip::Rounding>(rounding))
LIBHIP_TINY_TYPES(fp4, e2m1, explicit, _raw, )
#endif

#endif
