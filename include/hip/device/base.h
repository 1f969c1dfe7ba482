/* What the other headers of the kernel language build on. Nothing here is for programs. */
#pragma once

#include "../api/host_defines.h"

#include <stddef.h>
#include <stdint.h>

#define LIBHIP_DEVICE __device__ inline __attribute__((always_inline))

namespace libhip
{
/* As a parameter's type, it takes no part in deduction, so that the argument converts. */
template <class T> struct Given {
    typedef T type;
};

template <class To, class From> __host__ __device__ inline __attribute__((always_inline)) To bit_cast(const From &from)
{
    static_assert(sizeof(To) == sizeof(From), "the sizes differ");
    return __builtin_bit_cast(To, from);
}

/* As in CUDA, a value out of range gives the nearest integer that the type has. NaN gives 0. */
template <class Integer, class Real> __host__ __device__ inline Integer saturate(Real whole)
{
    constexpr Integer least = Integer(-1) < 0 ? Integer(1ULL << ((8 * sizeof(Integer)) - 1)) : 0;
    constexpr Integer greatest = ~least;
    if (whole >= static_cast<Real>(greatest))
        return greatest;
    if (whole > static_cast<Real>(least))
        return static_cast<Integer>(whole);
    return __builtin_isnan(whole) ? 0 : least;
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
 * No macro tells the code object's version. From v5 on the block's width is at this offset, where the compiler reads it
 * too, so that the test folds away. Before v5 the bytes there are 0.
 */
LIBHIP_DEVICE bool has_v5_arguments()
{
    return hidden_argument<uint16_t>(12) >= __builtin_amdgcn_workgroup_size_x();
}
#endif
} // namespace libhip
