/* Arrays. Each is device memory in aligned rows, so that copies to and from it are ordinary ones. */
#pragma once

#include "ctx/core/registry.h"
#include "hsa_backend/image.h"

enum {
    MIPMAP_MAX_LEVELS = 32
};

struct array {
    /* What AMD's headers show of an array up to 5.7, and programs read. */
    struct {
        void *data;
        hipChannelFormatDesc desc;
        unsigned type;
        unsigned width, height, depth; /* 0 for a dimension that it does not have */
        hipArray_Format format;
        unsigned channels;
        bool driver_style;
        unsigned texture_type;
    } shown;
    struct registered registered;
    struct hb_image image;
    unsigned flags;
    bool is_level; /* a mipmap owns it */
};

struct mipmap {
    hipMipmappedArray shown;
    struct registered registered;
    unsigned level_count;
    struct array *levels[MIPMAP_MAX_LEVELS];
};

bool array_exists(const void *handle);

/* hipErrorNotSupported, with a message, for a device with no image instructions. */
hipError_t image_check_device(const struct device *device);
/* Whether the image is within the device's limits. If not, this logs them. */
bool image_fits(const struct device *device, const struct hb_image *image);

/* hipErrorInvalidValue for a format that no image has. */
hipError_t format_from_channels(const hipChannelFormatDesc *channels, struct hb_format *format);
hipError_t format_from_driver(hipArray_Format kind, unsigned channels, struct hb_format *format);
hipChannelFormatDesc format_channels(struct hb_format format);
hipArray_Format format_driver_kind(struct hb_format format);

/* NULL, with a message, for a handle that is not alive. */
struct array *array_from_handle(hipArray_const_t handle);
struct mipmap *mipmap_from_handle(hipMipmappedArray_const_t handle);

hipError_t array_create(struct device *device, struct hb_format format, hipExtent extent, unsigned flags,
                        hipArray_t *out);
hipError_t mipmap_create(struct device *device, struct hb_format format, hipExtent extent, unsigned flags,
                         unsigned levels, hipMipmappedArray_t *out);
/* Destroying either kind waits for the device, whose kernels may be reading it. */
hipError_t array_destroy(struct array *array);
hipError_t mipmap_destroy(struct mipmap *mipmap);
void array_destroy_device(struct device *device);
