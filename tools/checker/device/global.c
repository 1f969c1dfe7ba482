#include "checker/device/global.h"

#include <search.h>

#include "checker/device/action.h"
#include "checker/device/foreign.h"
#include "checker/device/heap.h"
#include "checker/device/race.h"
#include "checker/device/values.h"
#include "checker/host/dispatch.h"

/* Code that counts from 1 may take the address just before an array, which can be that of a variable this small. */
#define SMALLEST_SURE_VARIABLE 17

/* ---- Windows ---- */

static int compare_pointers(const void *first, const void *second)
{
    return ((uintptr_t)first > (uintptr_t)second) - ((uintptr_t)first < (uintptr_t)second);
}

static void release(void *allocation)
{
    allocation_release(allocation);
}

void global_end_kernel(struct kernel *kernel)
{
    tdestroy(kernel->allocations, release);
}

bool global_has_used(const struct kernel *kernel, const struct allocation *allocation)
{
    return tfind(allocation, &kernel->allocations, compare_pointers) != NULL;
}

static void hold(struct kernel *kernel, const struct location *location, uint64_t address)
{
    if (global_has_used(kernel, location->allocation))
        return;
    tsearch(location->allocation, &kernel->allocations, compare_pointers);
    allocation_hold(location->allocation);
    dispatch_uses(kernel->operation, location, address);
}

/* False for an address that is not mapped. What is mapped and in no allocation is the runtime's, or not followed. */
static bool open_window(struct kernel *kernel, uint64_t address, const struct isa_host *host, struct window *window)
{
    const struct operation *operation = kernel->operation;
    struct location location;

    checker_lock();
    bool found = allocation_locate(address, operation ? operation->serial : UINT64_MAX, &location);
    const struct allocation *allocation = location.allocation;
    /* A graph of another runtime may take memory that a pool got back, for allocations that the checker does not see.
     */
    if (found && allocation->kind == ALLOCATION_POOL && allocation->dead && operation &&
        operation->work == WORK_WHOLE_GRAPH)
        found = false;
    *window = (struct window){.start = location.start, .end = location.end};
    if (found) {
        hold(kernel, &location, address);
        window->base = location.base;
        window->allocation = location.allocation;
        window->freed_before_launch =
            operation && allocation->freed_serial && allocation->freed_serial < operation->serial;
    }
    checker_unlock();

    struct isa_mapping mapping;
    if (found || !host->translate(host->context, address, ISA_ACCESS_READ, &mapping))
        return found;
    window->start = larger(window->start, mapping.base);
    window->end = smaller(window->end, mapping.base + mapping.size);
    return true;
}

/* NULL for an address that is not mapped. It lasts until the next call. */
static const struct window *window_at(struct block *block, uint64_t address, const struct isa_host *host)
{
    for (const struct window *window = block->windows; window < block->windows + WINDOW_COUNT; window++)
        if (address - window->start < window->end - window->start)
            return window;

    struct window opened;
    if (!open_window(block->kernel, address, host, &opened))
        return NULL;
    struct window *window = &block->windows[block->next_window++ % WINDOW_COUNT];
    *window = opened;
    return window;
}

/* ---- Contents ---- */

static struct report_memory describe(const struct allocation *allocation, uint64_t address, uint64_t size)
{
    struct report_memory memory = {0};

    checker_lock();
    allocation_memory_at(allocation ? allocation : allocation_nearest(address), address, size, &memory);
    checker_unlock();
    return memory;
}

/* A visit may be checked in parts, and the first to need its action finds it. */
static void classify(struct visit *visit, bool *is_classified)
{
    if (!*is_classified)
        action_classify(visit);
    *is_classified = true;
}

static void check_contents(struct visit *visit, const struct window *window)
{
    struct race race = race_check(visit);
    enum action action = visit->action;

    if (visit->lanes & ~visit->repeating_lanes)
        foreign_check(visit, window);
    if (visit->action != action)
        race = race_check(visit); /* The load has turned out to poll. */
    if (race.kind != RACE_NONE) {
        struct report_memory memory =
            describe(window->allocation, visit->access->addresses[race.lane], visit->access->size);
        race_report(visit, race, &memory);
    }
    values_in_global(visit, window);
}

/* Of the runtime's memory, only the locks and counters matter: a barrier of the whole grid has its counter there. */
static void check_runtime_memory(struct visit *visit, bool *is_classified)
{
    if (visit->access->kind == ISA_ACCESS_READ && !(visit->access->flags & ISA_ACCESS_GLC))
        return;
    classify(visit, is_classified);
    if (visit->action == ACTION_LOAD || visit->action == ACTION_STORE) {
        values_in_runtime_memory(visit);
        return;
    }
    foreign_note_runtime_memory(visit);
    race_check(visit);
}

/* ---- Bounds ---- */

static void report_bounds(const struct visit *visit, enum report_kind kind, unsigned lane,
                          const struct allocation *allocation)
{
    const struct isa_access *access = visit->access;

    visit->wave->out_of_bounds_pc = access->location->pc;
    report_file(
        &(struct report){
            .kind = kind,
            .at = kernel_place(visit->block->kernel, access->location, lane),
            .memory = describe(allocation, access->addresses[lane], access->size),
        },
        "%s of %u byte%s", access_name(access), access->size, plural(access->size));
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

/* Variables lie side by side, so the address alone does not show that it has left its own. False after an error. */
static bool check_variable(const struct visit *visit)
{
    const struct isa_access *access = visit->access;
    const struct window *window = window_at(visit->block, access->derived_from, visit->host);
    const struct allocation *variable = window ? window->allocation : NULL;

    if (!variable || variable->kind != ALLOCATION_VARIABLE || visit->end <= variable->base + variable->size)
        return true;
    /* Compilers add an index's constant part to the address first, which may take it into another variable. */
    bool starts_within = visit->start - variable->base < variable->size && !visit_is_uniform(visit);
    if (variable->size < SMALLEST_SURE_VARIABLE || (access->derived_from != variable->base && !starts_within))
        return true;
    for_each_lane_of(lane, visit->lanes) {
        if (access->addresses[lane] >= variable->base + variable->size) {
            report_bounds(visit, REPORT_OUT_OF_BOUNDS, lane, variable);
            return false;
        }
    }
    return true;
}

static bool is_heap_checked(const struct visit *visit)
{
    return heap_is_in_use() && !visit->wave->allocator_depth;
}

/* The visit is one lane's. False after an error. */
static bool check_lane_outside_allocations(struct visit *visit, bool is_mapped, bool *is_classified)
{
    unsigned lane = first_lane(visit->lanes);
    struct report_memory memory;
    enum heap_verdict verdict = is_heap_checked(visit) ? heap_check(visit, lane, &memory) : HEAP_ELSEWHERE;

    if (verdict == HEAP_WITHIN) {
        classify(visit, is_classified);
        struct race race = race_check(visit);
        if (race.kind != RACE_NONE)
            race_report(visit, race, &memory);
    } else if (verdict == HEAP_ELSEWHERE && is_mapped) {
        check_runtime_memory(visit, is_classified);
    } else if (verdict == HEAP_ELSEWHERE) {
        report_bounds(visit, REPORT_OUT_OF_BOUNDS, lane, NULL);
        return false;
    }
    return verdict != HEAP_REPORTED;
}

/* The visit is one lane's. False after an error. */
static bool check_lane(struct visit *visit, bool *is_classified)
{
    unsigned lane = first_lane(visit->lanes);
    const struct window *window = window_at(visit->block, visit->start, visit->host);
    if (!window || !window->allocation)
        return check_lane_outside_allocations(visit, window != NULL, is_classified);

    const struct allocation *allocation = window->allocation;
    uint64_t limit = window->base + allocation->size;
    bool starts_within = visit->start >= window->base && visit->start < limit;
    bool is_within = starts_within && (visit->end <= limit || may_be_widened(visit->access, visit->end - limit));
    if (is_freed(window) || (!is_within && allocation_is_bounded(allocation))) {
        report_bounds(visit, is_freed(window) ? REPORT_USE_AFTER_FREE : REPORT_OUT_OF_BOUNDS, lane, allocation);
        return false;
    }
    if (starts_within) {
        visit->end = smaller(visit->end, limit);
        visit->size = visit->end - visit->start;
        visit->has_whole_words &= visit->size % WORD_BYTES == 0;
        classify(visit, is_classified);
        check_contents(visit, window);
    }
    return true;
}

void global_access(struct visit *visit)
{
    bool is_classified = false;

    if (visit->access->derived_from && !check_variable(visit))
        return;

    /* Nearly always, all the lanes lie well within one allocation. */
    const struct window *window = window_at(visit->block, visit->start, visit->host);
    if (window && visit->end <= window->end && !window->allocation && !is_heap_checked(visit)) {
        check_runtime_memory(visit, &is_classified);
    } else if (window && window->allocation && visit->start >= window->base &&
               visit->end - window->base <= window->allocation->size && !is_freed(window)) {
        action_classify(visit);
        check_contents(visit, window);
    } else {
        for_each_lane_of(lane, visit->access->lanes) {
            visit->lanes = UINT64_C(1) << lane;
            visit->size = visit->access->size;
            visit->repeating_lanes = 0;
            visit_measure(visit);
            if (!check_lane(visit, &is_classified))
                return;
        }
    }
}

void global_finish_poll(struct block *block, struct wave_state *wave, const struct isa_host *host)
{
    const struct pending_poll *poll = &wave->poll;

    for (uint64_t lanes = poll->lanes; lanes;) {
        struct lane_run run = take_run(&lanes, poll->addresses, poll->size);
        const struct window *window = window_at(block, run.start, host);
        if (window)
            foreign_acquire(block, wave, window, poll->action, run.start, run.end - run.start);
    }
    race_finish_poll(block, wave);
}
