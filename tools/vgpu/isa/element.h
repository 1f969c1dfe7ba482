/* The formats of the numbers that matrix and conversion instructions pack into registers. */
#ifndef VGPU_ISA_ELEMENT_H
#define VGPU_ISA_ELEMENT_H

#include "bits.h"

enum element {
    ELEMENT_FP4, /* E2M1: two bits of exponent, one of mantissa. */
    ELEMENT_FP6, /* E2M3 */
    ELEMENT_BF6, /* E3M2 */
    ELEMENT_FP8, /* E4M3 */
    ELEMENT_BF8, /* E5M2 */
    ELEMENT_FP8_FNUZ,
    ELEMENT_BF8_FNUZ,
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_XF32, /* A float of which only 10 bits of the mantissa count. */
    ELEMENT_F32,
    ELEMENT_F64,
    ELEMENT_I4,
    ELEMENT_I8,
    ELEMENT_I32,
};

/* The value of each code of the floats that have at most 8 bits. Valid after isa_prepare_elements(). */
extern float isa_small_floats[ELEMENT_F16][256];
void isa_prepare_elements(void);

ISA_INLINE unsigned element_bits(enum element element)
{
    static const uint8_t bits[] = {4, 6, 6, 8, 8, 8, 8, 16, 16, 32, 32, 64, 4, 8, 32};
    return bits[element];
}

/* Reads the low 16 bits. */
ISA_INLINE float bf16_to_float(uint32_t bits)
{
    return as_float(bits << 16);
}

ISA_INLINE uint32_t round_to_bf16(float value)
{
    uint32_t bits = float_bits(value);
    return __builtin_isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* The power of two that an 8-bit exponent stands for. */
ISA_INLINE double scale_of_exponent(uint32_t exponent)
{
    return exponent == 255 ? __builtin_nan("") : as_double((uint64_t)(exponent + 1023 - 127) << 52);
}

/* One step of the shift register that gives a conversion its further random numbers. */
ISA_INLINE uint32_t next_noise(uint32_t noise)
{
    return noise << 1 ^ (-(noise >> 31) & 197);
}

/* Element `index` of a lane's packed elements, whose words lie `stride` apart. */
ISA_INLINE uint32_t packed_element(const uint32_t *words, size_t stride, unsigned bits, unsigned index)
{
    unsigned low = index * bits;
    const uint32_t *word = words + low / 32 * stride;
    uint64_t window = join_words(word[0], low % 32 + bits > 32 ? word[stride] : 0);
    return window >> low % 32 & low_mask(bits);
}

/* The element's place must hold zeros. */
ISA_INLINE void pack_element(uint32_t *words, size_t stride, unsigned bits, unsigned index, uint32_t element)
{
    unsigned low = index * bits;
    uint32_t *word = words + low / 32 * stride;

    word[0] |= element << low % 32;
    if (low % 32 + bits > 32)
        word[stride] |= element >> (32 - low % 32);
}

struct element_rounding {
    bool at_random; /* Adds `noise` as a fraction of the last place, and cuts. Otherwise to nearest even. */
    bool saturates; /* A finite number that is too large gives the largest, in place of infinity or NaN. */
    uint32_t noise;
};

/* Both are for floats of at most 32 bits. */
float isa_element_to_float(uint32_t bits, enum element element);
uint32_t isa_round_to_element(double value, enum element element, struct element_rounding rounding);

/* `sum` plus the four products of two words of 8-bit floats. */
float isa_dot_of_bytes(uint32_t a, enum element a_element, uint32_t b, enum element b_element, float sum);

#endif
