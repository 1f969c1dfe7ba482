/*
 * Stream capture. While a stream is a member of a capture, what is put on it becomes nodes behind its frontier, and
 * nothing reaches a queue. One lock guards all captures; it is taken before any stream's.
 */
#pragma once

#include "ctx/event.h"
#include "ctx/graph/graph.h"

static inline bool stream_is_capturing(const struct stream *stream)
{
    return unlikely(atomic_load_explicit(&stream->capture, memory_order_relaxed) != NULL);
}

/* Into `graph`, after the given nodes of it; or into a new one if that is NULL. */
hipError_t capture_begin(struct stream *stream, hipStreamCaptureMode mode, struct graph *graph,
                         const hipGraphNode_t *dependencies, size_t count);
/* `*out` is NULL on failure. */
hipError_t capture_end(struct stream *stream, hipGraph_t *out);
/* Precedes the destruction of a stream. A capture that began on it is thrown away. */
void capture_abandon(struct stream *stream);

struct capture_info {
    hipStreamCaptureStatus status;
    unsigned long long id;
    hipGraph_t graph;
    const hipGraphNode_t *frontier; /* valid until the next call on the stream */
    size_t frontier_count;
};

hipError_t capture_describe(struct stream *stream, bool with_frontier, struct capture_info *info);
hipError_t capture_set_frontier(struct stream *stream, const hipGraphNode_t *nodes, size_t count, bool add);

/* For a stream that is capturing. `made` is the result of making `work`, which this takes over if that succeeded. */
hipError_t capture_work(struct stream *stream, struct work *work, hipError_t made);
hipError_t capture_allocation(struct stream *stream, struct device *device, hb_agent_set users, size_t size,
                              void **pointer);
hipError_t capture_free(struct stream *stream, void *pointer);
hipError_t capture_record(struct stream *stream, struct event *event);
/* For a stream that is capturing, or an event that was captured. hipErrorNotFound when it is an ordinary wait after
 * all. */
hipError_t capture_wait(struct stream *stream, struct event *event);
/* Drops what a capture left in the event. */
void capture_forget_event(struct event *event);

/* Each of these refuses a call that the captures in progress forbid, and invalidates those captures. */
hipError_t capture_refuse_stream(struct stream *stream);
hipError_t capture_check_event(struct event *event);
hipError_t capture_check_null_stream(struct device *device);
hipError_t capture_check_device_wait(struct device *device);
hipError_t capture_check_unsafe_call(const char *name);
