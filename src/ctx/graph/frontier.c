#include "ctx/graph/frontier.h"

#include <stdlib.h>

hipError_t frontier_merge(struct frontier *frontier, size_t kept, const hipGraphNode_t *nodes, size_t count)
{
    hipGraphNode_t *old = frontier->nodes;
    if (kept + count > frontier->capacity) {
        hipGraphNode_t *grown = (hipGraphNode_t *)calloc(2 * (kept + count), sizeof(*grown));
        if (!grown)
            return hipErrorOutOfMemory;
        for (size_t i = 0; i < kept; i++)
            grown[i] = old[i];
        frontier->nodes = grown;
        frontier->capacity = 2 * (kept + count);
    }
    for (size_t i = 0; i < count; i++)
        frontier->nodes[kept + i] = nodes[i];
    frontier->count = kept + count;
    frontier->has_repeats = frontier->count > 1;
    if (frontier->nodes != old)
        free((void *)old);
    return hipSuccess;
}

uint64_t frontier_settle(struct frontier *frontier, struct graph *graph)
{
    uint64_t walk = graph_begin_walk(graph);
    size_t count = 0;
    for (size_t i = 0; i < frontier->count; i++) {
        struct node *node = node_find(frontier->nodes[i]);
        if (!node || node->visit != walk)
            frontier->nodes[count++] = frontier->nodes[i];
        if (node)
            node->visit = walk;
    }
    frontier->count = count;
    frontier->has_repeats = false;
    return walk;
}
