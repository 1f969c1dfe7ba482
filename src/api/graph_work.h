/* Adding nodes and changing them. The shims of nodes.txt are made of these functions. */
#pragma once

#include "ctx/graph/graph.h"

/* `read` is the result of the call that filled in `work`. If that succeeded, these take over `work`. */
hipError_t node_add(hipGraphNode_t *handle, hipGraph_t graph_handle, const hipGraphNode_t *dependencies, size_t count,
                    struct work *work, hipError_t read);
hipError_t node_set(hipGraphNode_t handle, struct work *work, hipError_t read);
hipError_t node_set_in_executable(hipGraphExec_t handle, hipGraphNode_t node, struct work *work, hipError_t read);

/* Each reader checks one of HIP's descriptions of a node, and fills in `*work` only if it succeeds. */
hipError_t read_kernel_node(struct work *work, const hipKernelNodeParams *parameters);
hipError_t read_copy_node(struct work *work, const hipMemcpy3DParms *parameters);
hipError_t read_driver_copy_node(struct work *work, const HIP_MEMCPY3D *parameters);
hipError_t read_range_copy_node(struct work *work, void *to, const void *from, size_t size, hipMemcpyKind kind);
/* `other` is the source if `into_symbol` is set, and else the destination. */
hipError_t read_symbol_copy_node(struct work *work, bool into_symbol, const void *symbol, size_t offset,
                                 const void *other, size_t size, hipMemcpyKind kind);
hipError_t read_fill_node(struct work *work, const hipMemsetParams *parameters);
hipError_t read_host_node(struct work *work, const hipHostNodeParams *parameters);
hipError_t read_child_node(struct work *work, hipGraph_t child);
hipError_t read_free_node(struct work *work, void *pointer);
hipError_t read_batch_node(struct work *work, const hipBatchMemOpNodeParams *parameters);
/* Reads a node of any type whose parameters can be changed later, which leaves out allocation and free nodes. */
hipError_t read_any_node(struct work *work, const hipGraphNodeParams *parameters);
