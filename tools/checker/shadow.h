/*
 * What is known about each byte of an allocation: whether it has been written, and which operation of each stream
 * used it last. Only the functions that make and free a shadow need the lock.
 */
#pragma once

#include "checker/allocation.h"
#include "checker/order.h"

enum use {
    USE_READ,
    USE_WRITE,
    USE_ATOMIC,
    USE_COUNT,
};

/*
 * The uses of one allocation by one slot. A stream runs in order, so its last use of a byte stands for all before it.
 * A cell covers 4 bytes: the tick of the last use, shifted left by 4, and a bit for each byte that it used.
 */
struct trail {
    struct trail *next;
    uint32_t slot;
    _Atomic uint32_t last_tick;
    struct plane {
        _Atomic(uint32_t *) cells;
        _Atomic uint64_t start, end; /* no use lies outside these offsets */
    } planes[USE_COUNT];
};

/* A use by another operation, which nothing orders with ours. */
struct conflict {
    uint32_t slot;
    uint32_t tick;
    enum use use;
    uint64_t offset;
};

/* Takes a conflict, and says whether to look for more. */
typedef bool conflict_handler(const struct conflict *conflict, void *context);

void shadow_track_writes(struct allocation *allocation);
void shadow_free(struct allocation *allocation);

void shadow_mark_written(const struct allocation *allocation, uint64_t offset, uint64_t size);
/* Whole words only: a byte at either edge keeps its state. */
void shadow_mark_unwritten(const struct allocation *allocation, uint64_t offset, uint64_t size);
bool shadow_any_written(const struct allocation *allocation, uint64_t offset, uint64_t size);
bool shadow_all_written(const struct allocation *allocation, uint64_t offset, uint64_t size);

/* The trail that `operation` leaves. */
struct trail *trail_open(struct allocation *allocation, const struct operation *operation);
/* Widens the plane to the offsets [start, end), which must be done before they are recorded. */
uint32_t *trail_cells(const struct allocation *allocation, struct trail *trail, enum use use, uint64_t start,
                      uint64_t end);
void trail_record(uint32_t *cells, uint32_t tick, uint64_t offset, uint64_t size);

/* A quick test: false if no unordered operation has made one of `uses`, a mask, within the offsets [start, end). */
bool trails_may_conflict(const struct allocation *allocation, const struct operation *operation, unsigned uses,
                         uint64_t start, uint64_t end);
/* Passes on the first conflict of each slot and use. False if the handler has had enough. */
bool trails_find_conflicts(const struct allocation *allocation, const struct operation *operation, unsigned uses,
                           uint64_t offset, uint64_t size, conflict_handler *handler, void *context);

/* The uses that `use` conflicts with, as a mask. */
static inline unsigned conflicting_uses(enum use use)
{
    unsigned all = (1U << USE_COUNT) - 1;

    return use == USE_WRITE ? all : all & ~(1U << use);
}
