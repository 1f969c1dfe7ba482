#include "checker/device/values.h"

#include <inttypes.h>
#include <stdio.h>

#include "checker/host/allocation.h"
#include "checker/shadow/origin.h"

/* Checking a span of this size as a whole is quicker than checking its lanes. */
#define SHORT_SPAN 2048

/* The memory that a visit uses. */
struct target {
    struct written *written;
    uint64_t base;
    const struct allocation *allocation; /* NULL for shared memory. */
};

static uint32_t device_origin(uint16_t origin)
{
    return (origin & ~ORIGIN_COMPUTED) | (origin & ORIGIN_COMPUTED ? ISA_ORIGIN_COMPUTED : 0);
}

static uint16_t own_origin(uint32_t origin)
{
    return (uint16_t)origin | (origin & ISA_ORIGIN_COMPUTED ? ORIGIN_COMPUTED : 0);
}

static uint64_t all_bytes(uint32_t size)
{
    return size < 64 ? (UINT64_C(1) << size) - 1 : UINT64_MAX;
}

/* ---- Origins ---- */

static _Atomic uint16_t *origin_slot(const struct kernel *kernel, uint64_t pc, enum cause cause)
{
    return &kernel->sites->entries[sites_find(kernel->sites, pc)].origins[cause];
}

static uint16_t origin_of_load(const struct visit *visit, unsigned lane, enum cause cause,
                               const struct allocation *allocation)
{
    const struct kernel *kernel = visit->block->kernel;
    const struct isa_access *access = visit->access;
    _Atomic uint16_t *slot = origin_slot(kernel, access->location->pc, cause);
    if (origin_is_current(*slot, kernel->serial))
        return *slot;

    struct origin origin = {
        .cause = cause, .launch = kernel->serial, .place = kernel_place(kernel, access->location, lane)};
    snprintf(origin.text, sizeof(origin.text), "%s of %u byte%s", access_name(access), access->size,
             plural(access->size));
    if (allocation) {
        checker_lock();
        allocation_memory_at(allocation, access->addresses[lane], access->size, &origin.memory);
        checker_unlock();
    } else {
        snprintf(origin.note, sizeof(origin.note), "%s", kernel_shared_note(kernel, access->addresses[lane]).text);
    }
    return *slot = origin_describe(*slot, &origin);
}

static void mark_loaded(const struct visit *visit, unsigned lane, uint64_t bytes, uint16_t origin)
{
    struct isa_undefined *loaded = visit->access->loaded;

    if (!loaded->lanes || (origin & ORIGIN_COMPUTED))
        loaded->origin = device_origin(origin);
    loaded->lanes |= UINT64_C(1) << lane;
    loaded->bytes[lane] = bytes;
}

void values_read_outside_shared(const struct visit *visit, uint64_t lanes)
{
    uint64_t limit = visit->block->kernel->shape.lds_bytes;
    uint16_t origin = origin_of_load(visit, first_lane(lanes), CAUSE_OUTSIDE_SHARED, NULL);

    for_each_lane_of(lane, lanes) {
        uint64_t inside = limit - smaller(visit->access->addresses[lane], limit);
        mark_loaded(visit, lane, all_bytes(visit->size) & ~all_bytes(inside), origin);
    }
}

void values_read_inactive_lane(const struct block *block, struct isa_event *event)
{
    const struct kernel *kernel = block->kernel;
    _Atomic uint16_t *slot = origin_slot(kernel, event->location->pc, CAUSE_INACTIVE_LANE);

    if (!origin_is_current(*slot, kernel->serial)) {
        struct origin origin = {
            .cause = CAUSE_INACTIVE_LANE,
            .launch = kernel->serial,
            .place = kernel_place(kernel, event->location, first_lane(event->lanes)),
        };
        snprintf(origin.text, sizeof(origin.text), "a shuffle reads lane %" PRIu64 ", which takes no part in it",
                 event->target);
        *slot = origin_describe(*slot, &origin);
    }
    event->origin = *slot;
}

/* ---- Loads ---- */

/* Fresh memory holds poison, so anything else there is from a write that the checker did not see. */
static bool holds_poison(const struct visit *visit, const struct target *target, uint64_t offset, uint64_t missing)
{
    for_each_lane_of(byte, missing) {
        struct isa_mapping mapping;
        uint64_t address = target->base + offset + byte;
        if (written_origin(target->written, offset + byte))
            continue;
        if (!visit->host->translate(visit->host->context, address, ISA_ACCESS_READ, &mapping) ||
            ((const uint8_t *)mapping.host)[address - mapping.base] !=
                (uint8_t)(POISON >> (8 * (address % WORD_BYTES))))
            return false;
    }
    return true;
}

static void clear_bytes(const struct target *target, uint64_t offset, uint64_t bytes, uint16_t origin)
{
    while (bytes) {
        unsigned first = first_lane(bytes);
        unsigned count = first_lane(~(bytes >> first));
        written_clear(target->written, offset + first, count, origin);
        bytes &= ~(all_bytes(count) << first);
    }
}

static void load_lane(const struct visit *visit, const struct target *target, unsigned lane)
{
    uint64_t offset = visit->access->addresses[lane] - target->base;
    uint64_t missing = written_missing(target->written, offset, visit->size);
    if (!missing)
        return;
    if (target->allocation && !holds_poison(visit, target, offset, missing)) {
        written_set(target->written, offset, visit->size);
        return;
    }

    uint16_t origin = written_origin(target->written, offset + first_lane(missing));
    if (!origin)
        origin = origin_of_load(visit, lane, CAUSE_UNWRITTEN, target->allocation);
    mark_loaded(visit, lane, missing, origin);
    if (visit->access->kind == ISA_ACCESS_ATOMIC && visit->action != ACTION_POLL)
        clear_bytes(target, offset, missing, origin | ORIGIN_COMPUTED);
}

static void load(const struct visit *visit, const struct target *target)
{
    uint64_t span = visit->end - visit->start;

    if ((visit->is_dense || span <= SHORT_SPAN) && written_all(target->written, visit->start - target->base, span))
        return;
    for (uint64_t lanes = visit->lanes; lanes;) {
        struct lane_run run = take_run(&lanes, visit->access->addresses, visit->size);
        if (!written_all(target->written, run.start - target->base, run.end - run.start))
            for_each_lane_of(lane, run.lanes)
                load_lane(visit, target, lane);
    }
}

/* ---- Stores ---- */

static void store(const struct visit *visit, const struct target *target)
{
    const struct isa_access *access = visit->access;
    bool replaces = access->kind == ISA_ACCESS_WRITE || (access->flags & ISA_ACCESS_SWAP);

    if (replaces && visit->is_dense)
        written_set(target->written, visit->start - target->base, visit->end - visit->start);
    for_each_lane_of(lane, replaces && !visit->is_dense ? visit->lanes : 0)
        written_set(target->written, access->addresses[lane] - target->base, visit->size);
    for_each_lane_of(lane, access->stored ? access->stored->lanes & visit->lanes : 0)
        clear_bytes(target, access->addresses[lane] - target->base,
                    access->stored->bytes[lane] & all_bytes(visit->size), own_origin(access->stored->origin));
}

static void pass(const struct visit *visit, const struct target *target)
{
    for_each_lane_of(lane, visit_is_scattered(visit) ? visit->lanes : 0)
        written_prefetch(target->written, visit->access->addresses[lane] - target->base);
    if (visit->access->kind != ISA_ACCESS_WRITE)
        load(visit, target);
    if (visit->access->kind != ISA_ACCESS_READ)
        store(visit, target);
}

static void report_store(const struct visit *visit, unsigned lane, const char *what)
{
    struct report use = {.at = kernel_place(visit->block->kernel, visit->access->location, lane)};

    origin_report_use(own_origin(visit->access->stored->origin), &use, what);
}

static uint64_t undefined_lanes(const struct visit *visit)
{
    return visit->access->stored ? visit->access->stored->lanes & visit->lanes : 0;
}

/* The bytes of a struct that were not set are only moved, and lie between those of other lanes or other stores. */
static uint64_t lanes_with_undefined_results(const struct visit *visit)
{
    const struct isa_undefined *stored = visit->access->stored;
    uint64_t lanes = 0;

    if (stored->origin & ISA_ORIGIN_COMPUTED)
        return undefined_lanes(visit);
    if (!visit->is_dense || (visit_is_uniform(visit) && visit->size > sizeof(uint64_t)))
        return 0;
    for_each_lane_of(lane, undefined_lanes(visit))
        lanes |= (uint64_t)(stored->bytes[lane] == all_bytes(visit->size)) << lane;
    return lanes;
}

void values_in_shared(const struct visit *visit)
{
    pass(visit, &(struct target){.written = visit->block->shared_written});
}

void values_in_global(const struct visit *visit, const struct window *window)
{
    const struct allocation *allocation = window->allocation;

    if (undefined_lanes(visit) && origin_cause(own_origin(visit->access->stored->origin)) != CAUSE_UNWRITTEN)
        report_store(visit, first_lane(undefined_lanes(visit)), "is stored to global memory");
    else if (undefined_lanes(visit) && allocation->host_visible && lanes_with_undefined_results(visit))
        report_store(visit, first_lane(lanes_with_undefined_results(visit)), "is stored to memory that the host reads");
    if (allocation->written)
        pass(visit, &(struct target){allocation->written, window->base, allocation});
}

/* An argument of printf() starts its 8 bytes. The last piece of a string may have an undefined tail. */
void values_in_runtime_memory(const struct visit *visit)
{
    for_each_lane_of(lane, undefined_lanes(visit)) {
        if ((visit->access->stored->bytes[lane] & WHOLE_WORD) == WHOLE_WORD) {
            report_store(visit, lane, "is sent to the host");
            return;
        }
    }
}

void values_report_use(const struct block *block, const struct isa_event *event)
{
    struct report use = {.at = kernel_place(block->kernel, event->location, first_lane(event->lanes))};

    origin_report_use(own_origin(event->origin), &use,
                      event->kind == ISA_EVENT_UNDEFINED_BRANCH ? "decides a branch" : "decides an address");
}
