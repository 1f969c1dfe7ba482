#include "counters/memory.h"

#define BANK_BYTES 4
#define WIDEST_SHARED_ACCESS 16
#define HALF_WAVE 32

/* Lanes mostly come in order already, for which an insertion sort is the quickest. Returns how many there are. */
static unsigned sort_addresses(const struct isa_access *access, uint64_t lanes, uint64_t sorted[ISA_MAX_LANES])
{
    unsigned count = 0;

    for (; lanes; lanes &= lanes - 1) {
        uint64_t address = access->addresses[__builtin_ctzll(lanes)];
        unsigned place = count++;
        for (; place > 0 && sorted[place - 1] > address; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = address;
    }
    return count;
}

/* How many aligned units of `unit` bytes hold a part of the ranges that start at the sorted addresses. */
static uint64_t units_touched(const uint64_t *sorted, unsigned count, uint32_t size, unsigned unit)
{
    unsigned shift = __builtin_ctz(unit);
    uint64_t units = 0;
    uint64_t counted_end = 0;

    for (unsigned i = 0; i < count; i++) {
        uint64_t first = sorted[i] >> shift;
        uint64_t end = ((sorted[i] + size - 1) >> shift) + 1;
        units += end - (first > counted_end ? first : counted_end);
        counted_end = end;
    }
    return units;
}

static void count_cache_lines(const struct rules *rules, const struct isa_access *access, struct counts *counts)
{
    uint64_t sorted[ISA_MAX_LANES];
    unsigned count = sort_addresses(access, access->lanes, sorted);
    uint64_t lines = units_touched(sorted, count, access->size, rules->cache_line_bytes);
    uint64_t bytes = units_touched(sorted, count, access->size, 1);

    counts->global_accesses++;
    counts->cache_lines += lines;
    counts->extra_cache_lines += lines - ((bytes + rules->cache_line_bytes - 1) / rules->cache_line_bytes);
}

/* Shared memory serves a wave in steps, each of as many lanes as its banks could feed at once. */
static unsigned step_of_lane(const struct rules *rules, const struct isa_access *access, unsigned lane)
{
    unsigned width = access->size <= BANK_BYTES ? BANK_BYTES : access->size <= 8 ? 8 : WIDEST_SHARED_ACCESS;
    unsigned lanes_per_step = rules->banks * BANK_BYTES / width;

    if (width == WIDEST_SHARED_ACCESS && access->kind == ISA_ACCESS_READ)
        return rules->wide_read_steps[lane % HALF_WAVE / 4] + (lane / HALF_WAVE * (HALF_WAVE / lanes_per_step));
    return lane / lanes_per_step;
}

/* A bank gives one word at a time. Lanes share a word that they all read or write, but atomics take turns on it. */
static unsigned conflicts_in_step(const struct rules *rules, const struct isa_access *access, uint64_t lanes)
{
    uint64_t sorted[ISA_MAX_LANES];
    unsigned count = sort_addresses(access, lanes, sorted);
    unsigned turns[MAX_BANKS] = {0};
    unsigned most = 1;
    uint64_t counted_end = 0;

    for (unsigned i = 0; i < count; i++) {
        uint64_t word = sorted[i] / BANK_BYTES;
        uint64_t end = ((sorted[i] + access->size - 1) / BANK_BYTES) + 1;
        if (access->kind != ISA_ACCESS_ATOMIC && word < counted_end)
            word = counted_end;
        for (; word < end; word++)
            if (++turns[word % rules->banks] > most)
                most++;
        counted_end = end;
    }
    return most - 1;
}

static void count_bank_conflicts(const struct rules *rules, const struct isa_access *access, struct counts *counts)
{
    uint64_t steps[ISA_MAX_LANES * WIDEST_SHARED_ACCESS / (HALF_WAVE * BANK_BYTES)] = {0};

    for (uint64_t lanes = access->lanes; lanes; lanes &= lanes - 1)
        steps[step_of_lane(rules, access, __builtin_ctzll(lanes))] |= lanes & -lanes;
    counts->shared_accesses++;
    for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
        if (steps[i])
            counts->bank_conflicts += conflicts_in_step(rules, access, steps[i]);
}

void memory_count_access(const struct rules *rules, const struct isa_access *access, struct counts *counts)
{
    /* A scalar load serves the whole wave from one address, through a cache of its own. */
    if (!access->lanes || !access->size || access->kind == ISA_ACCESS_FETCH || (access->flags & ISA_ACCESS_SCALAR))
        return;
    if (access->space == ISA_SPACE_GLOBAL)
        count_cache_lines(rules, access, counts);
    else if (access->space == ISA_SPACE_LDS)
        count_bank_conflicts(rules, access, counts);
    else
        counts->scratch_bytes += (uint64_t)access->size * __builtin_popcountll(access->lanes);
}
