/* The memory encodings: scalar, LDS, flat, buffer and image. */
#include "decode.h"
#include "memory/image.h"

#define NO_SCALAR_ADDRESS 0x7f

static unsigned element_words(const struct opcode *opcode)
{
    if (!(opcode->traits & TRAIT_FORMAT))
        return (opcode->size + 3) / 4;
    return opcode->traits & (TRAIT_LOW_HALF | TRAIT_HIGH_HALF) ? (opcode->size + 1) / 2 : opcode->size;
}

static bool takes_two_values(const struct opcode *opcode)
{
    return (opcode->form == FORM_ATOMIC || opcode->form == FORM_ATOMIC_RETURN) && opcode->parameter >= ATOMIC_CMPSWAP;
}

static unsigned cache_flags(bool glc, bool slc, bool dlc)
{
    return (glc ? ISA_ACCESS_GLC : 0) | (slc ? ISA_ACCESS_SLC : 0) | (dlc ? ISA_ACCESS_DLC : 0);
}

/* gfx90a can move data to and from its accumulation registers. */
static unsigned data_bank(const struct decoding *decoding, unsigned accumulation_bit)
{
    return !decoding->gfx10 && bit(decoding->bits, accumulation_bit) ? AGPR_BASE : 0;
}

static void decode_data(struct decoding *decoding, enum register_file file, unsigned data, unsigned result,
                        unsigned words)
{
    struct instruction *instruction = decoding->instruction;
    enum form form = decoding->opcode->form;

    if (form == FORM_STORE || form == FORM_ATOMIC)
        instruction->sources[MEMORY_DATA] = register_operand(file, data, words << takes_two_values(decoding->opcode));
    if (form == FORM_LOAD || (form == FORM_ATOMIC && (instruction->memory.flags & ISA_ACCESS_GLC)))
        instruction->result = register_operand(file, result, words);
}

static void decode_smem(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const struct opcode *opcode = decoding->opcode;
    uint64_t bits = decoding->bits;
    unsigned data = field(bits, 12, 6);

    instruction->memory.flags = ISA_ACCESS_SCALAR | cache_flags(bit(bits, 16), false, decoding->gfx10 && bit(bits, 14));
    if (opcode->form == FORM_TO_SCALAR) {
        instruction->result = isa_decode_scalar_result(decoding, data, TYPE_U64);
        return;
    }
    decode_data(decoding, FILE_SCALAR, data, data == SGPR_NULL ? SGPR_DISCARD : data, element_words(opcode));
    instruction->sources[MEMORY_BASE] =
        register_operand(FILE_SCALAR, 2 * field(bits, 5, 0), opcode->traits & TRAIT_BUFFER ? 4 : 2);

    bool has_immediate = decoding->gfx10 || bit(bits, 17);
    if (has_immediate)
        instruction->immediate = sign_extend(field(bits, 52, 32), 21);
    if (decoding->gfx10 || bit(bits, 14))
        instruction->sources[MEMORY_OFFSET] = isa_decode_source(decoding, field(bits, 63, 57), TYPE_U32);
    else if (!has_immediate)
        instruction->sources[MEMORY_OFFSET] = isa_decode_source(decoding, field(bits, 38, 32), TYPE_U32);
}

static void decode_ds(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const struct opcode *opcode = decoding->opcode;
    uint64_t bits = decoding->bits;
    unsigned bank = data_bank(decoding, 25);
    unsigned words = element_words(opcode);
    bool two = opcode->traits & TRAIT_TWO;
    bool global_data_share = bit(bits, decoding->gfx10 ? 17 : 16);

    instruction->immediate = (int32_t)field(bits, 15, 0);
    if (opcode->form == FORM_PLAIN) {
        /* Global wave sync, whose value lies in the address field. */
        instruction->sources[MEMORY_DATA] = register_operand(FILE_VECTOR, bank + field(bits, 39, 32), words);
        return;
    }
    decoding->invalid |= global_data_share;
    instruction->memory.flags = opcode->form == FORM_ATOMIC_RETURN ? ISA_ACCESS_GLC : 0;
    if (!(opcode->traits & TRAIT_BY_LANE))
        instruction->sources[MEMORY_ADDRESS] = register_operand(FILE_VECTOR, field(bits, 39, 32), 1);
    if (opcode->form == FORM_LOAD || opcode->form == FORM_ATOMIC_RETURN)
        instruction->result = register_operand(FILE_VECTOR, bank + field(bits, 63, 56), words << two);
    if (opcode->form == FORM_LOAD)
        return;
    instruction->sources[MEMORY_DATA] = register_operand(FILE_VECTOR, bank + field(bits, 47, 40), words);
    if (two || takes_two_values(opcode))
        instruction->sources[MEMORY_SECOND_DATA] = register_operand(FILE_VECTOR, bank + field(bits, 55, 48), words);
}

/* A load that goes straight to LDS has no register for its result. */
static void decode_lds_destination(struct decoding *decoding, bool to_lds)
{
    struct instruction *instruction = decoding->instruction;
    if (!to_lds)
        return;
    decoding->invalid |= decoding->opcode->form != FORM_LOAD || instruction->result.words != 1 ||
                         (decoding->opcode->traits & TRAIT_FORMAT);
    instruction->memory.to_lds = true;
    instruction->result = (struct operand){0};
}

static void decode_flat(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    uint64_t bits = decoding->bits;
    unsigned bank = data_bank(decoding, 55);
    unsigned offset_bits = decoding->gfx10 ? 12 : 13;
    unsigned base = field(bits, 54, 48);
    bool flat = instruction->encoding == ENCODING_FLAT;
    bool has_base = !flat && base != NO_SCALAR_ADDRESS && !(decoding->gfx10 && base == SGPR_NULL);
    unsigned base_words = instruction->encoding == ENCODING_SCRATCH ? 1 : 2;
    unsigned address_words = base_words - has_base;

    if ((decoding->opcode->traits & TRAIT_BY_LANE) ||
        (decoding->gfx10 && instruction->encoding == ENCODING_SCRATCH && base == NO_SCALAR_ADDRESS))
        address_words = 0;
    instruction->memory.flags = cache_flags(bit(bits, 16), bit(bits, 17), decoding->gfx10 && bit(bits, 12));
    instruction->immediate = flat ? (int32_t)field(bits, 11, 0) : sign_extend(field(bits, 12, 0), offset_bits);
    instruction->sources[MEMORY_ADDRESS] = register_operand(FILE_VECTOR, field(bits, 39, 32), address_words);
    instruction->sources[MEMORY_BASE] = register_operand(FILE_SCALAR, base, has_base ? base_words : 0);
    decode_data(decoding, FILE_VECTOR, bank + field(bits, 47, 40), bank + field(bits, 63, 56),
                element_words(decoding->opcode));
    decode_lds_destination(decoding, bit(bits, 13));
}

static void decode_buffer(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    uint64_t bits = decoding->bits;
    bool typed = instruction->encoding == ENCODING_MTBUF;
    unsigned data = data_bank(decoding, 55) + field(bits, 47, 40);

    instruction->immediate = (int32_t)field(bits, 11, 0);
    instruction->memory = (struct memory_fields){
        .flags =
            cache_flags(bit(bits, 14), bit(bits, decoding->gfx10 || typed ? 54 : 17), decoding->gfx10 && bit(bits, 15)),
        .has_offset = bit(bits, 12),
        .has_index = bit(bits, 13),
        .format = typed ? field(bits, 25, 19) : 0,
    };
    if (decoding->opcode->traits & TRAIT_FORMAT) {
        instruction->memory.components = low_mask(decoding->opcode->size);
        instruction->memory.halves = decoding->opcode->traits & (TRAIT_LOW_HALF | TRAIT_HIGH_HALF);
    }
    instruction->sources[MEMORY_ADDRESS] =
        register_operand(FILE_VECTOR, field(bits, 39, 32), bit(bits, 12) + bit(bits, 13));
    instruction->sources[MEMORY_BASE] = register_operand(FILE_SCALAR, 4 * field(bits, 52, 48), 4);
    instruction->sources[MEMORY_OFFSET] = isa_decode_source(decoding, field(bits, 63, 56), TYPE_U32);
    decode_data(decoding, FILE_VECTOR, data, data, element_words(decoding->opcode));
    decode_lds_destination(decoding, !typed && bit(bits, 16));
    /* Bit 55 asks gfx10 for the status of a partly resident texture. */
    decoding->invalid |= decoding->has_literal || (decoding->gfx10 && bit(bits, 55));
}

static void decode_image_data(struct decoding *decoding)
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
    struct operand data = register_operand(FILE_VECTOR, data_bank(decoding, 16) + field(decoding->bits, 47, 40),
                                           memory->halves ? (count + 1) / 2 : count);

    decoding->invalid |= count == 0;
    if (form == FORM_STORE || form == FORM_ATOMIC)
        instruction->sources[MEMORY_DATA] = data;
    if (form != FORM_STORE && (form != FORM_ATOMIC || (memory->flags & ISA_ACCESS_GLC)))
        instruction->result = data;
}

static void decode_image(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    uint64_t bits = decoding->bits;
    bool gfx10 = decoding->gfx10;

    instruction->memory = (struct memory_fields){
        .flags = cache_flags(bit(bits, 13), bit(bits, 25), gfx10 && bit(bits, 7)),
        .components = field(bits, 11, 8),
        .unnormalized = bit(bits, 12),
        .layered = bit(bits, 14),
        .halves = bit(bits, 63),
        .dimension = gfx10 ? field(bits, 5, 3) : 0,
    };
    instruction->length += gfx10 ? field(bits, 2, 1) * sizeof(uint32_t) : 0;
    instruction->sources[MEMORY_ADDRESS] = register_operand(FILE_VECTOR, field(bits, 39, 32), 1);
    instruction->sources[MEMORY_BASE] = register_operand(FILE_SCALAR, 4 * field(bits, 52, 48), 8);
    if (decoding->opcode->form == FORM_SAMPLE)
        instruction->sources[MEMORY_SAMPLER] = register_operand(FILE_SCALAR, 4 * field(bits, 57, 53), 4);
    decode_image_data(decoding);
    /* 16-bit addresses, short descriptors, partly resident textures and multisampling. */
    decoding->invalid |=
        bit(bits, 15) || bit(bits, 17) || (gfx10 && (bit(bits, 16) || bit(bits, 62) || field(bits, 5, 3) > 5));
}

static enum max_lead lead_of(const struct instruction *instruction)
{
    enum form form = instruction->opcode->form;

    if (instruction->encoding == ENCODING_SCRATCH)
        return LEAD_OF_OTHERS;
    if (form == FORM_STORE || form == FORM_ATOMIC || form == FORM_ATOMIC_RETURN)
        return LEAD_OF_WRITE;
    return LEAD_OF_READ;
}

void isa_decode_memory(struct decoding *decoding)
{
    if (decoding->opcode->form == FORM_NO_OPERANDS)
        return;

    decoding->instruction->max_lead = lead_of(decoding->instruction);
    switch (decoding->instruction->encoding) {
    case ENCODING_SMEM:
        decode_smem(decoding);
        break;
    case ENCODING_DS:
        decode_ds(decoding);
        break;
    case ENCODING_MUBUF:
    case ENCODING_MTBUF:
        decode_buffer(decoding);
        break;
    case ENCODING_MIMG:
        decode_image(decoding);
        break;
    default:
        decode_flat(decoding);
        break;
    }
}
