#include "checker/call.h"

#include "checker/launch.h"

static _Thread_local unsigned depth;
static atomic_bool has_captured;

bool call_enter(struct call *call)
{
    call->followed = depth++ == 0;
    return call->followed;
}

void host_finished_waiting(const struct clock *clock)
{
    checker_lock();
    host_has_waited(clock);
    work_finished(clock);
    checker_unlock();
}

bool call_returned(struct call *call, hipError_t result)
{
    if (call->operation) {
        checker_lock();
        launch_close(call->operation);
        checker_unlock();
    }
    if (!call->followed || result != hipSuccess)
        return false;
    if (call->waited.count > 0)
        host_finished_waiting(&call->waited);
    return true;
}

void call_leave(struct call *call)
{
    if (call->operation || call->allocation) {
        checker_lock();
        operation_release(call->operation);
        allocation_release(call->allocation);
        checker_unlock();
    }
    clock_clear(&call->waited);
    depth--;
}

void call_find_device(struct call *call)
{
    if (RUNTIME(hipGetDevice)(&call->device) != hipSuccess || call->device < 0 || call->device >= MAX_DEVICES)
        call->device = 0;
}

void call_note_capture(void)
{
    has_captured = true;
}

static bool is_null_stream(hipStream_t handle)
{
    return handle == NULL || handle == hipStreamLegacy;
}

bool call_use_stream(struct call *call, hipStream_t handle)
{
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;

    call->stream_handle = !handle && call->per_thread ? hipStreamPerThread : handle;
    if (is_null_stream(call->stream_handle) || call->stream_handle == hipStreamPerThread)
        call_find_device(call);
    if (has_captured && !is_null_stream(call->stream_handle))
        (void)RUNTIME(hipStreamIsCapturing)(call->stream_handle, &status);
    call->followed = status == hipStreamCaptureStatusNone;
    return call->followed;
}

struct stream *call_stream(const struct call *call)
{
    if (is_null_stream(call->stream_handle))
        return stream_null(call->device);
    if (call->stream_handle == hipStreamPerThread)
        return stream_of_this_thread(call->device);
    return stream_of_handle(call->stream_handle);
}

void call_waits_for_device(struct call *call, int device)
{
    checker_lock();
    device_snapshot(device, &call->waited);
    checker_unlock();
}
