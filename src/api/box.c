#include "api/box.h"

/* One side of a box, as both styles have it. */
struct side {
    const void *memory;
    size_t pitch, rows;
    hipPos position;
};

static hipError_t place_side(struct side side, struct hb_extent extent, hipError_t if_too_narrow,
                             struct hb_pitched *out)
{
    hipPos at = side.position;
    bool empty = !extent.width || !extent.height || !extent.depth;
    bool has_rows = extent.height > 1 || extent.depth > 1 || at.y || at.z;
    bool has_slices = extent.depth > 1 || at.z;
    *out = pitched_of(side.memory, side.pitch, side.rows);
    if (empty)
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

static hipError_t refuse_arrays(void)
{
    return error_report(hipErrorNotSupported, "libhip has no arrays to copy to or from");
}

hipError_t box_from_parameters(const hipMemcpy3DParms *parameters, struct box_copy *copy)
{
    if (!parameters)
        return error_report(hipErrorInvalidValue, "the description of the copy is NULL");
    if (parameters->dstArray || parameters->srcArray)
        return refuse_arrays();
    hipPitchedPtr to = parameters->dstPtr;
    hipPitchedPtr from = parameters->srcPtr;
    copy->extent = (struct hb_extent){parameters->extent.width, parameters->extent.height, parameters->extent.depth};
    copy->kind = parameters->kind;

    hipError_t error = place_side((struct side){to.ptr, to.pitch, to.ysize, parameters->dstPos}, copy->extent,
                                  hipErrorInvalidPitchValue, &copy->to);
    if (error != hipSuccess)
        return error;
    return place_side((struct side){from.ptr, from.pitch, from.ysize, parameters->srcPos}, copy->extent,
                      hipErrorInvalidPitchValue, &copy->from);
}

static hipError_t check_memory_type(hipMemoryType type)
{
    if (type == hipMemoryTypeArray)
        return refuse_arrays();
    if (type != hipMemoryTypeHost && type != hipMemoryTypeDevice && type != hipMemoryTypeUnified)
        return error_report(hipErrorInvalidValue, "%d is not a hipMemoryType for a copy", (int)type);
    return hipSuccess;
}

hipError_t box_from_driver(const HIP_MEMCPY3D *p, struct box_copy *copy)
{
    if (!p)
        return error_report(hipErrorInvalidValue, "the description of the copy is NULL");
    bool to_device = p->dstMemoryType == hipMemoryTypeDevice;
    bool from_device = p->srcMemoryType == hipMemoryTypeDevice;
    static const hipMemcpyKind kinds[2][2] = {{hipMemcpyDefault, hipMemcpyHostToDevice},
                                              {hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice}};
    copy->kind = kinds[from_device][to_device];
    copy->extent = (struct hb_extent){p->WidthInBytes, p->Height, p->Depth};

    /* A pitch or a height of 0 means that the rows or the slices are packed. */
    struct side to = {p->dstMemoryType == hipMemoryTypeHost ? p->dstHost : p->dstDevice,
                      p->dstPitch ? p->dstPitch : p->WidthInBytes,
                      p->dstHeight ? p->dstHeight : p->Height,
                      {p->dstXInBytes, p->dstY, p->dstZ}};
    struct side from = {p->srcMemoryType == hipMemoryTypeHost ? p->srcHost : p->srcDevice,
                        p->srcPitch ? p->srcPitch : p->WidthInBytes,
                        p->srcHeight ? p->srcHeight : p->Height,
                        {p->srcXInBytes, p->srcY, p->srcZ}};
    hipError_t error = check_memory_type(p->dstMemoryType);
    if (error == hipSuccess)
        error = check_memory_type(p->srcMemoryType);
    if (error == hipSuccess)
        error = place_side(to, copy->extent, hipErrorInvalidValue, &copy->to);
    return error == hipSuccess ? place_side(from, copy->extent, hipErrorInvalidValue, &copy->from) : error;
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
