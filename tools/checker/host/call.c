#include "checker/host/call.h"

#include "checker/host/thread.h"

static bool is_null_stream(hipStream_t handle)
{
    return handle == NULL || handle == hipStreamLegacy;
}

struct stream *call_stream_of(const struct call *call, hipStream_t handle)
{
    if (is_null_stream(handle))
        return stream_null(call->device);
    return handle == hipStreamPerThread ? stream_of_this_thread(call->device) : stream_of_handle(handle, call->device);
}

struct stream *call_stream(const struct call *call)
{
    return call->node ? call->node : call_stream_of(call, call->handle);
}

struct operation *call_add_work(struct call *call, struct stream *stream)
{
    thread_state.has_queued_work = true;
    call->work = with_room((void *)call->work, call->work_count, &call->work_capacity, sizeof(*call->work));
    return call->work[call->work_count++] = stream_add_work(stream, call->name, call->site);
}

struct operation *call_wait(struct call *call)
{
    if (!call->waited)
        call->waited = operation_create(NULL, NULL);
    return call->waited;
}

bool call_runs_on(const struct call *call, hipStream_t handle)
{
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;

    return is_null_stream(handle) ||
           (call->runtime->is_capturing(handle, &status) == hipSuccess && status == hipStreamCaptureStatusNone);
}
