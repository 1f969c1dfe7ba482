/* Part of hip_vector_types.h. These are templates, so a program's own operators on vectors take precedence. */
#pragma once

#define LIBHIP_VECTOR HIP_vector_type<T, Size>
#define LIBHIP_SCALAR typename HIP_vector_type<T, Size>::value_type
#define LIBHIP_OPERATOR template <class T, unsigned Size> __host__ __device__ inline

namespace libhip
{
template <class T, unsigned Size> struct Members {
    T at[Size];

    __host__ __device__ explicit Members(const LIBHIP_VECTOR &vector)
    {
        __builtin_memcpy(at, &vector, sizeof(at));
    }
    __host__ __device__ explicit Members(T scalar)
    {
        for (T &member : at)
            member = scalar;
    }
    __host__ __device__ LIBHIP_VECTOR vector() const
    {
        LIBHIP_VECTOR result;
        __builtin_memcpy(&result, at, sizeof(at));
        return result;
    }
};
} // namespace libhip

#define LIBHIP_BINARY(symbol, assignment)                                                                              \
    LIBHIP_OPERATOR LIBHIP_VECTOR operator symbol(const LIBHIP_VECTOR &left, const LIBHIP_VECTOR &right)               \
    {                                                                                                                  \
        libhip::Members<T, Size> result(left), operand(right);                                                         \
        for (unsigned i = 0; i < Size; i++)                                                                            \
            result.at[i] assignment operand.at[i];                                                                     \
        return result.vector();                                                                                        \
    }                                                                                                                  \
    LIBHIP_OPERATOR LIBHIP_VECTOR operator symbol(const LIBHIP_VECTOR &left, LIBHIP_SCALAR right)                      \
    {                                                                                                                  \
        return left symbol libhip::Members<T, Size>(right).vector();                                                   \
    }                                                                                                                  \
    LIBHIP_OPERATOR LIBHIP_VECTOR operator symbol(LIBHIP_SCALAR left, const LIBHIP_VECTOR &right)                      \
    {                                                                                                                  \
        return libhip::Members<T, Size>(left).vector() symbol right;                                                   \
    }                                                                                                                  \
    LIBHIP_OPERATOR LIBHIP_VECTOR &operator assignment(LIBHIP_VECTOR & left, const LIBHIP_VECTOR & right)              \
    {                                                                                                                  \
        return left = left symbol right;                                                                               \
    }                                                                                                                  \
    LIBHIP_OPERATOR LIBHIP_VECTOR &operator assignment(LIBHIP_VECTOR & left, LIBHIP_SCALAR right)                      \
    {                                                                                                                  \
        return left = left symbol right;                                                                               \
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

LIBHIP_OPERATOR LIBHIP_VECTOR operator-(const LIBHIP_VECTOR &vector)
{
    return vector * static_cast<T>(-1);
}

LIBHIP_OPERATOR LIBHIP_VECTOR operator~(const LIBHIP_VECTOR &vector)
{
    return vector ^ static_cast<T>(-1);
}

LIBHIP_OPERATOR bool operator==(const LIBHIP_VECTOR &left, const LIBHIP_VECTOR &right)
{
    libhip::Members<T, Size> first(left), second(right);
    bool equal = true;
    for (unsigned i = 0; i < Size; i++)
        equal = equal && first.at[i] == second.at[i];
    return equal;
}

LIBHIP_OPERATOR bool operator!=(const LIBHIP_VECTOR &left, const LIBHIP_VECTOR &right)
{
    return !(left == right);
}

#undef LIBHIP_BINARY
#undef LIBHIP_OPERATOR
#undef LIBHIP_SCALAR
#undef LIBHIP_VECTOR
