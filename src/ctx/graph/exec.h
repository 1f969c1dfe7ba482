/*
 * An executable graph. It may be changed or destroyed while it runs, since baked.h never writes or frees what the GPU
 * is reading.
 *
 * A launch may wait for room in a queue, behind work that waits for another thread or a callback. So it holds no lock
 * while it queues its steps. A change that comes meanwhile goes to a copy of the plan, and a destruction is left to the
 * launch. Only another launch or upload has to wait, since it must follow this one.
 */
#pragma once

#include "ctx/graph/plan.h"

struct graph_exec {
    _Alignas(CACHE_LINE) struct handle_slot slot;
    unsigned long long flags;

    struct lock lock;       /* guards the rest, but `tracks` belongs to the launch that is being queued */
    struct plan *plan;      /* one of `plans`; the other is empty unless `launching` is that */
    struct plan *launching; /* the plan whose launch is being queued, or NULL */
    bool destroyed;         /* during that launch */
    struct plan plans[2];
    struct pointer_table steps_by_node; /* the index plus 1; made when first needed */
    bool indexed;
    hipStream_t tracks[PLAN_MAX_TRACKS]; /* streams of its own, made when first needed */
    struct hb_signal *last_launch;       /* NULL if it was done at once */
    uint64_t last_stream;
    struct device *last_device; /* NULL before the first launch */
};

extern struct handle_table graph_exec_table;

/* NULL, with a message, for a handle that is not alive. */
struct graph_exec *graph_exec_from_handle(hipGraphExec_t handle);
hipError_t graph_exec_create(struct graph *graph, unsigned long long flags, hipGraphExec_t *out);
hipError_t graph_exec_destroy(struct graph_exec *exec);

/* Sets `launching`, once no other launch is being queued. If it succeeds, graph_exec_end_launch() must follow. */
hipError_t graph_exec_begin_launch(struct graph_exec *exec);
/* `stream` is NULL if nothing was queued. Otherwise it takes over `done`, which stands for the launch or is NULL. */
void graph_exec_end_launch(struct graph_exec *exec, const struct stream *stream, struct hb_signal *done);

/* These change all or nothing. `node` is of the graph that it was made from. */
hipError_t graph_exec_update(struct graph_exec *exec, struct graph *graph, hipGraphNode_t *failed_node,
                             hipGraphExecUpdateResult *outcome);
/* Takes over `work`, even if it fails. */
hipError_t graph_exec_set_work(struct graph_exec *exec, hipGraphNode_t node, struct work *work);
hipError_t graph_exec_set_enabled(struct graph_exec *exec, hipGraphNode_t node, bool enabled);
hipError_t graph_exec_get_enabled(struct graph_exec *exec, hipGraphNode_t node, unsigned *enabled);

/* A graph that does what a launch would now, for a capture. */
hipError_t graph_exec_to_graph(struct graph_exec *exec, struct graph **out);

/* These two are in launch.c. */
hipError_t graph_exec_launch(struct graph_exec *exec, struct stream *stream);
/* Gets the streams, kernels and memory that a launch on `stream` would. */
hipError_t graph_exec_prepare(struct graph_exec *exec, struct stream *stream);
