// Runs one instruction on random words in every lane of a wave, against what the host expects of each lane.
#pragma once

#include "../../kernels/fixture.hpp"

struct Lanes {
    unsigned a[64], b[64], c[64];
};

inline int wave_size()
{
    int size = 0;
    CHECK(hipDeviceGetAttribute(&size, hipDeviceAttributeWarpSize, 0));
    return size;
}

template <class Expect> void check_lanes(void (*kernel)(const Lanes *, unsigned *), Expect expect)
{
    int count = wave_size();
    Array<Lanes> inputs(1);
    Array<unsigned> results(count);
    HostArray<unsigned> expected(count);

    for (int lane = 0; lane < 64; lane++) {
        inputs[0].a[lane] = harness_random();
        inputs[0].b[lane] = harness_random();
        inputs[0].c[lane] = harness_random();
    }
    for (int lane = 0; lane < count; lane++)
        expected[lane] = expect(inputs[0], lane);
    kernel<<<1, count>>>(inputs.upload(), results.device());
    expect_equal("lanes", results, expected);
}

// `statement` sees a lane's a, b and c, and leaves its result in c.
#define LANE_CASE(name, statement, expectation)                                                                        \
    __global__ void kernel_##name(const Lanes *in, unsigned *out)                                                      \
    {                                                                                                                  \
        [[maybe_unused]] unsigned a = in->a[threadIdx.x], b = in->b[threadIdx.x], c = in->c[threadIdx.x];              \
        statement;                                                                                                     \
        out[threadIdx.x] = c;                                                                                          \
    }                                                                                                                  \
    TEST_CASE(name)                                                                                                    \
    {                                                                                                                  \
        check_lanes(kernel_##name, [](const Lanes &in, int lane) -> unsigned { return expectation; });                 \
    }

// The names of cases that only one target has begin with its own.
#if defined(__gfx90a__)
#define ON_gfx90a(...) __VA_ARGS__
#else
#define ON_gfx90a(...)
#endif
#if defined(__gfx1030__)
#define ON_gfx1030(...) __VA_ARGS__
#else
#define ON_gfx1030(...)
#endif
#define ON_both(...) ON_gfx90a(__VA_ARGS__) ON_gfx1030(__VA_ARGS__)

// In `text`, %0 is c and the result, %1 is a and %2 is b.
#define INSTRUCTION(target, name, text, expectation)                                                                   \
    LANE_CASE(target##_##name, ON_##target(asm volatile("s_nop 4\n" text : "+v"(c) : "v"(a), "v"(b))), expectation)
