/* How each family of GPUs serves memory and hands out registers. docs/counters.md says where each figure is from. */
#pragma once

#include "base/chips.h"

#define MAX_BANKS 64

struct rules {
    uint32_t first_version; /* as in struct chip. The rules hold up to the next row's. */
    unsigned cache_line_bytes;
    unsigned banks;
    /* A read of 16 bytes serves lanes in a mixed order. For each four lanes of 32, this is the step that serves them.
     */
    uint8_t wide_read_steps[8];
    unsigned shared_granule;   /* shared memory is handed out in multiples of this many bytes */
    unsigned scalar_registers; /* of one SIMD. 0 where each wave has its own. */
};

const struct rules *rules_of_chip(const struct chip *chip);
