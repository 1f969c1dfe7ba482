/*
 * Binary floating-point formats of any width, and correctly rounded conversions between them in integer arithmetic.
 * The conversions that a GPU has no instruction for are built on these. Nothing here is for programs.
 */
#pragma once

#include "../device/base.h"

/*
 * For the long conversions. Optimized, each folds down to a few instructions for the formats that it is given. In a
 * debug build, every inlined copy would keep its own variables on the kernel's stack, which ROCm 6 limits to 16 KiB.
 */
#ifdef __OPTIMIZE__
#define LIBHIP_CONVERSION LIBHIP_ANYWHERE LIBHIP_CONSTEXPR
#else
#define LIBHIP_CONVERSION __host__ __device__ inline LIBHIP_CONSTEXPR
#endif

namespace libhip
{
/* Numbered as hipRoundMode is, up to `stochastic`. */
enum class Rounding {
    nearest,
    to_zero,
    up,
    down,
    stochastic, /* Up with the probability of the fraction that is dropped. */
};

/* Which codes stand for something other than a finite number. */
enum class Specials {
    ieee,          /* The highest exponent means infinity or NaN. */
    nan_at_top,    /* All ones is NaN. There is no infinity. */
    nan_at_minus0, /* The code of -0 is NaN. There is no infinity. */
    none,
    scale, /* All ones is NaN. There is no sign, no zero and no infinity: each number is a power of two. */
};

struct Format {
    int exponent_bits, fraction_bits, bias;
    Specials specials;

    LIBHIP_ANYWHERE constexpr uint64_t sign() const
    {
        return uint64_t{1} << (exponent_bits + fraction_bits);
    }
    LIBHIP_ANYWHERE constexpr uint64_t largest() const
    {
        return sign() - 1 -
               (specials == Specials::ieee ? uint64_t{1} << fraction_bits : specials == Specials::nan_at_top);
    }
    /* CUDA's canonical NaN. A format that has none takes its largest number instead. */
    LIBHIP_ANYWHERE constexpr uint64_t nan() const
    {
        return specials == Specials::nan_at_minus0 ? sign() : sign() - 1;
    }
};

#define LIBHIP_FORMAT(name, exponent_bits, fraction_bits, bias, specials)                                              \
    LIBHIP_ANYWHERE constexpr Format name()                                                                            \
    {                                                                                                                  \
        return {exponent_bits, fraction_bits, bias, Specials::specials};                                               \
    }
LIBHIP_FORMAT(binary64, 11, 52, 1023, ieee)
LIBHIP_FORMAT(binary32, 8, 23, 127, ieee)
LIBHIP_FORMAT(binary16, 5, 10, 15, ieee)
LIBHIP_FORMAT(brain16, 8, 7, 127, ieee)
LIBHIP_FORMAT(e5m2, 5, 2, 15, ieee)
LIBHIP_FORMAT(e4m3, 4, 3, 7, nan_at_top)
LIBHIP_FORMAT(e5m2_fnuz, 5, 2, 16, nan_at_minus0)
LIBHIP_FORMAT(e4m3_fnuz, 4, 3, 8, nan_at_minus0)
LIBHIP_FORMAT(e3m2, 3, 2, 3, none)
LIBHIP_FORMAT(e2m3, 2, 3, 1, none)
LIBHIP_FORMAT(e2m1, 2, 1, 1, none)
LIBHIP_FORMAT(e8m0, 8, 0, 127, scale)
#undef LIBHIP_FORMAT

/* How a number that the format cannot represent is rounded and clamped. */
struct Fit {
    Rounding rounding;
    bool saturates; /* Whatever is too large gives the largest finite number. */
    uint32_t noise; /* Random bits, for stochastic rounding. */

    LIBHIP_ANYWHERE constexpr Fit(Rounding how = Rounding::nearest, bool to_finite = false, uint32_t random_bits = 0)
        : rounding(how), saturates(to_finite), noise(random_bits)
    {
    }
    LIBHIP_ANYWHERE constexpr bool is_away_from_zero(bool negative) const
    {
        return rounding == (negative ? Rounding::down : Rounding::up);
    }
};

LIBHIP_ANYWHERE constexpr uint64_t too_large(bool negative, Format format, bool saturates)
{
    return saturates || format.specials == Specials::none ? (negative ? format.sign() : 0) | format.largest()
           : format.specials == Specials::ieee            ? (negative ? format.sign() : 0) | (format.largest() + 1)
                                                          : format.nan();
}

/* The code of `significand` times two to the `exponent`. A Word is at least as wide as the format. */
template <class Word>
LIBHIP_CONVERSION Word encode_parts(bool negative, Word significand, int exponent, Format format, Fit fit)
{
    constexpr int width = 8 * sizeof(Word);
    constexpr Word half = Word{1} << (width - 1);
    int leading =
        exponent + width - 1 -
        (width == 32 ? __builtin_clz(static_cast<uint32_t>(significand) | 1) : __builtin_clzll(significand | 1));
    int binade = significand != 0 && leading > 1 - format.bias ? leading : 1 - format.bias;
    int dropped = significand != 0 ? binade - format.fraction_bits - exponent : 0;

    /* `rest` is the dropped fraction of the last place, from its top bit down. */
    Word kept = 0;
    Word rest = 0;
    if (dropped <= 0) {
        kept = significand << -dropped;
    } else if (dropped < width) {
        kept = significand >> dropped;
        rest = significand << (width - dropped);
    } else {
        rest = dropped == width ? significand : dropped < 2 * width ? significand >> (dropped - width) | 1 : 1;
    }

    bool is_nearest = fit.rounding == Rounding::nearest;
    bool is_stochastic = fit.rounding == Rounding::stochastic;
    bool is_away = fit.is_away_from_zero(negative);
    bool steps = is_nearest      ? rest > half - (kept & 1)
                 : is_stochastic ? rest >> (width - 32) > static_cast<uint32_t>(~fit.noise)
                                 : is_away && rest != 0;
    /* The leading bit of `kept` adds the last 1 to the exponent, and a carry out of the fraction moves it on. */
    Word magnitude = (static_cast<Word>(binade + format.bias - 1) << format.fraction_bits) + kept + steps;
    if (magnitude > format.largest())
        return static_cast<Word>(
            too_large(negative, format, fit.saturates || !(is_nearest || is_stochastic || is_away)));
    bool has_sign = negative && (magnitude != 0 || format.specials != Specials::nan_at_minus0);
    return magnitude | static_cast<Word>(has_sign ? format.sign() : 0);
}

template <class Word> LIBHIP_CONVERSION Word encode_ieee(Word bits, Format source, Format format, Fit fit, int scale)
{
    bool negative = bits & source.sign();
    Word magnitude = bits & static_cast<Word>(source.sign() - 1);
    if (magnitude > source.largest()) {
        /* AMD's formats have no infinity, and convert an infinity to NaN even when they saturate. */
        bool is_nan = magnitude > source.largest() + 1 || format.specials == Specials::nan_at_minus0;
        return static_cast<Word>(is_nan ? format.nan() : too_large(negative, format, fit.saturates));
    }
    int field = static_cast<int>(magnitude >> source.fraction_bits);
    int binade = field != 0 ? field : 1;
    Word significand = magnitude - (static_cast<Word>(binade - 1) << source.fraction_bits);
    return encode_parts(negative, significand, binade - source.bias - source.fraction_bits - scale, format, fit);
}

/* The code of `value` divided by two to the `scale`. */
LIBHIP_CONVERSION uint32_t encode(float value, Format format, Fit fit = Fit(), int scale = 0)
{
    return encode_ieee(bit_cast<uint32_t>(value), binary32(), format, fit, scale);
}

LIBHIP_CONVERSION uint64_t encode(double value, Format format, Fit fit = Fit())
{
    return encode_ieee(bit_cast<uint64_t>(value), binary64(), format, fit, 0);
}

template <class Integer, If<std::is_integral<Integer>::value> = 0>
LIBHIP_CONVERSION uint64_t encode(Integer value, Format format, Fit fit = Fit())
{
    typedef typename std::conditional<sizeof(Integer) <= 4, uint32_t, uint64_t>::type Word;
    bool negative = value != 0 && !(value > 0);
    return encode_parts<Word>(negative, negative ? 0 - static_cast<Word>(value) : static_cast<Word>(value), 0, format,
                              fit);
}

/* The value of a code, which is exact. The format has fewer than 8 bits of exponent. */
LIBHIP_CONVERSION float decode(uint32_t code, Format format)
{
    uint32_t magnitude = code & static_cast<uint32_t>(format.sign() - 1);
    uint32_t sign = code & format.sign() ? 0x80000000 : 0;
    if (magnitude > format.largest()) {
        bool is_infinite = format.specials == Specials::ieee && magnitude == format.largest() + 1;
        return bit_cast<float>(is_infinite ? sign | 0x7f800000 : 0x7fffffff);
    }
    if (format.specials == Specials::nan_at_minus0 && sign && magnitude == 0)
        return bit_cast<float>(0x7fffffff);
    if (magnitude >> format.fraction_bits != 0)
        return bit_cast<float>(sign | ((magnitude << (23 - format.fraction_bits)) + ((127 - format.bias) << 23)));
    float least = bit_cast<float>((128 - format.bias - format.fraction_bits) << 23);
    return bit_cast<float>(sign | bit_cast<uint32_t>(static_cast<float>(magnitude) * least));
}
} // namespace libhip
