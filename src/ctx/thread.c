#include "ctx/thread.h"

#include <pthread.h>
#include <stdlib.h>

#include "ctx/runtime.h"
#include "ctx/stream.h"

_Thread_local struct thread thread_self;

static pthread_key_t exit_key;

static void thread_exit(void *data)
{
    struct thread *thread = data;
    for (int i = 0; thread->streams && runtime_ready() && i < device_count; i++) {
        struct stream *stream = handle_find(&stream_table, thread->streams[i]);
        if (stream)
            stream_destroy(stream);
    }
    free((void *)thread->streams);
    free(thread->contexts.items);
    free(thread->configurations.items);
    free(thread->arguments.items);
    *thread = (struct thread){.device = thread->device};
}

static void create_exit_key(void)
{
    pthread_key_create(&exit_key, thread_exit);
}

static void free_at_thread_exit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    pthread_setspecific(exit_key, &thread_self);
}

bool thread_stack_grow(struct thread_stack *stack, size_t item_size)
{
    unsigned capacity = stack->capacity ? 2 * stack->capacity : 4;
    void *items = capacity ? reallocarray(stack->items, capacity, item_size) : NULL;
    if (!items)
        return false;
    stack->items = items;
    stack->capacity = capacity;
    free_at_thread_exit();
    return true;
}

struct stream *thread_stream(void)
{
    struct thread *thread = &thread_self;
    if (unlikely(!thread->streams)) {
        thread->streams = (hipStream_t *)calloc((size_t)device_count, sizeof(hipStream_t));
        if (!thread->streams)
            return NULL;
        free_at_thread_exit();
    }
    /* By handle, because a reset of the device destroys it. */
    struct stream *stream = handle_find(&stream_table, thread->streams[thread->device]);
    if (unlikely(!stream) && stream_create(thread_device(), hipStreamDefault, 0, &stream) == hipSuccess)
        thread->streams[thread->device] = handle_of(&stream->slot);
    thread->current_stream = thread->streams[thread->device];
    return stream;
}
