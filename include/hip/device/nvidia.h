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
 */
LIBHIP_DEVICE unsigned long long libhip_ballot(int predicate)
{
    return __ballot_sync(__activemask(), predicate);
}

LIBHIP_DEVICE int libhip_any(int predicate)
{
    return __any_sync(__activemask(), predicate);
}

LIBHIP_DEVICE int libhip_all(int predicate)
{
    return __all_sync(__activemask(), predicate);
}

#define LIBHIP_SHUFFLE(name, Selector)                                                                                 \
    template <class T> LIBHIP_DEVICE T libhip_##name(T value, Selector selector, int width = 32)                       \
    {                                                                                                                  \
        return __##name##_sync(__activemask(), value, selector, width);                                                \
    }

LIBHIP_SHUFFLE(shfl, int)
LIBHIP_SHUFFLE(shfl_up, unsigned)
LIBHIP_SHUFFLE(shfl_down, unsigned)
LIBHIP_SHUFFLE(shfl_xor, int)

#undef LIBHIP_SHUFFLE

/*
 * CUDA's headers still declare the old names, so macros lead them to our functions. CUDA's C++ library also has a class
 * __any, which works under the new name too, and a template __all, which a macro with parameters leaves alone.
 */
#define __ballot libhip_ballot
#define __any libhip_any
#define __all(predicate) libhip_all(predicate)
#define __shfl libhip_shfl
#define __shfl_up libhip_shfl_up
#define __shfl_down libhip_shfl_down
#define __shfl_xor libhip_shfl_xor
