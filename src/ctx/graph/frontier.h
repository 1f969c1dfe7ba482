/* The nodes that the next work on a capturing stream is to follow. */
#pragma once

#include "ctx/graph/graph.h"

/* Zero is empty. It holds handles, since the program may destroy nodes of a graph that is being captured. */
struct frontier {
    hipGraphNode_t *nodes;
    size_t count, capacity;
    bool has_repeats; /* perhaps: looking for them at each merge would make a join of many streams quadratic */
};

/* Keeps the first `kept` of its own, and adds `nodes`, which may be its own array. */
hipError_t frontier_merge(struct frontier *frontier, size_t kept, const hipGraphNode_t *nodes, size_t count);
/* Drops the repeats. Gives a walk of `graph` that has visited just its nodes. */
uint64_t frontier_settle(struct frontier *frontier, struct graph *graph);
