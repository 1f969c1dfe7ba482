/* The vector meanings that gain nothing from the host's vector unit, so that they are compiled once. All are pure. */
#ifndef VGPU_ISA_SLOW_MATH_H
#define VGPU_ISA_SLOW_MATH_H

#include <stdbool.h>
#include <stdint.h>

/* The steps of a correctly rounded division. A float goes in and comes out as a double, with `wide` false. */
double isa_divide_scale(double value, double denominator, double numerator, bool wide, uint32_t *rescale);
double isa_divide_rescale(double a, double b, double c, bool wide);
double isa_divide_fix_up(double quotient, double denominator, double numerator, bool wide);

/* sin(2 pi turns + quarters pi / 2) */
float isa_sine_of_turns(float turns, int quarters);
/* The `segment`th 53 bits of 2 / pi that matter for reducing `angle`. */
double isa_two_over_pi_segment(double angle, uint32_t segment);
double isa_mantissa(double value);
int32_t isa_exponent(double value);

enum cube_part {
    CUBE_FACE,
    CUBE_S,
    CUBE_T,
    CUBE_MAJOR_AXIS,
};

float isa_cube_map(float x, float y, float z, enum cube_part part);

/* Over fields of `width` bits. With `masked`, fields that are 0 in `b` do not count. */
uint32_t isa_sum_of_differences(uint32_t a, uint32_t b, unsigned width, bool masked);
uint64_t isa_sliding_differences(uint64_t a, uint32_t b, uint64_t sums, bool masked);
uint32_t isa_average_bytes(uint32_t a, uint32_t b, uint32_t rounding);

/* Rounds `value * scale` to the nearest integer within [lowest, highest]. A NaN gives 0. */
int32_t isa_quantize(float value, double scale, int32_t lowest, int32_t highest);

#endif
