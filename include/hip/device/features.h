/* What device code may use. Each macro is 0 in host code, which asks hipDeviceProp_t's `arch` instead. */
#pragma once

#include "../hip_common.h"

#ifdef __HIP_DEVICE_COMPILE__
#define LIBHIP_ON_DEVICE 1
#else
#define LIBHIP_ON_DEVICE 0
#endif

#if defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__) ||                        \
    defined(__gfx9_4_generic__)
#ifndef __HIP_NO_IMAGE_SUPPORT
#define __HIP_NO_IMAGE_SUPPORT 1
#endif
#endif

/* Older programs write this in the declaration of dynamic shared memory. */
#define HIP_DYNAMIC_SHARED_ATTRIBUTE

#define __HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_GLOBAL_FLOAT_ATOMIC_EXCH__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_INT32_ATOMICS__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_FLOAT_ATOMIC_EXCH__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_INT64_ATOMICS__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_DOUBLES__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_VOTE__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_BALLOT__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_SHUFFLE__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_FUNNEL_SHIFT__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_THREAD_FENCE_SYSTEM__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_SYNC_THREAD_EXT__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_3DGRID__ LIBHIP_ON_DEVICE
#define __HIP_ARCH_HAS_SURFACE_FUNCS__ 0
#define __HIP_ARCH_HAS_DYNAMIC_PARALLEL__ 0
