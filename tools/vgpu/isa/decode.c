/* Finds an instruction's encoding and row, and decodes the operands that all encodings share and the scalar ones. */
#include "decode.h"
#include "wave.h"

#include <stdio.h>

struct encoding_layout {
    uint32_t mask;
    uint32_t match;
    uint8_t encoding;
    uint8_t opcode_high;
    uint8_t opcode_low;
    uint8_t length;
    uint8_t first_generation;
    uint8_t last_generation;
};

/* The first match wins, so longer prefixes come first. */
static const struct encoding_layout layouts[] = {
    {0xfe000000, 0x7e000000, ENCODING_VOP1, 16, 9, 4, 9, 12},
    {0xfe000000, 0x7c000000, ENCODING_VOPC, 24, 17, 4, 9, 12},
    {0x80000000, 0x00000000, ENCODING_VOP2, 30, 25, 4, 9, 12},
    {0xff800000, 0xbe800000, ENCODING_SOP1, 15, 8, 4, 9, 12},
    {0xff800000, 0xbf000000, ENCODING_SOPC, 22, 16, 4, 9, 12},
    {0xff800000, 0xbf800000, ENCODING_SOPP, 22, 16, 4, 9, 12},
    {0xf0000000, 0xb0000000, ENCODING_SOPK, 27, 23, 4, 9, 12},
    {0xc0000000, 0x80000000, ENCODING_SOP2, 29, 23, 4, 9, 12},
    {0xfc000000, 0xc0000000, ENCODING_SMEM, 25, 18, 8, 9, 9},
    {0xfc000000, 0xf4000000, ENCODING_SMEM, 25, 18, 8, 10, 11},
    {0xfc000000, 0xf4000000, ENCODING_SMEM, 18, 13, 8, 12, 12},
    {0xff800000, 0xd3800000, ENCODING_VOP3P, 22, 16, 8, 9, 9},
    {0xff800000, 0xcc000000, ENCODING_VOP3P, 22, 16, 8, 10, 12},
    {0xfc000000, 0xd0000000, ENCODING_VOP3, 25, 16, 8, 9, 9},
    {0xfc000000, 0xd4000000, ENCODING_VOP3, 25, 16, 8, 10, 12},
    {0xfc000000, 0xc8000000, ENCODING_VOPD, 25, 22, 8, 11, 12},
    {0xfc000000, 0xd8000000, ENCODING_DS, 24, 17, 8, 9, 9},
    {0xfc000000, 0xd8000000, ENCODING_DS, 25, 18, 8, 10, 12},
    {0xfc00c000, 0xdc000000, ENCODING_FLAT, 24, 18, 8, 9, 10},
    {0xfc00c000, 0xdc004000, ENCODING_SCRATCH, 24, 18, 8, 9, 10},
    {0xfc00c000, 0xdc008000, ENCODING_GLOBAL, 24, 18, 8, 9, 10},
    {0xfc030000, 0xdc000000, ENCODING_FLAT, 24, 18, 8, 11, 11},
    {0xfc030000, 0xdc010000, ENCODING_SCRATCH, 24, 18, 8, 11, 11},
    {0xfc030000, 0xdc020000, ENCODING_GLOBAL, 24, 18, 8, 11, 11},
    {0xff000000, 0xec000000, ENCODING_FLAT, 21, 14, 12, 12, 12},
    {0xff000000, 0xed000000, ENCODING_SCRATCH, 21, 14, 12, 12, 12},
    {0xff000000, 0xee000000, ENCODING_GLOBAL, 21, 14, 12, 12, 12},
    {0xfc000000, 0xe0000000, ENCODING_MUBUF, 24, 18, 8, 9, 9},
    {0xfc000000, 0xe0000000, ENCODING_MUBUF, 25, 18, 8, 10, 11},
    {0xfc000000, 0xe8000000, ENCODING_MTBUF, 18, 16, 8, 10, 10},
    {0xfc000000, 0xe8000000, ENCODING_MTBUF, 18, 15, 8, 9, 11},
    {0xfc3c0000, 0xc4200000, ENCODING_MTBUF, 17, 14, 12, 12, 12},
    {0xfc000000, 0xc4000000, ENCODING_MUBUF, 21, 14, 12, 12, 12},
    {0xfc000000, 0xf0000000, ENCODING_MIMG, 24, 18, 8, 9, 10},
    {0xfc000000, 0xf0000000, ENCODING_MIMG, 25, 18, 8, 11, 11},
    {0xfc000000, 0xd0000000, ENCODING_MIMG, 21, 14, 12, 12, 12},
    {0xfc000000, 0xe4000000, ENCODING_SAMPLE, 21, 14, 12, 12, 12},
};

const char *isa_encoding_name(enum encoding encoding)
{
    static const char *const names[ENCODING_COUNT] = {
        "none",  "SOP1", "SOP2", "SOPC", "SOPK",    "SOPP",   "SMEM",  "VOP1",  "VOP2", "VOPC",   "VOP3",
        "VOP3P", "VOPD", "DS",   "FLAT", "SCRATCH", "GLOBAL", "MUBUF", "MTBUF", "MIMG", "SAMPLE",
    };
    return names[encoding];
}

/* ---- Operands ---- */

enum operand_number {
    OPERAND_ZERO = 128,
    OPERAND_64 = 192,
    OPERAND_MINUS_16 = 208,
    OPERAND_SHARED_BASE = 235,
    OPERAND_PRIVATE_LIMIT = 238,
    OPERAND_HALF = 240,
    OPERAND_INVERSE_TWO_PI = 248,
    OPERAND_VCCZ = 251,
    OPERAND_EXECZ = 252,
    OPERAND_SCC = 253,
};

static uint64_t float_constant(unsigned number, enum operand_type type)
{
    static const uint16_t halves[] = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118};
    static const double values[] = {0.5, -0.5, 1, -1, 2, -2, 4, -4, 0x1.45f306dc9c882p-3};
    unsigned index = number - OPERAND_HALF;

    if (type == TYPE_F16 || type == TYPE_B16 || type == TYPE_V2F)
        return halves[index];
    if (type == TYPE_BF16 || type == TYPE_V2B)
        return float_bits((float)values[index]) >> 16;
    return type_words(type) == 2 ? double_bits(values[index]) : float_bits((float)values[index]);
}

static uint64_t literal_constant(struct decoding *decoding, enum operand_type type)
{
    uint32_t literal = decoding->instruction->words[decoding->instruction->length / sizeof(uint32_t)];

    decoding->has_literal = true;
    if (type == TYPE_F64)
        return join_words(0, literal);
    return type == TYPE_I64 ? (uint64_t)(int32_t)literal : literal;
}

/* gfx11 exchanged the numbers of M0 and the null register. */
static unsigned scalar_index(const struct decoding *decoding, unsigned number)
{
    return decoding->generation >= 11 && (number == SGPR_M0 || number == SGPR_NULL) ? number ^ 1 : number;
}

bool isa_is_null(const struct decoding *decoding, unsigned scalar_number)
{
    return decoding->generation >= 10 && scalar_index(decoding, scalar_number) == SGPR_NULL;
}

struct operand isa_decode_source(struct decoding *decoding, unsigned number, enum operand_type type)
{
    struct operand operand = register_operand(FILE_CONSTANT, 0, type_words(type));
    operand.type = type;

    if (type == TYPE_NO || isa_is_null(decoding, number))
        return operand;
    if (number >= OPERAND_VGPR) {
        operand.file = FILE_VECTOR;
        operand.index = number - OPERAND_VGPR;
        decoding->invalid |= type == TYPE_MASK;
    } else if (number < OPERAND_ZERO) {
        operand.file = FILE_SCALAR;
        operand.index = scalar_index(decoding, number);
    } else if (number <= OPERAND_64) {
        operand.constant = number - OPERAND_ZERO;
    } else if (number <= OPERAND_MINUS_16) {
        operand.constant = -(uint64_t)(number - OPERAND_64);
    } else if (number >= OPERAND_SHARED_BASE && number <= OPERAND_PRIVATE_LIMIT) {
        operand.file = FILE_SCALAR;
        operand.index = SGPR_APERTURES + 2 * (number - OPERAND_SHARED_BASE);
    } else if (number >= OPERAND_HALF && number <= OPERAND_INVERSE_TWO_PI) {
        operand.constant = float_constant(number, type);
    } else if (number == OPERAND_VCCZ || number == OPERAND_EXECZ) {
        operand.file = FILE_IS_ZERO;
        operand.index = number == OPERAND_VCCZ ? SGPR_VCC : SGPR_EXEC;
    } else if (number == OPERAND_SCC) {
        operand.file = FILE_SCALAR;
        operand.index = SGPR_SCC;
    } else if (number == OPERAND_LITERAL) {
        operand.constant = literal_constant(decoding, type);
    } else {
        decoding->invalid = true;
    }
    return operand;
}

struct operand isa_decode_scalar_result(struct decoding *decoding, unsigned number, enum operand_type type)
{
    unsigned index = scalar_index(decoding, number);
    struct operand operand = register_operand(FILE_SCALAR, index == SGPR_NULL ? SGPR_DISCARD : index, type_words(type));
    operand.type = type;
    decoding->invalid |= type != TYPE_NO && number >= OPERAND_ZERO;
    return operand;
}

/* ---- Scalar encodings ---- */

static void decode_scalar_immediate(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const uint8_t *types = decoding->opcode->source_types;
    uint32_t immediate = field(decoding->bits, 15, 0);
    unsigned first = decoding->opcode->form == FORM_LITERAL ? OPERAND_LITERAL : field(decoding->bits, 22, 16);

    instruction->immediate = sign_extend(immediate, 16);
    instruction->sources[0] = isa_decode_source(decoding, first, types[0]);
    instruction->sources[1] = isa_decode_source(decoding, OPERAND_ZERO, types[1]);
    instruction->sources[1].constant = types[1] == TYPE_I32 ? (uint64_t)instruction->immediate : immediate;
}

static void decode_scalar(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const struct opcode *opcode = decoding->opcode;

    instruction->result = isa_decode_scalar_result(decoding, field(decoding->bits, 22, 16), opcode->result_type);
    if (instruction->encoding == ENCODING_SOPK || instruction->encoding == ENCODING_SOPP) {
        decode_scalar_immediate(decoding);
        return;
    }
    instruction->immediate = (int32_t)field(decoding->bits >> (instruction->encoding == ENCODING_SOP1 ? 0 : 8), 7, 0);
    instruction->sources[0] = isa_decode_source(decoding, field(decoding->bits, 7, 0), opcode->source_types[0]);
    instruction->sources[1] = isa_decode_source(decoding, field(decoding->bits, 15, 8), opcode->source_types[1]);
}

/* ---- Whole instructions ---- */

static void run_unknown(struct wave *wave, const struct instruction *instruction)
{
    char why[32];
    snprintf(why, sizeof(why), "unknown on %s", wave->target->name);
    isa_fault_illegal(wave, instruction, why);
}

static void run_unsupported(struct wave *wave, const struct instruction *instruction)
{
    const char *reason = isa_why_left_out(instruction->opcode);
    char why[112];
    snprintf(why, sizeof(why), "the virtual GPU does not execute it: %s", reason ? reason : "it has no meaning");
    isa_fault_illegal(wave, instruction, why);
}

static void run_invalid(struct wave *wave, const struct instruction *instruction)
{
    isa_fault_illegal(wave, instruction, "an operand or modifier is reserved or not supported");
}

bool isa_is_refused(const struct instruction *instruction)
{
    return instruction->run == run_unknown || instruction->run == run_unsupported || instruction->run == run_invalid;
}

static const struct encoding_layout *find_layout(unsigned generation, uint32_t word)
{
    for (const struct encoding_layout *layout = layouts; layout < layouts + ISA_COUNT(layouts); layout++) {
        if ((word & layout->mask) == layout->match && generation >= layout->first_generation &&
            generation <= layout->last_generation)
            return layout;
    }
    return NULL;
}

static unsigned opcode_number(const struct decoding *decoding, const struct encoding_layout *layout)
{
    unsigned number = field(decoding->bits, layout->opcode_high, layout->opcode_low);

    if (decoding->generation == 10 && layout->encoding == ENCODING_MTBUF)
        return number | bit(decoding->bits, 53) << 3;
    if (decoding->generation == 10 && layout->encoding == ENCODING_MIMG)
        return number | bit(decoding->bits, 0) << 7;
    return number;
}

/* VOP3's numbers also hold every VOPC, VOP2 and VOP1 opcode, each kind in a range of its own. */
static const struct opcode *find_opcode(const struct decoding *decoding, unsigned encoding, unsigned number)
{
    const struct opcode *const *opcodes = decoding->decoder->opcodes;
    const struct opcode *opcode = opcodes[OPCODE_KEY(encoding, number)];
    unsigned first_vop1 = decoding->generation >= 10 ? 0x180 : 0x140;

    if (opcode || encoding != ENCODING_VOP3)
        return opcode;
    if (number < 0x100)
        return opcodes[OPCODE_KEY(ENCODING_VOPC, number)];
    if (number < 0x140)
        return opcodes[OPCODE_KEY(ENCODING_VOP2, number - 0x100)];
    return number < first_vop1 ? NULL : opcodes[OPCODE_KEY(ENCODING_VOP1, number - first_vop1)];
}

void isa_decode(const struct decoder *decoder, struct instruction *instruction, struct instruction *partner)
{
    struct decoding decoding = {
        .decoder = decoder,
        .instruction = instruction,
        .bits = join_words(instruction->words[0], instruction->words[1]),
        .target = decoder->target,
        .generation = decoder->target->generation,
    };
    const struct encoding_layout *layout = find_layout(decoding.generation, instruction->words[0]);

    instruction->run = run_unknown;
    instruction->max_lead = LEAD_OF_OTHERS;
    instruction->length = layout ? layout->length : sizeof(uint32_t);
    if (!layout)
        return;

    unsigned number = opcode_number(&decoding, layout);
    instruction->encoding = layout->encoding;
    instruction->opcode = decoding.opcode = find_opcode(&decoding, layout->encoding, number);
    if (!decoding.opcode) {
        instruction->immediate = (int32_t)number;
        return;
    }

    instruction->run = decoding.opcode->run;
    instruction->parameter = decoding.opcode->parameter;
    if (layout->encoding <= ENCODING_SOPP && decoding.opcode->kernel)
        isa_decode_scalar_float(&decoding);
    else if (layout->encoding <= ENCODING_SOPP)
        decode_scalar(&decoding);
    else if (layout->encoding == ENCODING_VOPD)
        isa_decode_dual(&decoding, partner);
    else if (layout->encoding >= ENCODING_VOP1 && layout->encoding <= ENCODING_VOP3P)
        isa_decode_vector(&decoding);
    else
        isa_decode_memory(&decoding);

    if (decoding.has_literal)
        instruction->length += sizeof(uint32_t);
    if (!instruction->run)
        instruction->run = run_unsupported;
    else if (decoding.invalid)
        instruction->run = run_invalid;
    else if (layout->encoding != ENCODING_VOPD)
        choose_quick_handler(decoder, instruction);
}
