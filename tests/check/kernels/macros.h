// Macros that hide what a kernel does from its own text.
#pragma once

#include "common.h"

#define STORE_BLOCK_NUMBER STORE(out, blockIdx.x + 1, RELAXED, DEVICE)
#define LEAVE_IF(condition)                                                                                            \
    if (condition)                                                                                                     \
    return
