// Tables of calls, each beside its meaning, and a model of rounding in long double that shares nothing with the
// headers. NUMBERS_INPUTS in the environment raises the number of inputs; from 65536 on, they include every 16-bit
// code.
#pragma once

#include "../fixture.hpp"

#include <float.h>
#include <type_traits>

typedef long double Exact;
typedef Exact (*ToWhole)(Exact);

struct Model {
    int width, precision, least_exponent; // The last is that of the least normal number.
    Exact largest;
    bool has_infinity;

    // `value` in this format. `to_whole` gives the direction.
    Exact round(Exact value, ToWhole to_whole = rintl) const
    {
        if (value == 0 || !isfinite(value))
            return value;
        int unit = (ilogbl(value) > least_exponent ? ilogbl(value) : least_exponent) - precision + 1;
        Exact rounded = ldexpl(to_whole(ldexpl(value, -unit)), unit);
        bool is_inward = fabsl(to_whole(copysignl(0.75L, value))) == 0;
        return fabsl(rounded) <= largest ? rounded : copysignl(is_inward ? largest : INFINITY, value);
    }
    Exact value(unsigned code) const
    {
        unsigned magnitude = code % (1U << (width - 1));
        unsigned field = magnitude >> (precision - 1);
        unsigned fraction = magnitude % (1U << (precision - 1));
        Exact result = ldexpl(field ? fraction + (1U << (precision - 1)) : fraction,
                              least_exponent + static_cast<int>(field ? field - 1 : 0) - precision + 1);
        if (result > largest)
            result = has_infinity && fraction == 0 ? INFINITY : NAN;
        return code >> (width - 1) & 1 ? -result : result;
    }
};

constexpr Model half_model = {16, 11, -14, 65504, true};
constexpr Model bfloat16_model = {16, 8, -126, 0x1.fep127L, true};
constexpr Model float_model = {32, 24, -126, FLT_MAX, true};
constexpr Model double_model = {64, 53, -1022, DBL_MAX, true};

// CUDA's conversion of a whole number. `if_nan` differs between the types.
template <class Integer> Integer clamped(Exact whole, unsigned long long if_nan = sizeof(Integer) == 8 ? 1ULL << 63 : 0)
{
    Exact end = ldexpl(1, (8 * sizeof(Integer)) - std::is_signed<Integer>::value);
    Exact least = std::is_signed<Integer>::value ? -end : 0;
    return isnan(whole) ? static_cast<Integer>(if_nan) : static_cast<Integer>(fminl(fmaxl(whole, least), end - 1));
}

struct Input {
    unsigned short a, b, c; // codes
    float f, g, h;
    double x, y, z;
    long long n;
};

// The edges of every format, the numbers halfway between theirs, and the neighbours of both.
inline double edge_value(size_t index)
{
    static const double edges[] = {0,        1,          0.5,        1.5,          2.5,       3,         0.25,
                                   5,        6,          7,          7.5,          7.75,      28,        30,
                                   240,      248,        448,        464,          57344,     61440,     65504,
                                   65520,    127,        255,        32767,        65535,     0x1p31,    0x1p32,
                                   0x1p63,   0x1p64,     0x1p-4,     0x1p-5,       0x1p-10,   0x1p-11,   0x1p-14,
                                   0x1p-17,  0x1p-18,    0x1p-24,    0x1p-25,      0x1.002p0, 0x1.006p0, 0x1.01p0,
                                   0x1.03p0, 0x1.1p0,    0x1.3p0,    0x1.000001p0, 0x1p-126,  0x1p-134,  0x1p-149,
                                   0x1p-150, 0x1.fep127, 0x1.ffp127, FLT_MAX,      DBL_MIN,   0x1p-1074, DBL_MAX,
                                   INFINITY, NAN};
    double edge = edges[index / 10 % (sizeof(edges) / sizeof(edges[0]))];
    float toward = index % 2 ? INFINITY : 0;
    double near = index % 5 == 0 ? edge : index % 5 < 3 ? nextafter(edge, toward) : nextafterf(edge, toward);
    return index % 10 < 5 ? near : -near;
}
constexpr size_t edge_value_count = 580;

inline double any_value()
{
    uint64_t bits = harness_random();
    int range = bits % 4 == 0 ? 1080 : bits % 4 == 1 ? 152 : 20;
    return bits >> 2 & 3 ? ldexp(random_between(-2, 2), static_cast<int>(random_between(-range, range)))
                         : edge_value(bits >> 8);
}

constexpr size_t every_code_count = 65536 + 1024;

inline size_t input_count(size_t usual = 1024)
{
    const char *wanted = getenv("NUMBERS_INPUTS");
    return wanted ? strtoul(wanted, nullptr, 10) : usual;
}

// The first inputs pair each edge code with each other.
inline void fill_inputs(HostArray<Input> &inputs)
{
    static const unsigned short codes[] = {0,      0x8000, 1,      0x8001, 0x3ff,  0x400,  0x7f,   0x3800,
                                           0x3c00, 0xbc00, 0x3e00, 0x3f80, 0x3fc0, 0x3f81, 0x5f00, 0x7bff,
                                           0x7c00, 0xfc00, 0x7d00, 0x7f7f, 0x7f80, 0xff80, 0x7fc1};
    constexpr size_t count = sizeof(codes) / sizeof(codes[0]);
    for (size_t i = 0; i < inputs.size(); i++) {
        Input &in = inputs[i];
        uint64_t bits = harness_random();
        in.a = i < count * count ? codes[i / count] : i * 40503;
        in.b = i < count * count ? codes[i % count] : bits & 1 ? bits >> 16 : in.a ^ (bits >> 16 & 0x87ff);
        in.c = bits & 2 ? codes[(bits >> 32) % count] : bits >> 32;
        in.x = i < edge_value_count ? edge_value(i) : any_value();
        in.y = bits & 12 ? any_value() : -in.x;
        in.z = bits & 48 ? any_value() : -in.x * in.y;
        in.f = static_cast<float>(in.x), in.g = static_cast<float>(in.y), in.h = static_cast<float>(in.z);
        in.n = i % 2 ? static_cast<long long>(harness_random()) >> (bits >> 58)
                     : clamped<long long>(in.x) ^ (bits >> 6 & 1);
    }
}

// A result as 64 bits. All NaNs count as one: which of them an operation gives is not defined.
template <class T> __host__ __device__ unsigned long long word(T result)
{
    if constexpr (std::is_integral<T>::value) {
        return static_cast<unsigned long long>(result);
    } else if constexpr (std::is_floating_point<T>::value) {
        double value = static_cast<double>(result);
        unsigned long long bits;
        memcpy(&bits, &value, sizeof(bits));
        return bits << 1 > 0xffe0000000000000 ? ~0ULL : bits;
    } else {
        return word(static_cast<float>(result));
    }
}

template <class Table> __global__ void run_table(const Input *inputs, unsigned long long *results, size_t count)
{
    if (global_index() < count)
        Table::call(inputs[global_index()], results + global_index(), count);
}

template <class Table> void expect_rows(const HostArray<unsigned long long> &actual,
                                        const HostArray<unsigned long long> &expected, size_t count)
{
    for (size_t row = 0; row < Table::row_count; row++)
        harness_expect_equal(Table::name(row), &actual[row * count], &expected[row * count], count, sizeof(actual[0]));
}

template <class Table, bool OnHostToo> void check_table(size_t count)
{
    Array<Input> inputs(count);
    Array<unsigned long long> results(count * Table::row_count);
    HostArray<unsigned long long> expected(results.size());
    fill_inputs(inputs);
    for (size_t i = 0; i < count; i++)
        Table::mean(inputs[i], &expected[i], count);
    run_table<Table><<<blocks_for(count, 64), 64>>>(inputs.upload(), results.device(), count);
    results.download();
    expect_rows<Table>(results, expected, count);
    if constexpr (OnHostToo) {
        for (size_t i = 0; i < count; i++)
            Table::call(inputs[i], &results[i], count);
        expect_rows<Table>(results, expected, count);
    }
}

// Many of CUDA's functions are for kernels only.
#ifdef __HIP_PLATFORM_AMD__
#define TABLE_SIDES_true __host__ __device__
#define TABLE_ON_HOST(on_host) on_host
#else
#define TABLE_SIDES_true __device__
#define TABLE_ON_HOST(on_host) false
#endif
#define TABLE_SIDES_false __device__

#define ROW_COUNT(call, ...) +1
#define ROW_NAME(call, ...) #call,
#define ROW_CALL(call, ...) *out = word(call), out += stride;
#define ROW_MEANING(call, ...) *out = word(__VA_ARGS__), out += stride;

// A case from `ROWS`, a list of X(call, meaning). `OPERANDS` declares what the calls use, and `VALUES` what the
// meanings use, both from the Input `in`. The number of inputs may follow.
#define TABLE_CASE(title, ROWS, OPERANDS, VALUES, on_host, ...)                                                        \
    struct Table_##title {                                                                                             \
        static constexpr size_t row_count = 0 ROWS(ROW_COUNT);                                                         \
        static const char *name(size_t row)                                                                            \
        {                                                                                                              \
            static const char *const names[] = {ROWS(ROW_NAME)};                                                       \
            return names[row];                                                                                         \
        }                                                                                                              \
        TABLE_SIDES_##on_host static void call(const Input &in, unsigned long long *out, size_t stride)                \
        {                                                                                                              \
            OPERANDS ROWS(ROW_CALL)                                                                                    \
        }                                                                                                              \
        __attribute__((cold)) static void mean(const Input &in, unsigned long long *out, size_t stride)                \
        {                                                                                                              \
            VALUES ROWS(ROW_MEANING)                                                                                   \
        }                                                                                                              \
    };                                                                                                                 \
    TEST_CASE(title)                                                                                                   \
    {                                                                                                                  \
        check_table<Table_##title, TABLE_ON_HOST(on_host)>(input_count(__VA_ARGS__));                                  \
    }

// A `ROW` for each rounding.
#define ROUNDINGS(X, ROW, ...)                                                                                         \
    ROW(X, _rn, rintl, __VA_ARGS__)                                                                                    \
    ROW(X, _rz, truncl, __VA_ARGS__) ROW(X, _ru, ceill, __VA_ARGS__) ROW(X, _rd, floorl, __VA_ARGS__)
#define NARROWING(X, suffix, to_whole, name, model, operand) X(name##suffix(operand), model.round(operand, to_whole))
