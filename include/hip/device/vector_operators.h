/* Part of hip_vector_types.h. These are templates, so a program's own operators on vectors take precedence. */
#pragma once

#include "vector.h"

#define LIBHIP_VECTOR HIP_vector_type<T, Size>
#define LIBHIP_SCALAR typename libhip::Given<T>::type
#define LIBHIP_OPERATOR template <class T, unsigned Size> __host__ __device__ inline

/* The forms with a scalar on either side. */
#define LIBHIP_WITH_SCALARS(Result, symbol)                                                                            \
    LIBHIP_OPERATOR Result operator symbol(const LIBHIP_VECTOR &left, LIBHIP_SCALAR right)                             \
    {                                                                                                                  \
        return left symbol make_vector_type<T, Size>(right);                                                           \
    }                                                                                                                  \
    LIBHIP_OPERATOR Result operator symbol(LIBHIP_SCALAR left, const LIBHIP_VECTOR &right)                             \
    {                                                                                                                  \
        return make_vector_type<T, Size>(left) symbol right;                                                           \
    }

/*
 * AMD's assignments are member functions, so their left side may be a temporary, and their right side whatever
 * converts. A scalar converts to a vector of one element, which therefore needs no form for it.
 */
#define LIBHIP_BINARY(symbol, assignment)                                                                              \
    LIBHIP_OPERATOR LIBHIP_VECTOR operator symbol(const LIBHIP_VECTOR &left, const LIBHIP_VECTOR &right)               \
    {                                                                                                                  \
        LIBHIP_VECTOR result = left;                                                                                   \
        for (unsigned i = 0; i < Size; i++)                                                                            \
            result[i] assignment right[i];                                                                             \
        return result;                                                                                                 \
    }                                                                                                                  \
    LIBHIP_WITH_SCALARS(LIBHIP_VECTOR, symbol)                                                                         \
    LIBHIP_OPERATOR LIBHIP_VECTOR &operator assignment(LIBHIP_VECTOR & left,                                           \
                                                       const typename libhip::Given<LIBHIP_VECTOR>::type & right)      \
    {                                                                                                                  \
        return left = left symbol right;                                                                               \
    }                                                                                                                  \
    template <class T, unsigned Size, libhip::If<(Size > 1)> = 0>                                                      \
    __host__ __device__ inline LIBHIP_VECTOR &operator assignment(LIBHIP_VECTOR & left, LIBHIP_SCALAR right)           \
    {                                                                                                                  \
        return left = left symbol right;                                                                               \
    }                                                                                                                  \
    template <class T, unsigned Size, class Right>                                                                     \
    __host__ __device__ inline LIBHIP_VECTOR operator assignment(LIBHIP_VECTOR &&temporary, const Right &right)        \
    {                                                                                                                  \
        return temporary assignment right;                                                                             \
    }

#define LIBHIP_POSTFIX(symbol)                                                                                         \
    LIBHIP_OPERATOR LIBHIP_VECTOR operator symbol(LIBHIP_VECTOR &vector, int)                                          \
    {                                                                                                                  \
        LIBHIP_VECTOR before = vector;                                                                                 \
        symbol vector;                                                                                                 \
        return before;                                                                                                 \
    }

#define LIBHIP_UNARY(symbol)                                                                                           \
    LIBHIP_OPERATOR LIBHIP_VECTOR operator symbol(const LIBHIP_VECTOR &vector)                                         \
    {                                                                                                                  \
        LIBHIP_VECTOR result = vector;                                                                                 \
        for (unsigned i = 0; i < Size; i++)                                                                            \
            result[i] = static_cast<T>(symbol vector[i]);                                                              \
        return result;                                                                                                 \
    }

LIBHIP_BINARY(+, +=)
LIBHIP_BINARY(-, -=)
LIBHIP_BINARY(*, *=)
LIBHIP_BINARY(/, /=)
LIBHIP_BINARY(%, %=)
LIBHIP_BINARY(&, &=)
LIBHIP_BINARY(|, |=)
LIBHIP_BINARY(^, ^=)
LIBHIP_BINARY(<<, <<=)
LIBHIP_BINARY(>>, >>=)
LIBHIP_POSTFIX(++)
LIBHIP_POSTFIX(--)
LIBHIP_UNARY(-)
LIBHIP_UNARY(~)

LIBHIP_OPERATOR bool operator==(const LIBHIP_VECTOR &left, const LIBHIP_VECTOR &right)
{
    bool equal = true;
    for (unsigned i = 0; i < Size; i++)
        equal = equal && left[i] == right[i];
    return equal;
}

LIBHIP_OPERATOR bool operator!=(const LIBHIP_VECTOR &left, const LIBHIP_VECTOR &right)
{
    return !(left == right);
}

LIBHIP_WITH_SCALARS(bool, ==)
LIBHIP_WITH_SCALARS(bool, !=)

#undef LIBHIP_UNARY
#undef LIBHIP_POSTFIX
#undef LIBHIP_BINARY
#undef LIBHIP_WITH_SCALARS
#undef LIBHIP_OPERATOR
#undef LIBHIP_SCALAR
#undef LIBHIP_VECTOR
