/*
 * A 16-bit floating-point type and its pair, with all their functions. hip_fp16.h and hip_bf16.h each include this
 * once, which is why it has no guard. They define:
 *
 *   LIBHIP_NAME(before, after)   a name with `half` or `bfloat16` in its middle
 *   LIBHIP_TYPE(after)           the type's name with a suffix: none, 2, _raw or 2_raw
 *   LIBHIP_CORE                  a struct that converts between codes and the type that arithmetic is done in
 *   LIBHIP_CODE_OF(raw)          the code in a raw struct; LIBHIP_RAW_OF(code) is the reverse
 *   LIBHIP_CONVERTS              whether the type converts to and from C++'s numbers by itself
 *   LIBHIP_HAS_OPERATORS         whether it has operators; LIBHIP_PAIR_HAS_OPERATORS says that of the pair
 *   LIBHIP_PAIR_MEMBERS          more members for the pair
 *   LIBHIP_PAIR_ADD_INSTRUCTION  optional: the GPU's atomic addition of a pair in global memory
 *
 * In a pair, x is the low half and y the high one.
 */

#define LIBHIP_REAL LIBHIP_TYPE()
#define LIBHIP_PAIR LIBHIP_TYPE(2)
#define LIBHIP_RAW LIBHIP_TYPE(_raw)
#define LIBHIP_RAW_PAIR LIBHIP_TYPE(2_raw)
#define LIBHIP_FROM_CODE(...) libhip::bit_cast<LIBHIP_REAL>(static_cast<unsigned short>(__VA_ARGS__))

struct LIBHIP_REAL {
    unsigned short __x;

    LIBHIP_REAL() = default;
    LIBHIP_ANYWHERE constexpr LIBHIP_REAL(const LIBHIP_RAW &raw) : __x(LIBHIP_CODE_OF(raw))
    {
    }
    LIBHIP_ANYWHERE constexpr operator LIBHIP_RAW() const
    {
        return LIBHIP_RAW_OF(__x);
    }
    LIBHIP_ANYWHERE operator LIBHIP_RAW() const volatile
    {
        return LIBHIP_RAW_OF(__x);
    }
    /*
     * Assignments from the raw type, and to and from what is volatile. They are templates, so that `= {}` and a plain
     * assignment still choose the implicit assignment operator.
     */
    template <class Source, libhip::If<libhip::IsEither<Source, LIBHIP_REAL, LIBHIP_RAW>::value> = 0>
    LIBHIP_ANYWHERE LIBHIP_REAL &operator=(const Source &source)
    {
        __x = static_cast<unsigned short>(code_in(source));
        return *this;
    }
    template <class Source, libhip::If<libhip::IsEither<Source, LIBHIP_REAL, LIBHIP_RAW>::value> = 0>
    LIBHIP_ANYWHERE LIBHIP_REAL operator=(const Source &source) volatile
    {
        LIBHIP_REAL value;
        __x = value.__x = static_cast<unsigned short>(code_in(source));
        return value;
    }
    template <class Source, libhip::If<std::is_same<Source, volatile LIBHIP_RAW>::value> = 0>
    LIBHIP_ANYWHERE LIBHIP_REAL &operator=(Source &&temporary)
    {
        return *this = temporary;
    }

#if LIBHIP_CONVERTS
    template <class Number, libhip::If<libhip::IsNumber<Number>::value> = 0>
    LIBHIP_ANYWHERE LIBHIP_CONSTEXPR LIBHIP_REAL(Number number) : __x(libhip::code_of<LIBHIP_CORE>(number))
    {
    }
    template <class Other, libhip::If<libhip::GoesThroughFloat<Other, LIBHIP_REAL, LIBHIP_RAW>::value> = 0>
    LIBHIP_ANYWHERE explicit LIBHIP_REAL(const Other &other) : __x(LIBHIP_CORE::code(other))
    {
    }
    template <class Other, libhip::If<libhip::GoesThroughFloat<Other, LIBHIP_REAL, LIBHIP_RAW>::value> = 0>
    LIBHIP_ANYWHERE LIBHIP_REAL &operator=(const Other &other)
    {
        return *this = LIBHIP_REAL(other);
    }
#ifdef __HIP__
    template <class Native, libhip::If<std::is_same<Native, LIBHIP_CORE::Native>::value> = 0>
    LIBHIP_ANYWHERE constexpr operator Native() const
    {
        return libhip::bit_cast<Native>(__x);
    }
#endif
    LIBHIP_ANYWHERE LIBHIP_CONSTEXPR operator float() const
    {
        return static_cast<float>(LIBHIP_CORE::value(__x));
    }
    template <class Integer, libhip::If<libhip::IsInteger<Integer>::value> = 0>
    LIBHIP_ANYWHERE explicit operator Integer() const
    {
        return libhip::saturate<Integer>(__builtin_truncf(*this));
    }
#endif

  private:
    template <class Source> static LIBHIP_ANYWHERE auto code_in(const Source &real) -> decltype(+real.__x)
    {
        return real.__x;
    }
    template <class Source> static LIBHIP_ANYWHERE auto code_in(const Source &raw) -> decltype(+raw.x)
    {
        return raw.x;
    }
};

struct alignas(4) LIBHIP_PAIR {
    LIBHIP_REAL x, y;

    LIBHIP_PAIR() = default;
    LIBHIP_ANYWHERE constexpr LIBHIP_PAIR(const LIBHIP_REAL &low, const LIBHIP_REAL &high) : x(low), y(high)
    {
    }
    /* In AMD's headers a plain number converts to a pair that has it twice, so programs write `pair *= 2`. */
    template <class Number, libhip::If<libhip::IsNumber<Number>::value> = 0>
    LIBHIP_ANYWHERE LIBHIP_CONSTEXPR LIBHIP_PAIR(Number both)
        : x(LIBHIP_FROM_CODE(libhip::code_of<LIBHIP_CORE>(both))), y(x)
    {
    }
    LIBHIP_ANYWHERE LIBHIP_PAIR(const LIBHIP_RAW_PAIR &raw) : LIBHIP_PAIR(libhip::bit_cast<LIBHIP_PAIR>(raw))
    {
    }
    LIBHIP_ANYWHERE operator LIBHIP_RAW_PAIR() const
    {
        return libhip::bit_cast<LIBHIP_RAW_PAIR>(*this);
    }
#ifdef __HIP__
    /* A pair converts to and from the compiler's vector type, which the compiler's builtins take and give. */
    template <class Vector, libhip::If<std::is_same<Vector, LIBHIP_CORE::NativePair>::value> = 0>
    LIBHIP_ANYWHERE LIBHIP_PAIR(Vector vector) : LIBHIP_PAIR(libhip::bit_cast<LIBHIP_PAIR>(vector))
    {
    }
    template <class Vector, libhip::If<std::is_same<Vector, LIBHIP_CORE::NativePair>::value> = 0>
    LIBHIP_ANYWHERE operator Vector() const
    {
        return libhip::bit_cast<Vector>(*this);
    }
#endif
    LIBHIP_PAIR_MEMBERS
};

#define LIBHIP_DEFINE(...) LIBHIP_YIELDING LIBHIP_PLAIN(__VA_ARGS__)
#define LIBHIP_PLAIN(Result, name, parameters, ...)                                                                    \
    LIBHIP_ANYWHERE Result name parameters                                                                             \
    {                                                                                                                  \
        return __VA_ARGS__;                                                                                            \
    }
#define LIBHIP_ROUND(...) LIBHIP_FROM_CODE(libhip::code_of<LIBHIP_CORE>(__VA_ARGS__))
#define LIBHIP_VALUE(a) LIBHIP_CORE::value((a).__x)
#define LIBHIP_FLOAT(a) static_cast<float>(LIBHIP_VALUE(a))
#define LIBHIP_VALUES(a) LIBHIP_CORE::values(libhip::bit_cast<uint32_t>(a))
#define LIBHIP_ROUND_BOTH(...) libhip::bit_cast<LIBHIP_PAIR>(LIBHIP_CORE::codes(__VA_ARGS__))
#define LIBHIP_ONE_OPERAND (LIBHIP_REAL a)
#define LIBHIP_TWO_OPERANDS (LIBHIP_REAL a, LIBHIP_REAL b)
#define LIBHIP_ONE_PAIR (LIBHIP_PAIR a)
#define LIBHIP_TWO_PAIRS (LIBHIP_PAIR a, LIBHIP_PAIR b)

/* Conversions. The plain ones to and from floats are not templates, so that an algorithm can be given their names. */

LIBHIP_DEFINE(unsigned short, LIBHIP_NAME(__, _as_ushort), LIBHIP_ONE_OPERAND, a.__x)
LIBHIP_DEFINE(short, LIBHIP_NAME(__, _as_short), LIBHIP_ONE_OPERAND, static_cast<short>(a.__x))
LIBHIP_DEFINE(LIBHIP_REAL, LIBHIP_NAME(__ushort_as_, ), (unsigned short bits), LIBHIP_FROM_CODE(bits))
LIBHIP_DEFINE(LIBHIP_REAL, LIBHIP_NAME(__short_as_, ), (short bits), LIBHIP_FROM_CODE(bits))
LIBHIP_PLAIN(float, LIBHIP_NAME(__, 2float), LIBHIP_ONE_OPERAND, LIBHIP_FLOAT(a))
LIBHIP_PLAIN(LIBHIP_REAL, LIBHIP_NAME(__float2, ), (float a), LIBHIP_ROUND(a))
LIBHIP_DEFINE(LIBHIP_REAL, LIBHIP_NAME(__double2, ), (double a), LIBHIP_ROUND(a))

#define LIBHIP_DIRECTED(name, Source, direction)                                                                       \
    LIBHIP_DEFINE(LIBHIP_REAL, name, (Source a),                                                                       \
                  LIBHIP_FROM_CODE(libhip::encode(a, LIBHIP_CORE::format(), libhip::Rounding::direction)))
#define LIBHIP_FROM(prefix, Source)                                                                                    \
    LIBHIP_DEFINE(LIBHIP_REAL, LIBHIP_NAME(prefix, _rn), (Source a), LIBHIP_ROUND(a))                                  \
    LIBHIP_DIRECTED(LIBHIP_NAME(prefix, _rz), Source, to_zero)                                                         \
    LIBHIP_DIRECTED(LIBHIP_NAME(prefix, _ru), Source, up)                                                              \
    LIBHIP_DIRECTED(LIBHIP_NAME(prefix, _rd), Source, down)
#define LIBHIP_TO(suffix, Integer, round)                                                                              \
    LIBHIP_DEFINE(Integer, LIBHIP_NAME(__, suffix), LIBHIP_ONE_OPERAND,                                                \
                  libhip::saturate<Integer>(__builtin_##round(LIBHIP_FLOAT(a))))
#define LIBHIP_INTEGER(name, Integer)                                                                                  \
    LIBHIP_FROM(__##name##2, Integer)                                                                                  \
    LIBHIP_TO(2##name##_rn, Integer, rintf)                                                                            \
    LIBHIP_TO(2##name##_rz, Integer, truncf)                                                                           \
    LIBHIP_TO(2##name##_ru, Integer, ceilf)                                                                            \
    LIBHIP_TO(2##name##_rd, Integer, floorf)

LIBHIP_FROM(__float2, float)
LIBHIP_INTEGER(short, short)
LIBHIP_INTEGER(ushort, unsigned short)
LIBHIP_INTEGER(int, int)
LIBHIP_INTEGER(uint, unsigned)
LIBHIP_INTEGER(ll, long long)
LIBHIP_INTEGER(ull, unsigned long long)
LIBHIP_TO(2char_rz, signed char, truncf)
LIBHIP_TO(2uchar_rz, unsigned char, truncf)

LIBHIP_DEFINE(LIBHIP_PAIR, LIBHIP_NAME(make_, 2), LIBHIP_TWO_OPERANDS, {a, b})
LIBHIP_DEFINE(LIBHIP_PAIR, LIBHIP_NAME(__halves2, 2), LIBHIP_TWO_OPERANDS, {a, b})
LIBHIP_DEFINE(LIBHIP_PAIR, LIBHIP_NAME(__floats2, 2_rn), (float a, float b), {LIBHIP_ROUND(a), LIBHIP_ROUND(b)})
LIBHIP_DEFINE(LIBHIP_PAIR, LIBHIP_NAME(__float2, 2_rn), (float a), {LIBHIP_ROUND(a), LIBHIP_ROUND(a)})
LIBHIP_PLAIN(LIBHIP_PAIR, LIBHIP_NAME(__float22, 2_rn), (float2 a), {LIBHIP_ROUND(a.x), LIBHIP_ROUND(a.y)})
LIBHIP_PLAIN(float2, LIBHIP_NAME(__, 22float2), LIBHIP_ONE_PAIR, {LIBHIP_FLOAT(a.x), LIBHIP_FLOAT(a.y)})
LIBHIP_DEFINE(LIBHIP_REAL, LIBHIP_NAME(__low2, ), LIBHIP_ONE_PAIR, a.x)
LIBHIP_DEFINE(LIBHIP_REAL, LIBHIP_NAME(__high2, ), LIBHIP_ONE_PAIR, a.y)
LIBHIP_DEFINE(float, __low2float, LIBHIP_ONE_PAIR, LIBHIP_FLOAT(a.x))
LIBHIP_DEFINE(float, __high2float, LIBHIP_ONE_PAIR, LIBHIP_FLOAT(a.y))
LIBHIP_DEFINE(LIBHIP_PAIR, LIBHIP_NAME(__low2, 2), LIBHIP_ONE_PAIR, {a.x, a.x})
LIBHIP_DEFINE(LIBHIP_PAIR, LIBHIP_NAME(__high2, 2), LIBHIP_ONE_PAIR, {a.y, a.y})
LIBHIP_DEFINE(LIBHIP_PAIR, LIBHIP_NAME(__lows2, 2), LIBHIP_TWO_PAIRS, {a.x, b.x})
LIBHIP_DEFINE(LIBHIP_PAIR, LIBHIP_NAME(__highs2, 2), LIBHIP_TWO_PAIRS, {a.y, b.y})
LIBHIP_DEFINE(LIBHIP_PAIR, __lowhigh2highlow, LIBHIP_ONE_PAIR, {a.y, a.x})

/* Comparisons. A pair's gives 1 or 0 in each half, or all ones in the _mask forms. The __hb forms ask about both. */

#define LIBHIP_TRUTH(holds) LIBHIP_FROM_CODE((holds) ? LIBHIP_CORE::one : 0)
#define LIBHIP_COMPARISON(name, ...)                                                                                   \
    LIBHIP_DEFINE(bool, __h##name, LIBHIP_TWO_OPERANDS, __VA_ARGS__)                                                   \
    LIBHIP_DEFINE(bool, __hb##name##2, LIBHIP_TWO_PAIRS, __h##name(a.x, b.x) && __h##name(a.y, b.y))                   \
    LIBHIP_DEFINE(LIBHIP_PAIR, __h##name##2, LIBHIP_TWO_PAIRS,                                                         \
                  {LIBHIP_TRUTH(__h##name(a.x, b.x)), LIBHIP_TRUTH(__h##name(a.y, b.y))})                              \
    LIBHIP_DEFINE(unsigned, __h##name##2_mask, LIBHIP_TWO_PAIRS,                                                       \
                  (__h##name(a.x, b.x) ? 0xffffU : 0) | (__h##name(a.y, b.y) ? 0xffff0000 : 0))

LIBHIP_COMPARISON(lt, LIBHIP_VALUE(a) < LIBHIP_VALUE(b))
LIBHIP_COMPARISON(le, LIBHIP_VALUE(a) <= LIBHIP_VALUE(b))
LIBHIP_COMPARISON(eq, LIBHIP_VALUE(a) == LIBHIP_VALUE(b))
LIBHIP_COMPARISON(gt, __hlt(b, a))
LIBHIP_COMPARISON(ge, __hle(b, a))
LIBHIP_COMPARISON(ne, __hlt(a, b) || __hlt(b, a))
/* The forms that end in u also hold when an operand is NaN. */
LIBHIP_COMPARISON(ltu, !__hge(a, b))
LIBHIP_COMPARISON(leu, !__hgt(a, b))
LIBHIP_COMPARISON(equ, !__hne(a, b))
LIBHIP_COMPARISON(gtu, !__hle(a, b))
LIBHIP_COMPARISON(geu, !__hlt(a, b))
LIBHIP_COMPARISON(neu, !__heq(a, b))

LIBHIP_DEFINE(bool, __hisnan, LIBHIP_ONE_OPERAND, (a.__x & 0x7fff) > LIBHIP_CORE::infinity)
LIBHIP_DEFINE(int, __hisinf, LIBHIP_ONE_OPERAND,
              (a.__x == LIBHIP_CORE::infinity) - (a.__x == 0x8000 + LIBHIP_CORE::infinity))
LIBHIP_DEFINE(LIBHIP_PAIR, __hisnan2, LIBHIP_ONE_PAIR, {LIBHIP_TRUTH(__hisnan(a.x)), LIBHIP_TRUTH(__hisnan(a.y))})
LIBHIP_DEFINE(LIBHIP_PAIR, __hisinf2, LIBHIP_ONE_PAIR, {LIBHIP_TRUTH(__hisinf(a.x)), LIBHIP_TRUTH(__hisinf(a.y))})

/* Arithmetic. The _rn forms are never merged into an FMA. The _sat forms clamp to [0, 1], and take NaN for 0. */

#define LIBHIP_UNARY(name, pair_name, ...)                                                                             \
    LIBHIP_DEFINE(LIBHIP_REAL, name, LIBHIP_ONE_OPERAND, __VA_ARGS__)                                                  \
    LIBHIP_DEFINE(LIBHIP_PAIR, pair_name, LIBHIP_ONE_PAIR, {name(a.x), name(a.y)})
#define LIBHIP_BINARY(name, pair_name, ...)                                                                            \
    LIBHIP_DEFINE(LIBHIP_REAL, name, LIBHIP_TWO_OPERANDS, __VA_ARGS__)                                                 \
    LIBHIP_DEFINE(LIBHIP_PAIR, pair_name, LIBHIP_TWO_PAIRS, {name(a.x, b.x), name(a.y, b.y)})

namespace libhip
{
LIBHIP_UNARY(clamp_to_unit, clamp_to_unit,
             LIBHIP_FROM_CODE(a.__x > LIBHIP_CORE::infinity ? 0
                              : a.__x > LIBHIP_CORE::one    ? +LIBHIP_CORE::one
                                                            : a.__x))
LIBHIP_UNARY(clamp_negative, clamp_negative, LIBHIP_FROM_CODE(__hisnan(a) ? 0x7fff : a.__x & 0x8000 ? 0 : a.__x))
} // namespace libhip

#define LIBHIP_OPERATION(name, pair_name, symbol, opening, wrap)                                                       \
    LIBHIP_YIELDING LIBHIP_ANYWHERE LIBHIP_REAL name LIBHIP_TWO_OPERANDS                                               \
    {                                                                                                                  \
        opening return LIBHIP_ROUND(wrap(wrap(LIBHIP_VALUE(a)) symbol wrap(LIBHIP_VALUE(b))));                         \
    }                                                                                                                  \
    LIBHIP_YIELDING LIBHIP_ANYWHERE LIBHIP_PAIR pair_name LIBHIP_TWO_PAIRS                                             \
    {                                                                                                                  \
        opening return LIBHIP_ROUND_BOTH(wrap(wrap(LIBHIP_VALUES(a)) symbol wrap(LIBHIP_VALUES(b))));                  \
    }
#define LIBHIP_ARITHMETIC(name, symbol)                                                                                \
    LIBHIP_OPERATION(name, name##2, symbol, , )                                                                        \
    LIBHIP_OPERATION(name##_rn, name##2_rn, symbol, LIBHIP_UNFUSED, libhip::apart)                                     \
    LIBHIP_DEFINE(LIBHIP_REAL, name##_sat, LIBHIP_TWO_OPERANDS, libhip::clamp_to_unit(name(a, b)))                     \
    LIBHIP_DEFINE(LIBHIP_PAIR, name##2_sat, LIBHIP_TWO_PAIRS, libhip::clamp_to_unit(name##2(a, b)))
#define LIBHIP_FMA(T, name, core, Bits)                                                                                \
    LIBHIP_DEFINE(T, name, (T a, T b, T c),                                                                            \
                  libhip::bit_cast<T>(LIBHIP_CORE::core(libhip::bit_cast<Bits>(a), libhip::bit_cast<Bits>(b),          \
                                                        libhip::bit_cast<Bits>(c))))                                   \
    LIBHIP_DEFINE(T, name##_sat, (T a, T b, T c), libhip::clamp_to_unit(name(a, b, c)))                                \
    LIBHIP_DEFINE(T, name##_relu, (T a, T b, T c), libhip::clamp_negative(name(a, b, c)))

LIBHIP_ARITHMETIC(__hadd, +)
LIBHIP_ARITHMETIC(__hsub, -)
LIBHIP_ARITHMETIC(__hmul, *)
LIBHIP_FMA(LIBHIP_REAL, __hfma, fused, uint16_t)
LIBHIP_FMA(LIBHIP_PAIR, __hfma2, fused_pair, uint32_t)
LIBHIP_BINARY(__hdiv, __h2div, LIBHIP_ROUND(libhip::quotient(LIBHIP_FLOAT(a), LIBHIP_FLOAT(b))))
LIBHIP_UNARY(__hneg, __hneg2, LIBHIP_FROM_CODE(a.__x ^ 0x8000))
LIBHIP_UNARY(__habs, __habs2, LIBHIP_FROM_CODE(a.__x & 0x7fff))

/* -0 counts as less than 0. The plain forms pass over a NaN, and the _nan forms give one. */
LIBHIP_BINARY(__hmin, __hmin2, LIBHIP_ROUND(libhip::lesser(LIBHIP_VALUE(a), LIBHIP_VALUE(b))))
LIBHIP_BINARY(__hmax, __hmax2, LIBHIP_ROUND(libhip::greater(LIBHIP_VALUE(a), LIBHIP_VALUE(b))))
LIBHIP_BINARY(__hmin_nan, __hmin2_nan, __hisnan(a) || __hisnan(b) ? LIBHIP_FROM_CODE(0x7fff) : __hmin(a, b))
LIBHIP_BINARY(__hmax_nan, __hmax2_nan, __hisnan(a) || __hisnan(b) ? LIBHIP_FROM_CODE(0x7fff) : __hmax(a, b))

/* a * b + c, where each pair is a complex number. */
LIBHIP_DEFINE(LIBHIP_PAIR, __hcmadd, (LIBHIP_PAIR a, LIBHIP_PAIR b, LIBHIP_PAIR c),
              {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))})

/* The math functions give the nearest code, as CUDA's do. Where a float is too near a tie to tell, a double decides. */

#define LIBHIP_EXACT(name) LIBHIP_UNARY(h##name, h2##name, LIBHIP_ROUND(::name##f(LIBHIP_FLOAT(a))))
#define LIBHIP_APPROXIMATE(name, in_float, in_double)                                                                  \
    LIBHIP_YIELDING LIBHIP_ANYWHERE LIBHIP_REAL h##name LIBHIP_ONE_OPERAND                                             \
    {                                                                                                                  \
        float estimate = in_float(LIBHIP_FLOAT(a));                                                                    \
        uint16_t inner = LIBHIP_CORE::code(estimate * (1 - libhip::float_error));                                      \
        if (__builtin_expect(inner == LIBHIP_CORE::code(estimate * (1 + libhip::float_error)), 1))                     \
            return LIBHIP_ROUND(estimate);                                                                             \
        return LIBHIP_ROUND(in_double(static_cast<double>(LIBHIP_FLOAT(a))));                                          \
    }                                                                                                                  \
    LIBHIP_DEFINE(LIBHIP_PAIR, h2##name, LIBHIP_ONE_PAIR, {h##name(a.x), h##name(a.y)})
#define LIBHIP_MATH(name) LIBHIP_APPROXIMATE(name, ::name##f, ::name)

LIBHIP_EXACT(sqrt)
LIBHIP_EXACT(ceil)
LIBHIP_EXACT(floor)
LIBHIP_EXACT(rint)
LIBHIP_EXACT(trunc)
LIBHIP_MATH(exp)
LIBHIP_MATH(exp2)
LIBHIP_MATH(exp10)
LIBHIP_MATH(log)
LIBHIP_MATH(log2)
LIBHIP_MATH(log10)
LIBHIP_MATH(sin)
LIBHIP_MATH(cos)
LIBHIP_MATH(tanh)
LIBHIP_APPROXIMATE(rsqrt, 1 / ::sqrtf, 1 / ::sqrt)
LIBHIP_UNARY(hrcp, h2rcp, __hdiv(LIBHIP_FROM_CODE(LIBHIP_CORE::one), a))

/* Operators. */

/* These operators also accept temporaries, since AMD's are member functions and programs use them so. */
#define LIBHIP_ASSIGNING(T, symbol, assignment, name)                                                                  \
    LIBHIP_DEFINE(T, operator symbol, (const T &a, const T &b), name(a, b))                                            \
    LIBHIP_DEFINE(T &, operator assignment, (T & a, const T &b), a = name(a, b))                                       \
    template <class Temporary, libhip::If<std::is_same<Temporary, T>::value> = 0>                                      \
    LIBHIP_ANYWHERE T operator assignment(Temporary &&a, const T &b)                                                   \
    {                                                                                                                  \
        return name(a, b);                                                                                             \
    }
#define LIBHIP_STEPPING(T, symbol, assignment, unit)                                                                   \
    LIBHIP_DEFINE(T &, operator symbol, (T & a), a assignment unit)                                                    \
    LIBHIP_YIELDING LIBHIP_ANYWHERE T operator symbol(T &a, int)                                                       \
    {                                                                                                                  \
        T before = a;                                                                                                  \
        symbol a;                                                                                                      \
        return before;                                                                                                 \
    }
#define LIBHIP_RELATION(T, symbol, name) LIBHIP_DEFINE(bool, operator symbol, (const T &a, const T &b), name(a, b))
#define LIBHIP_OPERATORS(T, two, both, divide, unit)                                                                   \
    LIBHIP_ASSIGNING(T, +, +=, __hadd##two)                                                                            \
    LIBHIP_ASSIGNING(T, -, -=, __hsub##two)                                                                            \
    LIBHIP_ASSIGNING(T, *, *=, __hmul##two)                                                                            \
    LIBHIP_ASSIGNING(T, /, /=, divide)                                                                                 \
    LIBHIP_STEPPING(T, ++, +=, unit)                                                                                   \
    LIBHIP_STEPPING(T, --, -=, unit)                                                                                   \
    LIBHIP_DEFINE(T, operator+, (const T &a), a)                                                                       \
    LIBHIP_DEFINE(T, operator-, (const T &a), __hneg##two(a))                                                          \
    LIBHIP_RELATION(T, ==, both##eq##two)                                                                              \
    LIBHIP_RELATION(T, !=, !both##eq##two)                                                                             \
    LIBHIP_RELATION(T, <, both##lt##two)                                                                               \
    LIBHIP_RELATION(T, <=, both##le##two)                                                                              \
    LIBHIP_RELATION(T, >, both##gt##two)                                                                               \
    LIBHIP_RELATION(T, >=, both##ge##two)

#if LIBHIP_HAS_OPERATORS
LIBHIP_OPERATORS(LIBHIP_REAL, , __h, __hdiv, LIBHIP_TRUTH(true))
#endif
/* A relation between pairs has to hold in both halves. != is the opposite of ==, as with AMD's headers. */
#if LIBHIP_PAIR_HAS_OPERATORS
LIBHIP_OPERATORS(LIBHIP_PAIR, 2, __hb, __h2div, LIBHIP_PAIR(LIBHIP_TRUTH(true), LIBHIP_TRUTH(true)))
#endif

/* The remaining functions exist in kernels only. */

#ifdef __HIP__
#define LIBHIP_ATOMIC_ADD(T, Bits, add)                                                                                \
    LIBHIP_YIELDING LIBHIP_DEVICE T atomicAdd(T *address, T addend)                                                    \
    {                                                                                                                  \
        auto sum = [addend](Bits old) { return libhip::bit_cast<Bits>(add(libhip::bit_cast<T>(old), addend)); };       \
        return libhip::bit_cast<T>(                                                                                    \
            libhip::update_atomically<__HIP_MEMORY_SCOPE_AGENT>(reinterpret_cast<Bits *>(address), sum));              \
    }
#define LIBHIP_REDUCTION(name, function)                                                                               \
    template <class Mask> LIBHIP_DEVICE LIBHIP_REAL name(Mask mask, LIBHIP_MAYBE_UNSET LIBHIP_REAL value)              \
    {                                                                                                                  \
        return libhip::reduce_lanes(libhip::lanes_of(mask), value, [] LIBHIP_TWO_OPERANDS { return function(a, b); }); \
    }

LIBHIP_ATOMIC_ADD(LIBHIP_REAL, uint16_t, __hadd)
LIBHIP_ATOMIC_ADD(LIBHIP_PAIR, uint32_t, __hadd2)
LIBHIP_REDUCTION(__reduce_add_sync, __hadd)
LIBHIP_REDUCTION(__reduce_min_sync, __hmin)
LIBHIP_REDUCTION(__reduce_max_sync, __hmax)

LIBHIP_DEVICE LIBHIP_REAL unsafeAtomicAdd(LIBHIP_REAL *address, LIBHIP_REAL addend)
{
    return atomicAdd(address, addend);
}

LIBHIP_DEVICE LIBHIP_PAIR unsafeAtomicAdd(LIBHIP_PAIR *address, LIBHIP_PAIR addend)
{
#ifdef LIBHIP_PAIR_ADD_INSTRUCTION
    if (!__builtin_amdgcn_is_shared((const __attribute__((address_space(0))) void *)address))
        return libhip::bit_cast<LIBHIP_PAIR>(LIBHIP_PAIR_ADD_INSTRUCTION(address, addend));
#endif
    return atomicAdd(address, addend);
}
#endif

#undef LIBHIP_APPROXIMATE
#undef LIBHIP_ARITHMETIC
#undef LIBHIP_ASSIGNING
#undef LIBHIP_ATOMIC_ADD
#undef LIBHIP_BINARY
#undef LIBHIP_CODE_OF
#undef LIBHIP_COMPARISON
#undef LIBHIP_CONVERTS
#undef LIBHIP_CORE
#undef LIBHIP_DEFINE
#undef LIBHIP_DIRECTED
#undef LIBHIP_EXACT
#undef LIBHIP_FLOAT
#undef LIBHIP_FMA
#undef LIBHIP_FROM
#undef LIBHIP_FROM_CODE
#undef LIBHIP_HAS_OPERATORS
#undef LIBHIP_INTEGER
#undef LIBHIP_MATH
#undef LIBHIP_NAME
#undef LIBHIP_ONE_OPERAND
#undef LIBHIP_ONE_PAIR
#undef LIBHIP_OPERATION
#undef LIBHIP_OPERATORS
#undef LIBHIP_PAIR
#undef LIBHIP_PAIR_ADD_INSTRUCTION
#undef LIBHIP_PAIR_HAS_OPERATORS
#undef LIBHIP_PAIR_MEMBERS
#undef LIBHIP_PLAIN
#undef LIBHIP_RAW
#undef LIBHIP_RAW_OF
#undef LIBHIP_RAW_PAIR
#undef LIBHIP_REAL
#undef LIBHIP_REDUCTION
#undef LIBHIP_RELATION
#undef LIBHIP_ROUND
#undef LIBHIP_ROUND_BOTH
#undef LIBHIP_STEPPING
#undef LIBHIP_TO
#undef LIBHIP_TRUTH
#undef LIBHIP_TWO_OPERANDS
#undef LIBHIP_TWO_PAIRS
#undef LIBHIP_TYPE
#undef LIBHIP_UNARY
#undef LIBHIP_VALUE
#undef LIBHIP_VALUES
