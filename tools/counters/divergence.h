/* Counts the lanes that an instruction leaves idle, and the branches at which a wave's lanes part. */
#pragma once

#include "counters/table.h"
#include "isa/isa.h"

/* What is remembered of a wave's last instruction. All zeros is a wave that has not started. */
struct wave_history {
    uint64_t pc;
    uint64_t lanes;
    bool is_widened; /* by the compiler, for its own ends, so that the next narrowing is no branch */
};

void divergence_count_step(struct wave_history *history, const struct isa_step *step, struct table *table);
