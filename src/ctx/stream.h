/*
 * A stream owns no hardware queue. Its unfinished work is either an open run of packets in some queue, or a few
 * signals (`waits`): the marker of its last run, a DMA copy, a callback, events. A run is opened when a packet is
 * needed, behind those signals, and closed when somebody needs a signal for the stream's work. So:
 *
 *  - A release is needed exactly while a run is open, and the marker that closes it is that release.
 *  - An acquire is needed at the start of a run, after a wait, and when host_epoch.h says so. The next dispatch on the
 *    queue then has system scope.
 *  - A launch into an open run takes the queue's lock and no other.
 *
 * Locks are taken in the order: one stream's, one queue's, the device's `streams_lock`. None is held across a wait.
 */
#pragma once

#include "ctx/host_epoch.h"
#include "ctx/thread.h"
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

    /* The null stream's rules: while these two differ, there is work of other streams to wait for. */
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
    bool dead;      /* its last reference has gone, under a call that had found it before */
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

    struct callback *last_callback; /* that has yet to return; guarded by the mutex of callback.c */
};

extern struct handle_table stream_table;
extern struct handle_chunks stream_table_chunks;

hipError_t stream_create(struct device *device, unsigned flags, int priority, struct stream **out);
/* One of our own, which has no handle and keeps to a reserved queue. */
hipError_t stream_create_on(struct hb_queue *queue, struct device *device, struct stream **out);
/* Gives a new stream a queue to itself, kept to some multiprocessors. Takes over `units`, from malloc(). */
hipError_t stream_keep_to_units(struct stream *stream, uint32_t *units, size_t words);
hipError_t stream_create_null(struct device *device);
/* Does not wait: queued work still finishes. */
hipError_t stream_destroy(struct stream *stream);
void stream_destroy_device(struct device *device);
void stream_retain(struct stream *stream);
void stream_release(struct stream *stream);

struct stream *stream_search(hipStream_t handle);

/* It may miss a live one. */
static ALWAYS_INLINE struct stream *stream_find_recent(hipStream_t handle)
{
    if (unlikely((uintptr_t)handle <= (uintptr_t)hipStreamPerThread)) {
        if (handle != hipStreamPerThread)
            return never_null(thread_device()->null_stream);
        handle = thread_self.current_stream;
    }
    return handle_find_recent(&stream_table_chunks, handle);
}

/* NULL, with a message, for a handle that is not alive. */
static ALWAYS_INLINE struct stream *stream_from_handle(hipStream_t handle)
{
    struct stream *stream = stream_find_recent(handle);
    return likely(stream) ? stream : stream_search(handle);
}

/* What a call gives for such a handle. Programs built on AMD's runtime know this code for it. */
#define STREAM_BAD_HANDLE hipErrorContextIsDestroyed

static inline bool stream_must_join(const struct stream *stream)
{
    return atomic_load_explicit(stream->watched, memory_order_acquire) !=
           atomic_load_explicit(&stream->seen, memory_order_acquire);
}

hipError_t stream_join_others(struct stream *stream);

/* Makes the stream wait for what the null stream's rules put before it. */
static inline hipError_t stream_join(struct stream *stream)
{
    return unlikely(stream_must_join(stream)) ? stream_join_others(stream) : hipSuccess;
}

hipError_t stream_open(struct stream *stream, struct hb_queue **out);

static ALWAYS_INLINE void stream_follow_host(struct hb_queue *queue)
{
    uint64_t epoch = atomic_load_explicit(&host_epoch, memory_order_relaxed);
    if (unlikely(queue->epoch != epoch)) {
        queue->epoch = epoch;
        hb_queue_need_acquire(queue);
    }
}

/* The queue of an open run, locked and quick; or NULL, when there is more to do first. */
static ALWAYS_INLINE struct hb_queue *stream_try_begin(struct stream *stream)
{
    struct hb_queue *queue = atomic_load_explicit(&stream->queue, memory_order_acquire);
    if (unlikely(stream_must_join(stream) || !lock_try(&queue->lock)))
        return NULL;
    if (unlikely(queue->writer != &stream->run || !hb_queue_is_quick(queue))) {
        lock_release(&queue->lock);
        return NULL;
    }
    stream_follow_host(queue);
    return queue;
}

/* Gives the stream's queue, locked and with room for one dispatch. stream_end() follows, unless this fails. */
static ALWAYS_INLINE hipError_t stream_begin(struct stream *stream, struct hb_queue **out)
{
    *out = stream_try_begin(stream);
    return likely(*out) ? hipSuccess : stream_open(stream, out);
}

static inline void stream_end(struct hb_queue *queue)
{
    lock_release(&queue->lock);
}

/*
 * For work that runs elsewhere than on a queue. Begin locks the stream and lends the signal of its work so far, or
 * NULL. End takes over the reference to the signal of the new work, which may be NULL, and unlocks.
 */
hipError_t stream_chain_begin(struct stream *stream, struct hb_signal **before);
void stream_chain_end(struct stream *stream, struct hb_signal *work);

/* Holds later work back until `signal`, which may be NULL, is done. */
hipError_t stream_wait_signal(struct stream *stream, struct hb_signal *signal);

/*
 * Gives a reference to a signal for the work so far, or NULL if it is all done. With `timed` it is always a marker
 * that carries the time of this point.
 */
hipError_t stream_mark(struct stream *stream, bool timed, struct hb_signal **signal);

/* Ends the open run, if there is one. That never waits. */
void stream_close_run(struct stream *stream);
/* Holds the later work of `stream` back until the work that `other` has now is done. */
hipError_t stream_wait_stream(struct stream *stream, struct stream *other);

static inline struct stream_progress stream_progress(const struct stream *stream)
{
    return (struct stream_progress){stream->id, atomic_load_explicit(&stream->serial, memory_order_relaxed)};
}

/* Whether its work up to `serial` is known to be done. It never waits, and a later call may know more. */
bool stream_has_passed(struct stream *stream, uint64_t serial);
/* Notes, and asks, that the stream's later work waits for that of another. Only the latest few are remembered. */
void stream_note_following(struct stream *stream, struct stream_progress progress);
bool stream_follows(struct stream *stream, const struct stream *other, uint64_t serial);

/* Gives the stream a hardware queue to itself, on which the program may put packets too. */
hipError_t stream_expose(struct stream *stream, void **ring);

/* Waiting (wait.c). A deadline of 0 only asks; each gives hipErrorNotReady when it has passed. */
hipError_t signal_wait(struct device *device, struct hb_signal *signal, bool sleep, uint64_t deadline);
hipError_t stream_wait(struct stream *stream, uint64_t deadline);
hipError_t device_wait(struct device *device, uint64_t deadline);
/* Before memory that the device maps is released. If it is lost, its DMA engines are waited for, and that is no error.
 */
hipError_t device_wait_as_user(struct device *device, uint64_t deadline);

static inline hipError_t stream_synchronize(struct stream *stream)
{
    return stream_wait(stream, HB_FOREVER);
}

/* Comes before a call queues work. `when` is the option for its kind of work, and may ask for a wait here. */
static inline hipError_t stream_serialize(struct stream *stream, unsigned when)
{
    return unlikely(when & SERIALIZE_BEFORE) ? stream_synchronize(stream) : hipSuccess;
}

/* Ends a call that queued kernels: it waits if `wait` or an option says so. */
static inline hipError_t stream_finish(struct stream *stream, hipError_t error, bool wait)
{
    bool waits = wait || (options.serialize_kernel & SERIALIZE_AFTER);
    return unlikely(waits) && error == hipSuccess ? stream_synchronize(stream) : error;
}
