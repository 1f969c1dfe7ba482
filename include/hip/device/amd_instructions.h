/* Functions that stand for single instructions of AMD's GPUs. CUDA has none of them. */
#pragma once

#include "warp.h"

/* `sum` plus the number of bits that `mask` sets for the lanes below this one, among the low or the high 32. */
LIBHIP_DEVICE unsigned __mbcnt_lo(unsigned mask, unsigned sum)
{
    return __builtin_amdgcn_mbcnt_lo(mask, sum);
}

LIBHIP_DEVICE unsigned __mbcnt_hi(unsigned mask, unsigned sum)
{
    return __builtin_amdgcn_mbcnt_hi(mask, sum);
}

/* `address` is four times a lane's number: the lane to read from in bpermute, and to write to in permute. */
#define LIBHIP_PERMUTE(name, T, builtin)                                                                               \
    LIBHIP_DEVICE T name(int address, LIBHIP_MAYBE_UNSET T value)                                                      \
    {                                                                                                                  \
        return libhip::bit_cast<T>(__builtin_amdgcn_##builtin(address, libhip::bit_cast<int>(value)));                 \
    }
LIBHIP_PERMUTE(__hip_ds_bpermute, unsigned, ds_bpermute)
LIBHIP_PERMUTE(__hip_ds_bpermutef, float, ds_bpermute)
LIBHIP_PERMUTE(__hip_ds_permute, unsigned, ds_permute)
LIBHIP_PERMUTE(__hip_ds_permutef, float, ds_permute)
#undef LIBHIP_PERMUTE

template <int Pattern> LIBHIP_DEVICE unsigned __hip_ds_swizzle_N(LIBHIP_MAYBE_UNSET unsigned value)
{
    return __builtin_amdgcn_ds_swizzle(value, Pattern);
}

template <int Pattern> LIBHIP_DEVICE float __hip_ds_swizzlef_N(LIBHIP_MAYBE_UNSET float value)
{
    return libhip::bit_cast<float>(__hip_ds_swizzle_N<Pattern>(libhip::bit_cast<unsigned>(value)));
}

template <int Control, int Rows, int Banks, bool ZeroOutside>
LIBHIP_DEVICE int __hip_move_dpp_N(LIBHIP_MAYBE_UNSET int value)
{
    return __builtin_amdgcn_mov_dpp(value, Control, Rows, Banks, ZeroOutside);
}

#define __hip_ds_swizzle(value, pattern) __hip_ds_swizzle_N<(pattern)>(value)
#define __hip_ds_swizzlef(value, pattern) __hip_ds_swizzlef_N<(pattern)>(value)
#define __hip_move_dpp(value, control, rows, banks, zero_outside)                                                      \
    __hip_move_dpp_N<(control), (rows), (banks), (zero_outside)>(value)

/* Arithmetic on four bytes at once. Each wraps round by itself. */
#define LIBHIP_PACKED(name, symbol)                                                                                    \
    LIBHIP_YIELDING LIBHIP_ANYWHERE char4 __hip_hc_##name##8pk(char4 a, char4 b)                                       \
    {                                                                                                                  \
        return {a.x symbol b.x, a.y symbol b.y, a.z symbol b.z, a.w symbol b.w};                                       \
    }
LIBHIP_PACKED(add, +)
LIBHIP_PACKED(sub, -)
LIBHIP_PACKED(mul, *)
#undef LIBHIP_PACKED

/* The value of the first active lane. */
template <class T> LIBHIP_DEVICE T __hip_readfirstlane(LIBHIP_MAYBE_UNSET T value)
{
    libhip::Words<T> words(value);
    for (int &word : words.at)
        word = __builtin_amdgcn_readfirstlane(word);
    __builtin_memcpy(static_cast<void *>(&value), words.at, sizeof(T));
    return value;
}

namespace libhip
{
/* Appends a field of a hardware register to the bits of `number`. */
template <int Register, int Offset, int Width> LIBHIP_DEVICE unsigned with_field(unsigned number)
{
    return number << Width | __builtin_amdgcn_s_getreg((Width - 1) << 11 | Offset << 6 | Register);
}
} // namespace libhip

/* A number for the multiprocessor that runs this wave. The numbers of a GPU's multiprocessors have gaps. */
LIBHIP_DEVICE unsigned __smid()
{
    using libhip::with_field;
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
    /* HW_ID1 has the shader engine, the array and the pair of compute units. */
    constexpr int id = 23;
    unsigned pair = with_field<id, 10, 4>(with_field<id, 16, 1>(with_field<id, 18, 3>(0)));
    return __AMDGCN_CUMODE__ ? with_field<id, 8, 1>(pair) : pair;
#elif defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__) ||                      \
    defined(__gfx9_4_generic__)
    /* XCC_ID has the chiplet, and HW_ID the shader engine and the compute unit. */
    return with_field<4, 8, 4>(with_field<4, 13, 2>(with_field<20, 0, 4>(0)));
#elif defined(__gfx908__) || defined(__gfx90a__)
    return with_field<4, 8, 4>(with_field<4, 13, 3>(0));
#else
    return with_field<4, 8, 4>(with_field<4, 13, 2>(0));
#endif
}

namespace libhip
{
typedef short Shorts __attribute__((ext_vector_type(2)));
typedef unsigned short UnsignedShorts __attribute__((ext_vector_type(2)));

/* What the dot instructions do, for a GPU that lacks them. `a` and `b` hold integers of `Bits` bits each. */
template <int Bits, class Sum> LIBHIP_DEVICE Sum dot_product(uint32_t a, uint32_t b, Sum addend, bool saturates)
{
    constexpr int64_t least = Sum(-1) < 0 ? INT32_MIN : 0;
    constexpr int64_t greatest = least + UINT32_MAX;
    int64_t sum = addend;
    for (int shift = 0; shift < 32; shift += Bits)
        sum += int64_t{static_cast<Sum>(a << shift) >> (32 - Bits)} * (static_cast<Sum>(b << shift) >> (32 - Bits));
    return static_cast<Sum>(!saturates ? sum : sum < least ? least : sum > greatest ? greatest : sum);
}
} // namespace libhip

/* `addend` plus the products of the elements of `a` and `b`. The forms on plain integers take eight elements of 4 bits.
 */
#define LIBHIP_DOT(Sum, Operand, bits)                                                                                 \
    LIBHIP_DEVICE Sum amd_mixed_dot(Operand a, Operand b, Sum addend, bool saturates)                                  \
    {                                                                                                                  \
        return libhip::dot_product<bits>(libhip::bit_cast<uint32_t>(a), libhip::bit_cast<uint32_t>(b), addend,         \
                                         saturates);                                                                   \
    }
#define LIBHIP_DOT_INSTRUCTION(Sum, Operand, builtin, Register)                                                        \
    LIBHIP_DEVICE Sum amd_mixed_dot(Operand a, Operand b, Sum addend, bool saturates)                                  \
    {                                                                                                                  \
        Register x = libhip::bit_cast<Register>(a), y = libhip::bit_cast<Register>(b);                                 \
        return saturates ? __builtin_amdgcn_##builtin(x, y, addend, true)                                              \
                         : __builtin_amdgcn_##builtin(x, y, addend, false);                                            \
    }

#if LIBHIP_GPU_HAS(sdot2)
LIBHIP_DOT_INSTRUCTION(int, short2, sdot2, libhip::Shorts)
LIBHIP_DOT_INSTRUCTION(unsigned, ushort2, udot2, libhip::UnsignedShorts)
#else
LIBHIP_DOT(int, short2, 16)
LIBHIP_DOT(unsigned, ushort2, 16)
#endif
#if LIBHIP_GPU_HAS(sdot4)
LIBHIP_DOT_INSTRUCTION(int, char4, sdot4, int)
LIBHIP_DOT_INSTRUCTION(int, int, sdot8, int)
#else
LIBHIP_DOT(int, char4, 8)
LIBHIP_DOT(int, int, 4)
#endif
#if LIBHIP_GPU_HAS(udot4)
LIBHIP_DOT_INSTRUCTION(unsigned, uchar4, udot4, unsigned)
LIBHIP_DOT_INSTRUCTION(unsigned, unsigned, udot8, unsigned)
#else
LIBHIP_DOT(unsigned, uchar4, 8)
LIBHIP_DOT(unsigned, unsigned, 4)
#endif

#undef LIBHIP_DOT_INSTRUCTION
#undef LIBHIP_DOT
