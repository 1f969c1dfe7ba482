#include "gpu/signals.h"

#include "base/rules.h"
#include "gpu/engine.h"
#include "gpu/interrupt.h"
#include "memory/vm.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#define ENGINE "a signal access"

/* A signal that pending packets name. */
struct watch {
    uint64_t handle;
    uint64_t zero_at; /* The value of `sightings` when the signal was last known to be 0. */
    uint64_t dependencies;
};

static void *watches;
static uint64_t sightings;

struct aql_signal *signal_find(const struct queue *queue, uint64_t handle)
{
    return engine_translate(queue->gpu, handle, sizeof(struct aql_signal), ISA_ACCESS_ATOMIC, ENGINE);
}

/* Pairs with the release by which the host or another engine changed it. */
int64_t signal_value(const struct aql_signal *signal)
{
    return __atomic_load_n(&signal->value, __ATOMIC_ACQUIRE);
}

/* Takes the mailbox and the id by value, since a signal may be freed as soon as it changes. */
static void interrupt(struct gpu *gpu, uint64_t mailbox, uint32_t event_id)
{
    uint64_t *slot = mailbox ? engine_translate(gpu, mailbox, sizeof(*slot), ISA_ACCESS_WRITE, ENGINE) : NULL;
    if (!slot)
        return;
    __atomic_store_n(slot, event_id, __ATOMIC_RELAXED);
    interrupt_raise(event_id);
}

void signal_set(struct queue *queue, uint64_t handle, int64_t value)
{
    struct aql_signal *signal = signal_find(queue, handle);
    if (!signal)
        return;
    uint64_t mailbox = signal->mailbox;
    uint32_t event_id = signal->event_id;
    __atomic_store_n(&signal->value, value, __ATOMIC_SEQ_CST);
    interrupt(queue->gpu, mailbox, event_id);
}

void signal_complete(const struct packet *packet)
{
    struct queue *queue = packet->queue;
    uint64_t handle = packet->body.completion_signal;
    struct aql_signal *signal = handle ? signal_find(queue, handle) : NULL;
    if (!signal)
        return;

    if (queue_has_property(queue, AQL_QUEUE_PROFILING)) {
        signal->start_ticks = gpu_ticks(queue->gpu, packet->start_time);
        signal->end_ticks = gpu_ticks(queue->gpu, now_nanoseconds());
    }
    /* This check comes before the subtraction: once the signal changes, the program may exit before the report. */
    if (signal_value(signal) == 0)
        rule_broken(RULE_LATE_DEPENDENCIES, queue, packet->index, "its completion signal %#" PRIx64 " is already 0",
                    handle);
    uint64_t mailbox = signal->mailbox;
    uint32_t event_id = signal->event_id;
    if (__atomic_sub_fetch(&signal->value, 1, __ATOMIC_SEQ_CST) == 0)
        signal_reached_zero(handle);
    interrupt(queue->gpu, mailbox, event_id);
}

static int compare_watches(const void *a, const void *b)
{
    return compare_numbers(((const struct watch *)a)->handle, ((const struct watch *)b)->handle);
}

static struct watch *find_watch(uint64_t handle)
{
    struct watch **found = (struct watch **)tfind(&(struct watch){.handle = handle}, &watches, compare_watches);
    return found ? *found : NULL;
}

void signal_reached_zero(uint64_t handle)
{
    struct watch *watch = find_watch(handle);
    if (watch)
        watch->zero_at = sightings;
}

void dependency_begin(struct dependency *dependency, const struct queue *queue, uint64_t handle)
{
    if (!handle)
        return;
    struct watch *watch = find_watch(handle);
    if (!watch) {
        watch = allocate(sizeof(*watch));
        watch->handle = handle;
        require_memory(tsearch(watch, &watches, compare_watches));
    }
    watch->dependencies++;
    *dependency = (struct dependency){handle, ++sightings};

    const struct aql_signal *signal = vm_translate(queue->gpu, handle, sizeof(*signal), ISA_ACCESS_READ);
    if (signal && signal_value(signal) == 0)
        watch->zero_at = sightings;
}

bool dependency_is_met(struct dependency *dependency, const struct packet *packet)
{
    if (!dependency->signal)
        return true;
    const struct aql_signal *signal = signal_find(packet->queue, dependency->signal);
    if (!signal)
        return false;

    int64_t value = signal_value(signal);
    if (value != 0 && find_watch(dependency->signal)->zero_at < dependency->since)
        return false;
    if (value != 0)
        rule_broken(RULE_LATE_DEPENDENCIES, packet->queue, packet->index,
                    "signal %#" PRIx64 " reached 0, and was set to %" PRId64 " before this packet had looked at it",
                    dependency->signal, value);
    dependency_end(dependency);
    return true;
}

void dependency_end(struct dependency *dependency)
{
    struct watch *watch = dependency->signal ? find_watch(dependency->signal) : NULL;
    if (watch && --watch->dependencies == 0) {
        tdelete(watch, &watches, compare_watches);
        free(watch);
    }
    dependency->signal = 0;
}

void signal_forget_all(void)
{
    watches = NULL;
}
