/* Where libamdhip64.so.7 differs from ours. In HIP 7, hipMemsetParams took the layout of HIP_MEMSET_NODE_PARAMS. */
#pragma once

#include "hip/hip_runtime_api.h"

hipError_t compat7_pointer_attributes(hipPointerAttribute_t *attributes, const void *pointer);

hipError_t compat7_add_fill_node(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                 size_t dependency_count, const HIP_MEMSET_NODE_PARAMS *fill);
hipError_t compat7_set_fill_node(hipGraphNode_t node, const HIP_MEMSET_NODE_PARAMS *fill);
hipError_t compat7_get_fill_node(hipGraphNode_t node, HIP_MEMSET_NODE_PARAMS *fill);
hipError_t compat7_update_fill_node(hipGraphExec_t executable, hipGraphNode_t node, const HIP_MEMSET_NODE_PARAMS *fill);

/* The general forms hold such a fill in their union. */
hipError_t compat7_add_node(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                            size_t dependency_count, hipGraphNodeParams *parameters);
hipError_t compat7_set_node(hipGraphNode_t node, hipGraphNodeParams *parameters);
hipError_t compat7_update_node(hipGraphExec_t executable, hipGraphNode_t node, hipGraphNodeParams *parameters);
