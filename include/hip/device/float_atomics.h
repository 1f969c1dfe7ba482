/*
 * Floating-point atomics whose method the program chooses, whatever -munsafe-fp-atomics says.
 * The unsafe ones use the GPU's instruction where there is one. It does nothing to fine-grained memory, such as the
 * host's, and may flush denormals. The safe ones are made of compare-and-swap, and work on all memory.
 */
#pragma once

#include "atomics.h"

#define LIBHIP_SAFE_ATOMIC(name, T, ...)                                                                               \
    LIBHIP_DEVICE T safeAtomic##name(T *address, T value)                                                              \
    {                                                                                                                  \
        return libhip::update_atomically<__HIP_MEMORY_SCOPE_AGENT>(address, [value](T old) { return __VA_ARGS__; });   \
    }
#define LIBHIP_SAFE_ATOMICS(T)                                                                                         \
    LIBHIP_SAFE_ATOMIC(Add, T, old + value)                                                                            \
    LIBHIP_SAFE_ATOMIC(Min, T, __builtin_elementwise_min(old, value))                                                  \
    LIBHIP_SAFE_ATOMIC(Max, T, __builtin_elementwise_max(old, value))
LIBHIP_SAFE_ATOMICS(float)
LIBHIP_SAFE_ATOMICS(double)

#define LIBHIP_UNSAFE_ATOMIC(name, T, ...)                                                                             \
    LIBHIP_DEVICE T unsafeAtomic##name(T *address, T value)                                                            \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }

#if LIBHIP_GPU_HAS(global_atomic_fadd_f32) && !defined(__gfx908__)
LIBHIP_UNSAFE_ATOMIC(Add, float,
                     __builtin_amdgcn_is_shared((const __attribute__((address_space(0))) void *)address)
                         ? __hip_atomic_fetch_add((__attribute__((address_space(3))) float *)address, value,
                                                  __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP)
                         : __builtin_amdgcn_global_atomic_fadd_f32((__attribute__((address_space(1))) float *)address,
                                                                   value))
#else
LIBHIP_UNSAFE_ATOMIC(Add, float, atomicAdd(address, value))
#endif
LIBHIP_UNSAFE_ATOMIC(Min, float, atomicMin(address, value))
LIBHIP_UNSAFE_ATOMIC(Max, float, atomicMax(address, value))

#if LIBHIP_GPU_HAS(flat_atomic_fadd_f64)
LIBHIP_UNSAFE_ATOMIC(Add, double,
                     __builtin_amdgcn_flat_atomic_fadd_f64((__attribute__((address_space(0))) double *)address, value))
LIBHIP_UNSAFE_ATOMIC(Min, double,
                     __builtin_amdgcn_flat_atomic_fmin_f64((__attribute__((address_space(0))) double *)address, value))
LIBHIP_UNSAFE_ATOMIC(Max, double,
                     __builtin_amdgcn_flat_atomic_fmax_f64((__attribute__((address_space(0))) double *)address, value))
#else
LIBHIP_UNSAFE_ATOMIC(Add, double, atomicAdd(address, value))
LIBHIP_UNSAFE_ATOMIC(Min, double, atomicMin(address, value))
LIBHIP_UNSAFE_ATOMIC(Max, double, atomicMax(address, value))
#endif

LIBHIP_DEVICE void atomicAddNoRet(float *address, float value)
{
    atomicAdd(address, value);
}

#undef LIBHIP_UNSAFE_ATOMIC
#undef LIBHIP_SAFE_ATOMICS
#undef LIBHIP_SAFE_ATOMIC
