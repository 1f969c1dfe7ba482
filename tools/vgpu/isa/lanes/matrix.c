/*
 * MFMA: D = A * B + C for one or more blocks of side x side results, spread over a wave's registers and lanes.
 *
 * A lane holds a run of consecutive k for one row of A or column of B. Lanes count rows, then blocks, then runs. The
 * lanes of a result register count columns, then hold `64 / side` different rows or blocks.
 */
#include "halves.h"

#include <math.h>

#define MAX_RUN 4

struct factors {
    plane a[MAX_RUN];
    plane b[MAX_RUN];
} PLANE_ALIGNED;

struct result_place {
    unsigned block;
    unsigned row;
};

/* Gives each k of a run a plane of its own, as floats or 32-bit integers. */
ISA_INLINE void unpack_narrow(plane *to, plane *from, enum element element, unsigned run, bool flushes)
{
    for (unsigned k = 0; k < run; k++) {
        const uint32_t *words = from[k / 2];
        unsigned shift = 16 * (k % 2);

        if (element == ELEMENT_I8) {
            for_each_lane(2)
                to[k][lane] = sign_extend(from[0][lane] >> 8 * k, 8);
        } else if (element == ELEMENT_BF16) {
            for_each_lane(2)
                to[k][lane] = flushes ? flush_float_bits(words[lane] >> shift << 16) : words[lane] >> shift << 16;
        } else {
            for_each_lane(2)
                to[k][lane] = flushes ? flush_half(words[lane] >> shift) : words[lane] >> shift;
            widen_halves(to[k], to[k], 2);
        }
    }
}

ISA_INLINE void unpack(plane *to, plane *from, enum element element, unsigned run, bool flushes)
{
    if (element_bits(element) < 32) {
        unpack_narrow(to, from, element, run, flushes);
        return;
    }
    for (size_t word = 0; word < element_bits(element) / 32; word++) {
        for_each_chunk(LANES)
            CHUNK_AT(to[word] + first) = READ_CHUNK(from[word] + first);
    }
}

void PER_BACKEND(isa_apply_lane_pattern)(uint32_t *values, unsigned pattern)
{
    plane old;
    memcpy(old, values, sizeof(old));
    for (unsigned lane = 0; lane < LANES; lane++) {
        if (pattern < 3)
            values[lane] = old[lane % 32 + 32 * (pattern - 1)];
        else
            values[lane] = old[pattern == 3 ? (lane + 16) % LANES : lane % 16 + 16 * (pattern - 4)];
    }
}

ISA_INLINE struct result_place place_of(struct matrix_shape shape, unsigned item, unsigned lane_group)
{
    unsigned groups = LANES / shape.side;
    unsigned items_per_block = shape.side / groups;

    if (shape.elements[0] == ELEMENT_F64 && shape.side == 4)
        return (struct result_place){lane_group % 4, lane_group / 4};
    if (shape.elements[0] == ELEMENT_F64)
        return (struct result_place){0, item * groups + lane_group};
    if (shape.side == 4)
        return (struct result_place){lane_group, item};
    return (struct result_place){item / items_per_block,
                                 item % 4 + 4 * (lane_group + groups * (item % items_per_block / 4))};
}

/* Adds one row of products to `side` lanes of the result. Sums are taken in the order of k, each one fused. */
ISA_INLINE void accumulate_row(uint32_t *restrict sums, const struct factors *factors, struct matrix_shape shape,
                               size_t a_lane, size_t b_lane)
{
    size_t run_stride = (size_t)shape.side * shape.blocks;
    size_t run = shape.depth * run_stride / LANES;

    for (size_t start = 0; start < LANES; start += run_stride) {
        for (size_t k = 0; k < run; k++) {
            const uint32_t *a = &factors->a[k][start + a_lane];
            const uint32_t *b = &factors->b[k][start + b_lane];
            INDEPENDENT_LANES
            for (size_t j = 0; j < shape.side; j++) {
                if (shape.elements[0] == ELEMENT_I8) {
                    sums[j] += *a * b[j];
                } else if (shape.elements[0] != ELEMENT_F64) {
                    sums[j] = float_bits(fmaf(as_float(*a), as_float(b[j]), as_float(sums[j])));
                } else {
                    uint64_t sum = double_bits(fma(as_double(join_words(a[0], a[LANES])),
                                                   as_double(join_words(b[j], b[LANES + j])),
                                                   as_double(join_words(sums[j], sums[LANES + j]))));
                    sums[j] = (uint32_t)sum;
                    sums[LANES + j] = (uint32_t)(sum >> 32);
                }
            }
        }
    }
}

static void negate_doubles(plane *registers, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        for_each_lane(2)
            registers[2 * i + 1][lane] ^= 0x80000000U;
    }
}

static bool negates(const struct wave *wave, const struct instruction *instruction)
{
    return instruction->opcode->matrix.elements[0] == ELEMENT_F64 && wave->target->matrix_negates_doubles;
}

/* Applies the field BLGP. */
static void adjust_factors(const struct wave *wave, const struct instruction *instruction, struct factors *factors,
                           unsigned run)
{
    for (unsigned k = 0; k < run && instruction->opcode->matrix.elements[0] != ELEMENT_F64; k++)
        PER_BACKEND(isa_apply_lane_pattern)(factors->b[k], instruction->matrix.lane_pattern);
    if (negates(wave, instruction)) {
        negate_doubles(factors->a, bit(instruction->matrix.lane_pattern, 0));
        negate_doubles(factors->b, bit(instruction->matrix.lane_pattern, 1));
    }
}

/* Copies C to D, unless they are the same registers. */
static void start_sums(struct wave *wave, const struct instruction *instruction)
{
    const struct operand *addend = &instruction->sources[2];
    bool is_wide = instruction->opcode->matrix.elements[0] == ELEMENT_F64;
    plane *result = &wave->vgprs[instruction->result.index];

    if (addend->file == FILE_CONSTANT) {
        for (unsigned word = 0; word < addend->words; word++)
            fill_lanes(result[word], addend->constant >> (is_wide ? 32 * (word % 2) : 0), 2);
    } else if (addend->index != instruction->result.index) {
        memmove(result, wave->vgprs[addend->index], addend->words * sizeof(plane));
    }
    if (negates(wave, instruction) && bit(instruction->matrix.lane_pattern, 2))
        negate_doubles(result, addend->words / 2);
}

/* Matrix instructions ignore EXEC. */
ISA_INLINE void multiply(struct wave *wave, const struct instruction *instruction, struct matrix_shape shape)
{
    unsigned item_words = shape.elements[0] == ELEMENT_F64 ? 2 : 1;
    unsigned items = shape.side * shape.side * shape.blocks / LANES;
    unsigned shared =
        shape.elements[0] == ELEMENT_F64 ? 0 : low_mask(instruction->matrix.broadcast_size) & (shape.blocks - 1);
    unsigned run = shape.depth * shape.side * shape.blocks / LANES;
    bool flushes = wave->target->matrix_flushes_halves;
    const struct operand *addend = &instruction->sources[2];
    struct factors factors;

    unpack(factors.a, &wave->vgprs[instruction->sources[0].index], shape.elements[0], run, flushes);
    unpack(factors.b, &wave->vgprs[instruction->sources[1].index], shape.elements[0], run, flushes);
    if (instruction->matrix.lane_pattern) {
        /* While no other function has seen `factors`, the compiler may keep B in registers. */
        struct factors adjusted = factors;
        adjust_factors(wave, instruction, &adjusted, run);
        factors = adjusted;
    }
    if (instruction->matrix.lane_pattern || addend->file != FILE_VECTOR || addend->index != instruction->result.index)
        start_sums(wave, instruction);
    for (unsigned item = 0; item < items; item++) {
        uint32_t *sums = wave->vgprs[instruction->result.index + item * item_words];
        for (unsigned group = 0; group < LANES / shape.side; group++, sums += shape.side) {
            struct result_place place = place_of(shape, item, group);
            size_t a_block = (place.block & ~shared) | (instruction->matrix.broadcast_block & shared);
            accumulate_row(sums, &factors, shape, a_block * shape.side + place.row, (size_t)place.block * shape.side);
        }
    }
}

#define SHAPE(D, side, depth, blocks, element)                                                                         \
    {side, depth, blocks, {ELEMENT_##element, ELEMENT_##element}, ELEMENT_##D, PRODUCT_DENSE}
#define MATRIX(name, D, side, depth, blocks, element)                                                                  \
    static void name(struct wave *wave, const struct instruction *instruction)                                         \
    {                                                                                                                  \
        multiply(wave, instruction, (struct matrix_shape)SHAPE(D, side, depth, blocks, element));                      \
    }
#include "../meanings/matrix.def"
#undef MATRIX

static const struct opcode rows[] = {
#define MATRIX(mnemonic, D, side, depth, blocks, element)                                                              \
    {.name = #mnemonic,                                                                                                \
     .form = FORM_MATRIX,                                                                                              \
     .result_type = TYPE_##D,                                                                                          \
     .source_types = {TYPE_U32, TYPE_U32, TYPE_##D},                                                                   \
     .matrix = SHAPE(D, side, depth, blocks, element),                                                                 \
     .run = (mnemonic)},
#include "../meanings/matrix.def"
};

const struct meaning_table PER_BACKEND(isa_matrix_meanings) = {rows, ISA_COUNT(rows)};
