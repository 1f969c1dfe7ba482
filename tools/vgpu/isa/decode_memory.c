/* The memory encodings: scalar, LDS, flat and buffer. */
#include "decode.h"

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

/* ---- Cache bits, which every family's become the same flags ---- */

unsigned isa_cache_flags(bool glc, bool slc, bool dlc)
{
    return (glc ? ISA_ACCESS_GLC : 0) | (slc ? ISA_ACCESS_SLC : 0) | (dlc ? ISA_ACCESS_DLC : 0);
}

/* gfx942: sc1 and sc0 number the scope. An atomic needs sc0 to say that it returns, and reaches the whole GPU at least.
 */
static unsigned scope_bit_flags(const struct decoding *decoding, bool sc0, bool nt, bool sc1)
{
    if (decoding->opcode->form == FORM_ATOMIC)
        return isa_cache_flags(sc0, nt, false) | (sc1 ? ISA_ACCESS_SYSTEM_SCOPE : ISA_ACCESS_AGENT_SCOPE);
    if (!sc1)
        return isa_cache_flags(sc0, nt, false);
    return isa_cache_flags(true, nt, false) | (sc0 ? ISA_ACCESS_SYSTEM_SCOPE : ISA_ACCESS_AGENT_SCOPE);
}

unsigned isa_scope_flags(const struct decoding *decoding, unsigned policy)
{
    static const uint8_t scopes[] = {0, 0, ISA_ACCESS_AGENT_SCOPE, ISA_ACCESS_SYSTEM_SCOPE};
    unsigned scope = field(policy, 1, 0);
    unsigned hint = field(policy, 4, 2);

    if (decoding->opcode->form == FORM_ATOMIC)
        return scopes[scope] | isa_cache_flags(bit(hint, 0), bit(hint, 1), false);
    return scopes[scope] | isa_cache_flags(scope > 0, hint == 1, false);
}

/* ---- Data ---- */

unsigned isa_data_bank(const struct decoding *decoding, unsigned accumulation_bit)
{
    return decoding->target->has_accumulation_registers && bit(decoding->bits, accumulation_bit) ? AGPR_BASE : 0;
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

/* A load that goes straight to LDS has no register for its result. */
static void decode_lds_destination(struct decoding *decoding, bool lds_bit)
{
    struct instruction *instruction = decoding->instruction;
    const struct opcode *opcode = decoding->opcode;

    if (!lds_bit && !(opcode->traits & TRAIT_TO_LDS))
        return;
    decoding->invalid |= opcode->form != FORM_LOAD || opcode->size == 8 || (opcode->traits & TRAIT_FORMAT);
    instruction->memory.to_lds = true;
    instruction->result = (struct operand){0};
}

/* ---- Scalar ---- */

static unsigned smem_flags(const struct decoding *decoding)
{
    uint64_t bits = decoding->bits;

    if (decoding->generation >= 12)
        return isa_scope_flags(decoding, field(bits, 24, 21));
    if (decoding->generation == 11)
        return isa_cache_flags(bit(bits, 14), false, bit(bits, 13));
    return isa_cache_flags(bit(bits, 16), false, decoding->generation == 10 && bit(bits, 14));
}

static void decode_smem(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const struct opcode *opcode = decoding->opcode;
    uint64_t bits = decoding->bits;
    unsigned data = field(bits, 12, 6);
    struct operand result = isa_decode_scalar_result(decoding, data, TYPE_U64);

    instruction->memory.flags = ISA_ACCESS_SCALAR | smem_flags(decoding);
    if (opcode->form == FORM_TO_SCALAR) {
        instruction->result = result;
        return;
    }
    decode_data(decoding, FILE_SCALAR, data, result.index, element_words(opcode));
    instruction->sources[MEMORY_BASE] =
        register_operand(FILE_SCALAR, 2 * field(bits, 5, 0), opcode->traits & TRAIT_BUFFER ? 4 : 2);

    bool has_immediate = decoding->generation >= 10 || bit(bits, 17);
    if (has_immediate)
        instruction->immediate = sign_extend(field(bits, 55, 32), decoding->generation >= 12 ? 24 : 21);
    if (decoding->generation >= 10 || bit(bits, 14))
        instruction->sources[MEMORY_OFFSET] = isa_decode_source(decoding, field(bits, 63, 57), TYPE_U32);
    else if (!has_immediate)
        instruction->sources[MEMORY_OFFSET] = isa_decode_source(decoding, field(bits, 38, 32), TYPE_U32);
}

/* ---- LDS ---- */

static void decode_ds(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const struct opcode *opcode = decoding->opcode;
    uint64_t bits = decoding->bits;
    unsigned bank = isa_data_bank(decoding, 25);
    unsigned words = element_words(opcode);
    bool two = opcode->traits & TRAIT_TWO;
    bool global_data_share = bit(bits, decoding->generation >= 10 ? 17 : 16);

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

/* ---- Flat, global and scratch ---- */

struct flat_fields {
    unsigned flags;
    unsigned address;
    unsigned base;
    unsigned data;
    unsigned result;
    int32_t offset;
    bool has_base;
    bool scratch_has_address;
    bool to_lds;
};

static struct flat_fields read_flat_fields(const struct decoding *decoding)
{
    uint64_t bits = decoding->bits;
    unsigned bank = isa_data_bank(decoding, 55);
    bool gfx10 = decoding->generation == 10;
    struct flat_fields fields = {
        .address = field(bits, 39, 32),
        .base = field(bits, 54, 48),
        .data = bank + field(bits, 47, 40),
        .result = bank + field(bits, 63, 56),
        .offset = decoding->instruction->encoding == ENCODING_FLAT ? (int32_t)field(bits, 11, 0)
                                                                   : sign_extend(field(bits, 12, 0), gfx10 ? 12 : 13),
    };

    fields.has_base = fields.base != NO_SCALAR_ADDRESS && !isa_is_null(decoding, fields.base);
    if (decoding->generation == 11) {
        fields.flags = isa_cache_flags(bit(bits, 14), bit(bits, 15), bit(bits, 13));
        fields.scratch_has_address = bit(bits, 55);
    } else if (decoding->target->has_scope_bits) {
        fields.flags = scope_bit_flags(decoding, bit(bits, 16), bit(bits, 17), bit(bits, 25));
        fields.scratch_has_address = bit(bits, 13);
    } else {
        fields.flags = isa_cache_flags(bit(bits, 16), bit(bits, 17), gfx10 && bit(bits, 12));
        fields.scratch_has_address = gfx10 ? fields.base == SGPR_NULL : !fields.has_base;
        fields.to_lds = bit(bits, 13);
    }
    return fields;
}

static struct flat_fields read_gfx12_flat_fields(const struct decoding *decoding)
{
    uint64_t bits = decoding->bits;
    uint32_t last_word = decoding->instruction->words[2];

    return (struct flat_fields){
        .flags = isa_scope_flags(decoding, field(bits, 54, 50)),
        .address = field(last_word, 7, 0),
        .base = field(bits, 6, 0),
        .data = field(bits, 62, 55),
        .result = field(bits, 39, 32),
        .offset = (int32_t)last_word >> 8,
        .has_base = !isa_is_null(decoding, field(bits, 6, 0)),
        .scratch_has_address = bit(bits, 49),
    };
}

static void decode_flat(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    struct flat_fields fields =
        decoding->generation >= 12 ? read_gfx12_flat_fields(decoding) : read_flat_fields(decoding);
    bool scratch = instruction->encoding == ENCODING_SCRATCH;
    bool has_base = fields.has_base && instruction->encoding != ENCODING_FLAT;
    unsigned address_words = scratch ? fields.scratch_has_address : 2 - has_base;

    instruction->memory.flags = fields.flags;
    if (decoding->opcode->form == FORM_CACHE_SCOPE)
        return;
    instruction->immediate = fields.offset;
    if (!(decoding->opcode->traits & TRAIT_BY_LANE))
        instruction->sources[MEMORY_ADDRESS] = register_operand(FILE_VECTOR, fields.address, address_words);
    if (has_base)
        instruction->sources[MEMORY_BASE] = isa_decode_source(decoding, fields.base, scratch ? TYPE_U32 : TYPE_U64);
    decode_data(decoding, FILE_VECTOR, fields.data, fields.result, element_words(decoding->opcode));
    decode_lds_destination(decoding, fields.to_lds);
}

/* ---- Buffers ---- */

struct buffer_fields {
    struct memory_fields memory;
    unsigned address;
    unsigned descriptor;
    unsigned scalar_offset;
    unsigned data;
    int32_t offset;
    bool asks_residency; /* For the status of a partly resident texture. */
};

static struct buffer_fields read_buffer_fields(const struct decoding *decoding)
{
    uint64_t bits = decoding->bits;
    bool typed = decoding->instruction->encoding == ENCODING_MTBUF;
    bool gfx10 = decoding->generation == 10;
    bool gfx11 = decoding->generation == 11;
    bool slc = bit(bits, gfx10 || typed ? 54 : 17);
    struct buffer_fields fields = {
        .memory.has_offset = bit(bits, gfx11 ? 54 : 12),
        .memory.has_index = bit(bits, gfx11 ? 55 : 13),
        .memory.to_lds = !gfx11 && !typed && bit(bits, 16),
        .memory.format = typed ? field(bits, 25, 19) : 0,
        .address = field(bits, 39, 32),
        .descriptor = 4 * field(bits, 52, 48),
        .scalar_offset = field(bits, 63, 56),
        .data = isa_data_bank(decoding, 55) + field(bits, 47, 40),
        .offset = (int32_t)field(bits, 11, 0),
        .asks_residency = gfx11 ? bit(bits, 53) : gfx10 && bit(bits, 55),
    };

    if (gfx11)
        fields.memory.flags = isa_cache_flags(bit(bits, 14), bit(bits, 12), bit(bits, 13));
    else if (decoding->target->has_scope_bits)
        fields.memory.flags = scope_bit_flags(decoding, bit(bits, 14), slc, bit(bits, typed ? 53 : 15));
    else
        fields.memory.flags = isa_cache_flags(bit(bits, 14), slc, gfx10 && bit(bits, 15));
    return fields;
}

static struct buffer_fields read_gfx12_buffer_fields(const struct decoding *decoding)
{
    uint64_t bits = decoding->bits;
    uint32_t last_word = decoding->instruction->words[2];

    return (struct buffer_fields){
        .memory.flags = isa_scope_flags(decoding, field(bits, 54, 50)),
        .memory.has_offset = bit(bits, 62),
        .memory.has_index = bit(bits, 63),
        .memory.format = field(bits, 61, 55),
        .address = field(last_word, 7, 0),
        .descriptor = field(bits, 47, 41),
        .scalar_offset = field(bits, 6, 0),
        .data = field(bits, 39, 32),
        .offset = (int32_t)last_word >> 8,
        .asks_residency = bit(bits, 22),
    };
}

static void decode_buffer(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const struct opcode *opcode = decoding->opcode;
    struct buffer_fields fields =
        decoding->generation >= 12 ? read_gfx12_buffer_fields(decoding) : read_buffer_fields(decoding);

    instruction->memory = fields.memory;
    if (opcode->form == FORM_CACHE_SCOPE)
        return;
    instruction->immediate = fields.offset;
    if (opcode->traits & TRAIT_FORMAT) {
        instruction->memory.components = low_mask(opcode->size);
        instruction->memory.halves = opcode->traits & (TRAIT_LOW_HALF | TRAIT_HIGH_HALF);
    }
    instruction->sources[MEMORY_ADDRESS] =
        register_operand(FILE_VECTOR, fields.address, fields.memory.has_offset + fields.memory.has_index);
    instruction->sources[MEMORY_BASE] = register_operand(FILE_SCALAR, fields.descriptor, 4);
    instruction->sources[MEMORY_OFFSET] = isa_decode_source(decoding, fields.scalar_offset, TYPE_U32);
    decode_data(decoding, FILE_VECTOR, fields.data, fields.data, element_words(opcode));
    decode_lds_destination(decoding, fields.memory.to_lds);
    decoding->invalid |= decoding->has_literal || fields.asks_residency;
}

/* ---- Whole instructions ---- */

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
    case ENCODING_SAMPLE:
        isa_decode_image(decoding);
        break;
    default:
        decode_flat(decoding);
        break;
    }
}
