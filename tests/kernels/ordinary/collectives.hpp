// Threads that work together: reductions, scans, sorts, histograms and atomics.
#pragma once

#include "../fixture.hpp"

constexpr unsigned block_size = 128;

__global__ void reduce_shared(const float *values, float *block_sums, unsigned count)
{
    __shared__ float partial[block_size];
    float sum = 0;
    for (unsigned i = global_index(); i < count; i += gridDim.x * blockDim.x)
        sum += values[i];
    partial[threadIdx.x] = sum;
    for (unsigned stride = block_size / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride)
            partial[threadIdx.x] += partial[threadIdx.x + stride];
    }
    if (threadIdx.x == 0)
        block_sums[blockIdx.x] = partial[0];
}

TEST_CASE(reduce_shared)
{
    Array<float> values(3001);
    Array<float> sum(1);
    Array<float> block_sums(5);
    HostArray<double> expected(1);
    fill_between(values, 0, 1);
    for (size_t i = 0; i < values.size(); i++)
        expected[0] += values[i];
    reduce_shared<<<5, block_size>>>(values.upload(), block_sums.device(), values.size());
    reduce_shared<<<1, block_size>>>(block_sums.device(), sum.device(), 5);
    expect_close("sum", sum, expected, 1e-6);
}

__global__ void reduce_shuffle(const unsigned *values, unsigned long long *total, unsigned count)
{
    unsigned long long sum = global_index() < count ? values[global_index()] : 0;
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down(sum, distance, 32);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
}

TEST_CASE(reduce_shuffle)
{
    Array<unsigned> values(1000);
    Array<unsigned long long> total(1);
    HostArray<unsigned long long> expected(1);
    fill_random(values);
    for (size_t i = 0; i < values.size(); i++)
        expected[0] += values[i];
    reduce_shuffle<<<blocks_for(values.size(), block_size), block_size>>>(values.upload(), total.upload(),
                                                                          values.size());
    expect_equal("total", total, expected);
}

// The sum of `value` over this thread and those before it in the block.
__device__ inline unsigned scan_block(unsigned value, unsigned *partial)
{
    partial[threadIdx.x] = value;
    for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
        __syncthreads();
        if (threadIdx.x >= distance)
            value += partial[threadIdx.x - distance];
        __syncthreads();
        partial[threadIdx.x] = value;
    }
    __syncthreads();
    return value;
}

__global__ void scan_each_block(unsigned *values, unsigned *block_totals)
{
    extern __shared__ unsigned scan_space[];
    unsigned sum = scan_block(values[global_index()], scan_space);
    values[global_index()] = sum;
    if (block_totals && threadIdx.x == blockDim.x - 1)
        block_totals[blockIdx.x] = sum;
}

__global__ void add_earlier_blocks(unsigned *values, const unsigned *block_totals)
{
    if (blockIdx.x > 0)
        values[global_index()] += block_totals[blockIdx.x - 1];
}

TEST_CASE(scan_dynamic_shared)
{
    constexpr size_t blocks = 7;
    constexpr size_t threads = 100;
    Array<unsigned> values(blocks * threads);
    Array<unsigned> block_totals(blocks);
    HostArray<unsigned> expected(values.size());
    fill_random(values);
    for (size_t i = 0; i < values.size(); i++)
        expected[i] = values[i] + (i > 0 ? expected[i - 1] : 0);
    scan_each_block<<<blocks, threads, threads * sizeof(unsigned)>>>(values.upload(), block_totals.device());
    scan_each_block<<<1, blocks, blocks * sizeof(unsigned)>>>(block_totals.device(), nullptr);
    add_earlier_blocks<<<blocks, threads>>>(values.device(), block_totals.device());
    expect_equal("sums", values, expected);
}

__global__ void keep_multiples_of_three(const unsigned *values, unsigned *kept)
{
    __shared__ unsigned wave_counts[block_size / 32];
    unsigned lane = threadIdx.x % warpSize;
    unsigned wave = threadIdx.x / warpSize;
    bool keep = values[threadIdx.x] % 3 == 0;
    unsigned long long votes = __ballot(keep);
    if (lane == 0)
        wave_counts[wave] = __popcll(votes);
    __syncthreads();
    unsigned position = __popcll(votes & ((1ULL << lane) - 1));
    for (unsigned earlier = 0; earlier < wave; earlier++)
        position += wave_counts[earlier];
    if (keep)
        kept[position] = values[threadIdx.x];
}

TEST_CASE(compact_ballot)
{
    Array<unsigned> values(block_size);
    Array<unsigned> kept(block_size);
    HostArray<unsigned> expected(block_size);
    fill_random(values);
    for (size_t i = 0, count = 0; i < block_size; i++) {
        if (values[i] % 3 == 0)
            expected[count++] = values[i];
    }
    keep_multiples_of_three<<<1, block_size>>>(values.upload(), kept.upload());
    expect_equal("kept", kept, expected);
}

template <class T> void sort_each_block_on_cpu(const HostArray<T> &keys, HostArray<T> &sorted)
{
    for (size_t i = 0; i < keys.size(); i++) {
        size_t place = i;
        for (; place % block_size != 0 && sorted[place - 1] > keys[i]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = keys[i];
    }
}

__global__ void sort_bitonic(long long *keys)
{
    __shared__ long long tile[block_size];
    unsigned self = threadIdx.x;
    tile[self] = keys[global_index()];
    __syncthreads();
    for (unsigned run = 2; run <= block_size; run *= 2) {
        for (unsigned stride = run / 2; stride > 0; stride /= 2) {
            unsigned other = self ^ stride;
            if (other > self && (tile[self] > tile[other]) == ((self & run) == 0)) {
                long long held = tile[self];
                tile[self] = tile[other];
                tile[other] = held;
            }
            __syncthreads();
        }
    }
    keys[global_index()] = tile[self];
}

TEST_CASE(sort_bitonic)
{
    Array<long long> keys(size_t{3} * block_size);
    HostArray<long long> expected(keys.size());
    fill_random(keys);
    sort_each_block_on_cpu(keys, expected);
    sort_bitonic<<<3, block_size>>>(keys.upload());
    expect_equal("keys", keys, expected);
}

__global__ void sort_radix(unsigned short *keys)
{
    __shared__ unsigned short tile[block_size];
    __shared__ unsigned ones[block_size];
    unsigned short key = keys[global_index()];
    for (unsigned bit = 0; bit < 16; bit++) {
        unsigned is_one = (key >> bit) & 1;
        unsigned ones_before = scan_block(is_one, ones) - is_one;
        unsigned zeros = block_size - ones[block_size - 1];
        tile[is_one ? zeros + ones_before : threadIdx.x - ones_before] = key;
        __syncthreads();
        key = tile[threadIdx.x];
    }
    keys[global_index()] = key;
}

TEST_CASE(sort_radix)
{
    Array<unsigned short> keys(size_t{2} * block_size);
    HostArray<unsigned short> expected(keys.size());
    fill_random(keys);
    sort_each_block_on_cpu(keys, expected);
    sort_radix<<<2, block_size>>>(keys.upload());
    expect_equal("keys", keys, expected);
}

__global__ void histogram(const unsigned char *bytes, unsigned *bins, unsigned count)
{
    __shared__ unsigned block_bins[256];
    for (unsigned bin = threadIdx.x; bin < 256; bin += blockDim.x)
        block_bins[bin] = 0;
    __syncthreads();
    for (unsigned i = global_index(); i < count; i += gridDim.x * blockDim.x)
        atomicAdd(&block_bins[bytes[i]], 1U);
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < 256; bin += blockDim.x)
        atomicAdd(&bins[bin], block_bins[bin]);
}

TEST_CASE(histogram)
{
    Array<unsigned char> bytes(5003);
    Array<unsigned> bins(256);
    HostArray<unsigned> expected(256);
    fill_random(bytes);
    for (size_t i = 0; i < bytes.size(); i++)
        expected[bytes[i]]++;
    histogram<<<4, 96>>>(bytes.upload(), bins.upload(), bytes.size());
    expect_equal("bins", bins, expected);
}

struct Summary {
    int least;
    int greatest;
    unsigned parity;
    unsigned product;
    float sum;
};

__global__ void summarize(const int *values, Summary *summary)
{
    int value = values[global_index()];
    atomicMin(&summary->least, value);
    atomicMax(&summary->greatest, value);
    atomicXor(&summary->parity, static_cast<unsigned>(value));
    atomicAdd(&summary->sum, static_cast<float>(value % 100));
    unsigned seen = 1;
    unsigned assumed = 0;
    while (seen != assumed) {
        assumed = seen;
        seen = atomicCAS(&summary->product, assumed, assumed * (value | 1U));
    }
}

TEST_CASE(atomics)
{
    Array<int> values(192);
    Array<Summary> summary(1);
    HostArray<Summary> expected(1);
    fill_random(values);
    Summary &total = expected[0];
    total.product = summary[0].product = 1;
    for (size_t i = 0; i < values.size(); i++) {
        total.least = values[i] < total.least ? values[i] : total.least;
        total.greatest = values[i] > total.greatest ? values[i] : total.greatest;
        total.parity ^= values[i];
        total.product *= values[i] | 1U;
        total.sum += static_cast<float>(values[i] % 100); // Small whole numbers add up exactly in any order.
    }
    summarize<<<2, 96>>>(values.upload(), summary.upload());
    expect_equal("summary", summary, expected);
}
