/* Memory and events that other processes open. */
#include "api/check.h"
#include "api/shims.h"
#include "ctx/memory/shared.h"
#include "ctx/stream/event.h"
#include "ctx/stream/shared_event.h"

hipError_t api_hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *pointer)
{
    return handle ? shared_memory_export(pointer, handle) : error_null(handle);
}

hipError_t api_hipIpcOpenMemHandle(void **pointer, hipIpcMemHandle_t handle, unsigned flags)
{
    hipError_t error = pointer ? check_flags(__func__, flags, hipIpcMemLazyEnablePeerAccess) : error_null(pointer);
    return error == hipSuccess ? shared_memory_open(thread_device(), &handle, false, pointer) : error;
}

hipError_t api_hipIpcCloseMemHandle(void *pointer)
{
    return shared_memory_close(pointer);
}

hipError_t api_hipIpcGetEventHandle(hipIpcEventHandle_t *handle, hipEvent_t event_handle)
{
    if (!handle || !event_handle)
        return handle ? error_null(event_handle) : error_null(handle);
    const struct event *event = event_from_handle(event_handle);
    if (!event)
        return hipErrorInvalidHandle;
    if (!event->shared)
        return error_report(hipErrorInvalidHandle, "only an event made with hipEventInterprocess can be shared");
    shared_event_export(event->shared, handle);
    return hipSuccess;
}

hipError_t api_hipIpcOpenEventHandle(hipEvent_t *event_handle, hipIpcEventHandle_t handle)
{
    return event_handle
               ? event_create(thread_device(), hipEventInterprocess | hipEventDisableTiming, &handle, event_handle)
               : error_null(event_handle);
}
