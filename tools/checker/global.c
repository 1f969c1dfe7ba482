/* A kernel's accesses to device and host memory. */
#include <string.h>

#include "checker/device/written.h"
#include "checker/host/dispatch.h"
#include "checker/kernel.h"

#define MAX_PADDED_ALIGNMENT 16

/* One instruction's accesses, or those of some of its lanes, which all lie within one allocation. */
struct batch {
    struct group *group;
    const struct isa_access *access;
    const struct isa_host *host;
    const struct window *window;
    enum use use;
    uint64_t lanes;
    uint32_t size;  /* for each lane */
    uint64_t start; /* offsets, of all the lanes together */
    uint64_t end;
    bool dense;    /* the lanes use every byte from start to end */
    unsigned lane; /* the one being checked */
};

static unsigned first_lane(uint64_t lanes)
{
    return __builtin_ctzll(lanes);
}

static uint64_t offset_of(const struct batch *batch, unsigned lane)
{
    return batch->access->addresses[lane] - batch->window->base;
}

static void report(const struct batch *batch, struct finding finding)
{
    const struct isa_access *access = batch->access;

    finding.actor = kernel_actor(batch->group->kernel, access->location, thread_of(access, batch->lane));
    finding.use = batch->use;
    finding.size = access->size;
    finding.address = access->addresses[batch->lane];
    checker_lock();
    finding.allocation = batch->window ? batch->window->allocation : allocation_nearest(finding.address);
    report_finding(&finding);
    checker_unlock();
}

/* ---- Windows ---- */

static void open_allocation(struct kernel *kernel, const struct location *location, uint64_t address,
                            struct window *window)
{
    struct operation *operation = kernel->operation;
    struct allocation *allocation = location->allocation;

    *window = (struct window){
        .start = location->start,
        .end = location->end,
        .allocation = allocation,
        .base = location->base,
        .freed_before_launch = operation && allocation->freed_serial && allocation->freed_serial < operation->serial,
    };
    for (size_t i = kernel->held_count; i-- > 0;)
        if (kernel->held[i] == allocation)
            return;
    kernel->held = with_room(kernel->held, kernel->held_count, &kernel->held_capacity, sizeof(*kernel->held));
    kernel->held[kernel->held_count++] = allocation;
    allocation_hold(allocation);
    dispatch_uses(operation, location, address);
}

/* NULL for an address that is not mapped. What is mapped and in no allocation is the runtime's, or not followed. */
static const struct window *open_window(struct group *group, uint64_t address, const struct isa_host *host)
{
    struct window *window = &group->windows[group->next_window++ % WINDOW_COUNT];
    const struct operation *operation = group->kernel->operation;
    struct location gap;

    checker_lock();
    allocation_locate(address, operation ? operation->serial : UINT64_MAX, &gap);
    struct allocation *allocation = gap.allocation;
    /* A graph's own allocations may take memory that a pool got back. */
    if (allocation && allocation->kind == ALLOCATION_POOL && allocation->dead && operation &&
        operation->work == WORK_WHOLE_GRAPH)
        allocation = NULL;
    if (allocation)
        open_allocation(group->kernel, &gap, address, window);
    checker_unlock();
    if (allocation)
        return window;

    struct isa_mapping mapping;
    if (!host->translate(host->context, address, ISA_ACCESS_READ, &mapping))
        return NULL;
    *window =
        (struct window){larger(gap.start, mapping.base), smaller(gap.end, mapping.base + mapping.size), NULL, 0, false};
    return window;
}

static const struct window *window_at(struct group *group, uint64_t address, const struct isa_host *host)
{
    for (const struct window *window = group->windows; window < group->windows + WINDOW_COUNT; window++)
        if (address - window->start < window->end - window->start)
            return window;
    return open_window(group, address, host);
}

/* ---- Memory that was never written ---- */

static bool any_written(const struct allocation *allocation, uint64_t offset, unsigned size)
{
    return written_missing(allocation->written, offset, size) != UINT64_MAX >> (64 - size);
}

/*
 * Writes that we do not see, such as a graph's copies and the host's stores, show as a change in the poison. Whole
 * words are compared, so that one byte which happens to equal it does not mislead.
 */
static bool holds_poison(const struct batch *batch, uint64_t offset)
{
    const struct allocation *allocation = batch->window->allocation;
    uint64_t end = smaller(round_up(offset + batch->size, 4), allocation->size);

    for (uint64_t at = offset - (offset % 4); at < end; at++) {
        struct isa_mapping mapping;
        uint64_t address = allocation->base + at;
        if (any_written(allocation, at, 1))
            continue;
        if (!batch->host->translate(batch->host->context, address, ISA_ACCESS_READ, &mapping) ||
            ((const uint8_t *)mapping.host)[address - mapping.base] != (uint8_t)(POISON >> (8 * (at % 4))))
            return false;
    }
    return true;
}

/*
 * Copying a struct may load its padding alone. Padding follows a written member within one unit of the struct's
 * alignment, and lies at the same place in that unit for every lane.
 */
static bool may_be_padding(const struct batch *batch, uint64_t offset)
{
    const struct isa_access *access = batch->access;
    uint64_t differences = 0;

    for (uint64_t lanes = access->lanes; lanes; lanes &= lanes - 1)
        differences |= access->addresses[first_lane(lanes)] ^ access->addresses[batch->lane];

    uint64_t alignment = differences | MAX_PADDED_ALIGNMENT;
    uint64_t within = offset % (alignment & -alignment);
    return batch->use == USE_READ && within > 0 && any_written(batch->window->allocation, offset - within, within);
}

/* A load that has some written bytes passes: compilers merge the loads of a struct's members and its padding. */
static void check_written(struct batch *batch)
{
    const struct allocation *allocation = batch->window->allocation;

    if (batch->dense && written_all(allocation->written, batch->start, batch->end - batch->start))
        return;
    for (uint64_t lanes = batch->lanes; lanes; lanes &= lanes - 1) {
        batch->lane = first_lane(lanes);
        uint64_t offset = offset_of(batch, batch->lane);
        if (any_written(allocation, offset, batch->size))
            continue;
        if (!holds_poison(batch, offset)) {
            written_set(allocation->written, offset, batch->size);
            continue;
        }
        /* Another thread marks a word before it updates it, so look again. */
        if (!may_be_padding(batch, offset) && !any_written(allocation, offset, batch->size)) {
            report(batch, (struct finding){.kind = ERROR_UNWRITTEN});
            return;
        }
    }
}

static void mark_written(const struct batch *batch)
{
    const struct allocation *allocation = batch->window->allocation;

    if (batch->dense)
        written_set(allocation->written, batch->start, batch->end - batch->start);
    else
        for (uint64_t lanes = batch->lanes; lanes; lanes &= lanes - 1)
            written_set(allocation->written, offset_of(batch, first_lane(lanes)), batch->size);
}

/* ---- Races between streams ---- */

/* An atomic or volatile load, or an atomic update whose result is used. Streaming loads have SLC set as well. */
static bool is_polling(const struct batch *batch)
{
    return batch->use != USE_WRITE && (batch->access->flags & (ISA_ACCESS_GLC | ISA_ACCESS_SLC)) == ISA_ACCESS_GLC;
}

/* A kernel that polls a flag which another has set has ordered itself after that one, with no help from streams. */
static bool handle_conflict(const struct conflict *conflict, void *context)
{
    struct batch *batch = context;

    if (is_polling(batch) && (batch->use == USE_READ || conflict->use == USE_ATOMIC)) {
        checker_lock();
        operation_hears(batch->group->kernel->operation, &conflict->moment);
        checker_unlock();
        return true;
    }
    report(batch, (struct finding){.kind = ERROR_STREAM_RACE, .conflict = *conflict});
    return false;
}

static void check_order(struct batch *batch)
{
    struct allocation *allocation = batch->window->allocation;
    struct mark mark = {batch->group->kernel->operation, batch->use, batch->access->location->pc,
                        batch->use == USE_ATOMIC};
    unsigned uses = conflicting_uses(batch->use) | (is_polling(batch) ? 1U << USE_ATOMIC : 0);
    bool looks = is_polling(batch);

    if (looks && allocation->host_visible)
        operation_hears_host(mark.operation);
    if (batch->use != USE_READ || !is_polling(batch))
        looks |= batch->dense ? trail_record(allocation, &mark, batch->start, batch->end - batch->start)
                              : trail_record_lanes(allocation, &mark, batch->access->addresses, batch->lanes,
                                                   batch->window->base, batch->size);
    for (uint64_t lanes = batch->lanes; looks && lanes; lanes &= lanes - 1) {
        batch->lane = first_lane(lanes);
        looks = trail_find(allocation, mark.operation, uses, offset_of(batch, batch->lane), batch->size,
                           handle_conflict, batch);
    }
}

/* ---- Bounds ---- */

static void check_contents(struct batch *batch)
{
    const struct allocation *allocation = batch->window->allocation;

    if (batch->group->kernel->operation)
        check_order(batch);
    if (!allocation->written)
        return;
    if (batch->use != USE_WRITE && !(batch->access->flags & ISA_ACCESS_SWAP))
        check_written(batch);
    if (batch->use != USE_READ)
        mark_written(batch);
}

static bool is_freed(const struct window *window)
{
    return window->freed_before_launch || atomic_load_explicit(&window->allocation->dead, memory_order_relaxed);
}

/* Scalar loads come in powers of two from 4 bytes, and a compiler takes the next size up where alignment allows. */
static bool may_be_widened(const struct isa_access *access, uint64_t excess)
{
    return (access->flags & ISA_ACCESS_SCALAR) && access->kind == ISA_ACCESS_READ &&
           excess < larger(4, access->size / 2);
}

/* False after an error. */
static bool check_lane(struct batch *batch)
{
    const struct isa_access *access = batch->access;

    batch->window = window_at(batch->group, access->addresses[batch->lane], batch->host);
    const struct allocation *allocation = batch->window ? batch->window->allocation : NULL;
    if (batch->window && !allocation)
        return true;
    if (!allocation || is_freed(batch->window)) {
        report(batch, (struct finding){.kind = allocation ? ERROR_USE_AFTER_FREE : ERROR_OUT_OF_BOUNDS});
        return false;
    }

    uint64_t offset = offset_of(batch, batch->lane);
    uint64_t end = offset + access->size;
    bool within = (offset < end && end <= allocation->size) || !allocation_is_bounded(allocation) ||
                  (offset < allocation->size && may_be_widened(access, end - allocation->size));
    if (!within) {
        report(batch, (struct finding){.kind = ERROR_OUT_OF_BOUNDS});
        return false;
    }

    batch->lanes = UINT64_C(1) << batch->lane;
    batch->start = offset;
    batch->end = smaller(end, allocation->size);
    batch->size = batch->end - offset;
    batch->dense = true;
    check_contents(batch);
    return true;
}

/* Fills in the span of the lanes, as addresses. */
static void measure(struct batch *batch)
{
    const uint64_t *addresses = batch->access->addresses;
    uint64_t lowest = addresses[first_lane(batch->lanes)];
    uint64_t highest = lowest;
    bool dense = true;

    for (uint64_t lanes = batch->lanes; lanes; lanes &= lanes - 1) {
        uint64_t address = addresses[first_lane(lanes)];
        dense &= address >= lowest && address <= highest + batch->size;
        lowest = smaller(lowest, address);
        highest = larger(highest, address);
    }
    batch->start = lowest;
    batch->end = highest + smaller(batch->size, UINT64_MAX - highest);
    batch->dense = dense;
}

void global_access(struct group *group, const struct isa_access *access, const struct isa_host *host)
{
    struct batch batch = {
        .group = group,
        .access = access,
        .host = host,
        .use = use_of(access),
        .lanes = access->lanes,
        .size = access->size,
    };

    /* Nearly always, all the lanes lie well within one allocation. */
    measure(&batch);
    batch.window = window_at(group, batch.start, host);
    if (batch.window && batch.end <= batch.window->end) {
        const struct allocation *allocation = batch.window->allocation;
        if (!allocation)
            return;
        batch.start -= batch.window->base;
        batch.end -= batch.window->base;
        if (batch.start < batch.end && batch.end <= allocation->size && !is_freed(batch.window)) {
            check_contents(&batch);
            return;
        }
    }

    for (uint64_t lanes = access->lanes; lanes; lanes &= lanes - 1) {
        batch.lane = first_lane(lanes);
        if (!check_lane(&batch))
            return;
    }
}
