/*
 * Numbers that kernels have left in counters and in small allocations. A kernel that selects or appends items also says
 * how many there are, and the host may then copy the whole buffer and use only that many. All functions need the lock.
 */
#pragma once

#include "checker/shadow/written.h"

/* A number of items that is stored, and not counted up by atomics, has an allocation of about its own size. */
#define LARGEST_TALLY_ALLOCATION 64
/* The number may also head the items, as a member of the same struct. */
#define LARGEST_LIST_HEADER 16

struct tally {
    uint64_t address;
    uint32_t value;
    uint64_t serial; /* Of the launch. */
};

void tally_add(struct tally tally);

/*
 * How many bytes at the start of [offset, offset + size) are meant to hold values: all, unless the rest is unwritten
 * and a kernel launched after `serial` has counted the items before it. `base` is the address of offset 0.
 */
uint64_t tally_used_bytes(const struct written *written, uint64_t base, uint64_t offset, uint64_t size,
                          uint64_t serial);
