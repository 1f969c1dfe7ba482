/* What the cases about graphs share. All that these give out is released when the case ends. */
#pragma once

#include "kernels.h"
#include "suite.h"

hipGraph_t new_graph(void);
hipGraphExec_t instantiated(hipGraph_t graph);
/* Ends the capture. */
hipGraph_t captured(hipStream_t stream);
/* Launches it on a new stream, and waits. */
void run_exec(hipGraphExec_t executable);

/* A launch of kernel_step on one word, with room for what its parameters point to. */
struct step_launch {
    hipKernelNodeParams parameters;
    uint32_t *destination;
    const uint32_t *source;
    uint32_t salt, count;
    void *arguments[4];
};

hipKernelNodeParams *step_parameters(uint32_t *destination, const uint32_t *source, uint32_t salt);
/* `after` may be NULL. */
hipGraphNode_t add_step(hipGraph_t graph, hipGraphNode_t after, uint32_t *destination, const uint32_t *source,
                        uint32_t salt);
hipGraphNode_t add_empty(hipGraph_t graph, hipGraphNode_t after);
size_t node_count(hipGraph_t graph);
size_t edge_count(hipGraph_t graph);
/* A figure of device 0. */
uint64_t graph_memory(hipGraphMemAttributeType which);
