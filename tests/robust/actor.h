/*
 * An activity is a short use of one part of the API that checks its own results. It stops at its first error, and
 * whatever it made is then given back. The stress, the soak and the sweeps of failures all run the same activities.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <hip/hip_runtime_api.h>

#include "kernels.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    WORDS = 16, /* in each buffer, unless it says otherwise */
    MAX_UNDO = 24
};

/* An activity's verdict when every call succeeded and a result is wrong. No call gives it. */
#define WRONG_RESULT hipErrorTbd

/* One thread's state. */
struct actor {
    uint32_t random;
    uint64_t calls;
    const char *last_call; /* its text */
    unsigned undo_count;
    struct undo {
        hipError_t (*call)(void *object);
        void *object;
    } undo[MAX_UNDO];
};

struct activity {
    const char *name;
    hipError_t (*run)(struct actor *actor);
    unsigned rarity; /* a mix that is to be quick runs it once in so many turns */
};

/* Each list ends with an empty entry. */
extern const struct activity memory_activities[], stream_activities[], code_activities[], graph_activities[];

/* NULL past the last. */
const struct activity *activity_at(unsigned index);
unsigned activity_count(void);
/* Gives the first error, and leaves that call in `last_call`. Giving a thing back is tried again. */
hipError_t activity_run(const struct activity *activity, struct actor *actor);

/* Both leave the calling function on a failure. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        actor->calls++;                                                                                                \
        actor->last_call = #call;                                                                                      \
        hipError_t tried = (call);                                                                                     \
        if (tried != hipSuccess)                                                                                       \
            return tried;                                                                                              \
    } while (0)
#define EXPECT(condition)                                                                                              \
    do {                                                                                                               \
        actor->last_call = #condition;                                                                                 \
        if (!(condition))                                                                                              \
            return WRONG_RESULT;                                                                                       \
    } while (0)
/* The same for a function of ours, which counts and names its own calls. */
#define STEP(call)                                                                                                     \
    do {                                                                                                               \
        hipError_t stepped = (call);                                                                                   \
        if (stepped != hipSuccess)                                                                                     \
            return stepped;                                                                                            \
    } while (0)

uint32_t actor_random(struct actor *actor);
/* The last thing noted is undone first. */
void actor_defer(struct actor *actor, hipError_t (*call)(void *object), void *object);

/* What these make is given back when the activity ends. */
hipError_t make_stream(struct actor *actor, unsigned flags, hipStream_t *stream);
hipError_t make_event(struct actor *actor, unsigned flags, hipEvent_t *event);
hipError_t make_buffer(struct actor *actor, size_t bytes, uint32_t **words);      /* on the device, as it comes */
hipError_t make_words(struct actor *actor, hipStream_t stream, uint32_t **words); /* zeroed, in that stream's order */
void *make_pageable(struct actor *actor, size_t bytes);                           /* zeroed and page-aligned */

hipError_t launch_add(struct actor *actor, hipStream_t stream, uint32_t *words, uint32_t amount);
/* Waits for the stream. All WORDS must hold `value`. */
hipError_t expect_words(struct actor *actor, hipStream_t stream, const uint32_t *words, uint32_t value);
