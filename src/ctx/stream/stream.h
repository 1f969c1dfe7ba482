/* Making, finding and holding a stream. order.h puts work on it, and wait.h waits for that. */
#pragma once

#include "ctx/core/host_epoch.h"
#include "ctx/core/thread.h"
#include "hsa_backend/queue.h"
#include "util/handle.h"
#include "util/options.h"

enum {
    STREAM_PRIORITY_HIGH = -1,
    STREAM_PRIORITY_LOW = 1
};

/* A stream's work up to some moment, named so that it costs no signal. */
struct stream_progress {
    uint64_t id;
    uint64_t serial;
};

struct callback;
struct capture_member;

struct stream {
    _Alignas(CACHE_LINE) struct handle_slot slot;
    struct device *device;
    _Atomic(struct hb_queue *) queue; /* of the last run, and never NULL; changed under `lock` */
    struct hb_run run;

    /*
     * For the null stream's rules. While `*watched` and `seen` differ, other streams have work that this one must wait
     * for.
     */
    const _Atomic uint64_t *watched;
    _Atomic uint64_t seen;

    _Atomic(struct capture_member *) capture; /* while its work goes into a graph; no run is open then */
    uint64_t id;                              /* never used again */
    uint32_t *units;                          /* the mask of multiprocessors that it keeps to, or NULL */
    unsigned flags;
    int priority;
    atomic_int wait_policy; /* HIP 7's hint, which is only read back; 0 until it is set */
    atomic_uint references; /* the handle, and each list that holds it */

    struct lock lock;        /* guards the rest; `serial` and `busy` are also read without it */
    _Atomic uint64_t serial; /* grows whenever work follows the last signal that was given out */
    atomic_bool busy;
    bool dead;      /* its last reference has gone while a racing call still points to it */
    bool running;   /* a run was opened, and we have not yet seen it closed */
    bool pinned;    /* `queue` is reserved for this stream */
    bool exposed;   /* the program writes packets too, so a run is always open */
    bool at_marker; /* `waits` is just the marker of our last run */
    unsigned wait_count;
    struct hb_signal *waits[AQL_DEPENDENCIES];
    uint64_t finished;            /* a serial whose work is known to be done */
    struct hb_signal *checkpoint; /* taken to learn of a later one, or NULL */
    uint64_t checkpoint_serial;
    struct stream_progress followed[4]; /* of the latest events that it was told to wait for */
    unsigned followed_count;
    bool listed[STREAM_LISTS];

    struct list links[STREAM_LISTS]; /* guarded by the device's `streams_lock` */

    _Atomic(hipStream_t) helper;    /* see stream_create_helper(); NULL while a call is using it */
    struct callback *last_callback; /* that has yet to return; guarded by the mutex of callback.c */
};

extern struct handle_table stream_table;
extern struct handle_chunks stream_table_chunks;

hipError_t stream_create(struct device *device, unsigned flags, int priority, struct stream **out);
/*
 * A stream on another device, for work that `client` will wait for. A wait for that device does not wait for it, since
 * it follows the client's work. stream_destroy() of the client destroys the one that is left in its `helper`.
 */
hipError_t stream_create_helper(struct device *device, const struct stream *client, struct stream **out);
/* An internal stream, which has no handle and keeps to a reserved queue. */
hipError_t stream_create_on(struct hb_queue *queue, struct device *device, struct stream **out);
/* Gives a new stream a queue to itself, kept to some multiprocessors. Takes over `units`, from malloc(). */
hipError_t stream_keep_to_units(struct stream *stream, uint32_t *units, size_t words);
hipError_t stream_create_null(struct device *device);
void stream_retain(struct stream *stream);
void stream_release(struct stream *stream);

/* The part of stream_from_handle() for a stream that is not in the cache of handles, or is yet to be made. */
struct stream *stream_search(hipStream_t handle);

/* NULL, with a message, for a handle that is not alive. */
static ALWAYS_INLINE struct stream *stream_from_handle(hipStream_t handle)
{
    hipStream_t key = handle;
    if (unlikely((uintptr_t)handle <= (uintptr_t)hipStreamPerThread)) {
        if (handle != hipStreamPerThread)
            return never_null(thread_device()->null_stream);
        key = thread_self.current_stream;
    }
    struct stream *stream = handle_find_recent(&stream_table_chunks, key);
    return likely(stream) ? stream : stream_search(handle);
}

/* What a call gives for a stream that is not alive. Programs built on AMD's runtime expect this code. */
#define STREAM_BAD_HANDLE hipErrorContextIsDestroyed

static inline bool stream_is_capturing(const struct stream *stream)
{
    return unlikely(atomic_load_explicit(&stream->capture, memory_order_relaxed) != NULL);
}

/* The queue of a stream that has had none. It is always locked, which spares a launch one test. */
extern struct hb_queue stream_no_queue;

/* Lets go of the signals in `waits`. The caller holds the stream's lock. */
void stream_drop_waits(struct stream *stream);
