// Addressing: vectors, stencils, matrices and grids of several dimensions.
#pragma once

#include "../fixture.hpp"

constexpr int tile_size = 8;

__global__ void vector_add(const float *left, const float *right, float *sums, unsigned count)
{
    unsigned i = global_index();
    if (i < count)
        sums[i] = left[i] + right[i];
}

TEST_CASE(vector_add)
{
    constexpr unsigned count = 1000;
    Array<float> left(count);
    Array<float> right(count);
    Array<float> sums(count);
    HostArray<float> expected(count);
    fill_between(left, -100, 100);
    fill_between(right, -100, 100);
    for (size_t i = 0; i < count; i++)
        expected[i] = left[i] + right[i];
    vector_add<<<blocks_for(count, 256), 256>>>(left.upload(), right.upload(), sums.device(), count);
    expect_equal("sums", sums, expected);
}

__host__ __device__ inline float pixel_or_zero(const float *image, int x, int y, int width, int height)
{
    return x >= 0 && x < width && y >= 0 && y < height ? image[(y * width) + x] : 0;
}

__global__ void blur(const float *image, float *blurred, int width, int height)
{
    constexpr int span = tile_size + 2;
    __shared__ float tile[span][span];
    int left = static_cast<int>(blockIdx.x) * tile_size;
    int top = static_cast<int>(blockIdx.y) * tile_size;
    int x = static_cast<int>(threadIdx.x);
    int y = static_cast<int>(threadIdx.y);
    for (int i = (y * tile_size) + x; i < span * span; i += tile_size * tile_size)
        tile[i / span][i % span] = pixel_or_zero(image, left + (i % span) - 1, top + (i / span) - 1, width, height);
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < 9; i++)
        sum += tile[y + (i / 3)][x + (i % 3)];
    if (left + x < width && top + y < height)
        blurred[((top + y) * width) + left + x] = sum / 9;
}

TEST_CASE(stencil_2d)
{
    constexpr int width = 29;
    constexpr int height = 19;
    Array<float> image(size_t{width} * height);
    Array<float> blurred(image.size());
    HostArray<double> expected(image.size());
    fill_between(image, 0, 255);
    for (int i = 0; i < width * height; i++) {
        for (int j = 0; j < 9; j++)
            expected[i] +=
                pixel_or_zero(image.data(), (i % width) + (j % 3) - 1, (i / width) + (j / 3) - 1, width, height) / 9.0;
    }
    dim3 grid(blocks_for(width, tile_size), blocks_for(height, tile_size));
    blur<<<grid, dim3(tile_size, tile_size)>>>(image.upload(), blurred.device(), width, height);
    expect_close("blurred", blurred, expected, 1e-6);
}

constexpr unsigned cube_side = 8;

__host__ __device__ inline double diffused(const double *cube, unsigned x, unsigned y, unsigned z)
{
    auto at = [cube](unsigned i, unsigned j, unsigned k) {
        return cube[((((k % cube_side) * cube_side) + (j % cube_side)) * cube_side) + (i % cube_side)];
    };
    double around =
        at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z) + at(x, y, z - 1) + at(x, y, z + 1);
    return (0.4 * at(x, y, z)) + (0.1 * around);
}

__global__ void diffuse(const double *before, double *after)
{
    unsigned x = global_index();
    unsigned y = (blockIdx.y * blockDim.y) + threadIdx.y;
    unsigned z = (blockIdx.z * blockDim.z) + threadIdx.z;
    after[(((z * cube_side) + y) * cube_side) + x] = diffused(before, x, y, z);
}

TEST_CASE(stencil_3d)
{
    Array<double> before(size_t{cube_side} * cube_side * cube_side);
    Array<double> after(before.size());
    HostArray<double> expected(before.size());
    fill_between(before, 0, 100);
    for (unsigned i = 0; i < before.size(); i++)
        expected[i] = diffused(before.data(), i, i / cube_side, i / cube_side / cube_side);
    diffuse<<<dim3(1, 2, 4), dim3(8, 4, 2)>>>(before.upload(), after.device());
    expect_close("after", after, expected, 1e-15);
}

__global__ void multiply_matrices(const float *left, const float *right, float *product, unsigned inner)
{
    __shared__ float left_tile[tile_size][tile_size];
    __shared__ float right_tile[tile_size][tile_size];
    unsigned columns = gridDim.x * tile_size;
    unsigned row = (blockIdx.y * tile_size) + threadIdx.y;
    unsigned column = global_index();
    float sum = 0;
    for (unsigned start = 0; start < inner; start += tile_size) {
        left_tile[threadIdx.y][threadIdx.x] = left[(row * inner) + start + threadIdx.x];
        right_tile[threadIdx.y][threadIdx.x] = right[((start + threadIdx.y) * columns) + column];
        __syncthreads();
        for (int k = 0; k < tile_size; k++)
            sum += left_tile[threadIdx.y][k] * right_tile[k][threadIdx.x];
        __syncthreads();
    }
    product[(row * columns) + column] = sum;
}

TEST_CASE(matrix_multiply)
{
    constexpr size_t rows = 24;
    constexpr size_t inner = 40;
    constexpr size_t columns = 32;
    Array<float> left(rows * inner);
    Array<float> right(inner * columns);
    Array<float> product(rows * columns);
    HostArray<double> expected(product.size());
    fill_between(left, -1, 1);
    fill_between(right, -1, 1);
    for (size_t i = 0; i < product.size(); i++) {
        for (size_t k = 0; k < inner; k++)
            expected[i] += double{left[(i / columns * inner) + k]} * right[(k * columns) + (i % columns)];
    }
    multiply_matrices<<<dim3(columns / tile_size, rows / tile_size), dim3(tile_size, tile_size)>>>(
        left.upload(), right.upload(), product.device(), inner);
    expect_close("product", product, expected, 1e-5);
}

__global__ void transpose(const float4 *matrix, float4 *transposed)
{
    __shared__ float4 tile[tile_size][tile_size + 1];
    unsigned x = threadIdx.x;
    unsigned y = threadIdx.y;
    tile[y][x] = matrix[(((blockIdx.y * tile_size) + y) * gridDim.x * tile_size) + global_index()];
    __syncthreads();
    transposed[(((blockIdx.x * tile_size) + y) * gridDim.y * tile_size) + (blockIdx.y * tile_size) + x] = tile[x][y];
}

TEST_CASE(transpose_vectors)
{
    constexpr size_t rows = 16;
    constexpr size_t columns = 24;
    Array<float4> matrix(rows * columns);
    Array<float4> transposed(matrix.size());
    HostArray<float4> expected(matrix.size());
    for (size_t i = 0; i < matrix.size(); i++) {
        auto value = static_cast<float>(i);
        matrix[i] = make_float4(value, -value, value / 2, value + 1);
        expected[(i % columns * rows) + (i / columns)] = matrix[i];
    }
    transpose<<<dim3(columns / tile_size, rows / tile_size), dim3(tile_size, tile_size)>>>(matrix.upload(),
                                                                                           transposed.device());
    expect_equal("transposed", transposed, expected);
}

__host__ __device__ inline unsigned pack(unsigned x, unsigned y, unsigned z)
{
    return x | (y << 8) | (z << 16);
}

__global__ void record_coordinates(unsigned *records)
{
    size_t block = (((blockIdx.z * gridDim.y) + blockIdx.y) * gridDim.x) + blockIdx.x;
    size_t thread = (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
    unsigned *record = records + (4 * ((block * blockDim.x * blockDim.y * blockDim.z) + thread));
    record[0] = pack(threadIdx.x, threadIdx.y, threadIdx.z);
    record[1] = pack(blockIdx.x, blockIdx.y, blockIdx.z);
    record[2] = pack(blockDim.x, blockDim.y, blockDim.z);
    record[3] = pack(gridDim.x, gridDim.y, gridDim.z);
}

TEST_CASE(grid_3d)
{
    constexpr size_t threads = size_t{5} * 3 * 7;
    Array<unsigned> records(4 * threads * 2 * 4 * 3);
    HostArray<unsigned> expected(records.size());
    for (size_t i = 0; i < records.size() / 4; i++) {
        unsigned thread = i % threads;
        unsigned block = i / threads;
        expected[4 * i] = pack(thread % 5, thread / 5 % 3, thread / 15);
        expected[(4 * i) + 1] = pack(block % 2, block / 2 % 4, block / 8);
        expected[(4 * i) + 2] = pack(5, 3, 7);
        expected[(4 * i) + 3] = pack(2, 4, 3);
    }
    record_coordinates<<<dim3(2, 4, 3), dim3(5, 3, 7)>>>(records.device());
    expect_equal("records", records, expected);
}
