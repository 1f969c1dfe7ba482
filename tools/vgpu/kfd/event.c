#include "kfd/event.h"

#include "base/report.h"
#include "base/rules.h"
#include "gpu/queue.h"
#include "gpu/scheduler.h"
#include "memory/buffer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A signal event's id is its slot in the mailbox page. Events of other types are numbered after the slots. */
#define SLOTS 4096U
#define EVENT_LIMIT (SLOTS + 64)
#define UNSIGNALLED UINT64_MAX
#define FOR_EVER 0xfffffffeU
#define FIRST_MINOR_WITH_AGES 14

struct event {
    bool exists;
    bool auto_reset;
    bool signalled;
    enum kfd_event_type type;
    uint64_t age;
    union kfd_event_payload payload;
};

/* A host thread in the WAIT_EVENTS ioctl. The struct lies on that thread's stack. */
struct waiter {
    struct waiter *next;
    pthread_cond_t wake;
    struct kfd_event_entry *entries;
    bool *fired;
    uint32_t count;
    uint32_t fired_count;
    bool destroyed;
};

static struct event *events;
static struct buffer *mailboxes;
static struct waiter *waiters;

static struct event *find_event(uint32_t id)
{
    return events && id < EVENT_LIMIT && events[id].exists ? &events[id] : NULL;
}

static uint64_t *mailbox(uint32_t id)
{
    return (uint64_t *)mailboxes->host + id;
}

static void mark_fired(struct waiter *waiter, uint32_t index)
{
    waiter->fired_count += !waiter->fired[index];
    waiter->fired[index] = true;
}

static bool wake_waiters(uint32_t id, bool destroyed)
{
    bool any = false;
    for (struct waiter *waiter = waiters; waiter; waiter = waiter->next) {
        for (uint32_t i = 0; i < waiter->count; i++) {
            if (waiter->entries[i].id != id)
                continue;
            mark_fired(waiter, i);
            waiter->destroyed |= destroyed;
            pthread_cond_signal(&waiter->wake);
            any = true;
        }
    }
    return any;
}

void event_fire(uint32_t id)
{
    struct event *event = find_event(id);
    if (!event)
        return;
    event->age++;
    event->signalled = !wake_waiters(id, false) || !event->auto_reset;
}

static bool fire_if_written(uint32_t id)
{
    if (id >= SLOTS || !find_event(id) || __atomic_load_n(mailbox(id), __ATOMIC_RELAXED) == UNSIGNALLED)
        return false;
    __atomic_store_n(mailbox(id), UNSIGNALLED, __ATOMIC_RELAXED);
    event_fire(id);
    return true;
}

void event_interrupt(uint32_t id)
{
    if (fire_if_written(id))
        return;
    for (id = 1; id < SLOTS; id++)
        fire_if_written(id);
}

void event_fire_exceptions(enum kfd_event_type type, const union kfd_event_payload *payload)
{
    for (uint32_t id = SLOTS; id < EVENT_LIMIT; id++) {
        struct event *event = find_event(id);
        if (event && event->type == type) {
            event->payload = *payload;
            event_fire(id);
        }
    }
}

static int take_mailboxes(uint64_t handle)
{
    struct buffer *buffer = buffer_from_handle(handle);
    if (!buffer || buffer->size < SLOTS * sizeof(uint64_t))
        return -EINVAL;
    buffer_release(mailboxes);
    mailboxes = buffer_hold(buffer);
    memset(buffer->host, 0xff, SLOTS * sizeof(uint64_t));
    return 0;
}

int event_create(const struct ioctl_call *call)
{
    struct kfd_create_event *request = call->arguments;
    bool is_signal = request->type == KFD_EVENT_SIGNAL;

    if ((request->page && take_mailboxes(request->page) != 0) || (is_signal && !mailboxes))
        return -EINVAL;
    if (!events)
        events = allocate(EVENT_LIMIT * sizeof(*events));

    /* As in Linux, id 0 is never given out. */
    uint32_t slots = vgpu.settings.max_events ? vgpu.settings.max_events : SLOTS;
    uint32_t end = is_signal ? slots : EVENT_LIMIT;
    uint32_t id = is_signal ? 1 : SLOTS;
    while (id < end && events[id].exists)
        id++;
    if (id == end && is_signal && !vgpu.settings.max_events && vgpu.settings.strict)
        rule_broken(RULE_SCARCE_INTERRUPTS, NULL, 0, "all %u interrupt events are in use", SLOTS);
    if (id == end)
        return -ENOSPC;

    events[id] = (struct event){.exists = true, .auto_reset = request->auto_reset, .type = request->type, .age = 1};
    request->id = id;
    request->trigger_data = id;
    request->slot = is_signal ? id : 0;
    request->page = is_signal ? buffer_mmap_offset(mailboxes) : 0;
    if (is_signal)
        __atomic_store_n(mailbox(id), UNSIGNALLED, __ATOMIC_RELAXED);
    return 0;
}

int event_destroy(const struct ioctl_call *call)
{
    uint32_t id = *(uint32_t *)call->arguments;
    struct event *event = find_event(id);
    if (!event)
        return -EINVAL;
    wake_waiters(id, true);
    event->exists = false;
    return 0;
}

int event_set(const struct ioctl_call *call)
{
    uint32_t id = *(uint32_t *)call->arguments;
    if (id >= SLOTS || !find_event(id))
        return -EINVAL;
    event_fire(id);
    /* The host has changed a signal, which a barrier may be waiting for. */
    sched_wake();
    return 0;
}

int event_reset(const struct ioctl_call *call)
{
    uint32_t id = *(uint32_t *)call->arguments;
    if (id >= SLOTS || !find_event(id))
        return -EINVAL;
    events[id].signalled = false;
    return 0;
}

static bool keeps_age(const struct kfd_event_entry *entry)
{
    return entry->id < SLOTS && entry->payload.age && vgpu.settings.kfd_minor >= FIRST_MINOR_WITH_AGES;
}

static void collect_earlier_fires(struct waiter *waiter)
{
    for (uint32_t i = 0; i < waiter->count; i++) {
        const struct kfd_event_entry *entry = &waiter->entries[i];
        struct event *event = &events[entry->id];
        if (event->signalled || (keeps_age(entry) && entry->payload.age != event->age))
            mark_fired(waiter, i);
        event->signalled &= !event->auto_reset;
    }
}

static void give_payloads(const struct waiter *waiter)
{
    for (uint32_t i = 0; i < waiter->count; i++) {
        struct kfd_event_entry *entry = &waiter->entries[i];
        /* Older drivers tell nothing about a reset. */
        if (entry->id >= SLOTS && events[entry->id].type != KFD_EVENT_MEMORY && vgpu.settings.kfd_minor < 15)
            continue;
        if (waiter->fired[i] && entry->id >= SLOTS)
            entry->payload = events[entry->id].payload;
        else if (waiter->fired[i] && keeps_age(entry))
            entry->payload.age = events[entry->id].age;
    }
}

static void sleep_until(struct waiter *waiter, uint32_t wanted, uint32_t milliseconds)
{
    struct timespec deadline = deadline_after(milliseconds * NANOSECONDS_PER_MILLISECOND);

    queue_host_sleeps();
    waiter->next = waiters;
    waiters = waiter;
    for (int result = 0; result == 0 && waiter->fired_count < wanted && !waiter->destroyed;) {
        result = milliseconds >= FOR_EVER
                     ? pthread_cond_wait(&waiter->wake, &vgpu.lock)
                     : pthread_cond_clockwait(&waiter->wake, &vgpu.lock, CLOCK_MONOTONIC, &deadline);
    }
    struct waiter **link = &waiters;
    while (*link != waiter)
        link = &(*link)->next;
    *link = waiter->next;
}

/* Rule 16: ROCr shares events between signals, so a wake-up proves nothing about the signal that was waited for. */
static bool wakes_for_nothing(const struct waiter *waiter)
{
    return rule_is_strict(RULE_SCARCE_INTERRUPTS) && waiter->count == 1 && waiter->entries[0].id < SLOTS &&
           random_below(8) == 0;
}

int event_wait(const struct ioctl_call *call)
{
    struct kfd_wait_events *request = call->arguments;
    struct waiter waiter = {
        .wake = PTHREAD_COND_INITIALIZER, .entries = pointer_from(request->entries), .count = request->count};
    uint32_t wanted = request->wait_for_all ? request->count : 1;

    if (!waiter.entries || !waiter.count)
        return -EINVAL;
    for (uint32_t i = 0; i < waiter.count; i++) {
        if (!find_event(waiter.entries[i].id))
            return -EINVAL;
    }

    waiter.fired = allocate(waiter.count * sizeof(*waiter.fired));
    collect_earlier_fires(&waiter);
    if (request->timeout_milliseconds && wakes_for_nothing(&waiter))
        mark_fired(&waiter, 0);
    if (request->timeout_milliseconds && waiter.fired_count < wanted)
        sleep_until(&waiter, wanted, request->timeout_milliseconds);
    request->timed_out = waiter.fired_count < wanted;
    if (!request->timed_out && !waiter.destroyed)
        give_payloads(&waiter);
    free(waiter.fired);
    pthread_cond_destroy(&waiter.wake);
    return waiter.destroyed ? -EIO : 0;
}

void event_forget_all(void)
{
    free(events);
    events = NULL;
    mailboxes = NULL;
    waiters = NULL;
}
