/*
 * How an instruction was spelled in the source. Machine code does not tell a relaxed atomic store from an ordinary one,
 * a volatile load from an atomic one, or on most targets an atomic's scope. Debug information leads to the names of
 * inlined functions and to the text of the source, which often do. Each flag is set only where they show it, so code
 * without them has none.
 *
 * A first look-up in a large code object is slow, so the common instructions are looked up only before a report. These
 * functions take report_lock() themselves.
 */
#pragma once

#include "checker/device/sites.h"
#include "isa/observation.h"

enum spelling {
    SPELLING_HAS_SOURCE = 1,
    SPELLING_ATOMIC = 2,
    SPELLING_PLAIN = 4,          /* An operator, on something ordinary or volatile. */
    SPELLING_BLOCK_SCOPE = 8,    /* An atomic whose scope is the block, or less. */
    SPELLING_NO_RELEASE = 16,    /* Neither it nor a fence that leaves no trace releases anything to other blocks. */
    SPELLING_NO_FENCES = 32,     /* A relaxed atomic, in a source that has no fence of any scope. */
    SPELLING_DROPS_RESULT = 64,  /* An atomic that is a statement of its own. */
    SPELLING_MERGED_LOAD = 128,  /* It has no one place in a source that has atomic loads, so it may be one. */
    SPELLING_MERGED_STORE = 256, /* The same for stores. */
    SPELLING_IS_LOOKED_UP = 512,
};

unsigned spelling_look_up(struct sites *sites, unsigned site, uint64_t pc);

/* A set of `enum spelling`. `pc` is the site's. */
static inline unsigned spelling_of(struct sites *sites, unsigned site, uint64_t pc)
{
    unsigned known = atomic_load_explicit(&sites->entries[site].spelling, memory_order_relaxed);

    return known ? known : spelling_look_up(sites, site, pc);
}

static inline unsigned spelling_of_site(struct sites *sites, unsigned site)
{
    return spelling_of(sites, site, sites_pc(sites, site, sites->entry));
}

static inline bool spelling_may_be_atomic(unsigned spelling, bool writes)
{
    return spelling & (SPELLING_ATOMIC | (writes ? SPELLING_MERGED_STORE : SPELLING_MERGED_LOAD));
}

struct barrier_spelling {
    bool is_whole_block; /* __syncthreads() or one of its forms, which all threads must reach. */
    bool follows_return; /* A thread may have left the function before it. */
    uint64_t identity;   /* Copies that the compiler has made of one barrier share it. */
};

struct barrier_spelling spelling_of_barrier(const struct isa_location *location);
