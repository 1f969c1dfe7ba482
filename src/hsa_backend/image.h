/* The descriptors, built by ROCr, through which kernels sample and store. Every image is laid out in rows. */
#pragma once

#include "hsa_backend/agent.h"

enum {
    HB_IMAGE_WORDS = 12,
    HB_SAMPLER_WORDS = 8,
    HB_IMAGE_ALIGNMENT = 256, /* of an image, and of each row of a plain one */
};

enum hb_geometry {
    HB_IMAGE_BUFFER,
    HB_IMAGE_1D,
    HB_IMAGE_2D,
    HB_IMAGE_3D,
    HB_IMAGE_1D_LAYERED,
    HB_IMAGE_2D_LAYERED,
};

enum hb_channel {
    HB_CHANNEL_SIGNED,
    HB_CHANNEL_UNSIGNED,
    HB_CHANNEL_FLOAT,
};

struct hb_format {
    enum hb_channel kind;
    unsigned channels; /* 1, 2 or 4 */
    unsigned bytes;    /* of each: 1, 2 or 4 */
    bool normalized;   /* integers of 1 or 2 bytes are read as fractions */
    bool srgb;
};

static inline size_t format_size(struct hb_format format)
{
    return (size_t)format.channels * format.bytes;
}

struct hb_image {
    enum hb_geometry geometry;
    struct hb_format format;
    size_t width, height, depth; /* each at least 1; `depth` counts layers too */
    size_t pitch;                /* in bytes */
    size_t slice;                /* likewise, of an array */
    void *address;
};

enum hb_addressing {
    HB_ADDRESS_WRAP,
    HB_ADDRESS_CLAMP,
    HB_ADDRESS_MIRROR,
    HB_ADDRESS_BORDER,
};

struct hb_sampler {
    enum hb_addressing addressing[3];
    bool linear;
    bool normalized;
};

/* Sets the pitch and the slice that the GPU takes an array of this shape to have. */
void hb_image_lay_out(const struct hb_agent *agent, struct hb_image *image);
/* Whether a descriptor can hold the pitch of this 2D image. If not, says why. */
bool hb_image_check_pitch(const struct hb_agent *agent, const struct hb_image *image);
/* The bytes that the GPU may touch, which can be more than its rows. */
enum hb_status hb_image_size(const struct hb_agent *agent, const struct hb_image *image, size_t *size);
enum hb_status hb_image_describe(const struct hb_agent *agent, const struct hb_image *image,
                                 uint32_t words[HB_IMAGE_WORDS]);
enum hb_status hb_sampler_describe(const struct hb_agent *agent, const struct hb_sampler *sampler,
                                   uint32_t words[HB_SAMPLER_WORDS]);
