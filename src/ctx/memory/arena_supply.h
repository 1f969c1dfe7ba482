/* Puts memory behind the chunks that a launch wants. The caller holds `arena_lock`. */
#pragma once

#include "ctx/memory/arena.h"

/* Both back all the wanted chunks of a claimed arena, or none. The first uses only idle memory. */
bool arena_supply_now(struct arena *arena);
/*
 * The second, for a full device, has memory handed over from arenas that are still in use, once that work has ended.
 * The arena's uses then include the handover. hipErrorNotReady means that a later try may succeed. Logs nothing.
 */
hipError_t arena_supply_in_turn(struct arena *arena, uint64_t stream);
