/*
 * Vector clocks. Each stream that does work has a slot, and numbers its operations there from 1. A clock holds, for
 * each slot, the last operation that is known to come before. A zeroed clock is empty.
 */
#pragma once

#include "checker/base.h"

struct clock {
    uint32_t *ticks;
    uint32_t count;
};

static inline uint32_t clock_get(const struct clock *clock, uint32_t slot)
{
    return slot < clock->count ? clock->ticks[slot] : 0;
}

void clock_set(struct clock *clock, uint32_t slot, uint32_t tick);
void clock_join(struct clock *clock, const struct clock *other);
/* Whether `clock` knows of all that `other` does. */
bool clock_covers(const struct clock *clock, const struct clock *other);
void clock_clear(struct clock *clock);
