/* Quick forms of the instructions that work on two halves in a register. */
#include "../lanes/numbers.h"
#include "arithmetic.h"
#include "quick.h"

enum operation {
    ADD,
    MULTIPLY,
    MULTIPLY_ADD,
};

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

#define PACKED(name, operation)                                                                                        \
    static void name(struct wave *wave, const struct instruction *instruction)                                         \
    {                                                                                                                  \
        if (has_usual_mode(wave, instruction) && !(wave->mode & MODE_F16_SATURATES))                                   \
            run_packed_halves(wave, instruction, operation);                                                           \
        else                                                                                                           \
            PER_BACKEND(isa_run_packed)(wave, instruction);                                                            \
    }
PACKED(add_halves, ADD)
PACKED(multiply_halves, MULTIPLY)
PACKED(multiply_add_halves, MULTIPLY_ADD)

instruction_handler *PER_BACKEND(isa_quick_packed)(const struct instruction *instruction)
{
    enum kernel_number kernel = instruction->opcode->kernel_number;

    if (instruction->clamp || instruction->result.type != TYPE_F16)
        return NULL;
    if (kernel == KERNEL_v_add_f32)
        return add_halves;
    if (kernel == KERNEL_v_mul_f32)
        return multiply_halves;
    return kernel == KERNEL_v_fma_f16 ? multiply_add_halves : NULL;
}

static void dot_of_halves(const struct lane_operands *operands)
{
    plane low PLANE_ALIGNED;
    plane high PLANE_ALIGNED;
    const uint32_t *addends = operands->sources[2];
    uint32_t *result = operands->result;

    for (size_t first = 0; first < operands->halves * (size_t)32; first += CHUNK_LANES) {
        chunk a = READ_CHUNK(operands->sources[0] + first);
        chunk b = READ_CHUNK(operands->sources[1] + first);
        CHUNK_AT(low + first) = (chunk)((float_chunk)chunk_of_halves(a) * (float_chunk)chunk_of_halves(b));
        CHUNK_AT(high + first) = (chunk)((float_chunk)chunk_of_halves(a >> 16) * (float_chunk)chunk_of_halves(b >> 16));
    }
    for_each_lane(operands->halves)
        result[lane] =
            float_bits((float)((double)as_float(low[lane]) + as_float(high[lane]) + as_float(addends[lane])));
}

void PER_BACKEND(isa_choose_quick_kernel)(struct instruction *instruction)
{
    if (instruction->opcode->kernel_number == KERNEL_v_dot2_f32_f16)
        instruction->kernel = dot_of_halves;
}
