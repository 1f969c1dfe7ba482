/* Sampling: coordinates to texels, the addressing modes, and nearest or linear filtering. */
#include "../half.h"
#include "image.h"

#include <math.h>

/* The chip rounds a coordinate to this many steps of a texel. The device library's nearest filter relies on it. */
#define SUBTEXELS 256
#define BORDER UINT32_MAX

enum addressing {
    ADDRESS_WRAP,
    ADDRESS_MIRROR,
    ADDRESS_CLAMP,
    ADDRESS_MIRROR_ONCE,
    ADDRESS_BORDER = 6,
    ADDRESS_MIRROR_ONCE_BORDER,
};

struct sampler {
    enum addressing addressing[AXES];
    bool linear[AXES];
    bool unnormalized;
};

/* Along one axis: the texel at or before a lane's coordinate and the next, and how far toward the next it lies. */
struct span {
    uint32_t texels[2];
    float fraction;
};

static bool read_sampler(struct wave *wave, const struct instruction *instruction, const struct image *image,
                         struct sampler *sampler)
{
    const uint32_t *words = &wave->sgprs[instruction->sources[MEMORY_SAMPLER].index];
    bool linear = bit(words[2], 20);
    unsigned depth_filter = field(words[2], 25, 24);
    /* Transparent black is the only border that ROCr offers. */
    bool supported = field(words[3], 31, 30) == 0;

    sampler->unnormalized = instruction->memory.unnormalized || bit(words[0], 15);
    for (unsigned axis = 0; axis < AXES; axis++) {
        sampler->addressing[axis] = field(words[0], 3 * axis + 2, 3 * axis);
        sampler->linear[axis] = axis == 2 && depth_filter ? depth_filter == 2 : linear;
        sampler->linear[axis] &= !format_is_integer(&image->format);
        sampler->linear[axis] |= instruction->opcode->parameter == IMAGE_GATHER;
        sampler->linear[axis] &= axis < image->dimensions;
        supported &= sampler->addressing[axis] <= ADDRESS_MIRROR_ONCE || sampler->addressing[axis] >= ADDRESS_BORDER;
    }
    if (!supported)
        isa_fault_illegal(wave, instruction, "its sampler has a border that the virtual GPU lacks");
    return supported;
}

static uint32_t address_texel(int64_t index, int64_t size, enum addressing addressing)
{
    if (addressing == ADDRESS_WRAP)
        return (index % size + size) % size;
    if (addressing % 2 && index < 0)
        index = -1 - index;
    if (addressing == ADDRESS_MIRROR)
        return index / size % 2 ? size - 1 - index % size : index % size;
    if (index >= 0 && index < size)
        return index;
    if (addressing >= ADDRESS_BORDER)
        return BORDER;
    return index < 0 ? 0 : size - 1;
}

static struct span span_of(const struct image *image, const struct sampler *sampler, unsigned axis, double coordinate)
{
    uint32_t size = image->size[axis];

    coordinate = isnan(coordinate) ? 0 : fmin(fmax(coordinate, -0x1p30), 0x1p30);
    if (axis >= image->dimensions)
        return (struct span){.texels = {address_texel((int64_t)roundeven(coordinate), size, ADDRESS_CLAMP)}};

    double position = roundeven(coordinate * (sampler->unnormalized ? 1 : size) * SUBTEXELS) / SUBTEXELS;
    position -= sampler->linear[axis] ? 0.5 : 0;
    int64_t index = (int64_t)floor(position);
    return (struct span){
        .texels = {address_texel(index, size, sampler->addressing[axis]),
                   address_texel(index + 1, size, sampler->addressing[axis])},
        .fraction = sampler->linear[axis] ? (float)(position - floor(position)) : 0,
    };
}

static unsigned words_before_coordinates(enum image_variant variant, unsigned dimensions)
{
    if (variant == IMAGE_HALF_GRADIENTS)
        return 2 * ((dimensions + 1) / 2);
    return variant == IMAGE_GRADIENTS ? 2 * dimensions : variant == IMAGE_BIAS;
}

static void find_spans(const struct wave *wave, const struct instruction *instruction, const struct image *image,
                       const struct sampler *sampler, struct span spans[LANES][AXES])
{
    unsigned skipped = words_before_coordinates(instruction->opcode->parameter, image->dimensions);

    for (unsigned axis = 0; axis < AXES; axis++) {
        for (unsigned lane = 0; lane < wave->lane_count; lane++) {
            spans[lane][axis] = (struct span){0};
            if (image->coordinates[axis] == NO_COORDINATE)
                continue;
            uint32_t bits = isa_image_coordinate(wave, instruction, skipped, image->coordinates[axis], lane);
            float coordinate = instruction->memory.half_coordinates ? half_to_float(bits) : as_float(bits);
            spans[lane][axis] = span_of(image, sampler, axis, coordinate);
        }
    }
}

/* Bit N of `corner` picks the further texel along axis N. A texel that counts for nothing is not read. */
static void aim_at_corner(const struct wave *wave, const struct image *image, struct span spans[LANES][AXES],
                          unsigned corner, float *weights, struct texels *texels)
{
    texels->lanes = 0;
    for (uint64_t lanes = active_lanes(wave); lanes;) {
        unsigned lane = take_lane(&lanes);
        uint32_t place[AXES];
        float weight = 1;

        for (unsigned axis = 0; axis < AXES; axis++) {
            const struct span *span = &spans[lane][axis];
            place[axis] = span->texels[bit(corner, axis)];
            weight *= bit(corner, axis) ? span->fraction : 1 - span->fraction;
        }
        if (weights)
            weights[lane] = weight;
        if (!weights || weight != 0)
            isa_aim_at_texel(image, place, lane, texels);
    }
}

static bool blend(struct wave *wave, const struct instruction *instruction, const struct image *image,
                  struct span spans[LANES][AXES], unsigned blended_axes, plane *result)
{
    struct texels texels = {.format = image->format};
    double sums[COMPONENTS][LANES] = {0};
    float weights[LANES];

    for (unsigned corner = 0; corner < 1U << AXES; corner++) {
        if (corner & ~blended_axes)
            continue;
        aim_at_corner(wave, image, spans, corner, weights, &texels);
        if (!isa_read_texels(wave, instruction, &texels, result))
            return false;
        for (uint64_t lanes = blended_axes ? active_lanes(wave) : 0; lanes;) {
            unsigned lane = take_lane(&lanes);
            for (unsigned component = 0; component < COMPONENTS; component++) {
                sums[component][lane] += (double)weights[lane] * as_float(result[component][lane]);
                result[component][lane] = float_bits((float)sums[component][lane]);
            }
        }
    }
    return true;
}

static bool gather(struct wave *wave, const struct instruction *instruction, const struct image *image,
                   struct span spans[LANES][AXES], plane *result)
{
    /* Counterclockwise from the lower left. */
    static const uint8_t corners[COMPONENTS] = {2, 3, 1, 0};
    struct texels texels = {.format = image->format};
    plane components[COMPONENTS] = {0};

    for (unsigned i = 0; i < COMPONENTS; i++) {
        aim_at_corner(wave, image, spans, corners[i], NULL, &texels);
        if (!isa_read_texels(wave, instruction, &texels, components))
            return false;
        memcpy(result[i], components[instruction->memory.gathered], sizeof(plane));
    }
    return true;
}

/* An image has one level, so a level of detail, a bias or gradients change nothing. */
void isa_run_sample(struct wave *wave, const struct instruction *instruction)
{
    struct image image;
    struct sampler sampler;
    struct span spans[LANES][AXES];
    plane result[COMPONENTS];

    if (!isa_read_image_descriptor(wave, instruction, &image) || !read_sampler(wave, instruction, &image, &sampler))
        return;
    find_spans(wave, instruction, &image, &sampler, spans);

    unsigned blended_axes = sampler.linear[0] | sampler.linear[1] << 1 | sampler.linear[2] << 2;
    if (instruction->opcode->parameter == IMAGE_GATHER ? gather(wave, instruction, &image, spans, result)
                                                       : blend(wave, instruction, &image, spans, blended_axes, result))
        isa_deliver_components(wave, instruction, &image.format, result);
}
