/* Image loads, stores, atomics and queries. Outside the image, a load reads zeros and a store is dropped. */
#include "image.h"

#define LINEAR_ROW_ALIGNMENT 256
#define GFX12_LINEAR_ROW_ALIGNMENT 128

/* A descriptor's type is 8 more than the number that instructions, from gfx10 on, give the same shape. */
enum image_shape {
    SHAPE_1D,
    SHAPE_2D,
    SHAPE_3D,
    SHAPE_CUBE,
    SHAPE_1D_ARRAY,
    SHAPE_2D_ARRAY,
};

static const uint8_t shape_dimensions[] = {1, 2, 3, 2, 1, 2};

static bool has_third_axis(unsigned shape)
{
    return shape >= SHAPE_3D;
}

static void read_gfx9_fields(const uint32_t *words, struct image *image)
{
    image->format = isa_format_of_pair(field(words[1], 25, 20), field(words[1], 29, 26), field(words[3], 11, 0));
    image->size[0] = field(words[2], 13, 0) + 1;
    image->size[1] = field(words[2], 27, 14) + 1;
    image->size[2] = field(words[4], 12, 0) + 1;
    image->pitch = field(words[4], 28, 13) + 1;
}

static uint32_t aligned_pitch(const struct image *image, unsigned alignment_bytes)
{
    unsigned alignment = alignment_bytes / (image->format.bytes ? image->format.bytes : 1);
    return (image->size[0] + alignment - 1) / alignment * alignment;
}

/* gfx12 moved the format, and widened the sizes. */
static void read_later_fields(const uint32_t *words, unsigned generation, unsigned shape, struct image *image)
{
    unsigned wider = generation >= 12 ? 2 : 0;
    unsigned format = wider ? field(words[1], 24, 17) : field(words[1], generation == 10 ? 28 : 27, 20);
    uint32_t pitch = field(words[4], 13 + wider, 0) + 1;

    image->format = isa_format_of_number(generation, format, field(words[3], 11, 0));
    image->size[0] = field(join_words(words[1], words[2]), 43 + wider, 30) + 1;
    image->size[1] = field(words[2], 27 + wider, 14) + 1;
    image->size[2] = field(words[4], wider ? 13 : 12, 0) + 1;

    /* An image without a third axis may have a pitch of its own in the field for the depth. */
    if (!has_third_axis(shape) && pitch >= image->size[0])
        image->pitch = pitch;
    else
        image->pitch = aligned_pitch(image, wider ? GFX12_LINEAR_ROW_ALIGNMENT : LINEAR_ROW_ALIGNMENT);
}

/* From gfx10 on, instructions say which coordinates they bring; on gfx9 the descriptor does. */
static void assign_coordinates(const struct wave *wave, const struct instruction *instruction, unsigned shape,
                               struct image *image)
{
    bool says = wave->target->generation >= 10;
    unsigned given = says ? instruction->memory.dimension : shape;
    unsigned planar = shape_dimensions[given] > 1 ? 2 : 1;
    bool third = has_third_axis(given) && (says || given == SHAPE_3D || instruction->memory.layered);

    image->coordinates[0] = 0;
    image->coordinates[1] = planar == 2 && image->dimensions > 1 ? 1 : NO_COORDINATE;
    image->coordinates[2] = third && has_third_axis(shape) ? (int)planar : NO_COORDINATE;
    image->coordinate_count = planar + third;
}

bool isa_read_image_descriptor(struct wave *wave, const struct instruction *instruction, struct image *image)
{
    const uint32_t *words = &wave->sgprs[instruction->sources[MEMORY_BASE].index];
    unsigned shape = field(words[3], 31, 28) - 8;
    unsigned generation = wave->target->generation;
    bool tiled = field(words[3], 24, 20) != 0;
    bool has_levels = field(words[3], 19, generation >= 12 ? 15 : 12) != 0;

    if (!active_lanes(wave))
        return false;
    if (shape > SHAPE_2D_ARRAY || shape == SHAPE_CUBE || has_levels) {
        isa_fault_illegal(wave, instruction, "its descriptor is not a 1D, 2D or 3D image or array of one level");
        return false;
    }

    if (generation == 9)
        read_gfx9_fields(words, image);
    else
        read_later_fields(words, generation, shape, image);
    image->base = join_words(words[0], field(words[1], 7, 0)) << 8;
    image->dimensions = shape_dimensions[shape];
    image->size[1] = image->dimensions > 1 ? image->size[1] : 1;
    image->size[2] = has_third_axis(shape) ? image->size[2] : 1;
    if (tiled)
        image->pitch = image->size[0];
    /* gfx12 packs rows more closely, but leaves a layer as large as before. */
    image->slice = generation >= 12 && !tiled ? aligned_pitch(image, LINEAR_ROW_ALIGNMENT) : image->pitch;
    image->slice *= image->size[1];
    assign_coordinates(wave, instruction, shape, image);
    return true;
}

uint32_t isa_image_coordinate(const struct wave *wave, const struct instruction *instruction, unsigned skipped,
                              unsigned position, unsigned lane)
{
    const uint8_t *registers = instruction->memory.addresses + skipped;

    if (instruction->memory.half_coordinates)
        return wave->vgprs[registers[position / 2]][lane] >> 16 * (position % 2) & 0xffff;
    return wave->vgprs[registers[position]][lane];
}

void isa_aim_at_texel(const struct image *image, const uint32_t place[AXES], unsigned lane, struct texels *texels)
{
    if (place[0] >= image->size[0] || place[1] >= image->size[1] || place[2] >= image->size[2])
        return;
    uint64_t row_start = place[2] * image->slice + (uint64_t)place[1] * image->pitch;
    texels->addresses[lane] = image->base + (row_start + place[0]) * image->format.bytes;
    texels->lanes |= 1ULL << lane;
}

static void run_atomic(struct wave *wave, const struct instruction *instruction, const struct texels *texels)
{
    plane spare;
    struct transfer transfer = isa_start_transfer(wave, instruction, &spare);
    unsigned words = instruction->sources[MEMORY_DATA].words >> (transfer.second_data != NULL);

    if (words * sizeof(uint32_t) != texels->format.bytes || words == 0 || words > 2) {
        isa_fault_illegal(wave, instruction, "its data does not have the size of a texel");
        return;
    }
    transfer.size = texels->format.bytes;
    transfer.addresses = texels->addresses;
    if (transfer.second_data)
        transfer.second_data = transfer.data + words;
    isa_transfer_in_range(wave, transfer, texels->lanes);
}

void isa_run_image(struct wave *wave, const struct instruction *instruction)
{
    struct image image;
    if (!isa_read_image_descriptor(wave, instruction, &image))
        return;

    struct texels texels = {.format = image.format};
    bool has_level = instruction->opcode->form != FORM_ATOMIC && instruction->opcode->parameter == IMAGE_LEVEL;
    for (uint64_t lanes = active_lanes(wave); lanes;) {
        unsigned lane = take_lane(&lanes);
        uint32_t place[AXES] = {0};
        for (unsigned axis = 0; axis < AXES; axis++) {
            if (image.coordinates[axis] != NO_COORDINATE)
                place[axis] = isa_image_coordinate(wave, instruction, 0, image.coordinates[axis], lane);
        }
        if (!has_level || isa_image_coordinate(wave, instruction, 0, image.coordinate_count, lane) == 0)
            isa_aim_at_texel(&image, place, lane, &texels);
    }
    if (instruction->opcode->form == FORM_ATOMIC)
        run_atomic(wave, instruction, &texels);
    else
        isa_transfer_texels(wave, instruction, &texels);
}

/* Width, height, depth or layers, and the count of levels. */
void isa_run_image_query(struct wave *wave, const struct instruction *instruction)
{
    struct image image;
    plane components[COMPONENTS];
    if (!isa_read_image_descriptor(wave, instruction, &image))
        return;

    for (unsigned component = 0; component < COMPONENTS; component++) {
        for (unsigned lane = 0; lane < LANES; lane++)
            components[component][lane] = component < AXES ? image.size[component] : 1;
    }
    isa_deliver_components(wave, instruction, &(struct format){.number = NUMBER_UINT}, components);
}
