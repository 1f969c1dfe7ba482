// The groups within a warp, and thread_group standing for the others.
#pragma once

#include "lanes.hpp"

#include <hip/hip_cooperative_groups.h>

namespace groups = cooperative_groups;

__device__ __noinline__ unsigned place_in(groups::thread_group group)
{
    group.sync();
    return (1000 * group.size()) + group.thread_rank();
}

__global__ void partition_block(const unsigned *values, unsigned long long *out)
{
    unsigned value = values[threadIdx.x];
    groups::thread_block block = groups::this_thread_block();
    auto tile = groups::tiled_partition<16>(block);
    groups::thread_block_tile<4> quad = groups::tiled_partition<4>(tile);
    int all_same = 0;
    out += 9 * threadIdx.x;
    *out++ = place_in(block);
    *out++ = place_in(groups::tiled_partition(block, 8));
    *out++ = place_in(groups::tiled_partition(groups::tiled_partition(block, 32), 2));
    *out++ = place_in(quad);
    *out++ = (100 * quad.meta_group_size()) + quad.meta_group_rank();
    *out++ = (100 * groups::this_thread().size()) + groups::this_thread().thread_rank();
    *out++ = tile.match_any(value % 3);
    *out++ = quad.match_all(threadIdx.x / 4, all_same);
    *out++ = place_in(groups::binary_partition(tile, value % 2));
}

TEST_CASE(partitions_of_a_block)
{
    check_lanes(partition_block, 9, [](Lane lane, unsigned long long *out) {
        unsigned thread = lane.thread;
        auto alike = [&](unsigned modulus) {
            return lane.where([&](unsigned other) {
                return other / 16 == thread / 16 && lane.values[other] % modulus == lane.values[thread] % modulus;
            });
        };
        *out++ = (1000 * lane_threads) + thread;
        *out++ = 8000 + (thread % 8);
        *out++ = 2000 + (thread % 2);
        *out++ = 4000 + (thread % 4);
        *out++ = 400 + (thread % 16 / 4);
        *out++ = 100;
        *out++ = alike(3) >> (thread % lane.warp_size / 16 * 16);
        *out++ = 15;
        *out++ = (1000 * __builtin_popcountll(alike(2))) + lane.rank_in(alike(2));
    });
}

__global__ void coalesce(const unsigned *values, unsigned long long *out)
{
    unsigned value = values[threadIdx.x];
    if (value % 3 == 0)
        return;
    groups::coalesced_group group = groups::coalesced_threads();
    groups::coalesced_group quad = groups::tiled_partition(group, 4);
    out += 10 * threadIdx.x;
    *out++ = (1000 * group.size()) + group.thread_rank();
    *out++ = group.shfl(value, 2);
    *out++ = group.shfl_up(value, 3);
    *out++ = group.shfl_down(value, 5);
    *out++ = group.ballot(value & 8);
    *out++ = group.match_any(value & 8);
    *out++ = group.any(value % 3 == 0) + (2 * group.all(value % 3));
    *out++ = (1000 * quad.size()) + quad.thread_rank();
    *out++ = (100 * quad.meta_group_size()) + quad.meta_group_rank();
    *out++ = quad.shfl(value, 0);
}

TEST_CASE(coalesced_groups)
{
    check_lanes(coalesce, 10, [](Lane lane, unsigned long long *out) {
        unsigned value = lane.values[lane.thread];
        if (value % 3 == 0)
            return;
        unsigned long long lanes = lane.where([&](unsigned other) { return lane.values[other] % 3 != 0; });
        unsigned size = __builtin_popcountll(lanes), rank = lane.rank_in(lanes);
        unsigned long long votes = 0;
        for (unsigned other = 0; other < size; other++)
            votes |= lane.value_at(lanes, other) & 8 ? 1ULL << other : 0;
        *out++ = (1000 * size) + rank;
        *out++ = lane.value_at(lanes, 2);
        *out++ = lane.value_at(lanes, rank >= 3 ? rank - 3 : rank);
        *out++ = lane.value_at(lanes, rank + 5 < size ? rank + 5 : rank);
        *out++ = votes;
        *out++ = value & 8 ? votes : (1ULL << size) - 1 - votes;
        *out++ = 2;
        *out++ = (1000 * (rank / 4 == size / 4 ? size % 4 : 4)) + (rank % 4);
        *out++ = (100 * ((size + 3) / 4)) + (rank / 4);
        *out++ = lane.value_at(lanes, rank / 4 * 4);
    });
}
