/* HIP 7's launches that take a list of attributes. As in AMD's runtime, the only one is that of a cooperative grid. */
#include "api/launch.h"
#include "api/shims.h"
#include "ctx/cooperative.h"
#include "ctx/fatbin.h"

static hipError_t launch_with(struct stream *stream, const struct launch *launch, const hipLaunchAttribute *attributes,
                              unsigned count)
{
    bool cooperative = false;
    if (count && !attributes)
        return error_null(attributes);
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i].id != hipLaunchAttributeCooperative)
            return error_report(hipErrorInvalidConfiguration, "a launch cannot have the attribute %d",
                                (int)attributes[i].id);
        cooperative = attributes[i].value.cooperative != 0;
    }
    return cooperative ? cooperative_launch(&stream, launch, 1) : launch_submit(stream, launch);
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
