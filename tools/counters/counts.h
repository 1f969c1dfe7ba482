/* What is counted for each instruction, source line and kernel. docs/counters.md defines each count. */
#pragma once

#include <stdint.h>

/* COUNT(name): the name is also the key in JSON. */
#define FOR_EACH_COUNT(COUNT)                                                                                          \
    COUNT(instructions)                                                                                                \
    COUNT(lane_slots)                                                                                                  \
    COUNT(idle_lanes)                                                                                                  \
    COUNT(divergent_branches)                                                                                          \
    COUNT(global_accesses)                                                                                             \
    COUNT(cache_lines)                                                                                                 \
    COUNT(extra_cache_lines)                                                                                           \
    COUNT(shared_accesses)                                                                                             \
    COUNT(bank_conflicts)                                                                                              \
    COUNT(scratch_bytes)

struct counts {
#define DECLARE(name) uint64_t name;
    FOR_EACH_COUNT(DECLARE)
#undef DECLARE
};

static inline void counts_add(struct counts *sum, const struct counts *more)
{
#define ADD(name) sum->name += more->name;
    FOR_EACH_COUNT(ADD)
#undef ADD
}
