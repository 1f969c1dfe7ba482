/*
 * An activity is a short use of one part of the API that checks its own results. It stops at its first error, and
 * whatever it made is then released. The stress, the soak and the sweeps of failures all run the same activities.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <hip/hip_runtime_api.h>

#include "../harness/checks.h"
#include "kernels.h"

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
    const char *last_call; /* the source text of the last TRY or EXPECT */
    unsigned undo_count;
    struct undo {
        hipError_t (*call)(void *object);
        void *object;
    } undo[MAX_UNDO];
};

struct activity {
    const char *name;
    hipError_t (*run)(struct actor *actor);
    unsigned rarity; /* the soak runs it once in so many turns, so that slow activities do not dominate */
};

/* Each list ends with an empty entry. */
extern const struct activity memory_activities[], stream_activities[], code_activities[], graph_activities[];

/* Indexes all four lists as one, and gives NULL past the end. */
const struct activity *activity_at(unsigned index);
unsigned activity_count(void);
/* Runs the activity and releases what it made. Gives the first error, and leaves the failed call in `last_call`. */
hipError_t activity_run(const struct activity *activity, struct actor *actor);
/* Fails the running case of the harness if `error`, which activity_run() gave, is one. Gives whether it is none. */
bool activity_check(const struct activity *activity, const struct actor *actor, hipError_t error);
/* Makes each activity a case whose data is the activity. A NULL `run` runs and checks it once. */
#define activities_register(activities, count, run) activities_register_at(__FILE__, __LINE__, activities, count, run)
void activities_register_at(const char *file, int line, const struct activity *activities, size_t count,
                            void (*run)(void));

/* On a failure, these return it from the calling function, since running short of something must be survived. */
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
/* TRY for a helper of these tests, which has already counted and named its own HIP calls. */
#define STEP(call)                                                                                                     \
    do {                                                                                                               \
        hipError_t stepped = (call);                                                                                   \
        if (stepped != hipSuccess)                                                                                     \
            return stepped;                                                                                            \
    } while (0)

uint32_t actor_random(struct actor *actor);
/* Has call(object) run when the activity ends. The last one deferred runs first. */
void actor_defer(struct actor *actor, hipError_t (*call)(void *object), void *object);

/* What these make is released when the activity ends. */
hipError_t make_stream(struct actor *actor, unsigned flags, hipStream_t *stream);
hipError_t make_event(struct actor *actor, unsigned flags, hipEvent_t *event);
hipError_t make_buffer(struct actor *actor, size_t bytes, uint32_t **words);      /* on the device, not zeroed */
hipError_t make_words(struct actor *actor, hipStream_t stream, uint32_t **words); /* zeroed, in that stream's order */
void *make_pageable(struct actor *actor, size_t bytes);                           /* zeroed and page-aligned */

hipError_t launch_add(struct actor *actor, hipStream_t stream, uint32_t *words, uint32_t amount);
/* Waits for the stream. All WORDS must hold `value`. */
hipError_t expect_words(struct actor *actor, hipStream_t stream, const uint32_t *words, uint32_t value);
