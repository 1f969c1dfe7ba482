/*
 * The cache nearest to a workgroup, at its worst (rule 10): a line that a wave has read stays until the group writes
 * to it or invalidates the cache, as every acquire that reaches beyond the compute unit does. One cache stands for
 * CDNA's L1 and for RDNA's L0 and L1. It starts empty, and is not shared with the unit's other workgroups.
 */
#pragma once

#include "memory/cache.h"

#define FIRST_CACHE_LINES 128U

struct first_cache {
    const uint8_t *homes[FIRST_CACHE_LINES];
    uint8_t lines[FIRST_CACHE_LINES][LINE_BYTES];
};

void first_cache_invalidate(struct first_cache *cache);
/* Forgets the line that holds the byte at `host`. */
void first_cache_drop(struct first_cache *cache, const uint8_t *host);
/* The cache's copy of the byte at `host`. `fresh` is that byte in the L2's line, from which a missing line is filled.
 */
const uint8_t *first_cache_read(struct first_cache *cache, const uint8_t *host, const uint8_t *fresh);
