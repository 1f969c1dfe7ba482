#include "api/box.h"

#include "ctx/launch/fatbin.h"
#include "ctx/texture/array.h"

static hipError_t place_in_array(struct box_side side, struct hb_extent extent, struct hb_pitched *out)
{
    const struct array *array = array_from_handle(side.array);
    if (!array)
        return hipErrorInvalidHandle;
    const struct hb_image *image = &array->image;
    size_t row = image->width * format_size(image->format);
    hipPos at = side.position;
    if (at.x > row || extent.width > row - at.x || at.y > image->height || extent.height > image->height - at.y ||
        at.z > image->depth || extent.depth > image->depth - at.z)
        return error_report(hipErrorInvalidValue,
                            "%zu bytes by %zu by %zu at (%zu, %zu, %zu) leave an array of %zu bytes by %zu by %zu",
                            extent.width, extent.height, extent.depth, at.x, at.y, at.z, row, image->height,
                            image->depth);
    *out = (struct hb_pitched){(char *)image->address + at.x + at.y * image->pitch + at.z * image->slice, image->pitch,
                               image->slice};
    return hipSuccess;
}

static hipError_t place_side(struct box_side side, struct hb_extent extent, hipError_t if_too_narrow,
                             struct hb_pitched *out)
{
    if (side.is_array)
        return place_in_array(side, extent, out);

    hipPos at = side.position;
    bool has_rows = extent.height > 1 || extent.depth > 1 || at.y || at.z;
    bool has_slices = extent.depth > 1 || at.z;
    *out = pitched_of(side.memory, side.pitch, side.rows);
    if (extent_is_empty(extent))
        return hipSuccess;
    if (!side.memory)
        return error_report(hipErrorInvalidValue, "a side of the copy has neither memory nor an array");
    if (has_rows && extent.width > side.pitch)
        return error_report(if_too_narrow, "a pitch of %zu is less than the width of %zu bytes", side.pitch,
                            extent.width);

    size_t row = 0;
    size_t slice = 0;
    uintptr_t address = (uintptr_t)side.memory;
    if ((has_rows && at.x > side.pitch - extent.width) ||
        (has_slices && (at.y > side.rows || extent.height > side.rows - at.y)) ||
        __builtin_mul_overflow(at.y, side.pitch, &row) || __builtin_mul_overflow(at.z, out->slice, &slice) ||
        __builtin_add_overflow(address, at.x, &address) || __builtin_add_overflow(address, row, &address) ||
        __builtin_add_overflow(address, slice, &address))
        return error_report(hipErrorInvalidValue, "a box of %zu by %zu at (%zu, %zu, %zu) leaves slices of %zu by %zu",
                            extent.width, extent.height, at.x, at.y, at.z, side.pitch, side.rows);
    out->address = (void *)address;
    return hipSuccess;
}

hipError_t box_place(struct box_side to, struct box_side from, hipError_t if_too_narrow, struct box_copy *copy)
{
    hipError_t error = place_side(to, copy->extent, if_too_narrow, &copy->to);
    return error == hipSuccess ? place_side(from, copy->extent, if_too_narrow, &copy->from) : error;
}

size_t box_element_size(hipArray_const_t handle)
{
    const struct array *array = handle ? array_from_handle(handle) : NULL;
    return array ? format_size(array->image.format) : 1;
}

size_t box_scaled(size_t count, size_t size)
{
    return count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

static struct box_side side_of(hipArray_t array, hipPitchedPtr memory, hipPos at)
{
    return (struct box_side){array != NULL, array,        memory.ptr,
                             memory.pitch,  memory.ysize, {box_scaled(at.x, box_element_size(array)), at.y, at.z}};
}

hipError_t box_from_parameters(const hipMemcpy3DParms *p, struct box_copy *copy)
{
    if (!p)
        return error_report(hipErrorInvalidValue, "the description of the copy is NULL");
    if (!p->dstArray == !p->dstPtr.ptr || !p->srcArray == !p->srcPtr.ptr)
        return error_report(hipErrorInvalidValue, "each side of a copy has either memory or an array");
    size_t element = box_element_size(p->srcArray ? p->srcArray : p->dstArray);
    if (p->srcArray && p->dstArray && element != box_element_size(p->dstArray))
        return error_report(hipErrorInvalidValue, "a copy between arrays needs elements of one size");

    copy->extent = (struct hb_extent){box_scaled(p->extent.width, element), p->extent.height, p->extent.depth};
    copy->kind = p->kind;
    return box_place(side_of(p->dstArray, p->dstPtr, p->dstPos), side_of(p->srcArray, p->srcPtr, p->srcPos),
                     hipErrorInvalidPitchValue, copy);
}

static hipError_t check_memory_type(hipMemoryType type)
{
    if (type != hipMemoryTypeHost && type != hipMemoryTypeDevice && type != hipMemoryTypeUnified &&
        type != hipMemoryTypeArray)
        return error_report(hipErrorInvalidValue, "%d is not a hipMemoryType for a copy", (int)type);
    return hipSuccess;
}

static hipMemcpyKind kind_of(const HIP_MEMCPY3D *p)
{
    static const hipMemcpyKind kinds[2][2] = {{hipMemcpyHostToHost, hipMemcpyHostToDevice},
                                              {hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice}};
    if (p->dstMemoryType == hipMemoryTypeUnified || p->srcMemoryType == hipMemoryTypeUnified)
        return hipMemcpyDefault;
    return kinds[p->srcMemoryType != hipMemoryTypeHost][p->dstMemoryType != hipMemoryTypeHost];
}

/* A pitch or a height of 0 means that the rows or the slices are packed. */
static struct box_side destination_of(const HIP_MEMCPY3D *p)
{
    return (struct box_side){p->dstMemoryType == hipMemoryTypeArray,
                             p->dstArray,
                             p->dstMemoryType == hipMemoryTypeHost ? p->dstHost : p->dstDevice,
                             p->dstPitch ? p->dstPitch : p->WidthInBytes,
                             p->dstHeight ? p->dstHeight : p->Height,
                             {p->dstXInBytes, p->dstY, p->dstZ}};
}

static struct box_side source_of(const HIP_MEMCPY3D *p)
{
    return (struct box_side){p->srcMemoryType == hipMemoryTypeArray,
                             p->srcArray,
                             p->srcMemoryType == hipMemoryTypeHost ? p->srcHost : p->srcDevice,
                             p->srcPitch ? p->srcPitch : p->WidthInBytes,
                             p->srcHeight ? p->srcHeight : p->Height,
                             {p->srcXInBytes, p->srcY, p->srcZ}};
}

hipError_t box_from_driver(const HIP_MEMCPY3D *p, struct box_copy *copy)
{
    if (!p)
        return error_report(hipErrorInvalidValue, "the description of the copy is NULL");
    if ((p->dstMemoryType == hipMemoryTypeArray && !p->dstArray) ||
        (p->srcMemoryType == hipMemoryTypeArray && !p->srcArray))
        return error_report(hipErrorInvalidValue, "a side of the copy is said to be an array, which is NULL");
    hipError_t error = check_memory_type(p->dstMemoryType);
    if (error == hipSuccess)
        error = check_memory_type(p->srcMemoryType);
    copy->kind = kind_of(p);
    copy->extent = (struct hb_extent){p->WidthInBytes, p->Height, p->Depth};
    return error == hipSuccess ? box_place(destination_of(p), source_of(p), hipErrorInvalidValue, copy) : error;
}

static void describe_side(struct box_side side, size_t width, hipArray_t *array, hipPitchedPtr *memory,
                          hipPos *position)
{
    *position = side.position;
    if (side.is_array) {
        *array = (hipArray_t)side.array;
        position->x /= box_element_size(side.array);
    } else {
        *memory = make_hipPitchedPtr((void *)side.memory, side.pitch, width, side.rows);
    }
}

hipMemcpy3DParms box_parameters_from_driver(const HIP_MEMCPY3D *p)
{
    hipMemcpy3DParms out = {.kind = kind_of(p)};
    describe_side(destination_of(p), p->WidthInBytes, &out.dstArray, &out.dstPtr, &out.dstPos);
    describe_side(source_of(p), p->WidthInBytes, &out.srcArray, &out.srcPtr, &out.srcPos);
    out.extent = make_hipExtent(p->WidthInBytes / box_element_size(out.srcArray ? out.srcArray : out.dstArray),
                                p->Height, p->Depth);
    return out;
}

static hipMemoryType type_of(hipArray_t array, hipMemcpyKind kind, hipMemcpyKind kind_with_host_here)
{
    if (array || kind == hipMemcpyDefault)
        return array ? hipMemoryTypeArray : hipMemoryTypeUnified;
    return kind == hipMemcpyHostToHost || kind == kind_with_host_here ? hipMemoryTypeHost : hipMemoryTypeDevice;
}

HIP_MEMCPY3D box_driver_from_parameters(const hipMemcpy3DParms *p)
{
    hipMemoryType from = type_of(p->srcArray, p->kind, hipMemcpyHostToDevice);
    hipMemoryType to = type_of(p->dstArray, p->kind, hipMemcpyDeviceToHost);
    return (HIP_MEMCPY3D){
        .srcXInBytes = p->srcPos.x * box_element_size(p->srcArray),
        .srcY = p->srcPos.y,
        .srcZ = p->srcPos.z,
        .srcMemoryType = from,
        .srcHost = from == hipMemoryTypeHost ? p->srcPtr.ptr : NULL,
        .srcDevice = from == hipMemoryTypeHost ? NULL : p->srcPtr.ptr,
        .srcArray = p->srcArray,
        .srcPitch = p->srcPtr.pitch,
        .srcHeight = p->srcPtr.ysize,
        .dstXInBytes = p->dstPos.x * box_element_size(p->dstArray),
        .dstY = p->dstPos.y,
        .dstZ = p->dstPos.z,
        .dstMemoryType = to,
        .dstHost = to == hipMemoryTypeHost ? p->dstPtr.ptr : NULL,
        .dstDevice = to == hipMemoryTypeHost ? NULL : p->dstPtr.ptr,
        .dstArray = p->dstArray,
        .dstPitch = p->dstPtr.pitch,
        .dstHeight = p->dstPtr.ysize,
        .WidthInBytes = p->extent.width * box_element_size(p->srcArray ? p->srcArray : p->dstArray),
        .Height = p->extent.height,
        .Depth = p->extent.depth,
    };
}

hipError_t box_symbol_range(struct device *device, bool into_symbol, const void *symbol, size_t offset, size_t size,
                            hipMemcpyKind kind, void **address)
{
    if (kind == hipMemcpyHostToHost || kind == (into_symbol ? hipMemcpyDeviceToHost : hipMemcpyHostToDevice))
        return error_report(hipErrorInvalidMemcpyDirection, "a copy of kind %d cannot go %s a device variable",
                            (int)kind, into_symbol ? "to" : "from");
    return fatbin_variable_range(symbol, device, offset, size, address);
}

HIP_MEMCPY3D box_driver_from_2d(const hip_Memcpy2D *p)
{
    return (HIP_MEMCPY3D){
        .srcXInBytes = p->srcXInBytes,
        .srcY = p->srcY,
        .srcMemoryType = p->srcMemoryType,
        .srcHost = p->srcHost,
        .srcDevice = p->srcDevice,
        .srcArray = p->srcArray,
        .srcPitch = p->srcPitch,
        .dstXInBytes = p->dstXInBytes,
        .dstY = p->dstY,
        .dstMemoryType = p->dstMemoryType,
        .dstHost = p->dstHost,
        .dstDevice = p->dstDevice,
        .dstArray = p->dstArray,
        .dstPitch = p->dstPitch,
        .WidthInBytes = p->WidthInBytes,
        .Height = p->Height,
        .Depth = 1,
    };
}
