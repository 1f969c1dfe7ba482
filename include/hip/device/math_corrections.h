/* Part of math.h: the functions that clang's header computes wrongly for some arguments. The edge cases are CUDA's. */
#pragma once

#include "base.h"

#include <limits.h>

namespace libhip
{
/* Bessel functions of either kind follow this recurrence. It stops at an infinity, which would turn into NaN. */
template <class Real> LIBHIP_DEVICE Real raise_order(int order, Real x, Real zeroth, Real first)
{
    for (int k = 1; k < order && is_finite(first); k++) {
        Real next = (2 * static_cast<Real>(k) / x * first) - zeroth;
        zeroth = first;
        first = next;
    }
    return order == 0 ? zeroth : first;
}

/*
 * For the first kind the recurrence is stable only up to the order |x|. Beyond it, the ratio of each order to the one
 * below comes from a continued fraction, which starts far enough above `order` to have converged there.
 */
template <class Real> LIBHIP_DEVICE Real first_kind(int order, Real x, Real zeroth, Real first)
{
    double magnitude = __builtin_fabs(x);
    int stable = magnitude < order ? static_cast<int>(magnitude) : order;
    Real result = raise_order(stable, x, zeroth, first);
    if (stable == order)
        return result;
    Real ratio = 0;
    for (int64_t k = order + static_cast<int64_t>(__builtin_sqrtf(160.0F * order)) + 10; k > stable; k--) {
        ratio = x / (static_cast<Real>(2 * k) - (x * ratio));
        result *= k <= order ? ratio : 1;
    }
    return result;
}

/* The sum of the squares, each divided by four to the `scale`, so that none overflows. An infinity outweighs a NaN. */
template <class Real> LIBHIP_DEVICE double scaled_squares(int count, const Real *elements, int *scale)
{
    double largest = 0;
    for (int i = 0; i < count; i++)
        largest = __builtin_fmax(largest, __builtin_fabs(elements[i]));
    (void)__builtin_frexp(largest, scale);
    double sum = 0;
    for (int i = 0; i < count; i++) {
        double element = __builtin_ldexp(elements[i], -*scale);
        sum += element * element;
    }
    return is_finite(largest) ? sum : largest;
}
} // namespace libhip

#define LIBHIP_CORRECTED(Real, f)                                                                                      \
    static LIBHIP_DEVICE Real jn##f(int order, Real x)                                                                 \
    {                                                                                                                  \
        return order < 0 ? nan##f("") : libhip::first_kind(order, x, j0##f(x), j1##f(x));                              \
    }                                                                                                                  \
    static LIBHIP_DEVICE Real yn##f(int order, Real x)                                                                 \
    {                                                                                                                  \
        return order < 0 ? nan##f("") : libhip::raise_order(order, x, y0##f(x), y1##f(x));                             \
    }                                                                                                                  \
    static LIBHIP_DEVICE Real norm##f(int count, const Real *elements)                                                 \
    {                                                                                                                  \
        int scale;                                                                                                     \
        double sum = libhip::scaled_squares(count, elements, &scale);                                                  \
        return ldexp##f(sqrt##f(static_cast<Real>(sum)), scale);                                                       \
    }                                                                                                                  \
    static LIBHIP_DEVICE Real rnorm##f(int count, const Real *elements)                                                \
    {                                                                                                                  \
        int scale;                                                                                                     \
        double sum = libhip::scaled_squares(count, elements, &scale);                                                  \
        return ldexp##f(rsqrt##f(static_cast<Real>(sum)), -scale);                                                     \
    }                                                                                                                  \
    static LIBHIP_DEVICE Real scalbln##f(Real x, long exponent)                                                        \
    {                                                                                                                  \
        return ldexp##f(x, exponent < INT_MIN ? INT_MIN : exponent > INT_MAX ? INT_MAX : static_cast<int>(exponent));  \
    }
LIBHIP_CORRECTED(float, f)
LIBHIP_CORRECTED(double, )
#undef LIBHIP_CORRECTED
