/*
 * A graph laid out for launching: its nodes, and those of the graphs within it, as one array of steps in an order that
 * respects every edge. Each step has a track, which is a stream. Steps wait for those of other tracks by signals.
 */
#pragma once

#include "ctx/graph/graph.h"
#include "ctx/launch/module.h"

enum {
    PLAN_TRACKS_PER_DEVICE = 4,
    PLAN_MAX_TRACKS = HB_MAX_AGENTS + 2 * PLAN_TRACKS_PER_DEVICE,
};

/* Ranges of the plan's `indices`. */
struct span {
    uint32_t first, count;
};

struct step {
    bool chained; /* it follows the step before it on one track, with no signal in between */
    bool marked;  /* another track waits for it */
    bool disabled;
    uint8_t track;
    uint32_t child_steps; /* if it stands for a child graph: how many of the steps before it are part of that */
    struct span dependencies;
    struct span waits;        /* the dependencies that its track does not imply */
    struct hb_signal *signal; /* of a marked step, during a launch */
    hipGraphNode_t node;      /* that it was made from, or NULL */
    struct work work;
};

/* Zero is empty. */
struct plan {
    struct step *steps;
    uint32_t *indices;
    size_t step_capacity, index_capacity;
    uint32_t step_count, index_count;
    uint32_t memory_steps;
    uint64_t module_unloads; /* their count when its kernels were last seen to be loaded */
    unsigned track_count;
    struct device *track_devices[PLAN_MAX_TRACKS]; /* NULL where any device will do */
    struct user_references objects;
    struct baked *baked; /* see baked.h; whoever clears the plan destroys it first */
};

/* The steps get no tracks yet. On failure the plan is left empty. */
hipError_t plan_make(struct plan *plan, struct graph *graph);
/* The steps that a node with this child would have. */
hipError_t plan_make_child(struct plan *plan, struct graph *child);
/* Copies a plan, even while `original` is being launched. */
hipError_t plan_duplicate(struct plan *plan, const struct plan *original);
void plan_clear(struct plan *plan);
/* Whether the graph differs from the plan in nothing but parameters that work_overwrite() can take over. */
bool plan_fits(const struct plan *plan, struct graph *graph);

/* Gives each step its track and its waits. A chain keeps to one track, and a branch gets another if one is left. */
hipError_t plan_schedule(struct plan *plan);
