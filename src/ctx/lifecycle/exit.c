#include <stdlib.h>
#include <unistd.h>

#include "ctx/copy/timeline.h"
#include "ctx/core/runtime.h"
#include "ctx/graph/capture.h"
#include "ctx/lifecycle/lifecycle.h"
#include "ctx/stream/deferred.h"
#include "ctx/stream/wait.h"

static void end_thread(void *data)
{
    struct thread *thread = data;
    for (int i = 0; thread->streams && runtime_ready() && i < device_count; i++) {
        struct stream *stream = handle_find(&stream_table, thread->streams[i]);
        if (stream)
            capture_destroy_stream(stream);
    }
    free((void *)thread->streams);
    free(thread->contexts.items);
    free(thread->configurations.items);
    free(thread->arguments.items);
    *thread = (struct thread){.device = thread->device};
}

static void note_exit(void *unused)
{
    (void)unused;
    runtime_exiting = true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): they are glibc's names. */
extern void *__dso_handle;
__attribute__((weak)) int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/*
 * Exit handlers run newest first, so those of code that was registered after the start would precede ours, and look
 * like dlclose(). The main thread's thread-local destructors precede them all.
 */
__attribute__((constructor)) static void watch_for_exit(void)
{
    pthread_key_create(&thread_exit_key, end_thread);
    if (__cxa_thread_atexit_impl && gettid() == getpid())
        __cxa_thread_atexit_impl(note_exit, NULL, (void *)&__dso_handle);
}

void exit_finish_work(void)
{
    runtime_exiting = true;
    for (int i = 0; runtime_ready() && i < device_count; i++)
        if (device_drain(&devices[i]))
            deferred_flush(&devices[i], 0); /* the destructors of unloaded modules have yet to run */
    if (timeline_on)
        timeline_flush();
}
