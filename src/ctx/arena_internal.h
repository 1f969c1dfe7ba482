/* What arena.c offers to arena_supply.c. The caller holds `arena_lock`. */
#pragma once

#include "ctx/arena.h"

/* The arenas of one device. */
struct arena_set {
    struct list arenas;
    struct list abandoned; /* they have no reference, but work may still be using them */
    struct list holders;   /* of spare memory, the longest unused first */
    struct list handovers; /* that have not been done yet */
    size_t spare;
    uint64_t figures[hipGraphMemAttrReservedMemHigh + 1];
};

struct arena_set *arena_set_of(const struct device *device);

static inline struct arena_chunk *arena_chunk_at(struct list *link)
{
    return container_of(link, struct arena_chunk, link);
}

static inline bool arena_chunk_is_spare(const struct arena_chunk *chunk)
{
    return chunk->backed && !chunk->live_blocks;
}

/* This one does the accounts, and the next two deal with the memory itself. */
void arena_chunk_set_backed(struct arena_chunk *chunk, bool backed);
bool arena_chunk_attach(struct arena_chunk *chunk);
void arena_chunk_detach(struct arena_chunk *chunk);

/* Gives back the spare memory of idle arenas, until `wanted` bytes are free, `kept` are left or `looks` are used up. */
size_t arena_reclaim(struct arena_set *set, size_t wanted, size_t kept, size_t looks);
