/* What HIP 6 does differently from the core. libamdhip64.so.5 has these functions too, unless abi5.h has its own. */
#pragma once

#include "hip/hip_runtime_api.h"

/* The release that the library was built to report, LAYER_VERSION. */
hipError_t abi6_version(int *version);

/* The last error is the result of the latest call, so a success erases a failure. */
hipError_t abi6_get_last_error(void);
hipError_t abi6_peek_at_last_error(void);

/* These two refuse a NULL pointer. */
hipError_t abi6_pointer_attributes(hipPointerAttribute_t *attributes, const void *pointer);
hipError_t abi6_free_async(void *pointer, hipStream_t stream);

/* The flags of a stream's write are reserved, and ignored. */
hipError_t abi6_write_value_32(hipStream_t stream, void *address, uint32_t value, unsigned flags);
hipError_t abi6_write_value_64(hipStream_t stream, void *address, uint64_t value, unsigned flags);

/* The driver-style calls have a struct of their own for a fill. */
hipError_t abi6_add_fill_node(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                              size_t dependency_count, const HIP_MEMSET_NODE_PARAMS *fill, hipCtx_t context);
hipError_t abi6_update_fill_node(hipGraphExec_t executable, hipGraphNode_t node, const HIP_MEMSET_NODE_PARAMS *fill,
                                 hipCtx_t context);

/* Links with the hiprtc of ROCm 6, where a system has several. */
hipError_t abi6_link_create(unsigned option_count, hipJitOption *option_names, void **option_values,
                            hipLinkState_t *state);
