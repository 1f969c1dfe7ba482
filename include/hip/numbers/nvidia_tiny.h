/* Gives CUDA's floating-point types of 8, 6 and 4 bits their HIP names. Nothing here is for programs. */
#pragma once

#include "../hip_bf16.h"
#include "../hip_fp16.h"

#define LIBHIP_TINY_STORAGE(fp)                                                                                        \
    typedef __nv_##fp##_storage_t __hip_##fp##_storage_t;                                                              \
    typedef __nv_##fp##x2_storage_t __hip_##fp##x2_storage_t;                                                          \
    typedef __nv_##fp##x4_storage_t __hip_##fp##x4_storage_t;                                                          \
    typedef __nv_##fp##_interpretation_t __hip_##fp##_interpretation_t;

#ifdef __cplusplus
#define LIBHIP_TINY_TYPES(fp, name)                                                                                    \
    typedef __nv_##fp##_##name __hip_##fp##_##name;                                                                    \
    typedef __nv_##fp##x2_##name __hip_##fp##x2_##name;                                                                \
    typedef __nv_##fp##x4_##name __hip_##fp##x4_##name;
#define LIBHIP_FORWARD(name)                                                                                           \
    template <class... Arguments>                                                                                      \
    __host__ __device__ inline auto __hip_cvt_##name(Arguments... arguments)->decltype(__nv_cvt_##name(arguments...))  \
    {                                                                                                                  \
        return __nv_cvt_##name(arguments...);                                                                          \
    }
#define LIBHIP_NARROWING(source, fp) LIBHIP_FORWARD(source##_to_##fp) LIBHIP_FORWARD(source##2_to_##fp##x2)
#define LIBHIP_TINY_FUNCTIONS(fp)                                                                                      \
    LIBHIP_NARROWING(float, fp)                                                                                        \
    LIBHIP_NARROWING(double, fp)                                                                                       \
    LIBHIP_NARROWING(halfraw, fp)                                                                                      \
    LIBHIP_NARROWING(bfloat16raw, fp)                                                                                  \
    LIBHIP_FORWARD(fp##_to_halfraw)                                                                                    \
    LIBHIP_FORWARD(fp##x2_to_halfraw2)
#else
#define LIBHIP_TINY_TYPES(fp, name)
#define LIBHIP_TINY_FUNCTIONS(fp)
#endif
