/* Launches that take a list of attributes, and the occupancy of the clusters that such a list may ask for. */
#include "api/launch.h"
#include "api/shims.h"
#include "api/submit.h"
#include "ctx/core/thread.h"
#include "ctx/launch/fatbin.h"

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
