/*
 * Which streams and events take part in a stream capture, and the calls that this forbids. It knows nothing of nodes:
 * graph/capture.h turns a capturing stream's work into them.
 *
 * `capture_lock` guards all that is here. It is taken before any stream's lock.
 */
#pragma once

#include "ctx/stream/stream.h"

/*
 * The nodes that the next work on a capturing stream is to follow. Zero is empty. It holds handles, since the program
 * may destroy nodes of a graph that is being captured.
 */
struct frontier {
    hipGraphNode_t *nodes;
    size_t count, capacity;
    bool has_repeats; /* may have a node twice: checking at each merge would make a join of many streams quadratic */
};

struct capture {
    struct list link;
    struct list members;
    struct list points;
    unsigned long long id;
    hipStreamCaptureMode mode;
    uint64_t thread; /* the thread_id() of the one that began it */
    struct stream *origin;
    struct graph *graph;
    bool owns_graph;
    bool invalidated;
};

struct capture_member {
    struct list link;
    struct capture *capture;
    struct stream *stream; /* with a reference */
    struct frontier frontier;
};

/* Where an event was recorded. */
struct captured_point {
    struct list link;
    struct capture *capture; /* NULL once that has ended */
    struct frontier frontier;
};

extern struct lock capture_lock;

/* Each of these refuses a call that the captures in progress forbid, and invalidates those captures. */
hipError_t capture_refuse_stream(struct stream *stream);
hipError_t capture_check_event(_Atomic(struct captured_point *) *captured);
hipError_t capture_check_null_stream(struct device *device);
hipError_t capture_check_device_wait(struct device *device);
hipError_t capture_check_unsafe_call(const char *name);

/* Drops what a capture left in an event's `captured`. */
void capture_forget_point(_Atomic(struct captured_point *) *captured);

/* Takes the lock, whether or not it fails. It fails unless the stream is in a capture that is still valid. */
hipError_t capture_lock_member(struct stream *stream, struct capture_member **out);

/* For all that follows, the caller holds the lock. */

static inline hipError_t capture_unlock(hipError_t error)
{
    lock_release(&capture_lock);
    return error;
}

/* Gives `error` back. A failure invalidates the capture. */
static inline hipError_t capture_fail(struct capture *capture, hipError_t error)
{
    capture->invalidated |= error != hipSuccess;
    return error;
}

/* The capture in which an event was last recorded, if that is still going on. */
static inline struct capture *capture_of_point(const struct captured_point *point)
{
    return point ? point->capture : NULL;
}

/* Keeps the first `kept` of its own, and adds `nodes`, which may be its own array. */
hipError_t frontier_merge(struct frontier *frontier, size_t kept, const hipGraphNode_t *nodes, size_t count);

/* A capture of the calling thread, with no member and no graph yet. NULL for want of memory. */
struct capture *capture_create(struct stream *origin, hipStreamCaptureMode mode);
/* Makes the stream, which has no open run, a member whose work is to follow `nodes`. */
hipError_t capture_join(struct capture *capture, struct stream *stream, const hipGraphNode_t *nodes, size_t count);
/* Lets its streams and events go, and frees it. The graph is left to the caller. */
void capture_dissolve(struct capture *capture);

bool capture_is_of_this_thread(const struct capture *capture);
/* As capture_check_null_stream(), but it invalidates the captures only if `spoil`. */
hipError_t capture_check_null_stream_locked(const struct device *device, bool spoil);
