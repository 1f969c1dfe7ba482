/*
 * An executable graph. A launch copies its baked packets and arguments into the queues, so the GPU never reads memory
 * of the graph's: it may be changed or destroyed while it runs, and holds no device memory.
 */
#pragma once

#include "ctx/graph/plan.h"

struct graph_exec {
    _Alignas(CACHE_LINE) struct handle_slot slot;
    unsigned long long flags;

    struct lock lock; /* guards the rest. A launch holds it, also while it waits for room in a queue. */
    struct plan plan;
    struct pointer_table steps_by_node; /* the index plus 1; made when first needed */
    bool indexed;
    uint64_t module_unloads;           /* when its kernels were last seen to be loaded */
    hipStream_t lanes[PLAN_MAX_LANES]; /* streams of its own, made when first needed */
    struct hb_signal *last_launch;     /* NULL if it was done at once */
    uint64_t last_stream;
    struct device *last_device;
};

extern struct handle_table graph_exec_table;

/* NULL, with a message, for a handle that is not alive. */
struct graph_exec *graph_exec_from_handle(hipGraphExec_t handle);
hipError_t graph_exec_create(struct graph *graph, unsigned long long flags, struct graph_exec **out);
hipError_t graph_exec_destroy(struct graph_exec *exec);

/* Locks it, whether or not it fails: another thread may have destroyed it. */
static inline hipError_t graph_exec_lock(struct graph_exec *exec)
{
    lock_acquire(&exec->lock);
    return likely(handle_of(&exec->slot))
               ? hipSuccess
               : error_report(hipErrorInvalidValue, "another thread has destroyed the executable graph");
}

/* These change all or nothing. `node` is of the graph that it was made from. */
hipError_t graph_exec_update(struct graph_exec *exec, struct graph *graph, hipGraphNode_t *failed_node,
                             hipGraphExecUpdateResult *outcome);
/* Takes over `work`, even if it fails. */
hipError_t graph_exec_set_work(struct graph_exec *exec, hipGraphNode_t node, struct work *work);
hipError_t graph_exec_set_enabled(struct graph_exec *exec, hipGraphNode_t node, bool enabled);
hipError_t graph_exec_get_enabled(struct graph_exec *exec, hipGraphNode_t node, bool *enabled);

/* In launch.c. Preparing makes the streams and loads the kernels that a launch on `stream` would. */
hipError_t graph_exec_prepare(struct graph_exec *exec, struct stream *stream);
hipError_t graph_exec_launch(struct graph_exec *exec, struct stream *stream);
/* A graph that does what a launch would now, for a capture. */
hipError_t graph_exec_to_graph(struct graph_exec *exec, struct graph **out);
