/* The program's allocations, by address. Freed ones stay for a while, so that their use can be named. */
#pragma once

#include <stdatomic.h>

#include "checker/base.h"
#include "checker/report/host_site.h"

/* Fresh device memory is filled with this word, a NaN as a float and as half of a double. */
#define POISON 0xfff5c3a7U

enum allocation_kind {
    ALLOCATION_DEVICE,
    ALLOCATION_POOL,
    ALLOCATION_PINNED,
    ALLOCATION_MANAGED,
    ALLOCATION_VARIABLE,
    ALLOCATION_REGISTERED,
    ALLOCATION_MAPPED, /* of another process, or of hipMemMap */
};

struct trail;

struct allocation {
    /* Fixed once it is in the table. */
    uint64_t base;
    uint64_t size;
    uint64_t extent;    /* the size and the slack after it, which is mapped and is nobody's */
    uint64_t host_base; /* of registered memory, which the host knows by another address */
    enum allocation_kind kind;
    int device;
    const char *name; /* of the function that made it, or of the variable */
    struct host_site made_at;
    uint64_t serial;

    /* The shadows. They last as long as a reference does. */
    uint8_t *written; /* NULL where unwritten memory is not tracked */
    _Atomic(struct trail *) trails;

    atomic_bool dead;      /* its free has taken effect */
    uint64_t freed_serial; /* of the call that freed it, or 0 */
    const char *freed_by;
    struct host_site freed_at;
    bool reserved;  /* we keep its addresses from being used again */
    unsigned users; /* references that need the shadows */
    bool listed;
};

/* The addresses [start, end) that lie between allocations. */
struct gap {
    uint64_t start;
    uint64_t end;
};

/* Copies `model` into the table, in place of whatever it overlaps. */
struct allocation *allocation_add(const struct allocation *model);
/* The memory has gone, or has a new owner whom we do not follow. */
void allocations_forget(uint64_t base, uint64_t size);
void allocations_forget_device(int device);

/*
 * The allocation whose extent holds `address`, as an operation with this serial would find it: a pool hands an address
 * out again while earlier work on it is still to run. NULL if there is none, and then `gap`, if given, is filled.
 */
struct allocation *allocation_find(uint64_t address, uint64_t serial, struct gap *gap);
struct allocation *allocation_find_registered(uint64_t host_address);
/* The one that an unmapped address most likely ran off, or NULL. */
struct allocation *allocation_nearest(uint64_t address);

void allocation_hold(struct allocation *allocation);
void allocation_release(struct allocation *allocation);

void allocation_free_called(struct allocation *allocation, const char *function, const struct host_site *site);
/* The free takes effect. The caller holds a reference. */
void allocation_kill(struct allocation *allocation);

size_t allocation_count(void);
const struct allocation *allocation_at(size_t index);

/* Memory of the last two kinds may go on past the part that we know. */
static inline bool allocation_is_bounded(const struct allocation *allocation)
{
    return allocation->kind < ALLOCATION_REGISTERED;
}
