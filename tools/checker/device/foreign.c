#include "checker/device/foreign.h"

#include <string.h>

#include "checker/device/action.h"
#include "checker/device/spelling.h"
#include "checker/host/trail.h"

#define RUNTIME_COUNTS 64

struct search {
    const struct visit *visit;
    const struct allocation *allocation;
    const struct mark *mark;
    unsigned lane;
};

/* Under the checker's lock: the latest additions to counters in the runtime's memory. */
static struct {
    _Atomic uint64_t address;
    struct moment moment;
} runtime_counts[RUNTIME_COUNTS];

/* ---- Races ---- */

/* Whether the source shows that what look like ordinary accesses are atomic ones. */
static bool is_atomic_after_all(const struct search *search, const struct conflict *conflict)
{
    struct sites *sites = search->visit->block->kernel->sites;
    bool is_atomic =
        conflict->use == USE_ATOMIC ||
        (conflict->pc && (spelling_of(sites, sites_find(sites, conflict->pc), conflict->pc) & SPELLING_ATOMIC));

    return is_atomic && (conflict->use == USE_READ || search->mark->use == USE_ATOMIC ||
                         (action_spelling(search->visit) & SPELLING_ATOMIC));
}

static bool report_conflict(const struct conflict *conflict, void *context)
{
    const struct search *search = context;
    const struct visit *visit = search->visit;
    if (is_atomic_after_all(search, conflict))
        return true;

    struct report_place place = kernel_place(visit->block->kernel, visit->access->location, search->lane);

    trail_report(search->allocation, search->mark, &place, conflict, visit->access->size);
    return false;
}

/* A wave that spins on a lock or a flag leaves it as it is, and so does not race with the store that ends its wait. */
static bool changes_memory(const struct visit *visit)
{
    const struct isa_access *access = visit->access;

    for_each_lane_of(lane, visit->lanes) {
        struct isa_mapping mapping;
        if (!visit->host->translate(visit->host->context, access->addresses[lane], ISA_ACCESS_READ, &mapping))
            return true;
        const uint32_t *words =
            (const uint32_t *)((const char *)mapping.host + (access->addresses[lane] - mapping.base));
        bool matches = true;
        for (unsigned word = 0; word < access->size / WORD_BYTES; word++)
            matches &= __atomic_load_n(&words[word], __ATOMIC_RELAXED) ==
                       lane_word(access->compared ? access->compared : access->data, lane, word);
        if (matches == (access->compared != NULL))
            return true;
    }
    return false;
}

/* A lock's atomics take another operation's ordinary store for an atomic one, and follow it. */
static unsigned uses_in_conflict(enum action action, enum use use)
{
    if (action == ACTION_COMPARE_AND_SWAP)
        return 0;
    return action == ACTION_SWAP ? 1U << USE_READ : conflicting_uses(use);
}

void foreign_check(struct visit *visit, const struct window *window)
{
    enum action action = visit->action;
    struct allocation *allocation = window->allocation;
    struct mark mark = {
        .operation = visit->block->kernel->operation,
        .use = action == ACTION_LOAD    ? USE_READ
               : action == ACTION_STORE ? USE_WRITE
                                        : USE_ATOMIC,
        .pc = visit->access->location->pc,
        .signals = action != ACTION_LOAD && (action != ACTION_STORE || visit->wave->past.has_fenced ||
                                             (visit->access->flags & ISA_ACCESS_AWAITED)),
    };

    if (!mark.operation || action == ACTION_POLL || action == ACTION_PEEK ||
        ((action == ACTION_SWAP || action == ACTION_COMPARE_AND_SWAP) && !changes_memory(visit)))
        return;
    if (visit->is_dense ? !trail_record(allocation, &mark, visit->start - window->base, visit->end - visit->start)
                        : !trail_record_lanes(allocation, &mark, visit->access->addresses,
                                              visit->lanes & ~visit->repeating_lanes, window->base, visit->size))
        return;
    if (action_turns_out_to_poll(visit))
        return;
    for_each_lane_of(lane, visit->lanes) {
        struct search search = {visit, allocation, &mark, lane};
        if (!trail_find(allocation, mark.operation, uses_in_conflict(action, mark.use),
                        visit->access->addresses[lane] - window->base, visit->size, report_conflict, &search))
            return;
    }
}

/* ---- Order ---- */

struct hearing {
    struct operation *operation;
    bool has_heard;
};

/* The latest use comes first, and mostly brings the earlier ones with it. */
static bool hear_conflict(const struct conflict *conflict, void *context)
{
    struct hearing *hearing = context;

    if (!operation_follows(hearing->operation, conflict->moment)) {
        checker_lock();
        operation_hears(hearing->operation, &conflict->moment);
        checker_unlock();
        hearing->has_heard = true;
    }
    return true;
}

static void hear_uses(struct operation *operation, const struct allocation *allocation, unsigned uses, uint64_t offset,
                      uint64_t size)
{
    struct hearing hearing = {operation, false};

    trail_find(allocation, operation, uses, offset, size, hear_conflict, &hearing);
    /* The host's accesses are judged by each operation's own uses. */
    if (hearing.has_heard && !allocation->host_visible)
        trail_drop_followed(allocation, operation, offset);
}

void foreign_note_runtime_memory(const struct visit *visit)
{
    static unsigned next;
    const struct operation *operation = visit->block->kernel->operation;

    if (!operation || visit->action != ACTION_COUNT || !visit_is_uniform(visit))
        return;
    checker_lock();
    unsigned index = 0;
    while (index < RUNTIME_COUNTS && (runtime_counts[index].address != visit->start ||
                                      runtime_counts[index].moment.slot != operation->moment.slot))
        index++;
    index = index < RUNTIME_COUNTS ? index : next++ % RUNTIME_COUNTS;
    runtime_counts[index].address = visit->start;
    runtime_counts[index].moment = operation->moment;
    checker_unlock();
}

static void hear_runtime_counts(struct operation *operation, uint64_t address)
{
    for (unsigned index = 0; index < RUNTIME_COUNTS; index++) {
        if (atomic_load_explicit(&runtime_counts[index].address, memory_order_relaxed) != address)
            continue;
        checker_lock();
        if (!operation_follows(operation, runtime_counts[index].moment))
            operation_hears(operation, &runtime_counts[index].moment);
        checker_unlock();
    }
}

void foreign_acquire(struct block *block, struct wave_state *wave, const struct window *window, enum action action,
                     uint64_t address, uint64_t size)
{
    struct operation *operation = block->kernel->operation;
    struct allocation *allocation = window->allocation;
    if (!operation)
        return;

    if (action != ACTION_COUNT && (!allocation || allocation->host_visible))
        operation_hears_host(operation);
    if (!allocation && action == ACTION_POLL)
        hear_runtime_counts(operation, address);
    else if (allocation && action == ACTION_COUNT && !wave->past.has_clean_cache)
        wave->past.foreign_counter = (struct foreign_word){allocation, address - window->base};
    else if (allocation)
        hear_uses(operation, allocation, action == ACTION_COUNT ? 1U << USE_ATOMIC : EVERY_WRITE,
                  address - window->base, size);
}

void foreign_fence(struct block *block, struct wave_state *wave)
{
    struct foreign_word *counter = &wave->past.foreign_counter;
    struct operation *operation = block->kernel->operation;

    if (counter->allocation)
        hear_uses(operation, counter->allocation, 1U << USE_ATOMIC, counter->offset, 1);
    counter->allocation = NULL;
}
