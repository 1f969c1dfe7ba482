#include "hsa_backend/image.h"

#include <hsa/hsa_ext_image.h>
#include <string.h>

#include "hsa_backend/rocr.h"
#include "util/log.h"

/* In the fourth word of a descriptor. Those of a volume and of layers differ in nothing else. */
enum {
    TYPE_SHIFT = 28,
    TYPE_3D = 10
};

static hsa_ext_image_format_t format_of(struct hb_format format)
{
    /* By kind, by bytes / 2, and by whether it is normalized. */
    static const hsa_ext_image_channel_type_t types[3][3][2] = {
        [HB_CHANNEL_SIGNED] = {{HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT8, HSA_EXT_IMAGE_CHANNEL_TYPE_SNORM_INT8},
                               {HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT16, HSA_EXT_IMAGE_CHANNEL_TYPE_SNORM_INT16},
                               {HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT32, HSA_EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT32}},
        [HB_CHANNEL_UNSIGNED] = {{HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8, HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8},
                                 {HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT16, HSA_EXT_IMAGE_CHANNEL_TYPE_UNORM_INT16},
                                 {HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32,
                                  HSA_EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32}},
        [HB_CHANNEL_FLOAT] = {[1] = {HSA_EXT_IMAGE_CHANNEL_TYPE_HALF_FLOAT, HSA_EXT_IMAGE_CHANNEL_TYPE_HALF_FLOAT},
                              {HSA_EXT_IMAGE_CHANNEL_TYPE_FLOAT, HSA_EXT_IMAGE_CHANNEL_TYPE_FLOAT}},
    };
    static const hsa_ext_image_channel_order_t orders[] = {
        HSA_EXT_IMAGE_CHANNEL_ORDER_R, HSA_EXT_IMAGE_CHANNEL_ORDER_RG, HSA_EXT_IMAGE_CHANNEL_ORDER_RGBA};
    return (hsa_ext_image_format_t){types[format.kind][format.bytes / 2][format.normalized],
                                    format.srgb ? HSA_EXT_IMAGE_CHANNEL_ORDER_SRGBA : orders[format.channels / 2]};
}

struct layout {
    hsa_ext_image_descriptor_t descriptor;
    size_t pitch, slice;
};

static bool passes_for_layers(const struct hb_agent *agent, const struct hb_image *image)
{
    return image->geometry == HB_IMAGE_3D && agent->quirks.volumes_as_layers;
}

static struct layout layout_of(const struct hb_agent *agent, const struct hb_image *image)
{
    static const hsa_ext_image_geometry_t geometries[] = {
        HSA_EXT_IMAGE_GEOMETRY_1DB, HSA_EXT_IMAGE_GEOMETRY_1D,  HSA_EXT_IMAGE_GEOMETRY_2D,
        HSA_EXT_IMAGE_GEOMETRY_3D,  HSA_EXT_IMAGE_GEOMETRY_1DA, HSA_EXT_IMAGE_GEOMETRY_2DA,
    };
    enum hb_geometry geometry = passes_for_layers(agent, image) ? HB_IMAGE_2D_LAYERED : image->geometry;
    /* HSA says that a 1D image has a height of 0, but ROCr needs the 1 that AMD's runtime gives it. */
    return (struct layout){
        .descriptor = {geometries[geometry], image->width, image->height, geometry == HB_IMAGE_3D ? image->depth : 0,
                       geometry >= HB_IMAGE_1D_LAYERED ? image->depth : 0, format_of(image->format)},
        /*
         * ROCr's layout library refuses any other, or asserts: even for one row, and for volumes whose rows the GPU
         * takes to be closer. No descriptor holds the pitch of those.
         */
        .pitch = align_up(image->pitch, HB_IMAGE_ALIGNMENT),
        .slice = geometry >= HB_IMAGE_3D ? image->slice : 0,
    };
}

static enum hb_status check(hsa_status_t status, const char *action)
{
    enum hb_status result = rocr_check(status, action);
    return result == HB_FAILED ? HB_INVALID : result;
}

void hb_image_lay_out(const struct hb_agent *agent, struct hb_image *image)
{
    size_t row = image->width * format_size(image->format);
    image->pitch =
        align_up(row, image->geometry >= HB_IMAGE_3D ? agent->quirks.volume_row_alignment : HB_IMAGE_ALIGNMENT);
    image->slice = align_up(row, HB_IMAGE_ALIGNMENT) * image->height;
}

bool hb_image_check_pitch(const struct hb_agent *agent, const struct hb_image *image)
{
    size_t least = align_up(image->width * format_size(image->format), HB_IMAGE_ALIGNMENT);
    size_t most = max_u64(agent->quirks.max_image_pitch * format_size(image->format), least);
    if (image->pitch > most)
        log_error("on %s, a texture of this width and format has a pitch of at most %zu bytes, not %zu",
                  agent->info.processor, most, image->pitch);
    return image->pitch <= most;
}

enum hb_status hb_image_size(const struct hb_agent *agent, const struct hb_image *image, size_t *size)
{
    struct layout layout = layout_of(agent, image);
    hsa_ext_image_data_info_t info = {0};
    hsa_status_t status =
        hsa_ext_image_data_get_info_with_layout(rocr_agent(agent), &layout.descriptor, HSA_ACCESS_PERMISSION_RW,
                                                HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR, layout.pitch, layout.slice, &info);
    *size = max_u64(info.size, image->slice * image->depth);
    return check(status, "lay an image out");
}

/* A handle is the address of the descriptor, since kernels of OpenCL and HSA take it as that. */
enum hb_status hb_image_describe(const struct hb_agent *agent, const struct hb_image *image,
                                 uint32_t words[HB_IMAGE_WORDS])
{
    struct layout layout = layout_of(agent, image);
    hsa_ext_image_t handle;
    enum hb_status status =
        check(hsa_ext_image_create_with_layout(rocr_agent(agent), &layout.descriptor, image->address,
                                               image->format.srgb ? HSA_ACCESS_PERMISSION_RO : HSA_ACCESS_PERMISSION_RW,
                                               HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR, layout.pitch, layout.slice, &handle),
              "describe an image");
    if (status != HB_OK)
        return status;
    memcpy(words, (const void *)handle.handle, HB_IMAGE_WORDS * sizeof(*words));
    hsa_ext_image_destroy(rocr_agent(agent), handle);
    if (passes_for_layers(agent, image))
        words[3] = (words[3] & ~(0xfU << TYPE_SHIFT)) | (uint32_t)TYPE_3D << TYPE_SHIFT;
    return HB_OK;
}

enum hb_status hb_sampler_describe(const struct hb_agent *agent, const struct hb_sampler *sampler,
                                   uint32_t words[HB_SAMPLER_WORDS])
{
    static const hsa_ext_sampler_addressing_mode_t modes[] = {
        HSA_EXT_SAMPLER_ADDRESSING_MODE_REPEAT, HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE,
        HSA_EXT_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT, HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_BORDER};

    /* Old ROCr gives all axes one mode. On every family, those are three fields of 3 bits at the start of the first
     * word. */
    for (unsigned axis = 0; axis < 3; axis++) {
        if (axis && sampler->addressing[axis] == sampler->addressing[0])
            continue;
        hsa_ext_sampler_descriptor_t wanted = {
            sampler->normalized ? HSA_EXT_SAMPLER_COORDINATE_MODE_NORMALIZED
                                : HSA_EXT_SAMPLER_COORDINATE_MODE_UNNORMALIZED,
            sampler->linear ? HSA_EXT_SAMPLER_FILTER_MODE_LINEAR : HSA_EXT_SAMPLER_FILTER_MODE_NEAREST,
            modes[sampler->addressing[axis]],
        };
        hsa_ext_sampler_t handle;
        enum hb_status status =
            check(hsa_ext_sampler_create(rocr_agent(agent), &wanted, &handle), "describe a sampler");
        if (status != HB_OK)
            return status;
        const uint32_t *made = (const uint32_t *)handle.handle;
        uint32_t field = 7U << 3 * axis;
        if (axis == 0)
            memcpy(words, made, HB_SAMPLER_WORDS * sizeof(*words));
        words[0] = (words[0] & ~field) | (made[0] & field);
        hsa_ext_sampler_destroy(rocr_agent(agent), handle);
    }
    return HB_OK;
}
