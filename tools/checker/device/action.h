/*
 * Tells what an access does from its instruction and from what the wave did before. Compilers give an atomic store, and
 * within a block an atomic load too, the same instruction as an ordinary one on most targets.
 */
#pragma once

#include "checker/device/kernel.h"

/* Sets the visit's site and action. */
void action_classify(struct visit *visit);

/* The part of that which is left to do for a load of [start, end) that is known to be one of data. */
static inline void action_note_load(struct wave_state *wave, const struct isa_access *access, uint64_t start,
                                    uint64_t end)
{
    wave->recent_loads[wave->next_load++ % RECENT_ACCESSES] = (struct recent_load){
        .pc = access->location->pc,
        .start = start,
        .end = end,
        .lanes = access->flags & ISA_ACCESS_SCALAR ? 0 : access->lanes,
        .barriers = wave->barriers,
    };
    wave->update_pc = 0;
    wave->has_peeked = false;
}

/* See spelling.h. */
unsigned action_spelling(const struct visit *visit);

/* Takes a second look at an ordinary load that is about to be reported. If it polls, that becomes its action. */
bool action_turns_out_to_poll(struct visit *visit);

/* Whether a store follows a load of the same address by the same lanes so closely that it is `*p += 1` or the like. */
bool action_updates_what_it_loaded(const struct visit *visit);
