#include "checker/host/slot.h"

#include <stdio.h>
#include <string.h>

#include "util/macros.h"

#define NO_SLOT UINT32_MAX

struct lane {
    unsigned references;
    uint32_t slot;
};

/* The ticks of a slot that have the same label. */
struct run {
    uint32_t first_tick;
    struct label label;
};

struct slot {
    uint32_t last_tick;
    uint32_t next_unowned;
    struct run *runs;
    size_t run_count, run_capacity;
};

static struct slot *slots;
static size_t slot_count, slot_capacity;
static uint32_t first_unowned = NO_SLOT, last_unowned; /* slots whose lane has gone, oldest first */

struct lane *lane_create(void)
{
    struct lane *lane = new_zeroed(1, sizeof(*lane));

    *lane = (struct lane){1, NO_SLOT};
    return lane;
}

struct lane *lane_hold(struct lane *lane)
{
    if (lane)
        lane->references++;
    return lane;
}

static void disown(uint32_t slot)
{
    slots[slot].next_unowned = NO_SLOT;
    *(first_unowned == NO_SLOT ? &first_unowned : &slots[last_unowned].next_unowned) = slot;
    last_unowned = slot;
}

void lane_release(struct lane *lane)
{
    if (!lane || --lane->references > 0)
        return;
    if (lane->slot != NO_SLOT)
        disown(lane->slot);
    free(lane);
}

static bool can_continue(uint32_t slot, const struct clock *work, const struct clock *host)
{
    struct moment last = {slot, slots[slot].last_tick};

    return last.tick < UINT32_MAX && (clock_has(work, last) || clock_has(host, last));
}

/* A slot's ticks go on rising under its next lane, which is sound for an operation that follows them all. */
static uint32_t take_slot(const struct clock *work, const struct clock *host)
{
    for (int tries = 0; tries < 4 && first_unowned != NO_SLOT; tries++) {
        uint32_t slot = first_unowned;
        first_unowned = slots[slot].next_unowned;
        if (can_continue(slot, work, host))
            return slot;
        disown(slot);
    }
    slots = with_room(slots, slot_count, &slot_capacity, sizeof(*slots));
    slots[slot_count] = (struct slot){0};
    return slot_count++;
}

static bool same_label(const struct label *a, const struct label *b)
{
    return a->call == b->call && a->kernel == b->kernel && a->site.id == b->site.id && a->device == b->device &&
           a->stream_number == b->stream_number && a->node == b->node;
}

static void add_label(struct slot *slot, const struct label *label, uint32_t settled_tick)
{
    if (slot->run_count > 0 && same_label(&slot->runs[slot->run_count - 1].label, label))
        return;

    /* Before the array grows, the labels go of operations that can be in no race any more. */
    size_t old = 0;
    while (slot->run_count == slot->run_capacity && old + 1 < slot->run_count &&
           slot->runs[old + 1].first_tick <= settled_tick)
        old++;
    if (old > slot->run_count / 2) {
        slot->run_count -= old;
        memmove(slot->runs, slot->runs + old, slot->run_count * sizeof(*slot->runs));
    }
    slot->runs = with_room(slot->runs, slot->run_count, &slot->run_capacity, sizeof(*slot->runs));
    slot->runs[slot->run_count++] = (struct run){slot->last_tick, *label};
}

struct moment lane_advance(struct lane *lane, const struct clock *work, const struct clock *host,
                           const struct label *label, const struct clock *settled)
{
    if (lane->slot == NO_SLOT || !can_continue(lane->slot, work, host)) {
        uint32_t taken = take_slot(work, host);
        if (lane->slot != NO_SLOT)
            disown(lane->slot);
        lane->slot = taken;
    }

    struct slot *slot = &slots[lane->slot];
    slot->last_tick++;
    add_label(slot, label, clock_get(settled, lane->slot));
    return (struct moment){lane->slot, slot->last_tick};
}

struct label moment_label(struct moment moment)
{
    const struct slot *slot = &slots[moment.slot];
    size_t low = 0;

    for (size_t high = slot->run_count; high - low > 1;) {
        size_t middle = low + ((high - low) / 2);
        *(slot->runs[middle].first_tick <= moment.tick ? &low : &high) = middle;
    }
    return slot->runs[low].label;
}

void label_place(const struct label *label, struct report_place *place)
{
    static _Thread_local char names[4][32]; /* enough for the places of one report */
    static _Thread_local unsigned turn;

    place->call = label->call;
    place->kernel = label->kernel;
    place->site = label->site;
    place->has_device = true;
    place->device = label->device;
    place->stream = label->stream_number == NULL_STREAM_NUMBER         ? REPORT_STREAM_NULL
                    : label->stream_number == PER_THREAD_STREAM_NUMBER ? REPORT_STREAM_PER_THREAD
                                                                       : REPORT_STREAM_CREATED;
    place->stream_number = label->stream_number;
    if (label->node) {
        char *name = names[turn++ % ARRAY_SIZE(names)];
        snprintf(name, sizeof(names[0]), "node %u of a graph", label->node);
        place->node = name;
    }
}
