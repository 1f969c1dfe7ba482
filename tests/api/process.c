/* What outlasts a mistake: stale handles, faults on the GPU, fork, and exit with work in flight. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels.h"
#include "suite.h"

/* AMD's runtime and CUDA's driver give the second code for a stream that is gone. */
#define STALE(call) FAILS_EITHER_AS(#call, call, hipErrorInvalidHandle, hipErrorContextIsDestroyed)

static void never_called(hipStream_t stream, hipError_t status, void *data)
{
    (void)stream;
    (void)status;
    CHECK(data != NULL);
}

static void check_stream_is_refused(hipStream_t stream)
{
    uint32_t *word = device_buffer(2 * sizeof(uint32_t));
    hipEvent_t event = new_event(hipEventDefault);
    unsigned flags = 0;
    STALE(hipStreamQuery(stream));
    STALE(hipStreamSynchronize(stream));
    STALE(hipStreamGetFlags(stream, &flags));
    STALE(hipStreamWaitEvent(stream, event, 0));
    STALE(hipStreamAddCallback(stream, never_called, NULL, 0));
    STALE(hipEventRecord(event, stream));
    STALE(hipMemsetAsync(word, 1, sizeof(uint32_t), stream));
    STALE(hipMemcpyAsync(word, word + 1, sizeof(uint32_t), hipMemcpyDeviceToDevice, stream));
    STALE(launch_fill(stream, word, 1, 1));
    STALE(hipStreamDestroy(stream));
    CHECK_EQUAL(device_word(word), 0);
}

CASE(stale_and_made_up_streams_are_refused,
     "hipStreamQuery hipStreamSynchronize hipStreamGetFlags hipStreamWaitEvent hipStreamAddCallback hipStreamDestroy",
     LIBHIP_ONLY)
{
    hipStream_t stream = NULL;
    OK(hipStreamCreate(&stream));
    OK(hipStreamDestroy(stream));
    new_stream(hipStreamDefault); /* may take the place of the old one */
    check_stream_is_refused(stream);
    check_stream_is_refused((hipStream_t)0x1230);
    check_stream_is_refused(pattern_buffer(4096, 1));
    check_stream_is_refused((hipStream_t)new_event(hipEventDefault));
}

static void check_event_is_refused(hipEvent_t event)
{
    float milliseconds = 0;
    STALE(hipEventRecord(event, NULL));
    STALE(hipEventQuery(event));
    STALE(hipEventSynchronize(event));
    STALE(hipEventElapsedTime(&milliseconds, event, event));
    STALE(hipStreamWaitEvent(NULL, event, 0));
    STALE(hipEventDestroy(event));
}

CASE(stale_and_made_up_events_are_refused,
     "hipEventRecord hipEventQuery hipEventSynchronize hipEventElapsedTime hipEventDestroy", LIBHIP_ONLY)
{
    hipEvent_t event = NULL;
    OK(hipEventCreate(&event));
    OK(hipEventRecord(event, NULL));
    OK(hipEventDestroy(event));
    new_event(hipEventDefault);
    check_event_is_refused(event);
    check_event_is_refused((hipEvent_t)0x1230);
    check_event_is_refused(pattern_buffer(4096, 1));
    check_event_is_refused((hipEvent_t)new_stream(hipStreamDefault));
}

static void check_fault_sticks(hipError_t fault)
{
    void *memory = NULL;
    FAILS(hipDeviceSynchronize(), fault);
    FAILS(hipGetLastError(), fault);
    FAILS(hipStreamQuery(NULL), fault);
    FAILS(hipCtxSynchronize(), fault);
    FAILS(hipMalloc(&memory, 64), fault);
}

CASE(bad_address_is_a_sticky_error, "hipDeviceSynchronize hipCtxSynchronize hipStreamSynchronize hipEventSynchronize",
     ALONE)
{
    hipStream_t stream = new_stream(hipStreamDefault);
    hipEvent_t event = new_event(hipEventDefault);
    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, (uint32_t *)0x7e5000, 1, 1));
    OK(hipEventRecord(event, stream));
    gate_open(gate);
    FAILS(hipEventSynchronize(event), hipErrorIllegalAddress);
    FAILS(hipStreamSynchronize(stream), hipErrorIllegalAddress);
    check_fault_sticks(hipErrorIllegalAddress);
    CHECK_MESSAGE("0x7e5000");
}

CASE(trap_is_a_sticky_error, "hipDeviceSynchronize", ALONE)
{
    FAILS_EITHER(launch_trap(NULL), hipSuccess, hipErrorLaunchFailure);
    check_fault_sticks(hipErrorLaunchFailure);
}

static int exit_status_of(pid_t child)
{
    int status = -1;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static bool kernel_runs(void)
{
    uint32_t *word = NULL;
    return hipHostMalloc((void **)&word, sizeof(*word), hipHostMallocDefault) == hipSuccess &&
           launch_fill(NULL, word, 19, 1) == hipSuccess && hipDeviceSynchronize() == hipSuccess && *word == 19;
}

CASE(fork_before_the_first_call_leaves_both_usable, "hipLaunchKernel", ALONE)
{
    pid_t child = fork();
    if (child == 0)
        _exit(!kernel_runs());
    CHECK(kernel_runs());
    CHECK_EQUAL(exit_status_of(child), 0);
}

CASE(fork_after_the_first_call_gives_the_child_errors, "hipLaunchKernel", LIBHIP_ONLY)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    OK(launch_fill(NULL, word, 1, 1));
    pid_t child = fork();
    if (child == 0)
        _exit(launch_fill(NULL, word, 2, 1) == hipSuccess || hipDeviceSynchronize() == hipSuccess);
    CHECK_EQUAL(exit_status_of(child), 0);
    CHECK_MESSAGE("fork");
    CHECK_EQUAL(device_word(word), 1);
}

CHILD(leave_work_behind)
{
    uint32_t *words = device_buffer(256 * sizeof(uint32_t));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    for (uint32_t i = 0; i < 100; i++)
        OK(launch_step(i % 2 ? stream : NULL, words + i % 2 * 128, words + 64, i, 64));
    OK(hipEventRecord(new_event(hipEventDefault), stream));
}

CASE(exit_with_work_in_flight_is_clean, "hipLaunchKernel", ANYWHERE)
{
    child_finish(child_start("leave_work_behind", NULL));
}
