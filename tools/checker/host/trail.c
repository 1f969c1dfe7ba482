#include "checker/host/trail.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#define WORD_BITS 64
#define PAGE_WORDS (PAGE_BYTES / WORD_BITS)
/* An operation's uses of one page are kept apart for this many instructions, so that a race can name both lines. */
#define MAX_INSTRUCTIONS 4
/* A mark looks for its footprint among the latest few. A second one for the same mark does no harm. */
#define RECENT_FOOTPRINTS 16
#define FAR_APART (16 * PAGE_BYTES)

/* The bytes of one page that one mark has used. */
struct footprint {
    struct moment moment;
    uint64_t pc;
    uint64_t *bits;       /* one for each byte; NULL while it has used all of [start, end) */
    uint32_t sequence;    /* its place among the page's footprints */
    uint32_t compared_to; /* the sequence up to which footprints were looked at for `has_rivals` */
    uint16_t start, end;
    bool has_rivals;  /* an unordered operation has a conflicting footprint in the page */
    bool interleaved; /* it has grown after another operation's was begun */
    bool signals;
};

struct footprints {
    struct footprint *items; /* oldest first */
    size_t count, capacity;
};

struct trail_page {
    atomic_bool locked;
    uint32_t last_sequence;
    uint32_t tidy_at; /* the number of footprints */
    struct moment newest;
    /* Only for prefetching: what was used last, which may have been freed since. */
    _Atomic uintptr_t last_footprint;
    _Atomic uintptr_t last_bits;
    struct footprints by_use[USE_COUNT];
};

static void (*visible_write_hook)(struct allocation *allocation, const struct mark *mark, uint64_t offset);

void trail_on_visible_write(void (*hook)(struct allocation *allocation, const struct mark *mark, uint64_t offset))
{
    visible_write_hook = hook;
}

const char *use_name(enum use use)
{
    static const char *const names[] = {[USE_READ] = "read", [USE_WRITE] = "write", [USE_ATOMIC] = "atomic update"};

    return names[use];
}

/* ---- Bits ---- */

/* The bits of `word` that stand for bytes in [start, end), which overlaps it. */
static inline uint64_t bits_in_word(unsigned word, unsigned start, unsigned end)
{
    uint64_t from = start > word * WORD_BITS ? UINT64_MAX << (start % WORD_BITS) : UINT64_MAX;

    return end < (word + 1) * WORD_BITS ? from & ~(UINT64_MAX << (end % WORD_BITS)) : from;
}

static inline void set_bits(uint64_t *bits, unsigned start, unsigned end)
{
    for (unsigned word = start / WORD_BITS; word * WORD_BITS < end; word++)
        bits[word] |= bits_in_word(word, start, end);
}

static uint64_t word_of(const struct footprint *footprint, unsigned word)
{
    return footprint->bits ? footprint->bits[word] : bits_in_word(word, footprint->start, footprint->end);
}

static inline void add_bytes(struct footprint *footprint, unsigned start, unsigned end)
{
    if (!footprint->bits && (start > footprint->end || end < footprint->start)) {
        footprint->bits = new_zeroed(PAGE_WORDS, sizeof(*footprint->bits));
        set_bits(footprint->bits, footprint->start, footprint->end);
    }
    if (footprint->bits)
        set_bits(footprint->bits, start, end);
    footprint->start = smaller(footprint->start, start);
    footprint->end = larger(footprint->end, end);
}

/* The first byte in [start, end) that the footprint has, or -1. */
static int first_shared_byte(const struct footprint *footprint, unsigned start, unsigned end)
{
    start = larger(start, footprint->start);
    end = smaller(end, footprint->end);
    for (unsigned word = start / WORD_BITS; start < end && word * WORD_BITS < end; word++) {
        uint64_t shared = word_of(footprint, word) & bits_in_word(word, start, end);
        if (shared)
            return (int)(word * WORD_BITS) + __builtin_ctzll(shared);
    }
    return -1;
}

static bool is_word(const struct footprint *footprint)
{
    int bytes = 0;

    for (unsigned word = footprint->start / WORD_BITS; bytes <= 8 && word * WORD_BITS < footprint->end; word++)
        bytes += __builtin_popcountll(word_of(footprint, word));
    return bytes <= 8;
}

/* Adds the footprint's bytes to `covered`, and gives whether they were all there already. */
static bool absorb(uint64_t *covered, const struct footprint *footprint, bool adds)
{
    bool all = true;

    for (unsigned word = footprint->start / WORD_BITS; word * WORD_BITS < footprint->end; word++) {
        all &= (word_of(footprint, word) & ~covered[word]) == 0;
        if (adds)
            covered[word] |= word_of(footprint, word);
    }
    return all;
}

/* ---- Dropping footprints ---- */

static void drop(struct footprint *footprint)
{
    free(footprint->bits);
    *footprint = (struct footprint){0};
}

/* A write stands for every earlier use of its bytes: either it follows them, or their race has been reported. */
static void drop_overwritten(struct trail_page *page, enum use use)
{
    const struct footprints *writes = &page->by_use[USE_WRITE];
    uint64_t covered[PAGE_WORDS] = {0};
    size_t write = writes->count;

    for (size_t i = page->by_use[use].count; i-- > 0;) {
        struct footprint *footprint = &page->by_use[use].items[i];
        for (; write > 0 &&
               (!writes->items[write - 1].sequence || writes->items[write - 1].sequence > footprint->sequence);
             write--)
            absorb(covered, &writes->items[write - 1], true);
        if (footprint->sequence && !footprint->interleaved && absorb(covered, footprint, false))
            drop(footprint);
    }
}

static int compare_by_slot(const void *first, const void *second)
{
    const struct footprint *a = first;
    const struct footprint *b = second;

    if (a->moment.slot != b->moment.slot)
        return a->moment.slot < b->moment.slot ? -1 : 1;
    return (a->sequence < b->sequence) - (a->sequence > b->sequence);
}

static int compare_by_sequence(const void *first, const void *second)
{
    const struct footprint *a = first;
    const struct footprint *b = second;

    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

/* A slot runs in order, so its latest use of a byte stands for the earlier ones of the same kind. */
static void drop_repeated(struct footprints *list, const struct operation *witness)
{
    uint64_t covered[PAGE_WORDS];
    uint32_t slot = 0;
    size_t kept = 0;

    if (list->count > 1)
        qsort(list->items, list->count, sizeof(*list->items), compare_by_slot);
    for (size_t i = 0; i < list->count; i++) {
        struct footprint footprint = list->items[i];
        if (i == 0 || footprint.moment.slot != slot)
            memset(covered, 0, sizeof(covered));
        slot = footprint.moment.slot;
        if (everything_follows(witness, footprint.moment) || absorb(covered, &footprint, true))
            drop(&footprint);
        else
            list->items[kept++] = footprint;
    }
    list->count = kept;
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(*list->items), compare_by_sequence);
}

static size_t footprint_count(const struct trail_page *page)
{
    return page->by_use[USE_READ].count + page->by_use[USE_WRITE].count + page->by_use[USE_ATOMIC].count;
}

static void tidy(struct trail_page *page, const struct operation *witness)
{
    for (enum use use = 0; use < USE_COUNT; use++)
        drop_overwritten(page, use);
    for (enum use use = 0; use < USE_COUNT; use++)
        drop_repeated(&page->by_use[use], witness);
    page->tidy_at = 2 * footprint_count(page);
}

/* ---- Pages ---- */

static size_t page_count(const struct allocation *allocation)
{
    return round_up(allocation->size, PAGE_BYTES) / PAGE_BYTES;
}

static struct trail_page *locked(struct trail_page *page)
{
    while (page && atomic_exchange_explicit(&page->locked, true, memory_order_acquire))
        sched_yield();
    return page;
}

static void unlock(struct trail_page *page)
{
    atomic_store_explicit(&page->locked, false, memory_order_release);
}

static struct trail_page *lock_page(struct allocation *allocation, uint64_t index)
{
    _Atomic(struct trail_page *) *pages = allocation->trail;
    if (!pages) {
        size_t bytes = page_count(allocation) * sizeof(*pages);
        _Atomic(struct trail_page *) *fresh = new_sparse(bytes);
        if (atomic_compare_exchange_strong(&allocation->trail, &pages, fresh))
            pages = fresh;
        else
            free_sparse((void *)fresh, bytes);
    }

    struct trail_page *page = pages[index];
    if (!page) {
        struct trail_page *fresh = new_zeroed(1, sizeof(*fresh));
        if (atomic_compare_exchange_strong(&pages[index], &page, fresh))
            page = fresh;
        else
            free(fresh);
    }
    return locked(page);
}

void trail_free(struct allocation *allocation)
{
    _Atomic(struct trail_page *) *pages = atomic_exchange(&allocation->trail, NULL);

    for (size_t index = 0; pages && index < page_count(allocation); index++) {
        struct trail_page *page = pages[index];
        for (enum use use = 0; page && use < USE_COUNT; use++) {
            for (size_t i = 0; i < page->by_use[use].count; i++)
                free(page->by_use[use].items[i].bits);
            free(page->by_use[use].items);
        }
        free(page);
    }
    free_sparse((void *)pages, page_count(allocation) * sizeof(*pages));
}

/* ---- Recording ---- */

static bool same_moment(struct moment a, struct moment b)
{
    return a.slot == b.slot && a.tick == b.tick;
}

/* A new footprint is empty, at `start`. */
static struct footprint *footprint_for(struct trail_page *page, const struct mark *mark, unsigned start)
{
    struct footprints *list = &page->by_use[mark->use];
    struct moment moment = mark->operation->moment;
    unsigned instructions = 0;

    for (size_t age = 1; age <= smaller(list->count, RECENT_FOOTPRINTS); age++) {
        struct footprint *footprint = &list->items[list->count - age];
        if (!same_moment(footprint->moment, moment) || footprint->signals != mark->signals)
            continue;
        if (footprint->pc == mark->pc || footprint->pc == 0) {
            footprint->interleaved |= !same_moment(page->newest, moment);
            return footprint;
        }
        instructions++;
    }

    if (footprint_count(page) > page->tidy_at)
        tidy(page, mark->operation);
    list->items = with_room(list->items, list->count, &list->capacity, sizeof(*list->items));
    page->newest = moment;
    list->items[list->count] = (struct footprint){
        .moment = moment,
        .pc = instructions < MAX_INSTRUCTIONS ? mark->pc : 0,
        .sequence = ++page->last_sequence,
        .start = start,
        .end = start,
        .signals = mark->signals,
    };
    return &list->items[list->count++];
}

static void look_for_rivals(const struct trail_page *page, const struct mark *mark, struct footprint *own)
{
    for (enum use use = 0; use < USE_COUNT; use++) {
        const struct footprints *list = &page->by_use[use];
        size_t i = conflicting_uses(mark->use) & (1U << use) ? list->count : 0;
        for (; !own->has_rivals && i > 0 && list->items[i - 1].sequence > own->compared_to; i--)
            own->has_rivals = !operation_follows(mark->operation, list->items[i - 1].moment);
    }
    own->compared_to = page->last_sequence;
}

static bool meets_rival(const struct trail_page *page, const struct mark *mark, unsigned start, unsigned end)
{
    for (enum use use = 0; use < USE_COUNT; use++) {
        const struct footprints *list = &page->by_use[use];
        for (size_t i = conflicting_uses(mark->use) & (1U << use) ? list->count : 0; i-- > 0;)
            if (first_shared_byte(&list->items[i], start, end) >= 0 &&
                !operation_follows(mark->operation, list->items[i].moment))
                return true;
    }
    return false;
}

/* Records the ranges of one mark, and keeps a page locked for as long as they stay in it. */
struct recorder {
    struct allocation *allocation;
    const struct mark *mark;
    struct trail_page *page;
    uint64_t index;
    struct footprint *footprint;
    bool is_new;
    bool conflicts;
};

static void leave_page(struct recorder *recorder)
{
    if (!recorder->page)
        return;

    uint64_t offset = (recorder->index * PAGE_BYTES) + recorder->footprint->start;
    atomic_store_explicit(&recorder->page->last_footprint, (uintptr_t)recorder->footprint, memory_order_relaxed);
    atomic_store_explicit(&recorder->page->last_bits, (uintptr_t)recorder->footprint->bits, memory_order_relaxed);
    unlock(recorder->page);
    recorder->page = NULL;
    if (recorder->is_new && recorder->mark->use != USE_READ && recorder->allocation->host_visible && visible_write_hook)
        visible_write_hook(recorder->allocation, recorder->mark, offset);
}

static inline void record_range(struct recorder *recorder, uint64_t offset, uint64_t size)
{
    for (uint64_t limit = smaller(offset + size, recorder->allocation->size); offset < limit;) {
        unsigned start = offset % PAGE_BYTES;
        unsigned end = smaller(PAGE_BYTES, start + (limit - offset));
        if (!recorder->page || recorder->index != offset / PAGE_BYTES) {
            leave_page(recorder);
            recorder->index = offset / PAGE_BYTES;
            recorder->page = lock_page(recorder->allocation, recorder->index);
            recorder->footprint = footprint_for(recorder->page, recorder->mark, start);
            recorder->is_new = recorder->footprint->start == recorder->footprint->end;
            if (recorder->footprint->compared_to != recorder->page->last_sequence)
                look_for_rivals(recorder->page, recorder->mark, recorder->footprint);
        }
        add_bytes(recorder->footprint, start, end);
        if (recorder->footprint->has_rivals && !recorder->conflicts)
            recorder->conflicts = meets_rival(recorder->page, recorder->mark, start, end);
        offset += end - start;
    }
}

bool trail_record(struct allocation *allocation, const struct mark *mark, uint64_t offset, uint64_t size)
{
    struct recorder recorder = {.allocation = allocation, .mark = mark};

    if (!mark->operation->unchecked)
        record_range(&recorder, offset, size);
    leave_page(&recorder);
    return recorder.conflicts;
}

/*
 * Lanes that lie far apart would each miss the processor's caches four times in a row. This follows one link for all
 * lanes before the next, so that their misses overlap.
 */
static void prefetch_footprints(const struct allocation *allocation, enum use use, const uint64_t *addresses,
                                uint64_t lanes, uint64_t base)
{
    _Atomic(struct trail_page *) *pages = allocation->trail;

    for (unsigned depth = 0; pages && depth < 3; depth++) {
        for (uint64_t rest = lanes; rest; rest &= rest - 1) {
            uint64_t offset = addresses[__builtin_ctzll(rest)] - base;
            if (depth == 0) {
                __builtin_prefetch(&pages[offset / PAGE_BYTES]);
                continue;
            }
            const struct trail_page *page = atomic_load_explicit(&pages[offset / PAGE_BYTES], memory_order_acquire);
            if (page && depth == 1) {
                __builtin_prefetch(page, 1);
                __builtin_prefetch(&page->by_use[use]);
            } else if (page) {
                uintptr_t footprint = atomic_load_explicit(&page->last_footprint, memory_order_relaxed);
                __builtin_prefetch((void *)footprint, 1);
                __builtin_prefetch((void *)(footprint + sizeof(struct footprint) - 1), 1);
                uintptr_t bits = atomic_load_explicit(&page->last_bits, memory_order_relaxed);
                __builtin_prefetch((void *)(bits + (offset % PAGE_BYTES / 8)), 1);
            }
        }
    }
}

bool trail_record_lanes(struct allocation *allocation, const struct mark *mark, const uint64_t *addresses,
                        uint64_t lanes, uint64_t base, uint64_t size)
{
    struct recorder recorder = {.allocation = allocation, .mark = mark};

    if (lanes && addresses[63 - __builtin_clzll(lanes)] - addresses[__builtin_ctzll(lanes)] > FAR_APART)
        prefetch_footprints(allocation, mark->use, addresses, lanes, base);
    for (lanes = mark->operation->unchecked ? 0 : lanes; lanes;) {
        uint64_t start = addresses[__builtin_ctzll(lanes)];
        uint64_t end = start;
        for (; lanes && addresses[__builtin_ctzll(lanes)] == end; lanes &= lanes - 1)
            end += size;
        record_range(&recorder, start - base, end - start);
    }
    leave_page(&recorder);
    return recorder.conflicts;
}

void trail_drop_followed(const struct allocation *allocation, const struct operation *operation, uint64_t offset)
{
    _Atomic(struct trail_page *) *pages = allocation->trail;
    struct trail_page *page = pages && offset < allocation->size ? locked(pages[offset / PAGE_BYTES]) : NULL;
    if (!page)
        return;

    struct footprints *list = &page->by_use[USE_ATOMIC];
    uint64_t covered[PAGE_WORDS] = {0};
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (same_moment(list->items[i].moment, operation->moment))
            absorb(covered, &list->items[i], true);
    for (size_t i = 0; i < list->count; i++) {
        struct footprint *footprint = &list->items[i];
        if (footprint->moment.slot != operation->moment.slot && operation_follows(operation, footprint->moment) &&
            absorb(covered, footprint, false))
            drop(footprint);
        else
            list->items[kept++] = *footprint;
    }
    list->count = kept;
    unlock(page);
}

/* ---- Finding ---- */

struct conflicts {
    struct conflict *items;
    size_t count, capacity;
};

static void collect(const struct trail_page *page, const struct operation *operation, unsigned uses, uint64_t offset,
                    unsigned size, struct conflicts *found)
{
    unsigned start = offset % PAGE_BYTES;

    for (enum use use = USE_COUNT; use-- > 0;) {
        for (size_t i = uses & (1U << use) ? page->by_use[use].count : 0; i-- > 0;) {
            const struct footprint *footprint = &page->by_use[use].items[i];
            int shared = first_shared_byte(footprint, start, start + size);
            if (shared < 0 || (operation && operation_follows(operation, footprint->moment)))
                continue;
            found->items = with_room(found->items, found->count, &found->capacity, sizeof(*found->items));
            found->items[found->count++] = (struct conflict){
                footprint->moment, use, offset - start + shared, footprint->pc, footprint->signals, is_word(footprint),
            };
        }
    }
}

bool trail_find(const struct allocation *allocation, const struct operation *operation, unsigned uses, uint64_t offset,
                uint64_t size, conflict_handler *handler, void *context)
{
    _Atomic(struct trail_page *) *pages = allocation->trail;
    struct conflicts found = {0};
    bool wants_more = true;

    for (uint64_t limit = pages ? smaller(offset + size, allocation->size) : 0; wants_more && offset < limit;) {
        unsigned part = smaller(PAGE_BYTES - (offset % PAGE_BYTES), limit - offset);
        struct trail_page *page = locked(pages[offset / PAGE_BYTES]);
        found.count = 0;
        if (page) {
            collect(page, operation, uses, offset, part, &found);
            unlock(page);
        }
        for (size_t i = 0; wants_more && i < found.count; i++)
            wants_more = handler(&found.items[i], context);
        offset += part;
    }
    free(found.items);
    return wants_more;
}

void trail_report(const struct allocation *allocation, const struct mark *mark, const struct report_place *place,
                  const struct conflict *conflict, uint64_t size)
{
    bool took_lock = checker_lock_unless_held();

    if (!mark->operation->unchecked && !operation_follows_by_relay(mark->operation, conflict->moment)) {
        char role[80];
        struct label label = moment_label(conflict->moment);
        struct report_place rival = {.role = role, .pc = conflict->pc};
        struct report report = {.kind = REPORT_STREAM_RACE, .at = *place, .others = &rival, .other_count = 1};

        snprintf(role, sizeof(role), "no %s orders it with the %s",
                 label.node && mark->operation->label.node ? "edge, event or wait" : "event or wait",
                 use_name(conflict->use));
        label_place(&label, &rival);
        allocation_memory_at(allocation, allocation->base + conflict->offset, size, &report.memory);
        report_file(&report, "%s of %" PRIu64 " byte%s", use_name(mark->use), size, size == 1 ? "" : "s");
    }
    if (took_lock)
        checker_unlock();
}
