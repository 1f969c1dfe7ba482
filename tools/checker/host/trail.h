/*
 * Which operations have used which bytes of an allocation. A use that a later one stands for is dropped, so the memory
 * follows the size of the data and not the number of streams. Nothing here needs the lock but trail_free().
 */
#pragma once

#include "checker/host/allocation.h"
#include "checker/host/order.h"

enum use {
    USE_READ,
    USE_WRITE,
    USE_ATOMIC,
    USE_COUNT,
};

#define EVERY_USE ((1U << USE_COUNT) - 1)
#define EVERY_WRITE (1U << USE_WRITE | 1U << USE_ATOMIC)

/* One way in which a started operation uses memory. */
struct mark {
    struct operation *operation;
    enum use use;
    uint64_t pc;  /* of a kernel's instruction, or 0 */
    bool signals; /* a write that may be a flag for the host: atomic, volatile, after a release, or a stream's */
};

/* Another operation's use of the same bytes. */
struct conflict {
    struct moment moment;
    enum use use;
    uint64_t offset;
    uint64_t pc;
    bool signals;
    bool is_word; /* it used at most 8 bytes of that page */
};

/* Takes a conflict, and says whether to look for more. */
typedef bool conflict_handler(const struct conflict *conflict, void *context);

/* Each records a use, and gives whether an operation that nothing orders with it has made a conflicting one. */
bool trail_record(struct allocation *allocation, const struct mark *mark, uint64_t offset, uint64_t size);
/* `size` bytes at each address that `lanes` selects. `base` is the address of the allocation's first byte. */
bool trail_record_lanes(struct allocation *allocation, const struct mark *mark, const uint64_t *addresses,
                        uint64_t lanes, uint64_t base, uint64_t size);

/*
 * Passes on the `uses`, a mask, that overlap a range and that `operation` does not follow, the latest first in each
 * page. Without an operation it passes on all. False if the handler has had enough. The handler may take the lock.
 */
bool trail_find(const struct allocation *allocation, const struct operation *operation, unsigned uses, uint64_t offset,
                uint64_t size, conflict_handler *handler, void *context);

/*
 * The operation has heard the atomic updates at `offset`. Its own stands for those that it follows, which are dropped:
 * otherwise each of the streams that share a counter would hear all the others.
 */
void trail_drop_followed(const struct allocation *allocation, const struct operation *operation, uint64_t offset);

/* Files a race of `size` bytes, unless an order turns up. It takes the lock itself, unless the thread has it. */
void trail_report(const struct allocation *allocation, const struct mark *mark, const struct report_place *place,
                  const struct conflict *conflict, uint64_t size);

/* `hook` is called when a mark first writes to a page that the host can read. It may take the lock. */
void trail_on_visible_write(void (*hook)(struct allocation *allocation, const struct mark *mark, uint64_t offset));

void trail_free(struct allocation *allocation);

/* The uses that `use` conflicts with, as a mask. */
static inline unsigned conflicting_uses(enum use use)
{
    return use == USE_WRITE ? EVERY_USE : EVERY_USE & ~(1U << use);
}

const char *use_name(enum use use);
