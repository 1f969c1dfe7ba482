/* Streams, events, waits, host functions and launches. */
#include "checker/hang/monitor.h"
#include "checker/hang/whereabouts.h"
#include "checker/host/effects.h"
#include "checker/host/pace.h"
#include "checker/host/thread.h"
#include "checker/host/x86.h"

/* A host function on its way through a stream. */
struct host_function {
    hipStreamCallback_t with_status;
    hipHostFn_t plain;
    void *data;
    struct operation *operation;
};

static _Thread_local hipStream_t configured_stream;

void end_create_stream(struct call *call, const struct effect *effect)
{
    checker_lock();
    stream_created(*(hipStream_t *)effect->output, call->device, !(effect->flags & hipStreamNonBlocking));
    checker_unlock();
}

/* It comes before the call, since afterwards another thread may already have been given the same handle. */
void begin_destroy_stream(struct call *call, const struct effect *effect)
{
    (void)call;
    checker_lock();
    stream_destroyed(effect->stream);
    checker_unlock();
}

void end_import_event(struct call *call, const struct effect *effect)
{
    (void)call;
    checker_lock();
    event_imported(*(hipEvent_t *)effect->output);
    checker_unlock();
}

void begin_destroy_event(struct call *call, const struct effect *effect)
{
    (void)call;
    checker_lock();
    event_forget(effect->event);
    checker_unlock();
}

/* After a record that is captured, a wait for the event is captured too. */
void begin_record(struct call *call, const struct effect *effect)
{
    bool runs = call->node || call_runs_on(call, call->handle);

    checker_lock();
    if (runs)
        event_recorded(effect->event, call_stream(call));
    else
        event_forget(effect->event);
    checker_unlock();
}

void begin_wait_event(struct call *call, const struct effect *effect)
{
    checker_lock();
    stream_wait_event(call_stream(call), effect->event);
    checker_unlock();
}

void begin_wait_outside(struct call *call, const struct effect *effect)
{
    (void)effect;
    checker_lock();
    stream_lose_order(call_stream(call));
    checker_unlock();
    report_limit("races are not found in work that waits for a semaphore, or on AMD's runtime for a value");
}

void begin_sync_stream(struct call *call, const struct effect *effect)
{
    (void)effect;
    checker_lock();
    after_stream(call_wait(call), call_stream(call));
    checker_unlock();
}

void begin_sync_events(struct call *call, const struct effect *effect)
{
    checker_lock();
    after_event(call_wait(call), effect->event);
    after_event(call_wait(call), effect->stop);
    checker_unlock();
}

void begin_sync_device(struct call *call, const struct effect *effect)
{
    (void)effect;
    checker_lock();
    after_device(call_wait(call), call->device);
    checker_unlock();
}

/*
 * A host function may tell the program's threads that the work before it is done. It may also wait for them, and the
 * work after it then follows all that they did.
 */
static void run_callback(hipStream_t stream, hipError_t status, void *context)
{
    struct host_function *function = context;
    uintptr_t code = function->plain ? (uintptr_t)function->plain : (uintptr_t)function->with_status;

    monitor_start();
    delay_news(code, false);
    checker_lock();
    host_saw_start(function->operation);
    checker_unlock();

    thread_state.in_host_function = true;
    thread_state.used_watched_page = false;
    whereabouts_set_host_function(true);
    if (function->plain)
        function->plain(function->data);
    else
        function->with_status(stream, status, function->data);
    whereabouts_set_host_function(false);
    thread_state.in_host_function = false;

    /* Programs mostly use one function again and again, and the walk through its code is the dearest step here. */
    static _Thread_local uintptr_t last_that_may_wait;
    if (code != last_that_may_wait && x86_may_wait(code))
        last_that_may_wait = code;

    checker_lock();
    if (code == last_that_may_wait || thread_state.used_watched_page)
        operation_hears_host(function->operation);
    operation_finish(function->operation);
    operation_release(function->operation);
    checker_unlock();
    free(function);
}

static void run_host_function(void *context)
{
    run_callback(NULL, hipSuccess, context);
}

void begin_host_function(struct call *call, const struct effect *effect)
{
    struct host_function model = {
        .with_status = effect->callback ? *effect->callback : NULL,
        .plain = effect->function ? *effect->function : NULL,
        .data = *effect->data,
    };
    if (!model.with_status && !model.plain)
        return;

    checker_lock();
    model.operation = operation_hold(call_add_work(call, call_stream(call)));
    model.operation->ending = ENDS_WHEN_TOLD;
    operation_close(model.operation);
    checker_unlock();

    struct host_function *function = *effect->data = new_zeroed(1, sizeof(*function));
    *function = model;
    if (effect->function)
        *effect->function = run_host_function;
    else
        *effect->callback = run_callback;
}

static void add_kernel(struct call *call, struct stream *stream)
{
    struct operation *operation = call_add_work(call, stream);

    operation->work = WORK_KERNEL;
    operation->ending = ENDS_WHEN_TOLD;
    operation_close(operation);
}

void begin_launch(struct call *call, const struct effect *effect)
{
    checker_lock();
    if (effect->event)
        event_recorded(effect->event, call_stream(call));
    add_kernel(call, call_stream(call));
    if (effect->stop)
        event_recorded(effect->stop, call_stream(call));
    checker_unlock();
}

void end_configure(struct call *call, const struct effect *effect)
{
    (void)call;
    configured_stream = effect->stream;
}

void begin_launch_configured(struct call *call, const struct effect *effect)
{
    call->handle = configured_stream;
    if (call_runs_on(call, call->handle))
        begin_launch(call, effect);
}

static struct stream *listed_stream(const struct call *call, const struct effect *effect, size_t index)
{
    return call_stream_of(call, *(const hipStream_t *)((const char *)effect->list + (index * effect->size)));
}

static void align_streams(const struct call *call, const struct effect *effect)
{
    for (size_t i = 1; i < effect->count; i++)
        stream_wait_stream(listed_stream(call, effect, 0), listed_stream(call, effect, i));
    for (size_t i = 1; i < effect->count; i++)
        stream_wait_stream(listed_stream(call, effect, i), listed_stream(call, effect, 0));
}

void begin_launch_many(struct call *call, const struct effect *effect)
{
    /* The runtime refuses a list of more launches than there are devices, so such a list need not be there to read. */
    checker_lock();
    if (effect->list && effect->count <= (size_t)devices_with_streams()) {
        if (!(effect->flags & hipCooperativeLaunchMultiDeviceNoPreSync))
            align_streams(call, effect);
        for (size_t i = 0; i < effect->count; i++)
            add_kernel(call, listed_stream(call, effect, i));
        if (!(effect->flags & hipCooperativeLaunchMultiDeviceNoPostSync))
            align_streams(call, effect);
    }
    checker_unlock();
}
