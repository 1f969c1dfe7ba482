// A fence of which nothing may be left in the code. Where a source has one, the checker cannot say that one is missing.
#pragma once

#include "common.h"

#ifdef __HIP_PLATFORM_NVIDIA__
#define RELEASE_TO_DEVICE() __threadfence()
#else
#define RELEASE_TO_DEVICE() __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent")
#endif

KERNEL(fence_that_only_releases)
{
    if (blockIdx.x == 0) {
        static_cast<volatile int *>(fresh)[threadIdx.x] = 1;
        __syncthreads();
        RELEASE_TO_DEVICE();
        if (threadIdx.x == 0)
            atomicExch(out, 1);
    } else {
        while (LOAD_ACQUIRE(out, DEVICE) == 0) {
        }
        out[64 + threadIdx.x] = fresh[threadIdx.x];
    }
}
