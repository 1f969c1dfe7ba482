#include <inttypes.h>
#include <string.h>

#include "hip_rows.h"

enum {
    IDLE_STREAMS = 1000
};

hipStream_t stream;
const void *count_kernel;
struct count_arguments count_arguments = {
    .step = 1,
    .pointers = {&count_arguments.counter, &count_arguments.step, &count_arguments.index},
};

void fail_hip(hipError_t error, const char *call)
{
    if (error == hipErrorNotSupported)
        bench_not_supported(strndup(call, strcspn(call, "(")));
    bench_fail("%s gave %s", call, hipGetErrorName(error));
}

void drain_device(void)
{
    CHECK(hipDeviceSynchronize());
}

static void expect_count(uint64_t launches)
{
    if (*count_arguments.counter != launches)
        bench_fail("the GPU ran %u of %" PRIu64 " kernels", *count_arguments.counter, launches);
    *count_arguments.counter = 0;
}

void verify_launches(uint64_t launches)
{
    drain_device();
    expect_count(launches);
}

void add_idle_streams(void)
{
    for (int i = 1; i < IDLE_STREAMS; i++) {
        hipStream_t idle;
        CHECK(hipStreamCreate(&idle));
        launch_on(idle);
        CHECK(hipStreamSynchronize(idle));
    }
    verify_launches(IDLE_STREAMS - 1);
}

static const char *start(void)
{
    static hipDeviceProp_t properties;
    int devices = 0;
    platform_start();
    if (hipGetDeviceCount(&devices) != hipSuccess || !devices)
        bench_fail("there is no GPU; hip-info says why, and \"hip-run hip-bench\" uses the virtual one");

    count_kernel = platform_count_launch();
    CHECK(hipHostMalloc((void **)&count_arguments.counter, sizeof(unsigned), hipHostMallocDefault));
    *count_arguments.counter = 0;
    CHECK(hipStreamCreate(&stream));
    launch_on(stream);
    CHECK(hipStreamSynchronize(stream));
    expect_count(1);
    CHECK(platform_properties(&properties));
    return properties.name[0] ? properties.name : "unnamed";
}

static const struct bench_work *const tables[] = {
    launch_rows,
    memory_rows,
    graph_rows,
    figure_rows,
#ifdef BENCH_HAS_PROGRAM
    program_launch_rows,
    program_graph_rows,
#endif
    NULL,
};

__attribute__((visibility("default"))) const struct bench_module bench_module = {start, tables};
