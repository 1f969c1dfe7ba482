/* Textures and surfaces. A handle is the address of the descriptors that kernels read, in host memory. */
#pragma once

#include "ctx/texture/array.h"

struct texture {
    struct registered registered;
    void *descriptors;
    hipResourceDesc resource;
    hipTextureDesc sampling;
    hipResourceViewDesc view;
    size_t offset; /* from an aligned address to the one that a reference was bound to */
};

/* NULL, with a message, for a handle that is not alive. */
struct texture *texture_from_handle(const void *handle);
/* Makes a texture, or a surface if `sampling` is NULL. `view` may be NULL. */
hipError_t texture_create(struct device *device, const hipResourceDesc *resource, const hipTextureDesc *sampling,
                          const hipResourceViewDesc *view, struct texture **out);
/* Waits for the device. Accepts NULL. */
hipError_t texture_destroy(const void *handle);
void texture_destroy_device(struct device *device);
/* Whether the texture is alive, and of that device. */
bool texture_is_of(const void *handle, const struct device *device);

/* The driver-style form of three settings. */
static inline unsigned texture_flags(hipTextureReadMode mode, bool normalized, bool srgb)
{
    return (mode == hipReadModeElementType ? HIP_TRSF_READ_AS_INTEGER : 0) |
           (normalized ? HIP_TRSF_NORMALIZED_COORDINATES : 0) | (srgb ? HIP_TRSF_SRGB : 0);
}
