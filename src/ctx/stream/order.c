#include "ctx/stream/order.h"

#include "ctx/core/runtime.h"
#include "ctx/stream/capturing.h"

enum {
    PRUNE_MINIMUM = 32
};

static void drop_finished_waits(struct stream *stream)
{
    for (unsigned i = stream->wait_count; i--;) {
        if (!hb_signal_done(stream->waits[i]))
            continue;
        host_epoch_note_done(stream->waits[i]);
        hb_signal_release(stream->waits[i]);
        stream->waits[i] = stream->waits[--stream->wait_count];
        stream->at_marker = false;
    }
}

/* Locks the stream to add work. It fails, with the stream unlocked, if another thread has destroyed it. */
static hipError_t lock_alive(struct stream *stream)
{
    lock_acquire(&stream->lock);
    if (likely(!stream->dead))
        return hipSuccess;
    lock_release(&stream->lock);
    return error_report(STREAM_BAD_HANDLE, "another thread has destroyed the stream");
}

/* From here to stream_point_take(), the caller holds the stream's lock. */
static void note_work(struct stream *stream)
{
    atomic_store_explicit(&stream->busy, true, memory_order_relaxed);
    if (!stream->listed[STREAMS_BUSY])
        stream_list_add(stream, STREAMS_BUSY);
    if (!stream->listed[STREAMS_UNJOINED] && stream->watched == &stream->device->null_stream->serial)
        stream_list_add(stream, STREAMS_UNJOINED);
    atomic_store_explicit(&stream->serial, stream->serial + 1, memory_order_release);
}

/* Takes the marker of a run that has been closed into `waits`. The caller holds the queue's lock too. */
static void collect_marker(struct stream *stream)
{
    stream->waits[stream->wait_count++] = stream->run.marker;
    stream->run.marker = NULL;
    stream->running = false;
    stream->at_marker = true;
}

/* Locks and gives the queue if the stream's run is still open. Another stream may have closed it, to use the queue. */
static struct hb_queue *lock_open_run(struct stream *stream)
{
    if (!stream->running)
        return NULL;
    struct hb_queue *queue = stream->queue;
    lock_acquire(&queue->lock);
    if (queue->writer == &stream->run)
        return queue;
    collect_marker(stream);
    lock_release(&queue->lock);
    return NULL;
}

/* At exit, every new queue has normal priority: ROCr's table of priorities is destroyed by then. */
static enum hb_priority queue_priority(const struct stream *stream)
{
    return HB_PRIORITY_NORMAL - (runtime_exiting ? 0 : stream->priority);
}

static enum hb_status lock_next_queue(struct stream *stream, struct hb_queue **out)
{
    struct hb_queue *last = stream->queue;
    *out = last;
    if (last != &stream_no_queue) {
        lock_acquire(&last->lock);
        /*
         * A stream that was the queue's last user stays on it. If it moved on, each of its callbacks would block one
         * more queue.
         */
        bool follows_itself = last->last_stream == stream->id && !last->reserved;
        if (stream->pinned || follows_itself || hb_queue_suits(last, stream->wait_count ? stream->waits[0] : NULL))
            return HB_OK;
        lock_release(&last->lock);
    }
    return hb_queue_pick(stream->device->agent, queue_priority(stream), out);
}

static enum hb_status begin_run(struct stream *stream, struct hb_queue *queue)
{
    hb_queue_close_run(queue);
    enum hb_status status = hb_queue_prepare_run(queue) ? HB_OK : HB_NO_RESOURCES;
    if (status == HB_OK && stream->wait_count)
        status = hb_queue_wait(queue, stream->waits, stream->wait_count);
    if (status != HB_OK)
        return status;
    hb_queue_need_acquire(queue);
    if (queue != stream->queue)
        atomic_store_explicit(&stream->queue, queue, memory_order_release);
    stream_drop_waits(stream);
    queue->writer = &stream->run;
    queue->last_stream = stream->id;
    stream->running = true;
    note_work(stream);
    return HB_OK;
}

/* Gives the queue of an open run, locked and with room. While the ring is full it lets go of the stream's lock. */
static enum hb_status open_run(struct stream *stream, struct hb_queue **out)
{
    for (;;) {
        struct hb_queue *queue = lock_open_run(stream);
        enum hb_status status = queue ? HB_OK : lock_next_queue(stream, &queue);
        if (status != HB_OK)
            return status;

        status = hb_agent_fault(queue->agent);
        bool room = hb_queue_has_room(queue);
        if (status == HB_OK && room && !stream->running)
            status = begin_run(stream, queue);
        if (status == HB_OK && room) {
            *out = queue;
            return HB_OK;
        }
        lock_release(&queue->lock);
        if (status != HB_OK)
            return status;

        /*
         * Hold the stream while it is unlocked. If ours becomes the last reference, the run that follows takes a new
         * one.
         */
        stream_retain(stream);
        lock_release(&stream->lock);
        hb_queue_wait_room(queue);
        lock_acquire(&stream->lock);
        stream->references--;
    }
}

/* Closes the run on `queue`, and unlocks that. */
static void close_run(struct stream *stream, struct hb_queue *queue)
{
    hb_queue_close_run(queue);
    collect_marker(stream);
    lock_release(&queue->lock);
}

static void close_any_run(struct stream *stream)
{
    struct hb_queue *queue = lock_open_run(stream);
    if (queue)
        close_run(stream, queue);
}

/* Leaves at most one signal in `waits`, which stands for all the stream's work. */
static enum hb_status reduce_to_one_signal(struct stream *stream, bool timed)
{
    struct hb_queue *queue = lock_open_run(stream);
    if (queue) {
        close_run(stream, queue);
        return HB_OK;
    }
    if (stream->wait_count > 1)
        drop_finished_waits(stream);
    /* A marker of ours that has not run yet will carry the time of this point too. */
    if (timed ? stream->at_marker && !hb_signal_done(stream->waits[0]) : stream->wait_count <= 1)
        return HB_OK;
    enum hb_status status = open_run(stream, &queue);
    if (status == HB_OK)
        close_run(stream, queue);
    return status;
}

static struct hb_signal *only_signal(const struct stream *stream)
{
    return stream->wait_count ? stream->waits[0] : NULL;
}

static void unlock(struct stream *stream)
{
    struct hb_queue *queue = NULL;
    if (unlikely(stream->exposed) && open_run(stream, &queue) == HB_OK)
        lock_release(&queue->lock);
    lock_release(&stream->lock);
}

static enum hb_status add_wait(struct stream *stream, struct hb_signal *signal)
{
    struct hb_queue *queue = lock_open_run(stream);
    if (!queue) {
        drop_finished_waits(stream);
        for (unsigned i = 0; i < stream->wait_count; i++)
            if (stream->waits[i] == signal)
                return HB_OK;
        if (stream->wait_count < AQL_DEPENDENCIES) {
            stream->waits[stream->wait_count++] = hb_signal_retain(signal);
            stream->at_marker = false;
            note_work(stream);
            return HB_OK;
        }
    } else if (!hb_queue_has_room(queue)) {
        lock_release(&queue->lock);
        queue = NULL;
    }

    enum hb_status status = queue ? HB_OK : open_run(stream, &queue);
    if (status != HB_OK)
        return status;
    status = hb_queue_wait(queue, &signal, 1);
    lock_release(&queue->lock);
    return status;
}

hipError_t stream_point_take(struct stream_point *point)
{
    struct stream *stream = point->stream;
    lock_acquire(&stream->lock);
    enum hb_status status = reduce_to_one_signal(stream, false);
    point->signal = status == HB_OK ? hb_signal_retain(only_signal(stream)) : NULL;
    point->serial = stream->serial;
    unlock(stream);
    return error_from_status(status);
}

hipError_t stream_snapshot_points(struct stream_snapshot *snapshot, struct device *device, enum stream_list list)
{
    hipError_t error = stream_snapshot_take(snapshot, device, list);
    for (size_t i = 0; i < snapshot->count && error == hipSuccess; i++)
        error = stream_point_take(&snapshot->points[i]);
    return error;
}

static void become_idle(struct stream *stream)
{
    stream_drop_waits(stream);
    stream->finished = stream->serial;
    /* Pairs with the load in stream_wait(): whoever sees it idle sees what its work wrote. */
    atomic_store_explicit(&stream->busy, false, memory_order_release);
}

void stream_point_settle(const struct stream_point *point)
{
    struct stream *stream = point->stream;
    lock_acquire(&stream->lock);
    if (stream->serial == point->serial)
        become_idle(stream);
    else if (stream->finished < point->serial)
        stream->finished = point->serial;
    lock_release(&stream->lock);
}

static void settle_if_done(struct stream *stream)
{
    if (!stream->running)
        drop_finished_waits(stream);
    if (!stream->running && !stream->wait_count)
        become_idle(stream);
}

/* Reads the last checkpoint, and takes a new one if `serial` is still ahead and that needs no room in a ring. */
static void advance_checkpoint(struct stream *stream, uint64_t serial)
{
    if (stream->checkpoint && hb_signal_done(stream->checkpoint)) {
        host_epoch_note_done(stream->checkpoint);
        hb_signal_release(stream->checkpoint);
        stream->checkpoint = NULL;
        stream->finished = max_u64(stream->finished, stream->checkpoint_serial);
    }
    if (stream->checkpoint || stream->finished >= serial || stream->exposed)
        return;
    close_any_run(stream);
    if (stream->wait_count == 1) {
        stream->checkpoint = hb_signal_retain(stream->waits[0]);
        stream->checkpoint_serial = stream->serial;
    }
}

bool stream_has_passed(struct stream *stream, uint64_t serial)
{
    lock_acquire(&stream->lock);
    advance_checkpoint(stream, serial);
    settle_if_done(stream);
    bool passed = stream->finished >= serial;
    lock_release(&stream->lock);
    return passed;
}

void stream_note_passed(struct stream *stream, struct stream_progress progress)
{
    if (!stream || stream->id != progress.id || !stream->busy)
        return;
    lock_acquire(&stream->lock);
    stream->finished = max_u64(stream->finished, progress.serial);
    lock_release(&stream->lock);
}

void stream_note_following(struct stream *stream, struct stream_progress progress)
{
    lock_acquire(&stream->lock);
    stream->followed[stream->followed_count++ % ARRAY_SIZE(stream->followed)] = progress;
    lock_release(&stream->lock);
}

bool stream_follows(struct stream *stream, const struct stream *other, uint64_t serial)
{
    bool follows = false;
    lock_acquire(&stream->lock);
    for (size_t i = 0; i < ARRAY_SIZE(stream->followed); i++)
        follows |= stream->followed[i].id == other->id && stream->followed[i].serial >= serial;
    lock_release(&stream->lock);
    return follows;
}

static void note_other_gpu(const struct stream *stream, const struct hb_signal *signal)
{
    if (unlikely(signal->pool->agent != stream->device->agent))
        host_epoch_count_markers();
}

static hipError_t depend(struct stream *stream, struct hb_signal *signal)
{
    if (!signal)
        return hipSuccess;
    if (hb_signal_done(signal)) {
        host_epoch_note_done(signal);
        return hipSuccess;
    }
    note_other_gpu(stream, signal);
    hipError_t error = lock_alive(stream);
    if (error != hipSuccess)
        return error;
    enum hb_status status = add_wait(stream, signal);
    unlock(stream);
    return error_from_status(status);
}

static hipError_t join_blocking_streams(struct stream *null_stream)
{
    hipError_t error = runtime_capturing() ? capture_check_null_stream(null_stream->device) : hipSuccess;
    if (error != hipSuccess)
        return error;

    struct stream_snapshot snapshot;
    error = stream_snapshot_points(&snapshot, null_stream->device, STREAMS_UNJOINED);
    /* A stream leaves the list only once it is waited for, so no other thread can slip work in before the wait. */
    for (size_t i = 0; i < snapshot.count && error == hipSuccess; i++) {
        error = depend(null_stream, snapshot.points[i].signal);
        if (error == hipSuccess)
            stream_list_remove(snapshot.points[i].stream, STREAMS_UNJOINED, snapshot.points[i].serial);
    }
    stream_snapshot_release(&snapshot);
    return error;
}

NEVER_INLINE hipError_t stream_join_others(struct stream *stream)
{
    struct stream_point point = {.stream = stream->device->null_stream};
    if (stream == point.stream)
        return join_blocking_streams(stream);

    hipError_t error = stream_point_take(&point);
    if (error == hipSuccess)
        error = depend(stream, point.signal);
    if (error == hipSuccess)
        atomic_store_explicit(&stream->seen, point.serial, memory_order_release);
    hb_signal_release(point.signal);
    return error;
}

FLATTEN NEVER_INLINE hipError_t stream_open(struct stream *stream, struct hb_queue **out)
{
    hipError_t error = stream_is_capturing(stream) ? capture_refuse_stream(stream) : stream_join(stream);
    if (error == hipSuccess)
        error = lock_alive(stream);
    if (error != hipSuccess)
        return error;
    enum hb_status status = open_run(stream, out);
    lock_release(&stream->lock);

    return error_from_status(status);
}

/* Leaves at most one signal in `waits`, for all the stream's work. On success the stream is locked. */
static hipError_t lock_at_one_signal(struct stream *stream, bool timed)
{
    hipError_t error = device_error(stream->device);
    if (error == hipSuccess)
        error = stream_is_capturing(stream) ? capture_refuse_stream(stream) : stream_join(stream);
    if (error == hipSuccess)
        error = lock_alive(stream);
    if (error != hipSuccess)
        return error;
    enum hb_status status = reduce_to_one_signal(stream, timed);
    if (status != HB_OK)
        unlock(stream);
    return error_from_status(status);
}

hipError_t stream_chain_begin(struct stream *stream, struct hb_signal **before)
{
    hipError_t error = lock_at_one_signal(stream, false);
    if (error != hipSuccess)
        return error;
    drop_finished_waits(stream);
    *before = only_signal(stream);
    return hipSuccess;
}

void stream_chain_end(struct stream *stream, struct hb_signal *work)
{
    if (work) {
        note_other_gpu(stream, work);
        stream_drop_waits(stream);
        stream->waits[stream->wait_count++] = work;
        note_work(stream);
    }
    unlock(stream);
}

hipError_t stream_mark(struct stream *stream, bool timed, struct hb_signal **signal)
{
    hipError_t error = lock_at_one_signal(stream, timed);
    if (error != hipSuccess)
        return error;
    *signal = hb_signal_retain(only_signal(stream));
    unlock(stream);
    return hipSuccess;
}

void stream_close_run(struct stream *stream)
{
    lock_acquire(&stream->lock);
    close_any_run(stream);
    lock_release(&stream->lock);
}

NEVER_INLINE hipError_t stream_wait_signal(struct stream *stream, struct hb_signal *signal)
{
    hipError_t error = stream_join(stream);
    return error == hipSuccess ? depend(stream, signal) : error;
}

NEVER_INLINE hipError_t stream_wait_stream(struct stream *stream, struct stream *other)
{
    struct hb_signal *signal = NULL;
    hipError_t error = stream_mark(other, false, &signal);
    if (error == hipSuccess)
        error = stream_wait_signal(stream, signal);
    hb_signal_release(signal);
    return error;
}

hipError_t stream_expose(struct stream *stream, void **ring)
{
    hipError_t error = lock_at_one_signal(stream, false);
    if (error != hipSuccess)
        return error;
    struct hb_queue *queue = stream->queue;
    if (!stream->pinned)
        error = error_from_status(hb_queue_reserve(stream->device->agent, queue_priority(stream), &queue));
    if (error == hipSuccess) {
        hb_queue_admit_foreign_writers(queue);
        stream->queue = queue;
        stream->pinned = stream->exposed = true;
        *ring = queue->ring;
    }
    unlock(stream);
    return error;
}

/* Lets go of destroyed streams whose work has finished, at a cost that averages out to a constant. */
static void prune_lists(struct device *device)
{
    if (device->stream_counts[STREAMS_BUSY] <= device->prune_above + PRUNE_MINIMUM)
        return;
    struct stream_snapshot snapshot;
    stream_snapshot_take(&snapshot, device, STREAMS_BUSY);
    for (size_t i = 0; i < snapshot.count; i++) {
        struct stream *stream = snapshot.points[i].stream;
        uint64_t serial = stream->serial;
        lock_acquire(&stream->lock);
        settle_if_done(stream);
        lock_release(&stream->lock);
        for (int list = 0; list < STREAM_LISTS && !stream->busy; list++)
            stream_list_remove(stream, list, serial);
    }
    stream_snapshot_release(&snapshot);
    device->prune_above = 2 * device->stream_counts[STREAMS_BUSY];
}

void stream_leave_queue(struct stream *stream)
{
    lock_acquire(&stream->lock);
    close_any_run(stream);
    if (stream->pinned)
        hb_queue_unreserve(stream->queue);
    stream->pinned = stream->exposed = false;
    lock_release(&stream->lock);
}

hipError_t stream_destroy(struct stream *stream)
{
    if (!handle_revoke(&stream->slot))
        return STREAM_BAD_HANDLE;

    bool listed = stream->serial != 0;
    if (listed || stream->pinned)
        stream_leave_queue(stream);
    struct stream *helper = unlikely(stream->helper) ? handle_search(&stream_table, stream->helper) : NULL;
    if (helper)
        stream_destroy(helper);
    struct device *device = stream->device;
    stream_release(stream);
    if (listed)
        prune_lists(device);
    return hipSuccess;
}
