/* What outlasts a mistake or an upset: stale handles, fork, signals, and exit with work in flight. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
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

CHILD(leave_work_that_never_ends)
{
    uint32_t *flag = NULL;
    OK(hipHostMalloc((void **)&flag, sizeof(*flag), hipHostMallocCoherent));
    *flag = 0;
    OK(launch_wait_for_flag(NULL, flag));
}

CASE(exit_with_work_that_never_ends_is_clean, "hipLaunchKernel", LIBHIP_ONLY | LARGE)
{
    CHECK(strstr(child_finish(child_start("leave_work_that_never_ends", NULL)), "still busy") != NULL);
}

static void *keep_calling(void *calls)
{
    while (kernel_runs())
        ++*(atomic_uint *)calls;
    abort();
}

CHILD(exit_under_busy_threads)
{
    static atomic_uint calls;
    pthread_t thread;
    for (int i = 0; i < 4; i++)
        REQUIRE(pthread_create(&thread, NULL, keep_calling, &calls) == 0);
    while (calls < 50)
        sched_yield();
}

CASE(exit_while_other_threads_call_is_clean, "hipLaunchKernel", LIBHIP_ONLY)
{
    for (int i = 0; i < 5; i++)
        child_finish(child_start("exit_under_busy_threads", NULL));
}

CASE(fork_while_other_threads_call_gives_the_child_errors, "hipLaunchKernel", LIBHIP_ONLY | ALONE)
{
    static atomic_uint calls;
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, keep_calling, &calls) == 0);
    for (unsigned i = 1; i <= 10; i++) {
        while (calls < i)
            sched_yield();
        pid_t child = fork();
        if (child == 0)
            exit(kernel_runs());
        CHECK_EQUAL(exit_status_of(child), 0);
    }
}

struct interrupter {
    pthread_t target;
    struct gate *gate;
};

static atomic_uint signals_handled;

static void count_signal(int number)
{
    (void)number;
    signals_handled++;
}

static void *interrupt_then_open(void *data)
{
    const struct interrupter *interrupter = data;
    for (int i = 0; i < 20; i++) {
        usleep(1000);
        pthread_kill(interrupter->target, SIGUSR1);
    }
    gate_open(interrupter->gate);
    return NULL;
}

CASE(signals_do_not_end_a_wait, "hipStreamSynchronize hipEventSynchronize hipDeviceSynchronize hipMemcpyWithStream",
     ALONE)
{
    hipStream_t stream = new_stream(hipStreamDefault);
    hipEvent_t event = new_event(hipEventBlockingSync);
    uint32_t *word = pinned_buffer(sizeof(*word));
    REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL) == 0);
    for (uint32_t way = 0; way < 4; way++) {
        struct interrupter interrupter = {pthread_self(), gate_shut(stream)};
        pthread_t thread;
        uint32_t copied = 0;
        OK(launch_fill(stream, word, way + 1, 1));
        OK(hipEventRecord(event, stream));
        REQUIRE(pthread_create(&thread, NULL, interrupt_then_open, &interrupter) == 0);
        SUCCEEDS(way == 0   ? hipStreamSynchronize(stream)
                 : way == 1 ? hipEventSynchronize(event)
                 : way == 2 ? hipDeviceSynchronize()
                            : hipMemcpyWithStream(&copied, word, sizeof(copied), hipMemcpyDefault, stream));
        CHECK_EQUAL(way < 3 ? *word : copied, way + 1);
        pthread_join(thread, NULL);
    }
    CHECK(signals_handled > 0);
}

static void wait_or_destroy(int index, void *stream)
{
    if (index == 0) {
        pause_briefly();
        SUCCEEDS(hipStreamDestroy(stream));
        /* Others take its place, if that is free. */
        for (int i = 0; i < 1000; i++)
            new_stream(hipStreamDefault);
    } else {
        FAILS_EITHER(hipStreamSynchronize(stream), hipSuccess, hipErrorContextIsDestroyed);
    }
}

static void sleep_through_two_pauses(void *unused)
{
    (void)unused;
    pause_briefly();
    pause_briefly();
}

CASE(stream_is_destroyed_while_threads_wait_for_it, "hipStreamDestroy hipStreamSynchronize", LIBHIP_ONLY)
{
    hipStream_t stream = NULL;
    uint32_t *word = pinned_buffer(sizeof(*word));
    OK(hipStreamCreate(&stream));
    OK(hipLaunchHostFunc(stream, sleep_through_two_pauses, NULL));
    OK(launch_fill(stream, word, 5, 1));
    run_threads(wait_or_destroy, 4, stream);
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(*word, 5);
}

CASE(stale_handle_stays_stale_through_a_million_successors, "hipEventQuery", LIBHIP_ONLY)
{
    hipEvent_t first = NULL;
    hipEvent_t event = NULL;
    OK(hipEventCreate(&first));
    OK(hipEventDestroy(first));
    for (int i = 0; i < 1 << 20 && event != first; i++)
        REQUIRE(hipEventCreate(&event) == hipSuccess && hipEventDestroy(event) == hipSuccess);
    CHECK(event != first);
}
