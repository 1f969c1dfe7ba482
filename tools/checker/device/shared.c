#include "checker/device/shared.h"

#include <string.h>

#include "checker/device/action.h"
#include "checker/device/race.h"
#include "checker/device/values.h"

/* rocBLAS's kernels aim a lane here on purpose, to drop its write or to read zeros. */
#define DISCARD_START 0xf00000
#define DISCARD_END 0x1000000

void shared_begin_block(struct block *block)
{
    uint32_t size = round_up(block->kernel->shape.lds_bytes, WORD_BYTES);
    bool grows = size > block->shared_capacity;

    if (size == 0)
        return;
    while ((size - 1) >> block->part_bits >= 64)
        block->part_bits++;
    if (!block->logged_loads)
        block->logged_loads = new_sparse(LOGGED_LOADS * sizeof(*block->logged_loads));
    if (grows) {
        written_destroy(block->shared_written);
        block->shared_written = written_create(size);
        block->shared_capacity = size;
    }
    written_clear(block->shared_written, 0, size, 0);
    for (enum plane plane = 0; plane < PLANE_COUNT; plane++) {
        _Atomic(void *) *entries = &block->shared_cells.planes[plane];
        if (grows) {
            free(*entries);
            *entries = new_zeroed(size / WORD_BYTES, cell_bytes(plane));
        } else if (plane != PLANE_VALUES && block->wave_count > 1) {
            memset(*entries, 0, size / WORD_BYTES * sizeof(uint64_t));
        }
    }
}

static void report_outside(const struct visit *visit, unsigned lane)
{
    const struct isa_access *access = visit->access;
    struct note note = kernel_shared_note(visit->block->kernel, access->addresses[lane]);

    report_file(
        &(struct report){
            .kind = REPORT_SHARED_OUT_OF_BOUNDS,
            .at = kernel_place(visit->block->kernel, access->location, lane),
            .note = note.text,
        },
        "%s of %u byte%s", access_name(access), access->size, plural(access->size));
}

/* Leaves the visit with the lanes that are in range. */
static void check_range(struct visit *visit)
{
    uint64_t outside = 0;

    for_each_lane_of(lane, visit->lanes) {
        uint64_t offset = visit->access->addresses[lane];
        if (offset + visit->size <= visit->block->kernel->shape.lds_bytes)
            continue;
        visit->lanes &= ~(UINT64_C(1) << lane);
        outside |= (uint64_t)(offset < DISCARD_START || offset >= DISCARD_END) << lane;
    }
    if (outside && visit->access->kind == ISA_ACCESS_READ)
        values_read_outside_shared(visit, outside);
    else if (outside)
        report_outside(visit, first_lane(outside));
}

/* Gives the addresses from the lowest up to the highest. */
ALWAYS_INLINE struct lane_run copy_offsets(uint32_t *restrict offsets, const uint64_t *restrict addresses, size_t count)
{
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;

    for (size_t lane = 0; lane < count; lane++) {
        uint32_t offset = addresses[lane];
        offsets[lane] = offset;
        lowest = offset < lowest ? offset : lowest;
        highest = offset > highest ? offset : highest;
    }
    return (struct lane_run){.start = lowest, .end = highest};
}

VECTORIZED bool shared_load_settled(struct block *block, struct wave_state *wave, const struct isa_access *access)
{
    const struct kernel *kernel = block->kernel;
    unsigned site = sites_find(kernel->sites, access->location->pc);
    enum purpose purpose = atomic_load_explicit(&kernel->sites->entries[site].purpose, memory_order_relaxed);
    if ((purpose != PURPOSE_DATA && purpose != PURPOSE_PROBABLY_DATA) || wave->is_at_barrier || !block->logged_loads ||
        block->logged_count == LOGGED_LOADS || (access->lanes != UINT64_MAX && access->lanes != UINT32_MAX))
        return false;

    struct logged_load *load = &block->logged_loads[block->logged_count];
    struct lane_run span = access->lanes == UINT64_MAX ? copy_offsets(load->offsets, access->addresses, 64)
                                                       : copy_offsets(load->offsets, access->addresses, 32);
    span.end += access->size;
    if (span.end > kernel->shape.lds_bytes || (block_parts(block, span.start, span.end) & block->written_parts) ||
        !written_up_to(block->shared_written, span.end))
        return false;

    action_note_load(wave, access, span.start, span.end);
    load->stamp = stamp_of(wave->time, wave->number, site, ACTION_LOAD);
    load->lanes = access->lanes;
    load->size = access->size;
    block->logged_count += block->wave_count > 1;
    block->logged_parts |= block_parts(block, span.start, span.end);
    return true;
}

void shared_access(struct visit *visit)
{
    if (visit->end > visit->block->kernel->shape.lds_bytes) {
        check_range(visit);
        if (!visit->lanes)
            return;
        visit_measure(visit);
    }
    action_classify(visit);

    struct race race = race_check(visit);
    if (race.kind != RACE_NONE)
        race_report(visit, race, NULL);
    values_in_shared(visit);
}
