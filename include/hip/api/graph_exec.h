/* Executable graphs. A change affects later launches only, and leaves the original graph alone; `node` is always a node
 * of that graph. A handle that is not alive gives hipErrorInvalidValue. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Make a graph ready to launch. hipErrorInvalidValue if it has a cycle. `failed_node` and `log` may be NULL. */
hipError_t hipGraphInstantiate(hipGraphExec_t *executable, hipGraph_t graph, hipGraphNode_t *failed_node, char *log,
                               size_t log_size);
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *executable, hipGraph_t graph, unsigned long long flags);
hipError_t hipGraphInstantiateWithParams(hipGraphExec_t *executable, hipGraph_t graph,
                                         hipGraphInstantiateParams *parameters);

/* The hipGraphInstantiateFlags that an executable graph was made with. */
hipError_t hipGraphExecGetFlags(hipGraphExec_t executable, unsigned long long *flags);

/* Destroys an executable graph. Launches that are queued still finish. */
hipError_t hipGraphExecDestroy(hipGraphExec_t executable);

/* Runs an executable graph, after the stream's earlier work and after its own earlier launches. */
hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream);

/* Prepares an executable graph, so that its first launch is as quick as later ones. */
hipError_t hipGraphUpload(hipGraphExec_t executable, hipStream_t stream);

/* Takes all parameters from a graph of the same shape. Otherwise nothing changes: hipErrorGraphExecUpdateFailure, and
 * the outputs say why. */
hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t *failed_node,
                              hipGraphExecUpdateResult *outcome);

/* Set and get whether a kernel, copy or fill node runs. A disabled node still orders the nodes before and after it. */
hipError_t hipGraphNodeSetEnabled(hipGraphExec_t executable, hipGraphNode_t node, unsigned enabled);
hipError_t hipGraphNodeGetEnabled(hipGraphExec_t executable, hipGraphNode_t node, unsigned *enabled);

/* Change one node, as the functions of graph_nodes.h do. It keeps its kind and its device, and a child graph its shape.
 */
hipError_t hipGraphExecNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node, hipGraphNodeParams *parameters);
hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           const hipKernelNodeParams *parameters);
hipError_t hipGraphExecMemcpyNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node, hipMemcpy3DParms *copy);
hipError_t hipGraphExecMemcpyNodeSetParams1D(hipGraphExec_t executable, hipGraphNode_t node, void *destination,
                                             const void *source, size_t size, hipMemcpyKind kind);
hipError_t hipGraphExecMemcpyNodeSetParamsFromSymbol(hipGraphExec_t executable, hipGraphNode_t node, void *destination,
                                                     const void *symbol, size_t size, size_t offset,
                                                     hipMemcpyKind kind);
hipError_t hipGraphExecMemcpyNodeSetParamsToSymbol(hipGraphExec_t executable, hipGraphNode_t node, const void *symbol,
                                                   const void *source, size_t size, size_t offset, hipMemcpyKind kind);
hipError_t hipDrvGraphExecMemcpyNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node, const HIP_MEMCPY3D *copy,
                                              hipCtx_t context);
hipError_t hipGraphExecMemsetNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node, const hipMemsetParams *fill);
hipError_t hipDrvGraphExecMemsetNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                              const hipMemsetParams *fill, hipCtx_t context);
hipError_t hipGraphExecHostNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                         const hipHostNodeParams *parameters);
hipError_t hipGraphExecChildGraphNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node, hipGraph_t child);
hipError_t hipGraphExecEventRecordNodeSetEvent(hipGraphExec_t executable, hipGraphNode_t node, hipEvent_t event);
hipError_t hipGraphExecEventWaitNodeSetEvent(hipGraphExec_t executable, hipGraphNode_t node, hipEvent_t event);
hipError_t hipGraphExecBatchMemOpNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                               const hipBatchMemOpNodeParams *parameters);

LIBHIP_END_DECLS
