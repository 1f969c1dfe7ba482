#include "ctx/stream/deferred.h"

#include <stdlib.h>
#include <string.h>

#include "ctx/stream/order.h"
#include "ctx/stream/wait.h"
#include "util/array.h"

/* A release that waits for the work of some streams. */
struct entry {
    struct list link;
    struct deferral deferral;
    struct hb_signal **signals; /* one reference each */
    size_t signal_count, signal_capacity;
    _Alignas(max_align_t) char payload[];
};

static struct {
    struct lock lock; /* guards the rest; `count` is also read without it */
    struct list entries;
    atomic_size_t count;
    size_t calls_before_search;
} pending = {.entries = LIST_INITIALIZER(pending.entries)};

/* Adds a signal for each stream of the device that has unfinished work. False for want of memory. */
static bool follow_device(struct entry *entry, struct device *device)
{
    struct stream_snapshot snapshot;
    hipError_t error = stream_snapshot_points(&snapshot, device, STREAMS_BUSY);
    bool room = ARRAY_RESERVE(entry->signals, entry->signal_capacity, entry->signal_count + snapshot.count);
    for (size_t i = 0; room && i < snapshot.count; i++)
        if (snapshot.points[i].signal && !hb_signal_done(snapshot.points[i].signal))
            entry->signals[entry->signal_count++] = hb_signal_retain(snapshot.points[i].signal);
    stream_snapshot_release(&snapshot);
    return room && error == hipSuccess;
}

static bool is_done(struct entry *entry)
{
    for (; entry->signal_count && hb_signal_done(entry->signals[entry->signal_count - 1]); entry->signal_count--)
        hb_signal_release(entry->signals[entry->signal_count - 1]);
    return !entry->signal_count;
}

static void finish(struct entry *entry)
{
    entry->deferral.release(entry->payload);
    while (entry->signal_count)
        hb_signal_release(entry->signals[--entry->signal_count]);
    free((void *)entry->signals);
    free(entry);
}

static struct entry *create(const struct deferral *deferral, const void *payload, size_t size)
{
    struct entry *entry = calloc(1, sizeof(*entry) + size);
    if (entry) {
        entry->deferral = *deferral;
        memcpy(entry->payload, payload, size);
    }
    return entry;
}

void deferred_release(const struct deferral *deferral, void *payload, size_t size)
{
    struct entry *entry = NULL;
    for (int i = 0; i < device_count; i++) {
        struct device *device = &devices[i];
        if (!(deferral->users & hb_agent_bit(device->agent)) || device_wait(device, 0) == hipSuccess)
            continue;
        if (!entry)
            entry = create(deferral, payload, size);
        /*
         * Wait for the device after all if there is no memory to note its work, or if it is lost and that work will
         * never end.
         */
        if (!entry || device_error(device) != hipSuccess || !follow_device(entry, device))
            device_wait_as_user(device, HB_FOREVER);
    }
    if (!entry) {
        deferral->release(payload);
    } else if (is_done(entry) && !deferral->runs_kernels) {
        finish(entry);
    } else {
        lock_acquire(&pending.lock);
        list_append(&pending.entries, &entry->link);
        pending.count++;
        lock_release(&pending.lock);
    }
}

/* The caller holds the lock. */
static void move_to(struct list *taken, struct entry *entry)
{
    list_move(taken, &entry->link);
    pending.count--;
}

/* Waits for each entry's work until `deadline`, and then releases it in any case. */
static void finish_all(struct list *taken, uint64_t deadline)
{
    list_for_each_safe(struct entry, entry, taken, link) {
        for (size_t i = 0; i < entry->signal_count; i++)
            hb_signal_wait(entry->signals[i], HB_WAIT_SLEEP, deadline);
        finish(entry);
    }
}

void deferred_collect(void)
{
    if (likely(!atomic_load_explicit(&pending.count, memory_order_relaxed)))
        return;
    struct list taken = LIST_INITIALIZER(taken);
    lock_acquire(&pending.lock);
    /* Entries mostly end in order, and looking past an unfinished one at each call would take quadratic time. */
    bool search = pending.calls_before_search-- == 0;
    list_for_each_safe(struct entry, entry, &pending.entries, link) {
        if (is_done(entry) &&
            (!entry->deferral.runs_kernels || device_wait(entry->deferral.owner, 0) != hipErrorNotReady))
            move_to(&taken, entry);
        else if (!search)
            break;
    }
    if (search || pending.calls_before_search > pending.count)
        pending.calls_before_search = pending.count;
    lock_release(&pending.lock);
    finish_all(&taken, 0);
}

void deferred_flush(const struct device *owner, size_t least_bytes)
{
    struct list taken = LIST_INITIALIZER(taken);
    lock_acquire(&pending.lock);
    list_for_each_safe(struct entry, entry, &pending.entries, link) {
        if (entry->deferral.owner == owner && entry->deferral.device_bytes >= least_bytes)
            move_to(&taken, entry);
    }
    lock_release(&pending.lock);
    finish_all(&taken, clock_now() + DEFERRED_GRACE);
}

bool deferred_reclaim(const struct device *device, size_t missing)
{
    size_t held = 0;
    lock_acquire(&pending.lock);
    list_for_each_item(const struct entry, entry, &pending.entries, link)
        held += entry->deferral.owner == device ? entry->deferral.device_bytes : 0;
    lock_release(&pending.lock);
    if (!held || held < missing)
        return false;
    deferred_flush(device, 1);
    return true;
}
