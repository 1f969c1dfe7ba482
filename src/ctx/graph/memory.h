/*
 * The memory of allocation nodes. Its address must be the same on every launch, and old ROCr cannot reserve addresses
 * alone, so a node takes a block of the device's graph pool when it is made. Launching the node only makes the block
 * live. A later node of the same graph takes the block over when it follows the node that frees it.
 */
#pragma once

#include "ctx/graph/graph.h"

/* One lock guards the fields that change, for all of them. */
struct graph_memory {
    struct list link;
    struct device *device;
    void *address; /* NULL after a reset of the device */
    size_t size;
    hipGraph_t graph;            /* that allocates it */
    unsigned references;         /* each work that names it, and one while it is live */
    const struct node *own_free; /* in that graph, after its latest allocation; only compared */
    bool freed_outside;          /* by a node of another graph */
    bool live;
    struct stream *user; /* with a reference: the last on which it was launched or freed */
};

/* Each gives a reference. The first is for a node of `graph` that is to follow `dependencies`, which are checked. */
hipError_t graph_memory_allocate(struct graph *graph, const hipGraphNode_t *dependencies, size_t count,
                                 const hipMemAllocNodeParams *wanted, struct graph_memory **out);
hipError_t graph_memory_for_free_node(void *address, struct graph_memory **out);

void graph_memory_retain(struct graph_memory *memory);
void graph_memory_release(struct graph_memory *memory);
/* The last step of adding a memory node. As in CUDA, either the allocating graph frees it or others do, each once. */
hipError_t graph_memory_admit_node(const struct node *node);

bool graph_memory_is_live(struct graph_memory *memory);
/* Follows a launch on `stream` of a node that allocates or frees it. */
void graph_memory_set_live(struct graph_memory *memory, bool live, struct stream *stream);
/* For a free outside any graph. `stream` may be NULL. hipErrorNotFound, which is not logged, for other memory. */
hipError_t graph_memory_free(void *address, struct stream *stream);

uint64_t graph_memory_figure(struct device *device, hipGraphMemAttributeType which);
void graph_memory_restart_figure(struct device *device, hipGraphMemAttributeType which);
void graph_memory_trim(struct device *device);
/* Precedes the freeing of the device's pools. */
void graph_memory_forget_device(struct device *device);
