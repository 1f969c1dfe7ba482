/* What the other headers of the kernel language build on. Nothing here is for programs. */
#pragma once

#include "../api/host_defines.h"

#include <stddef.h>
#include <stdint.h>

#define LIBHIP_DEVICE __device__ inline __attribute__((always_inline))

#ifdef __HIP__
/* 400, 500 or 600, after the code object's version. The compiler or the device libraries define it. */
extern "C" __constant__ const int __oclc_ABI_version;
#endif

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

#ifdef __HIP__
LIBHIP_DEVICE bool has_v5_arguments()
{
    return __oclc_ABI_version >= 500;
}

/* The compiler asks the runtime only for the hidden arguments that a kernel reads, if it can see their offsets. */
template <class T> LIBHIP_DEVICE T hidden_argument(unsigned offset)
{
    typedef __attribute__((address_space(4))) const char *ConstantBytes;
    typedef __attribute__((address_space(4))) const T *ConstantValue;
    return *(ConstantValue)((ConstantBytes)__builtin_amdgcn_implicitarg_ptr() + offset);
}
#endif
} // namespace libhip
