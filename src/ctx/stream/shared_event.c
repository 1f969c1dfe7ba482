#include "ctx/stream/shared_event.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>

#include "ctx/core/process.h"
#include "ctx/stream/callback.h"

/* Records finish in any order, so each has a slot; one that finds its slot taken waits for the record before it. */
enum {
    SLOTS = 128
};

#define MAGIC UINT64_C(0x3176455049487c6c)
#define LOOK_AT_RECORDER_EVERY (250 * MILLISECOND)

struct page {
    uint64_t stamp;       /* tells this event from a later one with the same segment number */
    atomic_uint recorded; /* the number of the latest record; the first is SLOTS */
    struct slot {
        atomic_uint finished;
        _Atomic uint64_t pid_namespace; /* of the recorder */
        _Atomic int64_t pid;
    } slots[SLOTS];
};

struct wire_handle {
    uint64_t magic;
    uint64_t stamp;
    struct process_name creator;
    int segment;
};
_Static_assert(sizeof(struct wire_handle) <= sizeof(hipIpcEventHandle_t), "it fits the public handle");

struct shared_event {
    atomic_uint references;
    struct page *page;
    struct wire_handle handle;
};

struct ticket {
    struct shared_event *event;
    unsigned number;
};

static struct page *attach(int segment)
{
    struct shmid_ds status;
    if (shmctl(segment, IPC_STAT, &status) != 0 || status.shm_segsz != sizeof(struct page))
        return NULL;
    void *page = shmat(segment, NULL, 0);
    return (intptr_t)page == -1 ? NULL : page;
}

static hipError_t wrap(struct page *page, const struct wire_handle *handle, struct shared_event **out)
{
    *out = malloc(sizeof(**out));
    if (!*out) {
        shmdt(page);
        return hipErrorOutOfMemory;
    }
    **out = (struct shared_event){.references = 1, .page = page, .handle = *handle};
    return hipSuccess;
}

hipError_t shared_event_create(struct shared_event **out)
{
    /* Linux lets others attach a removed segment while anyone has it, so nothing is left behind by a crash. */
    int segment = shmget(IPC_PRIVATE, sizeof(struct page), IPC_CREAT | 0600);
    struct page *page = segment < 0 ? NULL : attach(segment);
    int cause = errno;
    if (segment >= 0)
        shmctl(segment, IPC_RMID, NULL);
    if (!page)
        return error_report(hipErrorOutOfMemory, "no shared memory for an interprocess event: %s", strerror(cause));

    page->stamp = clock_now();
    page->recorded = SLOTS - 1;
    for (unsigned i = 0; i < SLOTS; i++)
        page->slots[i].finished = i;
    return wrap(page, &(struct wire_handle){MAGIC, page->stamp, process_self(), segment}, out);
}

hipError_t shared_event_open(const hipIpcEventHandle_t *handle, struct shared_event **out)
{
    struct wire_handle wire;
    memcpy(&wire, handle, sizeof(wire));
    if (wire.magic != MAGIC)
        return error_report(hipErrorInvalidValue, "this is not a handle from libhip's hipIpcGetEventHandle");
    if (process_is_self(wire.creator))
        return error_report(hipErrorInvalidContext, "a process cannot open its own event handle");

    struct page *page = attach(wire.segment);
    if (page && page->stamp == wire.stamp)
        return wrap(page, &wire, out);
    if (page)
        shmdt(page);
    return error_report(hipErrorInvalidValue,
                        "the event of process %lld is destroyed, or belongs to another user or IPC namespace",
                        (long long)wire.creator.pid);
}

void shared_event_export(const struct shared_event *event, hipIpcEventHandle_t *handle)
{
    *handle = (hipIpcEventHandle_t){0};
    memcpy(handle, &event->handle, offsetof(struct wire_handle, segment) + sizeof(event->handle.segment));
}

struct shared_event *shared_event_retain(struct shared_event *event)
{
    event->references++;
    return event;
}

void shared_event_release(struct shared_event *event)
{
    if (!event || --event->references)
        return;
    shmdt(event->page);
    free(event);
}

static hipError_t wait_for_record(struct page *page, unsigned number, uint64_t deadline)
{
    struct slot *slot = &page->slots[number % SLOTS];
    for (bool ended = false;;) {
        unsigned finished = slot->finished;
        if ((int)(finished - number) >= 0) {
            host_epoch++;
            return hipSuccess;
        }
        if (ended)
            return error_report(hipErrorIllegalState,
                                "process %lld ended before the work that it recorded an event for",
                                (long long)slot->pid);
        ended = process_has_ended((struct process_name){slot->pid_namespace, slot->pid});
        if (!ended && !deadline)
            return hipErrorNotReady;
        if (!ended)
            futex_wait(&slot->finished, finished, LOOK_AT_RECORDER_EVERY);
    }
}

static void finish_record(struct page *page, unsigned number)
{
    struct slot *slot = &page->slots[number % SLOTS];
    if (slot->finished != number - SLOTS)
        wait_for_record(page, number - SLOTS, HB_FOREVER);
    slot->finished = number;
    futex_wake(&slot->finished, INT_MAX);
}

static void publish(hipError_t status, void *payload)
{
    const struct ticket *ticket = payload;
    (void)status;
    finish_record(ticket->event->page, ticket->number);
    shared_event_release(ticket->event);
}

static void await(hipError_t status, void *payload)
{
    const struct ticket *ticket = payload;
    if (status == hipSuccess)
        wait_for_record(ticket->event->page, ticket->number, HB_FOREVER);
    shared_event_release(ticket->event);
}

static hipError_t queue_ticket(struct stream *stream, callback_function *function, struct ticket ticket)
{
    ticket.event->references++;
    hipError_t error = callback_add(stream, function, &ticket, sizeof(ticket));
    if (error != hipSuccess)
        ticket.event->references--;
    return error;
}

NEVER_INLINE hipError_t shared_event_record(struct shared_event *event, struct stream *stream)
{
    struct process_name self = process_self();
    unsigned number = ++event->page->recorded;
    event->page->slots[number % SLOTS].pid_namespace = self.pid_namespace;
    event->page->slots[number % SLOTS].pid = self.pid;

    hipError_t error = queue_ticket(stream, publish, (struct ticket){event, number});
    if (error != hipSuccess)
        finish_record(event->page, number); /* others may be waiting for it already */
    return error;
}

hipError_t shared_event_wait(struct shared_event *event, uint64_t deadline)
{
    return wait_for_record(event->page, event->page->recorded, deadline);
}

NEVER_INLINE hipError_t shared_event_hold_stream(struct shared_event *event, struct stream *stream)
{
    unsigned number = event->page->recorded;
    hipError_t error = wait_for_record(event->page, number, 0);
    return error == hipErrorNotReady ? queue_ticket(stream, await, (struct ticket){event, number}) : error;
}
