/*
 * Floating point in 6 bits, for storage, each number in a byte. It has no infinity and no NaN: what is too large gives
 * the largest number of its sign, and NaN the largest of all. C has the storage types and the enumerators.
 */
#pragma once

#include "hip_fp8.h"

#ifdef __HIP_PLATFORM_NVIDIA__
#include <cuda_fp6.h>

#define __HIP_E3M2 __NV_E3M2
#define __HIP_E2M3 __NV_E2M3

LIBHIP_TINY_STORAGE(fp6)
LIBHIP_TINY_FUNCTIONS(fp6)
LIBHIP_TINY_TYPES(fp6, e3m2)
LIBHIP_TINY_TYPES(fp6, e2m3)
#else

typedef enum __hip_fp6_interpretation_t {
    __HIP_E3M2 = 0,
    __HIP_E2M3 = 1,
} __hip_fp6_interpretation_t;

typedef unsigned char __hip_fp6_storage_t;
typedef unsigned short __hip_fp6x2_storage_t;
typedef unsigned __hip_fp6x4_storage_t;

#ifdef __cplusplus
LIBHIP_TINY_FUNCTIONS(fp6, (__hip_fp6_interpretation_t interpretation, hipRoundMode rounding),
                      (interpretation == __HIP_E3M2 ? libhip::e3m2() : libhip::e2m3()),
                      static_cast<libhip::Rounding>(rounding))
LIBHIP_TINY_TYPES(fp6, e3m2, explicit, _raw, )
LIBHIP_TINY_TYPES(fp6, e2m3, explicit, _raw, )
#endif

#endif
