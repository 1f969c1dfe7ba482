// Votes, shuffles and the barriers that count. The CPU's model takes the warp's size from the kernel.
#pragma once

#include "../fixture.hpp"

constexpr unsigned warp_threads = 128;

__global__ void read_warp_size(int *size)
{
    *size = warpSize;
}

inline unsigned kernel_warp_size()
{
    Array<int> size(1);
    read_warp_size<<<1, 1>>>(size.device());
    size.download();
    return size[0] == 64 ? 64 : 32;
}

constexpr unsigned vote_count = 9;

__global__ void vote(const unsigned char *values, unsigned long long *results)
{
    unsigned value = values[threadIdx.x];
    results += threadIdx.x * vote_count;
    results[0] = __ballot(value & 2);
    results[1] = __any(value < 4);
    results[2] = __all(value >= 4);
    results[3] = __lane_id();
    results[4] = __activemask();
    auto odd_lanes = __ballot(value & 1);
    results[5] = results[6] = results[7] = results[8] = 0;
    if (value & 1) {
        __syncwarp(odd_lanes);
        results[5] = __ballot_sync(odd_lanes, value & 2);
        results[6] = __any_sync(odd_lanes, value < 8);
        results[7] = __all_sync(odd_lanes, value >= 8);
        results[8] = __all(value & 1);
    }
}

TEST_CASE(warp_votes)
{
    constexpr unsigned threads = 200; // The last warp is not full.
    unsigned size = kernel_warp_size();
    Array<unsigned char> values(threads);
    Array<unsigned long long> results(threads * vote_count);
    HostArray<unsigned long long> expected(results.size());
    fill_random(values);
    for (unsigned thread = 0; thread < threads; thread++) {
        auto lanes_where = [&](auto holds) {
            unsigned long long lanes = 0;
            for (unsigned lane = 0, other = thread / size * size; lane < size && other < threads; lane++, other++)
                lanes |= holds(values[other]) ? 1ULL << lane : 0;
            return lanes;
        };
        unsigned long long *own = &expected[thread * vote_count];
        own[0] = lanes_where([](unsigned value) { return value & 2; });
        own[1] = lanes_where([](unsigned value) { return value < 4; }) != 0;
        own[2] = !own[1];
        own[3] = thread % size;
        own[4] = lanes_where([](unsigned) { return true; });
        if (values[thread] & 1) {
            own[5] = lanes_where([](unsigned value) { return (value & 3) == 3; });
            own[6] = lanes_where([](unsigned value) { return (value & 1) && value < 8; }) != 0;
            own[7] = !own[6];
            own[8] = 1;
        }
    }
    vote<<<1, threads>>>(values.upload(), results.device());
    expect_equal("results", results, expected);
}

constexpr unsigned shuffle_count = 8;

template <class T> __global__ void shuffle(const T *values, T *results, int selector, int width)
{
    T value = values[threadIdx.x];
    auto everyone = __activemask();
    results += threadIdx.x * shuffle_count;
    results[0] = __shfl(value, static_cast<int>(threadIdx.x) * selector, width);
    results[1] = __shfl_up(value, selector, width);
    results[2] = __shfl_down(value, selector, width);
    results[3] = __shfl_xor(value, selector, width);
    results[4] = __shfl_sync(everyone, value, selector);
    results[5] = __shfl_up_sync(everyone, value, selector);
    results[6] = __shfl_down_sync(everyone, value, selector);
    results[7] = __shfl_xor_sync(everyone, value, selector);
}

// The threads whose values the four shuffles bring to `thread`, by the rules of CUDA's programming guide.
inline void shuffle_sources(unsigned thread, unsigned index, unsigned selector, unsigned width, unsigned *sources)
{
    unsigned start = thread / width * width;
    sources[0] = start + (index % width);
    sources[1] = thread >= start + selector ? thread - selector : thread;
    sources[2] = thread + selector < start + width ? thread + selector : thread;
    sources[3] = (thread ^ selector) < start + width ? thread ^ selector : thread;
}

template <class T> void check_shuffles(unsigned selector, unsigned width, unsigned size)
{
    Array<T> values(warp_threads);
    Array<T> results(warp_threads * shuffle_count);
    HostArray<T> expected(results.size());
    fill_between(values, -1e9, 1e9);
    for (unsigned thread = 0; thread < warp_threads; thread++) {
        unsigned sources[shuffle_count];
        shuffle_sources(thread, thread * selector, selector, width, sources);
        shuffle_sources(thread, selector, selector, size, sources + 4);
        for (unsigned i = 0; i < shuffle_count; i++)
            expected[(thread * shuffle_count) + i] = values[sources[i]];
    }
    shuffle<<<1, warp_threads>>>(values.upload(), results.device(), selector, width);
    expect_equal("results", results, expected);
}

TEST_CASE(warp_shuffles)
{
    unsigned size = kernel_warp_size();
    for (unsigned width = 2; width <= size; width *= 2) {
        check_shuffles<int>(3, width, size);
        check_shuffles<double>(size - 7, width, size);
    }
    check_shuffles<float>(1, size, size);
}

__global__ void count_at_barriers(const unsigned char *values, int *results)
{
    unsigned thread = (threadIdx.y * blockDim.x) + threadIdx.x;
    int value = values[thread];
    results += 6 * thread;
    results[0] = __syncthreads_count(value & 4);
    results[1] = __syncthreads_count(value > 200);
    results[2] = __syncthreads_and(value + 1) != 0;
    results[3] = __syncthreads_and(thread != 140) != 0;
    results[4] = __syncthreads_or(value > 255) != 0;
    results[5] = __syncthreads_or(thread == 149) != 0;
}

TEST_CASE(barrier_counts)
{
    Array<unsigned char> values(150);
    Array<int> results(6 * values.size());
    HostArray<int> expected(results.size());
    int answers[6] = {0, 0, 1, 0, 0, 1};
    fill_random(values);
    for (size_t i = 0; i < values.size(); i++) {
        answers[0] += (values[i] & 4) != 0;
        answers[1] += values[i] > 200;
    }
    for (size_t i = 0; i < results.size(); i++)
        expected[i] = answers[i % 6];
    count_at_barriers<<<1, dim3(50, 3)>>>(values.upload(), results.device());
    expect_equal("results", results, expected);
}

// A program's own wrapper has no attribute that allows an unset argument. `hipflags` has to.
__device__ inline int from_first_lane(int value)
{
    return __shfl(value, 0);
}

__global__ void claim_through_wrapper(int *results)
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
    int start;
    if (threadIdx.x == 0)
        start = atomicAdd(&results[32], 32);
    results[threadIdx.x] = from_first_lane(start) + static_cast<int>(threadIdx.x);
#pragma GCC diagnostic pop
}

TEST_CASE(wrapped_broadcast_of_unset_variable)
{
    Array<int> results(33);
    HostArray<int> expected(results.size());
    for (int i = 0; i < 33; i++)
        expected[i] = i;
    claim_through_wrapper<<<1, 32>>>(results.upload());
    expect_equal("results", results, expected);
}
