/* The vector ALU's encodings. Their many kinds of modifier all become a selection and flags on each operand. */
#include "cross_lane.h"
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

/*
 * From gfx10 on, every 16-bit result keeps the register's other half. On gfx9 only the opcodes that gfx9 added or
 * redefined do.
 */
static bool preserves_high_half(const struct decoding *decoding)
{
    const struct opcode *opcode = decoding->opcode;

    if (decoding->generation >= 10)
        return true;
    if (opcode->encoding == ENCODING_VOP3)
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
    if (decoding->opcode->form == FORM_COMPARE_EXEC && decoding->generation >= 10)
        number = SGPR_EXEC;
    decoding->instruction->mask_result = isa_decode_scalar_result(decoding, number, TYPE_MASK);
}

static void decode_sources(struct decoding *decoding, const unsigned numbers[3])
{
    const struct opcode *opcode = decoding->opcode;
    struct operand *sources = decoding->instruction->sources;

    for (unsigned i = 0; i < 3; i++)
        sources[i] = isa_decode_source(decoding, numbers[i], opcode->source_types[i]);
    if (opcode->form == FORM_READS_VCC) {
        sources[3] = isa_decode_source(decoding, SGPR_VCC, TYPE_MASK);
        /* No mode flushes the inputs of v_div_fmas. A register without the type of a float is read as it is. */
        for (unsigned i = 0; i < 3; i++) {
            if (sources[i].file != FILE_CONSTANT)
                sources[i].type = sources[i].words == 2 ? TYPE_U64 : TYPE_U32;
        }
    }
    if (opcode->form == FORM_FROM_AGPR || opcode->form == FORM_AGPR_MOVE) {
        decoding->invalid |= sources[0].file != FILE_VECTOR;
        sources[0].index += AGPR_BASE;
    }
}

/* The encodings of two sources imply the third: the destination, which `numbers` holds already, or VCC or a literal. */
static void imply_third_source(const struct opcode *opcode, unsigned numbers[3])
{
    if (opcode->source_types[2] == TYPE_MASK) {
        numbers[2] = SGPR_VCC;
    } else if (opcode->form == FORM_PLUS_K) {
        numbers[2] = OPERAND_LITERAL;
    } else if (opcode->form == FORM_TIMES_K) {
        numbers[2] = numbers[1];
        numbers[1] = OPERAND_LITERAL;
    }
}

/* ---- SDWA and DPP, which a special first source announces and one more word describes ---- */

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

static bool dpp_control_exists(unsigned control, bool rdna)
{
    if (control < 0x100 || control == 0x140 || control == 0x141 || control >> 4 == 0x15)
        return true;
    if (control < 0x130)
        return (control & 0xf) != 0;
    if (rdna)
        return control >> 4 == 0x16;
    return (control < 0x140 && control % 4 == 0) || control == 0x142 || control == 0x143;
}

static bool announces_dpp(const struct decoding *decoding, unsigned first)
{
    return first == OPERAND_DPP16 ||
           (decoding->generation >= 10 && (first == OPERAND_DPP8 || first == OPERAND_DPP8_FETCH_INACTIVE));
}

/* Returns the number of the true first source. */
static unsigned decode_dpp(struct decoding *decoding, unsigned announced)
{
    struct instruction *instruction = decoding->instruction;
    uint32_t word = instruction->words[instruction->length / sizeof(uint32_t)];

    instruction->length += sizeof(uint32_t);
    if (announced == OPERAND_DPP16) {
        instruction->dpp = (struct dpp){
            .kind = DPP_16,
            .control = field(word, 16, 8),
            .fetch_inactive = decoding->generation >= 10 && bit(word, 18),
            .zero_invalid = bit(word, 19),
            .bank_mask = field(word, 27, 24),
            .row_mask = field(word, 31, 28),
        };
        isa_prepare_dpp();
        decoding->invalid |= !dpp_control_exists(instruction->dpp.control, decoding->generation >= 10);
    } else {
        instruction->dpp = (struct dpp){
            .kind = DPP_8,
            .control = field(word, 31, 8),
            .fetch_inactive = announced == OPERAND_DPP8_FETCH_INACTIVE,
            .zero_invalid = true,
            .bank_mask = 0xf,
            .row_mask = 0xf,
        };
    }
    return OPERAND_VGPR + field(word, 7, 0);
}

static void check_extension(struct decoding *decoding)
{
    decoding->invalid |= decoding->has_literal || (!decoding->opcode->kernel && decoding->opcode->form != FORM_CONVERT);
}

/* ---- VOP1, VOP2 and VOPC ---- */

/* From gfx11 on, the top bit of a 16-bit operand's register number chooses the high half of the register below. */
static void decode_register_half(struct operand *operand)
{
    if (operand->file == FILE_VECTOR && type_is_16_bit(operand->type) && bit(operand->index, 7)) {
        operand->index -= 128;
        operand->select = SELECT_WORD_1;
    }
}

static void decode_short(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const struct opcode *opcode = decoding->opcode;
    uint64_t bits = decoding->bits;
    unsigned first = field(bits, 8, 0);
    bool sdwa = first == OPERAND_SDWA && decoding->generation <= 10;
    unsigned destination = field(bits, 24, 17);
    unsigned numbers[3] = {first, OPERAND_VGPR + field(bits, 16, 9), OPERAND_VGPR + destination};

    if (sdwa) {
        instruction->length += sizeof(uint32_t);
        numbers[0] = field(bits, 39, 32) + (bit(bits, 55) ? 0 : OPERAND_VGPR);
        numbers[1] -= bit(bits, 63) ? OPERAND_VGPR : 0;
    } else if (announces_dpp(decoding, first)) {
        numbers[0] = decode_dpp(decoding, first);
    }
    imply_third_source(opcode, numbers);
    decode_result(decoding, destination);
    decode_sources(decoding, numbers);
    if (is_comparison(opcode) || opcode->form == FORM_CARRY)
        decode_mask_result(decoding, SGPR_VCC);

    if (decoding->generation >= 11 && opcode->form != FORM_PACKED) {
        decode_register_half(&instruction->result);
        for (unsigned i = 0; i < 3; i++)
            decode_register_half(&instruction->sources[i]);
    }
    if (sdwa)
        decode_sdwa(decoding);
    for (unsigned i = 0; i < 2 && first == OPERAND_DPP16; i++)
        instruction->sources[i].modifiers = float_modifiers(bit(bits, 52 + 2 * i), bit(bits, 53 + 2 * i));
    if (sdwa || instruction->dpp.kind != DPP_NONE)
        check_extension(decoding);
}

/* ---- VOP3 and VOP3P ---- */

static void decode_long_operands(struct decoding *decoding)
{
    uint64_t bits = decoding->bits;
    unsigned numbers[3] = {field(bits, 40, 32), field(bits, 49, 41), field(bits, 58, 50)};
    bool dpp = decoding->generation >= 11 && announces_dpp(decoding, numbers[0]);

    if (dpp)
        numbers[0] = decode_dpp(decoding, numbers[0]);
    if (decoding->opcode->form == FORM_ACCUMULATE)
        numbers[2] = OPERAND_VGPR + field(bits, 7, 0);
    decode_result(decoding, field(bits, 7, 0));
    decode_sources(decoding, numbers);
    decoding->instruction->clamp = bit(bits, 15);
    decoding->invalid |= decoding->has_literal && decoding->generation == 9;
    if (dpp)
        check_extension(decoding);
}

static void decode_truth_table(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    uint64_t bits = decoding->bits;

    instruction->parameter = field(bits, 60, 59) << 6 | field(bits, 10, 8) << 3 | field(bits, 63, 61);
    instruction->output_scale = 0;
    for (unsigned i = 0; i < 3; i++)
        instruction->sources[i].modifiers = 0;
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
        if (opcode->form == FORM_ACCUMULATE)
            instruction->sources[2].select = SELECT_WORD_1;
    }

    if (opcode->form == FORM_TRUTH_TABLE)
        decode_truth_table(decoding);
    else if (is_comparison(opcode))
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
        if (source->file == FILE_CONSTANT)
            *source = isa_decode_source(decoding, field(bits, 40 + 9 * i, 32 + 9 * i), TYPE_F16);
        source->type = TYPE_F16;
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
    if (type_is_16_bit(source->type) || type_is_pair(source->type)) {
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
    struct instruction *instruction = decoding->instruction;
    struct operand *result = &instruction->result;
    enum form form = decoding->opcode->form;
    uint64_t bits = decoding->bits;

    decode_long_operands(decoding);
    if (form == FORM_MATRIX) {
        isa_decode_matrix(decoding);
        return;
    }
    if (form == FORM_SIGNS) {
        instruction->parameter = field(bits, 62, 61);
        return;
    }
    for (unsigned i = 0; i < 3; i++) {
        if (form == FORM_MIX || form == FORM_MIX_HIGH)
            decode_mixed_source(decoding, i);
        else if (form == FORM_SCALES)
            instruction->sources[i].select = SELECT_BYTE_0 + bit(bits, 11 + i) + 2 * selects_high(bits, i);
        else
            decode_packed_source(decoding, i);
    }
    if (form == FORM_MIX_HIGH)
        result->select = SELECT_WORD_1;
    if ((form == FORM_PACKED || form == FORM_PACKED_MOVE) && !type_is_16_bit(result->type))
        result->words = 2;
}

static void decode_operands(struct decoding *decoding)
{
    if (decoding->instruction->encoding == ENCODING_VOP3P)
        decode_vop3p(decoding);
    else if (decoding->instruction->encoding == ENCODING_VOP3)
        decode_vop3(decoding);
    else
        decode_short(decoding);
}

/* ---- Conversions ---- */

/* The type that gives an operand of `count` such elements the right constants and halves. */
static enum operand_type type_of_elements(enum element element, unsigned count)
{
    if (element == ELEMENT_F16)
        return count == 1 ? TYPE_B16 : TYPE_V2F;
    if (element == ELEMENT_BF16)
        return count == 1 ? TYPE_BF16 : TYPE_V2B;
    return element_bits(element) * count == 16 ? TYPE_U16 : TYPE_U32;
}

/* Where a source or result is a byte, two bits of op_sel say which. gfx12 reads a source's two the other way round. */
static void select_bytes(struct decoding *decoding, unsigned source_bits, unsigned result_bits)
{
    struct instruction *instruction = decoding->instruction;
    uint64_t bits = decoding->bits;

    if (source_bits == 8)
        instruction->sources[0].select =
            decoding->generation >= 12 ? 2U * bit(bits, 11) + bit(bits, 12) : field(bits, 12, 11);
    if (result_bits == 8)
        instruction->result.select = field(bits, 14, 13);
}

static void decode_conversion(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    struct opcode typed = *decoding->opcode;
    const struct conversion *conversion = &typed.conversion;
    unsigned sources = conversion->traits & CONVERT_TWO_SOURCES ? 2 : 1;
    unsigned source_bits = element_bits(conversion->from) * conversion->count / sources;
    unsigned result_bits = element_bits(conversion->to) * conversion->count;

    typed.result_type = type_of_elements(conversion->to, conversion->count);
    for (unsigned i = 0; i < 1U + __builtin_popcount(conversion->traits); i++)
        typed.source_types[i] =
            i < sources ? type_of_elements(conversion->from, conversion->count / sources) : TYPE_U32;
    decoding->opcode = &typed;
    decode_operands(decoding);
    decoding->opcode = instruction->opcode;

    for (unsigned i = 0; i < sources; i++) {
        instruction->sources[i].words = (source_bits + 31) / 32;
        decoding->invalid |= source_bits > 64 && instruction->sources[i].file == FILE_SCALAR;
    }
    instruction->result.words = (result_bits + 31) / 32;
    if (result_bits >= 32)
        instruction->result.select = SELECT_DWORD;
    if (instruction->encoding == ENCODING_VOP3)
        select_bytes(decoding, source_bits, result_bits);
    decoding->invalid |= instruction->output_scale != 0;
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
static void select_matching_halves(struct decoding *decoding)
{
    for (unsigned i = 0; i < 3; i++) {
        struct operand *source = &decoding->instruction->sources[i];
        /* From gfx11 on, an inline constant stands for both halves. */
        bool repeated = decoding->generation >= 11 && source->file == FILE_CONSTANT && !decoding->has_literal;

        source->select = SELECT_WORD_0;
        source->select_high = repeated ? SELECT_WORD_0 : SELECT_WORD_1;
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

    if (instruction->encoding <= ENCODING_SOPP || opcode->form == FORM_TO_SCALAR) {
        instruction->run = backend->run_on_scalars;
        return;
    }
    if (opcode->form != FORM_PACKED && opcode->form != FORM_PACKED_MOVE) {
        instruction->run = plain ? backend->run_plain : backend->run_modified;
        return;
    }
    if (instruction->encoding == ENCODING_VOP2)
        select_matching_halves(decoding);
    instruction->run = backend->run_packed;
    decoding->invalid |= instruction->encoding == ENCODING_VOP2 && field(decoding->bits, 8, 0) == OPERAND_SDWA;
    decoding->invalid |= instruction->dpp.kind != DPP_NONE;
}

void isa_decode_vector(struct decoding *decoding)
{
    if (decoding->opcode->form == FORM_CONVERT)
        decode_conversion(decoding);
    else
        decode_operands(decoding);
    if (decoding->opcode->kernel)
        choose_handler(decoding);
}

/* ---- Other encodings of the vector meanings ---- */

void isa_decode_scalar_float(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    uint64_t bits = decoding->bits;
    unsigned numbers[3] = {field(bits, 7, 0), field(bits, 15, 8), field(bits, 22, 16)};

    instruction->result = isa_decode_scalar_result(decoding, numbers[2], decoding->opcode->result_type);
    imply_third_source(decoding->opcode, numbers);
    decode_sources(decoding, numbers);
    if (decoding->opcode->form == FORM_HIGH_SOURCE)
        instruction->sources[0].select = SELECT_WORD_1;
    choose_handler(decoding);
}

/* `sources` has the operation's two fields of that name, at the bottom. */
static void decode_one_of_dual(struct decoding *decoding, unsigned destination, uint32_t sources)
{
    unsigned numbers[3] = {field(sources, 8, 0), OPERAND_VGPR + field(sources, 16, 9), OPERAND_VGPR + destination};

    imply_third_source(decoding->opcode, numbers);
    decode_result(decoding, destination);
    decode_sources(decoding, numbers);
    choose_handler(decoding);
    choose_quick_handler(decoding->decoder, decoding->instruction);
}

/* One destination is even and the other odd, so the second lacks its lowest bit. */
void isa_decode_dual(struct decoding *decoding, struct instruction *partner)
{
    struct instruction *instruction = decoding->instruction;
    uint64_t bits = decoding->bits;
    struct decoding second = *decoding;

    memcpy(partner, instruction, sizeof(*partner));
    second.instruction = partner;
    second.opcode = partner->opcode = decoding->decoder->opcodes[OPCODE_KEY(ENCODING_VOPD, field(bits, 21, 17))];
    decode_one_of_dual(decoding, field(bits, 63, 56), instruction->words[0]);
    if (second.opcode) {
        decode_one_of_dual(&second, field(bits, 55, 49) << 1 | !bit(bits, 56), instruction->words[1]);
        instruction->partner = partner;
    }
    decoding->has_literal |= second.has_literal;
    decoding->invalid |= !second.opcode || second.invalid;
    instruction->run_first = instruction->run;
    instruction->run = decoding->decoder->backend->run_dual;
}
