// One lane sets a variable and a shuffle hands it to the others. Only that lane may run the branch that sets it.
#pragma once

#include "../fixture.hpp"

#include <hip/hip_bf16.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>

// Each gives lane 0's value to lane 1 at least.
#define BROADCASTS(X)                                                                                                  \
    X(int, __shfl(value, 0))                                                                                           \
    X(unsigned, __shfl_up(value, 1))                                                                                   \
    X(float, __shfl_xor(value, 1))                                                                                     \
    X(double, __shfl(__shfl_down(value, 0), 0))                                                                        \
    X(long long, __shfl_sync(everyone, value, 0))                                                                      \
    X(unsigned long, __shfl_up_sync(everyone, value, 1))                                                               \
    X(int, __shfl_xor_sync(everyone, value, 1))                                                                        \
    X(int, __shfl(__shfl_down_sync(everyone, value, 0), 0))                                                            \
    X(__half, __shfl_sync(everyone, value, 0))                                                                         \
    X(__hip_bfloat16, __shfl_sync(everyone, value, 0))                                                                 \
    X(int, tile.shfl(value, 0))                                                                                        \
    X(short, tile.shfl_up(value, 1))                                                                                   \
    X(double, tile.shfl_xor(value, 1))                                                                                 \
    X(int, tile.shfl(tile.shfl_down(value, 0), 0))                                                                     \
    X(int, active.shfl(value, 0))                                                                                      \
    X(float, active.shfl_up(value, 1))                                                                                 \
    X(int, active.shfl(active.shfl_down(value, 0), 0))                                                                 \
    AMD_BROADCASTS(X)
#ifdef __HIP_PLATFORM_AMD__
#define AMD_BROADCASTS(X)                                                                                              \
    X(unsigned, __hip_ds_bpermute(0, value))                                                                           \
    X(float, __hip_ds_swizzlef(value, 0))                                                                              \
    X(int, __hip_move_dpp(value, 0, 15, 15, false))                                                                    \
    X(int, __hip_readfirstlane(value))                                                                                 \
    X(int, __ballot(value) % 2 * 100)
#else
#define AMD_BROADCASTS(X)
#endif

// For each broadcast, a counter of the lanes that took the branch, and what lane 1 got.
__global__ void broadcast_unset(int *results)
{
    auto tile = cooperative_groups::tiled_partition<16>(cooperative_groups::this_thread_block());
    auto active = cooperative_groups::coalesced_threads();
    auto everyone = __activemask();
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#define X(T, call)                                                                                                     \
    {                                                                                                                  \
        T value;                                                                                                       \
        if (threadIdx.x == 0)                                                                                          \
            value = static_cast<T>(100 + atomicAdd(results, 1));                                                       \
        T received = call;                                                                                             \
        if (threadIdx.x == 1)                                                                                          \
            results[1] = static_cast<int>(received);                                                                   \
        results += 2;                                                                                                  \
        __syncwarp();                                                                                                  \
    }
    BROADCASTS(X)
#undef X
#pragma GCC diagnostic pop
}

TEST_CASE(broadcast_of_unset_variable)
{
#define X(T, call) #call,
    const char *const names[] = {BROADCASTS(X)};
#undef X
    const int expected[2] = {1, 100};
    Array<int> results(2 * (sizeof(names) / sizeof(names[0])));
    broadcast_unset<<<1, 32>>>(results.upload());
    results.download();
    for (size_t i = 0; i < results.size(); i += 2)
        harness_expect_equal(names[i / 2], &results[i], expected, 2, sizeof(int));
}
