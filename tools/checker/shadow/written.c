#include "checker/shadow/written.h"

#include <stdatomic.h>
#include <string.h>

#include "checker/shadow/word.h"

/* A word's state has a bit for each byte that holds a value, and this one if its entry in `origins` counts. */
#define HAS_ORIGIN 0x10U
#define EIGHT_WHOLE_WORDS 0x0f0f0f0f0f0f0f0fU
/* Smaller shadows come from the heap, which is quicker than a mapping. */
#define SPARSE_WORDS 16384

#define MAX_RUNS_IN_PERIOD 16
#define LARGEST_LONE_STRUCT 256
#define LARGEST_LONE_STRUCT_WITH_WORD_GAPS 32

struct written {
    uint64_t words;
    _Atomic uint64_t whole_bytes; /* At least this many at the start hold a value. */
    uint16_t *origins;
    uint8_t states[];
};

static size_t bytes_for(uint64_t words)
{
    return sizeof(struct written) + round_up(words, 2) + (words * sizeof(uint16_t));
}

struct written *written_create(uint64_t size)
{
    uint64_t words = round_up(size, WORD_BYTES) / WORD_BYTES;
    struct written *written = words > SPARSE_WORDS ? new_sparse(bytes_for(words)) : new_zeroed(1, bytes_for(words));

    written->words = words;
    written->origins = (uint16_t *)(written->states + round_up(words, 2));
    return written;
}

void written_destroy(struct written *written)
{
    if (written && written->words > SPARSE_WORDS)
        free_sparse(written, bytes_for(written->words));
    else
        free(written);
}

static inline unsigned state_of(const struct written *written, uint64_t word)
{
    return __atomic_load_n(&written->states[word], __ATOMIC_RELAXED);
}

void written_set(struct written *written, uint64_t offset, uint64_t size)
{
    for (uint64_t end = offset + size; offset < end;) {
        uint8_t *state = &written->states[offset / WORD_BYTES];
        uint64_t whole_words = offset % WORD_BYTES ? 0 : (end - offset) / WORD_BYTES;
        if (whole_words > 4) {
            memset(state, WHOLE_WORD, whole_words);
            offset += whole_words * WORD_BYTES;
            continue;
        }
        if (whole_words)
            __atomic_store_n(state, WHOLE_WORD, __ATOMIC_RELAXED);
        else if (bytes_in_word(offset, end) & ~state_of(written, offset / WORD_BYTES))
            __atomic_fetch_or(state, bytes_in_word(offset, end), __ATOMIC_RELAXED);
        offset = next_word(offset);
    }
}

void written_clear(struct written *written, uint64_t offset, uint64_t size, uint16_t origin)
{
    for (uint64_t whole = written->whole_bytes; offset < whole;)
        atomic_compare_exchange_weak(&written->whole_bytes, &whole, offset);
    if (!origin && offset % WORD_BYTES == 0 && size % WORD_BYTES == 0 && size <= (uint64_t)SPARSE_WORDS * 16) {
        memset(&written->states[offset / WORD_BYTES], 0, size / WORD_BYTES);
        return;
    }
    /* Only states that change are stored, so that a large shadow stays sparse. */
    for (uint64_t end = offset + size; offset < end; offset = next_word(offset)) {
        uint64_t word = offset / WORD_BYTES;
        unsigned cleared = bytes_in_word(offset, end) | (origin ? 0 : HAS_ORIGIN);
        if (origin) {
            __atomic_store_n(&written->origins[word], origin, __ATOMIC_RELAXED);
            __atomic_fetch_or(&written->states[word], HAS_ORIGIN, __ATOMIC_RELAXED);
        }
        if (state_of(written, word) & cleared)
            __atomic_fetch_and(&written->states[word], ~cleared, __ATOMIC_RELAXED);
    }
}

static bool is_written(const struct written *written, uint64_t offset)
{
    return state_of(written, offset / WORD_BYTES) >> (offset % WORD_BYTES) & 1;
}

/* The first offset in [offset, end) whose byte is not in that state, or `end`. */
static uint64_t skip(const struct written *written, uint64_t offset, uint64_t end, bool state)
{
    while (offset < end) {
        uint64_t eight = state ? 0 : EIGHT_WHOLE_WORDS;
        if (offset % WORD_BYTES == 0 && end - offset >= sizeof(eight) * WORD_BYTES)
            memcpy(&eight, &written->states[offset / WORD_BYTES], sizeof(eight));
        if ((eight & EIGHT_WHOLE_WORDS) == (state ? EIGHT_WHOLE_WORDS : 0)) {
            offset += sizeof(eight) * WORD_BYTES;
            continue;
        }
        unsigned others =
            (state_of(written, offset / WORD_BYTES) ^ (state ? WHOLE_WORD : 0)) & bytes_in_word(offset, end);
        if (others)
            return offset - (offset % WORD_BYTES) + __builtin_ctz(others);
        offset = next_word(offset);
    }
    return end;
}

void written_prefetch(const struct written *written, uint64_t offset)
{
    __builtin_prefetch(&written->states[offset / WORD_BYTES]);
}

bool written_up_to(struct written *written, uint64_t end)
{
    uint64_t known = written->whole_bytes;
    /* A kernel that keeps storing undefined values sends the count back each time, so the steps are short. */
    uint64_t whole = known < end ? skip(written, known, smaller(end, known + PAGE_BYTES), true) : known;

    if (whole != known)
        atomic_compare_exchange_strong(&written->whole_bytes, &known, whole);
    return whole >= end;
}

bool written_all(const struct written *written, uint64_t offset, uint64_t size)
{
    return skip(written, offset, offset + size, true) == offset + size;
}

uint64_t written_missing(const struct written *written, uint64_t offset, unsigned size)
{
    uint64_t missing = 0;

    for (uint64_t at = offset, end = offset + size; at < end; at = next_word(at))
        missing |= (uint64_t)((bytes_in_word(at, end) & ~state_of(written, at / WORD_BYTES)) >> (at % WORD_BYTES))
                   << (at - offset);
    return missing;
}

uint64_t written_end(const struct written *written, uint64_t offset, uint64_t size)
{
    uint64_t end = offset + size;

    while (end > offset && !state_of(written, (end - 1) / WORD_BYTES))
        end = larger(offset, (end - 1) / WORD_BYTES * WORD_BYTES);
    while (end > offset && !is_written(written, end - 1) && !written_origin(written, end - 1))
        end--;
    return end;
}

uint16_t written_origin(const struct written *written, uint64_t offset)
{
    uint64_t word = offset / WORD_BYTES;

    return state_of(written, word) & HAS_ORIGIN ? __atomic_load_n(&written->origins[word], __ATOMIC_RELAXED) : 0;
}

/* The next bytes in [offset, end) that hold no value, whatever their origins. Its size is 0 if there are none. */
static struct unwritten_run next_run(const struct written *written, uint64_t offset, uint64_t end)
{
    uint64_t start = skip(written, offset, end, true);

    return (struct unwritten_run){start, skip(written, start, end, false) - start,
                                  start < end ? written_origin(written, start) : 0};
}

/* Where the bytes from `offset` on stop having its origin. */
static uint64_t end_of_origin(const struct written *written, uint64_t offset, uint64_t end)
{
    uint16_t origin = written_origin(written, offset);

    while (offset < end && written_origin(written, offset) == origin)
        offset = next_word(offset);
    return smaller(offset, end);
}

void written_copy(struct written *to, uint64_t to_offset, const struct written *from, uint64_t from_offset,
                  uint64_t size)
{
    if (!from) {
        written_set(to, to_offset, size);
        return;
    }
    for (uint64_t at = from_offset, end = from_offset + size, stop = 0; at < end; at = stop) {
        struct unwritten_run run = next_run(from, at, end);
        written_set(to, at - from_offset + to_offset, run.offset - at);
        stop = run.offset + run.size;
        for (uint64_t part = run.offset, part_end = 0; part < stop; part = part_end) {
            part_end = end_of_origin(from, part, stop);
            written_clear(to, part - from_offset + to_offset, part_end - part, written_origin(from, part));
        }
    }
}

/* ---- What should not go to the host ---- */

static bool find_computed(const struct written *written, struct unwritten_run *run)
{
    uint64_t end = run->offset + run->size;

    for (uint64_t offset = run->offset; offset < end; offset = next_word(offset)) {
        uint16_t origin = written_origin(written, offset);
        if (origin & ORIGIN_COMPUTED) {
            *run = (struct unwritten_run){offset, end_of_origin(written, offset, end) - offset, origin};
            return true;
        }
    }
    return false;
}

static bool has_period(const struct written *written, uint64_t offset, uint64_t end, uint64_t period)
{
    if (period > (end - offset) / 2)
        return false;
    for (; offset + period < end; offset++)
        if (is_written(written, offset) != is_written(written, offset + period))
            return false;
    return true;
}

static bool is_periodic(const struct written *written, uint64_t offset, uint64_t end)
{
    struct unwritten_run first = next_run(written, offset, end);
    struct unwritten_run later = first;

    for (unsigned i = 0; i < MAX_RUNS_IN_PERIOD; i++) {
        later = next_run(written, later.offset + later.size, end);
        if (later.size == 0)
            return false;
        /* The first run may be the tail of one that began before the range. */
        uint64_t period =
            first.offset > offset ? later.offset - first.offset : later.offset + later.size - first.offset - first.size;
        if (has_period(written, offset, end, period))
            return true;
    }
    return false;
}

/* Padding follows a member, and fills up to an alignment that is larger than itself. */
static bool may_be_padding(struct unwritten_run run, uint64_t offset, uint64_t size)
{
    uint64_t alignment = run.size < 2 ? 2 : run.size < 4 ? 4 : 8;

    return run.size < 8 && run.offset > offset && (run.offset + run.size - offset) % alignment == 0 &&
           size <= (run.size == WORD_BYTES ? LARGEST_LONE_STRUCT_WITH_WORD_GAPS : LARGEST_LONE_STRUCT);
}

bool written_find_mistake(const struct written *written, uint64_t offset, uint64_t size, struct unwritten_run *run)
{
    uint64_t end = offset + size;
    struct unwritten_run longest = {0};

    for (*run = next_run(written, offset, end); run->size > 0; *run = next_run(written, run->offset + run->size, end)) {
        if (find_computed(written, run))
            return true;
        if (run->size > longest.size && !may_be_padding(*run, offset, size))
            longest = *run;
    }
    *run = longest;
    return longest.size > 0 && !is_periodic(written, offset, end);
}
