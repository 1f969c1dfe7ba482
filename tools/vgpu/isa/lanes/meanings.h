/* The words that the rows of meanings/vector.def are written in. They avoid branches, so that the lane loops vectorize.
 */
#ifndef VGPU_ISA_LANES_MEANINGS_H
#define VGPU_ISA_LANES_MEANINGS_H

#include "../half.h"
#include "../slow_math.h"
#include "../wave.h"

#include <math.h>

/* ---- Integers ---- */

ISA_INLINE uint32_t all_if(bool condition)
{
    return -(uint32_t)condition;
}

#define LESSER(x, y) ((x) < (y) ? (x) : (y))
#define GREATER(x, y) ((x) > (y) ? (x) : (y))
#define MEDIAN(x, y, z) GREATER(LESSER(x, y), LESSER(GREATER(x, y), z))
#define WITHIN(x, lowest, highest) LESSER(GREATER(x, lowest), highest)

ISA_INLINE int64_t signed_24(int64_t value)
{
    return sign_extend((uint32_t)value, 24);
}

ISA_INLINE int64_t unsigned_24(int64_t value)
{
    return (uint32_t)value & 0xffffff;
}

ISA_INLINE uint32_t low_bits(uint32_t count)
{
    return (1U << (count & 31)) - 1;
}

ISA_INLINE uint32_t extract_signed(int32_t value, uint32_t offset, uint32_t width)
{
    uint32_t mask = low_bits(width);
    uint32_t sign = mask ^ mask >> 1;
    return (((uint32_t)(value >> (offset & 31)) & mask) ^ sign) - sign;
}

ISA_INLINE uint32_t count_bits(uint32_t value)
{
    value -= value >> 1 & 0x55555555;
    value = (value & 0x33333333) + (value >> 2 & 0x33333333);
    return ((value + (value >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

/* The bits of one 32-lane half of a mask that stand for lanes below `lane`. */
ISA_INLINE uint32_t lanes_below(uint32_t lane, uint32_t half)
{
    return all_if(lane / 32 > half) | (all_if(lane / 32 == half) & low_bits(lane));
}

ISA_INLINE uint32_t funnel_right(uint32_t high, uint32_t low, uint32_t count)
{
    return low >> (count & 31) | high << 1 << (~count & 31);
}

ISA_INLINE uint32_t pick_byte(uint32_t high, uint32_t low, uint32_t selector)
{
    uint32_t byte = (selector & 4 ? high : low) >> (selector & 3) * 8;
    uint32_t sign = all_if((selector & 2 ? high : low) >> (15 + (selector & 1) * 16) & 1);
    uint32_t special = selector < 12 ? sign : all_if(selector > 12);
    return (selector < 8 ? byte : special) & 0xff;
}

ISA_INLINE uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t selectors)
{
    return pick_byte(high, low, selectors & 0xff) | pick_byte(high, low, selectors >> 8 & 0xff) << 8 |
           pick_byte(high, low, selectors >> 16 & 0xff) << 16 | pick_byte(high, low, selectors >> 24) << 24;
}

ISA_INLINE uint32_t pack_words(uint32_t low, uint32_t high)
{
    return (low & 0xffff) | high << 16;
}

ISA_INLINE uint32_t pack_within(int32_t low, int32_t high, int32_t lowest, int32_t highest)
{
    return pack_words(WITHIN(low, lowest, highest), WITHIN(high, lowest, highest));
}

ISA_INLINE uint32_t bytes_within(int32_t low, int32_t high, int32_t lowest, int32_t highest)
{
    return (uint8_t)WITHIN(low, lowest, highest) | (uint8_t)WITHIN(high, lowest, highest) << 8;
}

/* Bit N of the table is the result where the bits of a, b and c, from high to low, spell N. */
ISA_INLINE uint32_t by_truth_table(uint32_t table, uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t result = 0;
#pragma GCC unroll 8
    for (unsigned n = 0; n < 8; n++)
        result |= all_if(table >> n & 1) & (n & 4 ? a : ~a) & (n & 2 ? b : ~b) & (n & 1 ? c : ~c);
    return result;
}

ISA_INLINE uint32_t insert_byte(uint32_t word, uint32_t place, uint32_t byte)
{
    return (word & ~(0xffU << (place & 3) * 8)) | byte << (place & 3) * 8;
}

ISA_INLINE int32_t element(uint32_t word, unsigned index, unsigned width, bool is_signed)
{
    return is_signed ? sign_extend(word >> index * width, width) : (int32_t)(word >> index * width & low_bits(width));
}

/* For elements of 4 or 8 bits. */
ISA_INLINE int32_t dot_product(uint32_t a, uint32_t b, unsigned width, bool is_signed)
{
    int32_t sum = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < 32 / width; i++)
        sum += element(a, i, width, is_signed) * element(b, i, width, is_signed);
    return sum;
}

/* Bit 0 of `signs` says whether the elements of a have a sign, and bit 1 those of b. */
ISA_INLINE int32_t mixed_dot_product(uint32_t a, uint32_t b, unsigned width, uint32_t signs)
{
    int32_t a_sign = (int32_t)(signs & 1) << (width - 1);
    int32_t b_sign = (int32_t)(signs >> 1) << (width - 1);
    int32_t sum = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < 32 / width; i++)
        sum += ((element(a, i, width, false) ^ a_sign) - a_sign) * ((element(b, i, width, false) ^ b_sign) - b_sign);
    return sum;
}

ISA_INLINE int64_t dot_of_words(uint32_t a, uint32_t b, bool is_signed)
{
    return (int64_t)element(a, 0, 16, is_signed) * element(b, 0, 16, is_signed) +
           (int64_t)element(a, 1, 16, is_signed) * element(b, 1, 16, is_signed);
}

ISA_INLINE uint32_t add_carrying(uint32_t a, uint32_t b, uint32_t carry_in, uint32_t *carry)
{
    uint32_t sum = a + b + (carry_in & 1);
    *carry = ((a & b) | ((a | b) & ~sum)) >> 31;
    return sum;
}

ISA_INLINE uint32_t subtract_borrowing(uint32_t a, uint32_t b, uint32_t borrow_in, uint32_t *borrow)
{
    uint32_t difference = a - b - (borrow_in & 1);
    *borrow = ((~a & b) | ((~a | b) & difference)) >> 31;
    return difference;
}

/* The flag is bit 64 of the exact sum. */
ISA_INLINE uint64_t add_wide(uint64_t a, uint64_t b, bool is_signed, uint32_t *flag)
{
    uint64_t sum = a + b;
    *flag = (uint32_t)((((a & b) | ((a | b) & ~sum)) ^ (is_signed ? a ^ b : 0)) >> 63);
    return sum;
}

/* ---- Floating point ---- */

ISA_INLINE float flush(float value)
{
    return as_float(flush_float_bits(float_bits(value)));
}

/* v_mad rounds the product, and knows no denormals whatever the mode. */
ISA_INLINE float multiply_add(float a, float b, float c)
{
    return flush(flush(flush(a) * flush(b)) + flush(c));
}

ISA_INLINE float multiply_add_halves(float a, float b, float c)
{
    return half_to_float(flush_half(isa_round_to_half(a * b, ROUND_NEAREST))) + c;
}

/* Rounded to odd, so that rounding the result to a half gives what one rounding of the exact sum would. */
ISA_INLINE float fma_for_half(float a, float b, float c)
{
    const uint64_t cut = (1ULL << 29) - 1;
    uint64_t bits = double_bits((double)a * b + c);
    return (float)as_double((bits | ((bits & cut) + cut)) & ~cut);
}

ISA_INLINE float dot_of_halves(uint32_t a, uint32_t b, float c)
{
    return (float)((double)(half_to_float(a) * half_to_float(b)) + half_to_float(a >> 16) * half_to_float(b >> 16) + c);
}

ISA_INLINE float dot_of_bf16(uint32_t a, uint32_t b, float c)
{
    return (float)((double)bf16_to_float(a) * bf16_to_float(b) +
                   (double)bf16_to_float(a >> 16) * bf16_to_float(b >> 16) + c);
}

/* Direct3D 9's rule: zero times anything is zero. */
ISA_INLINE float legacy_factor(float factor, float other)
{
    return factor == 0 || other == 0 ? 0 : factor;
}

/* A quiet NaN loses to a number. In IEEE mode a signalling one wins, quieted. -0 is less than +0. */
#define DEFINE_EXTREME(name, type, word, to_bits, from_bits, quiet)                                                    \
    ISA_INLINE type name(type a, type b, bool greatest, uint32_t mode)                                                 \
    {                                                                                                                  \
        word left = to_bits(a);                                                                                        \
        word right = to_bits(b);                                                                                       \
        word signals = mode & MODE_IEEE ? (quiet) : 0;                                                                 \
        word result = (greatest ? a > b : a < b) ? left : right;                                                       \
        result = a == b ? (greatest ? left & right : left | right) : result;                                           \
        result = isnan(b) ? left | (isnan(a) ? (quiet) : 0) : result;                                                  \
        result = (isnan(b) & ((~right & signals) != 0)) ? right | (quiet) : result;                                    \
        result = (isnan(a) & ((~left & signals) != 0)) ? left | (quiet) : result;                                      \
        return from_bits(result);                                                                                      \
    }
DEFINE_EXTREME(extreme_float, float, uint32_t, float_bits, as_float, 1U << 22)
DEFINE_EXTREME(extreme_double, double, uint64_t, double_bits, as_double, 1ULL << 51)

ISA_INLINE float least(float a, float b, uint32_t mode)
{
    return extreme_float(a, b, false, mode);
}

ISA_INLINE float most(float a, float b, uint32_t mode)
{
    return extreme_float(a, b, true, mode);
}

/* The sum of a NaN and anything is that NaN, quieted. */
#define NAN_OR(a, b, otherwise) (isunordered(a, b) ? (a) + (b) : (otherwise))

ISA_INLINE float minimum(float a, float b)
{
    return NAN_OR(a, b, least(a, b, 0));
}

ISA_INLINE float maximum(float a, float b)
{
    return NAN_OR(a, b, most(a, b, 0));
}

static inline float middle(float a, float b, float c, uint32_t mode)
{
    if (isnan(a) || isnan(b) || isnan(c))
        return least(least(a, b, mode), c, mode);
    return most(least(a, b, 0), least(most(a, b, 0), c, 0), 0);
}

/* Rounding may not take the fraction of a tiny negative number up to 1. */
#define FRACTION(x, floor, below_one) ((x) - floor(x) > (below_one) ? (below_one) : (x) - floor(x))

/* A float's whole range of exponents fits in a double, so one product does it. */
ISA_INLINE float scale_float(float value, int32_t exponent)
{
    return (float)(value * as_double((uint64_t)(WITHIN(exponent, -400, 400) + 1023) << 52));
}

/* Conversions to integers cut the fraction off and saturate; a NaN gives 0. */
ISA_INLINE int32_t float_to_i32(float value)
{
    int32_t cut = (int32_t)(fabsf(value) < 0x1p31F ? value : 0);
    cut = value <= -0x1p31F ? INT32_MIN : cut;
    return value >= 0x1p31F ? INT32_MAX : cut;
}

ISA_INLINE uint32_t float_to_u32(float value)
{
    uint32_t cut = (uint32_t)(((value > 0) & (value < 0x1p32F)) ? value : 0);
    return cut | all_if(value >= 0x1p32F);
}

ISA_INLINE double double_within(double value, double lowest, double highest)
{
    return isnan(value) ? 0 : WITHIN(value, lowest, highest);
}

ISA_INLINE uint32_t signed_normal(float value)
{
    return isa_quantize(value, INT16_MAX, -INT16_MAX, INT16_MAX);
}

ISA_INLINE uint32_t unsigned_normal(float value)
{
    return isa_quantize(value, UINT16_MAX, 0, UINT16_MAX);
}

ISA_INLINE uint32_t nearest_half(float value)
{
    return isa_round_to_half(value, ROUND_NEAREST);
}

ISA_INLINE uint32_t half_toward_zero(float value)
{
    return isa_round_to_half(value, ROUND_TO_ZERO);
}

/* Most divisions are far from the ends of the range, and need no call. */
ISA_INLINE bool is_moderate(double value)
{
    return fabs(value) > 0x1p-45 && fabs(value) < 0x1p45;
}

ISA_INLINE double divide_scale(double value, double denominator, double numerator, bool wide, uint32_t *rescale)
{
    if (is_moderate(denominator) && is_moderate(numerator))
        return value;
    return isa_divide_scale(value, denominator, numerator, wide, rescale);
}

ISA_INLINE double divide_fix_up(double quotient, double denominator, double numerator, bool wide)
{
    if (is_moderate(denominator) && is_moderate(numerator) && !isnan(quotient))
        return copysign(quotient, numerator * denominator);
    return isa_divide_fix_up(quotient, denominator, numerator, wide);
}

/* ---- Comparisons ---- */

/* A condition is the set of relations for which it holds. */
enum relation {
    RELATION_LESS = 1,
    RELATION_EQUAL = 2,
    RELATION_GREATER = 4,
    RELATION_UNORDERED = 8,
};

ISA_INLINE bool holds(uint32_t condition, bool less, bool equal, bool greater)
{
    uint32_t relation =
        (all_if(less) & RELATION_LESS) | (all_if(equal) & RELATION_EQUAL) | (all_if(greater) & RELATION_GREATER);
    return ((relation | (all_if(relation == 0) & RELATION_UNORDERED)) & condition) != 0;
}

/* `classes` has, from bit 0: two kinds of NaN, then minus infinity through both zeros to plus infinity. */
ISA_INLINE bool is_in_class(uint32_t top, bool more_fraction, unsigned fraction_bits, uint32_t classes)
{
    uint32_t magnitude = (top & 0x7fffffff) | more_fraction;
    uint32_t infinity = 0x7fffffffU >> fraction_bits << fraction_bits;
    uint32_t distance = (magnitude != 0) + (magnitude >> fraction_bits != 0) + (magnitude == infinity);
    uint32_t class = top >> 31 ? 5 - distance : 6 + distance;
    return classes >> (magnitude > infinity ? magnitude >> (fraction_bits - 1) & 1 : class) & 1;
}

#endif
