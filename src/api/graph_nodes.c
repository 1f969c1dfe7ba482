/* Adding nodes to a graph, and changing them. */
#include "api/graph_work.h"
#include "api/shims.h"
#include "ctx/graph/memory.h"

/* `read` is the result of the call that filled in `work`. If that succeeded, add() and set() take over `work`. */
static hipError_t add(hipGraphNode_t *handle, hipGraph_t graph_handle, const hipGraphNode_t *dependencies, size_t count,
                      struct work *work, hipError_t read)
{
    if (read != hipSuccess)
        return read;
    struct graph *graph = graph_from_handle(graph_handle);
    if (!graph || !handle) {
        work_clear(work);
        return graph ? error_report(hipErrorInvalidValue, "the place for a node's handle is NULL")
                     : hipErrorInvalidValue;
    }
    struct node *node = NULL;
    hipError_t error = graph_add(graph, dependencies, count, work, &node);
    if (error == hipSuccess)
        *handle = handle_of(&node->slot);
    return error;
}

static hipError_t set(hipGraphNode_t handle, struct work *work, hipError_t read)
{
    if (read != hipSuccess)
        return read;
    struct node *node = node_of_type(handle, work->type);
    if (node)
        work_replace(&node->work, work);
    work_clear(work);
    return node ? hipSuccess : hipErrorInvalidValue;
}

hipError_t api_hipGraphAddKernelNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                     size_t dependency_count, const hipKernelNodeParams *parameters)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work, read_kernel_node(&work, parameters));
}

hipError_t api_hipGraphKernelNodeSetParams(hipGraphNode_t node, const hipKernelNodeParams *parameters)
{
    struct work work;
    return set(node, &work, read_kernel_node(&work, parameters));
}

hipError_t api_hipGraphAddMemcpyNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                     size_t dependency_count, const hipMemcpy3DParms *copy)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work, read_copy_node(&work, copy));
}

hipError_t api_hipGraphMemcpyNodeSetParams(hipGraphNode_t node, const hipMemcpy3DParms *copy)
{
    struct work work;
    return set(node, &work, read_copy_node(&work, copy));
}

hipError_t api_hipDrvGraphAddMemcpyNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                        size_t dependency_count, const HIP_MEMCPY3D *copy, hipCtx_t context)
{
    struct work work;
    (void)context;
    return add(node, graph, dependencies, dependency_count, &work, read_driver_copy_node(&work, copy));
}

hipError_t api_hipDrvGraphMemcpyNodeSetParams(hipGraphNode_t node, const HIP_MEMCPY3D *copy)
{
    struct work work;
    return set(node, &work, read_driver_copy_node(&work, copy));
}

hipError_t api_hipGraphAddMemcpyNode1D(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                       size_t dependency_count, void *to, const void *from, size_t size,
                                       hipMemcpyKind kind)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work, read_range_copy_node(&work, to, from, size, kind));
}

hipError_t api_hipGraphMemcpyNodeSetParams1D(hipGraphNode_t node, void *to, const void *from, size_t size,
                                             hipMemcpyKind kind)
{
    struct work work;
    return set(node, &work, read_range_copy_node(&work, to, from, size, kind));
}

hipError_t api_hipGraphAddMemcpyNodeFromSymbol(hipGraphNode_t *node, hipGraph_t graph,
                                               const hipGraphNode_t *dependencies, size_t dependency_count, void *to,
                                               const void *symbol, size_t size, size_t offset, hipMemcpyKind kind)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work,
               read_symbol_copy_node(&work, false, symbol, offset, to, size, kind));
}

hipError_t api_hipGraphMemcpyNodeSetParamsFromSymbol(hipGraphNode_t node, void *to, const void *symbol, size_t size,
                                                     size_t offset, hipMemcpyKind kind)
{
    struct work work;
    return set(node, &work, read_symbol_copy_node(&work, false, symbol, offset, to, size, kind));
}

hipError_t api_hipGraphAddMemcpyNodeToSymbol(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                             size_t dependency_count, const void *symbol, const void *from, size_t size,
                                             size_t offset, hipMemcpyKind kind)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work,
               read_symbol_copy_node(&work, true, symbol, offset, from, size, kind));
}

hipError_t api_hipGraphMemcpyNodeSetParamsToSymbol(hipGraphNode_t node, const void *symbol, const void *from,
                                                   size_t size, size_t offset, hipMemcpyKind kind)
{
    struct work work;
    return set(node, &work, read_symbol_copy_node(&work, true, symbol, offset, from, size, kind));
}

hipError_t api_hipGraphAddMemsetNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                     size_t dependency_count, const hipMemsetParams *fill)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work, read_fill_node(&work, fill));
}

hipError_t api_hipGraphMemsetNodeSetParams(hipGraphNode_t node, const hipMemsetParams *fill)
{
    struct work work;
    return set(node, &work, read_fill_node(&work, fill));
}

hipError_t api_hipGraphAddHostNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                   size_t dependency_count, const hipHostNodeParams *parameters)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work, read_host_node(&work, parameters));
}

hipError_t api_hipGraphHostNodeSetParams(hipGraphNode_t node, const hipHostNodeParams *parameters)
{
    struct work work;
    return set(node, &work, read_host_node(&work, parameters));
}

hipError_t api_hipGraphAddChildGraphNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                         size_t dependency_count, hipGraph_t child)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work, read_child_node(&work, child));
}

hipError_t api_hipGraphAddEventRecordNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                          size_t dependency_count, hipEvent_t event)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work,
               work_event(&work, hipGraphNodeTypeEventRecord, event));
}

hipError_t api_hipGraphEventRecordNodeSetEvent(hipGraphNode_t node, hipEvent_t event)
{
    struct work work;
    return set(node, &work, work_event(&work, hipGraphNodeTypeEventRecord, event));
}

hipError_t api_hipGraphAddEventWaitNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                        size_t dependency_count, hipEvent_t event)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work, work_event(&work, hipGraphNodeTypeWaitEvent, event));
}

hipError_t api_hipGraphEventWaitNodeSetEvent(hipGraphNode_t node, hipEvent_t event)
{
    struct work work;
    return set(node, &work, work_event(&work, hipGraphNodeTypeWaitEvent, event));
}

hipError_t api_hipGraphAddMemFreeNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                      size_t dependency_count, void *pointer)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work, read_free_node(&work, pointer));
}

hipError_t api_hipGraphAddBatchMemOpNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                         size_t dependency_count, const hipBatchMemOpNodeParams *parameters)
{
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work, read_batch_node(&work, parameters));
}

hipError_t api_hipGraphBatchMemOpNodeSetParams(hipGraphNode_t node, hipBatchMemOpNodeParams *parameters)
{
    struct work work;
    return set(node, &work, read_batch_node(&work, parameters));
}

hipError_t api_hipGraphNodeSetParams(hipGraphNode_t node, hipGraphNodeParams *parameters)
{
    struct work work;
    return set(node, &work, read_any_node(&work, parameters));
}

hipError_t api_hipGraphAddEmptyNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                    size_t dependency_count)
{
    return add(node, graph, dependencies, dependency_count, &WORK_EMPTY, hipSuccess);
}

hipError_t api_hipGraphAddMemAllocNode(hipGraphNode_t *node, hipGraph_t graph_handle,
                                       const hipGraphNode_t *dependencies, size_t dependency_count,
                                       hipMemAllocNodeParams *parameters)
{
    struct graph *graph = graph_from_handle(graph_handle);
    if (!graph || !parameters)
        return graph ? error_null(parameters) : hipErrorInvalidValue;
    struct graph_memory *memory = NULL;
    hipError_t error = graph_check_dependencies(graph, dependencies, dependency_count);
    if (error == hipSuccess)
        error = graph_allocate(graph, dependencies, dependency_count, parameters, &memory);
    if (error != hipSuccess)
        return error;

    struct work work;
    error = add(node, graph_handle, dependencies, dependency_count, &work, work_memory(&work, memory, parameters));
    if (error == hipSuccess)
        parameters->dptr = graph_memory_address(memory);
    return error;
}

hipError_t api_hipGraphAddNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                               size_t dependency_count, hipGraphNodeParams *parameters)
{
    if (parameters && parameters->type == hipGraphNodeTypeMemAlloc)
        return api_hipGraphAddMemAllocNode(node, graph, dependencies, dependency_count, &parameters->alloc);
    if (parameters && parameters->type == hipGraphNodeTypeMemFree)
        return api_hipGraphAddMemFreeNode(node, graph, dependencies, dependency_count, parameters->free.dptr);
    struct work work;
    return add(node, graph, dependencies, dependency_count, &work, read_any_node(&work, parameters));
}
