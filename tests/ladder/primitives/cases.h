/* What the three programs share. Each case compares the GPU's values with those of the C++ library on the CPU. */
#pragma once

#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

inline int failures;

inline void must(hipError_t error)
{
    if (error != hipSuccess) {
        std::printf("%s\n", hipGetErrorName(error));
        std::exit(1);
    }
}

inline void report(const char *name, bool is_right)
{
    must(hipGetLastError());
    std::printf("%s: %s\n", name, is_right ? "OK" : "WRONG");
    failures += !is_right;
}

/* Whole numbers from -125 to 125, which every type here holds exactly, in no order and with many repeats. */
template <class T> std::vector<T> sample(size_t count)
{
    std::vector<T> values;
    for (size_t i = 0; i < count; i++)
        values.push_back(T(float(int((i * i + 7919 * i) % 251) - 125)));
    return values;
}

template <class T> struct Buffer {
    T *data = nullptr;

    explicit Buffer(const std::vector<T> &values)
    {
        must(hipMalloc(&data, values.size() * sizeof(T)));
        must(hipMemcpy(data, values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice));
    }
    explicit Buffer(size_t count) : Buffer(std::vector<T>(count))
    {
    }
    Buffer(const Buffer &) = delete;
    ~Buffer()
    {
        must(hipFree(data));
    }

    bool starts_with(const std::vector<T> &expected) const
    {
        std::vector<T> values(expected.size());
        must(hipMemcpy(values.data(), data, values.size() * sizeof(T), hipMemcpyDeviceToHost));
        return values == expected;
    }
};

/* An algorithm of a whole device is called twice: for the size of its temporary storage, and then to run. */
template <class Algorithm> void run(Algorithm algorithm)
{
    size_t bytes = 0;
    must(algorithm(nullptr, bytes));
    Buffer<char> room(bytes);
    must(algorithm(room.data, bytes));
    must(hipDeviceSynchronize());
}
