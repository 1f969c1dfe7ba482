#include "checker/device/cells.h"

#include <string.h>

/* Three levels of this many links lead from the 48 bits of an address to its span. */
#define LEVEL_BITS 9
#define LEVEL_LINKS (1U << LEVEL_BITS)

struct chunk {
    struct chunk *next;
    _Alignas(16) char bytes[];
};

/* What `*link` points to, which is made now if no thread has done so. */
static void *follow(struct cell_table *table, _Atomic(void *) *link, size_t size)
{
    void *found = atomic_load(link);
    if (found)
        return found;

    struct chunk *chunk = new_zeroed(1, sizeof(*chunk) + size);
    if (!atomic_compare_exchange_strong(link, &found, chunk->bytes)) {
        free(chunk);
        return found;
    }
    table->bytes += size;
    chunk->next = atomic_exchange(&table->chunks, chunk);
    return chunk->bytes;
}

struct cells *cells_of_span(struct cell_table *table, uint64_t address)
{
    _Atomic(void *) *link = &table->root;

    for (int level = 2; level >= 0; level--) {
        _Atomic(void *) *links = follow(table, link, LEVEL_LINKS * sizeof(*links));
        link = &links[(address / SPAN_BYTES >> (level * LEVEL_BITS)) % LEVEL_LINKS];
    }
    return follow(table, link, SPAN_PAGES * sizeof(struct cells));
}

void *cells_add_plane(struct cell_table *table, struct cells *cells, enum plane plane)
{
    return follow(table, &cells->planes[plane], PAGE_WORDS * (plane == PLANE_VALUES ? WORD_BYTES : sizeof(uint64_t)));
}

void cells_forget(struct cell_table *table, uint64_t address, uint64_t size)
{
    struct cell_cache cache = {0};

    for (uint64_t end = round_up(address + size, WORD_BYTES), stop = 0; address < end; address = stop) {
        struct cells *cells = cells_of_page(table, &cache, address);
        stop = smaller(end, round_up(address + 1, PAGE_BYTES));
        cells->well_read_lines = 0;
        for (enum plane plane = 0; plane < PLANE_COUNT; plane++) {
            uint64_t *stamps = plane == PLANE_VALUES ? NULL : cells_plane(cells, plane);
            if (stamps)
                memset(stamps + (address % PAGE_BYTES / WORD_BYTES), 0,
                       (stop - address) / WORD_BYTES * sizeof(*stamps));
        }
    }
}

void cells_free(struct cell_table *table)
{
    for (struct chunk *chunk = table->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
}
