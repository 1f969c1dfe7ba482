// The arithmetic that names its rounding, for a build with -ffast-math.
#include "numbers/directed.hpp"

#include <hip/hip_fp16.h>

#define HALF_OPERANDS __half a = __ushort_as_half(in.a), b = __ushort_as_half(in.b), c = __ushort_as_half(in.c);
#define HALF_VALUES Exact a = half_model.value(in.a), b = half_model.value(in.b), c = half_model.value(in.c);
#define UNFUSED_HALVES(X)                                                                                              \
    X(__hadd_rn(__hmul_rn(a, b), c), half_model.round(half_model.round(a *b) + c))                                     \
    X(__hadd2_rn(__hmul2_rn(__half2(a, c), __half2(b, b)), __half2(c, a)).y,                                           \
      half_model.round(half_model.round(c *b) + a))
TABLE_CASE(unfused_halves, UNFUSED_HALVES, HALF_OPERANDS, HALF_VALUES, false)
