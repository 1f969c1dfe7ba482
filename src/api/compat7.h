/* Where libamdhip64.so.7 differs from ours. */
#pragma once

#include "hip/hip_runtime_api.h"

hipError_t compat7_pointer_attributes(hipPointerAttribute_t *attributes, const void *pointer);
hipError_t compat7_free_async(void *pointer, hipStream_t stream);

/* HIP 7 has no HIP_MEMSET_NODE_PARAMS, so the driver-style calls take the other struct. */
hipError_t compat7_add_fill_node(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                 size_t dependency_count, const hipMemsetParams *fill, hipCtx_t context);
hipError_t compat7_update_fill_node(hipGraphExec_t executable, hipGraphNode_t node, const hipMemsetParams *fill,
                                    hipCtx_t context);
