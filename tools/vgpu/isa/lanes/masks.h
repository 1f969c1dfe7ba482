/* Between lane masks, which have a bit for each lane, and planes. Also the reading of an operand as a plane. */
#ifndef VGPU_ISA_LANES_MASKS_H
#define VGPU_ISA_LANES_MASKS_H

#include "lanes.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

/* A chunk is as many lanes as one of the host's vector registers holds. */
#if defined(__AVX512F__)
#define CHUNK_LANES 16
#elif defined(__AVX2__)
#define CHUNK_LANES 8
#else
#define CHUNK_LANES 4
#endif

typedef uint32_t chunk __attribute__((vector_size(4 * CHUNK_LANES), aligned(4), may_alias));
typedef float float_chunk __attribute__((vector_size(4 * CHUNK_LANES)));

#define CHUNK_AT(words) (*(chunk *)(words))
#define READ_CHUNK(words) (*(const chunk *)(words))
/* `first` is each chunk's first lane, among `count` lanes. */
#define for_each_chunk(count) _Pragma("GCC unroll 16") for (size_t first = 0; first < (count); first += CHUNK_LANES)

ISA_INLINE chunk chunk_of_word(uint32_t word)
{
    return (chunk){0} + word;
}

/* 0, 1, 2 and so on. */
ISA_INLINE chunk chunk_lane_numbers(void)
{
    static const uint32_t numbers[] PLANE_ALIGNED = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return READ_CHUNK(numbers);
}

/* All ones in lane N where `bits` has bit N, and zeros elsewhere. */
ISA_INLINE chunk chunk_of_bits(uint32_t bits)
{
#if defined(__AVX512F__)
    return (chunk)_mm512_movm_epi32((__mmask16)bits);
#else
    chunk lane_bits = 1 << chunk_lane_numbers();
    return (chunk)((bits & lane_bits) == lane_bits);
#endif
}

/* Bit N is the top bit of lane N. */
ISA_INLINE uint32_t bits_of_chunk(chunk flags)
{
#if defined(__AVX512F__)
    return _mm512_movepi32_mask((__m512i)flags);
#elif defined(__AVX2__)
    return (uint32_t)_mm256_movemask_ps((__m256)flags);
#else
    chunk bits = flags >> 31 << chunk_lane_numbers();
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

/* These two compare lanes as unsigned numbers. AVX-512 gives the bits without a chunk of flags in between. */
ISA_INLINE uint32_t bits_where_above(chunk a, chunk b)
{
#if defined(__AVX512F__)
    return _mm512_cmpgt_epu32_mask((__m512i)a, (__m512i)b);
#else
    return bits_of_chunk((chunk)(a > b));
#endif
}

ISA_INLINE uint32_t bits_where_equal(chunk a, chunk b)
{
#if defined(__AVX512F__)
    return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
#else
    return bits_of_chunk((chunk)(a == b));
#endif
}

/* Lane N comes from `set` where `bits` has bit N, and from `clear` elsewhere. */
ISA_INLINE chunk chunk_select(uint32_t bits, chunk set, chunk clear)
{
#if defined(__AVX512F__)
    return (chunk)_mm512_mask_blend_epi32((__mmask16)bits, (__m512i)clear, (__m512i)set);
#else
    return (set & chunk_of_bits(bits)) | (clear & ~chunk_of_bits(bits));
#endif
}

ISA_INLINE float_chunk chunk_fma(float_chunk a, float_chunk b, float_chunk c)
{
#if defined(__AVX512F__)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__) && defined(__FMA__)
    return _mm256_fmadd_ps(a, b, c);
#else
    for (size_t lane = 0; lane < CHUNK_LANES; lane++)
        c[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
    return c;
#endif
}

ISA_INLINE void expand_mask(uint32_t *to, uint64_t mask, unsigned halves)
{
    for (size_t half = 0; half < halves; half++, mask >>= 32) {
        for_each_chunk(32)
            CHUNK_AT(to + 32 * half + first) = chunk_of_bits((uint32_t)mask >> first);
    }
}

ISA_INLINE uint64_t gather_mask(const uint32_t *flags, unsigned halves)
{
    uint64_t mask = 0;
    for (size_t half = 0; half < halves; half++) {
        uint32_t bits = 0;
        for_each_chunk(32)
            bits |= bits_of_chunk(READ_CHUNK(flags + 32 * half + first)) << first;
        mask |= (uint64_t)bits << 32 * half;
    }
    return mask;
}

ISA_INLINE void merge_lanes(uint32_t *to, const uint32_t *from, uint64_t lanes, unsigned halves)
{
    for (size_t half = 0; half < halves; half++, lanes >>= 32, to += 32, from += 32) {
        for_each_chunk(32)
            CHUNK_AT(to + first) =
                chunk_select((uint32_t)lanes >> first, READ_CHUNK(from + first), CHUNK_AT(to + first));
    }
}

ISA_INLINE void fill_lanes(uint32_t *to, uint32_t value, unsigned halves)
{
    for (size_t half = 0; half < halves; half++) {
        for_each_chunk(32)
            CHUNK_AT(to + 32 * half + first) = chunk_of_word(value);
    }
}

/* Returns the planes that hold a source. One that is not a vector register is spread over `spare`. */
ISA_INLINE const uint32_t *fetch_as(const struct wave *wave, const struct operand *source, bool is_mask, bool is_wide,
                                    plane *spare, unsigned halves)
{
    if (!is_mask && __builtin_expect(source->file == FILE_VECTOR, 1))
        return wave->vgprs[source->index];

    uint64_t value = read_scalar(wave, source);
    if (is_mask)
        expand_mask(spare[0], value, halves);
    else
        fill_lanes(spare[0], (uint32_t)value, halves);
    if (is_wide)
        fill_lanes(spare[1], (uint32_t)(value >> 32), halves);
    return spare[0];
}

ISA_INLINE void store_mask(struct wave *wave, const struct instruction *instruction, uint64_t mask)
{
    write_lane_mask(wave, instruction->mask_result.index, mask);
    if (instruction->opcode->form == FORM_COMPARE_EXEC)
        write_lane_mask(wave, SGPR_EXEC, mask);
}

/* Whether the instruction rounds to nearest, keeps denormals and takes its registers as it names them. */
ISA_INLINE bool has_usual_mode(const struct wave *wave, const struct instruction *instruction)
{
    return __builtin_expect(!((wave->mode ^ MODE_USUAL) & instruction->mode_bits), 1);
}

#endif
