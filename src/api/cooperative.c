/* Cooperative launches, and launches on several devices at once. */

#include "api/check.h"
#include "api/launch.h"
#include "api/shims.h"
#include "api/submit.h"
#include "ctx/launch/fatbin.h"

#define SYNC_FLAGS (hipCooperativeLaunchMultiDeviceNoPreSync | hipCooperativeLaunchMultiDeviceNoPostSync)

struct group {
    unsigned count;
    struct stream *streams[HB_MAX_AGENTS];
    struct launch launches[HB_MAX_AGENTS];
};

static hipError_t read_kernel_launch(const hipLaunchParams *given, struct stream **stream, struct launch *launch)
{
    *launch = (struct launch){NULL, given->gridDim, given->blockDim, .shared_bytes = given->sharedMem,
                              .arguments = given->args};
    *stream = stream_from_handle(given->stream);
    return *stream ? fatbin_function(given->func, (*stream)->device, &launch->function) : STREAM_BAD_HANDLE;
}

static hipError_t read_function_launch(const hipFunctionLaunchParams *given, struct stream **stream,
                                       struct launch *launch)
{
    *launch = (struct launch){
        .blocks = {given->gridDimX, given->gridDimY, given->gridDimZ},
        .block = {given->blockDimX, given->blockDimY, given->blockDimZ},
        .shared_bytes = given->sharedMemBytes,
        .arguments = given->kernelParams,
    };
    return launch_resolve(given->function, given->hStream, &launch->function, stream);
}

hipError_t api_hipLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                          unsigned shared_bytes, hipStream_t handle)
{
    hipLaunchParams given = {(void *)kernel, grid, block, arguments, shared_bytes, handle};
    struct stream *stream = NULL;
    struct launch launch;
    hipError_t error = read_kernel_launch(&given, &stream, &launch);
    return error == hipSuccess ? submit_cooperative(&stream, &launch, 1) : error;
}

hipError_t api_hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                                unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                                                unsigned shared_bytes, hipStream_t handle, void **arguments)
{
    hipFunctionLaunchParams given = {function, grid_x,  grid_y,       grid_z, block_x,
                                     block_y,  block_z, shared_bytes, handle, arguments};
    struct stream *stream = NULL;
    struct launch launch;
    hipError_t error = read_function_launch(&given, &stream, &launch);
    return error == hipSuccess ? launch_driver_error(submit_cooperative(&stream, &launch, 1)) : error;
}

static hipError_t check_list(const void *launches, long long count, unsigned flags)
{
    if (!launches || count < 1 || count > device_count)
        return error_report(hipErrorInvalidValue, "expected a list of 1 to %d launches", device_count);
    return check_flags("a launch on several devices", flags, SYNC_FLAGS);
}

static hipError_t check_group(const struct group *group)
{
    hb_agent_set seen = 0;
    for (unsigned i = 0; i < group->count; i++) {
        const struct launch *launch = &group->launches[i];
        const struct device *device = group->streams[i]->device;
        if (group->streams[i] == device->null_stream)
            return error_report(hipErrorInvalidHandle, "a launch on several devices cannot use a null stream");
        if (seen & hb_agent_bit(device->agent))
            return error_report(hipErrorInvalidDevice, "device %d is in the list of launches twice", device->ordinal);
        seen |= hb_agent_bit(device->agent);
        hipError_t error = launch_check(launch);
        if (error != hipSuccess)
            return error;
    }
    return hipSuccess;
}

/* Makes each stream wait for all the others, by way of the first. */
static hipError_t align_streams(const struct group *group)
{
    hipError_t error = hipSuccess;
    for (unsigned i = 1; i < group->count && error == hipSuccess; i++)
        error = stream_wait_stream(group->streams[0], group->streams[i]);
    for (unsigned i = 1; i < group->count && error == hipSuccess; i++)
        error = stream_wait_stream(group->streams[i], group->streams[0]);
    return error;
}

static hipError_t launch_group(const struct group *group, unsigned flags, bool cooperative)
{
    hipError_t error = check_group(group);
    if (error == hipSuccess && !(flags & hipCooperativeLaunchMultiDeviceNoPreSync))
        error = align_streams(group);
    if (error == hipSuccess && cooperative)
        error = submit_cooperative(group->streams, group->launches, group->count);
    for (unsigned i = 0; !cooperative && i < group->count && error == hipSuccess; i++)
        error = submit_launch(group->streams[i], &group->launches[i]);
    if (error == hipSuccess && !(flags & hipCooperativeLaunchMultiDeviceNoPostSync))
        error = align_streams(group);
    return error;
}

static hipError_t launch_kernels(const hipLaunchParams *launches, int count, unsigned flags, bool cooperative)
{
    struct group group = {.count = (unsigned)count};
    hipError_t error = check_list(launches, count, flags);
    for (int i = 0; i < count && error == hipSuccess; i++)
        error = read_kernel_launch(&launches[i], &group.streams[i], &group.launches[i]);
    return error == hipSuccess ? launch_group(&group, flags, cooperative) : error;
}

hipError_t api_hipLaunchCooperativeKernelMultiDevice(hipLaunchParams *launches, int count, unsigned flags)
{
    return launch_kernels(launches, count, flags, true);
}

hipError_t api_hipExtLaunchMultiKernelMultiDevice(hipLaunchParams *launches, int count, unsigned flags)
{
    return launch_kernels(launches, count, flags, false);
}

hipError_t api_hipModuleLaunchCooperativeKernelMultiDevice(hipFunctionLaunchParams *launches, unsigned count,
                                                           unsigned flags)
{
    struct group group = {.count = count};
    hipError_t error = check_list(launches, count, flags);
    for (unsigned i = 0; i < count && error == hipSuccess; i++)
        error = read_function_launch(&launches[i], &group.streams[i], &group.launches[i]);
    return error == hipSuccess ? launch_driver_error(launch_group(&group, flags, true)) : error;
}
