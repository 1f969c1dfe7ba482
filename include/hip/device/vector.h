/*
 * The template behind int2, float4 and the rest. Its name is part of the mangled name of each kernel that takes a
 * vector, so it has to be AMD's. The base class has AMD's name too, since rocWMMA specializes it for longer vectors and
 * other elements.
 */
#pragma once

#include "base.h"

template <class T, unsigned Size> struct HIP_vector_base;

namespace libhip
{
/* The compiler's own vector with the same layout, or an array where it has none. */
template <class T, unsigned Size, class = int> struct Native {
    typedef T type[Size];
};
#ifdef __clang__
template <class T, unsigned Size>
struct Native<T, Size, If<IsBuiltinNumber<T>::value && !std::is_same<T, bool>::value && Size != 3>> {
    typedef T type __attribute__((ext_vector_type(Size)));
};
#endif

template <class T, class... Values> struct AllConvert : std::true_type {
};
template <class T, class First, class... Rest> struct AllConvert<T, First, Rest...>
    : std::integral_constant<bool, std::is_convertible<First, T>::value && AllConvert<T, Rest...>::value> {
};

/* Constructs a vector from the values given and `Count` more copies of the first. */
template <unsigned Count> struct Repeat {
    template <class Vector, class T, class... Rest> static LIBHIP_ANYWHERE constexpr Vector into(T first, Rest... rest)
    {
        return Repeat<Count - 1>::template into<Vector>(first, first, rest...);
    }
};
template <> struct Repeat<0> {
    template <class Vector, class... Values> static LIBHIP_ANYWHERE constexpr Vector into(Values... values)
    {
        return Vector(values...);
    }
};
} // namespace libhip

/*
 * Libraries written for HIP 6 reach the elements through a member `data`. It is a property here: a union would cost
 * structured bindings, and would change how a host passes the vector. In a template, clang hands a subscript of it to
 * the getter and the setter.
 */
#ifdef __HIP__
#define LIBHIP_VECTOR_DATA(Vector, Element)                                                                            \
    __declspec(property(get = native, put = set_native)) Vector data;                                                  \
    LIBHIP_ANYWHERE Vector &native()                                                                                   \
    {                                                                                                                  \
        return *reinterpret_cast<Vector *>(this);                                                                      \
    }                                                                                                                  \
    LIBHIP_ANYWHERE const Vector &native() const                                                                       \
    {                                                                                                                  \
        return *reinterpret_cast<const Vector *>(this);                                                                \
    }                                                                                                                  \
    LIBHIP_ANYWHERE Element native(size_t index) const                                                                 \
    {                                                                                                                  \
        typedef Element __attribute__((may_alias)) Aliasing;                                                           \
        return reinterpret_cast<const Aliasing *>(this)[index];                                                        \
    }                                                                                                                  \
    LIBHIP_ANYWHERE void set_native(size_t index, Element element)                                                     \
    {                                                                                                                  \
        typedef Element __attribute__((may_alias)) Aliasing;                                                           \
        reinterpret_cast<Aliasing *>(this)[index] = element;                                                           \
    }                                                                                                                  \
    LIBHIP_ANYWHERE void set_native(const Vector &elements)                                                            \
    {                                                                                                                  \
        __builtin_memcpy(static_cast<void *>(this), &elements, sizeof(elements));                                      \
    }
#else
#define LIBHIP_VECTOR_DATA(Vector, Element)
#endif

#define LIBHIP_VECTOR_BASE(size, alignment, ...)                                                                       \
    template <class T> struct alignas(alignment * sizeof(T)) HIP_vector_base<T, size> {                                \
        typedef T value_type;                                                                                          \
        typedef typename libhip::Native<T, size>::type Native_vec_;                                                    \
        LIBHIP_VECTOR_DATA(Native_vec_, T)                                                                             \
        HIP_vector_base() = default;                                                                                   \
        __VA_ARGS__                                                                                                    \
    };
#define LIBHIP_CONSTRUCTOR LIBHIP_ANYWHERE constexpr HIP_vector_base

/* clang-format off */
LIBHIP_VECTOR_BASE(1, 1, T x;
    explicit LIBHIP_CONSTRUCTOR(T a) : x(a) {})
LIBHIP_VECTOR_BASE(2, 2, T x, y;
    LIBHIP_CONSTRUCTOR(T a, T b = T()) : x(a), y(b) {})
LIBHIP_VECTOR_BASE(3, 1, T x, y, z;
    LIBHIP_CONSTRUCTOR(T a, T b = T(), T c = T()) : x(a), y(b), z(c) {})
LIBHIP_VECTOR_BASE(4, 4, T x, y, z, w;
    LIBHIP_CONSTRUCTOR(T a, T b = T(), T c = T(), T d = T()) : x(a), y(b), z(c), w(d) {})
/* clang-format on */

#undef LIBHIP_CONSTRUCTOR
#undef LIBHIP_VECTOR_BASE

template <class T, unsigned Size> struct HIP_vector_type : HIP_vector_base<T, Size> {
    HIP_vector_type() = default;

    /* Elements that are left out are 0, as in HIP 7 and CUDA. In HIP 6 a single value filled them all. */
    template <class Value, libhip::If<(Size > 1) && std::is_convertible<Value, T>::value> = 0>
    LIBHIP_ANYWHERE constexpr explicit HIP_vector_type(Value first) noexcept
        : HIP_vector_base<T, Size>(static_cast<T>(first))
    {
    }
    template <class... Values, libhip::If<(sizeof...(Values) > (Size > 1)) && sizeof...(Values) <= Size &&
                                          libhip::AllConvert<T, Values...>::value> = 0>
    LIBHIP_ANYWHERE constexpr HIP_vector_type(Values... values) noexcept
        : HIP_vector_base<T, Size>(static_cast<T>(values)...)
    {
    }

    LIBHIP_ANYWHERE T &operator[](size_t index) noexcept
    {
        return reinterpret_cast<T *>(this)[index];
    }
    LIBHIP_ANYWHERE const T &operator[](size_t index) const noexcept
    {
        return reinterpret_cast<const T *>(this)[index];
    }
    __host__ __device__ HIP_vector_type &operator++() noexcept
    {
        return *this += T(1);
    }
    __host__ __device__ HIP_vector_type &operator--() noexcept
    {
        return *this -= T(1);
    }
};

template <class T, unsigned Size>
LIBHIP_ANYWHERE typename HIP_vector_base<T, Size>::Native_vec_ &get_native_vector(HIP_vector_base<T, Size> &vector)
{
    return reinterpret_cast<typename HIP_vector_base<T, Size>::Native_vec_ &>(vector);
}

template <class T, unsigned Size> LIBHIP_ANYWHERE const typename HIP_vector_base<T, Size>::Native_vec_ &
get_native_vector(const HIP_vector_base<T, Size> &vector)
{
    return reinterpret_cast<const typename HIP_vector_base<T, Size>::Native_vec_ &>(vector);
}

template <class T, unsigned Size> LIBHIP_ANYWHERE constexpr HIP_vector_type<T, Size> make_vector_type(T all)
{
    return libhip::Repeat<Size - 1>::template into<HIP_vector_type<T, Size>>(all);
}
