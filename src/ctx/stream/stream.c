#include "ctx/stream/stream.h"

#include <stdlib.h>

HANDLE_TABLE(stream_table, HANDLE_STREAM, struct stream);

static const _Atomic uint64_t never_changes;
struct hb_queue stream_no_queue = {.lock = {LOCK_HELD}};

static struct stream *allocate(struct device *device, unsigned flags, int priority, const _Atomic uint64_t *watched)
{
    static _Atomic uint64_t last_id;
    struct stream *stream = handle_allocate(&stream_table);
    if (!stream)
        return NULL;
    stream->id = ++last_id;
    stream->device = device;
    stream->flags = flags;
    stream->priority = priority;
    stream->watched = watched;
    atomic_init(&stream->queue, &stream_no_queue);
    atomic_init(&stream->references, 1);
    return stream;
}

hipError_t stream_create(struct device *device, unsigned flags, int priority, struct stream **out)
{
    *out =
        allocate(device, flags, priority, flags & hipStreamNonBlocking ? &never_changes : &device->null_stream->serial);
    if (!*out)
        return error_report(hipErrorOutOfMemory, "out of host memory for a stream");
    handle_publish(&stream_table, &(*out)->slot);
    return hipSuccess;
}

hipError_t stream_create_helper(struct device *device, const struct stream *client, struct stream **out)
{
    hipError_t error = stream_create(device, hipStreamNonBlocking, client->priority, out);
    /* A stream that counts as listed is never added to the list. */
    if (error == hipSuccess)
        (*out)->listed[STREAMS_BUSY] = true;
    return error;
}

hipError_t stream_create_null(struct device *device)
{
    device->null_stream = allocate(device, hipStreamDefault, 0, &device->ahead_of_null);
    return device->null_stream ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t stream_create_on(struct hb_queue *queue, struct device *device, struct stream **out)
{
    *out = allocate(device, hipStreamNonBlocking, 0, &never_changes);
    if (!*out)
        return hipErrorOutOfMemory;
    (*out)->queue = queue;
    (*out)->pinned = true;
    return hipSuccess;
}

hipError_t stream_keep_to_units(struct stream *stream, uint32_t *units, size_t words)
{
    struct hb_queue *queue = NULL;
    stream->units = units;
    enum hb_status status = hb_queue_reserve(stream->device->agent, HB_PRIORITY_NORMAL, &queue);
    if (status != HB_OK)
        return error_from_failure(status);
    stream->queue = queue;
    stream->pinned = true;
    return error_from_status(hb_queue_set_units(queue, units, words));
}

/* The calling thread's own stream on its device, made on first use. NULL for want of memory. */
static struct stream *thread_stream(void)
{
    struct thread *thread = &thread_self;
    if (unlikely(!thread->streams)) {
        thread->streams = (hipStream_t *)calloc((size_t)device_count, sizeof(hipStream_t));
        if (!thread->streams)
            return NULL;
        thread_clean_up_at_exit();
    }
    /* By handle, because a reset of the device destroys it. */
    struct stream *stream = handle_find(&stream_table, thread->streams[thread->device]);
    if (unlikely(!stream) && stream_create(thread_device(), hipStreamDefault, 0, &stream) == hipSuccess)
        thread->streams[thread->device] = handle_of(&stream->slot);
    thread->current_stream = thread->streams[thread->device];
    return stream;
}

NEVER_INLINE struct stream *stream_search(hipStream_t handle)
{
    struct stream *stream = handle == hipStreamPerThread ? thread_stream() : handle_search(&stream_table, handle);
    if (!stream)
        error_log("%p is not a stream, or it was destroyed", (void *)handle);
    return stream;
}

void stream_retain(struct stream *stream)
{
    atomic_fetch_add_explicit(&stream->references, 1, memory_order_relaxed);
}

void stream_drop_waits(struct stream *stream)
{
    while (stream->wait_count)
        hb_signal_release(stream->waits[--stream->wait_count]);
    stream->at_marker = false;
}

void stream_release(struct stream *stream)
{
    if (atomic_fetch_sub_explicit(&stream->references, 1, memory_order_acq_rel) != 1)
        return;
    /* A call that races with the stream's destruction may have given it work meanwhile, and so a reference. */
    lock_acquire(&stream->lock);
    bool last = !stream->references && !stream->dead;
    if (last) {
        stream->dead = true;
        stream_drop_waits(stream);
        hb_signal_release(stream->checkpoint);
        stream->checkpoint = NULL;
    }
    lock_release(&stream->lock);
    if (!last)
        return;
    free(stream->units);
    handle_free(&stream_table, &stream->slot);
}
