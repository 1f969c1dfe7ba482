/* Complex numbers, for C and C++: x is the real part and y the imaginary one. A name that ends in f takes floats. */
#pragma once

#include "hip_vector_types.h"

#include <math.h>
/* AMD's headers give every kernel source std::complex. It is slow to parse, so here it comes with this header only. */
#ifdef __HIP__
#include <complex>
#endif

#ifdef __HIP_PLATFORM_NVIDIA__
#include <cuComplex.h>
#endif

typedef float2 hipFloatComplex;
typedef double2 hipDoubleComplex;
typedef hipFloatComplex hipComplex;

#define LIBHIP_COMPLEX(Result, name, parameters, ...)                                                                  \
    __host__ __device__ static inline Result name parameters                                                           \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }

/*
 * Division scales its operands first, and the magnitude comes from hypot(), so that no square overflows on the way. The
 * scale is a power of two, which leaves the result of the textbook formula unchanged.
 */
#define LIBHIP_COMPLEX_FUNCTIONS(Complex, Real, f)                                                                     \
    LIBHIP_COMPLEX(Complex, make_##Complex, (Real real, Real imaginary), make_##Real##2(real, imaginary))              \
    LIBHIP_COMPLEX(Real, hipCreal##f, (Complex a), a.x)                                                                \
    LIBHIP_COMPLEX(Real, hipCimag##f, (Complex a), a.y)                                                                \
    LIBHIP_COMPLEX(Real, hipCsqabs##f, (Complex a), (a.x * a.x) + (a.y * a.y))                                         \
    LIBHIP_COMPLEX(Real, hipCabs##f, (Complex a), hypot##f(a.x, a.y))                                                  \
    LIBHIP_COMPLEX(Complex, hipConj##f, (Complex a), make_##Complex(a.x, -a.y))                                        \
    LIBHIP_COMPLEX(Complex, hipCadd##f, (Complex a, Complex b), make_##Complex(a.x + b.x, a.y + b.y))                  \
    LIBHIP_COMPLEX(Complex, hipCsub##f, (Complex a, Complex b), make_##Complex(a.x - b.x, a.y - b.y))                  \
    LIBHIP_COMPLEX(Complex, hipCmul##f, (Complex a, Complex b),                                                        \
                   make_##Complex((a.x * b.x) - (a.y * b.y), (a.x * b.y) + (a.y * b.x)))                               \
    LIBHIP_COMPLEX(Complex, hipCfma##f, (Complex a, Complex b, Complex c),                                             \
                   make_##Complex(((a.x * b.x) + c.x) - (a.y * b.y), ((a.y * b.x) + c.y) + (a.x * b.y)))               \
    __host__ __device__ static inline Complex hipCdiv##f(Complex a, Complex b)                                         \
    {                                                                                                                  \
        int scale;                                                                                                     \
        (void)frexp##f(fmax##f(fabs##f(b.x), fabs##f(b.y)), &scale);                                                   \
        Complex divisor = make_##Complex(ldexp##f(b.x, -scale), ldexp##f(b.y, -scale));                                \
        Complex dividend = make_##Complex(ldexp##f(a.x, -scale), ldexp##f(a.y, -scale));                               \
        Complex product = hipCmul##f(dividend, hipConj##f(divisor));                                                   \
        return make_##Complex(product.x / hipCsqabs##f(divisor), product.y / hipCsqabs##f(divisor));                   \
    }

LIBHIP_COMPLEX_FUNCTIONS(hipFloatComplex, float, f)
LIBHIP_COMPLEX_FUNCTIONS(hipDoubleComplex, double, )
LIBHIP_COMPLEX(hipComplex, make_hipComplex, (float real, float imaginary), make_float2(real, imaginary))
LIBHIP_COMPLEX(hipFloatComplex, hipComplexDoubleToFloat, (hipDoubleComplex a), make_float2((float)a.x, (float)a.y))
LIBHIP_COMPLEX(hipDoubleComplex, hipComplexFloatToDouble, (hipFloatComplex a), make_double2(a.x, a.y))

#undef LIBHIP_COMPLEX_FUNCTIONS
#undef LIBHIP_COMPLEX
