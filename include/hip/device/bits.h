/* Integer intrinsics, and conversions that keep the bits or name their rounding. */
#pragma once

#include "../numbers/format.h"

#define LIBHIP_INTRINSIC(Result, name, parameters, ...)                                                                \
    LIBHIP_DEVICE Result name parameters                                                                               \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }

/* The counts are unsigned, as in AMD's headers. CUDA's are int. */
LIBHIP_INTRINSIC(unsigned, __popc, (unsigned x), __builtin_popcount(x))
LIBHIP_INTRINSIC(unsigned, __popcll, (unsigned long long x), __builtin_popcountll(x))
LIBHIP_INTRINSIC(int, __clz, (unsigned x), x ? __builtin_clz(x) : 32)
LIBHIP_INTRINSIC(int, __clzll, (unsigned long long x), x ? __builtin_clzll(x) : 64)
LIBHIP_INTRINSIC(int, __ffs, (unsigned x), x ? __builtin_ctz(x) + 1 : 0)
LIBHIP_INTRINSIC(int, __ffsll, (unsigned long long x), x ? __builtin_ctzll(x) + 1 : 0)
LIBHIP_INTRINSIC(unsigned, __brev, (unsigned x), __builtin_bitreverse32(x))
LIBHIP_INTRINSIC(unsigned long long, __brevll, (unsigned long long x), __builtin_bitreverse64(x))

/* The number of the lowest bit that is set, or all ones. */
LIBHIP_INTRINSIC(unsigned, __lastbit_u32_u64, (uint64_t x), __ffsll(x) - 1)

/* A field's offset and width are taken modulo the number of bits. */
#define LIBHIP_FIELDS(T, bits)                                                                                         \
    LIBHIP_INTRINSIC(T, __bitextract_u##bits, (T x, unsigned offset, unsigned width),                                  \
                     (x >> offset % bits) & ((T{1} << width % bits) - 1))                                              \
    LIBHIP_INTRINSIC(T, __bitinsert_u##bits, (T x, T field, unsigned offset, unsigned width),                          \
                     x ^ (__bitextract_u##bits(field ^ (x >> offset % bits), 0, width) << offset % bits))
LIBHIP_FIELDS(uint32_t, 32)
LIBHIP_FIELDS(uint64_t, 64)
#undef LIBHIP_FIELDS

/*
 * The number of the `count`th bit that is set, counted upward from bit `base`, or downward if `count` is negative.
 * A count of 0 asks about `base` itself. Gives -1 if there is no such bit.
 */
LIBHIP_DEVICE int __fns64(uint64_t mask, unsigned base, int count)
{
    base %= 64;
    if (count == 0)
        return mask >> base & 1 ? static_cast<int>(base) : -1;
    uint64_t ahead = count > 0 ? mask >> base : __brevll(mask) >> (63 - base);
    unsigned skipped = (count > 0 ? count : 0U - count) - 1;
    if (skipped >= __popcll(ahead))
        return -1;
    int distance = 0;
    for (int step = 32; step > 0; step /= 2) {
        if (__popcll(ahead & ((uint64_t{1} << (distance + step)) - 1)) <= skipped)
            distance += step;
    }
    return static_cast<int>(base) + (count > 0 ? distance : -distance);
}

LIBHIP_INTRINSIC(int, __fns32, (uint64_t mask, unsigned base, int count), __fns64(mask & 0xffffffff, base, count))
LIBHIP_INTRINSIC(unsigned, __fns, (unsigned mask, unsigned base, int count), __fns64(mask, base, count))

LIBHIP_INTRINSIC(int, __mulhi, (int x, int y), (int64_t{x} * y) >> 32)
LIBHIP_INTRINSIC(unsigned, __umulhi, (unsigned x, unsigned y), (uint64_t{x} * y) >> 32)
LIBHIP_INTRINSIC(long long, __mul64hi, (long long x, long long y), (__int128_t{x} * y) >> 64)
LIBHIP_INTRINSIC(unsigned long long, __umul64hi, (unsigned long long x, unsigned long long y),
                 (__uint128_t{x} * y) >> 64)
LIBHIP_INTRINSIC(int, __mul24, (int x, int y), __builtin_amdgcn_sbfe(x, 0, 24) * __builtin_amdgcn_sbfe(y, 0, 24))
LIBHIP_INTRINSIC(unsigned, __umul24, (unsigned x, unsigned y), (x & 0xffffff) * (y & 0xffffff))
LIBHIP_INTRINSIC(int, __hadd, (int x, int y), (int64_t{x} + y) >> 1)
LIBHIP_INTRINSIC(int, __rhadd, (int x, int y), (int64_t{x} + y + 1) >> 1)
LIBHIP_INTRINSIC(unsigned, __uhadd, (unsigned x, unsigned y), (uint64_t{x} + y) >> 1)
LIBHIP_INTRINSIC(unsigned, __urhadd, (unsigned x, unsigned y), (uint64_t{x} + y + 1) >> 1)
LIBHIP_INTRINSIC(unsigned, __sad, (int x, int y, unsigned sum), sum + (x > y ? 0U + x - y : 0U + y - x))
LIBHIP_INTRINSIC(unsigned, __usad, (unsigned x, unsigned y, unsigned sum), sum + (x > y ? x - y : y - x))

/* Shifts high:low. The plain forms take the distance modulo 32; those that end in c clamp it to 32. */
LIBHIP_INTRINSIC(unsigned, __funnelshift_l, (unsigned low, unsigned high, unsigned distance),
                 ((uint64_t{high} << 32 | low) << (distance & 31)) >> 32)
LIBHIP_INTRINSIC(unsigned, __funnelshift_r, (unsigned low, unsigned high, unsigned distance),
                 __builtin_amdgcn_alignbit(high, low, distance))
LIBHIP_INTRINSIC(unsigned, __funnelshift_lc, (unsigned low, unsigned high, unsigned distance),
                 distance < 32 ? __funnelshift_l(low, high, distance) : low)
LIBHIP_INTRINSIC(unsigned, __funnelshift_rc, (unsigned low, unsigned high, unsigned distance),
                 distance < 32 ? __funnelshift_r(low, high, distance) : high)

/* Each of the four low nibbles of `selectors` picks one of the eight bytes of high:low. */
LIBHIP_INTRINSIC(unsigned, __byte_perm, (unsigned low, unsigned high, unsigned selectors),
                 __builtin_amdgcn_perm(high, low,
                                       (selectors & 7) | (selectors & 0x70) << 4 | (selectors & 0x700) << 8 |
                                           (selectors & 0x7000) << 12))

LIBHIP_INTRINSIC(int, __float_as_int, (float x), libhip::bit_cast<int>(x))
LIBHIP_INTRINSIC(unsigned, __float_as_uint, (float x), libhip::bit_cast<unsigned>(x))
LIBHIP_INTRINSIC(float, __int_as_float, (int x), libhip::bit_cast<float>(x))
LIBHIP_INTRINSIC(float, __uint_as_float, (unsigned x), libhip::bit_cast<float>(x))
LIBHIP_INTRINSIC(long long, __double_as_longlong, (double x), libhip::bit_cast<long long>(x))
LIBHIP_INTRINSIC(double, __longlong_as_double, (long long x), libhip::bit_cast<double>(x))
LIBHIP_INTRINSIC(int, __double2hiint, (double x), __double_as_longlong(x) >> 32)
LIBHIP_INTRINSIC(int, __double2loint, (double x), __double_as_longlong(x))
LIBHIP_INTRINSIC(double, __hiloint2double, (unsigned high, unsigned low),
                 __longlong_as_double(uint64_t{high} << 32 | low))

#define LIBHIP_ROUNDED(name, Integer, Real, round)                                                                     \
    LIBHIP_INTRINSIC(Integer, name, (Real x), libhip::saturate<Integer>(__builtin_elementwise_##round(x)))
#define LIBHIP_DIRECTED(name, Real, Source, Word, target, direction)                                                   \
    LIBHIP_INTRINSIC(                                                                                                  \
        Real, name, (Source x),                                                                                        \
        libhip::bit_cast<Real>(static_cast<Word>(libhip::encode(x, libhip::target(), libhip::Rounding::direction))))
#define LIBHIP_NARROWINGS(name, ...)                                                                                   \
    LIBHIP_DIRECTED(name##_rz, __VA_ARGS__, to_zero)                                                                   \
    LIBHIP_DIRECTED(name##_ru, __VA_ARGS__, up)                                                                        \
    LIBHIP_DIRECTED(name##_rd, __VA_ARGS__, down)
#define LIBHIP_CONVERSIONS(Real, name, Integer)                                                                        \
    LIBHIP_ROUNDED(__##Real##2##name##_rn, Integer, Real, roundeven)                                                   \
    LIBHIP_ROUNDED(__##Real##2##name##_rz, Integer, Real, trunc)                                                       \
    LIBHIP_ROUNDED(__##Real##2##name##_ru, Integer, Real, ceil)                                                        \
    LIBHIP_ROUNDED(__##Real##2##name##_rd, Integer, Real, floor)                                                       \
    LIBHIP_INTRINSIC(Real, __##name##2##Real##_rn, (Integer x), static_cast<Real>(x))

LIBHIP_CONVERSIONS(float, int, int)
LIBHIP_CONVERSIONS(float, uint, unsigned)
LIBHIP_CONVERSIONS(float, ll, long long)
LIBHIP_CONVERSIONS(float, ull, unsigned long long)
LIBHIP_CONVERSIONS(double, int, int)
LIBHIP_CONVERSIONS(double, uint, unsigned)
LIBHIP_CONVERSIONS(double, ll, long long)
LIBHIP_CONVERSIONS(double, ull, unsigned long long)
LIBHIP_INTRINSIC(float, __double2float_rn, (double x), static_cast<float>(x))
LIBHIP_NARROWINGS(__double2float, float, double, uint32_t, binary32)
LIBHIP_NARROWINGS(__int2float, float, int, uint32_t, binary32)
LIBHIP_NARROWINGS(__uint2float, float, unsigned, uint32_t, binary32)
LIBHIP_NARROWINGS(__ll2float, float, long long, uint32_t, binary32)
LIBHIP_NARROWINGS(__ull2float, float, unsigned long long, uint32_t, binary32)
LIBHIP_NARROWINGS(__ll2double, double, long long, uint64_t, binary64)
LIBHIP_NARROWINGS(__ull2double, double, unsigned long long, uint64_t, binary64)

#undef LIBHIP_CONVERSIONS
#undef LIBHIP_NARROWINGS
#undef LIBHIP_DIRECTED
#undef LIBHIP_ROUNDED
#undef LIBHIP_INTRINSIC
