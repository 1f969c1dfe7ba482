// Dot products of packed elements.
#pragma once

#include "lanes.hpp"

inline long long packed_element(unsigned word, int index, int bits, bool is_signed)
{
    long long value = word >> (index * bits) & ((1LL << bits) - 1);
    return is_signed && value >> (bits - 1) ? value - (1LL << bits) : value;
}

inline unsigned integer_dot(const Lanes &in, int lane, int bits, bool is_signed, bool clamps)
{
    long long sum = packed_element(in.c[lane], 0, 32, is_signed);
    for (int i = 0; i < 32 / bits; i++)
        sum += packed_element(in.a[lane], i, bits, is_signed) * packed_element(in.b[lane], i, bits, is_signed);
    long long least = is_signed ? INT32_MIN : 0, greatest = is_signed ? INT32_MAX : UINT32_MAX;
    if (clamps && sum < least)
        return least;
    return clamps && sum > greatest ? greatest : sum;
}

#define DOT(name, bits, is_signed)                                                                                     \
    INSTRUCTION(both, name, #name " %0, %1, %2, %0", integer_dot(in, lane, bits, is_signed, false))                    \
    INSTRUCTION(both, name##_clamp, #name " %0, %1, %2, %0 clamp", integer_dot(in, lane, bits, is_signed, true))
DOT(v_dot2_i32_i16, 16, true)
DOT(v_dot2_u32_u16, 16, false)
DOT(v_dot4_i32_i8, 8, true)
DOT(v_dot4_u32_u8, 8, false)
DOT(v_dot8_i32_i4, 4, true)
DOT(v_dot8_u32_u4, 4, false)
INSTRUCTION(gfx90a, v_dot2c_i32_i16, "v_dot2c_i32_i16 %0, %1, %2", integer_dot(in, lane, 16, true, false))
INSTRUCTION(both, v_dot4c_i32_i8, "v_dot4c_i32_i8 %0, %1, %2", integer_dot(in, lane, 8, true, false))
INSTRUCTION(gfx90a, v_dot8c_i32_i4, "v_dot8c_i32_i4 %0, %1, %2", integer_dot(in, lane, 4, true, false))

// Halves of either sign from 1 to 2, and a float from 1 to 2, with so few bits that no sum is rounded.
__host__ __device__ inline unsigned tame_halves(unsigned word)
{
    return (word & 0x83f083f0) | 0x3c003c00;
}

__host__ __device__ inline unsigned tame_float(unsigned word)
{
    return (word & 0x807ff000) | 0x3f800000;
}

inline unsigned half_dot(const Lanes &in, int lane)
{
    float sum = __builtin_bit_cast(float, tame_float(in.c[lane]));
    for (int shift = 0; shift < 32; shift += 16) {
        unsigned a = tame_halves(in.a[lane]) >> shift, b = tame_halves(in.b[lane]) >> shift;
        float size = static_cast<float>((1024 + (a & 1023)) * (1024 + (b & 1023))) / (1 << 20);
        sum += (a ^ b) & 0x8000 ? -size : size;
    }
    return __builtin_bit_cast(unsigned, sum);
}

#define HALF_DOT(name, operands)                                                                                       \
    LANE_CASE(both_##name, c = tame_float(c);                                                                          \
              ON_both(asm volatile(#name operands : "+v"(c) : "v"(tame_halves(a)), "v"(tame_halves(b)))),              \
              half_dot(in, lane))
HALF_DOT(v_dot2_f32_f16, " %0, %1, %2, %0")
HALF_DOT(v_dot2c_f32_f16, " %0, %1, %2")
