/*
 * The allocations of graphs. A node gets its address when it is made (layout.h), in an arena of its graph. A launch
 * puts memory behind that address and makes the allocation live (claim.h), until a node or the program frees it.
 */
#pragma once

#include "ctx/graph/layout.h"
#include "ctx/memory/arena.h"
#include "util/pointer_table.h"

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

/* What a graph knows of the allocations that its nodes make and free. */
struct graph_allocations {
    hipGraph_t graph;
    struct layout *layout;              /* of its own; NULL until it has one */
    struct pointer_table foreign_frees; /* the allocations of other graphs that it frees */
};

static inline void *graph_memory_address(const struct graph_memory *memory)
{
    return (void *)memory->block.range.start;
}

/* Each gives a reference. The first is for a new node of `graph` that has that ancestry. */
hipError_t graph_memory_allocate(struct graph_allocations *graph, struct ancestry *ancestry,
                                 const hipMemAllocNodeParams *wanted, struct graph_memory **out);
hipError_t graph_memory_for_free_node(void *address, struct graph_memory **out);

void graph_memory_retain(struct graph_memory *memory);
void graph_memory_release(struct graph_memory *memory);

/*
 * The last step of adding a memory node, or any node to a graph that allocates. It makes the node's history. `freed`
 * is NULL unless the node frees. As in CUDA, either the allocating graph frees an allocation or others do, each once.
 */
hipError_t graph_memory_admit_node(struct graph_allocations *graph, struct ancestry *ancestry,
                                   struct graph_memory *freed, const struct history **history);
/* For a graph that is being destroyed. */
void graph_memory_forget_graph(struct graph_allocations *graph);
