/*
 * The allocations of graphs. A node gets its address when it is made (layout.h), in an arena of its graph. A launch
 * puts memory behind that address and makes the allocation live (claim.h), until a node or the program frees it.
 */
#pragma once

#include "ctx/arena.h"
#include "ctx/graph/graph.h"

/* Its arena owns it, and a reference to it is one to the arena. `arena_lock` guards the fields that change. */
struct graph_memory {
    struct arena_block block;
    struct range unfreed; /* in the arena's tree of that name, unless `freed_inside` */
    struct piece *piece;  /* in the layout of its graph, while that lives */
    hipGraph_t graph;     /* that allocates it */
    bool freed_inside;    /* by a node of that graph */
    bool freed_outside;   /* by a node of another graph */
    uint64_t last_check;  /* the latest check of a launch that came by its allocation node */
};

static inline void *graph_memory_address(const struct graph_memory *memory)
{
    return (void *)memory->block.range.start;
}

/* Each gives a reference. The first is for a node of `graph` that is to follow `dependencies`, which are checked. */
hipError_t graph_memory_allocate(struct graph *graph, const hipGraphNode_t *dependencies, size_t count,
                                 const hipMemAllocNodeParams *wanted, struct graph_memory **out);
hipError_t graph_memory_for_free_node(void *address, struct graph_memory **out);

void graph_memory_retain(struct graph_memory *memory);
void graph_memory_release(struct graph_memory *memory);

/*
 * The last step of adding a memory node, or any node to a graph that allocates. As in CUDA, either the allocating
 * graph frees an allocation or others do, each once.
 */
hipError_t graph_memory_admit_node(struct node *node, const hipGraphNode_t *dependencies, size_t count);
/* For a graph that is being destroyed. */
void graph_memory_forget_graph(struct graph *graph);

/* For a free outside any graph. `stream` may be NULL. hipErrorNotFound, which is not logged, for other memory. */
hipError_t graph_memory_free(void *address, struct stream *stream);

uint64_t graph_memory_figure(struct device *device, hipGraphMemAttributeType which);
void graph_memory_restart_figure(struct device *device, hipGraphMemAttributeType which);
