// Headers in angle brackets: the standard's, and one that lies beside this file.
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include <cstdio>

#include "common.h"

// This folder is not on the compiler's path, so in_kernels.hip includes the header first.
#ifndef LEAVE_IF
#include <macros.h>
#endif

namespace brackets
{

BUG(return_in_near_header)
{
    LEAVE_IF(!Fixed && threadIdx.x >= 100);
    __syncthreads(); // return_in_near_header
}

// Neither the return of the kernel above nor the one below excuses this barrier.
BUG(guard_beside_returns)
{
    if (Fixed || threadIdx.x < 100) {
        __syncthreads(); // guard_beside_returns
        return;
    }
}

} // namespace brackets

using namespace brackets;
