/* Copies to, from and between arrays. */
#include "api/box.h"
#include "api/shims.h"
#include "api/submit.h"
#include "ctx/texture/array.h"

static struct box_side in_array(hipArray_const_t array, size_t x, size_t y)
{
    return (struct box_side){.is_array = true, .array = array, .position = {x, y, 0}};
}

static struct box_side in_memory(const void *memory, size_t pitch, size_t rows)
{
    return (struct box_side){.memory = memory, .pitch = pitch, .rows = rows};
}

static hipError_t copy_rows(hipStream_t handle, struct box_side to, struct box_side from, size_t width, size_t height,
                            hipMemcpyKind kind, enum copy_wait wait)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream)
        return STREAM_BAD_HANDLE;
    if ((!to.is_array && width > to.pitch) || (!from.is_array && width > from.pitch))
        return error_report(hipErrorInvalidPitchValue, "a pitch is less than the width of %zu bytes", width);
    struct box_copy copy = {.extent = {width, height, 1}, .kind = kind};
    hipError_t error = box_place(to, from, hipErrorInvalidPitchValue, &copy);
    return error == hipSuccess ? submit_copy_box(stream, &copy, wait) : error;
}

hipError_t api_hipMemcpy2DToArray(hipArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                                  size_t height, hipMemcpyKind kind)
{
    return copy_rows(NULL, in_array(to, x, y), in_memory(from, pitch, height), width, height, kind, COPY_BLOCKING);
}

hipError_t api_hipMemcpy2DToArrayAsync(hipArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
                                       size_t height, hipMemcpyKind kind, hipStream_t stream)
{
    return copy_rows(stream, in_array(to, x, y), in_memory(from, pitch, height), width, height, kind, COPY_ASYNC);
}

hipError_t api_hipMemcpy2DFromArray(void *to, size_t pitch, hipArray_const_t from, size_t x, size_t y, size_t width,
                                    size_t height, hipMemcpyKind kind)
{
    return copy_rows(NULL, in_memory(to, pitch, height), in_array(from, x, y), width, height, kind, COPY_BLOCKING);
}

hipError_t api_hipMemcpy2DFromArrayAsync(void *to, size_t pitch, hipArray_const_t from, size_t x, size_t y,
                                         size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream)
{
    return copy_rows(stream, in_memory(to, pitch, height), in_array(from, x, y), width, height, kind, COPY_ASYNC);
}

hipError_t api_hipMemcpy2DArrayToArray(hipArray_t to, size_t to_x, size_t to_y, hipArray_const_t from, size_t from_x,
                                       size_t from_y, size_t width, size_t height, hipMemcpyKind kind)
{
    return copy_rows(NULL, in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height, kind,
                     COPY_BLOCKING);
}

/* Copies bytes that wrap round rows, in up to three parts: the end of a row, whole rows, the start of a row. */
static hipError_t copy_run(hipStream_t stream, bool into_array, hipArray_const_t handle, size_t x, size_t y,
                           const void *memory, size_t size, hipMemcpyKind kind, enum copy_wait wait)
{
    const struct array *array = array_from_handle(handle);
    if (!array || !memory)
        return array ? error_null(memory) : hipErrorInvalidValue;
    size_t row = array->image.width * format_size(array->image.format);
    if (x >= row || y >= array->image.height || size > (array->image.height - y) * row - x)
        return error_report(hipErrorInvalidValue, "%zu bytes from (%zu, %zu) leave an array of %zu rows of %zu bytes",
                            size, x, y, array->image.height, row);

    hipError_t error = hipSuccess;
    for (size_t done = 0; done < size && error == hipSuccess; x = 0) {
        size_t width = min_u64(size - done, row - x);
        size_t height = width == row ? (size - done) / row : 1;
        struct box_side inside = in_array(handle, x, y);
        struct box_side outside = in_memory((const char *)memory + done, width, height);
        error =
            copy_rows(stream, into_array ? inside : outside, into_array ? outside : inside, width, height, kind, wait);
        done += width * height;
        y += height;
    }
    return error;
}

hipError_t api_hipMemcpyToArray(hipArray_t to, size_t x, size_t y, const void *from, size_t size, hipMemcpyKind kind)
{
    return copy_run(NULL, true, to, x, y, from, size, kind, COPY_BLOCKING);
}

hipError_t api_hipMemcpyFromArray(void *to, hipArray_const_t from, size_t x, size_t y, size_t size, hipMemcpyKind kind)
{
    return copy_run(NULL, false, from, x, y, to, size, kind, COPY_BLOCKING);
}

/* Whether `size` bytes at `offset` run past the first row of an array. If so, it logs that. */
static bool leave_first_row(hipArray_t handle, size_t offset, size_t size)
{
    const struct array *array = array_exists(handle) ? array_from_handle(handle) : NULL;
    size_t row = array ? array->shown.width * format_size(array->image.format) : 0;
    bool leave = array && (offset > row || size > row - offset);
    if (leave)
        error_log("%zu bytes at the offset %zu do not fit an array's first row of %zu", size, offset, row);
    return leave;
}

hipError_t api_hipMemcpyHtoA(hipArray_t to, size_t offset, const void *from, size_t size)
{
    return leave_first_row(to, offset, size) ? hipErrorInvalidValue
                                             : api_hipMemcpyToArray(to, offset, 0, from, size, hipMemcpyHostToDevice);
}

hipError_t api_hipMemcpyAtoH(void *to, hipArray_t from, size_t offset, size_t size)
{
    return leave_first_row(from, offset, size)
               ? hipErrorInvalidValue
               : api_hipMemcpyFromArray(to, from, offset, 0, size, hipMemcpyDeviceToHost);
}

hipError_t api_hipMemcpyHtoAAsync(hipArray_t to, size_t offset, const void *from, size_t size, hipStream_t stream)
{
    return copy_run(stream, true, to, offset, 0, from, size, hipMemcpyHostToDevice, COPY_ASYNC);
}

hipError_t api_hipMemcpyAtoHAsync(void *to, hipArray_t from, size_t offset, size_t size, hipStream_t stream)
{
    return copy_run(stream, false, from, offset, 0, to, size, hipMemcpyDeviceToHost, COPY_ASYNC);
}
