/*
 * char1 to double4, and their make_ functions. Their members are x, y, z and w. On the AMD platform, C++ also gets
 * constructors, and operators that work member by member, between two vectors or with a scalar.
 */
#pragma once

#include "api/host_defines.h"

#ifdef __HIP_PLATFORM_NVIDIA__
#include <vector_functions.h>
#include <vector_types.h>
#else

#ifdef __cplusplus

#include "device/vector.h"
#include "device/vector_operators.h"

#define LIBHIP_VECTOR_TYPE(name, T, size) typedef HIP_vector_type<T, size> name##size;
#define LIBHIP_VECTOR_MAKER(type, parameters, ...)                                                                     \
    __host__ __device__ constexpr type make_##type parameters                                                          \
    {                                                                                                                  \
        return type(__VA_ARGS__);                                                                                      \
    }

#else

#define LIBHIP_MEMBERS_1(T) T x;
#define LIBHIP_MEMBERS_2(T)                                                                                            \
    __align__(2 * sizeof(T)) T x;                                                                                      \
    T y;
#define LIBHIP_MEMBERS_3(T) T x, y, z;
#define LIBHIP_MEMBERS_4(T)                                                                                            \
    __align__(4 * sizeof(T)) T x;                                                                                      \
    T y, z, w;

#define LIBHIP_VECTOR_TYPE(name, T, size)                                                                              \
    typedef struct name##size {                                                                                        \
        LIBHIP_MEMBERS_##size(T)                                                                                       \
    } name##size;
#define LIBHIP_VECTOR_MAKER(type, parameters, ...)                                                                     \
    static inline type make_##type parameters                                                                          \
    {                                                                                                                  \
        return (type){__VA_ARGS__};                                                                                    \
    }

#endif

#define LIBHIP_VECTOR_FAMILY(name, T)                                                                                  \
    LIBHIP_VECTOR_TYPE(name, T, 1)                                                                                     \
    LIBHIP_VECTOR_TYPE(name, T, 2)                                                                                     \
    LIBHIP_VECTOR_TYPE(name, T, 3)                                                                                     \
    LIBHIP_VECTOR_TYPE(name, T, 4)                                                                                     \
    LIBHIP_VECTOR_MAKER(name##1, (T x), x)                                                                             \
    LIBHIP_VECTOR_MAKER(name##2, (T x, T y), x, y)                                                                     \
    LIBHIP_VECTOR_MAKER(name##3, (T x, T y, T z), x, y, z)                                                             \
    LIBHIP_VECTOR_MAKER(name##4, (T x, T y, T z, T w), x, y, z, w)

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef unsigned long long ullong;

LIBHIP_VECTOR_FAMILY(char, char)
LIBHIP_VECTOR_FAMILY(uchar, unsigned char)
LIBHIP_VECTOR_FAMILY(short, short)
LIBHIP_VECTOR_FAMILY(ushort, unsigned short)
LIBHIP_VECTOR_FAMILY(int, int)
LIBHIP_VECTOR_FAMILY(uint, unsigned)
LIBHIP_VECTOR_FAMILY(long, long)
LIBHIP_VECTOR_FAMILY(ulong, unsigned long)
LIBHIP_VECTOR_FAMILY(longlong, long long)
LIBHIP_VECTOR_FAMILY(ulonglong, unsigned long long)
LIBHIP_VECTOR_FAMILY(float, float)
LIBHIP_VECTOR_FAMILY(double, double)

#undef LIBHIP_VECTOR_FAMILY
#undef LIBHIP_VECTOR_MAKER
#undef LIBHIP_VECTOR_TYPE
#undef LIBHIP_MEMBERS_1
#undef LIBHIP_MEMBERS_2
#undef LIBHIP_MEMBERS_3
#undef LIBHIP_MEMBERS_4

#endif
