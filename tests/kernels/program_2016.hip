// A program in the spellings of 2016, which must compile unchanged and run.
#include <algorithm>

#if defined(__NVCC__)
#define __HIP_PLATFORM_NVCC__ 1
#include <hip/nvcc_detail/hip_runtime_api.h>
#else
#define __HIP_PLATFORM_HCC__ 1
#include <hip/hcc_detail/hip_runtime.h>
#endif

#include <hip/hip_runtime.h>

#include "fixture.hpp"

template <typename T> __global__ void square(hipLaunchParm, T *squares, const T *values, size_t count)
{
    for (size_t i = (hipBlockIdx_x * hipBlockDim_x) + hipThreadIdx_x; i < count; i += hipBlockDim_x * hipGridDim_x)
        squares[i] = values[i] * values[i];
}

template <typename T, int Addend> __global__ void add_constant(hipLaunchParm, T *values)
{
    values[hipThreadIdx_x] += Addend;
}

__global__ void reverse(hipLaunchParm, int *values, const int *unused)
{
    HIP_DYNAMIC_SHARED(int, staged)
    staged[hipThreadIdx_x] = values[hipThreadIdx_x];
    __syncthreads();
    values[hipThreadIdx_x] = unused ? 0 : staged[hipBlockDim_x - 1 - hipThreadIdx_x];
}

__device__ int visits[2];

__global__ void visit(hipLaunchParm)
{
    atomicAdd(&visits[0], hipThreadIdx_y + hipThreadIdx_z + hipBlockIdx_y + hipBlockIdx_z);
    atomicMax(&visits[1], (hipBlockDim_y * 1000) + (hipBlockDim_z * 100) + (hipGridDim_y * 10) + hipGridDim_z);
}

TEST_CASE(launch_2016)
{
    const int count = 50;
    Array<int> values(count);
    Array<int> squares(count);
    HostArray<int> expected(count);
    for (int i = 0; i < count; i++) {
        values[i] = i;
        expected[count - 1 - i] = (i * i) + 7;
    }
    hipLaunchKernel(square, dim3(2), dim3(16), 0, 0, squares.device(), values.upload(), count);
    hipLaunchKernel(HIP_KERNEL_NAME(square), 2, 16, 0, 0, squares.device(), values.device(), count);
    hipLaunchKernel(HIP_KERNEL_NAME(add_constant<int, 7>), dim3(1), dim3(count), 0, 0, squares.device());
    hipLaunchKernel(HIP_KERNEL_NAME(reverse), dim3(1), dim3(count), count * sizeof(int), 0, squares.device(), NULL);
    expect_equal("squares", squares, expected);
}

TEST_CASE(indices_2016)
{
    int actual[2] = {0, 0};
    const int expected[2] = {60 * (1 + 2 + 3 + 4), 2345};
    hipLaunchKernel(visit, dim3(1, 4, 5), dim3(1, 2, 3), 0, 0);
    CHECK(hipGetLastError());
    CHECK(hipMemcpyFromSymbol(actual, HIP_SYMBOL(visits), sizeof(actual)));
    harness_expect_equal("visits", actual, expected, 2, sizeof(int));
}

template <class T, int Factor> __global__ void scale(T *value, T extra)
{
    *value = (*value * Factor) + extra;
}

/* Here hipLaunchKernel is a macro, since the source names hipLaunchParm. */
TEST_CASE(todays_launches_beside_2016)
{
    Array<double> value(1);
    HostArray<double> expected(1);
    value[0] = 1;
    expected[0] = (1 * 10) + 0.5;

    double *address = value.upload();
    double half = 0.5;
    void *arguments[] = {static_cast<void *>(&address), &half};
    CHECK(::hipLaunchKernel(reinterpret_cast<const void *>(scale<double, 10>), 1, 1, arguments));
    expect_equal("value", value, expected);
}
