#include "api/launch.h"

#include <string.h>

#include "api/check.h"
#include "api/shims.h"
#include "api/submit.h"
#include "ctx/launch/fatbin.h"
#include "ctx/stream/event.h"

/* The two commonest launches are compiled as one function each, from their wrapper down to the doorbell. */
FLATTEN ALWAYS_INLINE hipError_t api_hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                                     size_t shared_bytes, hipStream_t handle)
{
    struct launch launch = {.blocks = grid, .block = block, .shared_bytes = shared_bytes, .arguments = arguments};
    struct stream *stream = stream_from_handle(handle);
    hipError_t error = stream ? fatbin_function(kernel, stream->device, &launch.function) : STREAM_BAD_HANDLE;
    return error == hipSuccess ? submit_launch(stream, &launch) : error;
}

hipError_t launch_resolve(hipFunction_t function_handle, hipStream_t stream_handle, struct function **function,
                          struct stream **stream)
{
    *function = function_from_handle(function_handle);
    if (unlikely(!*function))
        return hipErrorInvalidHandle;
    *stream = stream_from_handle(stream_handle);
    if (unlikely(!*stream))
        return STREAM_BAD_HANDLE;
    if (unlikely((*function)->device != (*stream)->device))
        return error_report(hipErrorInvalidHandle, "%s is loaded on device %d, and the stream is of device %d",
                            (*function)->kernel->name, (*function)->device->ordinal, (*stream)->device->ordinal);
    return hipSuccess;
}

hipError_t launch_read_extra(void **extra, struct launch *launch)
{
    if (launch->arguments)
        return error_report(hipErrorInvalidValue, "a launch takes its arguments one by one or in `extra`, not both");
    /* Programs built on AMD's runtime may end the list with NULL, or after its two entries with anything. */
    const size_t *size = NULL;
    for (; !(launch->packed && size) && extra[0] && extra[0] != HIP_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER)
            launch->packed = extra[1];
        else if (extra[0] == HIP_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[1];
        else
            return error_report(hipErrorInvalidValue, "%p in a launch's `extra` is not a HIP_LAUNCH_PARAM", extra[0]);
    }
    if (launch->packed && !size)
        return error_report(hipErrorInvalidValue,
                            "a launch's `extra` has a buffer and no HIP_LAUNCH_PARAM_BUFFER_SIZE");
    launch->packed_size = size ? *size : 0;
    return hipSuccess;
}

FLATTEN ALWAYS_INLINE hipError_t api_hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                                           unsigned grid_z, unsigned block_x, unsigned block_y,
                                                           unsigned block_z, unsigned shared_bytes, hipStream_t handle,
                                                           void **arguments, void **extra)
{
    struct launch launch = {NULL,
                            {grid_x, grid_y, grid_z},
                            {block_x, block_y, block_z},
                            .shared_bytes = shared_bytes,
                            .arguments = arguments};
    struct stream *stream = NULL;
    hipError_t error = launch_resolve(function, handle, &launch.function, &stream);
    if (error == hipSuccess && extra)
        error = launch_read_extra(extra, &launch);
    return error == hipSuccess ? launch_driver_error(submit_launch(stream, &launch)) : error;
}

/* hipExtAnyOrderLaunch allows an overlap with earlier kernels and does not demand one, so the order is kept. */
static hipError_t launch_between(struct stream *stream, const struct launch *launch, hipEvent_t start_handle,
                                 hipEvent_t stop_handle, unsigned flags)
{
    hipError_t error = check_flags("a launch", flags, hipExtAnyOrderLaunch);
    if (error != hipSuccess || (!start_handle && !stop_handle))
        return error == hipSuccess ? submit_launch(stream, launch) : error;

    struct event *start = start_handle ? event_from_handle(start_handle) : NULL;
    struct event *stop = stop_handle ? event_from_handle(stop_handle) : NULL;
    error = (start_handle && !start) || (stop_handle && !stop) ? hipErrorInvalidHandle : launch_check(launch);
    if (error == hipSuccess && start)
        error = submit_record(start, stream);
    if (error == hipSuccess)
        error = submit_launch(stream, launch);
    return error == hipSuccess && stop ? submit_record(stop, stream) : error;
}

hipError_t api_hipExtLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                                  hipStream_t handle, hipEvent_t start, hipEvent_t stop, int flags)
{
    struct launch launch = {.blocks = grid, .block = block, .shared_bytes = shared_bytes, .arguments = arguments};
    struct stream *stream = stream_from_handle(handle);
    hipError_t error = stream ? fatbin_function(kernel, stream->device, &launch.function) : STREAM_BAD_HANDLE;
    return error == hipSuccess ? launch_between(stream, &launch, start, stop, (unsigned)flags) : error;
}

hipError_t api_hipExtModuleLaunchKernel(hipFunction_t function_handle, uint32_t threads_x, uint32_t threads_y,
                                        uint32_t threads_z, uint32_t block_x, uint32_t block_y, uint32_t block_z,
                                        size_t shared_bytes, hipStream_t stream_handle, void **arguments, void **extra,
                                        hipEvent_t start, hipEvent_t stop, uint32_t flags)
{
    struct launch launch = {.block = {block_x, block_y, block_z}, .shared_bytes = shared_bytes, .arguments = arguments};
    struct stream *stream = NULL;
    hipError_t error = launch_resolve(function_handle, stream_handle, &launch.function, &stream);
    if (error == hipSuccess && extra)
        error = launch_read_extra(extra, &launch);
    if (error != hipSuccess)
        return error;
    if (block_x && block_y && block_z) {
        launch.blocks = (dim3){threads_x / block_x, threads_y / block_y, threads_z / block_z};
        launch.remainder = (dim3){threads_x % block_x, threads_y % block_y, threads_z % block_z};
    }
    return launch_driver_error(launch_between(stream, &launch, start, stop, flags));
}

COLD static hipError_t grow_and_push(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream)
{
    if (!thread_stack_grow(&thread_self.configurations, sizeof(struct launch_configuration)))
        return error_report(hipErrorOutOfMemory, "out of host memory for a launch");
    return api___hipPushCallConfiguration(grid, block, shared_bytes, stream);
}

hipError_t api___hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream)
{
    struct thread_stack *stack = &thread_self.configurations;
    if (unlikely(stack->depth == stack->capacity))
        return grow_and_push(grid, block, shared_bytes, stream);
    ((struct launch_configuration *)stack->items)[stack->depth++] =
        (struct launch_configuration){grid, block, shared_bytes, stream};
    return hipSuccess;
}

hipError_t api___hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, hipStream_t *stream)
{
    struct thread_stack *stack = &thread_self.configurations;
    if (unlikely(!stack->depth)) {
        /* The compiler's stub launches whatever this gives, so a failure leaves a shape that the launch refuses. */
        *grid = *block = (dim3){0, 0, 0};
        *shared_bytes = 0;
        *stream = NULL;
        return error_report(hipErrorMissingConfiguration, "a kernel was called with no grid and block");
    }
    const struct launch_configuration *configuration = (struct launch_configuration *)stack->items + --stack->depth;
    *grid = configuration->grid;
    *block = configuration->block;
    *shared_bytes = configuration->shared_bytes;
    *stream = configuration->stream;
    return hipSuccess;
}

hipError_t api_hipSetupArgument(const void *argument, size_t size, size_t offset)
{
    struct thread_stack *bytes = &thread_self.arguments;
    if (!thread_self.configurations.depth)
        return error_report(hipErrorMissingConfiguration, "hipSetupArgument must follow hipConfigureCall");
    if (!argument || size > HB_KERNARG_MAX || offset > HB_KERNARG_MAX - size)
        return argument
                   ? error_report(hipErrorInvalidValue, "a kernel has %d bytes of arguments at most", HB_KERNARG_MAX)
                   : error_null(argument);
    while (!bytes->items || bytes->depth < offset + size) {
        char *byte = thread_stack_push(bytes, 1);
        if (!byte)
            return hipErrorOutOfMemory;
        *byte = 0;
    }
    memcpy((char *)bytes->items + offset, argument, size);
    return hipSuccess;
}

hipError_t api_hipLaunchByPtr(const void *kernel)
{
    struct launch launch = {.packed_size = thread_self.arguments.depth};
    launch.packed = launch.packed_size ? thread_self.arguments.items : NULL;
    thread_self.arguments.depth = 0;

    hipStream_t handle = NULL;
    hipError_t error = api___hipPopCallConfiguration(&launch.blocks, &launch.block, &launch.shared_bytes, &handle);
    if (error != hipSuccess)
        return error;
    struct stream *stream = stream_from_handle(handle);
    error = stream ? fatbin_function(kernel, stream->device, &launch.function) : STREAM_BAD_HANDLE;
    return error == hipSuccess ? submit_launch(stream, &launch) : error;
}

static hipError_t refuse_clusters(const struct device *device)
{
    return error_report(hipErrorInvalidClusterSize, "device %d cannot launch clusters of blocks", device->ordinal);
}

static hipError_t read_attribute(const struct device *device, const hipLaunchAttribute *attribute, bool *cooperative)
{
    const hipLaunchAttributeValue *value = &attribute->value;

    switch (attribute->id) {
    case hipLaunchAttributeCooperative:
        *cooperative = value->cooperative != 0;
        return hipSuccess;
    case hipLaunchAttributeClusterDimension:
        return (value->clusterDim.x | value->clusterDim.y | value->clusterDim.z) > 1 ? refuse_clusters(device)
                                                                                     : hipSuccess;
    /* Hints, which change no result. */
    case hipLaunchAttributeIgnore:
    case hipLaunchAttributeAccessPolicyWindow:
    case hipLaunchAttributeClusterSchedulingPolicyPreference:
    case hipLaunchAttributePriority:
    case hipLaunchAttributeMemSyncDomainMap:
    case hipLaunchAttributeMemSyncDomain:
        return hipSuccess;
    default:
        return error_report(hipErrorInvalidConfiguration, "a launch cannot have the attribute %d", (int)attribute->id);
    }
}

static hipError_t launch_with(struct stream *stream, const struct launch *launch, const hipLaunchAttribute *attributes,
                              unsigned count)
{
    bool cooperative = false;
    if (count && !attributes)
        return error_null(attributes);
    for (unsigned i = 0; i < count; i++) {
        hipError_t error = read_attribute(stream->device, &attributes[i], &cooperative);
        if (error != hipSuccess)
            return error;
    }
    return cooperative ? submit_cooperative(&stream, launch, 1) : submit_launch(stream, launch);
}

hipError_t api_hipLaunchKernelExC(const hipLaunchConfig_t *given, const void *kernel, void **arguments)
{
    if (!given)
        return error_report(hipErrorInvalidConfiguration, "the configuration of a launch is NULL");
    struct launch launch = {NULL, given->gridDim, given->blockDim, .shared_bytes = given->dynamicSmemBytes,
                            .arguments = arguments};
    struct stream *stream = stream_from_handle(given->stream);
    hipError_t error = stream ? fatbin_function(kernel, stream->device, &launch.function) : STREAM_BAD_HANDLE;
    return error == hipSuccess ? launch_with(stream, &launch, given->attrs, given->numAttrs) : error;
}

hipError_t api_hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG *given, hipFunction_t function, void **arguments,
                                    void **extra)
{
    if (!given)
        return error_report(hipErrorInvalidValue, "the configuration of a launch is NULL");
    struct launch launch = {
        .blocks = {given->gridDimX, given->gridDimY, given->gridDimZ},
        .block = {given->blockDimX, given->blockDimY, given->blockDimZ},
        .shared_bytes = given->sharedMemBytes,
        .arguments = arguments,
    };
    struct stream *stream = NULL;
    hipError_t error = launch_resolve(function, given->hStream, &launch.function, &stream);
    if (error == hipSuccess && extra)
        error = launch_read_extra(extra, &launch);
    return error == hipSuccess ? launch_with(stream, &launch, given->attrs, given->numAttrs) : error;
}

hipError_t api_hipOccupancyMaxPotentialClusterSize(int *blocks, const void *kernel, const hipLaunchConfig_t *given)
{
    if (!blocks || !given)
        return error_report(hipErrorInvalidValue, "the occupancy of clusters takes an output and a configuration");
    struct function *function = NULL;
    hipError_t error = fatbin_function(kernel, thread_device(), &function);
    *blocks = 0;
    return error == hipSuccess ? refuse_clusters(function->device) : error;
}
