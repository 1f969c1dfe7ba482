// The checker reads this file from the program's standard input, so that the test can give it a copy: one that is saved
// in another way, or whose headers it cannot find.
#pragma once

#include "common.h"

// This folder is not on the compiler's path, so in_kernels.hip includes these first.
#ifndef LEAVE_IF
#include <macros.h>
#include <release_fence.h>
#endif

#line 14 "/proc/self/fd/0"
BUG(guard_in_moved_file)
{
    if (Fixed || threadIdx.x < 100)
        __syncthreads();
}

BUG(return_in_far_header)
{
    LEAVE_IF(!Fixed && threadIdx.x >= 100);
    __syncthreads();
}

KERNEL(fence_in_far_header)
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

KERNEL(atomic_in_far_header)
{
    if (blockIdx.x == 0)
        STORE_BLOCK_NUMBER;
    __syncthreads();
    if (blockIdx.x == 1)
        STORE(out, 7, RELAXED, DEVICE);
}
