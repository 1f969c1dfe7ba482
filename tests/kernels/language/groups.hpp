// Cooperative groups and __managed__ variables.
#pragma once

#include "../fixture.hpp"

#include <hip/hip_cooperative_groups.h>

namespace groups = cooperative_groups;

// Each round reads what another block wrote in the round before.
__global__ void rotate_through_grid(unsigned *values, unsigned rounds)
{
    groups::grid_group grid = groups::this_grid();
    for (unsigned round = 0; round < rounds; round++) {
        unsigned value = values[(grid.thread_rank() + 71) % grid.size()];
        groups::grid_group::arrival_token arrival = grid.barrier_arrive();
        value += grid.is_valid();
        grid.barrier_wait(std::move(arrival)); // NOLINT(performance-move-const-arg): it takes only an rvalue
        values[grid.thread_rank()] = value;
        groups::sync(grid);
    }
}

TEST_CASE(grid_sync)
{
    unsigned rounds = 5;
    Array<unsigned> values(3 * 70);
    HostArray<unsigned> expected(values.size());
    fill_random(values);
    for (size_t i = 0; i < values.size(); i++)
        expected[i] = values[(i + (2 * rounds * 71)) % values.size()] + (2 * rounds);
    unsigned *pointer = values.upload();
    void *arguments[] = {&pointer, &rounds};
    for (int launch = 0; launch < 2; launch++)
        CHECK(hipLaunchCooperativeKernel(reinterpret_cast<const void *>(rotate_through_grid), dim3(1, 3), dim3(35, 2),
                                         arguments, 0, nullptr));
    expect_equal("values", values, expected);
}

__global__ void use_tiles(const unsigned *values, unsigned *results)
{
    groups::thread_block block = groups::this_thread_block();
    groups::thread_block_tile<8> tile = groups::tiled_partition<8>(block);
    unsigned value = values[block.thread_rank()];
    unsigned sum = value;
    for (unsigned distance = tile.size() / 2; distance > 0; distance /= 2)
        sum += tile.shfl_down(sum, distance);
    results += 4 * block.thread_rank();
    results[0] = tile.shfl(sum, 0);
    results[1] = tile.ballot(value & 1);
    results[2] = (tile.meta_group_rank() * 100) + tile.thread_rank();
    results[3] = tile.any(value % 8 == 0) + (2 * tile.all(value % 8 != 0));
}

TEST_CASE(block_tiles)
{
    Array<unsigned> values(96);
    Array<unsigned> results(4 * values.size());
    HostArray<unsigned> expected(results.size());
    fill_random(values);
    for (unsigned thread = 0; thread < values.size(); thread++) {
        unsigned *own = &expected[4 * thread];
        own[2] = (thread / 8 * 100) + (thread % 8);
        own[3] = 2;
        for (unsigned rank = 0; rank < 8; rank++) {
            unsigned value = values[(thread / 8 * 8) + rank];
            own[0] += value;
            own[1] |= (value & 1) << rank;
            own[3] = value % 8 == 0 ? 1 : own[3];
        }
    }
    use_tiles<<<1, dim3(32, 3)>>>(values.upload(), results.device());
    expect_equal("results", results, expected);
}

__managed__ int managed_counts[2] = {40, 0};

__global__ void count_in_managed()
{
    atomicAdd_system(&managed_counts[0], managed_counts[1]);
}

TEST_CASE(managed_variable)
{
    const int expected[2] = {40 + (10 * 3), 3};
    managed_counts[1] = 3;
    count_in_managed<<<1, 10>>>();
    CHECK(hipGetLastError());
    CHECK(hipDeviceSynchronize());
    harness_expect_equal("counts", managed_counts, expected, 2, sizeof(int));
}
