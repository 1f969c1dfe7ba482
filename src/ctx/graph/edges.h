/* The changes that a program makes to a graph's edges. */
#pragma once

#include "ctx/graph/graph.h"

/* Refuses a graph with memory nodes: its allocations may share addresses, and only its edges keep them apart in time.
 */
hipError_t graph_check_removable(const struct graph *graph);
/* Adds or removes the edges from[i] -> to[i]. If one is refused, those before it are undone. */
hipError_t graph_change_edges(const struct graph *graph, const hipGraphNode_t *from, const hipGraphNode_t *to,
                              size_t count, bool add);
