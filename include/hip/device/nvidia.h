/* What the kernel language adds to CUDA's: the warp functions without a mask, which CUDA has dropped. */
#pragma once

#include "base.h"

LIBHIP_DEVICE unsigned __lane_id()
{
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

LIBHIP_DEVICE long long wall_clock64()
{
    long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

/*
 * As on AMD's GPUs, the lanes that are active take part. NVIDIA's do not promise that lanes meet again after a
 * branch: where all of them must take part, call __syncwarp() first or use a _sync form.
 * These are macros because CUDA's headers still declare some of the names.
 */
#define __ballot(predicate) static_cast<unsigned long long>(__ballot_sync(__activemask(), predicate))
#define __any(predicate) __any_sync(__activemask(), predicate)
#define __all(predicate) __all_sync(__activemask(), predicate)
#define __shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(__activemask(), __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(__activemask(), __VA_ARGS__)
