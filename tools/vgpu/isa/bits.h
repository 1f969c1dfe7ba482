/* Bit fields, and floating-point values as their bits. */
#ifndef VGPU_ISA_BITS_H
#define VGPU_ISA_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ISA_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ISA_INLINE static inline __attribute__((always_inline))

/* Bits `high` down to `low`, as the manuals write them. At most 32 of them. */
ISA_INLINE uint32_t field(uint64_t word, unsigned high, unsigned low)
{
    return (uint32_t)((word >> low) & ((2ULL << (high - low)) - 1));
}

ISA_INLINE bool bit(uint64_t word, unsigned position)
{
    return (word >> position) & 1;
}

ISA_INLINE int32_t sign_extend(uint32_t value, unsigned width)
{
    return (int32_t)(value << (32 - width)) >> (32 - width);
}

ISA_INLINE uint64_t low_mask(unsigned width)
{
    return width >= 64 ? UINT64_MAX : (1ULL << width) - 1;
}

ISA_INLINE uint32_t replace_bits(uint32_t word, unsigned low, unsigned width, uint32_t value)
{
    uint32_t mask = (uint32_t)(low_mask(width) << low);
    return (word & ~mask) | (value << low & mask);
}

ISA_INLINE uint64_t join_words(uint32_t low, uint32_t high)
{
    return low | (uint64_t)high << 32;
}

ISA_INLINE uint32_t reverse_bits(uint32_t value)
{
    value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
    value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
    value = (value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(value);
}

/* The searches give all ones when there is no such bit. */
ISA_INLINE uint32_t first_set_from_bottom(uint64_t value)
{
    return value ? (uint32_t)__builtin_ctzll(value) : UINT32_MAX;
}

ISA_INLINE uint32_t first_set_from_top(uint64_t value, unsigned width)
{
    return value ? (uint32_t)__builtin_clzll(value) - (64 - width) : UINT32_MAX;
}

ISA_INLINE uint32_t first_unlike_sign(int64_t value, unsigned width)
{
    return first_set_from_top(value < 0 ? ~value : value, width);
}

ISA_INLINE float as_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

ISA_INLINE uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

ISA_INLINE double as_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

ISA_INLINE uint64_t double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

#endif
