/* Activities with graphs. */
#include <stdatomic.h>

#include "actor.h"

static hipError_t destroy_graph(void *graph)
{
    return hipGraphDestroy(graph);
}

static hipError_t destroy_executable(void *executable)
{
    return hipGraphExecDestroy(executable);
}

static hipError_t make_graph(struct actor *actor, hipGraph_t *graph)
{
    TRY(hipGraphCreate(graph, 0));
    actor_defer(actor, destroy_graph, *graph);
    return hipSuccess;
}

static hipError_t instantiate(struct actor *actor, hipGraph_t graph, hipGraphExec_t *executable)
{
    TRY(hipGraphInstantiateWithFlags(executable, graph, 0));
    actor_defer(actor, destroy_executable, *executable);
    return hipSuccess;
}

static hipKernelNodeParams adding(void **arguments)
{
    return (hipKernelNodeParams){
        .func = (void *)kernel_add, .gridDim = {1, 1, 1}, .blockDim = {WORDS, 1, 1}, .kernelParams = arguments};
}

static void count_call(void *count)
{
    ++*(atomic_uint *)count;
}

/* A fill, then a kernel beside a child graph with another, then a host function. */
static hipError_t built_graph(struct actor *actor)
{
    hipGraph_t graph = NULL;
    hipGraph_t child = NULL;
    hipGraph_t clone = NULL;
    hipGraphExec_t executable = NULL;
    hipGraphNode_t fill = NULL;
    hipGraphNode_t middle[2];
    hipGraphNode_t other = NULL;
    hipGraphExecUpdateResult result;
    atomic_uint *calls = make_pageable(actor, sizeof(*calls));
    uint32_t *words = NULL;
    uint32_t amount = actor_random(actor);
    hipKernelNodeParams kernel = adding((void *[]){(void *)&words, &amount});

    STEP(make_buffer(actor, WORDS * sizeof(uint32_t), &words));
    STEP(make_graph(actor, &graph));
    STEP(make_graph(actor, &child));
    TRY(hipGraphAddMemsetNode(&fill, graph, NULL, 0,
                              &(hipMemsetParams){.dst = words, .elementSize = 4, .width = WORDS, .height = 1}));
    TRY(hipGraphAddKernelNode(&other, child, NULL, 0, &kernel));
    TRY(hipGraphAddKernelNode(&middle[0], graph, &fill, 1, &kernel));
    TRY(hipGraphAddChildGraphNode(&middle[1], graph, &fill, 1, child));
    TRY(hipGraphAddHostNode(&other, graph, middle, 2, &(hipHostNodeParams){count_call, calls}));
    TRY(hipGraphClone(&clone, graph));
    actor_defer(actor, destroy_graph, clone);
    STEP(instantiate(actor, graph, &executable));

    uint32_t first = amount++;
    TRY(hipGraphExecKernelNodeSetParams(executable, middle[0], &kernel));
    TRY(hipGraphLaunch(executable, hipStreamPerThread));
    STEP(expect_words(actor, hipStreamPerThread, words, 2 * first + 1));
    TRY(hipGraphExecUpdate(executable, clone, &other, &result));
    TRY(hipGraphLaunch(executable, hipStreamPerThread));
    STEP(expect_words(actor, hipStreamPerThread, words, 2 * first));
    EXPECT(*calls == 2);
    return hipSuccess;
}

static hipError_t capture_fork(struct actor *actor, hipStream_t *streams, hipEvent_t event, uint32_t *words)
{
    uint32_t *scratch = NULL;
    TRY(hipEventRecord(event, streams[0]));
    TRY(hipStreamWaitEvent(streams[1], event, 0));
    for (int i = 0; i < 10; i++)
        STEP(launch_add(actor, streams[i % 2], words, 1));
    TRY(hipEventRecord(event, streams[1]));
    TRY(hipStreamWaitEvent(streams[0], event, 0));
    TRY(hipMallocAsync((void **)&scratch, WORDS * sizeof(uint32_t), streams[0]));
    TRY(hipMemcpyAsync(scratch, words, WORDS * sizeof(uint32_t), hipMemcpyDeviceToDevice, streams[0]));
    STEP(launch_add(actor, streams[0], scratch, 100));
    TRY(hipMemcpyAsync(words, scratch, WORDS * sizeof(uint32_t), hipMemcpyDeviceToDevice, streams[0]));
    TRY(hipFreeAsync(scratch, streams[0]));
    return hipSuccess;
}

static hipError_t captured_graph(struct actor *actor)
{
    hipStream_t streams[2];
    hipEvent_t event = NULL;
    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    uint32_t *words = NULL;
    STEP(make_stream(actor, hipStreamNonBlocking, &streams[0]));
    STEP(make_stream(actor, hipStreamNonBlocking, &streams[1]));
    STEP(make_event(actor, hipEventDisableTiming, &event));
    STEP(make_words(actor, streams[0], &words));

    TRY(hipStreamBeginCapture(streams[0], hipStreamCaptureModeThreadLocal));
    hipError_t captured = capture_fork(actor, streams, event, words);
    hipError_t ended = hipStreamEndCapture(streams[0], &graph);
    if (ended == hipSuccess)
        actor_defer(actor, destroy_graph, graph);
    STEP(captured);
    TRY(ended);
    STEP(instantiate(actor, graph, &executable));
    for (int i = 0; i < 3; i++)
        TRY(hipGraphLaunch(executable, streams[0]));
    return expect_words(actor, streams[0], words, 330);
}

static hipError_t release_object(void *object)
{
    return hipUserObjectRelease(object, 1);
}

static hipError_t user_object(struct actor *actor)
{
    atomic_uint *ends = make_pageable(actor, sizeof(*ends));
    hipUserObject_t object = NULL;
    hipGraph_t graph = NULL;
    TRY(hipUserObjectCreate(&object, ends, count_call, 1, hipUserObjectNoDestructorSync));
    actor_defer(actor, release_object, object);
    STEP(make_graph(actor, &graph));
    TRY(hipGraphRetainUserObject(graph, object, 1, 0));
    EXPECT(*ends == 0);
    return hipSuccess;
}

const struct activity graph_activities[] = {
    {"a built graph", built_graph, 4},
    {"a captured graph", captured_graph, 4},
    {"a user object", user_object, 1},
    {0},
};
