#include <stdlib.h>

#include "ctx/stream/stream.h"

#include "api/check.h"
#include "api/shims.h"
#include "api/submit.h"
#include "ctx/memory/pool.h"
#include "ctx/stream/callback.h"
#include "ctx/stream/event.h"
#include "ctx/stream/order.h"
#include "ctx/stream/wait.h"

hipError_t api_hipStreamCreateWithPriority(hipStream_t *handle, unsigned flags, int priority)
{
    hipError_t error = handle ? check_flags(__func__, flags, hipStreamNonBlocking) : error_null(handle);
    if (error != hipSuccess)
        return error;
    priority = priority < 0 ? STREAM_PRIORITY_HIGH : priority > 0 ? STREAM_PRIORITY_LOW : 0;

    struct stream *stream = NULL;
    error = stream_create(thread_device(), flags, priority, &stream);
    if (error == hipSuccess)
        *handle = handle_of(&stream->slot);
    return error;
}

static size_t mask_words(const struct device *device)
{
    return hb_multiprocessor_mask_words(&device->agent->info);
}

/* A word of the mask that has a bit for each multiprocessor that the process may use. */
static uint32_t all_units(const struct device *device, size_t word)
{
    return word < mask_words(device) ? device->agent->info.multiprocessor_mask[word] : 0;
}

hipError_t api_hipExtStreamCreateWithCUMask(hipStream_t *handle, uint32_t words, const uint32_t *mask)
{
    if (!handle)
        return error_report(hipErrorInvalidHandle, "the place for a stream's handle is NULL");
    if (!words || !mask)
        return error_report(hipErrorInvalidValue, "a mask of compute units has at least one word");

    struct device *device = thread_device();
    uint32_t *units = calloc(mask_words(device), sizeof(*units));
    struct stream *stream = NULL;
    hipError_t error = units ? stream_create(device, hipStreamDefault, 0, &stream) : hipErrorOutOfMemory;
    uint32_t any = 0;
    for (size_t i = 0; error == hipSuccess && i < min_u64(words, mask_words(device)); i++)
        any |= units[i] = mask[i] & all_units(device, i);

    /* As in AMD's runtime, a mask that selects no usable unit gives an ordinary stream. */
    if (!any)
        free(units);
    else if ((error = stream_keep_to_units(stream, units, mask_words(device))) != hipSuccess)
        stream_destroy(stream);
    if (error == hipSuccess)
        *handle = handle_of(&stream->slot);
    return error;
}

hipError_t api_hipExtStreamGetCUMask(hipStream_t handle, uint32_t words, uint32_t *mask)
{
    const struct stream *stream = stream_from_handle(handle);
    if (!stream || !mask)
        return stream ? error_null(mask) : STREAM_BAD_HANDLE;
    size_t needed = mask_words(stream->device);
    if (words < needed)
        return error_report(hipErrorInvalidValue, "a mask of this device has %zu words, not %u", needed, words);
    for (size_t i = 0; i < words; i++)
        mask[i] = stream->units && i < needed ? stream->units[i] : all_units(stream->device, i);
    return hipSuccess;
}

hipError_t api_hipStreamDestroy(hipStream_t handle)
{
    if ((uintptr_t)handle <= (uintptr_t)hipStreamPerThread)
        return error_report(hipErrorInvalidHandle, "the null stream and the per-thread stream cannot be destroyed");
    struct stream *stream = stream_from_handle(handle);
    return stream ? capture_destroy_stream(stream) : STREAM_BAD_HANDLE;
}

hipError_t api_hipDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = STREAM_PRIORITY_LOW;
    if (greatest)
        *greatest = STREAM_PRIORITY_HIGH;
    return hipSuccess;
}

hipError_t api_hipStreamGetFlags(hipStream_t handle, unsigned *flags)
{
    const struct stream *stream = stream_from_handle(handle);
    return stream ? answer(flags, stream->flags) : STREAM_BAD_HANDLE;
}

hipError_t api_hipStreamGetPriority(hipStream_t handle, int *priority)
{
    const struct stream *stream = stream_from_handle(handle);
    return stream ? answer(priority, stream->priority) : STREAM_BAD_HANDLE;
}

hipError_t api_hipStreamGetId(hipStream_t handle, unsigned long long *id)
{
    const struct stream *stream = stream_from_handle(handle);
    return stream ? answer(id, stream->id) : STREAM_BAD_HANDLE;
}

hipError_t api_hipStreamGetAttribute(hipStream_t handle, hipLaunchAttributeID attribute, hipLaunchAttributeValue *value)
{
    const struct stream *stream = stream_from_handle(handle);
    if (!stream || !value)
        return stream ? error_null(value) : STREAM_BAD_HANDLE;
    int policy = stream->wait_policy;
    if (attribute == hipLaunchAttributePriority)
        value->priority = stream->priority;
    else if (attribute == hipLaunchAttributeSynchronizationPolicy)
        value->syncPolicy = policy ? policy : hipSyncPolicyAuto;
    else
        return error_report(hipErrorInvalidValue, "a stream has no attribute %d", (int)attribute);
    return hipSuccess;
}

hipError_t api_hipStreamSetAttribute(hipStream_t handle, hipLaunchAttributeID attribute,
                                     const hipLaunchAttributeValue *value)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream || !value)
        return stream ? error_null(value) : STREAM_BAD_HANDLE;
    if (attribute != hipLaunchAttributeSynchronizationPolicy)
        return error_report(hipErrorInvalidValue, "the attribute %d of a stream cannot be set", (int)attribute);
    int policy = value->syncPolicy;
    if (policy < hipSyncPolicyAuto || policy > hipSyncPolicyBlockingSync)
        return error_report(hipErrorInvalidValue, "%d is not a hipSynchronizationPolicy", policy);
    stream->wait_policy = policy;
    return hipSuccess;
}

hipError_t api_hipStreamCopyAttributes(hipStream_t to_handle, hipStream_t from_handle)
{
    struct stream *to = stream_from_handle(to_handle);
    const struct stream *from = stream_from_handle(from_handle);
    if (!to || !from)
        return STREAM_BAD_HANDLE;
    to->wait_policy = from->wait_policy;
    return hipSuccess;
}

hipError_t api_hipStreamGetDevice(hipStream_t handle, hipDevice_t *device)
{
    const struct stream *stream = stream_from_handle(handle);
    return stream ? answer(device, stream->device->ordinal) : STREAM_BAD_HANDLE;
}

int api_hipGetStreamDeviceId(hipStream_t handle)
{
    const struct stream *stream = stream_from_handle(handle);
    return stream ? stream->device->ordinal : -1;
}

hipError_t api_hipStreamQuery(hipStream_t handle)
{
    struct stream *stream = stream_from_handle(handle);
    return stream ? stream_wait(stream, 0) : STREAM_BAD_HANDLE;
}

hipError_t api_hipStreamSynchronize(hipStream_t handle)
{
    struct stream *stream = stream_from_handle(handle);
    return stream ? pool_after_wait(stream->device, stream_synchronize(stream)) : STREAM_BAD_HANDLE;
}

FLATTEN hipError_t api_hipStreamWaitEvent(hipStream_t stream_handle, hipEvent_t event_handle, unsigned flags)
{
    struct event *event = event_from_handle(event_handle);
    if (!event)
        return hipErrorInvalidHandle;
    struct stream *stream = stream_from_handle(stream_handle);
    hipError_t error = stream ? check_flags(__func__, flags, hipEventWaitExternal) : hipErrorInvalidHandle;
    if (error != hipSuccess || likely(!flags))
        return error == hipSuccess ? submit_wait(event, stream) : error;
    if (!stream_is_capturing(stream))
        return error_report(hipErrorInvalidValue, "hipEventWaitExternal is for a stream that is capturing");
    struct work work;
    return capture_work(stream, &work, work_event(&work, hipGraphNodeTypeWaitEvent, event_handle));
}

struct user_callback {
    hipStreamCallback_t callback; /* NULL if `function` is set */
    hipHostFn_t function;
    hipStream_t handle;
    void *user_data;
};
_Static_assert(sizeof(struct user_callback) <= CALLBACK_PAYLOAD_MAX, "it is a callback's payload");

static void call_user(hipError_t status, void *payload)
{
    const struct user_callback *user = payload;
    if (user->callback)
        user->callback(user->handle, status, user->user_data);
    else if (status == hipSuccess)
        user->function(user->user_data);
}

static hipError_t add_user_callback(struct user_callback user)
{
    struct stream *stream = stream_from_handle(user.handle);
    if (stream && user.function && stream_is_capturing(stream))
        return capture_work(stream, &(struct work){hipGraphNodeTypeHost, .host = {user.function, user.user_data}},
                            hipSuccess);
    return stream ? callback_add(stream, call_user, &user, sizeof(user)) : STREAM_BAD_HANDLE;
}

hipError_t api_hipStreamAddCallback(hipStream_t handle, hipStreamCallback_t callback, void *user_data, unsigned flags)
{
    hipError_t error = callback ? check_flags(__func__, flags, 0) : error_null(callback);
    return error == hipSuccess ? add_user_callback((struct user_callback){callback, NULL, handle, user_data}) : error;
}

hipError_t api_hipLaunchHostFunc(hipStream_t handle, hipHostFn_t function, void *user_data)
{
    return function ? add_user_callback((struct user_callback){NULL, function, handle, user_data})
                    : error_null(function);
}

hipError_t api_hipHccGetAcceleratorView(hipStream_t handle, struct hsa_queue_s **queue)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream || !queue)
        return stream ? error_null(queue) : STREAM_BAD_HANDLE;
    return stream_expose(stream, (void **)queue);
}

static hipError_t submit_value(hipStream_t handle, struct stream_value operation)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream)
        return STREAM_BAD_HANDLE;
    if (operation.write && operation.condition != hipStreamWriteValueDefault && !stream_value_adds(&operation))
        return error_report(hipErrorInvalidValue, "0x%x is not a kind of write for a stream", operation.condition);
    return (stream_is_capturing(stream) ? capture_value : stream_value_submit)(stream, &operation);
}

hipError_t api_hipStreamWaitValue32(hipStream_t stream, void *address, uint32_t value, unsigned flags, uint32_t mask)
{
    return submit_value(stream, (struct stream_value){address, value, mask, flags, .wide = false});
}

hipError_t api_hipStreamWaitValue64(hipStream_t stream, void *address, uint64_t value, unsigned flags, uint64_t mask)
{
    return submit_value(stream, (struct stream_value){address, value, mask, flags, .wide = true});
}

hipError_t api_hipStreamWriteValue32(hipStream_t stream, void *address, uint32_t value, unsigned flags)
{
    return submit_value(stream, (struct stream_value){address, value, .condition = flags, .write = true});
}

hipError_t api_hipStreamWriteValue64(hipStream_t stream, void *address, uint64_t value, unsigned flags)
{
    return submit_value(stream, (struct stream_value){address, value, .condition = flags, .wide = true, .write = true});
}

hipError_t api_hipStreamBatchMemOp(hipStream_t handle, unsigned count, hipStreamBatchMemOpParams *operations,
                                   unsigned flags)
{
    struct stream *stream = stream_from_handle(handle);
    hipError_t error = stream ? check_flags(__func__, flags, 0) : STREAM_BAD_HANDLE;
    if (error == hipSuccess)
        error = stream_batch_check(stream->device, operations, count);
    if (error != hipSuccess)
        return error;
    return (stream_is_capturing(stream) ? capture_batch : stream_batch_submit)(stream, operations, count);
}
