/* The rows about devices, launches, streams and events. */
#include "hip_rows.h"

static int device = -1;
static hipDeviceProp_t properties;
static hipFunction_t function;
static hipEvent_t event;
static hipStream_t other_stream;

static void get_device(void)
{
    CHECK(hipGetDevice(&device));
}

static void verify_device(uint64_t calls)
{
    (void)calls;
    if (device != 0)
        bench_fail("hipGetDevice gave %d", device);
}

static void spoil_properties(void)
{
    properties.name[0] = '\1';
}

static void get_properties(void)
{
    CHECK(platform_properties(&properties));
}

static void verify_properties(uint64_t calls)
{
    (void)calls;
    if (properties.name[0] == '\1')
        bench_fail("hipGetDeviceProperties wrote nothing");
}

static void launch(void)
{
    launch_on(stream);
}

static void launch_null(void)
{
    launch_on(NULL);
}

static void launch_per_thread(void)
{
    launch_on(hipStreamPerThread);
}

static void load_function(void)
{
    hipModule_t module;
    CHECK(hipModuleLoadData(&module, platform_image()));
    CHECK(hipModuleGetFunction(&function, module, "count_launch"));
}

static void module_launch(void)
{
    CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, count_arguments.pointers, NULL));
}

static void module_launch_packed(void)
{
    static size_t size = offsetof(struct count_arguments, pointers);
    static void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &count_arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                            HIP_LAUNCH_PARAM_END};
    CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, extra));
}

static void synchronize(void)
{
    CHECK(hipStreamSynchronize(stream));
}

static void launch_and_synchronize(void)
{
    launch_on(stream);
    synchronize();
}

static void make_event(void)
{
    CHECK(hipEventCreate(&event));
    CHECK(hipStreamCreate(&other_stream));
}

static void record(void)
{
    CHECK(hipEventRecord(event, stream));
}

static void wait_on_other_stream(void)
{
    CHECK(hipStreamWaitEvent(other_stream, event, 0));
}

static void launch_record_wait(void)
{
    launch_on(stream);
    record();
    wait_on_other_stream();
}

/* The count is not atomic, so it comes out right only if the other stream's kernel ran after all that it waited for. */
static void verify_waits(uint64_t calls)
{
    launch_record_wait();
    launch_on(other_stream);
    verify_launches(calls + 2);
}

static void finish_event(void)
{
    make_event();
    launch_on(stream);
    record();
    CHECK(hipEventSynchronize(event));
}

static void verify_event(uint64_t calls)
{
    (void)calls;
    float milliseconds = 0;
    CHECK(hipEventQuery(event));
    CHECK(hipEventElapsedTime(&milliseconds, event, event)); /* an error unless it was recorded */
}

static void create_and_destroy(void)
{
    hipStream_t created = NULL;
    CHECK(hipStreamCreate(&created));
    CHECK(hipStreamDestroy(created));
}

const struct bench_work launch_rows[] = {
    {"get-device", .call = get_device, .verify = verify_device},
    {"properties", spoil_properties, get_properties, .verify = verify_properties},
    {"launch", .call = launch, drain_device, verify_launches},
    {"launch-null", .call = launch_null, drain_device, verify_launches},
    {"launch-null-1000", add_idle_streams, launch_null, drain_device, .verify = verify_launches},
    {"launch-per-thread", .call = launch_per_thread, drain_device, verify_launches},
    {"module-launch", load_function, module_launch, drain_device, .verify = verify_launches},
    {"module-launch-packed", load_function, module_launch_packed, drain_device, .verify = verify_launches},
    {"launch-sync", .call = launch_and_synchronize, .verify = verify_launches},
    {"idle-sync", .call = synchronize},
    {"event-record", make_event, record, drain_device, .verify = verify_event},
    {"record-wait", make_event, launch_record_wait, drain_device, .verify = verify_waits},
    {"wait-finished", finish_event, wait_on_other_stream, drain_device, .verify = verify_event},
    {"stream-create", .call = create_and_destroy},
    {"device-sync", .call = drain_device},
    {"device-sync-1000", add_idle_streams, .call = drain_device},
    {0},
};
