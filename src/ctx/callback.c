#include "ctx/callback.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "util/spawn.h"

/*
 * A callback may block, so each stream with callbacks gets a thread, up to MAX_WORKERS. Past that the oldest callback
 * goes first; it cannot depend on a later one, so there is always progress.
 */
enum {
    MAX_WORKERS = 256,
    IDLE_WORKERS = 4
};

struct callback {
    struct list link;
    struct stream *stream;
    struct hb_signal *before;
    struct hb_signal *gate;
    callback_function *function;
    _Alignas(max_align_t) char payload[CALLBACK_PAYLOAD_MAX];
};

static struct {
    pthread_mutex_t mutex; /* guards the rest, and the callback fields of every stream */
    pthread_cond_t more;
    struct list queue;
    unsigned workers;
    unsigned streams; /* that have callbacks */
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, LIST_INITIALIZER(pool.queue), 0, 0};

static struct callback *take_oldest_runnable(void)
{
    list_for_each(link, &pool.queue) {
        struct callback *callback = container_of(link, struct callback, link);
        if (!callback->stream->in_callback) {
            callback->stream->in_callback = true;
            list_remove(link);
            return callback;
        }
    }
    return NULL;
}

static void run(struct callback *callback)
{
    hipError_t status = signal_wait(callback->stream->device, callback->before, true, HB_FOREVER);
    thread_set_device(callback->stream->device->ordinal);
    thread_self.in_callback = true;
    callback->function(status, callback->payload);
    thread_self.in_callback = false;
    hb_signal_complete(callback->gate);
}

static void destroy(struct callback *callback)
{
    hb_signal_release(callback->before);
    hb_signal_release(callback->gate);
    stream_release(callback->stream);
    free(callback);
}

static void *work(void *unused)
{
    pthread_mutex_lock(&pool.mutex);
    while (pool.workers <= pool.streams + IDLE_WORKERS) {
        struct callback *callback = take_oldest_runnable();
        if (!callback) {
            pthread_cond_wait(&pool.more, &pool.mutex);
            continue;
        }
        pthread_mutex_unlock(&pool.mutex);
        run(callback);
        pthread_mutex_lock(&pool.mutex);
        callback->stream->in_callback = false;
        pool.streams -= --callback->stream->callbacks == 0;
        pthread_mutex_unlock(&pool.mutex);
        destroy(callback);
        pthread_mutex_lock(&pool.mutex);
    }
    pool.workers--;
    pthread_cond_signal(&pool.more);
    pthread_mutex_unlock(&pool.mutex);
    return unused;
}

static bool enqueue(struct callback *callback)
{
    pthread_mutex_lock(&pool.mutex);
    bool new_stream = callback->stream->callbacks == 0;
    if (new_stream && pool.workers <= pool.streams && pool.workers < MAX_WORKERS)
        pool.workers += spawn_thread("hip-callback", work, NULL);
    bool queued = pool.workers > 0;
    if (queued) {
        callback->stream->callbacks++;
        pool.streams += new_stream;
        list_append(&pool.queue, &callback->link);
        if (new_stream)
            pthread_cond_signal(&pool.more);
    }
    pthread_mutex_unlock(&pool.mutex);
    return queued;
}

hipError_t callback_add(struct stream *stream, callback_function *function, const void *payload, size_t size)
{
    struct callback *callback = calloc(1, sizeof(*callback));
    if (!callback)
        return hipErrorOutOfMemory;
    stream_retain(stream);
    callback->stream = stream;
    callback->function = function;
    memcpy(callback->payload, payload, size);
    callback->gate = hb_signal_take_gate(stream->device->agent);

    struct hb_signal *before = NULL;
    hipError_t error = callback->gate ? stream_chain_begin(stream, &before) : hipErrorOutOfMemory;
    if (error != hipSuccess) {
        destroy(callback);
        return error;
    }
    callback->before = hb_signal_retain(before);
    struct hb_signal *gate = hb_signal_retain(callback->gate);
    bool queued = enqueue(callback);
    stream_chain_end(stream, queued ? gate : NULL);
    if (queued)
        return hipSuccess;
    hb_signal_release(gate);
    destroy(callback);
    return error_report(hipErrorOutOfMemory, "cannot start a thread for stream callbacks");
}
