/* What the rows of the HIP module share. They use public calls only, so they run on every runtime and platform. */
#pragma once

#include "bench.h"
#include "platform.h"

#define CHECK(call) check_hip(call, #call)

__attribute__((__noreturn__)) void fail_hip(hipError_t error, const char *call);

static inline void check_hip(hipError_t error, const char *call)
{
    if (__builtin_expect(error != hipSuccess, 0))
        fail_hip(error, call);
}

/* The arguments of count_launch, ready for a launch. */
struct count_arguments {
    unsigned *counter;
    unsigned step;
    uint64_t index;
    void *pointers[3];
};

/* The module's start sets these up. `stream` is idle and has run one kernel; the counter is zero. */
extern hipStream_t stream;
extern const void *count_kernel;
extern struct count_arguments count_arguments;

static inline void launch_on(hipStream_t target)
{
    const dim3 one = {1, 1, 1};
    CHECK(hipLaunchKernel(count_kernel, one, one, count_arguments.pointers, 0, target));
}

void drain_device(void);
/* Waits for the GPU, and fails unless count_launch has run exactly so often. Then it sets the counter to zero. */
void verify_launches(uint64_t launches);
/* Brings the process to 1,000 streams that have each run a kernel, and are idle. */
void add_idle_streams(void);

extern const struct bench_work launch_rows[], memory_rows[], graph_rows[], figure_rows[];
/* These register kernels as clang does, which only the AMD platform can. */
extern const struct bench_work program_launch_rows[], program_graph_rows[];
