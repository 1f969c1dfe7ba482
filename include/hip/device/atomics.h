/*
 * Atomics on global and shared memory. Each returns the old value and orders no other access.
 * The plain names are atomic within the device, those that end in _block within the block, and those that end in
 * _system also against the host and other devices.
 */
#pragma once

#include "base.h"

/*
 * Since release 21, clang takes an atomic's memory to be the device's own unless it is told otherwise, and then chooses
 * instructions that do nothing to the host's memory or another GPU's. A program that wants those defines
 * __HIP_ATOMIC_BACKWARD_COMPAT as 0, as with AMD's headers.
 */
#if __has_extension(clang_atomic_attributes) && (!defined(__HIP_ATOMIC_BACKWARD_COMPAT) || __HIP_ATOMIC_BACKWARD_COMPAT)
#define LIBHIP_ON_ANY_MEMORY [[clang::atomic(fine_grained_memory, remote_memory)]]
#else
#define LIBHIP_ON_ANY_MEMORY
#endif

#define LIBHIP_ATOMIC(name, T, operation, scope)                                                                       \
    LIBHIP_YIELDING LIBHIP_DEVICE T name(T *address, T value)                                                          \
    {                                                                                                                  \
        LIBHIP_ON_ANY_MEMORY                                                                                           \
        {                                                                                                              \
            return __hip_atomic_##operation(address, value, __ATOMIC_RELAXED, scope);                                  \
        }                                                                                                              \
    }

#define LIBHIP_ATOMIC_CAS(name, T, scope)                                                                              \
    LIBHIP_YIELDING LIBHIP_DEVICE T name(T *address, T expected, T value)                                              \
    {                                                                                                                  \
        __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope);    \
        return expected;                                                                                               \
    }

/* A subtraction is done as an addition, since PCIe has an atomic add but no atomic subtract. */
#define LIBHIP_NUMBER_ATOMICS(T, suffix, scope)                                                                        \
    LIBHIP_ATOMIC(atomicAdd##suffix, T, fetch_add, scope)                                                              \
    LIBHIP_ATOMIC(atomicExch##suffix, T, exchange, scope)                                                              \
    LIBHIP_ATOMIC_CAS(atomicCAS##suffix, T, scope)                                                                     \
    LIBHIP_YIELDING LIBHIP_DEVICE T atomicSub##suffix(T *address, T value)                                             \
    {                                                                                                                  \
        return atomicAdd##suffix(address, libhip::negated(value));                                                     \
    }

namespace libhip
{
template <class T> LIBHIP_DEVICE T negated(T value)
{
    if (T(0.5) != 0)
        return -value;
    return static_cast<T>(0 - static_cast<unsigned long long>(value));
}

/* Builds an atomic operation from compare-and-swap, which unlike most atomics works on all memory, also across PCIe. */
template <int Scope, class T, class Update> LIBHIP_DEVICE T update_atomically(T *address, Update update)
{
    T old = __hip_atomic_load(address, __ATOMIC_RELAXED, Scope);
    while (!__hip_atomic_compare_exchange_weak(address, &old, update(old), __ATOMIC_RELAXED, __ATOMIC_RELAXED, Scope))
        continue;
    return old;
}
} // namespace libhip

#define LIBHIP_SYSTEM_ATOMIC(name, T, ...)                                                                             \
    LIBHIP_YIELDING LIBHIP_DEVICE T name##_system(T *address, T value)                                                 \
    {                                                                                                                  \
        return libhip::update_atomically<__HIP_MEMORY_SCOPE_SYSTEM>(address,                                           \
                                                                    [value](T old) -> T { return __VA_ARGS__; });      \
    }

#define LIBHIP_LOCAL_ATOMIC(name, T, operation, ...)                                                                   \
    LIBHIP_ATOMIC(name, T, operation, __HIP_MEMORY_SCOPE_AGENT)                                                        \
    LIBHIP_ATOMIC(name##_block, T, operation, __HIP_MEMORY_SCOPE_WORKGROUP)                                            \
    LIBHIP_SYSTEM_ATOMIC(name, T, __VA_ARGS__)

#define LIBHIP_REAL_ATOMICS(T)                                                                                         \
    LIBHIP_NUMBER_ATOMICS(T, , __HIP_MEMORY_SCOPE_AGENT)                                                               \
    LIBHIP_NUMBER_ATOMICS(T, _block, __HIP_MEMORY_SCOPE_WORKGROUP)                                                     \
    LIBHIP_NUMBER_ATOMICS(T, _system, __HIP_MEMORY_SCOPE_SYSTEM)                                                       \
    LIBHIP_LOCAL_ATOMIC(atomicMin, T, fetch_min, __builtin_elementwise_min(old, value))                                \
    LIBHIP_LOCAL_ATOMIC(atomicMax, T, fetch_max, __builtin_elementwise_max(old, value))

#define LIBHIP_INTEGER_ATOMICS(T)                                                                                      \
    LIBHIP_REAL_ATOMICS(T)                                                                                             \
    LIBHIP_LOCAL_ATOMIC(atomicAnd, T, fetch_and, (old & value))                                                        \
    LIBHIP_LOCAL_ATOMIC(atomicOr, T, fetch_or, (old | value))                                                          \
    LIBHIP_LOCAL_ATOMIC(atomicXor, T, fetch_xor, (old ^ value))

LIBHIP_INTEGER_ATOMICS(int)
LIBHIP_INTEGER_ATOMICS(unsigned)
LIBHIP_INTEGER_ATOMICS(long)
LIBHIP_INTEGER_ATOMICS(unsigned long)
LIBHIP_INTEGER_ATOMICS(long long)
LIBHIP_INTEGER_ATOMICS(unsigned long long)
LIBHIP_REAL_ATOMICS(float)
LIBHIP_REAL_ATOMICS(double)
LIBHIP_ATOMIC_CAS(atomicCAS, unsigned short, __HIP_MEMORY_SCOPE_AGENT)
LIBHIP_ATOMIC_CAS(atomicCAS_block, unsigned short, __HIP_MEMORY_SCOPE_WORKGROUP)
LIBHIP_ATOMIC_CAS(atomicCAS_system, unsigned short, __HIP_MEMORY_SCOPE_SYSTEM)

/* atomicInc counts up to `value` and then starts again at 0. atomicDec counts down to 0 and starts again at `value`. */
#define LIBHIP_COUNTER(name, builtin, scope)                                                                           \
    LIBHIP_YIELDING LIBHIP_DEVICE unsigned name(unsigned *address, unsigned value)                                     \
    {                                                                                                                  \
        return builtin(address, value, __ATOMIC_RELAXED, scope);                                                       \
    }

LIBHIP_COUNTER(atomicInc, __builtin_amdgcn_atomic_inc32, "agent")
LIBHIP_COUNTER(atomicDec, __builtin_amdgcn_atomic_dec32, "agent")
LIBHIP_COUNTER(atomicInc_block, __builtin_amdgcn_atomic_inc32, "workgroup")
LIBHIP_COUNTER(atomicDec_block, __builtin_amdgcn_atomic_dec32, "workgroup")
LIBHIP_SYSTEM_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
LIBHIP_SYSTEM_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)

#undef LIBHIP_COUNTER
#undef LIBHIP_INTEGER_ATOMICS
#undef LIBHIP_REAL_ATOMICS
#undef LIBHIP_LOCAL_ATOMIC
#undef LIBHIP_SYSTEM_ATOMIC
#undef LIBHIP_NUMBER_ATOMICS
#undef LIBHIP_ATOMIC_CAS
#undef LIBHIP_ATOMIC
#undef LIBHIP_ON_ANY_MEMORY
