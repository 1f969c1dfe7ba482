#include "actor.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With no queue to be had, a release cannot wait for other streams and fails. It succeeds once their work has ended. */
static bool undo_patiently(const struct undo *undo)
{
    for (int i = 0; i < 1000; i++) {
        if (undo->call(undo->object) == hipSuccess)
            return true;
        usleep(1000);
    }
    return false;
}

hipError_t activity_run(const struct activity *activity, struct actor *actor)
{
    hipError_t error = activity->run(actor);
    /* An activity that stopped early may have left work on the GPU that uses what is released below. */
    if (error != hipSuccess && error != hipErrorStreamCaptureUnsupported && error != hipErrorStreamCaptureInvalidated)
        (void)hipDeviceSynchronize();

    while (actor->undo_count) {
        const struct undo *undo = &actor->undo[--actor->undo_count];
        hipError_t undone = undo->call(undo->object);
        actor->calls++;
        if (undone == hipSuccess)
            continue;
        if (!undo_patiently(undo)) {
            error = WRONG_RESULT;
            actor->last_call = "releasing an object, in 1,000 tries";
        } else if (error == hipSuccess) {
            error = undone;
            actor->last_call = "releasing an object";
        }
    }
    return error;
}

uint32_t actor_random(struct actor *actor)
{
    actor->random = actor->random * 1664525U + 1013904223U;
    return actor->random >> 8;
}

void actor_defer(struct actor *actor, hipError_t (*call)(void *object), void *object)
{
    if (actor->undo_count == MAX_UNDO)
        abort();
    actor->undo[actor->undo_count++] = (struct undo){call, object};
}

static hipError_t destroy_stream(void *stream)
{
    return hipStreamDestroy(stream);
}

hipError_t make_stream(struct actor *actor, unsigned flags, hipStream_t *stream)
{
    TRY(hipStreamCreateWithFlags(stream, flags));
    actor_defer(actor, destroy_stream, *stream);
    return hipSuccess;
}

static hipError_t destroy_event(void *event)
{
    return hipEventDestroy(event);
}

hipError_t make_event(struct actor *actor, unsigned flags, hipEvent_t *event)
{
    TRY(hipEventCreateWithFlags(event, flags));
    actor_defer(actor, destroy_event, *event);
    return hipSuccess;
}

hipError_t make_buffer(struct actor *actor, size_t bytes, uint32_t **words)
{
    TRY(hipMalloc((void **)words, bytes));
    actor_defer(actor, hipFree, *words);
    return hipSuccess;
}

hipError_t make_words(struct actor *actor, hipStream_t stream, uint32_t **words)
{
    STEP(make_buffer(actor, WORDS * sizeof(uint32_t), words));
    TRY(hipMemsetAsync(*words, 0, WORDS * sizeof(uint32_t), stream));
    return hipSuccess;
}

static hipError_t free_pageable(void *memory)
{
    free(memory);
    return hipSuccess;
}

void *make_pageable(struct actor *actor, size_t bytes)
{
    void *memory = NULL;
    if (posix_memalign(&memory, 4096, (bytes + 4095) / 4096 * 4096) != 0)
        abort();
    actor_defer(actor, free_pageable, memory);
    return memset(memory, 0, bytes);
}

hipError_t launch_add(struct actor *actor, hipStream_t stream, uint32_t *words, uint32_t amount)
{
    void *arguments[] = {(void *)&words, &amount};
    TRY(hipLaunchKernel(kernel_add, (dim3){1, 1, 1}, (dim3){WORDS, 1, 1}, arguments, 0, stream));
    return hipSuccess;
}

hipError_t expect_words(struct actor *actor, hipStream_t stream, const uint32_t *words, uint32_t value)
{
    uint32_t seen[WORDS];
    TRY(hipMemcpyWithStream(seen, words, sizeof(seen), hipMemcpyDefault, stream));
    for (int i = 0; i < WORDS; i++)
        EXPECT(seen[i] == value);
    return hipSuccess;
}
