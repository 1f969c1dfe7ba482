/* Compares an access with the stamps of the words that it uses, and leaves its own. */
#pragma once

#include "checker/device/kernel.h"

struct race {
    enum race_kind {
        RACE_NONE,
        RACE_UNORDERED,
        RACE_NARROW_SCOPE,     /* Atomics of two blocks, of which one has the scope of its own block. */
        RACE_DIFFERENT_VALUES, /* Two lanes of one instruction store them to one address. */
        RACE_LOST_UPDATE,      /* Two lanes have each loaded one address, and store what they made of it. */
    } kind;
    unsigned lane;
    uint64_t rival; /* A stamp. */
};

/* What stays the same for all the words of a visit, and what they have shown. */
struct scan {
    const struct visit *visit;
    enum isa_space space;
    uint64_t stamp;        /* Without lane and bytes. */
    uint32_t first_moment; /* The moments of the block are [first_moment, first_moment + last_time]. */
    uint32_t last_time;
    const uint32_t *times;
    const struct time_map *others;

    struct race race;   /* The first. */
    uint64_t new_lanes; /* Of a load: those that have bytes of which it has found no earlier read. */
};

struct scan scan_start(const struct visit *visit);
void scan_load(struct scan *scan);
void scan_write(struct scan *scan);

/* The cells of the word at `address`, and its index in their planes. */
static inline struct cells *scan_cells(struct block *block, enum isa_space space, uint64_t address, size_t *index)
{
    *index = (space == ISA_SPACE_LDS ? address : address % PAGE_BYTES) / WORD_BYTES;
    if (space == ISA_SPACE_LDS)
        return &block->shared_cells;
    return cells_of_page(&block->kernel->cells, &block->cell_cache, address);
}
