/* An event names a point in a stream. Each record borrows a signal, which goes back when nobody can look at it. */
#pragma once

#include "ctx/stream/order.h"
#include "ctx/stream/stream.h"

struct captured_point;
struct shared_event;

struct event {
    _Alignas(CACHE_LINE) struct handle_slot slot;
    struct device *device;
    unsigned flags;
    struct shared_event *shared;               /* of an interprocess event, whose state is all there */
    _Atomic(struct captured_point *) captured; /* if its last record was captured; guarded by the lock of captures */

    struct lock lock;         /* guards the rest */
    struct hb_signal *signal; /* NULL when there was nothing to wait for */
    struct stream_progress progress;
    hipStream_t stream; /* whose progress that is */
};

static inline bool event_is_captured(const struct event *event)
{
    return unlikely(atomic_load_explicit(&event->captured, memory_order_relaxed) != NULL);
}

extern struct handle_table event_table;

/* NULL, with a message, for a handle that is not alive. */
static inline struct event *event_from_handle(hipEvent_t handle)
{
    return found_or_report(handle_find(&event_table, handle), handle, "an event, or it was destroyed");
}

/* With hipEventInterprocess and a `foreign` that is not NULL, it opens that event of another process. */
hipError_t event_create(struct device *device, unsigned flags, const hipIpcEventHandle_t *foreign, hipEvent_t *out);
hipError_t event_destroy(struct event *event);
void event_destroy_device(struct device *device);

/* Whether the event has been recorded outside a capture. */
bool event_was_recorded(struct event *event);

/* The error for a record on a stream of another device. */
COLD hipError_t event_report_device(const struct event *event, const struct stream *stream);
hipError_t event_record(struct event *event, struct stream *stream);
/* The host waits for the event. A deadline of 0 only asks whether it is done. */
hipError_t event_wait(struct event *event, uint64_t deadline);
hipError_t event_hold_stream(struct event *event, struct stream *stream);
hipError_t event_elapsed(struct event *start, struct event *stop, float *milliseconds);
