/* The matrix instructions, which give the fields of VOP3P other meanings. */
#include "decode.h"
#include "element.h"

/* As the scaled products' fields CBSZ and BLGP number them. */
static const uint8_t scaled_elements[] = {ELEMENT_FP8, ELEMENT_BF8, ELEMENT_FP6, ELEMENT_BF6, ELEMENT_FP4};

static void decode_mfma_fields(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    struct matrix_fields *fields = &instruction->matrix;
    const struct matrix_shape *shape = &decoding->opcode->matrix;
    uint64_t bits = decoding->bits;
    unsigned cbsz = field(bits, 10, 8);
    unsigned abid = field(bits, 14, 11);
    unsigned blgp = field(bits, 63, 61);

    if (shape->kind == PRODUCT_SPARSE) {
        fields->index_set = cbsz ? 0 : abid;
    } else if (shape->kind == PRODUCT_SCALED) {
        decoding->invalid |= cbsz >= ISA_COUNT(scaled_elements) || blgp >= ISA_COUNT(scaled_elements);
        fields->elements[0] = scaled_elements[cbsz % ISA_COUNT(scaled_elements)];
        fields->elements[1] = scaled_elements[blgp % ISA_COUNT(scaled_elements)];
    } else {
        fields->broadcast_size = cbsz;
        fields->broadcast_block = abid;
        fields->lane_pattern = blgp;
    }

    instruction->clamp = false;
    instruction->result.index += bit(bits, 15) ? AGPR_BASE : 0;
    for (unsigned i = 0; i < (shape->kind == PRODUCT_SPARSE ? 2 : 3); i++) {
        if (instruction->sources[i].file == FILE_VECTOR && bit(bits, i == 2 ? 15 : 59 + i))
            instruction->sources[i].index += AGPR_BASE;
    }
}

static void decode_wmma_fields(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    uint64_t bits = decoding->bits;

    instruction->matrix.index_set = field(bits, 12, 11);
    instruction->matrix.high_half = bit(bits, 13) && element_bits(decoding->opcode->matrix.result) == 16;
    for (unsigned i = 0; i < 3; i++)
        instruction->sources[i].modifiers =
            (bit(bits, 61 + i) ? MODIFIER_NEGATE : 0) | (bit(bits, 8 + i) ? MODIFIER_NEGATE_HIGH : 0);
}

/*
 * Sets how many registers each operand takes, in a wave of the target's usual size. On gfx11 each lane holds all k of a
 * row, and each result has a register to itself.
 */
static void count_registers(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const struct matrix_shape *shape = &decoding->opcode->matrix;
    bool sparse = shape->kind == PRODUCT_SPARSE;
    unsigned lanes = decoding->target->has_wave32 ? 32 : 64;
    unsigned rows = shape->side * shape->blocks;
    unsigned result_bits = decoding->generation == 11 ? 32 : element_bits(shape->result);

    for (unsigned i = 0; i < 2; i++) {
        unsigned bits = rows * (shape->depth >> (sparse && i == 0)) * element_bits(instruction->matrix.elements[i]);
        instruction->sources[i].words = bits / 32 / (decoding->generation == 11 ? shape->side : lanes);
    }
    instruction->result.words = rows * shape->side * result_bits / 32 / lanes;
    instruction->sources[2].words = sparse ? 1 : instruction->result.words;
}

void isa_decode_matrix(struct decoding *decoding)
{
    struct instruction *instruction = decoding->instruction;
    const struct matrix_shape *shape = &decoding->opcode->matrix;
    const struct operand *sources = instruction->sources;

    for (unsigned i = 0; i < 2; i++)
        instruction->matrix.elements[i] = element_on(decoding->target, shape->elements[i]);
    if (decoding->generation == 9)
        decode_mfma_fields(decoding);
    else
        decode_wmma_fields(decoding);
    count_registers(decoding);

    bool constant_addend = sources[2].file == FILE_CONSTANT && shape->kind != PRODUCT_SPARSE;
    decoding->invalid |= sources[0].file != FILE_VECTOR || sources[1].file != FILE_VECTOR ||
                         (sources[2].file != FILE_VECTOR && !constant_addend);
}
