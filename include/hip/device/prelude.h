/*
 * When it compiles HIP, clang wraps <new>, <algorithm> and <complex> in headers that take these names for granted.
 * The compiler's flags include this file first, so that a program may include those before hip_runtime.h.
 */
#pragma once

#if defined(__HIP__) && !defined(__CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__)
#ifndef __host__
#define __host__ __attribute__((host))
#endif
#ifndef __device__
#define __device__ __attribute__((device))
#endif

extern "C" __device__ void *malloc(__SIZE_TYPE__ size);
extern "C" __device__ void free(void *pointer);
#endif
