/* Copies that name the device of each side. */
#include "api/box.h"
#include "api/shims.h"
#include "api/submit.h"

/* Queues a copy in order with the null streams of both ends and of the current device. The host does not wait. */
static hipError_t copy_between(int to_ordinal, int from_ordinal, const struct box_copy *copy)
{
    const struct device *ends[] = {device_from_ordinal(to_ordinal), device_from_ordinal(from_ordinal)};
    if (!ends[0] || !ends[1])
        return hipErrorInvalidDevice;
    struct stream *stream = thread_device()->null_stream;
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < ARRAY_SIZE(ends) && error == hipSuccess; i++)
        if (ends[i] != stream->device)
            error = stream_wait_stream(stream, ends[i]->null_stream);
    if (error == hipSuccess)
        error = submit_copy_box(stream, copy, COPY_ASYNC);
    for (size_t i = 0; i < ARRAY_SIZE(ends) && error == hipSuccess; i++)
        if (ends[i] != stream->device)
            error = stream_wait_stream(ends[i]->null_stream, stream);
    return error;
}

hipError_t api_hipMemcpyPeer(void *to, int to_ordinal, const void *from, int from_ordinal, size_t size)
{
    struct box_copy copy = {{.address = to}, {.address = (void *)from}, {size, 1, 1}, hipMemcpyDeviceToDevice};
    return copy_between(to_ordinal, from_ordinal, &copy);
}

hipError_t api_hipMemcpyPeerAsync(void *to, int to_ordinal, const void *from, int from_ordinal, size_t size,
                                  hipStream_t stream)
{
    if (!device_from_ordinal(to_ordinal) || !device_from_ordinal(from_ordinal))
        return hipErrorInvalidDevice;
    return api_hipMemcpyAsync(to, from, size, hipMemcpyDeviceToDevice, stream);
}

static hipMemcpy3DParms without_devices(const hipMemcpy3DPeerParms *p)
{
    return (hipMemcpy3DParms){p->srcArray, p->srcPos, p->srcPtr, p->dstArray,
                              p->dstPos,   p->dstPtr, p->extent, hipMemcpyDeviceToDevice};
}

hipError_t api_hipMemcpy3DPeer(hipMemcpy3DPeerParms *parameters)
{
    if (!parameters)
        return error_null(parameters);
    hipMemcpy3DParms plain = without_devices(parameters);
    struct box_copy copy;
    hipError_t error = box_from_parameters(&plain, &copy);
    return error == hipSuccess ? copy_between(parameters->dstDevice, parameters->srcDevice, &copy) : error;
}

hipError_t api_hipMemcpy3DPeerAsync(hipMemcpy3DPeerParms *parameters, hipStream_t stream)
{
    if (!parameters)
        return error_null(parameters);
    if (!device_from_ordinal(parameters->dstDevice) || !device_from_ordinal(parameters->srcDevice))
        return hipErrorInvalidDevice;
    hipMemcpy3DParms plain = without_devices(parameters);
    return api_hipMemcpy3DAsync(&plain, stream);
}
