#include "checker/host/transfer.h"

#include <inttypes.h>

#include "checker/host/host_access.h"
#include "checker/host/watch.h"
#include "checker/shadow/origin.h"
#include "checker/shadow/tally.h"
#include "checker/shadow/written.h"
#include "util/macros.h"

#define FLAG_BYTES 8

struct pending {
    struct duty duty;
    struct transfer transfer;
};

struct visit {
    const struct transfer *transfer;
    const struct region *region;
    struct mark mark;
};

uint64_t region_span(const struct region *region, const struct shape *shape)
{
    __extension__ unsigned __int128 rows = (unsigned __int128)(shape->height - 1) * region->pitch;
    __extension__ unsigned __int128 slices = (unsigned __int128)(shape->depth - 1) * region->slice;

    if (rows > UINT64_MAX || slices > UINT64_MAX || rows + slices + shape->width > UINT64_MAX)
        return UINT64_MAX;
    return rows + slices + shape->width;
}

static uint64_t row_count(const struct shape *shape)
{
    return shape->height * shape->depth;
}

static uint64_t row_offset(const struct region *region, const struct shape *shape, uint64_t row)
{
    return region->offset + ((row / shape->height) * region->slice) + ((row % shape->height) * region->pitch);
}

static bool report_race(const struct conflict *conflict, void *context)
{
    const struct visit *visit = context;
    const struct shape *shape = &visit->transfer->shape;
    struct report_place place = {0};

    operation_place(visit->mark.operation, &place);
    trail_report(visit->region->allocation, &visit->mark, &place, conflict, shape->width * row_count(shape));
    return operation_follows(visit->mark.operation, conflict->moment);
}

static void check_order(struct operation *operation, const struct transfer *transfer, const struct region *region,
                        enum use use)
{
    struct visit visit = {transfer, region, {operation, use, 0, transfer->kind == TRANSFER_FLAG}};
    const struct shape *shape = &transfer->shape;
    bool looking = !operation->unchecked;

    /* A stream writes a flag in one store, so that is no race with the atomics of a kernel or with another such write.
     */
    if (transfer->kind == TRANSFER_FLAG)
        visit.mark.use = USE_ATOMIC;
    for (uint64_t row = 0; row < row_count(shape); row++) {
        uint64_t offset = row_offset(region, shape, row);
        /* What follows a free is caught as a use after free, and needs no record. */
        bool may_race =
            transfer->kind == TRANSFER_FREE || trail_record(region->allocation, &visit.mark, offset, shape->width);
        if (may_race && looking)
            looking = trail_find(region->allocation, operation, conflicting_uses(visit.mark.use), offset, shape->width,
                                 report_race, &visit);
    }
}

static bool tracks_writes(const struct region *region)
{
    return region->allocation && region->allocation->written && !region->allocation->shared;
}

/* A flat copy of an allocation of rows takes the gaps between them along, which nobody is meant to write. */
static bool find_unwritten(const struct allocation *allocation, uint64_t offset, uint64_t size,
                           struct unwritten_run *run)
{
    if (allocation->may_be_empty_list && offset <= LARGEST_LIST_HEADER &&
        written_end(allocation->written, offset, size) <= LARGEST_LIST_HEADER)
        return false;
    if (!allocation->pitch) {
        size = tally_used_bytes(allocation->written, allocation->base, offset, size, allocation->serial);
        return written_find_mistake(allocation->written, offset, size, run);
    }
    for (uint64_t row = offset - (offset % allocation->pitch); row < offset + size; row += allocation->pitch) {
        uint64_t start = larger(row, offset);
        uint64_t end = smaller(row + allocation->row_bytes, offset + size);
        if (start < end && written_find_mistake(allocation->written, start, end - start, run))
            return true;
    }
    return false;
}

static void check_written(const struct operation *operation, const struct transfer *transfer)
{
    const struct allocation *source = transfer->from.allocation;
    struct unwritten_run run;

    for (uint64_t row = 0; row < row_count(&transfer->shape); row++) {
        if (!find_unwritten(source, row_offset(&transfer->from, &transfer->shape, row), transfer->shape.width, &run))
            continue;
        struct report report = {.kind = REPORT_UNINITIALIZED};
        operation_place(operation, &report.at);
        allocation_memory_at(source, source->base + run.offset, run.size, &report.memory);
        if (run.origin)
            origin_report_use(run.origin, &report, "reaches the host");
        else
            report_file(&report, "%" PRIu64 " byte%s never written %s the host", run.size, run.size == 1 ? "" : "s",
                        run.size == 1 ? "reaches" : "reach");
        return;
    }
}

/* Copying unwritten bytes within the GPU's memory is no error; using the copy is. */
static void carry_written(const struct transfer *transfer)
{
    const struct shape *shape = &transfer->shape;

    for (uint64_t row = 0; row < row_count(shape); row++) {
        uint64_t to = row_offset(&transfer->to, shape, row);
        uint64_t from = row_offset(&transfer->from, shape, row);
        bool overlaps =
            transfer->to.allocation == transfer->from.allocation && larger(to, from) - smaller(to, from) < shape->width;
        if (!overlaps || to != from)
            written_copy(transfer->to.allocation->written, to,
                         tracks_writes(&transfer->from) && !overlaps ? transfer->from.allocation->written : NULL, from,
                         shape->width);
    }
}

/* The host may poll for a copy or a fill of one word as it would for a flag. */
static void note_flag(struct operation *operation, const struct transfer *transfer)
{
    if (transfer->to.allocation->host_visible && !transfer->host_waits &&
        transfer->shape.width * row_count(&transfer->shape) <= FLAG_BYTES)
        watch_note_write(transfer->to.allocation, &(struct mark){operation, USE_WRITE, 0, true}, transfer->to.offset);
}

static void apply(struct duty *duty, struct operation *operation)
{
    struct pending *pending = container_of(duty, struct pending, duty);
    const struct transfer *transfer = &pending->transfer;

    if (transfer->from.allocation)
        check_order(operation, transfer, &transfer->from, USE_READ);
    if (transfer->to_host && tracks_writes(&transfer->from) && !operation->unchecked)
        check_written(operation, transfer);
    if (transfer->to.allocation) {
        check_order(operation, transfer, &transfer->to, USE_WRITE);
        if (transfer->kind <= TRANSFER_FLAG && transfer->to.allocation->written)
            carry_written(transfer);
        if (transfer->kind == TRANSFER_DATA)
            note_flag(operation, transfer);
        if (transfer->kind == TRANSFER_FREE)
            allocation_kill(transfer->to.allocation);
    }
    allocation_release(transfer->from.allocation);
    allocation_release(transfer->to.allocation);
    free(pending);
}

static void prepare_side(struct operation *operation, const struct transfer *transfer, const struct region *region)
{
    if (!region->allocation)
        return;
    allocation_hold(region->allocation);
    if (region->allocation->watch && !transfer->host_waits)
        host_access_expect(operation, region->allocation, region->offset, region_span(region, &transfer->shape),
                           region == &transfer->to);
}

void transfer_attach(struct operation *operation, const struct transfer *transfer)
{
    struct pending *pending = new_zeroed(1, sizeof(*pending));

    *pending = (struct pending){{.finished = apply}, *transfer};
    prepare_side(operation, transfer, &transfer->from);
    prepare_side(operation, transfer, &transfer->to);
    /* The last duty is done first, and the host's accesses are judged by what this one records. */
    operation_add_duty(operation, &pending->duty);
}
