/* The rows that are one figure each: memory, and CPU used while nothing happens. */
#include <pthread.h>
#include <unistd.h>

#include "hip_rows.h"

enum {
    STREAMS = 1000,
    WARM_UP_STREAMS = 16,
    RECORDS = 100000,
};

static void use_new_streams(int count)
{
    for (int i = 0; i < count; i++) {
        hipStream_t created;
        CHECK(hipStreamCreate(&created));
        launch_on(created);
        CHECK(hipStreamSynchronize(created));
    }
    verify_launches((uint64_t)count);
}

/* The first streams pay for the hardware queues, which the later ones share. */
static double stream_memory(void)
{
    use_new_streams(WARM_UP_STREAMS);
    double before = bench_resident_kib();
    use_new_streams(STREAMS);
    return (bench_resident_kib() - before) / STREAMS;
}

static double record_growth(void)
{
    hipEvent_t event;
    CHECK(hipEventCreate(&event));
    double before = bench_resident_kib();
    for (int i = 0; i < RECORDS; i++)
        CHECK(hipEventRecord(event, stream));
    double grown = bench_resident_kib() - before;
    CHECK(hipEventSynchronize(event));
    return grown / 1024;
}

static void *release_in_a_second(void *flag)
{
    sleep(1);
    __atomic_store_n((unsigned *)flag, 1, __ATOMIC_RELEASE);
    return NULL;
}

static double wait_cpu(void)
{
    const dim3 one = {1, 1, 1};
    unsigned *flags;
    void *arguments[] = {&flags};
    pthread_t releaser;
    CHECK(hipHostMalloc((void **)&flags, 2 * sizeof(*flags), hipHostMallocDefault));
    flags[0] = flags[1] = 0;
    CHECK(hipLaunchKernel(platform_wait_for_flag(), one, one, arguments, 0, stream));
    if (pthread_create(&releaser, NULL, release_in_a_second, flags) != 0)
        bench_fail("cannot start a thread");

    double before = bench_thread_seconds();
    CHECK(hipStreamSynchronize(stream));
    double used = bench_thread_seconds() - before;
    if (!__atomic_load_n(flags, __ATOMIC_ACQUIRE) || !flags[1])
        bench_fail("the wait ended before the kernel did");
    pthread_join(releaser, NULL);
    return used * 100;
}

static double idle_cpu(void)
{
    usleep(100000); /* threads may spin briefly after the last work */
    double before = bench_process_seconds();
    sleep(1);
    return (bench_process_seconds() - before) * 100;
}

const struct bench_work figure_rows[] = {
    {"stream-memory", .figure = stream_memory},
    {"record-growth", .figure = record_growth},
    {"wait-cpu", .figure = wait_cpu},
    {"idle-cpu", .figure = idle_cpu},
    {0},
};
