/*
 * Stream capture. While a stream is a member of a capture (stream/capturing.h), what is put on it becomes nodes behind
 * its frontier, and nothing reaches a queue.
 */
#pragma once

#include "ctx/copy/stream_value.h"
#include "ctx/graph/graph.h"
#include "ctx/stream/event.h"

/* Into `graph`, after the given nodes of it; or into a new one if that is NULL. */
hipError_t capture_begin(struct stream *stream, hipStreamCaptureMode mode, struct graph *graph,
                         const hipGraphNode_t *dependencies, size_t count);
/* `*out` is NULL on failure. */
hipError_t capture_end(struct stream *stream, hipGraph_t *out);
/* Destroys any stream of the program's. A capture that began on it is thrown away. */
hipError_t capture_destroy_stream(struct stream *stream);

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

/* What api/submit.h calls in place of the functions that queue the same work. */
COLD hipError_t capture_launch(struct stream *stream, struct launch launch, bool cooperative);
COLD hipError_t capture_copy(struct stream *stream, const struct box_copy *box, enum copy_wait wait);
COLD hipError_t capture_fill(struct stream *stream, struct hb_pitched to, uint32_t pattern, struct hb_extent extent,
                             enum copy_wait wait);
hipError_t capture_value(struct stream *stream, const struct stream_value *operation);
hipError_t capture_batch(struct stream *stream, const hipStreamBatchMemOpParams *steps, unsigned count);
hipError_t capture_allocation(struct stream *stream, struct device *device, hb_agent_set users, size_t size,
                              void **pointer);
hipError_t capture_free(struct stream *stream, void *pointer);
hipError_t capture_record(struct stream *stream, struct event *event);
/* The stream is capturing, or the event was last recorded in a capture, or both. */
hipError_t capture_wait(struct stream *stream, struct event *event);
