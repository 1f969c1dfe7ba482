#pragma once

#include "ctx/graph/graph.h"

/* Writes the graph in Graphviz's language. `flags` are hipGraphDebugDotFlags. */
hipError_t graph_write_dot(struct graph *graph, const char *path, unsigned flags);
