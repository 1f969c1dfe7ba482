#include "checker/shadow.h"

#include <string.h>

#define WORD_BYTES 4
#define WHOLE_WORD 0xfU
#define TICK_SHIFT 4

/* A range of bytes as words. Only the first and the last can be partly covered. */
struct words {
    uint64_t first;
    uint64_t last;
    unsigned first_mask;
    unsigned last_mask;
};

static inline struct words words_of(uint64_t offset, uint64_t size)
{
    uint64_t last_byte = offset + size - 1;

    return (struct words){
        .first = offset / WORD_BYTES,
        .last = last_byte / WORD_BYTES,
        .first_mask = (WHOLE_WORD << (offset % WORD_BYTES)) & WHOLE_WORD,
        .last_mask = WHOLE_WORD >> (WORD_BYTES - 1 - (last_byte % WORD_BYTES)),
    };
}

static inline unsigned mask_of(const struct words *words, uint64_t word)
{
    return (word == words->first ? words->first_mask : WHOLE_WORD) &
           (word == words->last ? words->last_mask : WHOLE_WORD);
}

static size_t word_count(const struct allocation *allocation)
{
    return round_up(allocation->size, WORD_BYTES) / WORD_BYTES;
}

void shadow_track_writes(struct allocation *allocation)
{
    allocation->written = new_zeroed(word_count(allocation), 1);
}

void shadow_free(struct allocation *allocation)
{
    free(allocation->written);
    allocation->written = NULL;
    for (struct trail *trail = atomic_exchange(&allocation->trails, NULL), *next; trail; trail = next) {
        next = trail->next;
        for (enum use use = 0; use < USE_COUNT; use++)
            free_sparse(trail->planes[use].cells, word_count(allocation) * sizeof(uint32_t));
        free(trail);
    }
}

static inline unsigned written_bytes(const struct allocation *allocation, uint64_t word)
{
    return __atomic_load_n(&allocation->written[word], __ATOMIC_RELAXED);
}

void shadow_mark_written(const struct allocation *allocation, uint64_t offset, uint64_t size)
{
    struct words words = words_of(offset, size);
    uint8_t *written = allocation->written;

    for (uint64_t word = words.first; word <= words.last; word++) {
        unsigned mask = mask_of(&words, word);
        if (mask == WHOLE_WORD)
            __atomic_store_n(&written[word], WHOLE_WORD, __ATOMIC_RELAXED);
        else if (mask & ~written_bytes(allocation, word))
            __atomic_fetch_or(&written[word], mask, __ATOMIC_RELAXED);
    }
}

void shadow_mark_unwritten(const struct allocation *allocation, uint64_t offset, uint64_t size)
{
    for (uint64_t word = round_up(offset, WORD_BYTES) / WORD_BYTES; word < (offset + size) / WORD_BYTES; word++)
        if (written_bytes(allocation, word))
            __atomic_store_n(&allocation->written[word], 0, __ATOMIC_RELAXED);
}

bool shadow_any_written(const struct allocation *allocation, uint64_t offset, uint64_t size)
{
    struct words words = words_of(offset, size);

    for (uint64_t word = words.first; word <= words.last; word++)
        if (mask_of(&words, word) & written_bytes(allocation, word))
            return true;
    return false;
}

bool shadow_all_written(const struct allocation *allocation, uint64_t offset, uint64_t size)
{
    struct words words = words_of(offset, size);

    for (uint64_t word = words.first; word <= words.last; word++)
        if (written_bytes(allocation, word) != WHOLE_WORD && (mask_of(&words, word) & ~written_bytes(allocation, word)))
            return false;
    return true;
}

struct trail *trail_open(struct allocation *allocation, const struct operation *operation)
{
    struct trail *trail = allocation->trails;

    while (trail && trail->slot != operation->slot)
        trail = trail->next;
    if (!trail) {
        trail = new_zeroed(1, sizeof(*trail));
        trail->slot = operation->slot;
        trail->next = allocation->trails;
        for (enum use use = 0; use < USE_COUNT; use++)
            trail->planes[use].start = UINT64_MAX;
        allocation->trails = trail;
    }
    trail->last_tick = larger(trail->last_tick, operation->tick);
    return trail;
}

uint32_t *trail_cells(const struct allocation *allocation, struct trail *trail, enum use use, uint64_t start,
                      uint64_t end)
{
    struct plane *plane = &trail->planes[use];
    uint32_t *cells = plane->cells;

    if (!cells) {
        uint32_t *fresh = new_sparse(word_count(allocation) * sizeof(*fresh));
        if (atomic_compare_exchange_strong(&plane->cells, &cells, fresh))
            cells = fresh;
        else
            free_sparse(fresh, word_count(allocation) * sizeof(*fresh));
    }

    /* By whole pages, so that a kernel that sweeps an array seldom writes to this shared line. */
    for (uint64_t old = plane->start; start < old;)
        if (atomic_compare_exchange_weak(&plane->start, &old, start - (start % PAGE_BYTES)))
            break;
    for (uint64_t old = plane->end; end > old;)
        if (atomic_compare_exchange_weak(&plane->end, &old, round_up(end, PAGE_BYTES)))
            break;
    return cells;
}

static void record_part(uint32_t *cell, uint32_t stamp, unsigned mask)
{
    uint32_t old = __atomic_load_n(cell, __ATOMIC_RELAXED);
    uint32_t wanted;

    do
        wanted = ((old & ~WHOLE_WORD) == stamp ? old : stamp) | mask;
    while (wanted != old && !__atomic_compare_exchange_n(cell, &old, wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

void trail_record(uint32_t *cells, uint32_t tick, uint64_t offset, uint64_t size)
{
    struct words words = words_of(offset, size);
    uint32_t stamp = tick << TICK_SHIFT;

    for (uint64_t word = words.first; word <= words.last; word++) {
        unsigned mask = mask_of(&words, word);
        if (mask != WHOLE_WORD)
            record_part(&cells[word], stamp, mask);
        else if (__atomic_load_n(&cells[word], __ATOMIC_RELAXED) != (stamp | WHOLE_WORD))
            __atomic_store_n(&cells[word], stamp | WHOLE_WORD, __ATOMIC_RELAXED);
    }
}

/* What is ordered after an operation has not run yet, so any use that it does not know of is unordered with it. */
static bool is_unordered(const struct trail *trail, const struct operation *operation)
{
    return trail->slot != operation->slot && trail->last_tick > clock_get(&operation->before, trail->slot);
}

static bool plane_overlaps(const struct plane *plane, uint64_t start, uint64_t end)
{
    return start < plane->end && plane->start < end;
}

bool trails_may_conflict(const struct allocation *allocation, const struct operation *operation, unsigned uses,
                         uint64_t start, uint64_t end)
{
    for (const struct trail *trail = allocation->trails; trail; trail = trail->next) {
        if (!is_unordered(trail, operation))
            continue;
        /* Of two kernels that record and then look at the same moment, one must see the other. */
        atomic_thread_fence(memory_order_seq_cst);
        for (enum use use = 0; use < USE_COUNT; use++)
            if ((uses & (1U << use)) && plane_overlaps(&trail->planes[use], start, end))
                return true;
    }
    return false;
}

static bool find_conflict(const struct plane *plane, uint32_t known_tick, uint64_t offset, uint64_t size,
                          struct conflict *conflict)
{
    if (!plane_overlaps(plane, offset, offset + size))
        return false;

    struct words words = words_of(offset, size);
    const uint32_t *cells = plane->cells;
    for (uint64_t word = words.first; word <= words.last; word++) {
        uint32_t cell = __atomic_load_n(&cells[word], __ATOMIC_RELAXED);
        if (cell >> TICK_SHIFT > known_tick && (cell & mask_of(&words, word))) {
            conflict->tick = cell >> TICK_SHIFT;
            conflict->offset = (word * WORD_BYTES) + __builtin_ctz(cell & mask_of(&words, word));
            return true;
        }
    }
    return false;
}

bool trails_find_conflicts(const struct allocation *allocation, const struct operation *operation, unsigned uses,
                           uint64_t offset, uint64_t size, conflict_handler *handler, void *context)
{
    for (const struct trail *trail = allocation->trails; trail; trail = trail->next) {
        if (!is_unordered(trail, operation))
            continue;
        for (enum use use = 0; use < USE_COUNT; use++) {
            struct conflict conflict = {.slot = trail->slot, .use = use};
            if ((uses & (1U << use)) &&
                find_conflict(&trail->planes[use], clock_get(&operation->before, trail->slot), offset, size,
                              &conflict) &&
                !handler(&conflict, context))
                return false;
        }
    }
    return true;
}
