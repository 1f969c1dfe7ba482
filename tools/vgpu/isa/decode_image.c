/* Decodes the image instructions, whose fields lie differently in each generation. */
#include "decode.h"
#include "memory/image.h"

#define LAST_SINGLE_SAMPLED_DIMENSION 5

struct image_fields {
    struct memory_fields memory;
    unsigned data;
    unsigned descriptor;
    unsigned sampler;
    unsigned named_addresses; /* The rest lie in the registers after the last that is named. */
    bool unsupported;         /* Short descriptors, and partly resident textures. */
};

/* Takes the names of `count` more address registers from the bytes after the instruction's second word. */
static void name_addresses(const struct decoding *decoding, struct image_fields *fields, unsigned count)
{
    const uint8_t *names = (const uint8_t *)&decoding->instruction->words[2];
    for (unsigned i = 0; i < count && fields->named_addresses < MAX_IMAGE_ADDRESSES; i++)
        fields->memory.addresses[fields->named_addresses++] = names[i];
}

static struct image_fields read_gfx9_or_gfx10_fields(struct decoding *decoding)
{
    uint64_t bits = decoding->bits;
    bool gfx10 = decoding->generation == 10;
    unsigned more_words = gfx10 ? field(bits, 2, 1) : 0;
    struct image_fields fields = {
        .memory.flags = isa_cache_flags(bit(bits, 13), bit(bits, 25), gfx10 && bit(bits, 7)),
        .memory.components = field(bits, 11, 8),
        .memory.unnormalized = bit(bits, 12),
        .memory.layered = bit(bits, 14),
        .memory.half_coordinates = bit(bits, gfx10 ? 62 : 15),
        .memory.halves = bit(bits, 63),
        .memory.dimension = gfx10 ? field(bits, 5, 3) : 0,
        .memory.addresses = {field(bits, 39, 32)},
        .data = isa_data_bank(decoding, 16) + field(bits, 47, 40),
        .descriptor = 4 * field(bits, 52, 48),
        .sampler = 4 * field(bits, 57, 53),
        .named_addresses = 1,
        .unsupported = bit(bits, 17) || (gfx10 && field(bits, 16, 15)),
    };

    decoding->instruction->length += more_words * sizeof(uint32_t);
    name_addresses(decoding, &fields, more_words * sizeof(uint32_t));
    return fields;
}

static struct image_fields read_gfx11_fields(struct decoding *decoding)
{
    uint64_t bits = decoding->bits;
    unsigned more_bytes = bit(bits, 0) * sizeof(uint32_t);
    struct image_fields fields = {
        .memory.flags = isa_cache_flags(bit(bits, 14), bit(bits, 12), bit(bits, 13)),
        .memory.components = field(bits, 11, 8),
        .memory.unnormalized = bit(bits, 7),
        .memory.half_coordinates = bit(bits, 16),
        .memory.halves = bit(bits, 17),
        .memory.dimension = field(bits, 4, 2),
        .memory.addresses = {field(bits, 39, 32)},
        .data = field(bits, 47, 40),
        .descriptor = 4 * field(bits, 52, 48),
        .sampler = 4 * field(bits, 62, 58),
        .named_addresses = 1,
        .unsupported = bit(bits, 15) || field(bits, 54, 53),
    };

    decoding->instruction->length += more_bytes;
    name_addresses(decoding, &fields, more_bytes);
    return fields;
}

static struct image_fields read_gfx12_fields(const struct decoding *decoding)
{
    uint64_t bits = decoding->bits;
    bool samples = decoding->instruction->encoding == ENCODING_SAMPLE;
    struct image_fields fields = {
        .memory.flags = isa_scope_flags(decoding, field(bits, 54, 50)),
        .memory.components = field(bits, 25, 22),
        .memory.unnormalized = samples && bit(bits, 13),
        .memory.half_coordinates = bit(bits, 6),
        .memory.halves = bit(bits, 5),
        .memory.dimension = field(bits, 2, 0),
        .data = field(bits, 39, 32),
        .descriptor = field(bits, 47, 41),
        .sampler = field(bits, 61, 55),
        .unsupported = bit(bits, 4) || (samples ? bit(bits, 3) || bit(bits, 40) : bit(bits, 55)),
    };

    name_addresses(decoding, &fields, sizeof(uint32_t));
    return fields;
}

static void decode_image_data(struct decoding *decoding, unsigned first_register)
{
    struct instruction *instruction = decoding->instruction;
    struct memory_fields *memory = &instruction->memory;
    enum form form = decoding->opcode->form;

    if (form == FORM_SAMPLE && decoding->opcode->parameter == IMAGE_GATHER) {
        decoding->invalid |= __builtin_popcount(memory->components) != 1;
        memory->gathered = __builtin_ctz(memory->components | 8);
        memory->components = 0xf;
    }
    unsigned count = __builtin_popcount(memory->components);
    struct operand data = register_operand(FILE_VECTOR, first_register, memory->halves ? (count + 1) / 2 : count);

    decoding->invalid |= count == 0;
    if (form == FORM_STORE || form == FORM_ATOMIC)
        instruction->sources[MEMORY_DATA] = data;
    if (form != FORM_STORE && (form != FORM_ATOMIC || (memory->flags & ISA_ACCESS_GLC)))
        instruction->result = data;
}

void isa_decode_image(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    struct image_fields fields;

    if (decoding->generation >= 12)
        fields = read_gfx12_fields(decoding);
    else if (decoding->generation == 11)
        fields = read_gfx11_fields(decoding);
    else
        fields = read_gfx9_or_gfx10_fields(decoding);
    for (unsigned i = fields.named_addresses; i < MAX_IMAGE_ADDRESSES; i++)
        fields.memory.addresses[i] = fields.memory.addresses[i - 1] + 1;

    instruction->memory = fields.memory;
    instruction->sources[MEMORY_ADDRESS] = register_operand(FILE_VECTOR, fields.memory.addresses[0], 1);
    instruction->sources[MEMORY_BASE] = register_operand(FILE_SCALAR, fields.descriptor, 8);
    if (decoding->opcode->form == FORM_SAMPLE)
        instruction->sources[MEMORY_SAMPLER] = register_operand(FILE_SCALAR, fields.sampler, 4);
    decode_image_data(decoding, fields.data);
    decoding->invalid |= fields.unsupported || fields.memory.dimension > LAST_SINGLE_SAMPLED_DIMENSION;
}
