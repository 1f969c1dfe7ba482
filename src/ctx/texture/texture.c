#include "ctx/texture/texture.h"

#include <stdlib.h>
#include <string.h>

#include "ctx/memory/memory.h"
#include "ctx/stream/wait.h"

struct descriptors {
    uint32_t image[HB_IMAGE_WORDS];
    uint32_t sampler[HB_SAMPLER_WORDS];
};

_Static_assert(offsetof(struct descriptors, sampler) == sizeof(uint32_t) * HIP_SAMPLER_OBJECT_OFFSET_DWORD,
               "as kernels expect");
_Static_assert((int)HB_ADDRESS_WRAP == hipAddressModeWrap && (int)HB_ADDRESS_BORDER == hipAddressModeBorder,
               "they agree");

static struct registry textures;

struct texture *texture_from_handle(const void *handle)
{
    struct registered *entry = registry_find(&textures, handle);
    if (!entry)
        error_log("%p is not a texture or a surface, or it was destroyed", handle);
    return entry ? container_of(entry, struct texture, registered) : NULL;
}

/* Checks the memory of a texture that is not an array, and gives `image` its address. */
static hipError_t place_in_memory(const struct device *device, void *pointer, struct hb_image *image)
{
    size_t row = image->width * format_size(image->format);
    if (!image_fits(device, image))
        return hipErrorInvalidValue;
    if ((uintptr_t)pointer % HB_IMAGE_ALIGNMENT || image->pitch < row || image->pitch > UINT32_MAX ||
        (image->geometry == HB_IMAGE_2D && image->pitch % HB_IMAGE_ALIGNMENT))
        return error_report(
            hipErrorInvalidValue,
            "a texture at %p with a pitch of %zu: both must be multiples of %d, and a row must fit the pitch", pointer,
            image->pitch, HB_IMAGE_ALIGNMENT);
    if (image->geometry == HB_IMAGE_2D && !hb_image_check_pitch(device->agent, image))
        return hipErrorInvalidValue;

    struct allocation allocation;
    if (!pointer_map_find(pointer, &allocation) || !(allocation.users & hb_agent_bit(device->agent)))
        return memory_report(hipErrorInvalidValue, pointer, "memory that the device can reach");
    size_t offset = allocation_offset(&allocation, pointer);
    if (allocation.kind != ALLOCATION_MAPPED &&
        (image->height - 1) * image->pitch + row > allocation.range.size - offset)
        return error_report(hipErrorInvalidValue, "a texture at %p runs past the end of its %zu bytes", pointer,
                            allocation.range.size - offset);
    image->address = allocation.gpu + offset;
    return hipSuccess;
}

static hipError_t image_of_array(const struct device *device, const struct array *array, struct hb_image *image)
{
    if (!array)
        return hipErrorInvalidValue;
    if (array->flags & hipArrayCubemap)
        return error_report(hipErrorNotSupported, "ROCr builds no descriptor for a cube map");
    if (array->registered.device != device)
        return error_report(hipErrorInvalidValue, "an array of device %d cannot be a texture on device %d",
                            array->registered.device->ordinal, device->ordinal);
    *image = array->image;
    return hipSuccess;
}

static hipError_t image_of(const struct device *device, const hipResourceDesc *resource, struct hb_image *image)
{
    const struct mipmap *mipmap = NULL;
    hipError_t error = hipSuccess;
    switch (resource->resType) {
    case hipResourceTypeArray:
        return image_of_array(device, array_from_handle(resource->res.array.array), image);
    case hipResourceTypeMipmappedArray:
        mipmap = mipmap_from_handle(resource->res.mipmap.mipmap);
        if (mipmap && mipmap->level_count > 1)
            return error_report(hipErrorNotSupported,
                                "ROCr builds no descriptor for several levels; sample each as an array");
        return image_of_array(device, mipmap ? mipmap->levels[0] : NULL, image);
    case hipResourceTypeLinear:
        *image = (struct hb_image){HB_IMAGE_BUFFER, .height = 1, .depth = 1};
        error = format_from_channels(&resource->res.linear.desc, &image->format);
        if (error != hipSuccess)
            return error;
        image->width = resource->res.linear.sizeInBytes / format_size(image->format);
        image->pitch = image->width * format_size(image->format);
        return place_in_memory(device, resource->res.linear.devPtr, image);
    case hipResourceTypePitch2D:
        *image =
            (struct hb_image){HB_IMAGE_2D, .width = resource->res.pitch2D.width, .height = resource->res.pitch2D.height,
                              .depth = 1, .pitch = resource->res.pitch2D.pitchInBytes};
        error = format_from_channels(&resource->res.pitch2D.desc, &image->format);
        return error == hipSuccess ? place_in_memory(device, resource->res.pitch2D.devPtr, image) : error;
    default:
        return error_report(hipErrorInvalidValue, "%d is not a hipResourceType", (int)resource->resType);
    }
}

static hipError_t apply_view(const hipResourceViewDesc *view, struct hb_image *image)
{
    /* From hipResViewFormatUnsignedChar1 on, each of these comes with 1, 2 and 4 channels. */
    static const hipArray_Format kinds[] = {HIP_AD_FORMAT_UNSIGNED_INT8,  HIP_AD_FORMAT_SIGNED_INT8,
                                            HIP_AD_FORMAT_UNSIGNED_INT16, HIP_AD_FORMAT_SIGNED_INT16,
                                            HIP_AD_FORMAT_UNSIGNED_INT32, HIP_AD_FORMAT_SIGNED_INT32,
                                            HIP_AD_FORMAT_HALF,           HIP_AD_FORMAT_FLOAT};
    unsigned index = (unsigned)view->format - hipResViewFormatUnsignedChar1;
    struct hb_format format = image->format;
    if (view->format != hipResViewFormatNone && index / 3 >= ARRAY_SIZE(kinds))
        return error_report(hipErrorNotSupported, "ROCr builds no descriptor for the view format %d",
                            (int)view->format);
    if (view->format != hipResViewFormatNone)
        format_from_driver(kinds[index / 3], 1U << index % 3, &format);
    if (format_size(format) != format_size(image->format))
        return error_report(hipErrorInvalidValue, "a view's elements must be as large as its array's");
    image->format = format;

    if (image->geometry < HB_IMAGE_1D_LAYERED || (!view->firstLayer && !view->lastLayer))
        return hipSuccess;
    if (view->firstLayer > view->lastLayer || view->lastLayer >= image->depth)
        return error_report(hipErrorInvalidValue, "an array of %zu layers has no layers %u to %u", image->depth,
                            view->firstLayer, view->lastLayer);
    image->address = (char *)image->address + view->firstLayer * image->slice;
    image->depth = view->lastLayer - view->firstLayer + 1;
    return hipSuccess;
}

static hipError_t apply_sampling(const hipTextureDesc *sampling, struct hb_image *image, struct hb_sampler *sampler)
{
    struct hb_format *format = &image->format;
    if ((unsigned)sampling->filterMode > hipFilterModeLinear ||
        (unsigned)sampling->readMode > hipReadModeNormalizedFloat)
        return error_report(hipErrorInvalidValue, "a texture has a filter mode or a read mode that does not exist");
    format->normalized = sampling->readMode == hipReadModeNormalizedFloat;
    format->srgb = sampling->sRGB && format->normalized && format->kind == HB_CHANNEL_UNSIGNED && format->bytes == 1 &&
                   format->channels == 4;

    *sampler = (struct hb_sampler){.linear = sampling->filterMode == hipFilterModeLinear,
                                   .normalized = sampling->normalizedCoords};
    for (int axis = 0; axis < 3; axis++) {
        hipTextureAddressMode mode = sampling->addressMode[axis];
        if ((unsigned)mode > hipAddressModeBorder)
            return error_report(hipErrorInvalidValue, "%d is not a hipTextureAddressMode", (int)mode);
        /* As in CUDA, wrapping and mirroring need coordinates from 0 to 1. */
        sampler->addressing[axis] =
            sampler->normalized || mode == hipAddressModeBorder ? (enum hb_addressing)mode : HB_ADDRESS_CLAMP;
    }
    const float *color = sampling->borderColor;
    if (sampler->addressing[0] == HB_ADDRESS_BORDER && (color[0] || color[1] || color[2] || color[3]))
        error_log("ignoring a texture's border color: ROCr's samplers read zeros outside an image");
    return hipSuccess;
}

static hipError_t describe(const struct device *device, const hipResourceDesc *resource, const hipTextureDesc *sampling,
                           const hipResourceViewDesc *view, struct descriptors *descriptors)
{
    struct hb_image image;
    struct hb_sampler sampler;
    hipError_t error = image_check_device(device);
    if (error == hipSuccess && (view || !sampling) && resource->resType >= hipResourceTypeLinear)
        error = error_report(hipErrorInvalidValue, "views and surfaces are of arrays");
    if (error == hipSuccess)
        error = image_of(device, resource, &image);
    if (error == hipSuccess && view)
        error = apply_view(view, &image);
    if (error == hipSuccess && sampling)
        error = apply_sampling(sampling, &image, &sampler);
    if (error != hipSuccess)
        return error;

    if (sampling && sampler.linear && image.geometry == HB_IMAGE_3D && !device->agent->quirks.filters_volumes)
        return error_report(hipErrorNotSupported, "%s cannot filter a 3D texture", device->agent->info.processor);
    enum hb_status status = sampling ? hb_sampler_describe(device->agent, &sampler, descriptors->sampler) : HB_OK;
    return error_from_status(status == HB_OK ? hb_image_describe(device->agent, &image, descriptors->image) : status);
}

hipError_t texture_create(struct device *device, const hipResourceDesc *resource, const hipTextureDesc *sampling,
                          const hipResourceViewDesc *view, struct texture **out)
{
    struct descriptors descriptors = {0};
    hipError_t error = describe(device, resource, sampling, view, &descriptors);
    if (error != hipSuccess)
        return error;

    struct texture *texture = calloc(1, sizeof(*texture));
    if (!texture ||
        hb_memory_allocate(device->agent, HB_MEMORY_HOST, sizeof(descriptors), device_agents, &texture->descriptors)) {
        free(texture);
        return error_report(hipErrorOutOfMemory, "out of host memory for a texture");
    }
    memcpy(texture->descriptors, &descriptors, sizeof(descriptors));
    texture->resource = *resource;
    if (sampling)
        texture->sampling = *sampling;
    if (view)
        texture->view = *view;
    registry_add(&textures, &texture->registered, texture->descriptors, device);
    *out = texture;
    return hipSuccess;
}

static void release(struct registered *entry)
{
    struct texture *texture = container_of(entry, struct texture, registered);
    hb_memory_free(texture->descriptors);
    free(texture);
}

hipError_t texture_destroy(const void *handle)
{
    if (!handle)
        return hipSuccess;
    const struct texture *texture = texture_from_handle(handle);
    hipError_t error = texture ? device_wait(texture->registered.device, HB_FOREVER) : hipErrorInvalidValue;
    if (error != hipSuccess)
        return error;
    struct registered *entry = registry_take(&textures, handle);
    if (entry)
        release(entry);
    return entry ? hipSuccess : hipErrorInvalidValue;
}

void texture_destroy_device(struct device *device)
{
    uintptr_t cursor = 0;
    for (struct registered *entry; (entry = registry_take_next(&textures, device, &cursor));)
        release(entry);
}

bool texture_is_of(const void *handle, const struct device *device)
{
    const struct registered *entry = registry_find(&textures, handle);
    return entry && entry->device == device;
}
