/* Each function checks one of HIP's descriptions of a node, and fills in `*work` only if it succeeds. */
#pragma once

#include "ctx/graph/graph.h"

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
