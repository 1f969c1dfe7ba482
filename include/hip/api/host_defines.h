/* Where code runs and where data lives. A compiler that is not compiling HIP sees plain host code. */
#pragma once

#include "../hip_common.h"

#include <stdint.h>

#ifdef __HIP_PLATFORM_NVIDIA__
#include <cuda_runtime_api.h>
#elif defined(__HIP__)

/* clang's own HIP wrapper header may have defined these already. */
#ifndef __host__
#define __host__ __attribute__((host))
#endif
#ifndef __device__
#define __device__ __attribute__((device))
#endif
#ifndef __global__
#define __global__ __attribute__((global))
#endif
#ifndef __shared__
#define __shared__ __attribute__((shared))
#endif
#ifndef __constant__
#define __constant__ __attribute__((constant))
#endif
#ifndef __managed__
#define __managed__ __attribute__((managed))
#endif
#if !__has_feature(cuda_noinline_keyword) && !defined(__noinline__)
#define __noinline__ __attribute__((noinline))
#endif

/* __launch_bounds__(most threads in a block[, fewest waves for each SIMD]) */
#ifndef __launch_bounds__
#define LIBHIP_BOUNDS_1(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define LIBHIP_BOUNDS_2(threads, waves) LIBHIP_BOUNDS_1(threads) __attribute__((amdgpu_waves_per_eu(waves)))
#define LIBHIP_BOUNDS_PICK(first, second, macro, ...) macro
#define __launch_bounds__(...) LIBHIP_BOUNDS_PICK(__VA_ARGS__, LIBHIP_BOUNDS_2, LIBHIP_BOUNDS_1, )(__VA_ARGS__)
#endif

#else

/* __noinline__ is left out: the C and C++ libraries use that name inside __attribute__(()). */
#ifndef __host__
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#endif

/* The names that AMD's documentation has in its prototypes. */
typedef int8_t __hip_int8_t;
typedef uint8_t __hip_uint8_t;
typedef int16_t __hip_int16_t;
typedef uint16_t __hip_uint16_t;
typedef int32_t __hip_int32_t;
typedef uint32_t __hip_uint32_t;
typedef int64_t __hip_int64_t;
typedef uint64_t __hip_uint64_t;

#ifndef __forceinline__
#define __forceinline__ inline __attribute__((always_inline))
#endif
#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif
