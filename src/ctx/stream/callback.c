#include "ctx/stream/callback.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "ctx/stream/wait.h"
#include "util/pointer_table.h"
#include "util/spawn.h"

/*
 * A worker thread waits for a callback's turn and runs it. Either may block, so workers are made as needed, up to
 * MAX_WORKERS. Thousands of streams need only a few, since a callback gets no worker while it cannot have its turn:
 *
 *  - before the previous callback of its stream has returned;
 *  - before the turn of a callback whose signal completes earlier in the same hardware queue or DMA ring.
 */
enum {
    MAX_WORKERS = 256,
    IDLE_WORKERS = 16
};

struct callback {
    struct list link; /* in `pool.ready` */
    struct stream *stream;
    struct hb_signal *before; /* the stream's work so far, or NULL */
    struct hb_signal *latch;
    unsigned obstacles; /* how many of the two reasons above still hold */
    struct callback *next_in_stream;
    struct callback *next_in_line;
    callback_function *function;
    _Alignas(max_align_t) char payload[CALLBACK_PAYLOAD_MAX];
};

static struct {
    pthread_mutex_t mutex; /* guards the rest, the links of every callback, and each stream's `last_callback` */
    pthread_cond_t more;
    struct list ready; /* callbacks that need a worker, oldest first */
    unsigned ready_count;
    unsigned workers;
    unsigned idle_workers;
    struct pointer_table line_ends; /* by hb_signal_line(): the last callback that waits there */
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER, .more = PTHREAD_COND_INITIALIZER, .ready = LIST_INITIALIZER(pool.ready)};

static void *work(void *unused);

/* From here to join_line(), the caller holds the mutex. */
static bool add_worker(void)
{
    bool added = pool.workers < MAX_WORKERS && spawn_thread("hip-callback", work, NULL);
    pool.workers += added;
    pool.idle_workers += added;
    return added;
}

static void remove_obstacle(struct callback *callback)
{
    if (!callback || --callback->obstacles)
        return;
    list_append(&pool.ready, &callback->link);
    if (++pool.ready_count > pool.idle_workers)
        add_worker();
    pthread_cond_signal(&pool.more);
}

static void leave_line(struct callback *callback)
{
    const void *line = hb_signal_line(callback->before);
    if (pointer_table_get(&pool.line_ends, line) == callback)
        pointer_table_set(&pool.line_ends, line, NULL);
    remove_obstacle(callback->next_in_line);
}

/*
 * Queues the callback behind the last one whose signal is of the same line. If its own signal is earlier than that
 * one's, as an old event's is, it gets a worker of its own instead.
 */
static void join_line(struct callback *callback)
{
    const void *line = hb_signal_line(callback->before);
    struct callback *last = pointer_table_get(&pool.line_ends, line);
    if ((last && last->before->position > callback->before->position) ||
        !pointer_table_set(&pool.line_ends, line, callback) || !last)
        return;
    last->next_in_line = callback;
    callback->obstacles++;
}

static void run(struct callback *callback)
{
    struct stream *stream = callback->stream;
    hipError_t status = signal_wait(stream->device, callback->before, true, HB_FOREVER);
    if (callback->before) {
        pthread_mutex_lock(&pool.mutex);
        leave_line(callback);
        pthread_mutex_unlock(&pool.mutex);
    }
    thread_set_device(stream->device->ordinal);
    thread_self.in_callback = true;
    callback->function(status, callback->payload);
    thread_self.in_callback = false;
    hb_signal_complete(callback->latch);

    pthread_mutex_lock(&pool.mutex);
    pool.idle_workers++;
    if (stream->last_callback == callback)
        stream->last_callback = NULL;
    remove_obstacle(callback->next_in_stream);
    pthread_mutex_unlock(&pool.mutex);
}

static void destroy(struct callback *callback)
{
    hb_signal_release(callback->before);
    hb_signal_release(callback->latch);
    stream_release(callback->stream);
    free(callback);
}

static void *work(void *unused)
{
    pthread_mutex_lock(&pool.mutex);
    while (pool.idle_workers <= pool.ready_count + IDLE_WORKERS) {
        if (!pool.ready_count) {
            pthread_cond_wait(&pool.more, &pool.mutex);
            continue;
        }
        struct callback *callback = container_of(pool.ready.next, struct callback, link);
        list_remove(&callback->link);
        pool.ready_count--;
        pool.idle_workers--;
        pthread_mutex_unlock(&pool.mutex);
        run(callback);
        destroy(callback);
        pthread_mutex_lock(&pool.mutex);
    }
    pool.workers--;
    pool.idle_workers--;
    pthread_cond_signal(&pool.more);
    pthread_mutex_unlock(&pool.mutex);
    return unused;
}

static bool enqueue(struct callback *callback)
{
    struct stream *stream = callback->stream;
    pthread_mutex_lock(&pool.mutex);
    bool queued = pool.workers || add_worker();
    if (queued) {
        callback->obstacles = stream->last_callback ? 2 : 1;
        if (stream->last_callback)
            stream->last_callback->next_in_stream = callback;
        stream->last_callback = callback;
        if (callback->before)
            join_line(callback);
        remove_obstacle(callback);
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
    callback->latch = hb_signal_take_latch(stream->device->agent);

    struct hb_signal *before = NULL;
    hipError_t error = callback->latch ? stream_chain_begin(stream, &before) : hipErrorOutOfMemory;
    if (error != hipSuccess) {
        destroy(callback);
        return error;
    }
    callback->before = hb_signal_retain(before);
    struct hb_signal *latch = hb_signal_retain(callback->latch);
    bool queued = enqueue(callback);
    stream_chain_end(stream, queued ? latch : NULL);
    if (queued)
        return hipSuccess;
    hb_signal_release(latch);
    destroy(callback);
    return error_report(hipErrorOutOfMemory, "cannot start a thread for stream callbacks");
}
