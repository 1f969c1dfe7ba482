#include "element.h"
#include "half.h"

#include <math.h>
#include <pthread.h>

/* A small floating-point format. Its special codes are given without the sign, and are 0 where it lacks that value. */
struct float_format {
    int mantissa_bits;
    int bias;
    uint32_t largest;
    uint32_t infinity;
    uint32_t nan; /* FNUZ formats use the code of -0. */
};

static const struct float_format formats[] = {
    [ELEMENT_FP4] = {1, 1, 0x7, 0, 0},
    [ELEMENT_FP6] = {3, 1, 0x1f, 0, 0},
    [ELEMENT_BF6] = {2, 3, 0x1f, 0, 0},
    [ELEMENT_FP8] = {3, 7, 0x7e, 0, 0x7f},
    [ELEMENT_BF8] = {2, 15, 0x7b, 0x7c, 0x7e},
    [ELEMENT_FP8_FNUZ] = {3, 8, 0x7f, 0, 0x80},
    [ELEMENT_BF8_FNUZ] = {2, 16, 0x7f, 0, 0x80},
    [ELEMENT_F16] = {10, 15, 0x7bff, 0x7c00, 0x7e00},
    [ELEMENT_BF16] = {7, 127, 0x7f7f, 0x7f80, 0x7fc0},
};

float isa_small_floats[ELEMENT_F16][256];

static uint32_t sign_bit(enum element element)
{
    return 1U << (element_bits(element) - 1);
}

static float value_of_code(uint32_t code, enum element element)
{
    const struct float_format *format = &formats[element];
    uint32_t magnitude = code & (sign_bit(element) - 1);
    int exponent = (int)(magnitude >> format->mantissa_bits);
    uint32_t units = (magnitude & low_mask(format->mantissa_bits)) | (exponent > 0) << format->mantissa_bits;
    float value = ldexpf((float)units, (exponent > 0 ? exponent : 1) - format->bias - format->mantissa_bits);

    if (magnitude > format->largest || (format->nan && code == format->nan))
        value = format->infinity && magnitude == format->infinity ? INFINITY : NAN;
    return code & sign_bit(element) ? -value : value;
}

static void fill_small_floats(void)
{
    for (unsigned element = 0; element < ISA_COUNT(isa_small_floats); element++) {
        for (uint32_t code = 0; code < 2 * sign_bit(element); code++)
            isa_small_floats[element][code] = value_of_code(code, element);
    }
}

void isa_prepare_elements(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_small_floats);
}

float isa_element_to_float(uint32_t bits, enum element element)
{
    if (element < ELEMENT_F16)
        return isa_small_floats[element][bits];
    if (element == ELEMENT_F16)
        return half_to_float(bits);
    return element == ELEMENT_BF16 ? bf16_to_float(bits) : as_float(bits);
}

/* The code of a finite magnitude, as if the exponent had no upper limit. */
static uint32_t unbounded_code(double magnitude, const struct float_format *format, struct element_rounding rounding)
{
    int lowest = 1 - format->bias;
    int exponent = magnitude < ldexp(1, lowest) ? lowest : ilogb(magnitude);
    double units = ldexp(magnitude, format->mantissa_bits - exponent);

    units = rounding.at_random ? floor(units + rounding.noise * 0x1p-32) : roundeven(units);
    return ((uint32_t)(exponent - lowest) << format->mantissa_bits) + (uint32_t)units;
}

uint32_t isa_round_to_element(double value, enum element element, struct element_rounding rounding)
{
    if (element == ELEMENT_F32)
        return float_bits((float)value);

    const struct float_format *format = &formats[element];
    uint32_t sign = signbit(value) ? sign_bit(element) : 0;
    uint32_t code = isfinite(value) ? unbounded_code(fabs(value), format, rounding) : UINT32_MAX;

    if (code == 0 && format->nan == sign_bit(element))
        return 0;
    if (code <= format->largest)
        return sign | code;
    if (!format->nan || (rounding.saturates && isfinite(value)))
        return sign | format->largest;
    return sign | (format->infinity && !isnan(value) ? format->infinity : format->nan);
}

float isa_dot_of_bytes(uint32_t a, enum element a_element, uint32_t b, enum element b_element, float sum)
{
    double exact = sum;
    for (unsigned low = 0; low < 32; low += 8)
        exact += isa_small_floats[a_element][a >> low & 0xff] * isa_small_floats[b_element][b >> low & 0xff];
    return (float)exact;
}
