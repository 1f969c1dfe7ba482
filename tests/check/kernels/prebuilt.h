// A kernel whose source the checker cannot find, as with a library that was built elsewhere.
#pragma once

#include "common.h"

#line 1 "/absent/library.hip"
BUG(library_stores_absent_lane)
{
    if (threadIdx.x < 16)
        out[threadIdx.x] = __shfl_xor_sync(0xffff, threadIdx.x, Fixed ? 8 : 16);
}
