// Runs one block of threads, each with a random value, and compares their results with a model's.
#pragma once

#include "../fixture.hpp"

constexpr unsigned lane_threads = 128;

// What the model knows of one thread.
struct Lane {
    const unsigned *values;
    unsigned thread, warp_size;

    // The lanes of this warp whose threads pass `test`, which takes a thread's number.
    template <class Test> unsigned long long where(Test test) const
    {
        unsigned long long lanes = 0;
        for (unsigned lane = 0; lane < warp_size; lane++)
            lanes |= test((thread / warp_size * warp_size) + lane) ? 1ULL << lane : 0;
        return lanes;
    }
    // The value of the `rank`th of those lanes.
    unsigned value_at(unsigned long long lanes, unsigned rank) const
    {
        while (rank--)
            lanes &= lanes - 1;
        return values[(thread / warp_size * warp_size) + __builtin_ctzll(lanes)];
    }
    unsigned rank_in(unsigned long long lanes) const
    {
        return __builtin_popcountll(lanes % (1ULL << (thread % warp_size)));
    }
};

__global__ void report_warp_size(unsigned *size)
{
    *size = warpSize;
}

// The kernel and the model each write up to `count` results for each thread.
template <class Model>
void check_lanes(void (*kernel)(const unsigned *, unsigned long long *), size_t count, Model model)
{
    Array<unsigned> size(1);
    report_warp_size<<<1, 1>>>(size.upload());
    size.download();
    Array<unsigned> values(lane_threads);
    Array<unsigned long long> results(lane_threads * count);
    HostArray<unsigned long long> expected(results.size());
    fill_random(values);
    for (unsigned thread = 0; thread < lane_threads; thread++)
        model(Lane{values.data(), thread, size[0] == 64 ? 64U : 32U}, &expected[thread * count]);
    kernel<<<1, lane_threads>>>(values.upload(), results.upload());
    expect_equal("results", results, expected);
}
