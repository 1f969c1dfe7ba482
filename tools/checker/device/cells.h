/*
 * The stamps that one launch has left on global memory, a page at a time. Any of the device's threads may use them,
 * and need no lock. They are made when first needed, and go when the launch ends.
 */
#pragma once

#include "checker/device/stamp.h"

#define LINE_BYTES (PAGE_BYTES / 64)
#define PAGE_WORDS (PAGE_BYTES / WORD_BYTES)

/* Each plane has an entry for each word. */
enum plane {
    PLANE_WRITES,
    PLANE_VALUES, /* 32 bits: what the last store left. */
    PLANE_READS,
    PLANE_OTHER_READS, /* A second reader, which nothing orders with the first. */
    PLANE_COUNT,
};

static inline size_t cell_bytes(enum plane plane)
{
    return plane == PLANE_VALUES ? WORD_BYTES : sizeof(uint64_t);
}

/* A page of global memory, or all of a block's shared memory. */
struct cells {
    _Atomic(void *) planes[PLANE_COUNT];
    /* In a page: a bit for each LINE_BYTES whose words have readers of two blocks, so that more add nothing. */
    _Atomic uint64_t well_read_lines;
};

struct cell_table {
    _Atomic(void *) root;
    _Atomic uint64_t bytes;

    pthread_mutex_t lock; /* Guards the rest. */
    struct chunk *chunks; /* All that has been allocated. */
    char *unused;         /* In the latest. */
    size_t room;
};

#define CACHED_SPANS 32

/* What one block remembers of its last look-ups. It starts as zeros. */
struct cell_cache {
    struct {
        uint64_t span; /* Which 2 MiB, plus 1. */
        struct cells *pages;
    } entries[CACHED_SPANS];
};

#define SPAN_PAGES 512
#define SPAN_BYTES ((uint64_t)SPAN_PAGES * PAGE_BYTES)

struct cells *cells_of_span(struct cell_table *table, uint64_t address);

static inline struct cells *cells_of_page(struct cell_table *table, struct cell_cache *cache, uint64_t address)
{
    uint64_t span = address / SPAN_BYTES;
    __auto_type entry = &cache->entries[span % CACHED_SPANS];

    if (entry->span != span + 1) {
        entry->span = span + 1;
        entry->pages = cells_of_span(table, address);
    }
    return &entry->pages[address / PAGE_BYTES % SPAN_PAGES];
}

/* NULL if nothing has been stamped there. */
static inline void *cells_plane(struct cells *cells, enum plane plane)
{
    /* Pairs with the store that publishes a zeroed plane. */
    return atomic_load_explicit(&cells->planes[plane], memory_order_acquire);
}

void *cells_add_plane(struct cell_table *table, struct cells *cells, enum plane plane);

static inline void *cells_need_plane(struct cell_table *table, struct cells *cells, enum plane plane)
{
    void *found = cells_plane(cells, plane);

    return found ? found : cells_add_plane(table, cells, plane);
}

/* Starts to bring the cells at the addresses that `lanes` selects into the processor's cache. */
void cells_prefetch(struct cell_table *table, struct cell_cache *cache, const uint64_t *addresses, uint64_t lanes,
                    bool with_values);

/* The memory has a new owner. */
void cells_forget(struct cell_table *table, uint64_t address, uint64_t size);
/* The table is zeroed. */
void cells_init(struct cell_table *table);
void cells_free(struct cell_table *table);
