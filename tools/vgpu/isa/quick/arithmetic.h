/* The words that the rows of formulas.def are written in. */
#ifndef VGPU_ISA_QUICK_ARITHMETIC_H
#define VGPU_ISA_QUICK_ARITHMETIC_H

#include "../lanes/halves.h"

typedef int32_t signed_chunk __attribute__((vector_size(sizeof(chunk))));
typedef uint8_t byte_chunk __attribute__((vector_size(sizeof(chunk))));
typedef uint64_t wide_chunk __attribute__((vector_size(sizeof(chunk))));
typedef int64_t signed_wide_chunk __attribute__((vector_size(sizeof(chunk))));
typedef double double_chunk __attribute__((vector_size(sizeof(chunk))));

#define SIGNED(words) ((signed_chunk)(words))
#define FLOATS(words) ((float_chunk)(words))

#if defined(__AVX512F__)
typedef __m512i host_vector;
#define INTRINSIC(name) _mm512_##name
#define FLOATS_WHERE(a, b, relation) _mm512_cmp_ps_mask(FLOATS(a), FLOATS(b), relation)
#else
typedef __m256i host_vector;
#define INTRINSIC(name) _mm256_##name
#define FLOATS_WHERE(a, b, relation) bits_of_chunk((chunk)_mm256_cmp_ps(FLOATS(a), FLOATS(b), relation))
#endif

/* Calls one of the host's instructions on two vectors of integers. */
#define HOST(name, a, b) ((chunk)INTRINSIC(name)((host_vector)(a), (host_vector)(b)))

/* ---- Integers ---- */

ISA_INLINE uint32_t bits_where_greater(chunk a, chunk b)
{
#if defined(__AVX512F__)
    return _mm512_cmpgt_epi32_mask((__m512i)a, (__m512i)b);
#else
    return bits_of_chunk((chunk)(SIGNED(a) > SIGNED(b)));
#endif
}

/* The top bit of each lane is the carry out of a + b, whatever was carried in. */
ISA_INLINE chunk carries(chunk a, chunk b, chunk sum)
{
#if defined(__AVX512F__)
    return (chunk)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, (__m512i)sum, 0xd4);
#else
    return (a & b) | ((a | b) & ~sum);
#endif
}

ISA_INLINE chunk signed_24_bits(chunk words)
{
    return (chunk)(SIGNED(words << 8) >> 8);
}

ISA_INLINE chunk signed_field(chunk words, chunk offset, chunk width)
{
    chunk mask = ~(chunk_of_word(UINT32_MAX) << width);
    chunk sign = mask ^ mask >> 1;
    return (((chunk)(SIGNED(words) >> SIGNED(offset)) & mask) ^ sign) - sign;
}

/* 0, 1, 2, 3, 0, 1 and so on. The host shuffles bytes within such groups of four lanes. */
ISA_INLINE chunk places_in_quads(void)
{
    return chunk_lane_numbers() & 3;
}

ISA_INLINE chunk bit_counts(chunk words)
{
    chunk quarter = places_in_quads();
    chunk of_nibbles = 0x02010100 + ((quarter + 1) >> 1) * 0x01010101;
    chunk bytes =
        HOST(shuffle_epi8, of_nibbles, words & 0x0f0f0f0f) + HOST(shuffle_epi8, of_nibbles, words >> 4 & 0x0f0f0f0f);
    return HOST(madd_epi16, HOST(maddubs_epi16, bytes, chunk_of_word(0x01010101)), chunk_of_word(0x00010001));
}

/* For each lane of the chunk from `first` on, how many of the 32 lanes from `half` on are below it. */
ISA_INLINE chunk lanes_below_in_half(uint32_t first, uint32_t half)
{
    if (first < half)
        return (chunk){0};
    if (first - half >= 32)
        return chunk_of_word(32);
    return chunk_lane_numbers() + (first - half);
}

ISA_INLINE chunk count_below(chunk mask, uint32_t first, uint32_t half)
{
    if (first < half)
        return (chunk){0};
    if (first - half >= 32)
        return bit_counts(mask);
    return bit_counts(mask & ~(chunk_of_word(UINT32_MAX) << lanes_below_in_half(first, half)));
}

/* v_perm_b32, but for the selectors from 8 to 11, which spread a sign. */
ISA_INLINE chunk picked_bytes(chunk high, chunk low, chunk selectors, uint32_t *declined)
{
    byte_chunk choice = (byte_chunk)selectors;
    chunk places = (selectors & 0x03030303) | places_in_quads() * 0x04040404;

    *declined = bits_where_above((chunk)(choice - 8 < 4), (chunk){0});
    return (HOST(shuffle_epi8, low, places) & (chunk)(choice < 4)) |
           (HOST(shuffle_epi8, high, places) & (chunk)(choice - 4 < 4)) | (chunk)(choice > 12);
}

/* ---- Values of two words ---- */

struct pair {
    chunk low;
    chunk high;
};

/* The values of half of the lanes, in an order that split_wides() undoes. */
ISA_INLINE chunk join_wides(chunk low, chunk high, bool is_second_part)
{
    return is_second_part ? HOST(unpackhi_epi32, low, high) : HOST(unpacklo_epi32, low, high);
}

ISA_INLINE struct pair split_wides(chunk first_part, chunk second_part)
{
    return (struct pair){(chunk)INTRINSIC(shuffle_ps)(FLOATS(first_part), FLOATS(second_part), 0x88),
                         (chunk)INTRINSIC(shuffle_ps)(FLOATS(first_part), FLOATS(second_part), 0xdd)};
}

/* Sets `low` and `high` from an expression of x, y and z, which are the sources as 64-bit values of that type. */
#define ON_WIDES(type, expression)                                                                                     \
    {                                                                                                                  \
        chunk parts[2];                                                                                                \
        _Pragma("GCC unroll 2") for (unsigned part = 0; part < 2; part++)                                              \
        {                                                                                                              \
            __attribute__((unused)) type x = (type)join_wides(a, a_high, part), y = (type)join_wides(b, b_high, part), \
                                         z = (type)join_wides(c, c_high, part);                                        \
            parts[part] = (chunk)(expression);                                                                         \
        }                                                                                                              \
        low = split_wides(parts[0], parts[1]).low;                                                                     \
        high = split_wides(parts[0], parts[1]).high;                                                                   \
    }

#define DOUBLES_WHERE(condition)                                                                                       \
    ON_WIDES(double_chunk, condition)                                                                                  \
    flags = bits_of_chunk(low)

ISA_INLINE struct pair wide_product(chunk a, chunk b, bool is_signed)
{
    chunk a_odd = (chunk)((wide_chunk)a >> 32);
    chunk b_odd = (chunk)((wide_chunk)b >> 32);
    chunk even = is_signed ? HOST(mul_epi32, a, b) : HOST(mul_epu32, a, b);
    chunk odd = is_signed ? HOST(mul_epi32, a_odd, b_odd) : HOST(mul_epu32, a_odd, b_odd);

#if defined(__AVX512F__)
    return (struct pair){(chunk)_mm512_mask_shuffle_epi32((__m512i)even, 0xaaaa, (__m512i)odd, _MM_PERM_CDAB),
                         (chunk)_mm512_mask_shuffle_epi32((__m512i)odd, 0x5555, (__m512i)even, _MM_PERM_CDAB)};
#else
    return (struct pair){(chunk)_mm256_blend_epi32((__m256i)even, (__m256i)((wide_chunk)odd << 32), 0xaa),
                         (chunk)_mm256_blend_epi32((__m256i)((wide_chunk)even >> 32), (__m256i)odd, 0xaa)};
#endif
}

/* a * b + c. The flag is bit 64 of the exact sum. */
#define MULTIPLY_WIDE(is_signed)                                                                                       \
    {                                                                                                                  \
        struct pair product = wide_product(a, b, is_signed);                                                           \
        low = product.low + c;                                                                                         \
        high = product.high + c_high + (carries(product.low, c, low) >> 31);                                           \
        flags =                                                                                                        \
            bits_of_chunk(carries(product.high, c_high, high) ^ ((product.high ^ c_high) & -(uint32_t)(is_signed)));   \
    }

/* ---- Floats ---- */

ISA_INLINE double_chunk fused_doubles(double_chunk a, double_chunk b, double_chunk c)
{
    return INTRINSIC(fmadd_pd)(a, b, c);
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

ISA_INLINE chunk flushed(chunk floats)
{
    return chunk_select(bits_where_equal(floats & 0x7f800000, (chunk){0}), floats & SIGN_BIT, floats);
}

/* As extreme_float() in lanes/meanings.h. */
ISA_INLINE chunk extremes(chunk a, chunk b, bool greatest, bool is_ieee)
{
    const uint32_t quiet = 1U << 22;
    chunk result = chunk_select(greatest ? FLOATS_WHERE(a, b, _CMP_GT_OQ) : FLOATS_WHERE(a, b, _CMP_LT_OQ), a, b);

    result = chunk_select(FLOATS_WHERE(a, b, _CMP_EQ_OQ), greatest ? a & b : a | b, result);
    if (__builtin_expect(!FLOATS_WHERE(a, b, _CMP_UNORD_Q), 1))
        return result;

    uint32_t a_nan = FLOATS_WHERE(a, a, _CMP_UNORD_Q);
    uint32_t b_nan = FLOATS_WHERE(b, b, _CMP_UNORD_Q);
    result = chunk_select(b_nan, chunk_select(a_nan, a | quiet, a), result);
    if (!is_ieee)
        return result;
    result = chunk_select(b_nan & bits_where_equal(b & quiet, (chunk){0}), b | quiet, result);
    return chunk_select(a_nan & bits_where_equal(a & quiet, (chunk){0}), a | quiet, result);
}

/*
 * The lanes in which `value` is not finite, or a term of the division is outside 2^-44 to 2^45. For doubles, of which
 * it takes the high words, the range is 2^-300 to 2^301.
 */
ISA_INLINE uint32_t odd_division(chunk value, chunk denominator, chunk numerator, bool is_wide)
{
    uint32_t unit = is_wide ? 1U << 21 : 1U << 24;
    uint32_t reach = is_wide ? 300 : 44;
    uint32_t least = ((is_wide ? 1023 : 127) - reach) * unit;
    chunk span = chunk_of_word((2 * reach + 1) * unit - 1);

    return bits_where_above(value << 1, chunk_of_word(~unit)) | bits_where_above((denominator << 1) - least, span) |
           bits_where_above((numerator << 1) - least, span);
}

#endif
