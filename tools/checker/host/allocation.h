/* The program's allocations, by address. Freed ones stay for a while, so that their use can be named. */
#pragma once

#include <stdatomic.h>

#include "checker/base.h"
#include "checker/report/report.h"
#include "util/list.h"

/* Fresh device memory is filled with this word, a NaN as a float and as half of a double. */
#define POISON 0xfff5c3a7U

enum allocation_kind {
    /* The program frees these, so one that is left at exit is a leak. */
    ALLOCATION_DEVICE,
    ALLOCATION_POOL,
    ALLOCATION_PINNED,
    ALLOCATION_MANAGED,

    ALLOCATION_VARIABLE,
    ALLOCATION_MANAGED_VARIABLE,
    ALLOCATION_REGISTERED,

    /* Memory of these kinds may go on past the part that the checker knows. */
    ALLOCATION_MAPPED, /* of another process or API, or of hipMemMap */
    ALLOCATION_ARRAY,
    ALLOCATION_SIGNAL,
    ALLOCATION_PAGEABLE,
};

struct allocation;
struct trail_page;
struct watch;
struct written;

/* Addresses [start, end) that are all of one allocation or its slack, or all of none. */
struct location {
    uint64_t start;
    uint64_t end;
    struct allocation *allocation;
    uint64_t base; /* the address of the allocation's first byte. Slack may lie before it */
};

struct allocation {
    /* Fixed once it is in the table. */
    uint64_t base;
    uint64_t size;
    uint64_t extent;    /* the size and the slack after it, which is mapped and is nobody's */
    uint64_t host_base; /* the host's address for it, which differs for registered memory */
    uint64_t pitch;     /* of an allocation of rows, or 0 */
    uint64_t row_bytes;
    enum allocation_kind kind;
    bool host_visible; /* the program may load and store it */
    int device;
    const char *name; /* of the function that made it, or of the variable */
    struct host_site made_at;
    uint64_t serial;

    /* The shadows. They last as long as a reference does. */
    struct written *written; /* NULL where unwritten memory is not tracked */
    _Atomic(_Atomic(struct trail_page *) *) trail;
    struct watch *watch; /* NULL where the host's accesses are not seen */

    bool shared;            /* writes that the checker does not see may have defined any of it */
    bool exported;          /* to another process or API */
    bool hidden_from_host;  /* its pages are protected, so that the host's accesses fault */
    bool may_be_empty_list; /* see device/empty_list.h */
    atomic_bool dead;       /* its free has taken effect */
    uint64_t freed_serial;  /* of the call that freed it, or 0 */
    const char *freed_by;
    struct host_site freed_at;
    bool reserved;  /* the checker keeps its addresses from being used again */
    unsigned users; /* references that need the shadows */
    bool listed;
    struct location views[2]; /* its entries in the table: at `base`, and at a `host_base` that differs */
    struct list link;         /* among the dead, or among the displaced */
};

/* What the parts that keep shadows must do. */
struct allocation_hooks {
    void (*gone)(struct allocation *allocation);    /* its memory is about to go. It may be called twice */
    void (*discard)(struct allocation *allocation); /* its shadows are not needed any more. It may be called twice */
};

void allocation_set_hooks(const struct allocation_hooks *given);

/* Copies `model` into the table, in place of whatever it overlaps. */
struct allocation *allocation_add(const struct allocation *model);
/* The memory has gone, or has a new owner whom the checker does not follow. */
void allocations_forget(uint64_t base, uint64_t size);
void allocations_forget_device(int device);

/*
 * Finds `address` as an operation with this serial would: a pool hands an address out again while earlier work on it is
 * still to run. Gives whether it has an allocation; if not, the location is the gap between two.
 */
bool allocation_locate(uint64_t address, uint64_t serial, struct location *location);
/* The same for a call that is being made now. NULL if there is none. */
struct allocation *allocation_find(uint64_t address);
/* The one that an unmapped address most likely ran off, or NULL. */
struct allocation *allocation_nearest(uint64_t address);
/*
 * Stands for all the pageable memory in a large, aligned part of the address space. It is in no table, and lasts for
 * ever. NULL if it has not been made yet, unless `makes`.
 */
struct allocation *allocation_for_pageable(uint64_t address, bool makes);
/* `visit` may not change the table. */
void allocations_visit(void (*visit)(struct allocation *allocation));

void allocation_hold(struct allocation *allocation);
void allocation_release(struct allocation *allocation);

void allocation_free_called(struct allocation *allocation, const char *function, struct host_site site);
/* The free takes effect. The caller holds a reference. */
void allocation_kill(struct allocation *allocation);

/* These describe an allocation, and an access to it or near it, for a report. The second takes NULL too. */
void allocation_memory(const struct allocation *allocation, struct report_memory *memory);
void allocation_memory_at(const struct allocation *allocation, uint64_t address, uint64_t size,
                          struct report_memory *memory);

static inline bool allocation_is_bounded(const struct allocation *allocation)
{
    return allocation->kind < ALLOCATION_MAPPED;
}
