/* Where code runs and where data lives. A compiler that is not compiling HIP sees plain host code. */
#pragma once

#include "../hip_common.h"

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

#ifndef __forceinline__
#define __forceinline__ inline __attribute__((always_inline))
#endif
#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif
