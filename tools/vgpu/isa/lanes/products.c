/*
 * The one handler of meanings/products.def: D = A * B + C for a single block, dense or sparse, on every family.
 *
 * Lanes form groups of `side`. Within a group, a lane holds elements of one row of A, or one column of B, C or D. The
 * families differ only in which k, or which row of D, each group and register has. All of them ignore EXEC.
 */
#include "../element.h"
#include "halves.h"

#include <math.h>

#define MAX_SIDE 32
#define MAX_RUN 32
#define MAX_DEPTH 128
#define ROWS_AT_ONCE 8
#define SCALED_RUN 32 /* How many k share a scale. */

/* A or B, as floats or 32-bit integers. Of a sparse A, only the half of the elements that is stored. */
struct factor {
    plane values[MAX_RUN];      /* A plane for each element of a lane. */
    uint16_t places[MAX_DEPTH]; /* Where in `values` each k has its row or column 0. */
    unsigned run;               /* Elements in a lane. */
} PLANE_ALIGNED;

struct product {
    struct factor a;
    struct factor b;
    uint32_t sums[MAX_SIDE][MAX_SIDE];
};

/* In a wave64, gfx12 puts the second quarter of a row in the third group of lanes, and the third in the second. */
static unsigned group_in_order(const struct wave *wave, unsigned group, unsigned groups)
{
    return wave->target->generation >= 12 && groups == 4 ? group / 2 + group % 2 * 2 : group;
}

/* ---- A and B ---- */

/* The groups take turns, each with `turn` consecutive k. On gfx11 each group has every k. */
static void lay_out(const struct wave *wave, struct factor *factor, unsigned side, unsigned depth, unsigned bits)
{
    unsigned groups = wave->target->generation == 11 ? 1 : wave->lane_count / side;
    uint16_t *place = factor->places;

    if (groups > depth * bits / 32)
        groups = depth * bits / 32;
    factor->run = depth / groups;

    unsigned turn = wave->target->generation == 9 && bits >= 8 && factor->run * bits > 128 ? 128 / bits : factor->run;
    for (unsigned first = 0; first < factor->run; first += turn) {
        for (unsigned group = 0; group < groups; group++) {
            for (unsigned element = first; element < first + turn; element++)
                *place++ = element * LANES + group_in_order(wave, group, groups) * side;
        }
    }
}

static void unpack_element(uint32_t *to, plane *from, enum element element, unsigned index, unsigned halves)
{
    unsigned bits = element_bits(element);
    const uint32_t *words = from[index * bits / 32];
    unsigned shift = index * bits % 32;
    uint32_t mask = element == ELEMENT_XF32 ? ~0x1fffU : low_mask(bits);

    for_each_lane(halves)
        to[lane] = words[lane] >> shift & mask;
    if (shift + bits > 32) {
        for_each_lane(halves)
            to[lane] |= words[LANES + lane] << (32 - shift) & mask;
    }
    if (element < ELEMENT_F16) {
        for (size_t lane = 0; lane < (size_t)halves * 32; lane++)
            to[lane] = float_bits(isa_small_floats[element][to[lane]]);
    } else if (element == ELEMENT_F16) {
        widen_halves(to, to, halves);
    } else if (element == ELEMENT_BF16) {
        for_each_lane(halves)
            to[lane] <<= 16;
    }
}

/* The modifiers of a float negate its even and its odd elements. An integer has a sign if it has the first of them. */
static void load_factor(const struct wave *wave, const struct instruction *instruction, unsigned which, unsigned depth,
                        struct factor *factor)
{
    const struct operand *source = &instruction->sources[which];
    enum element element = instruction->matrix.elements[which];
    unsigned halves = wave->lane_count / 32;
    bool integer = element >= ELEMENT_I4;
    bool has_sign = wave->target->generation == 9 || (source->modifiers & MODIFIER_NEGATE);

    lay_out(wave, factor, instruction->opcode->matrix.side, depth, element_bits(element));
    for (unsigned index = 0; index < factor->run; index++) {
        uint32_t *values = factor->values[index];
        unpack_element(values, &wave->vgprs[source->index], element, index, halves);
        if (integer && has_sign) {
            for_each_lane(halves)
                values[lane] = sign_extend(values[lane], element_bits(element));
        } else if (!integer && (source->modifiers & (index % 2 ? MODIFIER_NEGATE_HIGH : MODIFIER_NEGATE))) {
            for_each_lane(halves)
                values[lane] ^= 0x80000000U;
        }
    }
}

/* Of each four k, a sparse A has two. Two bits for each, in the same lane of the third source, say which. */
static void find_sparse_places(const struct wave *wave, const struct instruction *instruction,
                               const struct product *product, unsigned row, uint16_t *b_places)
{
    const uint32_t *indices = wave->vgprs[instruction->sources[2].index];
    unsigned first_bit = instruction->matrix.index_set * 2 * product->a.run % 32;

    for (unsigned k = 0; k < instruction->opcode->matrix.depth / 2U; k++) {
        unsigned place = product->a.places[k] + row;
        b_places[k] = product->b.places[k / 2 * 4 + (indices[place % LANES] >> (first_bit + place / LANES * 2) & 3)];
    }
}

/* ---- C and D ---- */

struct row_place {
    unsigned word;
    unsigned shift; /* Of a 16-bit result in its word. */
    unsigned first_lane;
};

/* `groups` is a constant in each call, which spares the divisions. */
ISA_INLINE struct row_place place_among(const struct wave *wave, const struct instruction *instruction, unsigned row,
                                        unsigned side, unsigned groups)
{
    if (wave->target->generation == 9)
        return (struct row_place){row / (4 * groups) * 4 + row % 4, 0, row / 4 % groups * side};
    if (wave->target->generation == 11)
        return (struct row_place){row / groups, instruction->matrix.high_half ? 16 : 0, row % groups * side};

    unsigned rows = side / groups;
    unsigned low = row % rows * element_bits(instruction->opcode->matrix.result);
    return (struct row_place){low / 32, low % 32, group_in_order(wave, row / rows, groups) * side};
}

ISA_INLINE struct row_place place_of_row(const struct wave *wave, const struct instruction *instruction, unsigned row,
                                         unsigned side)
{
    return wave->lane_count == LANES ? place_among(wave, instruction, row, side, LANES / side)
                                     : place_among(wave, instruction, row, side, 32 / side);
}

/* A sparse product adds to its destination. C's second modifier stands for the absolute value. */
ISA_INLINE void load_addends(const struct wave *wave, const struct instruction *instruction, struct row_place place,
                             unsigned side, uint32_t *restrict addends)
{
    const struct matrix_shape *shape = &instruction->opcode->matrix;
    const struct operand *source = shape->kind == PRODUCT_SPARSE ? &instruction->result : &instruction->sources[2];
    const uint32_t *words = wave->vgprs[source->index + place.word] + place.first_lane;
    uint32_t kept = source->modifiers & MODIFIER_NEGATE_HIGH ? 0x7fffffff : UINT32_MAX;
    uint32_t flipped = source->modifiers & MODIFIER_NEGATE ? 0x80000000 : 0;

    fill_lanes(addends, (uint32_t)source->constant, 1);
    if (source->file == FILE_VECTOR) {
        for (size_t j = 0; j < side; j++)
            addends[j] = words[j] >> place.shift;
    }
    if (shape->result == ELEMENT_I32)
        return;
    if (shape->result == ELEMENT_F16)
        widen_halves(addends, addends, 1);
    unsigned shift = shape->result == ELEMENT_BF16 ? 16 : 0;
    for (size_t j = 0; j < side; j++)
        addends[j] = (addends[j] << shift & kept) ^ flipped;
}

ISA_INLINE void store_row(struct wave *wave, const struct instruction *instruction, struct row_place place,
                          unsigned side, uint32_t *restrict sums)
{
    enum element element = instruction->opcode->matrix.result;
    uint32_t *words = wave->vgprs[instruction->result.index + place.word] + place.first_lane;

    if (element_bits(element) == 32) {
        memcpy(words, sums, side * sizeof(*sums));
        return;
    }
    if (element == ELEMENT_F16) {
        narrow_floats(sums, 1);
    } else {
        for (size_t j = 0; j < side; j++)
            sums[j] = round_to_bf16(as_float(sums[j]));
    }
    for (size_t j = 0; j < side; j++)
        words[j] = replace_bits(words[j], place.shift, 16, sums[j]);
}

/* ---- One row of D ---- */

struct terms {
    const uint32_t *a; /* Moved on to the row. */
    const uint32_t *b;
    const uint16_t *a_places;
    const uint16_t *b_places;
};

/* Sums are taken in the order of k, each one fused. */
ISA_INLINE void add_floats(uint32_t *sums, struct terms terms, unsigned first, unsigned count, unsigned side)
{
    float partial[MAX_SIDE];

    memcpy(partial, sums, side * sizeof(*sums));
    for (unsigned k = first; k < first + count; k++) {
        float a = as_float(terms.a[terms.a_places[k]]);
        const uint32_t *b = terms.b + terms.b_places[k];
        INDEPENDENT_LANES
        for (size_t j = 0; j < side; j++)
            partial[j] = fmaf(a, as_float(b[j]), partial[j]);
    }
    memcpy(sums, partial, side * sizeof(*sums));
}

/* The same for several rows of a dense product, whose sums the host can then take side by side. */
ISA_INLINE void add_floats_to_rows(uint32_t sums[][MAX_SIDE], struct terms terms, unsigned count, unsigned side)
{
    for (size_t first = 0; first < side; first += CHUNK_LANES) {
        float_chunk partial[ROWS_AT_ONCE];

        for (size_t row = 0; row < ROWS_AT_ONCE; row++)
            partial[row] = (float_chunk)CHUNK_AT(sums[row] + first);
        for (unsigned k = 0; k < count; k++) {
            const uint32_t *a = terms.a + terms.a_places[k];
            float_chunk b = (float_chunk)READ_CHUNK(terms.b + terms.b_places[k] + first);
#pragma GCC unroll 8
            for (size_t row = 0; row < ROWS_AT_ONCE; row++)
                partial[row] = chunk_fma((float_chunk)chunk_of_word(a[row]), b, partial[row]);
        }
        for (size_t row = 0; row < ROWS_AT_ONCE; row++)
            CHUNK_AT(sums[row] + first) = (chunk)partial[row];
    }
}

ISA_INLINE void add_integers(uint32_t *sums, struct terms terms, unsigned count, unsigned side, bool saturates)
{
    uint32_t partial[MAX_SIDE] = {0};

    for (unsigned k = 0; k < count; k++) {
        uint32_t a = terms.a[terms.a_places[k]];
        const uint32_t *b = terms.b + terms.b_places[k];
        INDEPENDENT_LANES
        for (size_t j = 0; j < side; j++)
            partial[j] += a * b[j];
    }
    for (size_t j = 0; j < side; j++) {
        int32_t sum = 0;
        bool overflows = __builtin_add_overflow((int32_t)sums[j], (int32_t)partial[j], &sum);
        sums[j] = overflows && saturates ? (sum < 0 ? INT32_MAX : INT32_MIN) : sum;
    }
}

/* Group N of the scales' lanes has those of the Nth run of k. */
ISA_INLINE void add_scaled_floats(const struct wave *wave, uint32_t *sums, struct terms terms, unsigned row,
                                  unsigned side)
{
    for (unsigned group = 0; group < LANES / side; group++) {
        uint32_t partial[MAX_SIDE] = {0};
        double a_scale = scale_of_exponent(wave->matrix_scales[0][group * side + row]);

        add_floats(partial, terms, group * SCALED_RUN, SCALED_RUN, side);
        for (size_t j = 0; j < side; j++) {
            double scale = a_scale * scale_of_exponent(wave->matrix_scales[1][group * side + j]);
            sums[j] = float_bits((float)(as_float(sums[j]) + as_float(partial[j]) * scale));
        }
    }
}

ISA_INLINE void multiply_of_side(struct wave *wave, const struct instruction *instruction, struct product *product,
                                 unsigned side)
{
    const struct matrix_shape *shape = &instruction->opcode->matrix;
    bool sparse = shape->kind == PRODUCT_SPARSE;
    unsigned count = shape->depth >> sparse;
    struct row_place places[MAX_SIDE];
    uint16_t sparse_places[MAX_DEPTH / 2];
    bool is_scaled = shape->kind == PRODUCT_SCALED && wave->has_matrix_scales;
    bool is_plain = !sparse && !is_scaled && shape->result != ELEMENT_I32;

    for (unsigned row = 0; row < side; row++) {
        places[row] = place_of_row(wave, instruction, row, side);
        load_addends(wave, instruction, places[row], side, product->sums[row]);
    }
    for (unsigned row = 0; row < side; row += is_plain ? ROWS_AT_ONCE : 1) {
        struct terms terms = {(const uint32_t *)product->a.values + row, (const uint32_t *)product->b.values,
                              product->a.places, sparse ? sparse_places : product->b.places};
        uint32_t *sums = product->sums[row];

        if (sparse)
            find_sparse_places(wave, instruction, product, row, sparse_places);
        if (is_plain)
            add_floats_to_rows(&product->sums[row], terms, count, side);
        else if (shape->result == ELEMENT_I32)
            add_integers(sums, terms, count, side, instruction->clamp);
        else if (is_scaled)
            add_scaled_floats(wave, sums, terms, row, side);
        else
            add_floats(sums, terms, 0, count, side);
    }
    /* D may share registers with any source, so it is written last. */
    for (unsigned row = 0; row < side; row++)
        store_row(wave, instruction, places[row], side, product->sums[row]);
}

static void multiply(struct wave *wave, const struct instruction *instruction)
{
    const struct matrix_shape *shape = &instruction->opcode->matrix;
    struct product product;

    load_factor(wave, instruction, 0, shape->depth >> (shape->kind == PRODUCT_SPARSE), &product.a);
    load_factor(wave, instruction, 1, shape->depth, &product.b);
    for (unsigned k = 0; k < product.b.run && instruction->matrix.lane_pattern; k++)
        PER_BACKEND(isa_apply_lane_pattern)(product.b.values[k], instruction->matrix.lane_pattern);
    if (shape->side == 16)
        multiply_of_side(wave, instruction, &product, 16);
    else
        multiply_of_side(wave, instruction, &product, 32);
    wave->has_matrix_scales = false;
}

/*
 * The first half of v_mfma_scale: a byte of each source is the exponent of the next product's A and B. An inline
 * constant is a float, and gives its own exponent.
 */
static void load_scales(struct wave *wave, const struct instruction *instruction)
{
    for (unsigned i = 0; i < 2; i++) {
        const struct operand *source = &instruction->sources[i];
        unsigned shift = source->file == FILE_CONSTANT ? 23 : select_shift(source->select);
        for (unsigned lane = 0; lane < LANES; lane++)
            wave->matrix_scales[i][lane] = read_one_lane(wave, source, lane) >> shift;
    }
    wave->has_matrix_scales = true;
}

static const struct opcode rows[] = {
    {.name = "v_mfma_ld_scale_b32", .form = FORM_SCALES, .source_types = {TYPE_U32, TYPE_U32}, .run = load_scales},
#define PRODUCT(mnemonic, kind, D, side, depth, A, B)                                                                  \
    {.name = #mnemonic,                                                                                                \
     .form = FORM_MATRIX,                                                                                              \
     .result_type = TYPE_##D,                                                                                          \
     .source_types = {TYPE_U32, TYPE_U32, TYPE_##D},                                                                   \
     .matrix = {side, depth, 1, {ELEMENT_##A, ELEMENT_##B}, ELEMENT_##D, PRODUCT_##kind},                              \
     .run = multiply},
#include "../meanings/products.def"
};

const struct meaning_table PER_BACKEND(isa_product_meanings) = {rows, ISA_COUNT(rows)};
