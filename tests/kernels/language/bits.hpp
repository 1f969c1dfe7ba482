// The integer intrinsics and conversions, against definitions that work one bit at a time or in a wider type.
#pragma once

#include "../fixture.hpp"

typedef unsigned long long Word;

inline Word count_ones(Word value)
{
    return value == 0 ? 0 : (value & 1) + count_ones(value >> 1);
}

inline Word length_of(Word value)
{
    return value == 0 ? 0 : 1 + length_of(value >> 1);
}

inline Word reversed(Word value, unsigned bits)
{
    return bits == 0 ? 0 : ((value & 1) << (bits - 1)) | reversed(value >> 1, bits - 1);
}

inline long long signed_24(unsigned value)
{
    return (value & 0x7fffffLL) - (value & 0x800000LL);
}

inline Word permuted(Word bytes, unsigned selectors)
{
    Word result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= ((bytes >> (8 * ((selectors >> (4 * i)) & 7))) & 0xff) << (8 * i);
    return result;
}

inline Word clamped(long double value, __int128_t least, __int128_t greatest)
{
    auto whole = static_cast<__int128_t>(value);
    return static_cast<Word>(whole < least ? least : (whole > greatest ? greatest : whole));
}

// What the expressions below may use.
#define BIT_OPERANDS                                                                                                   \
    unsigned x = static_cast<unsigned>(a);                                                                             \
    unsigned y = static_cast<unsigned>(b);                                                                             \
    int i = static_cast<int>(x);                                                                                       \
    int j = static_cast<int>(y);                                                                                       \
    long long p = static_cast<long long>(a);                                                                           \
    long long q = static_cast<long long>(b);                                                                           \
    unsigned shift = (a >> 58) + (b & 1);                                                                              \
    double real = i / 4.0 * (1ULL << (b % 40));                                                                        \
    float single = static_cast<float>(real);

// An intrinsic, and its meaning.
#define BIT_FUNCTIONS(X)                                                                                               \
    X(__popc(x), count_ones(x))                                                                                        \
    X(__popcll(a), count_ones(a))                                                                                      \
    X(__clz(i), 32 - length_of(x))                                                                                     \
    X(__clzll(p), 64 - length_of(a))                                                                                   \
    X(__ffs(i), length_of(x & -x))                                                                                     \
    X(__ffsll(p), length_of(a & -a))                                                                                   \
    X(__brev(x), reversed(x, 32))                                                                                      \
    X(__brevll(a), reversed(a, 64))                                                                                    \
    X(__mulhi(i, j), (1LL * i * j) >> 32)                                                                              \
    X(__umulhi(x, y), (Word{x} * y) >> 32)                                                                             \
    X(__mul64hi(p, q), (static_cast<__int128_t>(p) * q) >> 64)                                                         \
    X(__umul64hi(a, b), (static_cast<__uint128_t>(a) * b) >> 64)                                                       \
    X(__mul24(i, j), static_cast<int>(signed_24(x) * signed_24(y)))                                                    \
    X(__umul24(x, y), (x << 8 >> 8) * (y << 8 >> 8))                                                                   \
    X(__hadd(i, j), static_cast<long long>(floor((0.0 + i + j) / 2)))                                                  \
    X(__rhadd(i, j), static_cast<long long>(ceil((0.0 + i + j) / 2)))                                                  \
    X(__uhadd(x, y), floor((0.0 + x + y) / 2))                                                                         \
    X(__urhadd(x, y), ceil((0.0 + x + y) / 2))                                                                         \
    X(__sad(i, j, shift), static_cast<unsigned>(llabs(0LL + i - j) + shift))                                           \
    X(__usad(x, y, shift), static_cast<unsigned>(llabs(0LL + x - y) + shift))                                          \
    X(__funnelshift_l(x, a >> 32, shift), a << (shift % 32) >> 32)                                                     \
    X(__funnelshift_r(x, a >> 32, shift), static_cast<unsigned>(a >> (shift % 32)))                                    \
    X(__funnelshift_lc(x, a >> 32, shift), a << (shift < 32 ? shift : 32) >> 32)                                       \
    X(__funnelshift_rc(x, a >> 32, shift), static_cast<unsigned>(a >> (shift < 32 ? shift : 32)))                      \
    X(__byte_perm(x, a >> 32, y & 0x7777), permuted(a, y))                                                             \
    X(min(i, j), i < j ? i : j)                                                                                        \
    X(max(x, j), x > y ? x : y)                                                                                        \
    X(min(p, b), a < b ? a : b)                                                                                        \
    X(__float_as_uint(-__uint_as_float(x >> 2)), (x >> 2) | 0x80000000)                                                \
    X(__float_as_int(2 * __int_as_float((i & 0xffff) | 0x3f800000)), (i & 0xffff) | 0x40000000)                        \
    X(__double_as_longlong(__hiloint2double(j, i)), Word{y} << 32 | x)                                                 \
    X(__double2hiint(__longlong_as_double(p)), p >> 32)                                                                \
    X(__double2loint(__longlong_as_double(p)), i)                                                                      \
    X(__float2int_rn(single), clamped(rintl(single), INT32_MIN, INT32_MAX))                                            \
    X(__float2uint_rz(single), clamped(truncl(single), 0, UINT32_MAX))                                                 \
    X(__float2ll_ru(single), clamped(ceill(single), INT64_MIN, INT64_MAX))                                             \
    X(__float2ull_rd(single), clamped(floorl(single), 0, UINT64_MAX))                                                  \
    X(__double2int_rd(real), clamped(floorl(real), INT32_MIN, INT32_MAX))                                              \
    X(__double2uint_ru(real), clamped(ceill(real), 0, UINT32_MAX))                                                     \
    X(__double2ll_rn(real), clamped(rintl(real), INT64_MIN, INT64_MAX))                                                \
    X(__double2ull_rz(real), clamped(truncl(real), 0, UINT64_MAX))                                                     \
    X(static_cast<long long>(__int2float_rn(i)), static_cast<long long>(static_cast<float>(i)))

#define COUNT_ONE(...) +1
constexpr size_t bit_function_count = BIT_FUNCTIONS(COUNT_ONE);

__global__ void apply_bit_functions(const Word *operands, Word *results)
{
    Word a = operands[2 * threadIdx.x];
    Word b = operands[(2 * threadIdx.x) + 1];
    BIT_OPERANDS
    size_t row = 0;
#define X(intrinsic, meaning) results[(row++ * blockDim.x) + threadIdx.x] = intrinsic;
    BIT_FUNCTIONS(X)
#undef X
}

TEST_CASE(bit_functions)
{
    constexpr size_t count = 192;
    Array<Word> operands(2 * count);
    Array<Word> results(count * bit_function_count);
    for (size_t i = 0; i < operands.size(); i++) {
        const Word kinds[] = {harness_random(), harness_random() >> (i % 64), harness_random() << (i % 64), 0, ~0ULL};
        operands[i] = kinds[harness_random() % 5];
    }
    HostArray<Word> expected(results.size());
    for (size_t column = 0; column < count; column++) {
        Word a = operands[2 * column];
        Word b = operands[(2 * column) + 1];
        BIT_OPERANDS
        size_t row = 0;
#define X(intrinsic, meaning) expected[(row++ * count) + column] = static_cast<Word>(meaning);
        BIT_FUNCTIONS(X)
#undef X
    }
    apply_bit_functions<<<1, count>>>(operands.upload(), results.device());
    results.download();
#define X(intrinsic, meaning) #intrinsic,
    const char *names[] = {BIT_FUNCTIONS(X)};
#undef X
    for (size_t row = 0; row < bit_function_count; row++)
        harness_expect_equal(names[row], &results[row * count], &expected[row * count], count, sizeof(Word));
}
