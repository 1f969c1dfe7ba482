/* Whole planes between half and float. Compilers do not find the processor's instructions for this by themselves. */
#ifndef VGPU_ISA_LANES_HALVES_H
#define VGPU_ISA_LANES_HALVES_H

#include "../half.h"
#include "masks.h"

#if defined(__F16C__)

/* Converts the low 16 bits of each lane. A signalling NaN comes out quiet. */
ISA_INLINE chunk chunk_of_halves(chunk words)
{
#if defined(__AVX512F__)
    return (chunk)_mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)words));
#else
    __m256i low = (__m256i)(words & 0xffff);
    return (chunk)_mm256_cvtph_ps(_mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
#endif
}

/* The same, but a signalling NaN stays one, for minimum and maximum to see. */
ISA_INLINE chunk exact_chunk_of_halves(chunk words)
{
    chunk signalling = (chunk)((words & 0x7e00) == HALF_INFINITY);
    return chunk_of_halves(words) & ~(signalling & 0x400000);
}

ISA_INLINE chunk halves_of_chunk(chunk floats)
{
#if defined(__AVX512F__)
    return (chunk)_mm512_cvtepu16_epi32(_mm512_maskz_cvtps_ph(UINT16_MAX, (__m512)floats, _MM_FROUND_TO_NEAREST_INT));
#else
    return (chunk)_mm256_cvtepu16_epi32(_mm256_cvtps_ph((__m256)floats, _MM_FROUND_TO_NEAREST_INT));
#endif
}

#endif

/* From the low 16 bits of each lane to a float's bits, exactly. */
ISA_INLINE void widen_halves(uint32_t *to, const uint32_t *from, unsigned halves)
{
#if defined(__F16C__)
    for (size_t half = 0; half < halves; half++, to += 32, from += 32) {
        for_each_chunk(32)
            CHUNK_AT(to + first) = exact_chunk_of_halves(READ_CHUNK(from + first));
    }
#else
    for_each_lane(halves)
        to[lane] = float_bits(half_to_float(from[lane]));
#endif
}

/* Gives each half of a word the half that a packed operand selects for it, with its sign. */
ISA_INLINE void arrange_pair(uint32_t *to, const uint32_t *from, const struct operand *source, unsigned halves)
{
    unsigned low = select_shift(source->select);
    unsigned high = select_shift(source->select_high);
    uint32_t signs = (source->modifiers & MODIFIER_NEGATE ? HALF_SIGN : 0) |
                     (source->modifiers & MODIFIER_NEGATE_HIGH ? SIGN_BIT : 0);

    for_each_lane(halves)
        to[lane] = ((from[lane] >> low & 0xffff) | from[lane] >> high << 16) ^ signs;
}

/* From each lane's float to the nearest half. */
ISA_INLINE void narrow_floats(uint32_t *values, unsigned halves)
{
#if defined(__F16C__)
    for (size_t half = 0; half < halves; half++, values += 32) {
        for_each_chunk(32)
            CHUNK_AT(values + first) = halves_of_chunk(CHUNK_AT(values + first));
    }
#else
    for (size_t lane = 0; lane < (size_t)halves * 32; lane++)
        values[lane] = isa_round_to_half(as_float(values[lane]), ROUND_NEAREST);
#endif
}

#endif
