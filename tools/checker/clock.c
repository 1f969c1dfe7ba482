#include "checker/clock.h"

#include <string.h>

static void widen(struct clock *clock, uint32_t count)
{
    if (count <= clock->count)
        return;

    uint32_t *ticks = new_zeroed(count, sizeof(*ticks));
    if (clock->ticks)
        memcpy(ticks, clock->ticks, clock->count * sizeof(*ticks));
    free(clock->ticks);
    *clock = (struct clock){ticks, count};
}

void clock_set(struct clock *clock, uint32_t slot, uint32_t tick)
{
    widen(clock, slot + 1);
    clock->ticks[slot] = tick;
}

void clock_join(struct clock *clock, const struct clock *other)
{
    widen(clock, other->count);
    for (uint32_t slot = 0; slot < other->count; slot++)
        clock->ticks[slot] = larger(clock->ticks[slot], other->ticks[slot]);
}

bool clock_covers(const struct clock *clock, const struct clock *other)
{
    for (uint32_t slot = 0; slot < other->count; slot++)
        if (other->ticks[slot] > clock_get(clock, slot))
            return false;
    return true;
}

void clock_clear(struct clock *clock)
{
    free(clock->ticks);
    *clock = (struct clock){0};
}
