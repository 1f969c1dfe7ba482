// What the cases share: arrays that live on both the host and the GPU, and comparisons.
#ifndef TESTS_KERNELS_FIXTURE_HPP
#define TESTS_KERNELS_FIXTURE_HPP

#include "compare.h"

#include <hip/hip_runtime.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) check_call(call, #call)

inline void check_call(hipError_t error, const char *call)
{
    if (error != hipSuccess)
        harness_call_failed(call, hipGetErrorName(error));
}

// A zeroed array on the host. std::vector would double the time that these files take to compile.
template <class T> class HostArray
{
  public:
    explicit HostArray(size_t count) : count_(count), elements_(static_cast<T *>(calloc(count, sizeof(T))))
    {
        if (!elements_)
            harness_call_failed("calloc", "out of memory");
    }
    HostArray(const HostArray &) = delete;
    HostArray &operator=(const HostArray &) = delete;
    ~HostArray()
    {
        free(elements_);
    }
    T &operator[](size_t index) const
    {
        return elements_[index];
    }
    T *data() const
    {
        return elements_;
    }
    size_t size() const
    {
        return count_;
    }

  private:
    size_t count_;
    T *elements_;
};

// An array with a copy on the device. References are computed from the host's copy of the inputs, never from what a
// GPU hands back: one that runs nothing would agree with itself.
template <class T> class Array : public HostArray<T>
{
  public:
    explicit Array(size_t count) : HostArray<T>(count)
    {
        CHECK(hipMalloc(reinterpret_cast<void **>(&device_), count * sizeof(T)));
    }
    ~Array()
    {
        CHECK(hipFree(device_));
    }
    T *device() const
    {
        return device_;
    }
    T *upload()
    {
        CHECK(hipMemcpy(device_, this->data(), this->size() * sizeof(T), hipMemcpyHostToDevice));
        return device_;
    }
    void download()
    {
        CHECK(hipGetLastError());
        memset(static_cast<void *>(this->data()), 0xa5, this->size() * sizeof(T));
        CHECK(hipMemcpy(this->data(), device_, this->size() * sizeof(T), hipMemcpyDeviceToHost));
    }

  private:
    T *device_ = nullptr;
};

template <class T> void fill_random(HostArray<T> &array)
{
    for (size_t i = 0; i < array.size(); i++)
        array[i] = static_cast<T>(harness_random());
}

inline double random_between(double low, double high)
{
    return low + ((high - low) * ldexp(static_cast<double>(harness_random() >> 11), -53));
}

template <class T> void fill_between(HostArray<T> &array, double low, double high)
{
    for (size_t i = 0; i < array.size(); i++)
        array[i] = static_cast<T>(random_between(low, high));
}

template <class T> void expect_equal(const char *what, Array<T> &actual, const HostArray<T> &expected)
{
    actual.download();
    harness_expect_equal(what, actual.data(), expected.data(), expected.size(), sizeof(T));
}

template <class T>
void expect_close(const char *what, Array<T> &actual, const HostArray<double> &expected, double tolerance)
{
    actual.download();
    HostArray<double> widened(expected.size());
    for (size_t i = 0; i < expected.size(); i++)
        widened[i] = actual[i];
    harness_expect_close(what, widened.data(), expected.data(), expected.size(), tolerance, 1);
}

inline unsigned blocks_for(unsigned count, unsigned block_size)
{
    return (count + block_size - 1) / block_size;
}

__device__ inline unsigned global_index()
{
    return (blockIdx.x * blockDim.x) + threadIdx.x;
}

// A function compiled for both sides: Function::apply(input, results) writes Function::result_count values.
template <class Function, class Input, class Result>
__global__ void apply_to_each(const Input *inputs, Result *results, unsigned count)
{
    size_t i = global_index();
    if (i < count)
        Function::apply(inputs[i], results + (i * Function::result_count));
}

template <class Function, class Result, class Input> void expect_same_as_cpu(Array<Input> &inputs)
{
    unsigned count = inputs.size();
    Array<Result> results(inputs.size() * Function::result_count);
    HostArray<Result> expected(results.size());
    for (size_t i = 0; i < count; i++)
        Function::apply(inputs[i], &expected[i * Function::result_count]);
    apply_to_each<Function><<<blocks_for(count, 64), 64>>>(inputs.upload(), results.device(), count);
    expect_equal("results", results, expected);
}

#endif
