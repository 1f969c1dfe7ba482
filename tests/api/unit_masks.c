/* Which compute units kernels are kept to, as the virtual GPU's packet log shows. No call of HIP's tells. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "graphs.h"

enum {
    RACES = 300
};

static hipStream_t masked_stream(void)
{
    hipStream_t stream = NULL;
    OK(hipExtStreamCreateWithCUMask(&stream, 1, &(uint32_t){1}));
    return stream;
}

/* Runs a child, and gives its log. */
static const char *log_of(const char *child, const char *variable)
{
    char setting[4096];
    size_t size = 0;
    if (!on_virtual_gpu())
        case_skip("only the virtual GPU logs its packets");
    const char *path = temporary_file("", 0);
    /* The child does not inherit the descriptor that the path names. */
    snprintf(setting, sizeof(setting), "VGPU_LOG=/proc/%d/%s", getpid(), path + strlen("/proc/self/"));
    child_finish(child_start(child, setting, variable, NULL));
    return read_file(path, &size);
}

/* How many kernels with `name` in theirs were logged with that number behind `key`. */
static int count_kernels(const char *log, const char *name, const char *key, long number)
{
    int seen = 0;
    for (const char *line = log; *line; line += strcspn(line, "\n") + 1) {
        size_t length = strcspn(line, "\n");
        const char *value = memmem(line, length, key, strlen(key));
        if (value && memmem(line, length, name, strlen(name)))
            seen += strtol(value + strlen(key), NULL, 10) == number;
    }
    return seen;
}

/* Checks that `count` kernels with `name` in theirs ran, each on one multiprocessor or each on all. */
static void check_kernels(const char *log, const char *name, int count, bool masked)
{
    long units = masked ? 1 : device_attribute(hipDeviceAttributeMultiprocessorCount);
    CHECK_EQUAL(count_kernels(log, name, "\"units\":", units), count);
}

CHILD(destroy_a_masked_stream_with_work)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipStream_t stream = masked_stream();
    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, words, 1, 1));
    OK(hipStreamDestroy(stream));
    gate_open(gate);
    OK(hipDeviceSynchronize());
    /* One of these gets the queue that was masked. */
    struct gate *gates[4];
    for (size_t i = 0; i < COUNT_OF(gates); i++) {
        stream = new_stream(hipStreamNonBlocking);
        gates[i] = gate_shut(stream);
        OK(launch_copy(stream, words + 1, words, 1));
    }
    for (size_t i = 0; i < COUNT_OF(gates); i++)
        gate_open(gates[i]);
    OK(hipDeviceSynchronize());
}

CASE(destroyed_stream_keeps_its_mask_until_its_work_ends, "hipExtStreamCreateWithCUMask", LIBHIP_ONLY | CONCURRENT)
{
    const char *log = log_of("destroy_a_masked_stream_with_work", NULL);
    check_kernels(log, "4fill", 1, true);
    /* The packet may have been logged before the stream was destroyed. Its end comes afterwards. */
    CHECK(count_kernels(log, "kernel_end", "\"units_at_end\":", 1) > 0);
    check_kernels(log, "4copy", 4, false);
}

static pthread_barrier_t in_step;

/* Each round, this takes the first idle queue and launches on it again, while the other thread wants it for a mask. */
static void launch_plainly(uint32_t *word)
{
    hipStream_t stream = NULL;
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    OK(launch_warp_size(stream, word));
    OK(hipStreamSynchronize(stream));
    pthread_barrier_wait(&in_step);
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    OK(launch_warp_size(stream, word));
    pthread_barrier_wait(&in_step);
    OK(launch_warp_size(stream, word));
    OK(hipStreamSynchronize(stream));
    OK(hipStreamDestroy(stream));
    pthread_barrier_wait(&in_step);
}

static void launch_masked(uint32_t *word)
{
    pthread_barrier_wait(&in_step);
    hipStream_t stream = masked_stream();
    pthread_barrier_wait(&in_step);
    pthread_barrier_wait(&in_step);
    OK(launch_fill(stream, word, 1, 1));
    OK(hipStreamSynchronize(stream));
    OK(hipStreamDestroy(stream));
}

static void launch_or_mask(int index, void *words)
{
    for (int i = 0; i < RACES; i++) {
        (index ? launch_masked : launch_plainly)((uint32_t *)words + index);
        pthread_barrier_wait(&in_step);
    }
}

CHILD(race_for_an_idle_queue)
{
    pthread_barrier_init(&in_step, NULL, 2);
    run_threads(launch_or_mask, 2, device_buffer(2 * sizeof(uint32_t)));
}

CASE(masked_stream_never_shares_its_queue, "hipExtStreamCreateWithCUMask", LIBHIP_ONLY)
{
    const char *log = log_of("race_for_an_idle_queue", NULL);
    check_kernels(log, "4fill", RACES, true);
    check_kernels(log, "warp_size", 3 * RACES, false);
}

CHILD(fill_once)
{
    OK(launch_fill(NULL, device_buffer(sizeof(uint32_t)), 1, 1));
    OK(hipDeviceSynchronize());
}

CASE(global_mask_reaches_the_gpu, "hipLaunchKernel", LIBHIP_ONLY)
{
    check_kernels(log_of("fill_once", "ROC_GLOBAL_CU_MASK=0x1"), "4fill", 1, true);
}

/* A graph of three kernels that depend on nothing, launched first on a plain stream. */
static void launch_branches_twice(hipStream_t stream)
{
    uint32_t *words = device_buffer(4 * sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    for (uint32_t i = 0; i < 3; i++)
        add_step(graph, NULL, words + i, words + 3, 1);
    hipGraphExec_t executable = instantiated(graph);
    run_exec(executable);
    OK(hipGraphLaunch(executable, stream));
    OK(hipStreamSynchronize(stream));
}

CHILD(launch_branches_on_a_masked_stream)
{
    launch_branches_twice(masked_stream());
}

CASE(branches_of_a_graph_keep_to_the_mask_of_its_stream, "hipGraphLaunch", LIBHIP_ONLY)
{
    const char *log = log_of("launch_branches_on_a_masked_stream", NULL);
    check_kernels(log, "4step", 3, false);
    check_kernels(log, "4step", 3, true);
}

CHILD(launch_branches_on_an_urgent_stream)
{
    hipStream_t stream = NULL;
    OK(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, -1));
    launch_branches_twice(stream);
}

CASE(branches_of_a_graph_have_the_priority_of_its_stream, "hipGraphLaunch", LIBHIP_ONLY)
{
    /* ROCr gives the driver 7 for normal priority, and for high 15 in version 5.2.3 and 11 later. */
    const char *log = log_of("launch_branches_on_an_urgent_stream", NULL);
    CHECK_EQUAL(count_kernels(log, "4step", "\"priority\":", 7), 3);
    CHECK_EQUAL(count_kernels(log, "4step", "\"priority\":", 15) + count_kernels(log, "4step", "\"priority\":", 11), 3);
}
