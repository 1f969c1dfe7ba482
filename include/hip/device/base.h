/* What the other headers of the kernel language build on. Nothing here is for programs. */
#pragma once

#include "../api/host_defines.h"

#include <stddef.h>
#include <stdint.h>
#include <type_traits>

#define LIBHIP_DEVICE __device__ inline __attribute__((always_inline))
#define LIBHIP_ANYWHERE __host__ __device__ inline __attribute__((always_inline))

/*
 * Programs define for themselves what some release of AMD's headers lacks, such as atomicAdd() for halves. A function
 * with this in front is a template, so the program's own is no redefinition, and takes precedence.
 */
#define LIBHIP_YIELDING template <class = void>

/* C++11 allows a constexpr function one statement only. */
#if __cplusplus >= 201402L
#define LIBHIP_CONSTEXPR constexpr
#else
#define LIBHIP_CONSTEXPR
#endif

/* Opens a function's body, and keeps the compiler from merging its multiplication or addition into an FMA. */
#ifdef __clang__
#define LIBHIP_UNFUSED _Pragma("clang fp contract(off)")
#else
#define LIBHIP_UNFUSED
#endif

/*
 * -ffast-math overrules that pragma, reorders sums, and approximates quotients and roots. The second macro stays
 * defined after -fno-finite-math-only.
 */
#if defined(__FAST_MATH__) || defined(__CLANG_GPU_APPROX_TRANSCENDENTALS__)
#define LIBHIP_FAST_MATH 1
#else
#define LIBHIP_FAST_MATH 0
#endif

/* For #if: whether the GPU that is being compiled for has the instruction behind this builtin. */
#if defined(__HIP__) && defined(__HIP_DEVICE_COMPILE__)
#define LIBHIP_GPU_HAS(builtin) __has_builtin(__builtin_amdgcn_##builtin)
#else
#define LIBHIP_GPU_HAS(builtin) 0
#endif

namespace libhip
{
/* As a parameter's type, it takes no part in deduction, so that the argument converts. */
template <class T> struct Given {
    typedef T type;
};

template <class T> using Plain = typename std::remove_cv<T>::type;

/* As a template's last parameter, `If<condition> = 0` hides the template unless the condition holds. */
template <bool Condition> using If = typename std::enable_if<Condition, int>::type;

/*
 * Libraries specialize std::is_arithmetic for their own number types, which is an error once it has been instantiated
 * for that type. So our templates ask this trait instead.
 */
template <class T> struct IsBuiltinNumber
    : std::integral_constant<bool, std::is_integral<T>::value || std::is_same<T, float>::value ||
                                       std::is_same<T, double>::value || std::is_same<T, long double>::value> {
};

template <class To, class From> LIBHIP_ANYWHERE constexpr To bit_cast(const From &from)
{
    static_assert(sizeof(To) == sizeof(From), "the sizes differ");
    return __builtin_bit_cast(To, from);
}

template <class Real> using BitsOf = typename std::conditional<sizeof(Real) == 4, uint32_t, uint64_t>::type;

template <class Real> LIBHIP_ANYWHERE Real infinite()
{
    return bit_cast<Real>(static_cast<BitsOf<Real>>(sizeof(Real) == 4 ? 0x7f800000 : 0x7ff0000000000000));
}

template <class Real> LIBHIP_ANYWHERE BitsOf<Real> magnitude_bits(Real x)
{
    return bit_cast<BitsOf<Real>>(x) << 1 >> 1;
}

/* These look at the bits: under -ffast-math, isnan() and isfinite() draw a warning and have a fixed answer. */
template <class Real> LIBHIP_ANYWHERE bool is_nan(Real x)
{
    return magnitude_bits(x) > magnitude_bits(infinite<Real>());
}

template <class Real> LIBHIP_ANYWHERE bool is_finite(Real x)
{
    return magnitude_bits(x) < magnitude_bits(infinite<Real>());
}

/*
 * As in CUDA, a value out of range gives the nearest integer that the type has. NaN gives 0, or only the top bit where
 * either type has 64 bits.
 */
template <class Integer, class Real> __host__ __device__ inline Integer saturate(Real whole)
{
    constexpr Integer top_bit = Integer(1ULL << ((8 * sizeof(Integer)) - 1));
    constexpr Integer least = top_bit > 0 ? 0 : top_bit;
    constexpr Integer greatest = Integer(~least);
    if (whole >= static_cast<Real>(greatest))
        return greatest;
    if (whole > static_cast<Real>(least))
        return static_cast<Integer>(whole);
    if (is_nan(whole))
        return sizeof(Integer) == 8 || sizeof(Real) == 8 ? top_bit : 0;
    return least;
}

/* Hides from a GPU's compiler what a value is, and how it was computed. */
template <class T> LIBHIP_ANYWHERE T in_register(T value)
{
#if defined(__HIP__) && defined(__HIP_DEVICE_COMPILE__)
    asm("" : "+v"(value));
#endif
    return value;
}

/* Wraps the operands and the result of an operation that -ffast-math must not merge with its neighbours. */
template <class T> LIBHIP_ANYWHERE T apart(T value)
{
    return LIBHIP_FAST_MATH ? in_register(value) : value;
}

#ifdef __HIP__
/* The compiler asks the runtime only for the hidden arguments that a kernel reads, if it can see their offsets. */
template <class T> LIBHIP_DEVICE T hidden_argument(unsigned offset)
{
    typedef __attribute__((address_space(4))) const char *ConstantBytes;
    typedef __attribute__((address_space(4))) const T *ConstantValue;
    return *(ConstantValue)((ConstantBytes)__builtin_amdgcn_implicitarg_ptr() + offset);
}

/*
 * Whether the hidden arguments have the layout of code object v5, which no macro tells. From v5 on this offset holds
 * the block's width, and before v5 it holds 0. The compiler reads the width there too, so it can fold the test away.
 */
LIBHIP_DEVICE bool has_v5_arguments()
{
    return hidden_argument<uint16_t>(12) >= __builtin_amdgcn_workgroup_size_x();
}
#endif
} // namespace libhip
