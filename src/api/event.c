#include "ctx/stream/event.h"

#include "api/check.h"
#include "api/shims.h"
#include "api/submit.h"
#include "ctx/memory/pool.h"

#define RELEASE_FLAGS (hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem)

/* hipEventReleaseToDevice is accepted, and gets a release to the system. */
hipError_t api_hipEventCreateWithFlags(hipEvent_t *handle, unsigned flags)
{
    unsigned known = hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess | RELEASE_FLAGS;
    hipError_t error = handle ? check_flags(__func__, flags, known) : error_null(handle);
    if (error != hipSuccess)
        return error;
    unsigned release = flags & RELEASE_FLAGS;
    if (release & (release - 1))
        return error_report(hipErrorInvalidValue, "the event flags 0x%x ask for several kinds of release", flags);
    if ((flags & hipEventInterprocess) && !(flags & hipEventDisableTiming))
        return error_report(hipErrorInvalidValue, "hipEventInterprocess needs hipEventDisableTiming");
    return event_create(thread_device(), flags, NULL, handle);
}

hipError_t api_hipEventDestroy(hipEvent_t handle)
{
    struct event *event = event_from_handle(handle);
    return event ? event_destroy(event) : hipErrorInvalidHandle;
}

FLATTEN hipError_t api_hipEventRecord(hipEvent_t event_handle, hipStream_t stream_handle)
{
    struct event *event = event_from_handle(event_handle);
    if (!event)
        return hipErrorInvalidHandle;
    struct stream *stream = stream_from_handle(stream_handle);
    return stream ? submit_record(event, stream) : STREAM_BAD_HANDLE;
}

hipError_t api_hipEventRecordWithFlags(hipEvent_t event_handle, hipStream_t stream_handle, unsigned flags)
{
    hipError_t error = check_flags(__func__, flags, hipEventRecordExternal);
    if (error != hipSuccess)
        return error;
    struct stream *stream = flags ? stream_from_handle(stream_handle) : NULL;
    if (!stream || !stream_is_capturing(stream))
        return api_hipEventRecord(event_handle, stream_handle);
    struct work work;
    return capture_work(stream, &work, work_event(&work, hipGraphNodeTypeEventRecord, event_handle));
}

hipError_t api_hipEventQuery(hipEvent_t handle)
{
    struct event *event = event_from_handle(handle);
    return event ? event_wait(event, 0) : hipErrorInvalidHandle;
}

hipError_t api_hipEventSynchronize(hipEvent_t handle)
{
    struct event *event = event_from_handle(handle);
    return event ? pool_after_wait(event->device, event_wait(event, HB_FOREVER)) : hipErrorInvalidHandle;
}

hipError_t api_hipEventElapsedTime(float *milliseconds, hipEvent_t start_handle, hipEvent_t stop_handle)
{
    if (!milliseconds)
        return error_null(milliseconds);
    struct event *start = event_from_handle(start_handle);
    struct event *stop = event_from_handle(stop_handle);
    return start && stop ? event_elapsed(start, stop, milliseconds) : hipErrorInvalidHandle;
}
