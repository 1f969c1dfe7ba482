// What a group does as a whole: reductions, scans, copies, and the barrier in two halves.
#pragma once

#include "lanes.hpp"

#include <hip/cooperative_groups/hip_reduce.h>
#include <hip/cooperative_groups/hip_scan.h>
#include <hip/cooperative_groups/memcpy_async.h>

namespace groups = cooperative_groups;

constexpr unsigned operation_results = 8;

template <class Group> __device__ void operate(const Group &group, unsigned value, unsigned long long *out)
{
    *out++ = groups::reduce(group, value, groups::plus<unsigned>());
    *out++ = groups::reduce(group, value, groups::less<unsigned>());
    *out++ = groups::reduce(group, value, groups::bit_xor<unsigned>());
    *out++ = groups::inclusive_scan(group, value);
    *out++ = groups::inclusive_scan(group, value, groups::bit_or<unsigned>());
    *out++ = groups::exclusive_scan(group, 1ULL * value);
    *out++ = groups::exclusive_scan(group, value, groups::greater<unsigned>());
    *out++ = groups::invoke_one_broadcast(group, [](unsigned size) { return 3 * size; }, group.size());
}

inline void model_operations(Lane lane, unsigned long long lanes, unsigned long long *out)
{
    unsigned size = __builtin_popcountll(lanes), rank = lane.rank_in(lanes);
    auto fold = [&](unsigned end, unsigned long long result, auto combine) {
        for (unsigned other = 0; other < end; other++)
            result = combine(result, lane.value_at(lanes, other));
        return result;
    };
    auto add = [](auto a, auto b) { return a + b; };
    *out++ = fold(size, 0, add) & UINT_MAX;
    *out++ = fold(size, UINT_MAX, [](auto a, auto b) { return a < b ? a : b; });
    *out++ = fold(size, 0, [](auto a, auto b) { return a ^ b; });
    *out++ = fold(rank + 1, 0, add) & UINT_MAX;
    *out++ = fold(rank + 1, 0, [](auto a, auto b) { return a | b; });
    *out++ = fold(rank, 0, add);
    *out++ = fold(rank, 0, [](auto a, auto b) { return a > b ? a : b; });
    *out++ = 3 * size;
}

__global__ void operate_in_groups(const unsigned *values, unsigned long long *out)
{
    unsigned value = values[threadIdx.x];
    auto tile = groups::tiled_partition<16>(groups::this_thread_block());
    out += 2 * operation_results * threadIdx.x;
    operate(tile, value, out);
    operate(groups::binary_partition(tile, value % 3 == 0), value, out + operation_results);
}

TEST_CASE(reductions_and_scans)
{
    check_lanes(operate_in_groups, 2 * operation_results, [](Lane lane, unsigned long long *out) {
        unsigned long long tile = lane.where([&](unsigned other) { return other / 16 == lane.thread / 16; });
        unsigned long long thirds = lane.where([&](unsigned other) { return lane.values[other] % 3 == 0; });
        model_operations(lane, tile, out);
        model_operations(lane, tile & (lane.values[lane.thread] % 3 == 0 ? thirds : ~thirds), out + operation_results);
    });
}

// The three copies have the alignments 16, 4 and 1.
__global__ void copy_together(const unsigned *values, unsigned long long *out)
{
    __shared__ __align__(16) unsigned copies[3][lane_threads];
    __shared__ unsigned calls;
    groups::thread_block block = groups::this_thread_block();
    copies[1][threadIdx.x] = copies[2][threadIdx.x] = 0;
    groups::invoke_one(block, [&] { calls = 0; });
    block.barrier_wait(block.barrier_arrive());
    groups::invoke_one(groups::tiled_partition<8>(block), [&] { atomicAdd(&calls, 1); });
    groups::memcpy_async(block, copies[0], values, sizeof(copies[0]));
    groups::memcpy_async(block, copies[1], size_t{lane_threads}, values + 1, size_t{70});
    groups::memcpy_async(block, reinterpret_cast<char *>(copies[2]), reinterpret_cast<const char *>(values), 301);
    groups::wait(block);
    out += 4 * threadIdx.x;
    for (const unsigned *copy : copies)
        *out++ = copy[lane_threads - 1 - threadIdx.x];
    *out = calls;
}

TEST_CASE(copies_by_a_block)
{
    check_lanes(copy_together, 4, [](Lane lane, unsigned long long *out) {
        unsigned index = lane_threads - 1 - lane.thread;
        *out++ = lane.values[index];
        *out++ = index < 70 ? lane.values[index + 1] : 0;
        *out++ = lane.values[index] & (index < 75 ? UINT_MAX : index == 75 ? 0xff : 0);
        *out = lane_threads / 8;
    });
}

#ifdef __HIP_PLATFORM_AMD__
// What HIP defines and CUDA does not: the order of the operands, and what an exclusive scan starts with.
__global__ void scan_in_order(const unsigned *values, unsigned long long *out)
{
    auto quad = groups::tiled_partition<4>(groups::this_thread_block());
    groups::cluster_group cluster = groups::this_cluster();
    unsigned value = values[threadIdx.x];
    out += 5 * threadIdx.x;
    *out++ = groups::inclusive_scan(quad, value, [](unsigned first, unsigned) { return first; });
    *out++ = quad.shfl(groups::exclusive_scan(quad, value, groups::less<unsigned>()), 0);
    *out++ = quad.shfl(groups::exclusive_scan(quad, value, groups::bit_and<unsigned>()), 0);
    *out++ = __float_as_uint(quad.shfl(groups::exclusive_scan(quad, 1.0F, groups::greater<float>()), 0));
    *out++ = (1000 * cluster.num_blocks() * cluster.size()) + cluster.thread_rank();
}

TEST_CASE(scans_keep_order)
{
    check_lanes(scan_in_order, 5, [](Lane lane, unsigned long long *out) {
        *out++ = lane.values[lane.thread / 4 * 4];
        *out++ = UINT_MAX;
        *out++ = UINT_MAX;
        *out++ = 0xff800000;
        *out++ = (1000 * lane_threads) + lane.thread;
    });
}

// The block's last tile is not full, though its size() says so. CUDA does not allow such a block.
__global__ void operate_in_short_tile(const unsigned *values, unsigned *out)
{
    auto tile = groups::tiled_partition<32>(groups::this_thread_block());
    out += 64 * tile.meta_group_rank();
    out[tile.thread_rank()] = groups::reduce(tile, values[threadIdx.x], groups::plus<unsigned>());
    groups::memcpy_async(tile, out + 32, values + 1, 32 * sizeof(unsigned));
    groups::wait(tile);
}

TEST_CASE(tile_that_is_not_full)
{
    Array<unsigned> values(45);
    Array<unsigned> results(128);
    HostArray<unsigned> expected(results.size());
    fill_random(values);
    for (size_t thread = 0; thread < values.size(); thread++) {
        for (size_t other = 0; other < values.size(); other++)
            expected[(thread / 32 * 64) + (thread % 32)] += other / 32 == thread / 32 ? values[other] : 0;
    }
    for (size_t i = 0; i < 32; i++)
        expected[32 + i] = expected[96 + i] = values[1 + i];
    operate_in_short_tile<<<1, values.size()>>>(values.upload(), results.upload());
    expect_equal("results", results, expected);
}
#endif
