/*
 * Moves a wave's data between registers and one stretch of the host's memory, 16 lanes at a time. Each lane's place is
 * a 32-bit offset that the caller has checked. Another thread may be watching the bytes, so each lane's move in one
 * piece.
 */
#include "../memory/memory.h"
#include "quick.h"

#define ROW_LANES 16
#define WHOLE_ROW 0xffffU

typedef uint16_t loose_u16 __attribute__((aligned(1), may_alias));
typedef uint32_t loose_u32 __attribute__((aligned(1), may_alias));

/* Whether each offset of a row lies `step` bytes after the one before it. */
ISA_INLINE bool row_has_step(const uint32_t *offsets, unsigned step)
{
    uint32_t agreeing = 0;

    for_each_chunk(ROW_LANES) {
        chunk expected = offsets[0] + (chunk_lane_numbers() + (uint32_t)first) * step;
        agreeing |= bits_where_equal(READ_CHUNK(offsets + first), expected) << first;
    }
    return agreeing == WHOLE_ROW && offsets[0] <= offsets[ROW_LANES - 1];
}

/* Exchanges rows and columns within each half of four vectors. */
ISA_INLINE void transpose_quads(__m256 vectors[4])
{
    __m256 low_ab = _mm256_unpacklo_ps(vectors[0], vectors[1]);
    __m256 high_ab = _mm256_unpackhi_ps(vectors[0], vectors[1]);
    __m256 low_cd = _mm256_unpacklo_ps(vectors[2], vectors[3]);
    __m256 high_cd = _mm256_unpackhi_ps(vectors[2], vectors[3]);

    vectors[0] = _mm256_shuffle_ps(low_ab, low_cd, 0x44);
    vectors[1] = _mm256_shuffle_ps(low_ab, low_cd, 0xee);
    vectors[2] = _mm256_shuffle_ps(high_ab, high_cd, 0x44);
    vectors[3] = _mm256_shuffle_ps(high_ab, high_cd, 0xee);
}

ISA_INLINE void load_eight_quads(uint32_t *to, const uint8_t *host, const uint32_t *offsets)
{
    __m256 vectors[4];

    for (size_t i = 0; i < 4; i++)
        vectors[i] = _mm256_loadu2_m128((const float *)(host + offsets[i + 4]), (const float *)(host + offsets[i]));
    transpose_quads(vectors);
    for (size_t word = 0; word < 4; word++)
        _mm256_storeu_ps((float *)(to + word * LANES), vectors[word]);
}

/* Where lanes overlap, the highest wins, so they are stored in order. */
ISA_INLINE void store_eight_quads(const uint32_t *from, uint8_t *host, const uint32_t *offsets)
{
    __m256 vectors[4];

    for (size_t word = 0; word < 4; word++)
        vectors[word] = _mm256_loadu_ps((const float *)(from + word * LANES));
    transpose_quads(vectors);
    for (size_t i = 0; i < 4; i++)
        _mm_storeu_ps((float *)(host + offsets[i]), _mm256_castps256_ps128(vectors[i]));
    for (size_t i = 0; i < 4; i++)
        _mm_storeu_ps((float *)(host + offsets[i + 4]), _mm256_extractf128_ps(vectors[i], 1));
}

ISA_INLINE __m128 load_two_pairs(const uint8_t *host, const uint32_t *offsets)
{
    return _mm_loadh_pi(_mm_castsi128_ps(_mm_loadu_si64(host + offsets[0])), (const __m64 *)(host + offsets[1]));
}

ISA_INLINE void load_eight_pairs(uint32_t *to, const uint8_t *host, const uint32_t *offsets)
{
    __m256 even = _mm256_set_m128(load_two_pairs(host, offsets + 4), load_two_pairs(host, offsets));
    __m256 odd = _mm256_set_m128(load_two_pairs(host, offsets + 6), load_two_pairs(host, offsets + 2));

    _mm256_storeu_ps((float *)to, _mm256_shuffle_ps(even, odd, 0x88));
    _mm256_storeu_ps((float *)(to + LANES), _mm256_shuffle_ps(even, odd, 0xdd));
}

ISA_INLINE void load_consecutive(uint32_t *to, const uint8_t *from, unsigned size)
{
#if defined(__AVX512F__)
    /* Compilers widen these in several narrow pieces. */
    if (size < 4) {
        CHUNK_AT(to) = (chunk)(size == 2 ? _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from))
                                         : _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from)));
        return;
    }
#endif
    INDEPENDENT_LANES
    for (size_t lane = 0; lane < ROW_LANES; lane++) {
        if (size == 8) {
            uint64_t pair = ((const loose_u64 *)from)[lane];
            to[lane] = (uint32_t)pair;
            to[LANES + lane] = (uint32_t)(pair >> 32);
        } else {
            to[lane] = size == 4   ? ((const loose_u32 *)from)[lane]
                       : size == 2 ? ((const loose_u16 *)from)[lane]
                                   : from[lane];
        }
    }
}

ISA_INLINE void store_consecutive(const uint32_t *from, uint8_t *to, unsigned size)
{
    INDEPENDENT_LANES
    for (size_t lane = 0; lane < ROW_LANES; lane++) {
        if (size == 8)
            ((loose_u64 *)to)[lane] = join_words(from[lane], from[LANES + lane]);
        else if (size == 4)
            ((loose_u32 *)to)[lane] = from[lane];
        else if (size == 2)
            ((loose_u16 *)to)[lane] = (uint16_t)from[lane];
        else
            to[lane] = (uint8_t)from[lane];
    }
}

ISA_INLINE void load_for_all(uint32_t *to, const uint8_t *from, unsigned size)
{
    uint32_t words[MAX_LANE_WORDS] = {0};

    load_words(words, from, size);
    for (size_t word = 0; word < (size + 3) / 4; word++) {
        for_each_chunk(ROW_LANES)
            CHUNK_AT(to + word * LANES + first) = chunk_of_word(words[word]);
    }
}

ISA_INLINE void load_row(plane *registers, size_t first, const uint8_t *host, const uint32_t *offsets, unsigned size)
{
    uint32_t *to = registers[0] + first;

    if (size <= 8 && row_has_step(offsets, size)) {
        load_consecutive(to, host + offsets[0], size);
    } else if (row_has_step(offsets, 0)) {
        load_for_all(to, host + offsets[0], size);
    } else if (size == 16) {
        load_eight_quads(to, host, offsets);
        load_eight_quads(to + 8, host, offsets + 8);
    } else if (size == 8) {
        load_eight_pairs(to, host, offsets);
        load_eight_pairs(to + 8, host, offsets + 8);
    } else {
#pragma GCC unroll 16
        for (size_t lane = 0; lane < ROW_LANES; lane++)
            load_lane(registers, first + lane, host + offsets[lane], size);
    }
}

ISA_INLINE void store_row(plane *registers, size_t first, uint8_t *host, const uint32_t *offsets, unsigned size)
{
    const uint32_t *from = registers[0] + first;

    if (size <= 8 && row_has_step(offsets, size)) {
        store_consecutive(from, host + offsets[0], size);
    } else if (size == 16) {
        store_eight_quads(from, host, offsets);
        store_eight_quads(from + 8, host, offsets + 8);
    } else {
#pragma GCC unroll 16
        for (size_t lane = 0; lane < ROW_LANES; lane++)
            store_lane(registers, first + lane, host + offsets[lane], size);
    }
}

/* Whether each offset of a wave lies `step` bytes after the one before it. */
ISA_INLINE bool wave_has_step(const uint32_t *offsets, unsigned step, size_t lane_count)
{
    chunk differences = {0};

    for_each_chunk(lane_count)
        differences |= (READ_CHUNK(offsets + first) - (chunk_lane_numbers() + (uint32_t)first) * step) ^ offsets[0];
    return !bits_where_above(differences, (chunk){0}) && offsets[0] <= offsets[lane_count - 1];
}

/* The commonest case: every lane is active, and their bytes lie one after the other. */
ISA_INLINE bool move_consecutive(plane *registers, uint8_t *host, const uint32_t *offsets, size_t lane_count,
                                 unsigned size, bool loads)
{
    if (size > 8 || !wave_has_step(offsets, size, lane_count))
        return false;

    uint8_t *bytes = host + offsets[0];
#pragma GCC unroll 4
    for (size_t first = 0; first < lane_count; first += ROW_LANES) {
        if (loads)
            load_consecutive(registers[0] + first, bytes + first * size, size);
        else
            store_consecutive(registers[0] + first, bytes + first * size, size);
    }
    return true;
}

ISA_INLINE void move_rows(plane *registers, uint8_t *host, const uint32_t *offsets, uint64_t lanes, unsigned size,
                          bool loads)
{
    if ((lanes == UINT64_MAX && move_consecutive(registers, host, offsets, LANES, size, loads)) ||
        (lanes == UINT32_MAX && move_consecutive(registers, host, offsets, 32, size, loads)))
        return;
    for (size_t first = 0; lanes; first += ROW_LANES, lanes >>= ROW_LANES) {
        uint64_t row = lanes & WHOLE_ROW;

        if (row == WHOLE_ROW) {
            if (loads)
                load_row(registers, first, host, offsets + first, size);
            else
                store_row(registers, first, host, offsets + first, size);
            continue;
        }
        while (row) {
            size_t lane = first + take_lane(&row);
            if (loads)
                load_lane(registers, lane, host + offsets[lane], size);
            else
                store_lane(registers, lane, host + offsets[lane], size);
        }
    }
}

#define MOVERS(size)                                                                                                   \
    static void load_##size(plane *registers, uint8_t *host, const uint32_t *offsets, uint64_t lanes)                  \
    {                                                                                                                  \
        move_rows(registers, host, offsets, lanes, size, true);                                                        \
    }                                                                                                                  \
    static void store_##size(plane *registers, uint8_t *host, const uint32_t *offsets, uint64_t lanes)                 \
    {                                                                                                                  \
        move_rows(registers, host, offsets, lanes, size, false);                                                       \
    }
MOVERS(1)
MOVERS(2)
MOVERS(4)
MOVERS(8)
MOVERS(12)
MOVERS(16)

mover *const PER_BACKEND(isa_loaders)[] = {
    [1] = load_1, [2] = load_2, [4] = load_4, [8] = load_8, [12] = load_12, [16] = load_16};
mover *const PER_BACKEND(isa_storers)[] = {
    [1] = store_1, [2] = store_2, [4] = store_4, [8] = store_8, [12] = store_12, [16] = store_16};
