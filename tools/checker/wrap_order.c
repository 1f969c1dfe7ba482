/* Streams, events, waits and launches. */
#include "checker/call.h"
#include "checker/launch.h"

/* A host function on its way through a stream. */
struct callback {
    hipStreamCallback_t with_status;
    hipHostFn_t plain;
    void *data;
    struct clock before;
};

static _Thread_local hipStream_t configured_stream;

static void add_stream(struct call *call, hipStream_t handle, unsigned flags)
{
    call_find_device(call);
    checker_lock();
    stream_created(handle, call->device, !(flags & hipStreamNonBlocking));
    checker_unlock();
}

static void forget(void (*destroyed)(const void *), const void *handle)
{
    checker_lock();
    destroyed(handle);
    checker_unlock();
}

static void wait_for_stream(struct call *call, hipStream_t handle)
{
    if (!call_use_stream(call, handle))
        return;
    checker_lock();
    stream_snapshot(call_stream(call), &call->waited);
    checker_unlock();
}

static void wait_for_event(struct call *call, hipEvent_t event)
{
    checker_lock();
    event_snapshot(event, &call->waited);
    checker_unlock();
}

static void wait_for_current_device(struct call *call)
{
    call_find_device(call);
    call_waits_for_device(call, call->device);
}

static void forget_device(int device)
{
    checker_lock();
    allocations_forget_device(device);
    checker_unlock();
}

static void record(struct call *call, hipEvent_t event, hipStream_t handle)
{
    if (!call_use_stream(call, handle))
        return;
    checker_lock();
    event_recorded(event, call_stream(call));
    checker_unlock();
}

static void make_wait(struct call *call, hipStream_t handle, hipEvent_t event)
{
    if (!call_use_stream(call, handle))
        return;
    checker_lock();
    stream_wait_event(call_stream(call), event);
    checker_unlock();
}

static void lose_order(struct call *call, hipStream_t handle)
{
    if (!call_use_stream(call, handle))
        return;
    checker_lock();
    stream_lose_order(call_stream(call));
    report_limit(
        "waits for a value or a semaphore are not followed, so races of the streams that use them are not found");
    checker_unlock();
}

/* The host can learn from a callback that the work before it is done, and tell its other threads. */
static struct callback arrive(void *context)
{
    struct callback callback = *(struct callback *)context;

    free(context);
    host_finished_waiting(&callback.before);
    clock_clear(&callback.before);
    return callback;
}

static void run_callback(hipStream_t stream, hipError_t status, void *context)
{
    struct callback callback = arrive(context);

    callback.with_status(stream, status, callback.data);
}

static void run_host_function(void *context)
{
    struct callback callback = arrive(context);

    callback.plain(callback.data);
}

/* Puts a record of ours in the place of the caller's data. False if the call is to go through as it is. */
static bool divert(struct call *call, hipStream_t handle, struct callback model, void **data)
{
    if ((!model.with_status && !model.plain) || !call_use_stream(call, handle))
        return false;

    struct callback *callback = new_zeroed(1, sizeof(*callback));
    *callback = model;
    callback->data = *data;
    *data = callback;
    checker_lock();
    stream_position(call_stream(call), &callback->before);
    checker_unlock();
    return true;
}

static void launch(struct call *call, hipStream_t handle, bool is_graph)
{
    if (!call_use_stream(call, handle))
        return;
    checker_lock();
    launch_wait_for_turn();
    call->operation = operation_enqueue(call_stream(call), call->name);
    call->operation->is_graph = is_graph;
    launch_open(call->operation);
    if (is_graph)
        report_limit("a graph counts as one operation: its kernels are checked, but not its copies, its own "
                     "allocations or the order of its nodes");
    checker_unlock();
}

static void launch_between(struct call *call, hipStream_t handle, hipEvent_t start, hipEvent_t stop)
{
    if (start)
        record(call, start, handle);
    launch(call, handle, false);
    if (stop)
        record(call, stop, handle);
}

/* clang-format off */
WRAP(hipStreamCreate, (hipStream_t *stream), (stream), NOTHING, add_stream(call, *stream, 0))
WRAP(hipStreamCreateWithFlags, (hipStream_t *stream, unsigned flags), (stream, flags),
     NOTHING, add_stream(call, *stream, flags))
WRAP(hipStreamCreateWithPriority, (hipStream_t *stream, unsigned flags, int priority), (stream, flags, priority),
     NOTHING, add_stream(call, *stream, flags))
WRAP(hipExtStreamCreateWithCUMask, (hipStream_t *stream, uint32_t words, const uint32_t *mask), (stream, words, mask),
     NOTHING, add_stream(call, *stream, 0))
/* Before the call: afterwards, another thread may already have been given the same handle. */
WRAP(hipStreamDestroy, (hipStream_t stream), (stream), forget(stream_destroyed, stream), NOTHING)
WRAP(hipEventDestroy, (hipEvent_t event), (event), forget(event_destroyed, event), NOTHING)

WRAP_TWINS(hipStreamSynchronize, (hipStream_t stream), (stream), wait_for_stream(call, stream), NOTHING)
WRAP_TWINS(hipStreamQuery, (hipStream_t stream), (stream), wait_for_stream(call, stream), NOTHING)
WRAP(hipEventSynchronize, (hipEvent_t event), (event), wait_for_event(call, event), NOTHING)
WRAP(hipEventQuery, (hipEvent_t event), (event), wait_for_event(call, event), NOTHING)
WRAP(hipDeviceSynchronize, (void), (), wait_for_current_device(call), NOTHING)
WRAP(hipCtxSynchronize, (void), (), wait_for_current_device(call), NOTHING)
WRAP(hipDeviceReset, (void), (), wait_for_current_device(call), forget_device(call->device))

WRAP_TWINS(hipEventRecord, (hipEvent_t event, hipStream_t stream), (event, stream), record(call, event, stream), NOTHING)
WRAP(hipEventRecordWithFlags, (hipEvent_t event, hipStream_t stream, unsigned flags), (event, stream, flags),
     record(call, event, stream), NOTHING)
WRAP_TWINS(hipStreamWaitEvent, (hipStream_t stream, hipEvent_t event, unsigned flags), (stream, event, flags),
           make_wait(call, stream, event), NOTHING)

WRAP_TWINS(hipStreamAddCallback, (hipStream_t stream, hipStreamCallback_t callback, void *user_data, unsigned flags),
           (stream, callback, user_data, flags),
           if (divert(call, stream, (struct callback){.with_status = callback}, &user_data)) callback = run_callback,
           NOTHING)
WRAP_TWINS(hipLaunchHostFunc, (hipStream_t stream, hipHostFn_t function, void *user_data), (stream, function, user_data),
           if (divert(call, stream, (struct callback){.plain = function}, &user_data)) function = run_host_function,
           NOTHING)

WRAP(hipStreamWaitValue32, (hipStream_t stream, void *address, uint32_t value, unsigned flags, uint32_t mask),
     (stream, address, value, flags, mask), lose_order(call, stream), NOTHING)
WRAP(hipStreamWaitValue64, (hipStream_t stream, void *address, uint64_t value, unsigned flags, uint64_t mask),
     (stream, address, value, flags, mask), lose_order(call, stream), NOTHING)
WRAP(hipStreamBatchMemOp, (hipStream_t stream, unsigned count, hipStreamBatchMemOpParams *operations, unsigned flags),
     (stream, count, operations, flags), lose_order(call, stream), NOTHING)
WRAP(hipWaitExternalSemaphoresAsync,
     (const hipExternalSemaphore_t *semaphores, const hipExternalSemaphoreWaitParams *parameters, unsigned count,
      hipStream_t stream),
     (semaphores, parameters, count, stream), lose_order(call, stream), NOTHING)

WRAP_TWINS(hipStreamBeginCapture, (hipStream_t stream, hipStreamCaptureMode mode), (stream, mode),
           call_note_capture(), NOTHING)
WRAP(hipStreamBeginCaptureToGraph,
     (hipStream_t stream, hipGraph_t graph, const hipGraphNode_t *dependencies, const hipGraphEdgeData *edges,
      size_t dependency_count, hipStreamCaptureMode mode),
     (stream, graph, dependencies, edges, dependency_count, mode), call_note_capture(), NOTHING)
WRAP_TWINS(hipGraphLaunch, (hipGraphExec_t executable, hipStream_t stream), (executable, stream),
           launch(call, stream, true), NOTHING)

#define KERNEL(shared_type) const void *kernel, dim3 grid, dim3 block, void **arguments, shared_type shared_bytes
#define KERNEL_VALUES kernel, grid, block, arguments, shared_bytes
#define FUNCTION(size, shared_type) \
    hipFunction_t function, unsigned size##_x, unsigned size##_y, unsigned size##_z, unsigned block_x, \
    unsigned block_y, unsigned block_z, shared_type shared_bytes, hipStream_t stream, void **arguments
#define FUNCTION_VALUES(size) \
    function, size##_x, size##_y, size##_z, block_x, block_y, block_z, shared_bytes, stream, arguments

WRAP_TWINS(hipLaunchKernel, (KERNEL(size_t), hipStream_t stream), (KERNEL_VALUES, stream),
           launch(call, stream, false), NOTHING)
WRAP_TWINS(hipLaunchCooperativeKernel, (KERNEL(unsigned), hipStream_t stream), (KERNEL_VALUES, stream),
           launch(call, stream, false), NOTHING)
WRAP(hipExtLaunchKernel, (KERNEL(size_t), hipStream_t stream, hipEvent_t start, hipEvent_t stop, int flags),
     (KERNEL_VALUES, stream, start, stop, flags), launch_between(call, stream, start, stop), NOTHING)
WRAP(hipModuleLaunchKernel, (FUNCTION(grid, unsigned), void **extra), (FUNCTION_VALUES(grid), extra),
     launch(call, stream, false), NOTHING)
WRAP(hipModuleLaunchCooperativeKernel, (FUNCTION(grid, unsigned)), (FUNCTION_VALUES(grid)),
     launch(call, stream, false), NOTHING)

#define WRAP_EXT_LAUNCH(name) \
    WRAP(name, (FUNCTION(threads, size_t), void **extra, hipEvent_t start, hipEvent_t stop, uint32_t flags), \
         (FUNCTION_VALUES(threads), extra, start, stop, flags), launch_between(call, stream, start, stop), NOTHING)
#define WRAP_HCC_LAUNCH(name) \
    WRAP(name, (FUNCTION(threads, size_t), void **extra, hipEvent_t start, hipEvent_t stop), \
         (FUNCTION_VALUES(threads), extra, start, stop), launch_between(call, stream, start, stop), NOTHING)

/* Older headers declare these two with C++ linkage. */
WRAP_EXT_LAUNCH(hipExtModuleLaunchKernel)
WRAP_EXT_LAUNCH(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j)
WRAP_HCC_LAUNCH(hipHccModuleLaunchKernel)
WRAP_HCC_LAUNCH(_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_)

WRAP(hipConfigureCall, (dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream),
     (grid, block, shared_bytes, stream), NOTHING, configured_stream = stream)
WRAP(hipLaunchByPtr, (const void *kernel), (kernel), launch(call, configured_stream, false), NOTHING)
/* clang-format on */
