/* Making arrays, and asking about them. */
#include "ctx/texture/array.h"

#include "api/check.h"
#include "api/shims.h"
#include "ctx/core/thread.h"

static hipError_t no_place(void)
{
    return error_report(hipErrorInvalidValue, "the place for an array's handle, or its description, is NULL");
}

hipError_t api_hipMalloc3DArray(hipArray_t *array, const hipChannelFormatDesc *channels, hipExtent extent,
                                unsigned flags)
{
    struct hb_format format;
    hipError_t error = array ? format_from_channels(channels, &format) : no_place();
    return error == hipSuccess ? array_create(thread_device(), format, extent, flags, array) : error;
}

hipError_t api_hipMallocArray(hipArray_t *array, const hipChannelFormatDesc *channels, size_t width, size_t height,
                              unsigned flags)
{
    hipError_t error = check_flags(__func__, flags, hipArraySurfaceLoadStore | hipArrayTextureGather);
    return error == hipSuccess ? api_hipMalloc3DArray(array, channels, make_hipExtent(width, height, 0), flags) : error;
}

hipError_t api_hipArray3DCreate(hipArray_t *array, const HIP_ARRAY3D_DESCRIPTOR *wanted)
{
    struct hb_format format;
    hipError_t error = array && wanted ? format_from_driver(wanted->Format, wanted->NumChannels, &format) : no_place();
    if (error != hipSuccess)
        return error;
    hipExtent extent = {wanted->Width, wanted->Height, wanted->Depth};
    return array_create(thread_device(), format, extent, wanted->Flags, array);
}

hipError_t api_hipArrayCreate(hipArray_t *array, const HIP_ARRAY_DESCRIPTOR *wanted)
{
    if (!wanted)
        return no_place();
    return api_hipArray3DCreate(
        array, &(HIP_ARRAY3D_DESCRIPTOR){wanted->Width, wanted->Height, 0, wanted->Format, wanted->NumChannels, 0});
}

/* An array that is already freed gives hipErrorContextIsDestroyed, as on CUDA and on AMD's runtime. */
hipError_t api_hipArrayDestroy(hipArray_t handle)
{
    struct array *array = array_from_handle(handle);
    return array ? array_destroy(array) : handle ? hipErrorContextIsDestroyed : hipErrorInvalidValue;
}

hipError_t api_hipArrayGetInfo(hipChannelFormatDesc *channels, hipExtent *extent, unsigned *flags, hipArray_t handle)
{
    const struct array *array = array_from_handle(handle);
    if (!array)
        return hipErrorInvalidHandle;
    if (channels)
        *channels = array->shown.desc;
    if (extent)
        *extent = make_hipExtent(array->shown.width, array->shown.height, array->shown.depth);
    if (flags)
        *flags = array->flags;
    return hipSuccess;
}

hipError_t api_hipGetChannelDesc(hipChannelFormatDesc *channels, hipArray_const_t array)
{
    return channels ? api_hipArrayGetInfo(channels, NULL, NULL, (hipArray_t)array) : error_null(channels);
}

hipError_t api_hipArray3DGetDescriptor(HIP_ARRAY3D_DESCRIPTOR *description, hipArray_t handle)
{
    const struct array *array = array_from_handle(handle);
    if (!array || !description)
        return array ? error_null(description) : hipErrorInvalidHandle;
    *description = (HIP_ARRAY3D_DESCRIPTOR){array->shown.width,  array->shown.height,   array->shown.depth,
                                            array->shown.format, array->shown.channels, array->flags};
    return hipSuccess;
}

hipError_t api_hipArrayGetDescriptor(HIP_ARRAY_DESCRIPTOR *description, hipArray_t handle)
{
    const struct array *array = array_from_handle(handle);
    if (!array || !description)
        return array ? error_null(description) : hipErrorInvalidHandle;
    *description =
        (HIP_ARRAY_DESCRIPTOR){array->shown.width, array->shown.height, array->shown.format, array->shown.channels};
    return hipSuccess;
}

hipError_t api_hipMallocMipmappedArray(hipMipmappedArray_t *mipmap, const hipChannelFormatDesc *channels,
                                       hipExtent extent, unsigned levels, unsigned flags)
{
    struct hb_format format;
    hipError_t error = mipmap ? format_from_channels(channels, &format) : no_place();
    return error == hipSuccess ? mipmap_create(thread_device(), format, extent, flags, levels, mipmap) : error;
}

hipError_t api_hipMipmappedArrayCreate(hipMipmappedArray_t *mipmap, HIP_ARRAY3D_DESCRIPTOR *wanted, unsigned levels)
{
    struct hb_format format;
    hipError_t error = mipmap && wanted ? format_from_driver(wanted->Format, wanted->NumChannels, &format) : no_place();
    if (error != hipSuccess)
        return error;
    hipExtent extent = {wanted->Width, wanted->Height, wanted->Depth};
    return mipmap_create(thread_device(), format, extent, wanted->Flags, levels, mipmap);
}

hipError_t api_hipMipmappedArrayDestroy(hipMipmappedArray_t handle)
{
    struct mipmap *mipmap = mipmap_from_handle(handle);
    return mipmap ? mipmap_destroy(mipmap) : hipErrorInvalidValue;
}

hipError_t api_hipFreeMipmappedArray(hipMipmappedArray_t handle)
{
    return handle ? api_hipMipmappedArrayDestroy(handle) : error_null(handle);
}

hipError_t api_hipGetMipmappedArrayLevel(hipArray_t *array, hipMipmappedArray_const_t handle, unsigned level)
{
    const struct mipmap *mipmap = mipmap_from_handle(handle);
    if (!mipmap || !array)
        return mipmap ? error_null(array) : hipErrorInvalidHandle;
    if (level >= mipmap->level_count)
        return error_report(hipErrorInvalidValue, "a mipmapped array of %u levels has no level %u", mipmap->level_count,
                            level);
    *array = (hipArray_t)mipmap->levels[level];
    return hipSuccess;
}

hipError_t api_hipMipmappedArrayGetMemoryRequirements(hipArrayMemoryRequirements *requirements,
                                                      hipMipmappedArray_t handle, hipDevice_t device)
{
    if (!requirements)
        return error_null(requirements);
    const struct mipmap *mipmap = mipmap_from_handle(handle);
    if (!mipmap)
        return hipErrorInvalidHandle;
    if (!device_from_ordinal(device))
        return hipErrorInvalidDevice;
    *requirements = (hipArrayMemoryRequirements){.alignment = HB_IMAGE_ALIGNMENT};
    for (unsigned i = 0; i < mipmap->level_count; i++) {
        const struct hb_image *level = &mipmap->levels[i]->image;
        requirements->size += align_up(level->slice * level->depth, HB_IMAGE_ALIGNMENT);
    }
    return hipSuccess;
}
