#include <string.h>

#include "api/shims.h"

/* Rounds to the nearest, and a tie to even. */
static uint32_t shift_rounding(uint32_t value, unsigned bits)
{
    return (value + (1U << (bits - 1)) - 1 + (value >> bits & 1)) >> bits;
}

uint16_t api___gnu_f2h_ieee(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    uint32_t sign = bits >> 16 & 0x8000;
    uint32_t magnitude = bits & 0x7fffffff;
    uint32_t exponent = magnitude >> 23;

    if (magnitude > 0x7f800000) /* not a number: quiet, with the top of its payload */
        return sign | 0x7e00 | (magnitude >> 13 & 0x3ff);
    if (exponent > 112) /* rounding may carry into the exponent, and as far as infinity */
        return sign | min_u64(shift_rounding(magnitude - (112U << 23), 13), 0x7c00);
    if (exponent < 102) /* below half of the smallest subnormal */
        return sign;
    return sign | shift_rounding((magnitude & 0x7fffff) | 0x800000, 126 - exponent);
}

float api___gnu_h2f_ieee(uint16_t half)
{
    uint32_t exponent = half >> 10 & 0x1f;
    uint32_t fraction = half & 0x3ff;
    uint32_t bits = (exponent == 0x1f ? 0xff : exponent + 112) << 23 | fraction << 13;
    float value;

    memcpy(&value, &bits, sizeof(value));
    if (exponent == 0)
        value = (float)fraction * 0x1p-24F;
    return half & 0x8000 ? -value : value;
}

void api___hipOnError(const void *details)
{
    (void)details;
}

size_t api_amd_dbgapi_get_build_id(void)
{
    return HIP_VERSION_BUILD_ID;
}

const char *api_amd_dbgapi_get_build_name(void)
{
    return "libhip " LIBHIP_VERSION;
}

const char *api_amd_dbgapi_get_git_hash(void)
{
    return HIP_VERSION_GITHASH;
}

hipChannelFormatDesc api_hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind)
{
    return (hipChannelFormatDesc){x, y, z, w, kind};
}
