/* Quick forms of the float instructions that are slow as a formula for each lane: packed ones, and the steps of a
 * division. */
#include "../lanes/halves.h"
#include "quick.h"

enum operation {
    ADD,
    MULTIPLY,
    MULTIPLY_ADD,
};

/* ---- Two floats in a pair of registers ---- */

ISA_INLINE const uint32_t *fetch_one_of_pair(const struct wave *wave, const struct operand *source, unsigned select,
                                             uint32_t *spare, unsigned halves)
{
    unsigned word = select == SELECT_NEXT_DWORD;

    if (source->file == FILE_VECTOR)
        return wave->vgprs[source->index + word];
    fill_lanes(spare, (uint32_t)(read_scalar(wave, source) >> 32 * word), halves);
    return spare;
}

/* Only targets of 64 lanes have these. */
ISA_INLINE void run_packed_floats(struct wave *wave, const struct instruction *instruction, enum operation operation)
{
    plane spare[2][3] PLANE_ALIGNED;
    const uint32_t *sources[2][3];
    uint32_t signs[2][3];
    unsigned count = operation == MULTIPLY_ADD ? 3 : 2;
    plane *result = &wave->vgprs[instruction->result.index];
    uint64_t lanes = active_lanes(wave);

#pragma GCC unroll 3
    for (unsigned i = 0; i < count; i++) {
        const struct operand *source = &instruction->sources[i];
        sources[0][i] = fetch_one_of_pair(wave, source, source->select, spare[0][i], 2);
        sources[1][i] = fetch_one_of_pair(wave, source, source->select_high, spare[1][i], 2);
        signs[0][i] = source->modifiers & MODIFIER_NEGATE ? SIGN_BIT : 0;
        signs[1][i] = source->modifiers & MODIFIER_NEGATE_HIGH ? SIGN_BIT : 0;
    }
    for_each_chunk(LANES) {
        float_chunk values[2];
        for (size_t word = 0; word < 2; word++) {
            float_chunk a = (float_chunk)(READ_CHUNK(sources[word][0] + first) ^ signs[word][0]);
            float_chunk b = (float_chunk)(READ_CHUNK(sources[word][1] + first) ^ signs[word][1]);
            float_chunk c = (float_chunk)(READ_CHUNK(sources[word][count - 1] + first) ^ signs[word][count - 1]);
            values[word] = operation == ADD ? a + b : operation == MULTIPLY ? a * b : chunk_fma(a, b, c);
        }
        for (size_t word = 0; word < 2; word++)
            CHUNK_AT(result[word] + first) =
                chunk_select((uint32_t)(lanes >> first), (chunk)values[word], CHUNK_AT(result[word] + first));
    }
}

/* ---- Two halves in a register ---- */

/* The halves of a chunk's first lanes for `part` 0, and of its last lanes for 1, in their order in memory. */
ISA_INLINE float_chunk widen_part(chunk pairs, size_t part)
{
#if defined(__AVX512F__)
    return _mm512_cvtph_ps(part ? _mm512_extracti64x4_epi64((__m512i)pairs, 1)
                                : _mm512_castsi512_si256((__m512i)pairs));
#else
    return _mm256_cvtph_ps(part ? _mm256_extracti128_si256((__m256i)pairs, 1) : _mm256_castsi256_si128((__m256i)pairs));
#endif
}

ISA_INLINE chunk narrow_parts(const float_chunk parts[2])
{
#if defined(__AVX512F__)
    __m256i low = _mm512_maskz_cvtps_ph(UINT16_MAX, parts[0], _MM_FROUND_TO_NEAREST_INT);
    __m256i high = _mm512_maskz_cvtps_ph(UINT16_MAX, parts[1], _MM_FROUND_TO_NEAREST_INT);
    return (chunk)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#else
    return (chunk)_mm256_set_m128i(_mm256_cvtps_ph(parts[1], _MM_FROUND_TO_NEAREST_INT),
                                   _mm256_cvtps_ph(parts[0], _MM_FROUND_TO_NEAREST_INT));
#endif
}

/*
 * The product of two halves is exact as a float. The sum is rounded to odd, by way of its exact error, so that rounding
 * it to a half gives what one rounding of the exact sum would.
 */
ISA_INLINE float_chunk fused_for_half(float_chunk a, float_chunk b, float_chunk c)
{
    float_chunk product = a * b;
    float_chunk sum = product + c;
    float_chunk added = sum - product;
    float_chunk error = (product - (sum - added)) + (c - added);
    chunk inexact = (chunk)((float_chunk)((chunk)error & ~SIGN_BIT) > 0) >> 31;
    chunk too_far = ((chunk)error ^ (chunk)sum) >> 31 & inexact;

    return (float_chunk)(((chunk)sum - too_far) | inexact);
}

ISA_INLINE const uint32_t *fetch_halves(const struct wave *wave, const struct operand *source, plane *spare)
{
    unsigned halves = wave->lane_count / 32;
    const uint32_t *words = fetch_as(wave, source, false, false, spare, halves);

    if (source->select == SELECT_WORD_0 && source->select_high == SELECT_WORD_1 && !source->modifiers)
        return words;
    arrange_pair(spare[0], words, source, halves);
    return spare[0];
}

ISA_INLINE void run_packed_halves(struct wave *wave, const struct instruction *instruction, enum operation operation)
{
    plane spare[3] PLANE_ALIGNED;
    const uint32_t *left = fetch_halves(wave, &instruction->sources[0], &spare[0]);
    const uint32_t *right = fetch_halves(wave, &instruction->sources[1], &spare[1]);
    const uint32_t *third = operation == MULTIPLY_ADD ? fetch_halves(wave, &instruction->sources[2], &spare[2]) : left;
    uint32_t *result = wave->vgprs[instruction->result.index];
    uint64_t lanes = active_lanes(wave);

    for (size_t first = 0; lanes; first += CHUNK_LANES, lanes >>= CHUNK_LANES) {
        float_chunk values[2];
#pragma GCC unroll 2
        for (size_t part = 0; part < 2; part++) {
            float_chunk a = widen_part(READ_CHUNK(left + first), part);
            float_chunk b = widen_part(READ_CHUNK(right + first), part);
            float_chunk c = widen_part(READ_CHUNK(third + first), part);
            values[part] = operation == ADD ? a + b : operation == MULTIPLY ? a * b : fused_for_half(a, b, c);
        }
        CHUNK_AT(result + first) = chunk_select((uint32_t)lanes, narrow_parts(values), CHUNK_AT(result + first));
    }
}

#define PACKED(name, worker, operation)                                                                                \
    static void name(struct wave *wave, const struct instruction *instruction)                                         \
    {                                                                                                                  \
        if (has_usual_mode(wave, instruction) && !(wave->mode & MODE_F16_SATURATES))                                   \
            worker(wave, instruction, operation);                                                                      \
        else                                                                                                           \
            PER_BACKEND(isa_run_packed)(wave, instruction);                                                            \
    }
PACKED(add_floats, run_packed_floats, ADD)
PACKED(multiply_floats, run_packed_floats, MULTIPLY)
PACKED(multiply_add_floats, run_packed_floats, MULTIPLY_ADD)
PACKED(add_halves, run_packed_halves, ADD)
PACKED(multiply_halves, run_packed_halves, MULTIPLY)
PACKED(multiply_add_halves, run_packed_halves, MULTIPLY_ADD)

static bool computes(const struct instruction *instruction, const char *kernel_name)
{
    return strcmp(instruction->opcode->kernel_name, kernel_name) == 0;
}

instruction_handler *PER_BACKEND(isa_quick_packed)(const struct instruction *instruction)
{
    bool has_halves = instruction->result.type == TYPE_F16;

    if (instruction->clamp)
        return NULL;
    if (computes(instruction, "v_add_f32"))
        return has_halves ? add_halves : add_floats;
    if (computes(instruction, "v_mul_f32"))
        return has_halves ? multiply_halves : multiply_floats;
    if (computes(instruction, has_halves ? "v_fma_f16" : "v_fma_f32"))
        return has_halves ? multiply_add_halves : multiply_add_floats;
    return NULL;
}

/* ---- One float, from sources with modifiers ---- */

/* How a source of floats, or of halves in one part of their register, becomes the floats that the operation takes. */
struct float_source {
    const uint32_t *words;
    bool is_half;
    uint32_t shift;
    uint32_t kept;
    uint32_t flipped;
};

ISA_INLINE struct float_source describe_source(const struct wave *wave, const struct operand *source, plane *spare)
{
    return (struct float_source){
        .words = fetch_as(wave, source, false, false, spare, 2),
        .is_half = source->type == TYPE_F16,
        .shift = source->select == SELECT_WORD_1 ? 16 : 0,
        .kept = source->modifiers & MODIFIER_ABSOLUTE ? ~SIGN_BIT : UINT32_MAX,
        .flipped = source->modifiers & MODIFIER_NEGATE ? SIGN_BIT : 0,
    };
}

ISA_INLINE float_chunk read_floats(struct float_source source, size_t first)
{
    chunk words = READ_CHUNK(source.words + first);

    if (source.is_half)
        words = exact_chunk_of_halves(words >> source.shift);
    return (float_chunk)((words & source.kept) ^ source.flipped);
}

/* `count` is 1 for a conversion, and 3 for a fused multiply-add. */
ISA_INLINE void run_mixed(struct wave *wave, const struct instruction *instruction, unsigned count)
{
    plane spare[3] PLANE_ALIGNED;
    struct float_source a = describe_source(wave, &instruction->sources[0], &spare[0]);
    struct float_source b = count > 1 ? describe_source(wave, &instruction->sources[1], &spare[1]) : a;
    struct float_source c = count > 1 ? describe_source(wave, &instruction->sources[2], &spare[2]) : a;
    uint32_t *result = wave->vgprs[instruction->result.index];
    uint64_t lanes = active_lanes(wave);

    for (size_t first = 0; lanes; first += CHUNK_LANES, lanes >>= CHUNK_LANES) {
        float_chunk value = read_floats(a, first);
        if (count > 1)
            value = chunk_fma(value, read_floats(b, first), read_floats(c, first));
        CHUNK_AT(result + first) = chunk_select((uint32_t)lanes, (chunk)value, CHUNK_AT(result + first));
    }
}

static void convert_half(struct wave *wave, const struct instruction *instruction)
{
    if (has_usual_mode(wave, instruction))
        run_mixed(wave, instruction, 1);
    else
        PER_BACKEND(isa_run_modified)(wave, instruction);
}

static void multiply_add_mixed(struct wave *wave, const struct instruction *instruction)
{
    if (has_usual_mode(wave, instruction))
        run_mixed(wave, instruction, 3);
    else
        PER_BACKEND(isa_run_modified)(wave, instruction);
}

instruction_handler *PER_BACKEND(isa_quick_modified)(const struct instruction *instruction)
{
    bool fits = instruction->result.type == TYPE_F32 && instruction->result.select == SELECT_DWORD &&
                !instruction->clamp && !instruction->output_scale && instruction->dpp.kind == DPP_NONE;

    for (unsigned i = 0; i < instruction->source_count; i++) {
        const struct operand *source = &instruction->sources[i];
        fits &= source->select == SELECT_DWORD || (source->type == TYPE_F16 && source->select >= SELECT_WORD_0);
    }
    if (fits && computes(instruction, "v_fma_f32"))
        return multiply_add_mixed;
    return fits && computes(instruction, "v_cvt_f16_f32") ? convert_half : NULL;
}

/* ---- Kernels ---- */

#define for_each_chunk_of(operands)                                                                                    \
    for (size_t first = 0; first < (operands)->halves * (size_t)32; first += CHUNK_LANES)

ISA_INLINE chunk source_chunk(const struct lane_operands *operands, size_t source, size_t first)
{
    return READ_CHUNK(operands->sources[source] + first);
}

/* Outside 2^-44 to 2^45, which is within what is_moderate() of the general kernels accepts. */
ISA_INLINE chunk is_extreme(chunk bits)
{
    return (chunk)((bits << 1) - ((127U - 44) << 24) >= 89U << 24);
}

ISA_INLINE chunk is_nan(chunk bits)
{
    return (chunk)(bits << 1 > 0xff000000);
}

/* A numerator and a denominator of moderate size need no scaling, and their quotient no fixing but for its sign. */
ISA_INLINE bool is_ordinary_division(const struct lane_operands *operands)
{
    uint64_t special = 0;

    for_each_chunk_of(operands) {
        chunk flags = is_nan(source_chunk(operands, 0, first)) | is_extreme(source_chunk(operands, 1, first)) |
                      is_extreme(source_chunk(operands, 2, first));
        special |= (uint64_t)bits_of_chunk(flags) << first;
    }
    return !(special & operands->lanes);
}

static void scale_for_division(const struct lane_operands *operands)
{
    if (!is_ordinary_division(operands)) {
        operands->general(operands);
        return;
    }
    for_each_chunk_of(operands) {
        CHUNK_AT(operands->result + first) = source_chunk(operands, 0, first);
        CHUNK_AT(operands->flags + first) = (chunk){0};
    }
}

static void finish_division(const struct lane_operands *operands)
{
    if (gather_mask(operands->sources[3], operands->halves) & operands->lanes) {
        operands->general(operands);
        return;
    }
    for_each_chunk_of(operands)
        CHUNK_AT(operands->result + first) = (chunk)chunk_fma((float_chunk)source_chunk(operands, 0, first),
                                                              (float_chunk)source_chunk(operands, 1, first),
                                                              (float_chunk)source_chunk(operands, 2, first));
}

static void fix_up_division(const struct lane_operands *operands)
{
    if (!is_ordinary_division(operands)) {
        operands->general(operands);
        return;
    }
    for_each_chunk_of(operands) {
        chunk sign = (source_chunk(operands, 1, first) ^ source_chunk(operands, 2, first)) & SIGN_BIT;
        CHUNK_AT(operands->result + first) = (source_chunk(operands, 0, first) & ~SIGN_BIT) | sign;
    }
}

static void dot_of_halves(const struct lane_operands *operands)
{
    plane low PLANE_ALIGNED;
    plane high PLANE_ALIGNED;
    const uint32_t *addends = operands->sources[2];
    uint32_t *result = operands->result;

    for_each_chunk_of(operands) {
        chunk a = source_chunk(operands, 0, first);
        chunk b = source_chunk(operands, 1, first);
        CHUNK_AT(low + first) = (chunk)((float_chunk)chunk_of_halves(a) * (float_chunk)chunk_of_halves(b));
        CHUNK_AT(high + first) = (chunk)((float_chunk)chunk_of_halves(a >> 16) * (float_chunk)chunk_of_halves(b >> 16));
    }
    for_each_lane(operands->halves)
        result[lane] =
            float_bits((float)((double)as_float(low[lane]) + as_float(high[lane]) + as_float(addends[lane])));
}

void PER_BACKEND(isa_choose_quick_kernel)(struct instruction *instruction)
{
    if (instruction->opcode->result_type != TYPE_F32 || instruction->source_count < 3)
        return;
    if (computes(instruction, "v_div_scale_f32"))
        instruction->kernel = scale_for_division;
    else if (computes(instruction, "v_div_fmas_f32"))
        instruction->kernel = finish_division;
    else if (computes(instruction, "v_div_fixup_f32"))
        instruction->kernel = fix_up_division;
    else if (computes(instruction, "v_dot2_f32_f16"))
        instruction->kernel = dot_of_halves;
}
