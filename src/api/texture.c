/* Texture and surface objects. */
#include "ctx/texture/texture.h"

#include <string.h>

#include "api/check.h"
#include "api/shims.h"
#include "ctx/core/thread.h"

_Static_assert(offsetof(HIP_RESOURCE_VIEW_DESC, reserved) == sizeof(hipResourceViewDesc), "one begins with the other");

static hipError_t no_argument(void)
{
    return error_report(hipErrorInvalidValue,
                        "a description of a texture, or the place for one or for its handle, is NULL");
}

hipError_t api_hipCreateTextureObject(hipTextureObject_t *object, const hipResourceDesc *resource,
                                      const hipTextureDesc *sampling, const hipResourceViewDesc *view)
{
    struct texture *texture = NULL;
    hipError_t error = object && resource && sampling
                           ? texture_create(thread_device(), resource, sampling, view, &texture)
                           : no_argument();
    if (error == hipSuccess)
        *object = texture->descriptors;
    return error;
}

hipError_t api_hipCreateSurfaceObject(hipSurfaceObject_t *object, const hipResourceDesc *resource)
{
    struct texture *texture = NULL;
    hipError_t error =
        object && resource ? texture_create(thread_device(), resource, NULL, NULL, &texture) : no_argument();
    if (error == hipSuccess)
        *object = texture->descriptors;
    return error;
}

static hipError_t read_driver_resource(const HIP_RESOURCE_DESC *given, hipResourceDesc *resource)
{
    struct hb_format format = {0};
    hipError_t error = hipSuccess;
    resource->resType = (hipResourceType)given->resType;
    if (given->resType == HIP_RESOURCE_TYPE_LINEAR) {
        error = format_from_driver(given->res.linear.format, given->res.linear.numChannels, &format);
        resource->res.linear = (__typeof__(resource->res.linear)){given->res.linear.devPtr, format_channels(format),
                                                                  given->res.linear.sizeInBytes};
    } else if (given->resType == HIP_RESOURCE_TYPE_PITCH2D) {
        const __typeof__(given->res.pitch2D) *rows = &given->res.pitch2D;
        error = format_from_driver(rows->format, rows->numChannels, &format);
        resource->res.pitch2D = (__typeof__(resource->res.pitch2D)){rows->devPtr, format_channels(format), rows->width,
                                                                    rows->height, rows->pitchInBytes};
    } else {
        resource->res.array.array = given->res.array.hArray;
    }
    return error;
}

hipError_t api_hipTexObjectCreate(hipTextureObject_t *object, const HIP_RESOURCE_DESC *given,
                                  const HIP_TEXTURE_DESC *how, const HIP_RESOURCE_VIEW_DESC *given_view)
{
    hipResourceDesc resource = {0};
    hipError_t error = given && how ? read_driver_resource(given, &resource) : no_argument();
    if (error != hipSuccess)
        return error;
    hipTextureDesc sampling = {
        .filterMode = (hipTextureFilterMode)how->filterMode,
        .readMode = how->flags & HIP_TRSF_READ_AS_INTEGER ? hipReadModeElementType : hipReadModeNormalizedFloat,
        .sRGB = (how->flags & HIP_TRSF_SRGB) != 0,
        .normalizedCoords = (how->flags & HIP_TRSF_NORMALIZED_COORDINATES) != 0,
        .maxAnisotropy = how->maxAnisotropy,
        .mipmapFilterMode = (hipTextureFilterMode)how->mipmapFilterMode,
        .mipmapLevelBias = how->mipmapLevelBias,
        .minMipmapLevelClamp = how->minMipmapLevelClamp,
        .maxMipmapLevelClamp = how->maxMipmapLevelClamp,
    };
    memcpy(sampling.addressMode, how->addressMode, sizeof(sampling.addressMode));
    memcpy(sampling.borderColor, how->borderColor, sizeof(sampling.borderColor));
    hipResourceViewDesc view;
    return api_hipCreateTextureObject(object, &resource, &sampling,
                                      given_view ? memcpy(&view, given_view, sizeof(view)) : NULL);
}

hipError_t api_hipDestroyTextureObject(hipTextureObject_t object)
{
    return texture_destroy(object);
}

/* The texture behind a handle. NULL, with a message, if the handle is not alive or `output` is NULL. */
static const struct texture *texture_for(const void *output, hipTextureObject_t object)
{
    if (!output)
        no_argument();
    return output ? texture_from_handle(object) : NULL;
}

hipError_t api_hipGetTextureObjectResourceDesc(hipResourceDesc *resource, hipTextureObject_t object)
{
    const struct texture *texture = texture_for(resource, object);
    return texture ? answer(resource, texture->resource) : hipErrorInvalidValue;
}

hipError_t api_hipGetTextureObjectTextureDesc(hipTextureDesc *sampling, hipTextureObject_t object)
{
    const struct texture *texture = texture_for(sampling, object);
    return texture ? answer(sampling, texture->sampling) : hipErrorInvalidValue;
}

hipError_t api_hipGetTextureObjectResourceViewDesc(hipResourceViewDesc *view, hipTextureObject_t object)
{
    const struct texture *texture = texture_for(view, object);
    return texture ? answer(view, texture->view) : hipErrorInvalidValue;
}

hipError_t api_hipTexObjectGetResourceDesc(HIP_RESOURCE_DESC *out, hipTextureObject_t object)
{
    const struct texture *texture = texture_for(out, object);
    if (!texture)
        return hipErrorInvalidValue;
    const hipResourceDesc *resource = &texture->resource;
    struct hb_format format;
    *out = (HIP_RESOURCE_DESC){.resType = (HIPresourcetype)resource->resType};
    if (resource->resType == hipResourceTypeLinear) {
        format_from_channels(&resource->res.linear.desc, &format);
        out->res.linear = (__typeof__(out->res.linear)){resource->res.linear.devPtr, format_driver_kind(format),
                                                        format.channels, resource->res.linear.sizeInBytes};
    } else if (resource->resType == hipResourceTypePitch2D) {
        const __typeof__(resource->res.pitch2D) *rows = &resource->res.pitch2D;
        format_from_channels(&rows->desc, &format);
        out->res.pitch2D = (__typeof__(out->res.pitch2D)){
            rows->devPtr, format_driver_kind(format), format.channels, rows->width, rows->height, rows->pitchInBytes};
    } else {
        out->res.array.hArray = resource->res.array.array;
    }
    return hipSuccess;
}

hipError_t api_hipTexObjectGetTextureDesc(HIP_TEXTURE_DESC *out, hipTextureObject_t object)
{
    const struct texture *texture = texture_for(out, object);
    if (!texture)
        return hipErrorInvalidValue;
    const hipTextureDesc *how = &texture->sampling;
    *out = (HIP_TEXTURE_DESC){
        .filterMode = (HIPfilter_mode)how->filterMode,
        .flags = texture_flags(how->readMode, how->normalizedCoords, how->sRGB),
        .maxAnisotropy = how->maxAnisotropy,
        .mipmapFilterMode = (HIPfilter_mode)how->mipmapFilterMode,
        .mipmapLevelBias = how->mipmapLevelBias,
        .minMipmapLevelClamp = how->minMipmapLevelClamp,
        .maxMipmapLevelClamp = how->maxMipmapLevelClamp,
    };
    memcpy(out->addressMode, how->addressMode, sizeof(out->addressMode));
    memcpy(out->borderColor, how->borderColor, sizeof(out->borderColor));
    return hipSuccess;
}

hipError_t api_hipTexObjectGetResourceViewDesc(HIP_RESOURCE_VIEW_DESC *view, hipTextureObject_t object)
{
    const struct texture *texture = texture_for(view, object);
    if (texture)
        memcpy(memset(view, 0, sizeof(*view)), &texture->view, sizeof(texture->view));
    return texture ? hipSuccess : hipErrorInvalidValue;
}
