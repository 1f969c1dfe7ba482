/*
 * The memory instructions of one kernel function, numbered so that a number fits in a stamp, and what has been learned
 * about each. The table serves all launches of the function, until its code is unloaded.
 */
#pragma once

#include <stdatomic.h>

#include "checker/shadow/origin.h"

#define SITE_BITS 14
#define SITE_COUNT (1U << SITE_BITS)
/* It stands for every instruction that found no room in the table. */
#define UNKNOWN_SITE 0

/* What a load is for. */
enum purpose {
    PURPOSE_UNKNOWN,
    PURPOSE_PROBABLY_DATA, /* It is probed once more before a race is reported. */
    PURPOSE_DATA,
    PURPOSE_POLL,
    PURPOSE_CHECKED_POLL, /* A volatile load of data, or an atomic one of the block's scope. It can race. */
    PURPOSE_UPDATE,
};

struct site {
    _Atomic uint32_t pc; /* Its low half, plus 1 so that 0 means a free entry. */
    _Atomic uint8_t purpose;
    _Atomic uint16_t spelling; /* See spelling.h. 0 until it is looked up. */
    _Atomic uint16_t origins[CAUSE_COUNT];
};

struct sites {
    unsigned references;
    uint64_t entry;              /* The address of its first instruction. */
    struct site *entries;        /* SITE_COUNT */
    atomic_bool has_block_scope; /* One of its atomics is known to have the scope of a block. */
};

/* These two need the lock. The first gives one reference, and the second takes NULL too. */
struct sites *sites_create(uint64_t entry);
void sites_release(struct sites *sites);

unsigned sites_add(struct sites *sites, uint64_t pc);

static inline unsigned sites_find(struct sites *sites, uint64_t pc)
{
    unsigned site = pc / 4 % SITE_COUNT;

    if (atomic_load_explicit(&sites->entries[site].pc, memory_order_relaxed) == (uint32_t)pc + 1)
        return site;
    return sites_add(sites, pc);
}

/* `near` is any address in the same code object. 0 for UNKNOWN_SITE. */
uint64_t sites_pc(const struct sites *sites, unsigned site, uint64_t near);
