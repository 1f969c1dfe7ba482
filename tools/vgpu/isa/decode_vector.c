/* The vector ALU's encodings. Their many kinds of modifier all become a selection and flags on each operand. */
#include "decode.h"
#include "wave.h"

enum {
    OPERAND_DPP8 = 233,
    OPERAND_DPP8_FETCH_INACTIVE = 234,
    OPERAND_SDWA = 249,
    OPERAND_DPP16 = 250,
};

static bool is_comparison(const struct opcode *opcode)
{
    return opcode->form == FORM_COMPARE || opcode->form == FORM_COMPARE_EXEC;
}

static unsigned float_modifiers(bool negate, bool absolute)
{
    return (negate ? MODIFIER_NEGATE : 0) | (absolute ? MODIFIER_ABSOLUTE : 0);
}

/* gfx10 keeps the high half under every 16-bit result; gfx9 does so only in the opcodes that it added or redefined. */
static bool preserves_high_half(const struct decoding *decoding)
{
    const struct opcode *opcode = decoding->opcode;

    if (decoding->gfx10)
        return true;
    if (opcode->keys[ISA_GFX90A] >> OPCODE_BITS == ENCODING_VOP3)
        return opcode->form != FORM_LEGACY;
    return opcode->form != FORM_PLAIN;
}

static void decode_result(struct decoding *decoding, unsigned number)
{
    const struct opcode *opcode = decoding->opcode;
    struct operand *result = &decoding->instruction->result;

    if (opcode->form == FORM_TO_SCALAR) {
        *result = isa_decode_scalar_result(decoding, number, opcode->result_type);
        return;
    }
    *result = isa_decode_source(decoding, OPERAND_VGPR + number, opcode->result_type);
    if (opcode->form == FORM_TO_AGPR || opcode->form == FORM_AGPR_MOVE)
        result->index += AGPR_BASE;
    if (type_is_16_bit(opcode->result_type) && preserves_high_half(decoding)) {
        result->select = SELECT_WORD_0;
        result->modifiers = MODIFIER_PRESERVE;
    }
}

static void decode_mask_result(struct decoding *decoding, unsigned number)
{
    if (decoding->opcode->form == FORM_COMPARE_EXEC && decoding->gfx10)
        number = SGPR_EXEC;
    decoding->instruction->mask_result = isa_decode_scalar_result(decoding, number, TYPE_MASK);
}

static void decode_sources(struct decoding *decoding, const unsigned numbers[3])
{
    const struct opcode *opcode = decoding->opcode;
    struct operand *sources = decoding->instruction->sources;

    for (unsigned i = 0; i < 3; i++)
        sources[i] = isa_decode_source(decoding, numbers[i], opcode->source_types[i]);
    if (opcode->form == FORM_READS_VCC)
        sources[3] = isa_decode_source(decoding, SGPR_VCC, TYPE_MASK);
    if (opcode->form == FORM_FROM_AGPR || opcode->form == FORM_AGPR_MOVE) {
        decoding->invalid |= sources[0].file != FILE_VECTOR;
        sources[0].index += AGPR_BASE;
    }
}

/* ---- VOP1, VOP2 and VOPC, with SDWA and DPP ---- */

static void decode_sdwa_source(struct decoding *decoding, struct operand *source, unsigned fields)
{
    source->select = field(fields, 2, 0);
    source->modifiers = (bit(fields, 3) ? MODIFIER_SIGN_EXTEND : 0) | float_modifiers(bit(fields, 4), bit(fields, 5));
    decoding->invalid |= source->file != FILE_NONE && (source->select > SELECT_DWORD || source->words > 1);
}

static void decode_sdwa(struct decoding *decoding)
{
    static const uint8_t unused_bits[] = {0, MODIFIER_SIGN_EXTEND, MODIFIER_PRESERVE, 0};
    struct instruction *instruction = decoding->instruction;
    uint64_t bits = decoding->bits;

    decode_sdwa_source(decoding, &instruction->sources[0], field(bits, 55, 48));
    decode_sdwa_source(decoding, &instruction->sources[1], field(bits, 63, 56));
    if (is_comparison(decoding->opcode)) {
        decode_mask_result(decoding, bit(bits, 47) ? field(bits, 46, 40) : SGPR_VCC);
        return;
    }
    instruction->result.select = field(bits, 42, 40);
    instruction->result.modifiers = unused_bits[field(bits, 44, 43)];
    instruction->clamp = bit(bits, 45);
    instruction->output_scale = field(bits, 47, 46);
    decoding->invalid |= instruction->result.select > SELECT_DWORD || instruction->result.words > 1;
}

static bool dpp_control_exists(unsigned control, bool gfx10)
{
    if (control < 0x100 || control == 0x140 || control == 0x141 || control >> 4 == 0x15)
        return true;
    if (control < 0x130)
        return (control & 0xf) != 0;
    if (gfx10)
        return control >> 4 == 0x16;
    return (control < 0x140 && control % 4 == 0) || control == 0x142 || control == 0x143;
}

static void decode_dpp16(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    uint64_t bits = decoding->bits;

    instruction->dpp = (struct dpp){
        .kind = DPP_16,
        .control = field(bits, 48, 40),
        .fetch_inactive = decoding->gfx10 && bit(bits, 50),
        .zero_invalid = bit(bits, 51),
        .bank_mask = field(bits, 59, 56),
        .row_mask = field(bits, 63, 60),
    };
    instruction->sources[0].modifiers = float_modifiers(bit(bits, 52), bit(bits, 53));
    instruction->sources[1].modifiers = float_modifiers(bit(bits, 54), bit(bits, 55));
    decoding->invalid |= !dpp_control_exists(instruction->dpp.control, decoding->gfx10);
}

static void decode_dpp8(struct decoding *decoding, bool fetch_inactive)
{
    decoding->instruction->dpp = (struct dpp){
        .kind = DPP_8,
        .control = field(decoding->bits, 63, 40),
        .fetch_inactive = fetch_inactive,
        .zero_invalid = true,
        .bank_mask = 0xf,
        .row_mask = 0xf,
    };
}

static void decode_short(struct decoding *decoding)
{
    const struct opcode *opcode = decoding->opcode;
    uint64_t bits = decoding->bits;
    unsigned first = field(bits, 8, 0);
    bool sdwa = first == OPERAND_SDWA;
    bool dpp8 = decoding->gfx10 && (first == OPERAND_DPP8 || first == OPERAND_DPP8_FETCH_INACTIVE);
    bool extended = sdwa || dpp8 || first == OPERAND_DPP16;
    unsigned destination = field(bits, 24, 17);
    unsigned numbers[3] = {first, OPERAND_VGPR + field(bits, 16, 9), OPERAND_VGPR + destination};

    if (extended) {
        decoding->instruction->length += sizeof(uint32_t);
        numbers[0] = field(bits, 39, 32) + (sdwa && bit(bits, 55) ? 0 : OPERAND_VGPR);
        numbers[1] -= sdwa && bit(bits, 63) ? OPERAND_VGPR : 0;
    }
    if (opcode->source_types[2] == TYPE_MASK) {
        numbers[2] = SGPR_VCC;
    } else if (opcode->form == FORM_PLUS_K) {
        numbers[2] = OPERAND_LITERAL;
    } else if (opcode->form == FORM_TIMES_K) {
        numbers[2] = numbers[1];
        numbers[1] = OPERAND_LITERAL;
    }

    decode_result(decoding, destination);
    decode_sources(decoding, numbers);
    if (is_comparison(opcode) || opcode->form == FORM_CARRY)
        decode_mask_result(decoding, SGPR_VCC);
    if (sdwa)
        decode_sdwa(decoding);
    else if (dpp8)
        decode_dpp8(decoding, first == OPERAND_DPP8_FETCH_INACTIVE);
    else if (extended)
        decode_dpp16(decoding);
    decoding->invalid |= extended && (decoding->has_literal || !opcode->kernel);
}

/* ---- VOP3 and VOP3P ---- */

static void decode_long_operands(struct decoding *decoding)
{
    uint64_t bits = decoding->bits;
    unsigned numbers[3] = {field(bits, 40, 32), field(bits, 49, 41), field(bits, 58, 50)};

    if (decoding->opcode->form == FORM_ACCUMULATE)
        numbers[2] = OPERAND_VGPR + field(bits, 7, 0);
    decode_result(decoding, field(bits, 7, 0));
    decode_sources(decoding, numbers);
    decoding->instruction->clamp = bit(bits, 15);
    decoding->invalid |= decoding->has_literal && !decoding->gfx10;
}

static void decode_vop3(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const struct opcode *opcode = decoding->opcode;
    uint64_t bits = decoding->bits;
    /* The carry's register lies where the other opcodes have abs and op_sel. */
    uint64_t selections = opcode->form == FORM_CARRY ? 0 : bits;

    decode_long_operands(decoding);
    instruction->output_scale = field(bits, 60, 59);
    for (unsigned i = 0; i < 3; i++) {
        struct operand *source = &instruction->sources[i];
        source->modifiers = float_modifiers(bit(bits, 61 + i), bit(selections, 8 + i));
        if (type_is_16_bit(source->type) && bit(selections, 11 + i))
            source->select = SELECT_WORD_1;
    }
    if (type_is_16_bit(opcode->result_type) && bit(selections, 14)) {
        instruction->result.select = SELECT_WORD_1;
        instruction->result.modifiers = MODIFIER_PRESERVE;
    }

    if (is_comparison(opcode))
        decode_mask_result(decoding, field(bits, 7, 0));
    else if (opcode->form == FORM_CARRY)
        decode_mask_result(decoding, field(bits, 14, 8));
    else if (opcode->form == FORM_PERMUTE)
        instruction->dpp = (struct dpp){.fetch_inactive = bit(bits, 11), .zero_invalid = bit(bits, 12)};
    decoding->invalid |= opcode->form == FORM_TIMES_K || opcode->form == FORM_PLUS_K || opcode->form == FORM_PACKED;
}

static bool selects_high(uint64_t bits, unsigned source)
{
    return bit(bits, source == 2 ? 14 : 59 + source);
}

/* op_sel_hi says whether a source is a half or a float, and neg_hi stands for abs. */
static void decode_mixed_source(struct decoding *decoding, unsigned i)
{
    struct operand *source = &decoding->instruction->sources[i];
    uint64_t bits = decoding->bits;

    if (selects_high(bits, i)) {
        *source = isa_decode_source(decoding, field(bits, 40 + 9 * i, 32 + 9 * i), TYPE_F16);
        source->select = bit(bits, 11 + i) ? SELECT_WORD_1 : SELECT_DWORD;
    }
    source->modifiers = float_modifiers(bit(bits, 61 + i), bit(bits, 8 + i));
}

static void decode_packed_source(struct decoding *decoding, unsigned i)
{
    struct operand *source = &decoding->instruction->sources[i];
    enum form form = decoding->opcode->form;
    uint64_t bits = decoding->bits;
    bool high = form == FORM_PACKED_MOVE ? bit(bits, 11 + i) : selects_high(bits, i);

    source->modifiers = bit(bits, 61 + i) ? MODIFIER_NEGATE : 0;
    if (type_is_16_bit(source->type) || source->type == TYPE_V2F || source->type == TYPE_V2I) {
        source->select = SELECT_WORD_0 + bit(bits, 11 + i);
        source->select_high = SELECT_WORD_0 + high;
    } else if (form == FORM_PACKED || form == FORM_PACKED_MOVE) {
        source->select = SELECT_DWORD + bit(bits, 11 + i);
        source->select_high = SELECT_DWORD + high;
        source->words *= 2;
    } else {
        return;
    }
    source->modifiers |= bit(bits, 8 + i) ? MODIFIER_NEGATE_HIGH : 0;
}

static void decode_vop3p(struct decoding *decoding)
{
    struct operand *result = &decoding->instruction->result;
    enum form form = decoding->opcode->form;

    decode_long_operands(decoding);
    for (unsigned i = 0; i < 3; i++) {
        if (form == FORM_MIX || form == FORM_MIX_HIGH)
            decode_mixed_source(decoding, i);
        else
            decode_packed_source(decoding, i);
    }
    if (form == FORM_MIX_HIGH)
        result->select = SELECT_WORD_1;
    if ((form == FORM_PACKED || form == FORM_PACKED_MOVE) && !type_is_16_bit(result->type))
        result->words = 2;
}

static void decode_matrix(struct decoding *decoding)
{
    static const uint8_t element_bytes[] = {1, 2, 2, 4, 8};
    struct instruction *instruction = decoding->instruction;
    const struct matrix_shape *shape = &decoding->opcode->matrix;
    uint64_t bits = decoding->bits;
    unsigned rows = shape->side * shape->blocks;
    unsigned input_words = rows * shape->depth * element_bytes[shape->element] / (LANES * 4);
    unsigned output_words = rows * shape->side / LANES * type_words(decoding->opcode->result_type);

    decode_long_operands(decoding);
    instruction->clamp = false;
    instruction->result.words = output_words;
    instruction->result.index += bit(bits, 15) ? AGPR_BASE : 0;
    for (unsigned i = 0; i < 3; i++) {
        struct operand *source = &instruction->sources[i];
        source->words = i == 2 ? output_words : input_words;
        if (source->file == FILE_VECTOR)
            source->index += bit(bits, i == 2 ? 15 : 59 + i) ? AGPR_BASE : 0;
        else
            decoding->invalid |= i != 2 || source->file != FILE_CONSTANT;
    }
    instruction->matrix = (struct matrix_fields){field(bits, 10, 8), field(bits, 14, 11), field(bits, 63, 61)};
}

/* ---- Choosing the handler ---- */

static uint32_t mode_bits_of(enum operand_type type)
{
    if (type == TYPE_F32)
        return MODE_ROUND_F32 | MODE_DENORMAL_IN_F32 | MODE_DENORMAL_OUT_F32;
    if (type == TYPE_F64 || type == TYPE_F16)
        return MODE_ROUND_F64 | MODE_DENORMAL_IN_F64 | MODE_DENORMAL_OUT_F64;
    return 0;
}

static bool is_plain(const struct operand *operand)
{
    return operand->file == FILE_NONE ||
           (operand->select == SELECT_DWORD && operand->modifiers == 0 && operand->type != TYPE_F16);
}

/* The short encoding has no op_sel: each half of the result comes from the same half of each source. */
static void select_matching_halves(struct instruction *instruction)
{
    for (unsigned i = 0; i < 3; i++) {
        instruction->sources[i].select = SELECT_WORD_0;
        instruction->sources[i].select_high = SELECT_WORD_1;
    }
}

static void choose_handler(struct decoding *decoding)
{
    const struct lane_backend *backend = decoding->decoder->backend;
    const struct opcode *opcode = decoding->opcode;
    struct instruction *instruction = decoding->instruction;
    bool plain = is_plain(&instruction->result) && !instruction->clamp && !instruction->output_scale &&
                 instruction->dpp.kind == DPP_NONE;

    instruction->kernel = instruction->clamp && opcode->saturating_kernel ? opcode->saturating_kernel : opcode->kernel;
    instruction->mode_bits = MODE_INDEXING | mode_bits_of(opcode->result_type);
    for (unsigned i = 0; i < ISA_COUNT(instruction->sources) && instruction->sources[i].file != FILE_NONE; i++) {
        instruction->source_count++;
        instruction->mode_bits |= mode_bits_of(instruction->sources[i].type);
        plain &= is_plain(&instruction->sources[i]);
    }

    if (opcode->form != FORM_PACKED && opcode->form != FORM_PACKED_MOVE) {
        instruction->run = plain ? backend->run_plain : backend->run_modified;
        return;
    }
    if (instruction->encoding == ENCODING_VOP2)
        select_matching_halves(instruction);
    instruction->run = backend->run_packed;
    decoding->invalid |= instruction->encoding == ENCODING_VOP2 && field(decoding->bits, 8, 0) == OPERAND_SDWA;
    decoding->invalid |= instruction->dpp.kind != DPP_NONE;
}

void isa_decode_vector(struct decoding *decoding)
{
    if (decoding->opcode->form == FORM_MATRIX)
        decode_matrix(decoding);
    else if (decoding->instruction->encoding == ENCODING_VOP3P)
        decode_vop3p(decoding);
    else if (decoding->instruction->encoding == ENCODING_VOP3)
        decode_vop3(decoding);
    else
        decode_short(decoding);

    if (decoding->opcode->kernel)
        choose_handler(decoding);
}
