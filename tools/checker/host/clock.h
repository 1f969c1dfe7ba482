/*
 * Vector clocks. A slot is a sequence of operations that follow each other, such as those of one stream, and it numbers
 * them from 1. A clock holds, for each slot, the last operation that is known to come before.
 *
 * A clock is a tree that changes only while it has one owner, and clocks share the branches in which they agree. So
 * 10,000 streams that each know of all the others do not need 10,000 whole vectors. NULL is the empty clock.
 * clock_get() needs no lock.
 */
#pragma once

#include "checker/base.h"

#define CLOCK_BITS 4
#define CLOCK_WIDTH (1U << CLOCK_BITS)

/* One operation. Tick 0 is none. */
struct moment {
    uint32_t slot;
    uint32_t tick;
};

struct clock {
    uint32_t references;
    uint32_t shift; /* a branch stands for 1 << shift slots; 0 in a leaf */
    uint64_t id;
    uint64_t covered_id; /* of a clock that is known to add nothing to this one, which spares a join the walk */
    union {
        uint32_t ticks[CLOCK_WIDTH];
        struct clock *branches[CLOCK_WIDTH];
    };
};

static inline uint32_t clock_get(const struct clock *clock, uint32_t slot)
{
    if (!clock || slot >> clock->shift >= CLOCK_WIDTH)
        return 0;
    while (clock && clock->shift)
        clock = clock->branches[(slot >> clock->shift) % CLOCK_WIDTH];
    return clock ? clock->ticks[slot % CLOCK_WIDTH] : 0;
}

static inline bool clock_has(const struct clock *clock, struct moment moment)
{
    return clock_get(clock, moment.slot) >= moment.tick;
}

struct clock *clock_hold(struct clock *clock);
void clock_release(struct clock *clock);

/* Each of these puts a new clock in the place of `*clock`, whose reference it takes over. */
void clock_set(struct clock **clock, struct moment moment);
void clock_add(struct clock **clock, struct moment moment); /* only if it is later */
void clock_join(struct clock **clock, struct clock *other);

/* Visits each slot in which `later`, which was made from `earlier` by joins, has a higher tick. */
void clock_each_advance(const struct clock *earlier, const struct clock *later, void (*visit)(struct moment moment));
