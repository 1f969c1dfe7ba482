#pragma once

#include <assert.h>

#include "codeobj/codeobj.h"

/* A kernel that is accepted must keep the promises of codeobj.h, on which a launch writes its arguments. */
static inline void check_kernel(const struct co_kernel *kernel)
{
    assert(kernel->explicit_size <= kernel->kernarg_size && kernel->kernarg_size <= CO_MAX_KERNARG_SIZE);
    for (uint32_t i = 0; i < kernel->argument_count; i++)
        assert((uint64_t)kernel->arguments[i].offset + kernel->arguments[i].size <= kernel->explicit_size);
    for (unsigned hidden = 0; hidden < CO_HIDDEN_COUNT; hidden++)
        assert(!(kernel->hidden_mask & (1U << hidden)) || kernel->hidden_offset[hidden] < kernel->kernarg_size);
}
