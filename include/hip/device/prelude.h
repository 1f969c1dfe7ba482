/*
 * The compiler's flags include this file first. With AMD's headers, clang gives every HIP source the attributes, the
 * integer types and the math library before its first line, and programs rely on that. So do clang's wrappers of <new>,
 * <algorithm> and <complex>, which also take malloc and free for granted.
 */
#pragma once

#if defined(__HIP__) && !defined(__CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__)
#include "../api/host_defines.h"

extern "C" __device__ void *malloc(__SIZE_TYPE__ size);
extern "C" __device__ void free(void *pointer);

#include "math.h"

#include <algorithm>
#include <new>
#endif
