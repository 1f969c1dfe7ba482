/* Copies of rectangles and boxes, and copies that name the device of each side. */
#include "api/box.h"
#include "api/shims.h"
#include "api/submit.h"

static hipError_t copy_on(hipStream_t handle, const struct box_copy *copy, enum copy_wait wait)
{
    struct stream *stream = stream_from_handle(handle);
    return stream ? submit_copy_box(stream, copy, wait) : STREAM_BAD_HANDLE;
}

static hipError_t copy_rows(hipStream_t handle, struct box_copy copy, enum copy_wait wait)
{
    if (copy.extent.width > min_u64(copy.to.pitch, copy.from.pitch))
        return error_report(hipErrorInvalidPitchValue, "a pitch of %zu is less than the width of %zu bytes",
                            (size_t)min_u64(copy.to.pitch, copy.from.pitch), copy.extent.width);
    return copy_on(handle, &copy, wait);
}

hipError_t api_hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                           hipMemcpyKind kind)
{
    struct box_copy copy = {
        pitched_of(to, to_pitch, height), pitched_of(from, from_pitch, height), {width, height, 1}, kind};
    return copy_rows(NULL, copy, COPY_BLOCKING);
}

hipError_t api_hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                                size_t height, hipMemcpyKind kind, hipStream_t stream)
{
    struct box_copy copy = {
        pitched_of(to, to_pitch, height), pitched_of(from, from_pitch, height), {width, height, 1}, kind};
    return copy_rows(stream, copy, COPY_ASYNC);
}

static hipError_t copy_described(hipStream_t handle, const hipMemcpy3DParms *parameters, enum copy_wait wait)
{
    struct box_copy copy;
    hipError_t error = box_from_parameters(parameters, &copy);
    return error == hipSuccess ? copy_on(handle, &copy, wait) : error;
}

hipError_t api_hipMemcpy3D(const hipMemcpy3DParms *parameters)
{
    return copy_described(NULL, parameters, COPY_BLOCKING);
}

hipError_t api_hipMemcpy3DAsync(const hipMemcpy3DParms *parameters, hipStream_t stream)
{
    return copy_described(stream, parameters, COPY_ASYNC);
}

static hipError_t copy_driver_style(hipStream_t handle, const HIP_MEMCPY3D *parameters, enum copy_wait wait)
{
    struct box_copy copy;
    hipError_t error = box_from_driver(parameters, &copy);
    return error == hipSuccess ? copy_on(handle, &copy, wait) : error;
}

hipError_t api_hipDrvMemcpy3D(const HIP_MEMCPY3D *parameters)
{
    return copy_driver_style(NULL, parameters, COPY_BLOCKING);
}

hipError_t api_hipDrvMemcpy3DAsync(const HIP_MEMCPY3D *parameters, hipStream_t stream)
{
    return copy_driver_style(stream, parameters, COPY_ASYNC);
}

static hipError_t copy_driver_rows(hipStream_t handle, const hip_Memcpy2D *parameters, enum copy_wait wait)
{
    if (!parameters)
        return copy_driver_style(handle, NULL, wait);
    HIP_MEMCPY3D box = box_driver_from_2d(parameters);
    return copy_driver_style(handle, &box, wait);
}

hipError_t api_hipMemcpyParam2D(const hip_Memcpy2D *parameters)
{
    return copy_driver_rows(NULL, parameters, COPY_BLOCKING);
}

hipError_t api_hipMemcpyParam2DAsync(const hip_Memcpy2D *parameters, hipStream_t stream)
{
    return copy_driver_rows(stream, parameters, COPY_ASYNC);
}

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
