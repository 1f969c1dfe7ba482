/* Situations in which users have met needless cost, told by what libhip asks of the C library, ROCr and the driver. */
#include <string.h>

#include "actor.h"
#include "meter.h"
#include "process.h"

enum {
    NODES = 8192,
    UPLOADS = 40000,
    ROWS = 500
};

struct cost {
    uint64_t mallocs, ioctls, submissions;
};

static struct cost since(struct cost before)
{
    return (struct cost){meter_requests(REQUEST_MEMORY) - before.mallocs, meter_requests(REQUEST_IOCTL) - before.ioctls,
                         meter_submissions() - before.submissions};
}

static struct cost now(void)
{
    return since((struct cost){0});
}

/* A queue that exists keeps some GPUs from going idle. This case counts from zero, so it must run first. */
static hipError_t queues_come_when_needed(struct actor *actor)
{
    hipStream_t streams[2];
    uint32_t *words = NULL;
    STEP(make_stream(actor, hipStreamDefault, &streams[0]));
    STEP(make_stream(actor, hipStreamNonBlocking, &streams[1]));
    TRY(hipDeviceSynchronize());
    EXPECT(meter_requests(REQUEST_QUEUE) == 0);
    for (int i = 0; i < 2; i++) {
        STEP(make_words(actor, streams[i], &words));
        TRY(hipStreamSynchronize(streams[i]));
    }
    /* One of the two queues is ROCr's own, with which it loads code. */
    EXPECT(meter_requests(REQUEST_QUEUE) <= 2);
    return hipSuccess;
}

static hipError_t no_compiler_is_loaded(struct actor *actor)
{
    char line[1024];
    uint32_t *words = NULL;
    bool found = false;
    STEP(make_words(actor, NULL, &words));
    STEP(launch_add(actor, NULL, words, 1));
    STEP(expect_words(actor, NULL, words, 1));
    FILE *maps = fopen("/proc/self/maps", "re");
    EXPECT(maps != NULL);
    while (fgets(line, sizeof(line), maps))
        found |= strstr(line, "libLLVM") || strstr(line, "comgr") || strstr(line, "libclang-cpp");
    fclose(maps);
    EXPECT(!found);
    return hipSuccess;
}

static hipError_t make_pinned(struct actor *actor, size_t size, char **pinned)
{
    TRY(hipHostMalloc((void **)pinned, size, hipHostMallocDefault));
    actor_defer(actor, hipHostFree, *pinned);
    for (size_t i = 0; i < size; i++)
        (*pinned)[i] = (char)(i % 251);
    return hipSuccess;
}

static hipError_t small_copy_is_a_kernel_and_a_marker(struct actor *actor)
{
    char *pinned = NULL;
    uint32_t *buffer = NULL;
    struct cost before = {0};
    STEP(make_pinned(actor, 4096, &pinned));
    STEP(make_buffer(actor, 4096, &buffer));
    for (int i = 0; i < 4; i++) {
        before = now();
        TRY(hipMemcpy(buffer, pinned, 4096, hipMemcpyHostToDevice));
    }
    struct cost cost = since(before);
    EXPECT(cost.submissions == 2 && cost.mallocs == 0 && cost.ioctls == 0);
    return hipSuccess;
}

static hipError_t odd_pitch_costs_no_more(struct actor *actor)
{
    static const size_t pitches[] = {1024, 1024, 1021};
    size_t size = ROWS * pitches[0];
    char *pinned = NULL;
    char *sources[] = {NULL, make_pageable(actor, size)};
    uint32_t *buffer = NULL;
    STEP(make_pinned(actor, size, &pinned));
    STEP(make_buffer(actor, size, &buffer));
    sources[0] = pinned;
    for (size_t source = 0; source < COUNT_OF(sources); source++) {
        uint64_t submissions[COUNT_OF(pitches)];
        for (size_t i = 0; i < COUNT_OF(pitches); i++) {
            struct cost before = now();
            TRY(hipMemcpy2D(buffer, pitches[i], sources[source], pitches[i], 1000, ROWS, hipMemcpyHostToDevice));
            submissions[i] = since(before).submissions;
        }
        /* An odd pitch takes a kernel and its marker. An even one may go by a DMA engine, which needs no marker. */
        EXPECT(submissions[2] <= 2 && submissions[1] <= 2);
    }
    return hipSuccess;
}

/* A small upload's bytes go in kernel arguments. A full ring of them needs at most 16 chunks of argument memory. */
static hipError_t arguments_wait_for_room(struct actor *actor)
{
    uint32_t *words = NULL;
    uint32_t host[WORDS];
    STEP(make_words(actor, NULL, &words));
    struct cost before = now();
    for (uint32_t i = 1; i <= UPLOADS; i++) {
        for (int j = 0; j < WORDS; j++)
            host[j] = i;
        TRY(hipMemcpyAsync(words, host, sizeof(host), hipMemcpyHostToDevice, NULL));
    }
    EXPECT(since(before).mallocs <= 16);
    return expect_words(actor, NULL, words, UPLOADS);
}

static hipError_t make_chain(struct actor *actor, uint32_t *words, uint32_t amount, hipGraph_t *graph)
{
    TRY(hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal));
    for (int i = 0; i < NODES; i++)
        STEP(launch_add(actor, hipStreamPerThread, words, amount));
    TRY(hipStreamEndCapture(hipStreamPerThread, graph));
    return hipSuccess;
}

static hipError_t large_update_takes_no_memory(struct actor *actor)
{
    hipGraph_t graphs[2];
    hipGraphExec_t executable = NULL;
    hipGraphNode_t failed = NULL;
    hipGraphExecUpdateResult result;
    uint32_t *words = NULL;
    STEP(make_words(actor, NULL, &words));
    STEP(make_chain(actor, words, 1, &graphs[0]));
    STEP(make_chain(actor, words, 3, &graphs[1]));
    TRY(hipGraphInstantiateWithFlags(&executable, graphs[0], 0));
    struct cost before = now();
    TRY(hipGraphExecUpdate(executable, graphs[1], &failed, &result));
    struct cost cost = since(before);
    EXPECT(cost.submissions == 0 && cost.mallocs == 0 && cost.ioctls == 0);
    TRY(hipGraphDestroy(graphs[1]));
    TRY(hipGraphLaunch(executable, NULL));
    return expect_words(actor, NULL, words, 3 * NODES);
}

/* Through the host it would take two copies for each MiB. */
static hipError_t copy_between_gpus_is_one_copy(struct actor *actor)
{
    const size_t size = 8 << 20;
    uint32_t *buffers[2] = {NULL, NULL};

    int count = 0;
    TRY(hipGetDeviceCount(&count));
    if (count < 2)
        case_skip("needs a second GPU");
    for (int device = 1; device >= 0; device--) {
        TRY(hipSetDevice(device));
        STEP(make_buffer(actor, size, &buffers[device]));
    }
    struct cost before = now();
    TRY(hipMemcpyAsync(buffers[1], buffers[0], size, hipMemcpyDeviceToDevice, hipStreamPerThread));
    TRY(hipStreamSynchronize(hipStreamPerThread));
    EXPECT(since(before).submissions <= 2);
    return hipSuccess;
}

int main(int argc, char **argv)
{
    static const struct activity situations[] = {
        {"queues", queues_come_when_needed, 1},
        {"compilers", no_compiler_is_loaded, 1},
        {"a small copy", small_copy_is_a_kernel_and_a_marker, 1},
        {"an odd pitch", odd_pitch_costs_no_more, 1},
        {"uploads with no wait", arguments_wait_for_room, 1},
        {"a large update", large_update_takes_no_memory, 1},
        {"a copy between GPUs", copy_between_gpus_is_one_copy, 1},
    };
    meter_install();
    activities_register(situations, COUNT_OF(situations), NULL);
    return harness_main(&(struct suite){.name = "counts"}, argc, argv);
}
