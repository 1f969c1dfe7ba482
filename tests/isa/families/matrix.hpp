// gfx90a's matrix instructions. Where each element lies is as AMD's Matrix Instruction Calculator reports it.
#pragma once

#include "../../kernels/fixture.hpp"

template <class T, int count> using Vector = T __attribute__((ext_vector_type(count)));

// A short stands for a bfloat16. Small whole numbers are exact in every type, and so are their sums.
template <class T> T encode(int value)
{
    return static_cast<T>(value);
}

template <> inline short encode<short>(int value)
{
    return static_cast<short>(__builtin_bit_cast(int, static_cast<float>(value)) >> 16);
}

struct MatrixShape {
    int side, depth, blocks;
    int broadcast_size, broadcast_block, lane_pattern;

    int run() const
    {
        return side * depth * blocks / 64;
    }
    int results() const
    {
        return side * side * blocks / 64;
    }
    int input_lane(int block, int row, int k) const
    {
        return (side * ((k / run() * blocks) + block)) + row;
    }
    int a_index(int block, int i, int k) const
    {
        int source = (block >> broadcast_size << broadcast_size) + broadcast_block;
        return (input_lane(source, i, k) * run()) + (k % run());
    }
    int b_index(int block, int k, int j) const
    {
        int lane = input_lane(block, j, k);
        const int sources[] = {lane,      lane % 32,        32 + (lane % 32), (lane + 16) % 64,
                               lane % 16, 16 + (lane % 16), 32 + (lane % 16), 48 + (lane % 16)};
        return (sources[lane_pattern] * run()) + (k % run());
    }
    int result_index(int block, int i, int j, bool doubles) const
    {
        if (doubles)
            return (((16 * (i % 4)) + (4 * block) + j) * results()) + (i / 4);
        if (side == 32)
            return (((32 * (i / 4) % 64) + j) * results()) + (16 * block) + (4 * (i / 8)) + (i % 4);
        if (side == 16)
            return (((16 * (i / 4)) + j) * results()) + (4 * block) + (i % 4);
        return (((4 * block) + j) * results()) + i;
    }
};

template <class T> void choose_small(Array<T> &encoded, HostArray<int> &values)
{
    for (size_t i = 0; i < values.size(); i++) {
        values[i] = static_cast<int>(harness_random() % 255) - 127;
        encoded[i] = encode<T>(values[i]);
    }
}

template <class Input, class Result>
void check_matrix(void (*kernel)(const Input *, const Input *, const Result *, Result *), MatrixShape shape)
{
    size_t inputs = 64L * shape.run(), results = 64L * shape.results();
    Array<Input> a(inputs), b(inputs);
    Array<Result> c(results), d(results);
    HostArray<int> a_values(inputs), b_values(inputs), c_values(results);
    HostArray<Result> expected(results);

    choose_small(a, a_values);
    choose_small(b, b_values);
    choose_small(c, c_values);
    for (size_t n = 0; n < results; n++) {
        int block = n / shape.side / shape.side, i = n / shape.side % shape.side, j = n % shape.side;
        int index = shape.result_index(block, i, j, sizeof(Result) == sizeof(double));
        int sum = c_values[index];
        for (int k = 0; k < shape.depth; k++)
            sum += a_values[shape.a_index(block, i, k)] * b_values[shape.b_index(block, k, j)];
        expected[index] = sum;
    }
    kernel<<<1, 64>>>(a.upload(), b.upload(), c.upload(), d.device());
    expect_equal("D", d, expected);
}

#if defined(__gfx90a__)
#define MFMA(name, ...) __builtin_amdgcn_mfma_##name(__VA_ARGS__)
#else
#define MFMA(name, a, b, c, ...) ((void)(a), (void)(b), c)
#endif

template <class Whole, class T> __device__ Whole of_lane(const T *elements)
{
    return reinterpret_cast<const Whole *>(elements)[threadIdx.x];
}

#define MATRIX_CASE(title, name, side, depth, blocks, Input, Inputs, Result, Results, ...)                             \
    __global__ void multiply_##title(const Input *a, const Input *b, const Result *c, Result *d)                       \
    {                                                                                                                  \
        reinterpret_cast<Results *>(d)[threadIdx.x] =                                                                  \
            MFMA(name, of_lane<Inputs>(a), of_lane<Inputs>(b), of_lane<Results>(c), __VA_ARGS__);                      \
    }                                                                                                                  \
    TEST_CASE(mfma_##title)                                                                                            \
    {                                                                                                                  \
        check_matrix(multiply_##title, {side, depth, blocks, __VA_ARGS__});                                            \
    }
#define MATRIX(name, ...) MATRIX_CASE(name, name, __VA_ARGS__, 0, 0, 0)

typedef Vector<float, 4> Float4;
typedef Vector<float, 16> Float16;
typedef Vector<float, 32> Float32;
typedef Vector<int, 4> Int4;
typedef Vector<int, 16> Int16;
typedef Vector<int, 32> Int32;
typedef Vector<_Float16, 4> Half4;
typedef Vector<short, 2> Short2;
typedef Vector<short, 4> Short4;
typedef Vector<double, 4> Double4;

MATRIX(f32_32x32x1f32, 32, 1, 2, float, float, float, Float32)
MATRIX(f32_16x16x1f32, 16, 1, 4, float, float, float, Float16)
MATRIX(f32_4x4x1f32, 4, 1, 16, float, float, float, Float4)
MATRIX(f32_32x32x2f32, 32, 2, 1, float, float, float, Float16)
MATRIX(f32_16x16x4f32, 16, 4, 1, float, float, float, Float4)
MATRIX(f32_32x32x4f16, 32, 4, 2, _Float16, Half4, float, Float32)
MATRIX(f32_16x16x4f16, 16, 4, 4, _Float16, Half4, float, Float16)
MATRIX(f32_4x4x4f16, 4, 4, 16, _Float16, Half4, float, Float4)
MATRIX(f32_32x32x8f16, 32, 8, 1, _Float16, Half4, float, Float16)
MATRIX(f32_16x16x16f16, 16, 16, 1, _Float16, Half4, float, Float4)
MATRIX(i32_32x32x4i8, 32, 4, 2, signed char, int, int, Int32)
MATRIX(i32_16x16x4i8, 16, 4, 4, signed char, int, int, Int16)
MATRIX(i32_4x4x4i8, 4, 4, 16, signed char, int, int, Int4)
MATRIX(i32_32x32x8i8, 32, 8, 1, signed char, int, int, Int16)
MATRIX(i32_16x16x16i8, 16, 16, 1, signed char, int, int, Int4)
MATRIX(f32_32x32x4bf16_1k, 32, 4, 2, short, Short4, float, Float32)
MATRIX(f32_16x16x4bf16_1k, 16, 4, 4, short, Short4, float, Float16)
MATRIX(f32_4x4x4bf16_1k, 4, 4, 16, short, Short4, float, Float4)
MATRIX(f32_32x32x8bf16_1k, 32, 8, 1, short, Short4, float, Float16)
MATRIX(f32_16x16x16bf16_1k, 16, 16, 1, short, Short4, float, Float4)
MATRIX(f32_32x32x2bf16, 32, 2, 2, short, Short2, float, Float32)
MATRIX(f32_16x16x2bf16, 16, 2, 4, short, Short2, float, Float16)
MATRIX(f32_4x4x2bf16, 4, 2, 16, short, Short2, float, Float4)
MATRIX(f32_32x32x4bf16, 32, 4, 1, short, Short2, float, Float16)
MATRIX(f32_16x16x8bf16, 16, 8, 1, short, Short2, float, Float4)
MATRIX(f64_16x16x4f64, 16, 4, 1, double, double, double, Double4)
MATRIX(f64_4x4x4f64, 4, 4, 4, double, double, double, double)

// CBSZ and ABID hand one block's A to its neighbours. BLGP rearranges the lanes of B.
#define MODIFIED(cbsz, abid, blgp)                                                                                     \
    MATRIX_CASE(modified_##cbsz##_##abid##_##blgp, f32_4x4x4f16, 4, 4, 16, _Float16, Half4, float, Float4, cbsz, abid, \
                blgp)
MODIFIED(1, 1, 0)
MODIFIED(2, 2, 1)
MODIFIED(3, 5, 2)
MODIFIED(4, 11, 3)
MODIFIED(0, 0, 4)
MODIFIED(0, 0, 5)
MODIFIED(0, 0, 6)
MODIFIED(0, 0, 7)
