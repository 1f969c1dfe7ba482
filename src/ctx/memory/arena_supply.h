/* Puts memory behind the chunks that a launch wants. The caller holds `arena_lock`. */
#pragma once

#include "ctx/memory/arena.h"

/* Backs all the wanted chunks of a claimed arena, or none, with memory that is idle now. */
bool arena_supply_now(struct arena *arena);
/*
 * The same on a full device: arenas that are still in use hand their memory over once their work has ended, and the
 * arena's uses then include that handover. hipErrorNotReady means that a later try may succeed. Logs nothing.
 */
hipError_t arena_supply_in_turn(struct arena *arena, uint64_t stream);
