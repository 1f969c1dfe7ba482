#include "checker/device/cells.h"

#include <string.h>

/* Three levels of this many links lead from the 48 bits of an address to its span. */
#define LEVEL_BITS 9
#define LEVEL_LINKS (1U << LEVEL_BITS)

#define CACHE_LINE_BYTES 64
/* A launch that has needed this much goes on in huge pages. */
#define SMALL_TABLE_BYTES ((size_t)4 << 20)

struct chunk {
    struct chunk *next;
    size_t huge_size; /* 0 for one from the heap. */
    char bytes[];
};

static void *take(struct cell_table *table, size_t size)
{
    table->bytes += size;
    if (table->room < size) {
        size_t huge_size = table->bytes > SMALL_TABLE_BYTES ? round_up(table->bytes / 4, HUGE_PAGE_BYTES) : 0;
        struct chunk *chunk = huge_size ? new_huge(huge_size) : new_zeroed(1, sizeof(*chunk) + size);
        chunk->next = table->chunks;
        chunk->huge_size = huge_size;
        table->chunks = chunk;
        table->unused = huge_size ? (char *)chunk + CACHE_LINE_BYTES : chunk->bytes;
        table->room = huge_size ? huge_size - CACHE_LINE_BYTES : size;
    }
    table->room -= size;
    table->unused += size;
    return table->unused - size;
}

/* What `*link` points to, which is made now if no thread has done so. */
static void *follow(struct cell_table *table, _Atomic(void *) *link, size_t size)
{
    if (!*link) {
        pthread_mutex_lock(&table->lock);
        if (!*link)
            *link = take(table, size);
        pthread_mutex_unlock(&table->lock);
    }
    return *link;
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
    return follow(table, &cells->planes[plane], PAGE_WORDS * cell_bytes(plane));
}

/* In two passes, so that the misses of all the lanes overlap. */
void cells_prefetch(struct cell_table *table, struct cell_cache *cache, const uint64_t *addresses, uint64_t lanes,
                    bool with_values)
{
    const uint64_t covered = CACHE_LINE_BYTES / sizeof(uint64_t) * WORD_BYTES; /* By one line of stamps. */
    struct cells *pages[64];
    uint64_t wanted[64];
    unsigned count = 0;

    for (; lanes; lanes &= lanes - 1) {
        uint64_t address = addresses[__builtin_ctzll(lanes)];
        if (count > 0 && address / covered == wanted[count - 1] / covered)
            continue;
        wanted[count] = address;
        pages[count] = cells_of_page(table, cache, address);
        __builtin_prefetch(pages[count++]);
    }
    for (unsigned i = 0; i < count; i++) {
        for (enum plane plane = 0; plane < PLANE_COUNT; plane++) {
            const char *entries = cells_plane(pages[i], plane);
            if (entries && (plane != PLANE_VALUES || with_values))
                __builtin_prefetch(entries + (wanted[i] % PAGE_BYTES / WORD_BYTES * cell_bytes(plane)), 1, 2);
        }
    }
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

void cells_init(struct cell_table *table)
{
    pthread_mutex_init(&table->lock, NULL);
}

void cells_free(struct cell_table *table)
{
    for (struct chunk *chunk = table->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        if (chunk->huge_size)
            free_huge(chunk, chunk->huge_size);
        else
            free(chunk);
    }
    pthread_mutex_destroy(&table->lock);
}
