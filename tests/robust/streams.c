/* Activities with streams, events, callbacks, contexts and threads. */
#include <pthread.h>
#include <stdlib.h>

#include "actor.h"

static hipError_t chain_of_streams(struct actor *actor)
{
    hipStream_t streams[3];
    hipEvent_t events[COUNT_OF(streams)];
    uint32_t *words = NULL;
    uint32_t amount = actor_random(actor);
    float milliseconds = -1;
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        STEP(make_stream(actor, actor_random(actor) % 2 ? hipStreamNonBlocking : hipStreamDefault, &streams[i]));
        STEP(make_event(actor, i ? hipEventDefault : hipEventBlockingSync, &events[i]));
    }
    STEP(make_words(actor, streams[0], &words));
    for (size_t turn = 0; turn < 4 * COUNT_OF(streams); turn++) {
        size_t i = turn % COUNT_OF(streams);
        STEP(launch_add(actor, streams[i], words, amount));
        TRY(hipEventRecord(events[i], streams[i]));
        TRY(hipStreamWaitEvent(streams[(i + 1) % COUNT_OF(streams)], events[i], 0));
    }
    TRY(hipEventSynchronize(events[2]));
    TRY(hipEventQuery(events[0]));
    TRY(hipEventElapsedTime(&milliseconds, events[0], events[2]));
    EXPECT(milliseconds >= 0);
    return expect_words(actor, streams[0], words, 4 * COUNT_OF(streams) * amount);
}

static hipError_t destroy_stream(void *stream)
{
    return hipStreamDestroy(stream);
}

static hipError_t use_new_stream(struct actor *actor, hipStream_t stream)
{
    uint32_t *words = NULL;
    uint32_t amount = actor_random(actor);
    actor_defer(actor, destroy_stream, stream);
    STEP(make_words(actor, stream, &words));
    STEP(launch_add(actor, stream, words, amount));
    return expect_words(actor, stream, words, amount);
}

static hipError_t stream_with_priority(struct actor *actor)
{
    hipStream_t stream = NULL;
    TRY(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, actor_random(actor) % 2 ? 1 : -1));
    return use_new_stream(actor, stream);
}

static hipError_t stream_with_mask(struct actor *actor)
{
    hipStream_t stream = NULL;
    TRY(hipExtStreamCreateWithCUMask(&stream, 1, &(uint32_t){1}));
    return use_new_stream(actor, stream);
}

/* Atomic for ThreadSanitizer's sake: it is the GPU that orders these threads. */
static void double_word(void *word)
{
    *(_Atomic uint32_t *)word = 2 * *(_Atomic uint32_t *)word;
}

static hipError_t host_function(struct actor *actor)
{
    hipStream_t stream = NULL;
    uint32_t *words = NULL;
    uint32_t amount = actor_random(actor);
    STEP(make_stream(actor, hipStreamNonBlocking, &stream));
    TRY(hipHostMalloc((void **)&words, WORDS * sizeof(uint32_t), hipHostMallocDefault));
    actor_defer(actor, hipHostFree, words);
    *(_Atomic uint32_t *)words = 0;
    STEP(launch_add(actor, stream, words, amount));
    TRY(hipLaunchHostFunc(stream, double_word, words));
    STEP(launch_add(actor, stream, words, 1));
    TRY(hipStreamSynchronize(stream));
    EXPECT(*(_Atomic uint32_t *)words == 2 * amount + 1);
    return hipSuccess;
}

static hipError_t stream_values(struct actor *actor)
{
    hipStream_t writer = NULL;
    hipStream_t waiter = NULL;
    uint32_t *flag = NULL;
    uint32_t *words = NULL;
    uint32_t amount = actor_random(actor);
    STEP(make_stream(actor, hipStreamNonBlocking, &writer));
    STEP(make_stream(actor, hipStreamNonBlocking, &waiter));
    TRY(hipHostMalloc((void **)&flag, sizeof(*flag), hipHostMallocDefault));
    actor_defer(actor, hipHostFree, flag);
    *flag = 0;
    STEP(make_words(actor, writer, &words));
    STEP(launch_add(actor, writer, words, amount));
    TRY(hipStreamWriteValue32(writer, flag, 1, 0));
    TRY(hipStreamWaitValue32(waiter, flag, 1, hipStreamWaitValueEq, UINT32_MAX));
    return expect_words(actor, waiter, words, amount);
}

static hipError_t interprocess_event(struct actor *actor)
{
    hipEvent_t event = NULL;
    hipStream_t stream = NULL;
    hipIpcEventHandle_t handle;
    uint32_t *words = NULL;
    uint32_t amount = actor_random(actor);
    STEP(make_event(actor, hipEventInterprocess | hipEventDisableTiming, &event));
    STEP(make_stream(actor, hipStreamNonBlocking, &stream));
    TRY(hipIpcGetEventHandle(&handle, event));
    STEP(make_words(actor, hipStreamPerThread, &words));
    STEP(launch_add(actor, hipStreamPerThread, words, amount));
    TRY(hipEventRecord(event, hipStreamPerThread));
    TRY(hipStreamWaitEvent(stream, event, 0));
    return expect_words(actor, stream, words, amount);
}

static hipError_t destroy_context(void *context)
{
    return hipCtxDestroy(context);
}

static hipError_t contexts_and_queries(struct actor *actor)
{
    hipDeviceProp_t properties;
    hipCtx_t context = NULL;
    hipCtx_t current = NULL;
    size_t stack = 0;
    int device = 0;
    int warp = 0;
    TRY(hipGetDevice(&device));
    TRY(hipCtxCreate(&context, 0, device));
    actor_defer(actor, destroy_context, context);
    TRY(hipCtxGetCurrent(&current));
    TRY(hipCtxSetCacheConfig(hipFuncCachePreferL1));
    TRY(hipGetDeviceProperties(&properties, device));
    TRY(hipDeviceGetAttribute(&warp, hipDeviceAttributeWarpSize, device));
    TRY(hipDeviceGetLimit(&stack, hipLimitStackSize));
    TRY(hipDeviceSetLimit(hipLimitStackSize, stack));
    EXPECT(current == context && warp == properties.warpSize);
    return hipSuccess;
}

static hipError_t stale_handles(struct actor *actor)
{
    hipStream_t stream = NULL;
    hipEvent_t event = NULL;
    TRY(hipStreamCreate(&stream));
    TRY(hipStreamDestroy(stream));
    TRY(hipEventCreate(&event));
    TRY(hipEventDestroy(event));
    EXPECT(hipStreamSynchronize(stream) == hipErrorContextIsDestroyed);
    EXPECT(hipEventRecord(event, NULL) == hipErrorInvalidHandle);
    EXPECT(hipGetLastError() == hipErrorInvalidHandle);
    EXPECT(hipGraphLaunch((hipGraphExec_t)(uintptr_t)(actor_random(actor) * 8 + 8), NULL) == hipErrorInvalidValue);
    return hipSuccess;
}

struct errand {
    struct actor actor;
    uint32_t *words;
    int device;
    hipError_t error;
};

static void *run_errand(void *data)
{
    struct errand *errand = data;
    errand->error = hipSetDevice(errand->device);
    if (errand->error == hipSuccess)
        errand->error = launch_add(&errand->actor, hipStreamPerThread, errand->words, 3);
    return NULL;
}

/* The thread ends with work on its own stream, which the null stream then waits for. */
static hipError_t thread_that_ends(struct actor *actor)
{
    struct errand errand = {0};
    pthread_t thread;
    TRY(hipGetDevice(&errand.device));
    STEP(make_words(actor, NULL, &errand.words));
    if (pthread_create(&thread, NULL, run_errand, &errand) != 0 || pthread_join(thread, NULL) != 0)
        abort();
    TRY(errand.error);
    return expect_words(actor, NULL, errand.words, 3);
}

const struct activity stream_activities[] = {
    {"a chain of streams", chain_of_streams, 1},
    {"a stream with a priority", stream_with_priority, 1},
    {"a stream with a mask", stream_with_mask, 20},
    {"a host function", host_function, 4},
    {"stream values", stream_values, 4},
    {"an interprocess event", interprocess_event, 20},
    {"contexts and queries", contexts_and_queries, 1},
    {"stale handles", stale_handles, 1},
    {"a thread that ends", thread_that_ends, 4},
    {0},
};
