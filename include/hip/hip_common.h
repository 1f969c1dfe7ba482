/*
 * Chooses the platform. Afterwards exactly one of __HIP_PLATFORM_AMD__ and __HIP_PLATFORM_NVIDIA__ is defined, along
 * with its spelling of 2016.
 */
#pragma once

#if (defined(__HIP_PLATFORM_AMD__) || defined(__HIP_PLATFORM_HCC__)) &&                                                \
    (defined(__HIP_PLATFORM_NVIDIA__) || defined(__HIP_PLATFORM_NVCC__))
#error                                                                                                                 \
    "Both HIP platforms are named: define __HIP_PLATFORM_AMD__ (or _HCC__) or __HIP_PLATFORM_NVIDIA__ (or _NVCC__), not both"
#endif

#if defined(__HIP_PLATFORM_NVIDIA__) || defined(__HIP_PLATFORM_NVCC__) ||                                              \
    (!defined(__HIP_PLATFORM_AMD__) && !defined(__HIP_PLATFORM_HCC__) &&                                               \
     (defined(__NVCC__) || (defined(__CUDA__) && !defined(__HIP__))))
#ifndef __HIP_PLATFORM_NVIDIA__
#define __HIP_PLATFORM_NVIDIA__ 1
#endif
#ifndef __HIP_PLATFORM_NVCC__
#define __HIP_PLATFORM_NVCC__ 1
#endif
#else
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif
#ifndef __HIP_PLATFORM_HCC__
#define __HIP_PLATFORM_HCC__ 1
#endif
#endif

/* Tells a program that these are libhip's headers. */
#define LIBHIP_HEADERS 1

#if defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define __HIP_DEVICE_COMPILE__ 1
#endif

#if defined(__CUDACC__) && !defined(__HIPCC__)
#define __HIPCC__ 1
#endif

#if defined(__HIP__) && defined(__HIP_PLATFORM_AMD__)
#define __HIP_CLANG_ONLY__ 1
#else
#define __HIP_CLANG_ONLY__ 0
#endif

/* rocThrust undefines its own attributes unless it sees this guard of AMD's, which says that HIP's are defined. */
#ifdef __HIP_PLATFORM_AMD__
#define HIP_INCLUDE_HIP_AMD_DETAIL_HOST_DEFINES_H
#endif

#define HIP_PUBLIC_API __attribute__((visibility("default")))
#define HIP_INTERNAL_EXPORTED_API HIP_PUBLIC_API
#ifndef HIP_DEPRECATED
#define HIP_DEPRECATED(message) __attribute__((deprecated(message)))
#endif
#define HIP_DEPRECATED_MSG "HIP has deprecated this function"

#ifdef __cplusplus
#define LIBHIP_BEGIN_DECLS                                                                                             \
    extern "C" {                                                                                                       \
    _Pragma("GCC visibility push(default)")
#define LIBHIP_END_DECLS                                                                                               \
    _Pragma("GCC visibility pop")                                                                                      \
    }
/* The value of an argument that C++ callers may leave out. */
#define LIBHIP_DEFAULT(value) = value
#else
#define LIBHIP_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define LIBHIP_END_DECLS _Pragma("GCC visibility pop")
#define LIBHIP_DEFAULT(value)
#endif
