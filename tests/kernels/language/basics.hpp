// Launches, vector types, the feature macros, fences and the rest of the small things.
#pragma once

#include "../fixture.hpp"

template <class T, int Factor> __global__ void __launch_bounds__(64, 1) add_scaled(T *values, T addend)
{
    values[global_index()] += Factor * addend;
}

__global__ void add_dimensions(int *values)
{
    dim3 grid = gridDim;
    uint3 thread = threadIdx;
    values[thread.x] += static_cast<int>(grid.x + grid.y + grid.z);
}

TEST_CASE(launch_forms)
{
    Array<int> values(4);
    HostArray<int> expected(4);
    int *pointer = values.upload();
    int addend = 1;
    void *arguments[] = {&pointer, &addend};
    const void *by_address = reinterpret_cast<const void *>(add_scaled<int, 1000>);
    hipStream_t stream = nullptr;
    CHECK(hipStreamCreate(&stream));

    add_scaled<int, 1><<<2, 2, 0, stream>>>(pointer, 1);
    hipLaunchKernelGGL(HIP_KERNEL_NAME(add_scaled<int, 10>), 1, dim3(4), 0, stream, pointer, 1);
    hipLaunchKernelGGL((add_scaled<int, 100>), 4, 1, 0, stream, pointer, 1);
#ifdef __NVCC__
    CHECK(hipLaunchKernel(by_address, dim3(1, 1, 1), dim3(4, 1, 1), arguments, 0, stream));
#else
    CHECK(hipLaunchKernel(by_address, dim3{1, 1, 1}, dim3{4, 1, 1}, arguments, 0, stream));
#endif
    CHECK(::hipLaunchKernel((const void *)&add_scaled<int, 10000>, 1, 4, arguments, 0, stream));
    CHECK(hipLaunchKernel(reinterpret_cast<const void *>(add_dimensions), 1, 4, arguments, 0, stream));
    CHECK(hipStreamSynchronize(stream));
    CHECK(hipStreamDestroy(stream));
    for (int i = 0; i < 4; i++)
        expected[i] = 11111 + 3;
    expect_equal("values", values, expected);
}

static_assert(sizeof(char3) == 3 && alignof(char4) == 4 && alignof(short2) == 4 && alignof(int2) == 8, "");
static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(float4) == 16 && alignof(double2) == 16, "");

__global__ void use_vectors(uchar4 bytes, double2 reals, longlong3 longs, int4 *result)
{
    *result = make_int4(bytes.x + bytes.w, static_cast<int>(reals.x / reals.y), longs.z >> 32, bytes.y);
}

TEST_CASE(vector_types)
{
    Array<int4> result(1);
    HostArray<int4> expected(1);
    expected[0] = make_int4(204, 6, 7, 3);
    use_vectors<<<1, 1>>>(make_uchar4(200, 3, 0, 4), make_double2(3, 0.5), make_longlong3(0, 0, 7LL << 32),
                          result.device());
    expect_equal("result", result, expected);
}

#ifdef __HIP_PLATFORM_AMD__
__global__ void use_vector_operators(int3 given, int3 *result)
{
    int3 vector = given;
    vector += 2 * make_int3(1, 2, 3);
    *result = (-vector / 2) + (vector == given) + ((vector != given) << (~vector & 1));
}

TEST_CASE(amd_vector_operators)
{
    Array<int3> result(1);
    HostArray<int3> expected(1);
    expected[0] = make_int3(-101, -3, -5);
    use_vector_operators<<<1, 1>>>(make_int3(204, 6, 7), result.device());
    expect_equal("result", result, expected);
}
#endif

#if __HIP_ARCH_HAS_DOUBLES__ != defined(__HIP_DEVICE_COMPILE__)
#error "The feature macros must be set in device code only"
#endif

__global__ void read_features(int *features)
{
    const int values[] = {
        __HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__,
        __HIP_ARCH_HAS_GLOBAL_FLOAT_ATOMIC_EXCH__,
        __HIP_ARCH_HAS_SHARED_INT32_ATOMICS__,
        __HIP_ARCH_HAS_SHARED_FLOAT_ATOMIC_EXCH__,
        __HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__,
        __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__,
        __HIP_ARCH_HAS_SHARED_INT64_ATOMICS__,
        __HIP_ARCH_HAS_DOUBLES__,
        __HIP_ARCH_HAS_WARP_VOTE__,
        __HIP_ARCH_HAS_WARP_BALLOT__,
        __HIP_ARCH_HAS_WARP_SHUFFLE__,
        __HIP_ARCH_HAS_WARP_FUNNEL_SHIFT__,
        __HIP_ARCH_HAS_THREAD_FENCE_SYSTEM__,
        __HIP_ARCH_HAS_SYNC_THREAD_EXT__,
        __HIP_ARCH_HAS_3DGRID__,
    };
    memcpy(features, values, sizeof(values));
}

TEST_CASE(feature_macros)
{
    Array<int> features(15);
    HostArray<int> expected(features.size());
    for (size_t i = 0; i < features.size(); i++)
        expected[i] = 1;
    read_features<<<1, 1>>>(features.device());
    expect_equal("features", features, expected);
}

// The block that finishes last adds up what the others wrote, which only the fences make visible to it.
__global__ void sum_in_last_block(volatile unsigned *partial, unsigned *finished, unsigned *total)
{
    partial[blockIdx.x] = (blockIdx.x + 1) * (blockIdx.x + 1);
    if (blockIdx.x % 2 != 0)
        __threadfence();
    else
        __threadfence_system();
    if (atomicInc(finished, gridDim.x) != gridDim.x - 1)
        return;
    __threadfence();
    for (unsigned i = 0; i < gridDim.x; i++)
        *total += partial[i];
    __threadfence_block();
}

TEST_CASE(fences)
{
    Array<unsigned> partial(20);
    Array<unsigned> finished(1);
    Array<unsigned> total(1);
    HostArray<unsigned> expected(1);
    expected[0] = 20 * 21 * 41 / 6;
    sum_in_last_block<<<20, 1>>>(partial.upload(), finished.upload(), total.upload());
    expect_equal("total", total, expected);
}

__global__ void copy_and_fill(const char *source, char *destination, size_t size)
{
    memset(destination, '-', size + 4);
    memcpy(destination + 1, source, size);
    destination[0] = __ldg(source + size - 1);
}

TEST_CASE(memcpy_memset)
{
    Array<char> source(7);
    Array<char> destination(12);
    HostArray<char> expected(12);
    memcpy(source.data(), "kernel", 7);
    memcpy(expected.data(), "lkernel---", 11);
    copy_and_fill<<<1, 1>>>(source.upload(), destination.upload(), 6);
    expect_equal("destination", destination, expected);
}

__global__ void watch_clocks(int *advanced)
{
    long long cycles = clock64();
    long long ticks = wall_clock64();
    for (int i = 0; i < 1000000 && !(advanced[0] && advanced[1]); i++) {
        advanced[0] |= clock64() != cycles;
        advanced[1] |= wall_clock64() > ticks;
    }
}

TEST_CASE(clocks)
{
    Array<int> advanced(2);
    HostArray<int> expected(2);
    expected[0] = expected[1] = 1;
    watch_clocks<<<1, 1>>>(advanced.upload());
    expect_equal("advanced", advanced, expected);
}

// The register that counts cycles on gfx11 has 20 bits. A wait for more cycles than that must end too.
__global__ void wait_for_cycles(int *ended)
{
    long long start = clock64();
    long long now = start;
    for (long long before = now; now >= before && now - start < 1 << 21; now = clock64())
        before = now;
    *ended = now - start >= 1 << 21;
}

TEST_CASE(clock_does_not_wrap)
{
    Array<int> ended(1);
    HostArray<int> expected(1);
    expected[0] = 1;
    wait_for_cycles<<<1, 1>>>(ended.upload());
    expect_equal("ended", ended, expected);
}
