/*
 * The math library. clang's headers declare it, as builtins or as calls into ocml.bc of the ROCm device libraries.
 * They are included here, not through clang's wrapper header, which also parses <complex> and <algorithm>.
 */
#pragma once

#include "base.h"

#include <cmath>
#include <cstdlib>
#include <type_traits>

#ifndef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
/* Keep this order: each of these headers needs those above it. */
#include <__clang_hip_libdevice_declares.h>

/*
 * Some of clang's intrinsics lack the results that CUDA defines: they are approximate, may be merged into an FMA, or
 * call functions that the math library does not have. They are renamed out of the way, and rounding.h has ours.
 * So are the functions that math_corrections.h has.
 */
#pragma push_macro("OCML_BASIC_ROUNDED_OPERATIONS")
#undef OCML_BASIC_ROUNDED_OPERATIONS
#define __fadd_rn libhip_replaced_fadd_rn
#define __fsub_rn libhip_replaced_fsub_rn
#define __fmul_rn libhip_replaced_fmul_rn
#define __fdiv_rn libhip_replaced_fdiv_rn
#define __frcp_rn libhip_replaced_frcp_rn
#define __fmaf_rn libhip_replaced_fmaf_rn
#define __fsqrt_rn libhip_replaced_fsqrt_rn
#define __frsqrt_rn libhip_replaced_frsqrt_rn
#define __dadd_rn libhip_replaced_dadd_rn
#define __dsub_rn libhip_replaced_dsub_rn
#define __dmul_rn libhip_replaced_dmul_rn
#define __ddiv_rn libhip_replaced_ddiv_rn
#define __drcp_rn libhip_replaced_drcp_rn
#define __dsqrt_rn libhip_replaced_dsqrt_rn
#define __fma_rn libhip_replaced_fma_rn
#define __saturatef libhip_replaced_saturatef
#define jn libhip_replaced_jn
#define jnf libhip_replaced_jnf
#define yn libhip_replaced_yn
#define ynf libhip_replaced_ynf
#define norm libhip_replaced_norm
#define normf libhip_replaced_normf
#define rnorm libhip_replaced_rnorm
#define rnormf libhip_replaced_rnormf
#define scalbln libhip_replaced_scalbln
#define scalblnf libhip_replaced_scalblnf
#include <__clang_hip_math.h>
#undef __fadd_rn
#undef __fsub_rn
#undef __fmul_rn
#undef __fdiv_rn
#undef __frcp_rn
#undef __fmaf_rn
#undef __fsqrt_rn
#undef __frsqrt_rn
#undef __dadd_rn
#undef __dsub_rn
#undef __dmul_rn
#undef __ddiv_rn
#undef __drcp_rn
#undef __dsqrt_rn
#undef __fma_rn
#undef __saturatef
#undef jn
#undef jnf
#undef yn
#undef ynf
#undef norm
#undef normf
#undef rnorm
#undef rnormf
#undef scalbln
#undef scalblnf
#pragma pop_macro("OCML_BASIC_ROUNDED_OPERATIONS")

#include "math_corrections.h"

#include <__clang_cuda_math_forward_declares.h>

#include <__clang_hip_cmath.h>

#include <__clang_cuda_complex_builtins.h>
#endif

/* As in CUDA, the functions that C++ lacks have float overloads too. As templates they yield to a program's own. */
#define LIBHIP_IF_FLOAT template <class T, typename std::enable_if<std::is_same<T, float>::value, int>::type = 0>
#define LIBHIP_FLOAT_OVERLOAD(name)                                                                                    \
    LIBHIP_IF_FLOAT static LIBHIP_DEVICE float name(T x)                                                               \
    {                                                                                                                  \
        return name##f(x);                                                                                             \
    }
#define LIBHIP_PAIR_OVERLOAD(name)                                                                                     \
    LIBHIP_IF_FLOAT static LIBHIP_DEVICE void name(float x, T *sine, T *cosine)                                        \
    {                                                                                                                  \
        name##f(x, sine, cosine);                                                                                      \
    }

LIBHIP_FLOAT_OVERLOAD(cospi)
LIBHIP_FLOAT_OVERLOAD(cyl_bessel_i0)
LIBHIP_FLOAT_OVERLOAD(cyl_bessel_i1)
LIBHIP_FLOAT_OVERLOAD(erfcinv)
LIBHIP_FLOAT_OVERLOAD(erfcx)
LIBHIP_FLOAT_OVERLOAD(erfinv)
LIBHIP_FLOAT_OVERLOAD(exp10)
LIBHIP_FLOAT_OVERLOAD(j0)
LIBHIP_FLOAT_OVERLOAD(j1)
LIBHIP_FLOAT_OVERLOAD(normcdf)
LIBHIP_FLOAT_OVERLOAD(normcdfinv)
LIBHIP_FLOAT_OVERLOAD(rcbrt)
LIBHIP_FLOAT_OVERLOAD(rsqrt)
LIBHIP_FLOAT_OVERLOAD(sinpi)
LIBHIP_FLOAT_OVERLOAD(y0)
LIBHIP_FLOAT_OVERLOAD(y1)
LIBHIP_PAIR_OVERLOAD(sincos)
LIBHIP_PAIR_OVERLOAD(sincospi)

#undef LIBHIP_PAIR_OVERLOAD
#undef LIBHIP_FLOAT_OVERLOAD
#undef LIBHIP_IF_FLOAT

/* clang has min and max for two arguments of one type. These are the mixed pairs that CUDA accepts as well. */
#define LIBHIP_MIXED(name, Wide, Other)                                                                                \
    LIBHIP_DEVICE Wide name(Wide left, Other right)                                                                    \
    {                                                                                                                  \
        return name(left, static_cast<Wide>(right));                                                                   \
    }                                                                                                                  \
    LIBHIP_DEVICE Wide name(Other left, Wide right)                                                                    \
    {                                                                                                                  \
        return name(static_cast<Wide>(left), right);                                                                   \
    }
#define LIBHIP_MIN_MAX(Wide, Other) LIBHIP_MIXED(min, Wide, Other) LIBHIP_MIXED(max, Wide, Other)

LIBHIP_MIN_MAX(unsigned, int)
LIBHIP_MIN_MAX(unsigned long, long)
LIBHIP_MIN_MAX(unsigned long long, long long)
LIBHIP_MIN_MAX(double, float)

#undef LIBHIP_MIN_MAX
#undef LIBHIP_MIXED
