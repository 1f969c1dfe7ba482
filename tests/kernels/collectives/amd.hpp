// What CUDA lacks: the lane functions of AMD's GPUs, the atomics that name their method, and groups of several grids.
#pragma once

#include "groups.hpp"

#include <hip/hip_fp16.h>

__global__ void use_amd_lanes(const unsigned *values, unsigned long long *out)
{
    unsigned value = values[threadIdx.x];
    out += 7 * threadIdx.x;
    *out++ = __lanemask_lt();
    *out++ = __lanemask_gt();
    *out++ = __hip_ds_permute(static_cast<int>(4 * (__lane_id() ^ 3)), value);
    *out++ = __match_any(static_cast<double>(value % 5));
    *out++ = static_cast<unsigned long long>(__reduce_add_sync(~0ULL, static_cast<double>(value)));
    *out++ = static_cast<unsigned>(__reduce_max_sync(~0ULL, __half(value % 1000)));
    *out++ = __smid() == __shfl(__smid(), 0);
}

TEST_CASE(amd_lane_functions)
{
    check_lanes(use_amd_lanes, 7, [](Lane lane, unsigned long long *out) {
        out[0] = lane.where([&](unsigned other) { return other < lane.thread; });
        out[1] = lane.where([&](unsigned other) { return other > lane.thread; });
        out[2] = lane.values[lane.thread ^ 3];
        out[3] = lane.where([&](unsigned other) {
            out[4] += lane.values[other];
            out[5] = lane.values[other] % 1000 > out[5] ? lane.values[other] % 1000 : out[5];
            return lane.values[other] % 5 == lane.values[lane.thread] % 5;
        });
        out[6] = 1;
    });
}

template <class Real> __global__ void use_named_atomics(Real *sums)
{
    __shared__ Real shared;
    Real value = threadIdx.x;
    shared = 0;
    __syncthreads();
    unsafeAtomicAdd(&shared, value);
    unsafeAtomicAdd(&sums[0], value);
    safeAtomicAdd(&sums[1], value);
    unsafeAtomicMin(&sums[2], -value);
    safeAtomicMin(&sums[3], -value);
    unsafeAtomicMax(&sums[4], value);
    safeAtomicMax(&sums[5], value);
    unsafeAtomicAdd(reinterpret_cast<__half2 *>(&sums[7]), __half2(0, 1));
    __syncthreads();
    sums[6] = shared;
}

template <class Real> void check_named_atomics()
{
    Real expected[8] = {4950, 4950, -99, -99, 99, 99, 4950};
    const unsigned hundred_in_high_half = 0x56400000;
    memcpy(&expected[7], &hundred_in_high_half, sizeof(unsigned));
    Array<Real> sums(8);
    use_named_atomics<<<1, 100>>>(sums.upload());
    sums.download();
    harness_expect_equal("sums", sums.data(), expected, 8, sizeof(Real));
}

TEST_CASE(safe_and_unsafe_atomics)
{
    check_named_atomics<float>();
    check_named_atomics<double>();
}

// Each round reads what a thread of another grid wrote in the round before.
__global__ void rotate_through_grids(unsigned *values)
{
    groups::multi_grid_group all = groups::this_multi_grid();
    for (int round = 0; round < 3; round++) {
        unsigned value = values[(all.thread_rank() + 141) % all.size()];
        all.sync();
        values[all.thread_rank()] = value + all.num_grids();
        groups::thread_group(all).sync();
    }
}

TEST_CASE(multi_grid_sync)
{
    int count = 0;
    CHECK(hipGetDeviceCount(&count));
    count = count < 2 ? count : 2;
    // The grids need not have the same shape: the first has 140 threads, and the second 150.
    unsigned threads = count == 2 ? 290 : 140, *values = nullptr;
    CHECK(hipHostMalloc(&values, threads * sizeof(unsigned), hipHostMallocPortable | hipHostMallocCoherent));
    HostArray<unsigned> expected(threads);
    for (unsigned i = 0; i < threads; i++) {
        values[i] = i;
        expected[i] = ((i + (3 * 141)) % threads) + (3 * count);
    }
    void *arguments[] = {&values};
    hipLaunchParams launches[2];
    for (int device = count - 1; device >= 0; device--) {
        CHECK(hipSetDevice(device));
        launches[device] = {reinterpret_cast<void *>(rotate_through_grids),
                            dim3(2 + device),
                            dim3(device ? 50 : 70),
                            arguments,
                            0,
                            nullptr};
        CHECK(hipStreamCreate(&launches[device].stream));
    }
    CHECK(hipLaunchCooperativeKernelMultiDevice(launches, count, 0));
    for (int device = 0; device < count; device++) {
        CHECK(hipStreamSynchronize(launches[device].stream));
        CHECK(hipStreamDestroy(launches[device].stream));
    }
    harness_expect_equal("values", values, expected.data(), threads, sizeof(unsigned));
    CHECK(hipHostFree(values));
}
