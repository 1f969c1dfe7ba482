#include "checker/transfer.h"

/* The transfers of one slot that wait for earlier work, in order. */
struct backlog {
    struct transfer *first;
    struct transfer *last;
};

struct visit {
    const struct transfer *transfer;
    const struct region *region;
    enum use use;
    bool raced;
};

static struct clock finished;
static struct backlog *backlogs;
static size_t backlog_count;
static size_t waiting_count;

uint64_t region_span(const struct region *region, const struct shape *shape)
{
    __extension__ unsigned __int128 rows = (unsigned __int128)(shape->height - 1) * region->pitch;
    __extension__ unsigned __int128 slices = (unsigned __int128)(shape->depth - 1) * region->slice_pitch;

    if (rows > UINT64_MAX || slices > UINT64_MAX || rows + slices + shape->width > UINT64_MAX)
        return UINT64_MAX;
    return rows + slices + shape->width;
}

static uint64_t row_offset(const struct region *region, const struct shape *shape, uint64_t row)
{
    return region->address - region->allocation->base + ((row / shape->height) * region->slice_pitch) +
           ((row % shape->height) * region->pitch);
}

static bool report_race(const struct conflict *conflict, void *context)
{
    struct visit *visit = context;
    const struct transfer *transfer = visit->transfer;
    const struct operation *operation = transfer->operation;

    report_finding(&(struct finding){
        .kind = ERROR_STREAM_RACE,
        .actor = {.name = operation_label(operation->slot, operation->tick)->name,
                  .site = &transfer->site,
                  .operation = operation},
        .use = visit->use,
        .address = visit->region->allocation->base + conflict->offset,
        .size = transfer->shape.width * transfer->shape.height * transfer->shape.depth,
        .allocation = visit->region->allocation,
        .conflict = *conflict,
    });
    visit->raced = true;
    return true;
}

static void check_order(const struct transfer *transfer, const struct region *region, enum use use)
{
    struct visit visit = {transfer, region, use, false};
    const struct shape *shape = &transfer->shape;
    struct allocation *allocation = region->allocation;
    struct trail *trail = trail_open(allocation, transfer->operation);

    for (uint64_t row = 0; row < shape->height * shape->depth; row++) {
        uint64_t offset = row_offset(region, shape, row);
        uint64_t end = offset + shape->width;

        /* What follows a free is caught as a use after free, and needs no record. */
        if (transfer->kind != TRANSFER_FREE)
            trail_record(trail_cells(allocation, trail, use, offset, end), transfer->operation->tick, offset,
                         shape->width);
        if (!visit.raced && trails_may_conflict(allocation, transfer->operation, conflicting_uses(use), offset, end))
            trails_find_conflicts(allocation, transfer->operation, conflicting_uses(use), offset, shape->width,
                                  report_race, &visit);
    }
}

/*
 * Copying unwritten bytes is no error; using the copy is. A row that has any is marked unwritten as a whole, and the
 * poison, which travels with the data, later tells which bytes those were.
 */
static void carry_written(const struct transfer *transfer)
{
    const struct shape *shape = &transfer->shape;
    const struct allocation *source = transfer->from.allocation;

    for (uint64_t row = 0; row < shape->height * shape->depth; row++) {
        uint64_t offset = row_offset(&transfer->to, shape, row);
        if (source && source->written &&
            !shadow_all_written(source, row_offset(&transfer->from, shape, row), shape->width))
            shadow_mark_unwritten(transfer->to.allocation, offset, shape->width);
        else
            shadow_mark_written(transfer->to.allocation, offset, shape->width);
    }
}

static void apply(struct transfer *transfer)
{
    if (transfer->from.allocation)
        check_order(transfer, &transfer->from, USE_READ);
    if (transfer->to.allocation) {
        check_order(transfer, &transfer->to, USE_WRITE);
        if (transfer->kind == TRANSFER_DATA && transfer->to.allocation->written)
            carry_written(transfer);
        if (transfer->kind == TRANSFER_FREE)
            allocation_kill(transfer->to.allocation);
    }

    uint32_t slot = transfer->operation->slot;
    clock_set(&finished, slot, larger(clock_get(&finished, slot), transfer->operation->tick));
    allocation_release(transfer->from.allocation);
    allocation_release(transfer->to.allocation);
    operation_release(transfer->operation);
    free(transfer);
}

/* The earliest call goes first, so that a transfer never overtakes one that it is ordered after. */
static struct backlog *next_ready(void)
{
    struct backlog *earliest = NULL;

    for (size_t slot = 0; waiting_count > 0 && slot < backlog_count; slot++) {
        const struct transfer *first = backlogs[slot].first;
        if (first && (!earliest || first->operation->serial < earliest->first->operation->serial) &&
            clock_covers(&finished, &first->operation->before))
            earliest = &backlogs[slot];
    }
    return earliest;
}

static void apply_ready(void)
{
    for (struct backlog *backlog; (backlog = next_ready());) {
        struct transfer *transfer = backlog->first;
        backlog->first = transfer->next;
        waiting_count--;
        apply(transfer);
    }
}

void transfer_enqueue(const struct transfer *transfer)
{
    static size_t capacity;
    struct transfer *copy = new_zeroed(1, sizeof(*copy));

    *copy = *transfer;
    copy->operation->references++;
    if (copy->from.allocation)
        allocation_hold(copy->from.allocation);
    if (copy->to.allocation)
        allocation_hold(copy->to.allocation);

    while (backlog_count <= copy->operation->slot) {
        backlogs = with_room(backlogs, backlog_count, &capacity, sizeof(*backlogs));
        backlogs[backlog_count++] = (struct backlog){0};
    }
    struct backlog *backlog = &backlogs[copy->operation->slot];
    *(backlog->first ? &backlog->last->next : &backlog->first) = copy;
    backlog->last = copy;
    waiting_count++;
    apply_ready();
}

void work_finished(const struct clock *clock)
{
    clock_join(&finished, clock);
    apply_ready();
}

void operation_finished(const struct operation *operation)
{
    clock_set(&finished, operation->slot, larger(clock_get(&finished, operation->slot), operation->tick));
    work_finished(&operation->before);
}
