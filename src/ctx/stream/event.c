#include "ctx/stream/event.h"

#include "ctx/stream/capturing.h"
#include "ctx/stream/shared_event.h"
#include "ctx/stream/wait.h"

HANDLE_TABLE(event_table, HANDLE_EVENT, struct event);

hipError_t event_create(struct device *device, unsigned flags, const hipIpcEventHandle_t *foreign, hipEvent_t *out)
{
    struct shared_event *shared = NULL;
    if (flags & hipEventInterprocess) {
        hipError_t error = foreign ? shared_event_open(foreign, &shared) : shared_event_create(&shared);
        if (error != hipSuccess)
            return error;
    }
    struct event *event = handle_allocate(&event_table);
    if (!event) {
        shared_event_release(shared);
        return error_report(hipErrorOutOfMemory, "out of host memory for an event");
    }
    event->device = device;
    event->flags = flags;
    event->shared = shared;
    *out = handle_publish(&event_table, &event->slot);
    return hipSuccess;
}

/*
 * Stores the result of a record, and takes over the reference to `signal`. `handle` is what the event's was when the
 * record began.
 */
static void set_signal(struct event *event, hipEvent_t handle, struct hb_signal *signal, const struct stream *stream,
                       struct stream_progress progress)
{
    lock_acquire(&event->lock);
    struct hb_signal *old = signal;
    /* While this thread waited for room, others may have destroyed the event and reused its slot. */
    if (likely(handle && handle_of(&event->slot) == handle)) {
        old = event->signal;
        event->progress = progress;
        event->stream = handle_of(&stream->slot);
        event->signal = signal;
    }
    lock_release(&event->lock);
    hb_signal_release(old);
}

/*
 * Calls `use` with an interprocess event's state and the stream. If `use` is NULL, the host waits for the event until
 * `deadline`.
 */
NEVER_INLINE static hipError_t use_shared(struct event *event,
                                          hipError_t (*use)(struct shared_event *, struct stream *),
                                          struct stream *stream, uint64_t deadline)
{
    lock_acquire(&event->lock);
    struct shared_event *shared = handle_of(&event->slot) ? shared_event_retain(event->shared) : NULL;
    lock_release(&event->lock);
    if (!shared)
        return error_report(hipErrorInvalidHandle, "another thread has destroyed the event");
    hipError_t error = use ? use(shared, stream) : shared_event_wait(shared, deadline);
    shared_event_release(shared);
    return error;
}

static struct hb_signal *get_signal(struct event *event)
{
    lock_acquire(&event->lock);
    struct hb_signal *signal = hb_signal_retain(event->signal);
    lock_release(&event->lock);
    return signal;
}

bool event_was_recorded(struct event *event)
{
    lock_acquire(&event->lock);
    bool recorded = event->progress.id || event->shared;
    lock_release(&event->lock);
    return recorded;
}

hipError_t event_destroy(struct event *event)
{
    if (!handle_revoke(&event->slot))
        return hipErrorInvalidHandle;
    lock_acquire(&event->lock);
    struct hb_signal *signal = event->signal;
    event->signal = NULL;
    lock_release(&event->lock);
    hb_signal_release(signal);
    if (event_is_captured(event))
        capture_forget_point(&event->captured);
    shared_event_release(event->shared);
    handle_free(&event_table, &event->slot);
    return hipSuccess;
}

void event_destroy_device(struct device *device)
{
    uint32_t cursor = 0;
    for (struct event *event; (event = handle_next(&event_table, &cursor));)
        if (event->device == device)
            event_destroy(event);
}

hipError_t event_report_device(const struct event *event, const struct stream *stream)
{
    return error_report(hipErrorInvalidHandle, "an event of device %d cannot be recorded on a stream of device %d",
                        event->device->ordinal, stream->device->ordinal);
}

/* For hipEventDisableSystemFence. The run stays open, so nothing is released and the next kernel acquires nothing. */
NEVER_INLINE static hipError_t record_without_fence(struct event *event, struct stream *stream)
{
    hipEvent_t handle = handle_of(&event->slot);
    struct hb_queue *queue = NULL;
    hipError_t error = stream_begin(stream, &queue);
    if (error != hipSuccess)
        return error;
    struct hb_signal *stamp = hb_queue_stamp(queue);
    stream_end(queue);
    /* The serial is 0 because later work shares the real one, and a pool must not take that work for done. */
    if (stamp)
        set_signal(event, handle, stamp, stream, (struct stream_progress){stream->id, 0});
    return stamp ? hipSuccess : hipErrorOutOfMemory;
}

/* Makes up for an event with no fence: the stream's next kernel acquires, and the end of its run releases. */
NEVER_INLINE static hipError_t open_run(struct stream *stream)
{
    struct hb_queue *queue = NULL;
    hipError_t error = stream_begin(stream, &queue);
    if (error != hipSuccess)
        return error;
    hb_queue_need_acquire(queue);
    stream_end(queue);
    return hipSuccess;
}

hipError_t event_record(struct event *event, struct stream *stream)
{
    if (event->device != stream->device)
        return event_report_device(event, stream);
    if (event_is_captured(event))
        capture_forget_point(&event->captured);
    if (unlikely(event->shared))
        return use_shared(event, shared_event_record, stream, 0);
    if (unlikely(event->flags & hipEventDisableSystemFence))
        return record_without_fence(event, stream);

    struct hb_signal *signal = NULL;
    hipEvent_t handle = handle_of(&event->slot);
    struct stream_progress progress = stream_progress(stream);
    hipError_t error = stream_mark(stream, !(event->flags & hipEventDisableTiming), &signal);
    if (error == hipSuccess)
        set_signal(event, handle, signal, stream, progress);
    return error;
}

hipError_t event_wait(struct event *event, uint64_t deadline)
{
    hipError_t error = event_is_captured(event) ? capture_check_event(&event->captured) : hipSuccess;
    if (error != hipSuccess)
        return error;
    if (unlikely(event->shared))
        return use_shared(event, NULL, NULL, deadline);

    lock_acquire(&event->lock);
    struct hb_signal *signal = hb_signal_retain(event->signal);
    struct stream_progress progress = event->progress;
    hipStream_t stream = event->stream;
    lock_release(&event->lock);
    struct device *device = event->device;
    error = signal_wait(device, signal, event->flags & hipEventBlockingSync, deadline);
    hb_signal_release(signal);
    if (error == hipSuccess)
        stream_note_passed(stream ? handle_find(&stream_table, stream) : device->null_stream, progress);
    /* Unlike a marker, a record with no fence has not acquired what a DMA copy before it wrote. */
    if (unlikely(event->flags & hipEventDisableSystemFence) && error == hipSuccess)
        host_epoch++;
    return error;
}

hipError_t event_hold_stream(struct event *event, struct stream *stream)
{
    if (unlikely(event->shared))
        return use_shared(event, shared_event_hold_stream, stream, 0);

    lock_acquire(&event->lock);
    bool pending = event->signal && !hb_signal_done(event->signal);
    struct hb_signal *signal = pending ? hb_signal_retain(event->signal) : NULL;
    struct stream_progress progress = event->progress;
    if (event->signal && !pending)
        host_epoch_note_done(event->signal);
    lock_release(&event->lock);
    hipError_t error = pending ? stream_wait_signal(stream, signal) : stream_join(stream);
    if (pending && error == hipSuccess)
        stream_note_following(stream, progress);
    hb_signal_release(signal);
    return unlikely(event->flags & hipEventDisableSystemFence) && error == hipSuccess ? open_run(stream) : error;
}

hipError_t event_elapsed(struct event *start, struct event *stop, float *milliseconds)
{
    if ((start->flags | stop->flags) & hipEventDisableTiming)
        return error_report(hipErrorInvalidHandle, "an event made with hipEventDisableTiming has no time");
    if (start->device != stop->device)
        return error_report(hipErrorInvalidHandle, "events of devices %d and %d have no common clock",
                            start->device->ordinal, stop->device->ordinal);

    struct hb_signal *from = get_signal(start);
    struct hb_signal *to = get_signal(stop);
    hipError_t error = from && to ? signal_wait(start->device, from, false, 0)
                                  : error_report(hipErrorInvalidHandle, "an event that was never recorded has no time");
    if (error == hipSuccess)
        error = signal_wait(stop->device, to, false, 0);
    double seconds = 0;
    if (error == hipSuccess)
        error = error_from_status(hb_signal_elapsed(from, to, &seconds));
    if (error == hipSuccess)
        *milliseconds = (float)(seconds * 1000);
    hb_signal_release(from);
    hb_signal_release(to);
    return error;
}
