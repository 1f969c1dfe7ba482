/*
 * Each word keeps the stamp of its last write and of two reads. Two are enough where only barriers order the waves: if
 * there is a reader that a writer is not ordered after, one of them is such a reader.
 */
#include "checker/device/scan.h"

#include <string.h>

#include "checker/device/spelling.h"
#include "checker/device/sync.h"

/* One word, as one lane uses it. */
struct word {
    struct cells *cells;
    size_t index;
    uint64_t address;
    uint64_t stamp;
    uint32_t value; /* Of a store, with each byte in its place. */
};

static inline void *need_plane(const struct scan *scan, struct cells *cells, enum plane plane)
{
    return cells_need_plane(&scan->visit->block->kernel->cells, cells, plane);
}

static inline bool is_of_block(const struct scan *scan, uint64_t stamp)
{
    return stamp_moment(stamp) - scan->first_moment <= scan->last_time;
}

static inline bool is_ordered_in_block(const struct scan *scan, uint64_t stamp)
{
    return is_of_block(scan, stamp) && stamp_moment(stamp) - scan->first_moment < scan->times[stamp_wave(stamp)];
}

static inline bool is_ordered(const struct scan *scan, uint64_t stamp)
{
    const struct visit *visit = scan->visit;

    return is_ordered_in_block(scan, stamp) ||
           (visit->wave->past.seen && sync_is_ordered(visit->block, visit->wave, scan->others, scan->space, stamp));
}

/* The same wave at the same time. */
static inline bool is_same_step(uint64_t first, uint64_t second)
{
    return (first ^ second) >> STAMP_WAVE == 0;
}

/* A stamp that replaces one of the same step keeps its bytes, so that neighbouring lanes can share a word. */
static inline uint64_t merged(uint64_t stamp, uint64_t old)
{
    return stamp | (is_same_step(stamp, old) ? stamp_bytes(old) : 0);
}

static void note_race(struct scan *scan, uint64_t stamp, uint64_t rival)
{
    if (scan->race.kind == RACE_NONE && !sync_is_late(scan->visit->block->kernel, scan->space, rival))
        scan->race = (struct race){RACE_UNORDERED, stamp_lane(stamp), rival};
}

/* Atomic updates are looked up when they first run, so this looks nothing up. */
static bool has_narrow_scope(const struct scan *scan, uint64_t rival)
{
    const struct sites *sites = scan->visit->block->kernel->sites;

    return atomic_load_explicit(&sites->has_block_scope, memory_order_relaxed) && !is_of_block(scan, rival) &&
           ((sites->entries[stamp_site(rival)].spelling | sites->entries[stamp_site(scan->stamp)].spelling) &
            SPELLING_BLOCK_SCOPE);
}

/* ---- Loads ---- */

static void meet_write_in_load(struct scan *scan, uint64_t stamp, uint64_t write)
{
    const struct visit *visit = scan->visit;
    enum action action = stamp_action(write);

    /* A wave that has seen a flag knows of all before the flag's time. It may then load the flag itself in any way. */
    if ((action == ACTION_FLAG_STORE || action == ACTION_SWAP) && !is_of_block(scan, write) &&
        sync_is_ordered(visit->block, visit->wave, visit->wave->past.seen, scan->space,
                        write - (UINT64_C(1) << STAMP_MOMENT)))
        return;
    /* Loops around a compare-and-swap, as in a hash table, look first with an ordinary load. */
    if (action != ACTION_AGREED_STORE && action != ACTION_COMPARE_AND_SWAP && !is_ordered(scan, write))
        note_race(scan, stamp, write);
}

/* A reader of another block is unordered with more writers than one of this block, so it keeps its place. */
ALWAYS_INLINE void add_second_read(struct scan *scan, struct cells *cells, size_t index, uint64_t stamp, uint64_t first)
{
    uint64_t *cell = (uint64_t *)need_plane(scan, cells, PLANE_OTHER_READS) + index;
    uint64_t second = stamp_get(cell);

    if (scan->space == ISA_SPACE_LDS || !second || is_of_block(scan, second) ||
        (scan->visit->wave->past.seen && !is_of_block(scan, first)))
        stamp_put(cell, merged(stamp, second));
}

ALWAYS_INLINE void load_word(struct scan *scan, struct cells *cells, const uint64_t *writes, uint64_t *reads,
                             size_t index, uint64_t stamp)
{
    uint64_t write = writes ? stamp_get(&writes[index]) : 0;
    if (stamp_bytes(write & stamp) && !is_ordered_in_block(scan, write))
        meet_write_in_load(scan, stamp, write);

    uint64_t first = stamp_get(&reads[index]);
    scan->new_lanes |= (uint64_t)(stamp_bytes(stamp & ~first) != 0) << stamp_lane(stamp);
    if (!first || is_ordered_in_block(scan, first))
        stamp_put(&reads[index], merged(stamp, first));
    else
        add_second_read(scan, cells, index, stamp, first);
}

/* ---- Writes ---- */

static uint32_t bits_of_bytes(unsigned bytes)
{
    return (bytes * 0x00204081U & 0x01010101U) * 0xff;
}

static bool stores_what_is_there(const struct word *word, uint64_t write)
{
    const uint32_t *values = cells_plane(word->cells, PLANE_VALUES);

    return values && action_is_store(stamp_action(word->stamp)) && action_is_store(stamp_action(write)) &&
           !((__atomic_load_n(&values[word->index], __ATOMIC_RELAXED) ^ word->value) &
             bits_of_bytes(stamp_bytes(word->stamp & write)));
}

/* An ordinary store may be an atomic one in disguise, but one beside a counter's additions is the mistake of clearing
 * it. */
static bool writes_conflict(enum action first, enum action second)
{
    return (action_is_ordinary_store(first) && (action_is_ordinary_store(second) || second == ACTION_COUNT)) ||
           (action_is_ordinary_store(second) && first == ACTION_COUNT);
}

/* Returns the stamp to leave. Many programs let every thread store the same flag or size, which is no race. */
static uint64_t meet_unordered_write(struct scan *scan, const struct word *word, uint64_t write)
{
    const struct visit *visit = scan->visit;

    if (action_is_store(stamp_action(write)) && (action_is_update(visit->action) || visit_is_uniform(visit)))
        sync_preserve(visit, word->address, write);
    if (!stamp_bytes(write & word->stamp))
        return word->stamp;
    if (stores_what_is_there(word, write))
        return visit->action == ACTION_STORE ? stamp_with_action(word->stamp, ACTION_AGREED_STORE) : word->stamp;
    if (writes_conflict(stamp_action(write), visit->action) || has_narrow_scope(scan, write))
        note_race(scan, word->stamp, write);
    return word->stamp;
}

static void meet_read(struct scan *scan, const struct word *word, uint64_t *cell, uint64_t write)
{
    const struct visit *visit = scan->visit;
    uint64_t read = stamp_get(cell);

    if (!stamp_bytes(read & word->stamp))
        return;
    if (!is_ordered(scan, read) && (!action_is_store(stamp_action(read)) || visit->action == ACTION_COUNT)) {
        enum purpose purpose = visit->block->kernel->sites->entries[stamp_site(read)].purpose;
        bool is_recent = write && (!is_ordered(scan, write) || is_same_step(write, word->stamp) ||
                                   stamp_action(write) == ACTION_AGREED_STORE);
        bool reads_flag = stamp_action(read) == ACTION_POLL && stamp_action(write) == ACTION_FLAG_STORE &&
                          !has_narrow_scope(scan, read);
        if (purpose == PURPOSE_POLL || purpose == PURPOSE_UPDATE || reads_flag ||
            visit->action == ACTION_COMPARE_AND_SWAP ||
            (is_recent && stamp_bytes(write & word->stamp) && stores_what_is_there(word, write)))
            return;
        note_race(scan, word->stamp, read);
    } else if (action_is_update(visit->action)) {
        return; /* An atomic does not stand for the accesses before it, since other atomics do not race with it. */
    }
    read &= ~(uint64_t)stamp_bytes(word->stamp);
    stamp_put(cell, stamp_bytes(read) ? read : 0);
}

static inline void store_value(uint32_t *cell, const struct word *word)
{
    if (stamp_bytes(word->stamp) == WHOLE_WORD) {
        __atomic_store_n(cell, word->value, __ATOMIC_RELAXED);
        return;
    }
    for_each_lane_of(byte, stamp_bytes(word->stamp))
        __atomic_store_n((uint8_t *)cell + byte, word->value >> (8 * byte), __ATOMIC_RELAXED);
}

ALWAYS_INLINE void write_word(struct scan *scan, const struct word *word, bool may_be_flag)
{
    uint64_t *cell = (uint64_t *)need_plane(scan, word->cells, PLANE_WRITES) + word->index;
    uint64_t write = stamp_get(cell);

    for (enum plane plane = PLANE_READS; plane <= PLANE_OTHER_READS; plane++) {
        uint64_t *reads = cells_plane(word->cells, plane);
        if (reads && stamp_get(&reads[word->index]))
            meet_read(scan, word, &reads[word->index], write);
    }
    /* The store that cleared a counter is kept among the reads, for the atomics that are still to come. */
    if (scan->visit->action == ACTION_COUNT && action_is_ordinary_store(stamp_action(write)))
        stamp_put((uint64_t *)need_plane(scan, word->cells, PLANE_READS) + word->index, write);
    /* The stamp of a flag must not be lost to another thread's, so it is exchanged. */
    for (;;) {
        uint64_t stamp = write && !is_ordered(scan, write) ? meet_unordered_write(scan, word, write) : word->stamp;
        if (action_is_store(scan->visit->action))
            store_value((uint32_t *)need_plane(scan, word->cells, PLANE_VALUES) + word->index, word);
        if (!may_be_flag) {
            stamp_put(cell, merged(stamp, write));
            return;
        }
        if (__atomic_compare_exchange_n(cell, &write, merged(stamp, write), false, __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE))
            return;
    }
}

/* ---- Lanes ---- */

/* The cells of the page that a loop over lanes has last used. It starts as zeros. */
struct page {
    uint64_t number;
    struct cells *cells;
    void *planes[PLANE_COUNT];
};

/* Gives the index of the word at `address`. Planes that the access needs are made, and the others may be NULL. */
ALWAYS_INLINE size_t turn_to(struct page *page, const struct scan *scan, enum isa_space space, uint64_t address,
                             bool stores)
{
    size_t index = (space == ISA_SPACE_LDS ? address : address % PAGE_BYTES) / WORD_BYTES;

    if (page->cells && (space == ISA_SPACE_LDS || address / PAGE_BYTES == page->number))
        return index;
    page->number = address / PAGE_BYTES;
    page->cells = scan_cells(scan->visit->block, space, address, &index);
    page->planes[PLANE_WRITES] =
        stores ? need_plane(scan, page->cells, PLANE_WRITES) : cells_plane(page->cells, PLANE_WRITES);
    page->planes[PLANE_READS] =
        stores ? cells_plane(page->cells, PLANE_READS) : need_plane(scan, page->cells, PLANE_READS);
    if (stores) {
        page->planes[PLANE_VALUES] = need_plane(scan, page->cells, PLANE_VALUES);
        page->planes[PLANE_OTHER_READS] = cells_plane(page->cells, PLANE_OTHER_READS);
    }
    return index;
}

/* How many neighbouring lanes share each word, where all do so in the same way. Otherwise 1. */
static unsigned lanes_per_word(const struct visit *visit)
{
    bool is_packed = visit->size < 3 && visit->is_dense && visit->is_ascending && visit->start % WORD_BYTES == 0 &&
                     (visit->lanes == UINT64_MAX || visit->lanes == UINT32_MAX);

    return is_packed ? WORD_BYTES / visit->size : 1;
}

static uint64_t every_nth_lane(uint64_t lanes, unsigned n)
{
    return lanes & (UINT64_MAX / ((1U << n) - 1));
}

static void load_any_bytes(struct scan *scan)
{
    const struct visit *visit = scan->visit;
    unsigned together = lanes_per_word(visit);
    struct page page = {0};

    for_each_lane_of(lane,
                     visit_is_uniform(visit) ? visit->lanes & -visit->lanes : every_nth_lane(visit->lanes, together)) {
        uint64_t start = visit->access->addresses[lane];
        uint64_t end = start + ((uint64_t)together * visit->size);
        for (uint64_t address = start; address < end; address = next_word(address)) {
            size_t index = turn_to(&page, scan, scan->space, address, false);
            load_word(scan, page.cells, page.planes[PLANE_WRITES], page.planes[PLANE_READS], index,
                      scan->stamp | lane << STAMP_LANE | bytes_in_word(address, end));
        }
    }
}

ALWAYS_INLINE void load_whole_words(struct scan *scan, enum isa_space space, uint64_t lanes)
{
    const struct visit *visit = scan->visit;
    const uint64_t *addresses = visit->access->addresses;
    unsigned words = visit->size / WORD_BYTES;
    uint64_t previous = UINT64_MAX;
    struct page page = {0};

    for_each_lane_of(lane, visit_is_uniform(visit) ? lanes & -lanes : lanes) {
        uint64_t address = addresses[lane];
        uint64_t stamp = scan->stamp | lane << STAMP_LANE | WHOLE_WORD;
        if (address == previous)
            continue;
        previous = address;
        for (unsigned word = 0; word < words; word++, address += WORD_BYTES) {
            size_t index = turn_to(&page, scan, space, address, false);
            load_word(scan, page.cells, page.planes[PLANE_WRITES], page.planes[PLANE_READS], index, stamp);
        }
    }
}

/* The four bytes of a lane's data from `offset` on, of which the caller uses only those that exist. */
static inline uint32_t data_at(const struct isa_access *access, unsigned lane, unsigned offset)
{
    uint64_t pair = lane_word(access->data, lane, offset / WORD_BYTES);

    if (offset % WORD_BYTES && round_up(offset, WORD_BYTES) < access->size)
        pair |= (uint64_t)lane_word(access->data, lane, (offset / WORD_BYTES) + 1) << 32;
    return pair >> (8 * (offset % WORD_BYTES));
}

static void write_each_word(struct scan *scan, uint64_t lanes)
{
    const struct visit *visit = scan->visit;
    const struct isa_access *access = visit->access;
    bool is_uniform = visit_is_uniform(visit);
    bool may_be_flag = scan->space == ISA_SPACE_GLOBAL && (is_uniform || action_is_update(visit->action));

    /* Of lanes that use one address, the last one's value stays. */
    for_each_lane_of(lane, is_uniform ? UINT64_C(1) << (63 - __builtin_clzll(lanes)) : lanes) {
        uint64_t start = access->addresses[lane];
        uint64_t end = start + visit->size;
        for (uint64_t address = start; address < end; address = next_word(address)) {
            struct word word = {
                .address = address,
                .stamp = scan->stamp | lane << STAMP_LANE | bytes_in_word(address, end),
                .value = access->data ? data_at(access, lane, address - start) << (8 * (address % WORD_BYTES)) : 0,
            };
            word.cells = scan_cells(visit->block, scan->space, address, &word.index);
            write_word(scan, &word, may_be_flag);
        }
    }
}

ALWAYS_INLINE bool is_past(const struct scan *scan, const uint64_t *stamps, size_t index)
{
    uint64_t stamp = stamps ? stamp_get(&stamps[index]) : 0;

    return !stamp || is_ordered_in_block(scan, stamp);
}

/*
 * Does what write_each_word() would for a store's lanes, for as long as their words have only stamps that are past.
 * Gives the lanes that are left.
 */
ALWAYS_INLINE uint64_t store_undisputed(const struct scan *scan, uint64_t lanes, unsigned together)
{
    const struct visit *visit = scan->visit;
    const struct isa_access *access = visit->access;
    uint32_t size = together * visit->size;
    struct page page = {0};

    for_each_lane_of(lane, every_nth_lane(lanes, together)) {
        uint64_t address = access->addresses[lane];
        for (unsigned word = 0; word < size / WORD_BYTES; word++, address += WORD_BYTES) {
            size_t index = turn_to(&page, scan, scan->space, address, true);
            if (!is_past(scan, page.planes[PLANE_WRITES], index) || !is_past(scan, page.planes[PLANE_READS], index) ||
                !is_past(scan, page.planes[PLANE_OTHER_READS], index))
                return lanes & (UINT64_MAX << lane);

            uint32_t value = 0;
            for (unsigned part = 0; part < together; part++)
                value |= (lane_word(access->data, lane + part, word) & (UINT32_MAX >> (32 - (32 / together))))
                         << (32 / together * part);
            __atomic_store_n((uint32_t *)page.planes[PLANE_VALUES] + index, value, __ATOMIC_RELAXED);
            stamp_put((uint64_t *)page.planes[PLANE_WRITES] + index, scan->stamp | lane << STAMP_LANE | WHOLE_WORD);
        }
    }
    return 0;
}

/* ---- Rows: neighbouring lanes use whole words, one after the other, within one page ---- */

#define SHORTEST_ROW 8 /* Lanes. */

struct row {
    struct lane_run run;
    struct cells *cells;
    size_t index;
    size_t count;
    unsigned first_lane;
    unsigned lane_shift; /* Word N is that of the row's lane `N >> lane_shift`. */
};

/* Takes the first run out of `*lanes`. False if it is no row. */
ALWAYS_INLINE bool take_row(const struct scan *scan, uint64_t *lanes, struct row *row)
{
    const struct visit *visit = scan->visit;
    struct lane_run run = {*lanes, visit->start, visit->end};

    if (!visit->has_whole_words || visit->size == 12 || !visit->is_ascending)
        return false;
    if (visit->is_dense)
        *lanes = 0;
    else
        run = take_run(lanes, visit->access->addresses, visit->size);

    uint64_t shifted = run.lanes >> first_lane(run.lanes);
    if ((shifted & (shifted + 1)) || shifted >> (SHORTEST_ROW - 1) == 0 ||
        (scan->space != ISA_SPACE_LDS && run.start / PAGE_BYTES != (run.end - 1) / PAGE_BYTES))
        return false;
    row->run = run;
    row->cells = scan_cells(visit->block, scan->space, run.start, &row->index);
    row->count = (run.end - run.start) / WORD_BYTES;
    row->first_lane = first_lane(run.lanes);
    row->lane_shift = __builtin_ctz(visit->size / WORD_BYTES);
    return true;
}

/* NULL for a plane that does not exist. */
ALWAYS_INLINE uint64_t *row_in(const struct row *row, enum plane plane)
{
    uint64_t *stamps = cells_plane(row->cells, plane);

    return stamps ? stamps + row->index : NULL;
}

/* Whether each stamp is empty, or the wave's own, or from before the block's last barrier. */
ALWAYS_INLINE bool row_is_past(const struct scan *scan, const struct row *row, const uint64_t *stamps)
{
    uint32_t barrier_time = scan->visit->wave->first_arrival;
    uint32_t own = stamp_wave(scan->stamp);
    uint32_t others = 0;

    for (size_t word = 0, length = stamps ? row->count : 0; word < length; word++) {
        uint32_t low = (uint32_t)stamps[word];
        uint32_t time = stamp_moment(stamps[word]) - scan->first_moment;
        others |= (low != 0) & (time >= barrier_time) & ((time > scan->last_time) | (low >> STAMP_WAVE != own));
    }
    return !others;
}

ALWAYS_INLINE bool row_is_of_other_blocks(const struct scan *scan, const struct row *row, const uint64_t *stamps)
{
    uint32_t others = stamps ? 1 : 0;

    for (size_t word = 0, length = stamps ? row->count : 0; word < length; word++)
        others &= (uint32_t)(stamp_bytes(stamps[word]) == WHOLE_WORD) & !is_of_block(scan, stamps[word]);
    return others;
}

ALWAYS_INLINE void fill_row(const struct scan *scan, const struct row *row, enum plane plane)
{
    uint64_t *stamps = (uint64_t *)need_plane(scan, row->cells, plane) + row->index;
    uint64_t stamp = scan->stamp | WHOLE_WORD | (uint64_t)row->first_lane << STAMP_LANE;
    unsigned shift = row->lane_shift;

    for (size_t word = 0, length = row->count; word < length; word++)
        stamps[word] = stamp + (word >> shift << STAMP_LANE);
}

/* The lines that [start, end) touches, within one page. */
static inline uint64_t lines_of(uint64_t start, uint64_t end)
{
    return (UINT64_MAX << (start % PAGE_BYTES / LINE_BYTES)) &
           (UINT64_MAX >> (63 - ((end - 1) % PAGE_BYTES / LINE_BYTES)));
}

/* Data that all blocks read, and none writes, is the commonest. Earlier readers may be ordered once flags are in use.
 */
static inline bool is_well_read(const struct scan *scan, uint64_t start, uint64_t end)
{
    const struct visit *visit = scan->visit;
    size_t index = 0;

    if (scan->space == ISA_SPACE_LDS || visit->wave->past.seen || (start ^ (end - 1)) >= PAGE_BYTES)
        return false;
    struct cells *cells = scan_cells(visit->block, scan->space, start, &index);
    return !cells_plane(cells, PLANE_WRITES) &&
           !(lines_of(start, end) & ~atomic_load_explicit(&cells->well_read_lines, memory_order_relaxed));
}

/* These two do what the loops over words would, in the usual cases. They give false, and do nothing, in the others. */

ALWAYS_INLINE bool load_row(struct scan *scan, const struct row *row)
{
    const uint64_t *firsts = row_in(row, PLANE_READS);
    const struct lane_run *run = &row->run;

    if (!row_is_past(scan, row, row_in(row, PLANE_WRITES)))
        return false;
    if (row_is_of_other_blocks(scan, row, firsts)) {
        if (scan->visit->wave->past.seen || !row_is_of_other_blocks(scan, row, row_in(row, PLANE_OTHER_READS)))
            fill_row(scan, row, PLANE_OTHER_READS);
        if (round_up(run->start, LINE_BYTES) + LINE_BYTES <= run->end)
            row->cells->well_read_lines |= lines_of(round_up(run->start, LINE_BYTES), run->end & -LINE_BYTES);
        return true;
    }
    if (!row_is_past(scan, row, firsts))
        return false;
    scan->new_lanes |= run->lanes;
    fill_row(scan, row, PLANE_READS);
    return true;
}

/* Reads that are past stay. They can add a report only where the write has one. */
ALWAYS_INLINE bool store_row(struct scan *scan, const struct row *row)
{
    const uint32_t *data = scan->visit->access->data + row->first_lane;
    unsigned words = 1U << row->lane_shift;

    if (!row_is_past(scan, row, row_in(row, PLANE_WRITES)) || !row_is_past(scan, row, row_in(row, PLANE_READS)) ||
        !row_is_past(scan, row, row_in(row, PLANE_OTHER_READS)))
        return false;

    uint32_t *values = (uint32_t *)need_plane(scan, row->cells, PLANE_VALUES) + row->index;
    if (words == 1)
        memcpy(values, data, row->count * WORD_BYTES);
    for (size_t word = 0; words > 1 && word < row->count; word++)
        values[word] = lane_word(data, word >> row->lane_shift, word & (words - 1));
    atomic_thread_fence(memory_order_release); /* As in stamp_put(). */
    fill_row(scan, row, PLANE_WRITES);
    return true;
}

/* Does the rows at the start of the visit, and gives the lanes that are left. */
ALWAYS_INLINE uint64_t do_rows(struct scan *scan, bool stores)
{
    uint64_t left = scan->visit->lanes;
    struct row row;

    for (uint64_t lanes = left; lanes && take_row(scan, &lanes, &row);)
        if (stores ? store_row(scan, &row) : is_well_read(scan, row.run.start, row.run.end) || load_row(scan, &row))
            left &= ~row.run.lanes;
    return left;
}

static void prefetch_stamps(const struct scan *scan)
{
    const struct visit *visit = scan->visit;

    cells_prefetch(&visit->block->kernel->cells, &visit->block->cell_cache, visit->access->addresses, visit->lanes,
                   action_is_store(visit->action));
}

VECTORIZED void scan_load(struct scan *scan)
{
    if (is_well_read(scan, scan->visit->start, scan->visit->end))
        return;
    if (visit_is_scattered(scan->visit))
        prefetch_stamps(scan);

    uint64_t lanes = do_rows(scan, false);
    if (!scan->visit->has_whole_words)
        load_any_bytes(scan);
    else if (scan->space == ISA_SPACE_LDS)
        load_whole_words(scan, ISA_SPACE_LDS, lanes);
    else
        load_whole_words(scan, ISA_SPACE_GLOBAL, lanes);
}

VECTORIZED void scan_write(struct scan *scan)
{
    const struct visit *visit = scan->visit;
    uint64_t lanes = visit->lanes;

    if (visit_is_scattered(visit) || (!visit_is_shared(visit) && visit->end - visit->start > PAGE_BYTES))
        prefetch_stamps(scan);
    if (action_is_store(visit->action) && visit->access->data && !visit_is_uniform(visit)) {
        if (visit->has_whole_words)
            lanes = store_undisputed(scan, do_rows(scan, true), 1);
        else if (lanes_per_word(visit) > 1)
            lanes = store_undisputed(scan, lanes, lanes_per_word(visit));
    }
    if (lanes)
        write_each_word(scan, lanes);
}

struct scan scan_start(const struct visit *visit)
{
    const struct block *block = visit->block;
    const struct wave_state *wave = visit->wave;
    unsigned bits = visit_is_shared(visit) ? 32 : block->kernel->time_bits;
    uint32_t first_moment = (uint64_t)block->number << bits;
    uint32_t last_time = (UINT64_C(1) << bits) - 1;
    bool is_cached = visit->action == ACTION_LOAD && !(visit->access->flags & (ISA_ACCESS_GLC | ISA_ACCESS_SLC));

    return (struct scan){
        .visit = visit,
        .space = visit->access->space,
        .stamp = stamp_of(first_moment + smaller(wave->time, last_time), wave->number, visit->site, visit->action),
        .first_moment = first_moment,
        .last_time = last_time,
        .times = wave->past.times,
        .others = is_cached ? wave->past.acquired : wave->past.seen,
    };
}
