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
