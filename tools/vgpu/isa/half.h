/* Conversions between float and half, one value at a time. */
#ifndef VGPU_ISA_HALF_H
#define VGPU_ISA_HALF_H

#include "bits.h"

#define HALF_SIGN 0x8000U
#define HALF_INFINITY 0x7c00U
#define HALF_LARGEST 0x7bffU

/* As MODE numbers them. */
enum rounding {
    ROUND_NEAREST,
    ROUND_UP,
    ROUND_DOWN,
    ROUND_TO_ZERO,
};

/* Exact, and a signalling NaN stays one. Reads the low 16 bits. */
ISA_INLINE float half_to_float(uint32_t half)
{
    uint32_t magnitude = half & 0x7fff;
    uint32_t bias = magnitude >= HALF_INFINITY ? 224 : 112;
    uint32_t bits =
        magnitude < 0x400 ? float_bits((float)(int32_t)magnitude * 0x1p-24F) : (magnitude << 13) + (bias << 23);
    return as_float(bits | (half & HALF_SIGN) << 16);
}

uint32_t isa_round_to_half(float value, enum rounding rounding);

ISA_INLINE uint32_t flush_half(uint32_t half)
{
    return half & HALF_INFINITY ? half : half & HALF_SIGN;
}

ISA_INLINE uint32_t flush_float_bits(uint32_t bits)
{
    return bits & 0x7f800000 ? bits : bits & 0x80000000;
}

#endif
