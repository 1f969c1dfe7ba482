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
    uint64_t id;                /* grows along the list */
    struct hb_signal **signals; /* one reference each */
    size_t signal_count, signal_capacity;
    _Alignas(max_align_t) char payload[];
};

static struct {
    struct lock lock; /* guards the rest, but for the reading of atomics and the lowering of `releasing` */
    struct list entries;
    atomic_size_t count;
    atomic_size_t releasing; /* entries with device memory that have left the list, and are yet to be released */
    _Atomic uint64_t last_id;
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

/* `entry` is NULL if there is no work to follow. */
static void release_or_list(struct entry *entry, const struct deferral *deferral, void *payload)
{
    if (!entry) {
        deferral->release(payload);
    } else if (is_done(entry) && !deferral->runs_kernels) {
        finish(entry);
    } else {
        lock_acquire(&pending.lock);
        entry->id = ++pending.last_id;
        list_append(&pending.entries, &entry->link);
        pending.count++;
        lock_release(&pending.lock);
    }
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
    release_or_list(entry, deferral, payload);
}

void deferred_release_after(struct device *device, struct hb_signal *signal, const struct deferral *deferral,
                            void *payload, size_t size)
{
    struct entry *entry = signal ? create(deferral, payload, size) : NULL;
    if (entry && ARRAY_RESERVE(entry->signals, entry->signal_capacity, 1))
        entry->signals[entry->signal_count++] = hb_signal_retain(signal);
    else
        signal_wait(device, signal, false, HB_FOREVER);
    release_or_list(entry, deferral, payload);
}

/* The caller holds the lock. Device memory goes first: others wait for it, and the release of a module may allocate. */
static void move_to(struct list *taken, struct entry *entry)
{
    list_move(entry->deferral.device_bytes ? taken->next : taken, &entry->link);
    pending.releasing += entry->deferral.device_bytes != 0;
    pending.count--;
}

static void finish_all(struct list *taken)
{
    list_for_each_safe(struct entry, entry, taken, link) {
        bool counted = entry->deferral.device_bytes != 0;
        finish(entry);
        pending.releasing -= counted;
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
    finish_all(&taken);
}

/*
 * Makes the releases of `source`, or of `owner` if that is NULL, and gives whether there were any. Entries stay in the
 * list meanwhile, so that another thread that needs the same memory waits for it too.
 */
static bool flush(const struct device *owner, const void *source, size_t least_bytes)
{
    uint64_t deadline = clock_now() + DEFERRED_GRACE;
    uint64_t last_id = pending.last_id;
    bool any = false;
    for (unsigned round = 0;; backoff(&round)) {
        struct list taken = LIST_INITIALIZER(taken);
        bool late = clock_now() >= deadline;
        lock_acquire(&pending.lock);
        bool more = pending.releasing != 0;
        list_for_each_safe(struct entry, entry, &pending.entries, link) {
            const struct deferral *deferral = &entry->deferral;
            if (entry->id > last_id || deferral->device_bytes < least_bytes ||
                (source ? deferral->source != source : deferral->owner != owner))
                continue;
            if (late || is_done(entry))
                move_to(&taken, entry);
            else
                more = true;
        }
        lock_release(&pending.lock);
        any |= more || !list_empty(&taken);
        finish_all(&taken);
        if (!more)
            return any;
    }
}

void deferred_flush(const struct device *owner, size_t least_bytes)
{
    flush(owner, NULL, least_bytes);
}

bool deferred_flush_source(const void *source)
{
    return flush(NULL, source, 0);
}

bool deferred_reclaim(const struct device *device, size_t missing)
{
    size_t held = 0;
    lock_acquire(&pending.lock);
    list_for_each_item(const struct entry, entry, &pending.entries, link)
        held += entry->deferral.owner == device ? entry->deferral.device_bytes : 0;
    bool releasing = pending.releasing != 0;
    lock_release(&pending.lock);
    if (held && held >= missing) {
        deferred_flush(device, 1);
        return true;
    }
    for (unsigned round = 0; pending.releasing;)
        backoff(&round);
    return releasing;
}
