#include "api/box.h"
#include "api/shims.h"
#include "api/submit.h"

static uint32_t repeat_byte(int value)
{
    return (uint8_t)value * UINT32_C(0x01010101);
}

static hipError_t fill_elements(hipStream_t handle, void *to, uint32_t pattern, size_t count, size_t element_size,
                                enum copy_wait wait)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream)
        return STREAM_BAD_HANDLE;
    return submit_fill_range(stream, to, pattern, box_scaled(count, element_size), wait);
}

hipError_t api_hipMemset(void *to, int value, size_t size)
{
    return fill_elements(NULL, to, repeat_byte(value), size, 1, COPY_BLOCKING);
}

hipError_t api_hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream)
{
    return fill_elements(stream, to, repeat_byte(value), size, 1, COPY_ASYNC);
}

hipError_t api_hipMemsetD16(hipDeviceptr_t to, unsigned short value, size_t count)
{
    return fill_elements(NULL, to, value * UINT32_C(0x10001), count, sizeof(value), COPY_BLOCKING);
}

hipError_t api_hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count, hipStream_t stream)
{
    return fill_elements(stream, to, value * UINT32_C(0x10001), count, sizeof(value), COPY_ASYNC);
}

hipError_t api_hipMemsetD32(hipDeviceptr_t to, int value, size_t count)
{
    return fill_elements(NULL, to, (uint32_t)value, count, sizeof(value), COPY_BLOCKING);
}

hipError_t api_hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream)
{
    return fill_elements(stream, to, (uint32_t)value, count, sizeof(value), COPY_ASYNC);
}

static hipError_t fill_pitched(hipStream_t handle, hipPitchedPtr to, uint32_t pattern, hipExtent extent,
                               enum copy_wait wait)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream)
        return STREAM_BAD_HANDLE;
    if (extent.width > to.pitch && extent.height && extent.depth)
        return error_report(hipErrorInvalidValue, "a fill's pitch of %zu is less than its width of %zu", to.pitch,
                            extent.width);
    return submit_fill_box(stream, pitched_of(to.ptr, to.pitch, to.ysize), pattern,
                           (struct hb_extent){extent.width, extent.height, extent.depth}, wait);
}

hipError_t api_hipMemset3D(hipPitchedPtr to, int value, hipExtent extent)
{
    return fill_pitched(NULL, to, repeat_byte(value), extent, COPY_BLOCKING);
}

hipError_t api_hipMemset3DAsync(hipPitchedPtr to, int value, hipExtent extent, hipStream_t stream)
{
    return fill_pitched(stream, to, repeat_byte(value), extent, COPY_ASYNC);
}

static hipError_t fill_rows(hipStream_t handle, void *to, size_t pitch, uint32_t pattern, size_t row_bytes,
                            size_t height, enum copy_wait wait)
{
    return fill_pitched(handle, make_hipPitchedPtr(to, pitch, row_bytes, height), pattern,
                        make_hipExtent(row_bytes, height, 1), wait);
}

hipError_t api_hipMemsetD2D8(hipDeviceptr_t to, size_t pitch, unsigned char value, size_t width, size_t height)
{
    return fill_rows(NULL, to, pitch, repeat_byte(value), width, height, COPY_BLOCKING);
}

hipError_t api_hipMemsetD2D8Async(hipDeviceptr_t to, size_t pitch, unsigned char value, size_t width, size_t height,
                                  hipStream_t stream)
{
    return fill_rows(stream, to, pitch, repeat_byte(value), width, height, COPY_ASYNC);
}

hipError_t api_hipMemsetD2D16(hipDeviceptr_t to, size_t pitch, unsigned short value, size_t width, size_t height)
{
    return fill_rows(NULL, to, pitch, value * UINT32_C(0x10001), box_scaled(width, sizeof(value)), height,
                     COPY_BLOCKING);
}

hipError_t api_hipMemsetD2D16Async(hipDeviceptr_t to, size_t pitch, unsigned short value, size_t width, size_t height,
                                   hipStream_t stream)
{
    return fill_rows(stream, to, pitch, value * UINT32_C(0x10001), box_scaled(width, sizeof(value)), height,
                     COPY_ASYNC);
}

hipError_t api_hipMemsetD2D32(hipDeviceptr_t to, size_t pitch, unsigned value, size_t width, size_t height)
{
    return fill_rows(NULL, to, pitch, value, box_scaled(width, sizeof(value)), height, COPY_BLOCKING);
}

hipError_t api_hipMemsetD2D32Async(hipDeviceptr_t to, size_t pitch, unsigned value, size_t width, size_t height,
                                   hipStream_t stream)
{
    return fill_rows(stream, to, pitch, value, box_scaled(width, sizeof(value)), height, COPY_ASYNC);
}
