// What the kernels of in_kernels.hip share.
#pragma once

#include <hip/hip_runtime.h>

// `out` is zeroed, and is copied to the host afterwards. Nothing has been written to `fresh`.
#define KERNEL(name) __global__ void name([[maybe_unused]] int *out, [[maybe_unused]] int *fresh)
#define BUG(name) template <bool Fixed> KERNEL(name)

#ifdef __HIP_PLATFORM_NVIDIA__
#define BLOCK __NV_THREAD_SCOPE_BLOCK
#define DEVICE __NV_THREAD_SCOPE_DEVICE
#define LOAD(word, order, scope) __nv_atomic_load_n(word, __NV_ATOMIC_##order, scope)
#define STORE(word, value, order, scope) __nv_atomic_store_n(word, value, __NV_ATOMIC_##order, scope)
#else
#define BLOCK __HIP_MEMORY_SCOPE_WORKGROUP
#define DEVICE __HIP_MEMORY_SCOPE_AGENT
#define LOAD(word, order, scope) __hip_atomic_load(word, __ATOMIC_##order, scope)
#define STORE(word, value, order, scope) __hip_atomic_store(word, value, __ATOMIC_##order, scope)
#endif

#define LOAD_ACQUIRE(flag, scope) LOAD(flag, ACQUIRE, scope)
#define STORE_RELEASE(flag, value, scope) STORE(flag, value, RELEASE, scope)
