#include "checker/device/kernel.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void measure_each_lane(struct visit *visit)
{
    const uint64_t *addresses = visit->access->addresses;
    uint64_t lowest = addresses[first_lane(visit->lanes)];
    uint64_t highest = lowest;
    uint64_t bits = lowest | visit->size;
    uint32_t size = visit->size;
    bool is_dense = true;
    bool is_ascending = true;

    for_each_lane_of(lane, visit->lanes & (visit->lanes - 1)) {
        uint64_t address = addresses[lane];
        is_dense &= address >= lowest && address <= highest + size;
        is_ascending &= address >= highest + size;
        lowest = smaller(lowest, address);
        highest = larger(highest, address);
        bits |= address;
    }
    visit->start = lowest;
    visit->end = highest + smaller(size, UINT64_MAX - highest);
    visit->is_dense = is_dense;
    visit->is_ascending = is_ascending;
    visit->has_whole_words = bits % WORD_BYTES == 0;
}

/* For all `count` lanes of a wave. False unless they use one address, or each the bytes after the last one's. */
ALWAYS_INLINE bool measure_regular_wave(struct visit *visit, size_t count)
{
    const uint64_t *addresses = visit->access->addresses;
    uint64_t step = addresses[1] - addresses[0];
    uint64_t differences = 0;

    if ((step != 0 && step != visit->size) || addresses[0] > UINT64_MAX / 2)
        return false;
    for (uint64_t lane = 0, expected = addresses[0]; lane < count; lane++, expected += step)
        differences |= addresses[lane] ^ expected;
    if (differences)
        return false;
    visit->start = addresses[0];
    visit->end = addresses[count - 1] + visit->size;
    visit->is_dense = true;
    visit->is_ascending = step != 0;
    visit->has_whole_words = (visit->start | visit->size) % WORD_BYTES == 0;
    return true;
}

/* For all `count` lanes of a wave. It works on 32-bit distances from the first, and gives false if one is too far. */
ALWAYS_INLINE bool measure_whole_wave(struct visit *visit, size_t count)
{
    const uint64_t *addresses = visit->access->addresses;
    const uint32_t reach = 1U << 29;
    uint64_t base = addresses[0] - reach;
    int32_t distances[ISA_MAX_LANES + 1];
    int32_t size = visit->size;
    uint64_t bits = 0;

    for (size_t lane = 0; lane < count; lane++) {
        bits |= addresses[lane] - base;
        distances[lane] = (int32_t)(addresses[lane] - base);
    }
    if (bits >= 2 * reach || addresses[0] > UINT64_MAX / 2)
        return false;

    int32_t lowest = reach;
    int32_t highest = reach;
    int32_t least_step = size;
    int32_t greatest_step = size;
    distances[count] = distances[count - 1] + size;
    for (size_t lane = 0; lane < count; lane++) {
        int32_t step = distances[lane + 1] - distances[lane];
        lowest = distances[lane] < lowest ? distances[lane] : lowest;
        highest = distances[lane] > highest ? distances[lane] : highest;
        least_step = step < least_step ? step : least_step;
        greatest_step = step > greatest_step ? step : greatest_step;
    }
    visit->start = base + lowest;
    visit->end = base + highest + size;
    visit->is_dense = least_step >= 0 && greatest_step == size;
    visit->is_ascending = least_step == size;
    visit->has_whole_words = (bits | base | size) % WORD_BYTES == 0;
    return true;
}

VECTORIZED void visit_measure(struct visit *visit)
{
    if (!(visit->lanes == UINT64_MAX && (measure_regular_wave(visit, 64) || measure_whole_wave(visit, 64))) &&
        !(visit->lanes == UINT32_MAX && (measure_regular_wave(visit, 32) || measure_whole_wave(visit, 32))))
        measure_each_lane(visit);
}

const char *access_name(const struct isa_access *access)
{
    return access->kind == ISA_ACCESS_READ ? "read" : access->kind == ISA_ACCESS_WRITE ? "write" : "atomic update";
}

struct report_place kernel_place(const struct kernel *kernel, const struct isa_location *location, unsigned lane)
{
    struct report_place place = kernel->place;
    const uint32_t *size = location->group_size;
    unsigned thread = (location->wave * location->wave_size) + lane;

    place.has_thread = true;
    memcpy(place.block, location->group_id, sizeof(place.block));
    place.thread[0] = thread % size[0];
    place.thread[1] = thread / size[0] % size[1];
    place.thread[2] = thread / size[0] / size[1];
    place.pc = location->pc;
    place.callers = location->callers;
    place.caller_count = location->caller_count;
    return place;
}

void location_save(struct saved_location *saved, const struct isa_location *location)
{
    saved->location = *location;
    saved->location.caller_count = smaller(location->caller_count, SAVED_CALLERS);
    saved->location.callers = saved->callers;
    for (size_t i = 0; i < saved->location.caller_count; i++)
        saved->callers[i] = location->callers[i];
}

struct note kernel_shared_note(const struct kernel *kernel, uint64_t offset)
{
    struct note note;

    snprintf(note.text, sizeof(note.text), "at offset %" PRId32 " of the block's %u bytes of shared memory (LDS)",
             (int32_t)offset, kernel->shape.lds_bytes);
    return note;
}
