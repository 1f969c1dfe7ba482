/* Finds an instruction's encoding and row, and decodes the operands that all encodings share and the scalar ones. */
#include "decode.h"
#include "wave.h"

#include <stdlib.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

struct encoding_layout {
    uint32_t mask;
    uint32_t match;
    uint8_t encoding;
    uint8_t opcode_high;
    uint8_t opcode_low;
    uint8_t length;
    uint8_t targets;
};

enum {
    GFX9 = 1 << ISA_GFX90A,
    GFX10 = 1 << ISA_GFX1030,
};

/* The first match wins, so longer prefixes come first. */
static const struct encoding_layout layouts[] = {
    {0xfe000000, 0x7e000000, ENCODING_VOP1, 16, 9, 4, GFX9 | GFX10},
    {0xfe000000, 0x7c000000, ENCODING_VOPC, 24, 17, 4, GFX9 | GFX10},
    {0x80000000, 0x00000000, ENCODING_VOP2, 30, 25, 4, GFX9 | GFX10},
    {0xff800000, 0xbe800000, ENCODING_SOP1, 15, 8, 4, GFX9 | GFX10},
    {0xff800000, 0xbf000000, ENCODING_SOPC, 22, 16, 4, GFX9 | GFX10},
    {0xff800000, 0xbf800000, ENCODING_SOPP, 22, 16, 4, GFX9 | GFX10},
    {0xf0000000, 0xb0000000, ENCODING_SOPK, 27, 23, 4, GFX9 | GFX10},
    {0xc0000000, 0x80000000, ENCODING_SOP2, 29, 23, 4, GFX9 | GFX10},
    {0xfc000000, 0xc0000000, ENCODING_SMEM, 25, 18, 8, GFX9},
    {0xfc000000, 0xf4000000, ENCODING_SMEM, 25, 18, 8, GFX10},
    {0xff800000, 0xd3800000, ENCODING_VOP3P, 22, 16, 8, GFX9},
    {0xff800000, 0xcc000000, ENCODING_VOP3P, 22, 16, 8, GFX10},
    {0xfc000000, 0xd0000000, ENCODING_VOP3, 25, 16, 8, GFX9},
    {0xfc000000, 0xd4000000, ENCODING_VOP3, 25, 16, 8, GFX10},
    {0xfc000000, 0xd8000000, ENCODING_DS, 24, 17, 8, GFX9},
    {0xfc000000, 0xd8000000, ENCODING_DS, 25, 18, 8, GFX10},
    {0xfc00c000, 0xdc000000, ENCODING_FLAT, 24, 18, 8, GFX9 | GFX10},
    {0xfc00c000, 0xdc004000, ENCODING_SCRATCH, 24, 18, 8, GFX9 | GFX10},
    {0xfc00c000, 0xdc008000, ENCODING_GLOBAL, 24, 18, 8, GFX9 | GFX10},
    {0xfc000000, 0xe0000000, ENCODING_MUBUF, 24, 18, 8, GFX9},
    {0xfc000000, 0xe0000000, ENCODING_MUBUF, 25, 18, 8, GFX10},
    {0xfc000000, 0xe8000000, ENCODING_MTBUF, 18, 15, 8, GFX9},
    {0xfc000000, 0xe8000000, ENCODING_MTBUF, 18, 16, 8, GFX10},
    {0xfc000000, 0xf0000000, ENCODING_MIMG, 24, 18, 8, GFX9 | GFX10},
};

const char *isa_encoding_name(enum encoding encoding)
{
    static const char *const names[ENCODING_COUNT] = {
        "none", "SOP1",  "SOP2", "SOPC", "SOPK",    "SOPP",   "SMEM",  "VOP1",  "VOP2", "VOPC",
        "VOP3", "VOP3P", "DS",   "FLAT", "SCRATCH", "GLOBAL", "MUBUF", "MTBUF", "MIMG",
    };
    return names[encoding];
}

/* ---- Back ends and their tables ---- */

static const struct lane_backend *best_backend(void)
{
#if defined(__x86_64__)
    unsigned leaf[4];
    bool has_f16c = __get_cpuid(1, &leaf[0], &leaf[1], &leaf[2], &leaf[3]) && (leaf[2] & bit_F16C);

    __builtin_cpu_init();
    if (has_f16c && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &isa_backend_avx2;
#endif
    return &isa_backend_portable;
}

struct decoder *isa_decoder_create(enum isa_target target, bool may_use_avx2)
{
    struct decoder *decoder = calloc(1, sizeof(*decoder));
    if (!decoder)
        return NULL;
    decoder->target = target;
    decoder->backend = may_use_avx2 ? best_backend() : &isa_backend_portable;

    const struct opcode_table *tables[] = {
        &isa_scalar_opcodes,
        &isa_control_opcodes,
        &isa_cross_lane_opcodes,
        &isa_memory_opcodes,
        decoder->backend->vector_opcodes,
        decoder->backend->matrix_opcodes,
    };
    for (size_t i = 0; i < ISA_COUNT(tables); i++) {
        for (const struct opcode *row = tables[i]->rows; row < tables[i]->rows + tables[i]->count; row++) {
            if (row->keys[target] != ABSENT)
                decoder->opcodes[row->keys[target]] = row;
        }
    }
    return decoder;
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

struct operand isa_decode_source(struct decoding *decoding, unsigned number, enum operand_type type)
{
    struct operand operand = register_operand(FILE_CONSTANT, 0, type_words(type));
    operand.type = type;

    if (type == TYPE_NO || (number == SGPR_NULL && decoding->gfx10))
        return operand;
    if (number >= OPERAND_VGPR) {
        operand.file = FILE_VECTOR;
        operand.index = number - OPERAND_VGPR;
        decoding->invalid |= type == TYPE_MASK;
    } else if (number < OPERAND_ZERO) {
        operand.file = FILE_SCALAR;
        operand.index = number;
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
    struct operand operand =
        register_operand(FILE_SCALAR, number == SGPR_NULL ? SGPR_DISCARD : number, type_words(type));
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
    instruction->immediate = (int32_t)field(decoding->bits, 15, 8);
    instruction->sources[0] = isa_decode_source(decoding, field(decoding->bits, 7, 0), opcode->source_types[0]);
    instruction->sources[1] = isa_decode_source(decoding, field(decoding->bits, 15, 8), opcode->source_types[1]);
}

/* ---- Whole instructions ---- */

static void run_unknown(struct wave *wave, const struct instruction *instruction)
{
    isa_fault_illegal(wave, instruction, wave->target == ISA_GFX90A ? "unknown on gfx90a" : "unknown on gfx1030");
}

static void run_unsupported(struct wave *wave, const struct instruction *instruction)
{
    isa_fault_illegal(wave, instruction, "the virtual GPU does not execute it");
}

static void run_invalid(struct wave *wave, const struct instruction *instruction)
{
    isa_fault_illegal(wave, instruction, "an operand or modifier is reserved or not supported");
}

bool isa_is_refused(const struct instruction *instruction)
{
    return instruction->run == run_unknown || instruction->run == run_unsupported || instruction->run == run_invalid;
}

static const struct encoding_layout *find_layout(enum isa_target target, uint32_t word)
{
    for (const struct encoding_layout *layout = layouts; layout < layouts + ISA_COUNT(layouts); layout++) {
        if ((word & layout->mask) == layout->match && bit(layout->targets, target))
            return layout;
    }
    return NULL;
}

static unsigned opcode_number(const struct decoding *decoding, const struct encoding_layout *layout)
{
    unsigned number = field(decoding->bits, layout->opcode_high, layout->opcode_low);

    if (decoding->gfx10 && layout->encoding == ENCODING_MTBUF)
        return number | bit(decoding->bits, 53) << 3;
    if (decoding->gfx10 && layout->encoding == ENCODING_MIMG)
        return number | bit(decoding->bits, 0) << 7;
    return number;
}

/* VOP3's numbers also hold every VOPC, VOP2 and VOP1 opcode, each kind in a range of its own. */
static const struct opcode *find_opcode(const struct decoding *decoding, unsigned encoding, unsigned number)
{
    const struct opcode *const *opcodes = decoding->decoder->opcodes;
    const struct opcode *opcode = opcodes[encoding << OPCODE_BITS | number];
    unsigned first_vop1 = decoding->gfx10 ? 0x180 : 0x140;

    if (opcode || encoding != ENCODING_VOP3)
        return opcode;
    if (number < 0x100)
        return opcodes[VOPC((int)number)];
    if (number < 0x140)
        return opcodes[VOP2((int)number - 0x100)];
    return opcodes[VOP1((int)number - (int)first_vop1)];
}

void isa_decode(const struct decoder *decoder, struct instruction *instruction)
{
    struct decoding decoding = {
        .decoder = decoder,
        .instruction = instruction,
        .bits = join_words(instruction->words[0], instruction->words[1]),
        .gfx10 = decoder->target == ISA_GFX1030,
    };
    const struct encoding_layout *layout = find_layout(decoder->target, instruction->words[0]);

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
    if (layout->encoding <= ENCODING_SOPP)
        decode_scalar(&decoding);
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
}
