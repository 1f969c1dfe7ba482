#include "ctx/texture/array.h"

#include <stdlib.h>

#include "ctx/memory/memory.h"
#include "ctx/stream/wait.h"
#include "hsa_backend/features.h"

static struct registry arrays, mipmaps;

hipError_t image_check_device(const struct device *device)
{
    struct hb_image_limits limits;
    hb_image_limits_read(device->agent, &limits);
    if (limits.size_1d)
        return hipSuccess;
    return error_report(hipErrorNotSupported,
                        "device %d (%s) has no arrays or textures, or its ROCr was built without them", device->ordinal,
                        device->agent->info.processor);
}

bool image_fits(const struct device *device, const struct hb_image *image)
{
    struct hb_image_limits limits;
    hb_image_limits_read(device->agent, &limits);
    const uint32_t all[][3] = {
        [HB_IMAGE_BUFFER] = {limits.buffer, 1, 1},
        [HB_IMAGE_1D] = {limits.size_1d, 1, 1},
        [HB_IMAGE_2D] = {limits.size_2d[0], limits.size_2d[1], 1},
        [HB_IMAGE_3D] = {limits.size_3d[0], limits.size_3d[1], limits.size_3d[2]},
        [HB_IMAGE_1D_LAYERED] = {limits.layered_1d, 1, limits.layers},
        [HB_IMAGE_2D_LAYERED] = {limits.layered_2d[0], limits.layered_2d[1], limits.layers},
    };
    const uint32_t *most = all[image->geometry];
    if (image->width - 1 < most[0] && image->height - 1 < most[1] && image->depth - 1 < most[2])
        return true;
    error_log("an image of this kind has from 1 up to %u by %u by %u elements, not %zu by %zu by %zu", most[0], most[1],
              most[2], image->width, image->height, image->depth);
    return false;
}

static const struct {
    hipArray_Format name;
    enum hb_channel kind;
    unsigned bytes;
} driver_kinds[] = {
    {HIP_AD_FORMAT_UNSIGNED_INT8, HB_CHANNEL_UNSIGNED, 1},
    {HIP_AD_FORMAT_UNSIGNED_INT16, HB_CHANNEL_UNSIGNED, 2},
    {HIP_AD_FORMAT_UNSIGNED_INT32, HB_CHANNEL_UNSIGNED, 4},
    {HIP_AD_FORMAT_SIGNED_INT8, HB_CHANNEL_SIGNED, 1},
    {HIP_AD_FORMAT_SIGNED_INT16, HB_CHANNEL_SIGNED, 2},
    {HIP_AD_FORMAT_SIGNED_INT32, HB_CHANNEL_SIGNED, 4},
    {HIP_AD_FORMAT_HALF, HB_CHANNEL_FLOAT, 2},
    {HIP_AD_FORMAT_FLOAT, HB_CHANNEL_FLOAT, 4},
};

_Static_assert((int)HB_CHANNEL_SIGNED == hipChannelFormatKindSigned &&
                   (int)HB_CHANNEL_FLOAT == hipChannelFormatKindFloat,
               "they agree");

hipArray_Format format_driver_kind(struct hb_format format)
{
    for (size_t i = 0; i < ARRAY_SIZE(driver_kinds); i++)
        if (driver_kinds[i].kind == format.kind && driver_kinds[i].bytes == format.bytes)
            return driver_kinds[i].name;
    return 0;
}

hipError_t format_from_driver(hipArray_Format kind, unsigned channels, struct hb_format *format)
{
    for (size_t i = 0; i < ARRAY_SIZE(driver_kinds) && (channels == 1 || channels == 2 || channels == 4); i++) {
        if (driver_kinds[i].name == kind) {
            *format =
                (struct hb_format){.kind = driver_kinds[i].kind, .channels = channels, .bytes = driver_kinds[i].bytes};
            return hipSuccess;
        }
    }
    return error_report(hipErrorInvalidValue, "an element has 1, 2 or 4 channels of a hipArray_Format, not %u of %d",
                        channels, (int)kind);
}

hipChannelFormatDesc format_channels(struct hb_format format)
{
    int bits = 8 * (int)format.bytes;
    return (hipChannelFormatDesc){bits, format.channels > 1 ? bits : 0, format.channels > 2 ? bits : 0,
                                  format.channels > 3 ? bits : 0, (hipChannelFormatKind)format.kind};
}

hipError_t format_from_channels(const hipChannelFormatDesc *channels, struct hb_format *format)
{
    if (!channels)
        return error_report(hipErrorInvalidValue, "the format of an image is NULL");
    *format = (struct hb_format){.kind = (enum hb_channel)channels->f,
                                 .channels = channels->z   ? 4
                                             : channels->y ? 2
                                                           : 1,
                                 .bytes = (unsigned)channels->x / 8};
    hipChannelFormatDesc same = format_channels(*format);
    if (format_driver_kind(*format) && same.x == channels->x && same.y == channels->y && same.z == channels->z &&
        same.w == channels->w)
        return hipSuccess;
    return error_report(hipErrorInvalidValue,
                        "an element has 1, 2 or 4 equal channels of 8, 16 or 32 bits, not (%d, %d, %d, %d) of kind %d",
                        channels->x, channels->y, channels->z, channels->w, (int)channels->f);
}

bool array_exists(const void *handle)
{
    return registry_find(&arrays, handle);
}

struct array *array_from_handle(hipArray_const_t handle)
{
    return found_or_report(array_exists(handle) ? handle : NULL, handle, "an array, or it was freed");
}

struct mipmap *mipmap_from_handle(hipMipmappedArray_const_t handle)
{
    return found_or_report(registry_find(&mipmaps, handle) ? handle : NULL, handle,
                           "a mipmapped array, or it was freed");
}

static hipError_t choose_geometry(hipExtent extent, unsigned flags, enum hb_geometry *geometry)
{
    bool layered = flags & (hipArrayLayered | hipArrayCubemap);
    bool cube_fits =
        extent.width == extent.height && (flags & hipArrayLayered ? extent.depth % 6 == 0 : extent.depth == 6);
    if (layered)
        *geometry = extent.height ? HB_IMAGE_2D_LAYERED : HB_IMAGE_1D_LAYERED;
    else
        *geometry = extent.depth ? HB_IMAGE_3D : extent.height ? HB_IMAGE_2D : HB_IMAGE_1D;

    if (flags & ~(hipArrayLayered | hipArraySurfaceLoadStore | hipArrayCubemap | hipArrayTextureGather) ||
        (layered ? !extent.depth : extent.depth && !extent.height) || ((flags & hipArrayCubemap) && !cube_fits) ||
        ((flags & hipArrayTextureGather) && *geometry != HB_IMAGE_2D))
        return error_report(hipErrorInvalidValue, "no array has the flags 0x%x and %zu by %zu by %zu elements", flags,
                            extent.width, extent.height, extent.depth);
    return hipSuccess;
}

hipError_t array_create(struct device *device, struct hb_format format, hipExtent extent, unsigned flags,
                        hipArray_t *out)
{
    struct hb_image image = {
        .format = format,
        .width = extent.width,
        .height = max_u64(extent.height, 1),
        .depth = max_u64(extent.depth, 1),
    };
    size_t size = 0;
    hipError_t error = image_check_device(device);
    if (error == hipSuccess)
        error = choose_geometry(extent, flags, &image.geometry);
    hb_image_lay_out(device->agent, &image);
    if (error == hipSuccess)
        error = image_fits(device, &image) ? error_from_status(hb_image_size(device->agent, &image, &size))
                                           : hipErrorInvalidValue;
    if (error != hipSuccess)
        return error;

    struct array *array = malloc(sizeof(*array));
    error = array ? memory_allocate_array(device, size, &image.address) : hipErrorOutOfMemory;
    if (error != hipSuccess) {
        free(array);
        return error;
    }
    *array = (struct array){
        .shown = {image.address, format_channels(format), flags, (unsigned)extent.width, (unsigned)extent.height,
                  (unsigned)extent.depth, format_driver_kind(format), .channels = format.channels},
        .image = image,
        .flags = flags,
    };
    registry_add(&arrays, &array->registered, array, device);
    *out = (hipArray_t)array;
    return hipSuccess;
}

/* Frees an array that has left the registry, and that its device is not using. */
static void release(struct array *array)
{
    memory_free_unused(array->image.address);
    free(array);
}

hipError_t array_destroy(struct array *array)
{
    if (array->is_level)
        return error_report(hipErrorInvalidValue, "a level is freed with its mipmapped array");
    hipError_t error = device_wait(array->registered.device, HB_FOREVER);
    if (error != hipSuccess)
        return error;
    if (!registry_take(&arrays, array))
        return hipErrorInvalidValue;
    release(array);
    return hipSuccess;
}

static void release_mipmap(struct mipmap *mipmap)
{
    while (mipmap->level_count--) {
        registry_take(&arrays, mipmap->levels[mipmap->level_count]);
        release(mipmap->levels[mipmap->level_count]);
    }
    free(mipmap);
}

static size_t halve(size_t size)
{
    return size > 1 ? size / 2 : size;
}

hipError_t mipmap_create(struct device *device, struct hb_format format, hipExtent extent, unsigned flags,
                         unsigned levels, hipMipmappedArray_t *out)
{
    struct mipmap *mipmap = calloc(1, sizeof(*mipmap));
    if (!mipmap)
        return hipErrorOutOfMemory;

    /* As in CUDA, the count is clamped: there is a first level, and none follows that of one element. */
    bool layered = flags & (hipArrayLayered | hipArrayCubemap);
    for (bool more = true; more; mipmap->level_count++) {
        hipArray_t level = NULL;
        hipError_t error = array_create(device, format, extent, flags, &level);
        if (error != hipSuccess) {
            release_mipmap(mipmap);
            return error;
        }
        mipmap->levels[mipmap->level_count] = (struct array *)level;
        mipmap->levels[mipmap->level_count]->is_level = true;
        more = mipmap->level_count + 1 < levels &&
               (extent.width > 1 || extent.height > 1 || (!layered && extent.depth > 1));
        extent =
            make_hipExtent(halve(extent.width), halve(extent.height), layered ? extent.depth : halve(extent.depth));
    }

    const struct array *first = mipmap->levels[0];
    mipmap->shown = (hipMipmappedArray){first->shown.data,
                                        first->shown.desc,
                                        flags,
                                        first->shown.width,
                                        first->shown.height,
                                        first->shown.depth,
                                        0,
                                        mipmap->level_count - 1,
                                        flags,
                                        first->shown.format,
                                        format.channels};
    registry_add(&mipmaps, &mipmap->registered, mipmap, device);
    *out = &mipmap->shown;
    return hipSuccess;
}

hipError_t mipmap_destroy(struct mipmap *mipmap)
{
    hipError_t error = device_wait(mipmap->registered.device, HB_FOREVER);
    if (error != hipSuccess)
        return error;
    if (!registry_take(&mipmaps, mipmap))
        return hipErrorInvalidValue;
    release_mipmap(mipmap);
    return hipSuccess;
}

void array_destroy_device(struct device *device)
{
    uintptr_t cursor = 0;
    for (struct registered *entry; (entry = registry_take_next(&mipmaps, device, &cursor));)
        release_mipmap(container_of(entry, struct mipmap, registered));
    cursor = 0;
    for (struct registered *entry; (entry = registry_take_next(&arrays, device, &cursor));)
        release(container_of(entry, struct array, registered));
}
