#include "slow_math.h"
#include "half.h"

#include <float.h>
#include <math.h>

uint32_t isa_round_to_half(float value, enum rounding rounding)
{
    uint32_t sign = float_bits(value) >> 16 & HALF_SIGN;
    uint32_t magnitude = float_bits(value) & 0x7fffffff;
    if (magnitude >= 0x7f800000)
        return sign | HALF_INFINITY | (isnan(value) ? 0x200 | field(magnitude, 22, 13) : 0);

    /* Below the smallest normal half, more of the significand is cut off. */
    int exponent = (int)(magnitude >> 23) - 113;
    unsigned cut = exponent >= 0 ? 13 : 13 + (exponent < -17 ? 17 : -exponent);
    uint32_t significand = (magnitude & 0x7fffff) | (magnitude >> 23 ? 0x800000 : 0);
    uint32_t half = (exponent > 0 ? exponent << 10 : 0) + (significand >> cut);
    uint32_t rest = significand & low_mask(cut);
    bool away = rounding == (sign ? ROUND_DOWN : ROUND_UP);

    if (rounding == ROUND_NEAREST)
        half += rest + (half & 1) > 1U << (cut - 1);
    else
        half += away && rest;
    if (half >= HALF_INFINITY)
        half = rounding == ROUND_NEAREST || away ? HALF_INFINITY : HALF_LARGEST;
    return sign | half;
}

/* ---- Division ---- */

struct float_format {
    double smallest_normal;
    double scale; /* What the steps of a division multiply by to stay in range. */
    int bias;
    int large_gap; /* Between the exponents: the quotient is near overflow. */
    int precision;
};

static const struct float_format formats[] = {
    {FLT_MIN, 0x1p64, 127, 96, 23},
    {DBL_MIN, 0x1p128, 1023, 768, 53},
};

/* The exponent field that the value has in its own format. */
static int biased_exponent(double value, const struct float_format *format)
{
    int exponent = (int)field(double_bits(value), 62, 52) - 1023 + format->bias;
    if (exponent > 2 * format->bias)
        return 2 * format->bias + 1;
    return exponent > 0 ? exponent : 0;
}

double isa_divide_scale(double value, double denominator, double numerator, bool wide, uint32_t *rescale)
{
    const struct float_format *format = &formats[wide];
    int top = biased_exponent(numerator, format);
    int bottom = biased_exponent(denominator, format);

    /* AMD's pseudocode leaves VCC clear for a zero, but tinygrad's tests record that a chip sets it. */
    *rescale = numerator == 0 || denominator == 0;
    if (*rescale)
        return NAN;
    if (top - bottom >= format->large_gap) {
        *rescale = true;
        return value == denominator ? value * format->scale : value;
    }
    if (bottom == 0)
        return value * format->scale;

    bool tiny_reciprocal = fabs(denominator) > 1 / format->smallest_normal;
    bool may_be_denormal = bottom - top >= format->bias - 1 || fabs(numerator / denominator) < format->smallest_normal;
    *rescale = bottom - top > format->large_gap && may_be_denormal;
    if (tiny_reciprocal)
        return !*rescale || value == denominator ? value / format->scale : value;
    if (*rescale)
        return value == numerator ? value * format->scale : value;
    return top <= format->precision ? value * format->scale : value;
}

/* For floats, whose product is exact. The sum is rounded to odd, so that it rounds to a float as the exact one would.
 */
static double fma_for_float(double a, double b, double c)
{
    double product = a * b;
    double sum = product + c;
    double added = sum - product;
    double lost = (product - (sum - added)) + (c - added);

    return isfinite(sum) && lost != 0 && !bit(double_bits(sum), 0) ? nextafter(sum, lost * INFINITY) : sum;
}

double isa_divide_rescale(double a, double b, double c, bool wide)
{
    const struct float_format *format = &formats[wide];
    double sum = wide ? fma(a, b, c) : fma_for_float(a, b, c);

    if (fabs(c) >= 2)
        return sum * format->scale;
    if (!wide || !isfinite(sum))
        return sum / format->scale;

    /* A denormal quotient is rounded once, so what the first rounding lost has to break a tie in the second. */
    double lost = fma(a, b, c - sum);
    long double nudge = lost == 0 ? 0 : copysignl(sum * 0x1p-60L, lost);
    return (double)((sum + nudge) / format->scale);
}

double isa_divide_fix_up(double quotient, double denominator, double numerator, bool wide)
{
    const struct float_format *format = &formats[wide];
    double sign = copysign(1, numerator) * copysign(1, denominator);

    if (!isfinite(numerator) || !isfinite(denominator) || numerator == 0 || denominator == 0)
        return numerator / denominator;
    if (biased_exponent(numerator, format) - biased_exponent(denominator, format) < -format->bias - (wide ? 53 : 24))
        return sign * 0;
    /* A NaN quotient of finite operands means that the earlier steps of the division overflowed. */
    return copysign(isnan(quotient) ? INFINITY : quotient, sign);
}

/* ---- Trigonometry and exponents ---- */

float isa_sine_of_turns(float turns, int quarters)
{
    if (!isfinite(turns))
        return NAN;
    if (turns == 0 && quarters == 0)
        return turns;

    /* Reducing in turns is exact, so the zeros and peaks fall where they should. */
    double in_quarters = 4 * ((double)turns - trunc((double)turns));
    double whole = round(in_quarters);
    double angle = (in_quarters - whole) * M_PI_2;
    unsigned quadrant = (unsigned)((int)whole + quarters) % 4;
    double value = quadrant % 2 ? cos(angle) : sin(angle);
    return (float)(quadrant < 2 ? value : 0 - value);
}

double isa_two_over_pi_segment(double angle, uint32_t segment)
{
    /* The first 1201 bits after the point. */
    static const uint64_t bits[] = {0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
                                    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
                                    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
                                    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
                                    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000, 0};
    unsigned exponent = field(double_bits(angle), 62, 52);
    unsigned skipped = (segment & 31) * 53 + (exponent > 1077 ? exponent - 1077 : 0);
    unsigned word = skipped / 64;

    if (word + 1 >= ISA_COUNT(bits))
        return 0;
    uint64_t window = bits[word] << skipped % 64 | bits[word + 1] >> 1 >> (63 - skipped % 64);
    return ldexp((double)(window >> 11), -53 - (int)skipped + (exponent >= 1968 ? 128 : 0));
}

double isa_mantissa(double value)
{
    int exponent = 0;
    return frexp(value, &exponent);
}

int32_t isa_exponent(double value)
{
    int exponent = 0;
    if (isfinite(value))
        (void)frexp(value, &exponent);
    return exponent;
}

/* ---- Graphics and video ---- */

float isa_cube_map(float x, float y, float z, enum cube_part part)
{
    if (fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y))
        return (const float[]){z < 0 ? 5 : 4, z < 0 ? -x : x, -y, 2 * z}[part];
    if (fabsf(y) >= fabsf(x))
        return (const float[]){y < 0 ? 3 : 2, x, y < 0 ? -z : z, 2 * y}[part];
    return (const float[]){x < 0 ? 1 : 0, x < 0 ? z : -z, -y, 2 * x}[part];
}

uint32_t isa_sum_of_differences(uint32_t a, uint32_t b, unsigned width, bool masked)
{
    uint32_t sum = 0;
    for (unsigned low = 0; low < 32; low += width) {
        uint32_t left = field(a, low + width - 1, low);
        uint32_t right = field(b, low + width - 1, low);
        if (right != 0 || !masked)
            sum += left > right ? left - right : right - left;
    }
    return sum;
}

uint64_t isa_sliding_differences(uint64_t a, uint32_t b, uint64_t sums, bool masked)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint16_t sum = isa_sum_of_differences(a >> 8 * i, b, 8, masked) + (sums >> 16 * i);
        result |= (uint64_t)sum << 16 * i;
    }
    return result;
}

uint32_t isa_average_bytes(uint32_t a, uint32_t b, uint32_t rounding)
{
    uint32_t result = 0;
    for (unsigned low = 0; low < 32; low += 8)
        result |= (field(a, low + 7, low) + field(b, low + 7, low) + bit(rounding, low)) / 2 << low;
    return result;
}

int32_t isa_quantize(float value, double scale, int32_t lowest, int32_t highest)
{
    return isnan(value) ? 0 : (int32_t)roundeven(fmin(fmax(value * scale, lowest), highest));
}
