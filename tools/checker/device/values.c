#include "checker/device/values.h"

#include <inttypes.h>
#include <stdio.h>

#include "checker/device/action.h"
#include "checker/device/spelling.h"
#include "checker/host/allocation.h"
#include "checker/host/order.h"
#include "checker/shadow/origin.h"
#include "checker/shadow/tally.h"

/* Checking a span of this size as a whole is quicker than checking its lanes. */
#define SHORT_SPAN 2048

/* The memory that a visit uses. */
struct target {
    struct written *written;
    uint64_t base;
    const struct allocation *allocation; /* Both are NULL for shared memory. */
    const struct report_memory *heap_block;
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

static uint16_t origin_of_load(const struct visit *visit, unsigned lane, enum cause cause, const struct target *target)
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
    if (target->allocation) {
        checker_lock();
        allocation_memory_at(target->allocation, access->addresses[lane], access->size, &origin.memory);
        checker_unlock();
    } else if (target->heap_block) {
        origin.memory = *target->heap_block;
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
    uint16_t origin = origin_of_load(visit, first_lane(lanes), CAUSE_OUTSIDE_SHARED, &(struct target){0});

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
        origin = origin_of_load(visit, lane, CAUSE_UNWRITTEN, target);
    mark_loaded(visit, lane, missing, origin);
    if (visit->access->kind == ISA_ACCESS_ATOMIC && !(visit->access->flags & ISA_ACCESS_NO_CHANGE))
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
    for (uint64_t lanes = replaces && !visit->is_dense ? visit->lanes : 0; lanes;) {
        struct lane_run run = take_run(&lanes, access->addresses, visit->size);
        written_set(target->written, run.start - target->base, run.end - run.start);
    }
    for_each_lane_of(lane, access->stored ? access->stored->lanes & visit->lanes : 0)
        clear_bytes(target, access->addresses[lane] - target->base,
                    access->stored->bytes[lane] & all_bytes(visit->size), own_origin(access->stored->origin));
}

static void pass(const struct visit *visit, const struct target *target)
{
    if ((!visit->is_dense || visit->access->kind == ISA_ACCESS_READ) && !visit->access->stored &&
        written_up_to(target->written, visit->end - target->base))
        return;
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

void values_in_heap(const struct visit *visit, struct written *written, const struct report_memory *block)
{
    struct visit within = *visit;

    within.end = smaller(visit->end, block->base + block->size); /* A scalar load may have been widened. */
    within.size = within.end - within.start;
    if (within.start < within.end)
        pass(&within, &(struct target){.written = written, .base = block->base, .heap_block = block});
}

static void note_tally(const struct visit *visit)
{
    struct tally_word *tallies = visit->block->kernel->tallies;

    for (struct tally_word *word = tallies; word < tallies + KERNEL_TALLIES; word++) {
        uint64_t found = atomic_load_explicit(&word->address, memory_order_relaxed);
        if (found == visit->start || (!found && (atomic_compare_exchange_strong(&word->address, &found, visit->start) ||
                                                 found == visit->start))) {
            visit->wave->tallies |= 1U << (word - tallies);
            return;
        }
    }
}

void values_end_wave(struct kernel *kernel, const struct wave_state *wave, const struct isa_host *host)
{
    for_each_lane_of(index, wave->tallies) {
        struct tally_word *word = &kernel->tallies[index];
        struct isa_mapping mapping;
        if (!host->translate(host->context, word->address, ISA_ACCESS_READ, &mapping))
            continue;
        /* The loop keeps a thread that is late from leaving an older value. */
        const uint32_t *memory = (const uint32_t *)((const char *)mapping.host + (word->address - mapping.base));
        for (uint32_t value; (value = __atomic_load_n(memory, __ATOMIC_SEQ_CST)) != word->value;)
            word->value = value;
    }
}

void values_end_kernel(const struct kernel *kernel)
{
    for (const struct tally_word *word = kernel->tallies; word < kernel->tallies + KERNEL_TALLIES; word++)
        if (word->address && kernel->operation)
            tally_add((struct tally){word->address, word->value, kernel->operation->serial});
}

/* Prebuilt code may store what every lane got from a shuffle, for a caller that knows which of them count. */
static bool only_moves_inactive_lane(const struct visit *visit)
{
    uint16_t origin = own_origin(visit->access->stored->origin);

    return origin_cause(origin) == CAUSE_INACTIVE_LANE && !(origin & ORIGIN_COMPUTED) &&
           !(action_spelling(visit) & SPELLING_HAS_SOURCE);
}

static void store_inactive_lane(const struct visit *visit, const struct target *target)
{
    struct isa_access defined = *visit->access;
    struct visit copy = *visit;
    struct report_place place =
        kernel_place(visit->block->kernel, defined.location, first_lane(undefined_lanes(visit)));

    origin_report_move(own_origin(defined.stored->origin), &place);
    defined.stored = NULL;
    copy.access = &defined;
    if (target->written)
        pass(&copy, target);
}

void values_in_global(const struct visit *visit, const struct window *window)
{
    const struct allocation *allocation = window->allocation;
    struct target target = {.written = allocation->written, .base = window->base, .allocation = allocation};

    if (visit_is_uniform(visit) && visit->has_whole_words && visit->size <= sizeof(uint64_t) &&
        (visit->action == ACTION_COUNT ||
         (action_is_store(visit->action) && allocation->size <= LARGEST_TALLY_ALLOCATION)))
        note_tally(visit);
    if (undefined_lanes(visit) && only_moves_inactive_lane(visit)) {
        store_inactive_lane(visit, &target);
        return;
    }
    if (undefined_lanes(visit) && origin_cause(own_origin(visit->access->stored->origin)) != CAUSE_UNWRITTEN)
        report_store(visit, first_lane(undefined_lanes(visit)), "is stored to global memory");
    else if (undefined_lanes(visit) && allocation->host_visible && lanes_with_undefined_results(visit))
        report_store(visit, first_lane(lanes_with_undefined_results(visit)), "is stored to memory that the host reads");
    if (allocation->written)
        pass(visit, &target);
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
