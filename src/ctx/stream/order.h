/*
 * A stream owns no hardware queue. Its unfinished work is either an open run of packets in some queue, or a few
 * signals (`waits`): the marker of its last run, a DMA copy, a callback, events. A run is opened when a packet is
 * needed, behind those signals, and closed when somebody needs a signal for the stream's work. So:
 *
 *  - A release is needed exactly while a run is open, and the marker that closes it is that release.
 *  - An acquire is needed at the start of a run, after a wait, and when host_epoch.h says so. The next dispatch on the
 *    queue then acquires at system scope.
 *  - A launch into an open run takes the queue's lock and no other.
 *
 * Locks are taken in the order: one stream's, one queue's, the device's `streams_lock`. None is held across a wait.
 */
#pragma once

#include "ctx/stream/list.h"
#include "ctx/stream/stream.h"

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

/* The part of stream_begin() for a stream that has no open run with room. */
hipError_t stream_open(struct stream *stream, struct hb_queue **out);

/* Gives the stream's queue, locked and with room for one dispatch. stream_end() follows, unless this fails. */
static ALWAYS_INLINE hipError_t stream_begin(struct stream *stream, struct hb_queue **out)
{
    struct hb_queue *queue = atomic_load_explicit(&stream->queue, memory_order_acquire);
    bool locked = likely(!stream_must_join(stream)) && likely(lock_try(&queue->lock));
    if (unlikely(!locked || queue->writer != &stream->run || !hb_queue_has_known_room(queue))) {
        if (locked)
            lock_release(&queue->lock);
        struct hb_queue *opened = NULL;
        hipError_t error = stream_open(stream, &opened);
        if (error != hipSuccess)
            return error;
        queue = opened;
    }
    uint64_t epoch = atomic_load_explicit(&host_epoch, memory_order_relaxed);
    if (unlikely(queue->epoch != epoch)) {
        queue->epoch = epoch;
        hb_queue_need_acquire_and_release(queue);
    }
    *out = queue;
    return hipSuccess;
}

static inline void stream_end(struct hb_queue *queue)
{
    lock_release(&queue->lock);
}

/*
 * For work that runs elsewhere than on a queue: a DMA copy or a callback. stream_chain_begin() locks the stream, and
 * lends the signal of its work so far, or NULL. stream_chain_end() takes over the reference to the new work's signal,
 * which may be NULL, and unlocks.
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

/* The same between stream_begin() and stream_end(), for a queue that has no foreign writers. It cannot fail. */
static inline struct hb_signal *stream_mark_locked(struct stream *stream, struct hb_queue *queue)
{
    hb_queue_close_run(queue);
    return hb_signal_retain(stream->run.marker);
}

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
/* Tells it so, when the host has seen an event end. Does nothing unless `stream` is the one that `progress` names. */
void stream_note_passed(struct stream *stream, struct stream_progress progress);
/*
 * Notes that the stream's later work waits for that of another, so that a pool may reuse its blocks. Only the latest
 * few are remembered.
 */
void stream_note_following(struct stream *stream, struct stream_progress progress);
bool stream_follows(struct stream *stream, const struct stream *other, uint64_t serial);

/* Gives the stream a hardware queue to itself, on which the program may put packets too. */
hipError_t stream_expose(struct stream *stream, void **ring);

/* Fills in `signal` and `serial`, closing the open run if there is one. Ignores the null stream's rules. */
hipError_t stream_point_take(struct stream_point *point);

/* Tells the stream that the point's work is done. Unless other work has followed, the stream is then idle. */
void stream_point_settle(const struct stream_point *point);

/* Takes the point of each stream on one of the device's lists. Release the snapshot whether this fails or not. */
hipError_t stream_snapshot_points(struct stream_snapshot *snapshot, struct device *device, enum stream_list list);

/* Closes the stream's run, so that no queue points at the stream, and gives a reserved queue back. */
void stream_leave_queue(struct stream *stream);

/* Does not wait: queued work still finishes. A stream that may be capturing goes by capture_destroy_stream(). */
hipError_t stream_destroy(struct stream *stream);
