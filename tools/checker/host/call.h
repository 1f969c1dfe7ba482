/*
 * A HIP call in progress, as the checker's observer follows it.
 *
 * A call's place in the order is taken before the runtime sees it, because its work may start at once. What it has
 * waited for counts only once it has succeeded. The functions here take the lock themselves, unless they say otherwise.
 */
#pragma once

#include "checker/host/allocation.h"
#include "checker/host/stream.h"
#include "ctx/core/observation.h"

struct graph_launch;

struct call {
    struct call *outer;
    const char *name;
    const struct observed_runtime *runtime;
    enum effect_kind kind;
    struct host_site site;
    int device;         /* the thread's */
    bool followed;      /* false for one that is being captured, or whose effect needs nothing */
    hipStream_t handle; /* of its stream */

    /* Its operations that the device may run, each with a reference. `claimed` of them have their packets. */
    struct operation **work;
    size_t work_count, work_capacity, claimed;
    struct operation *waited; /* a marker for what the host has waited for after a success, or NULL */

    struct graph_launch *graph;
    struct stream *node; /* that stands for the graph's node which is being queued, or NULL */

    struct allocation *allocation; /* that it frees, with a reference */
    uint64_t size;                 /* that it allocates */
};

/* These four need the lock. */
struct stream *call_stream_of(const struct call *call, hipStream_t handle);
struct stream *call_stream(const struct call *call);
/* An open operation at the end of a stream. The call keeps the reference. */
struct operation *call_add_work(struct call *call, struct stream *stream);
/* The open marker `waited`. */
struct operation *call_wait(struct call *call);

/* False for a stream that is capturing. */
bool call_runs_on(const struct call *call, hipStream_t handle);

static inline bool is_device(int ordinal)
{
    return ordinal >= 0 && ordinal < MAX_DEVICES;
}
