/* Fences, the block's barriers, and clocks. */
#pragma once

#include "atomics.h"
#include "warp.h"

LIBHIP_DEVICE void __threadfence_block()
{
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}

LIBHIP_DEVICE void __threadfence()
{
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}

LIBHIP_DEVICE void __threadfence_system()
{
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}

LIBHIP_DEVICE void __syncthreads()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/* A barrier that also counts the threads whose predicate is not 0. It takes 4 bytes of shared memory. */
LIBHIP_DEVICE int __syncthreads_count(int predicate)
{
    __shared__ int total;
    int votes = __builtin_popcountll(__ballot(predicate));
    bool speaks_for_warp = libhip::is_first_active_lane();

    /* Every warp clears the total, since the first warp may already have left the kernel. */
    if (speaks_for_warp)
        atomicExch_block(&total, 0);
    __syncthreads();
    if (speaks_for_warp)
        atomicAdd_block(&total, votes);
    __syncthreads();
    int result = total;
    __syncthreads();
    return result;
}

LIBHIP_DEVICE int __syncthreads_and(int predicate)
{
    return __syncthreads_count(!predicate) == 0;
}

LIBHIP_DEVICE int __syncthreads_or(int predicate)
{
    return __syncthreads_count(predicate) != 0;
}

/*
 * Counts the shader's cycles. gfx11 has 20 bits of that count only, so a longer wait would never end. There the count
 * is made from the 100 MHz clock, for a shader that runs at 2.5 GHz.
 */
LIBHIP_DEVICE long long clock64()
{
#ifdef __GFX11__
    return static_cast<long long>(25 * __builtin_readsteadycounter());
#else
    return static_cast<long long>(__builtin_readcyclecounter());
#endif
}

LIBHIP_DEVICE long long clock()
{
    return clock64();
}

LIBHIP_DEVICE long long __clock64()
{
    return clock64();
}

LIBHIP_DEVICE long long __clock()
{
    return clock64();
}

/* Counts at the constant rate that hipDeviceAttributeWallClockRate gives. */
LIBHIP_DEVICE long long wall_clock64()
{
    return static_cast<long long>(__builtin_readsteadycounter());
}
