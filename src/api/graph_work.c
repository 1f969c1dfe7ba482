#include "api/graph_work.h"

#include "api/box.h"
#include "api/launch.h"
#include "api/shims.h"
#include "ctx/graph/exec.h"
#include "ctx/graph/memory.h"
#include "ctx/launch/fatbin.h"

static hipError_t no_parameters(void)
{
    return error_report(hipErrorInvalidValue, "the parameters of a node are NULL");
}

hipError_t read_kernel_node(struct work *work, const hipKernelNodeParams *parameters)
{
    if (!parameters)
        return no_parameters();
    struct launch launch = {
        .function = handle_find(&function_table, parameters->func),
        .blocks = parameters->gridDim,
        .block = parameters->blockDim,
        .shared_bytes = parameters->sharedMemBytes,
        .arguments = parameters->kernelParams,
    };
    hipError_t error =
        launch.function ? hipSuccess : fatbin_function(parameters->func, thread_device(), &launch.function);
    if (error == hipSuccess && parameters->extra)
        error = launch_read_extra(parameters->extra, &launch);
    if (error == hipSuccess)
        error = work_kernel(work, &launch);
    if (error == hipSuccess)
        work->kernel.named = parameters->func;
    return error;
}

static hipError_t read_box(struct work *work, const struct box_copy *box)
{
    if (extent_is_empty(box->extent))
        return error_report(hipErrorInvalidValue, "a node cannot copy nothing");
    return work_copy(work, thread_device(), box);
}

hipError_t read_copy_node(struct work *work, const hipMemcpy3DParms *parameters)
{
    struct box_copy box;
    hipError_t error = box_from_parameters(parameters, &box);
    if (error == hipSuccess)
        error = read_box(work, &box);
    if (error == hipSuccess)
        work->copy.described = *parameters;
    return error;
}

hipError_t read_driver_copy_node(struct work *work, const HIP_MEMCPY3D *parameters)
{
    struct box_copy box;
    hipError_t error = box_from_driver(parameters, &box);
    if (error == hipSuccess)
        error = read_box(work, &box);
    if (error == hipSuccess)
        work->copy.described = box_parameters_from_driver(parameters);
    return error;
}

hipError_t read_range_copy_node(struct work *work, void *to, const void *from, size_t size, hipMemcpyKind kind)
{
    if (to == from || (to < from ? (uintptr_t)from - (uintptr_t)to : (uintptr_t)to - (uintptr_t)from) < size)
        return error_report(hipErrorInvalidValue, "a node cannot copy %zu bytes from %p to %p, which overlap", size,
                            from, to);
    return read_box(work, &(struct box_copy){{.address = to}, {.address = (void *)from}, {size, 1, 1}, kind});
}

hipError_t read_symbol_copy_node(struct work *work, bool into_symbol, const void *symbol, size_t offset,
                                 const void *other, size_t size, hipMemcpyKind kind)
{
    void *variable = NULL;
    hipError_t error = box_symbol_range(thread_device(), into_symbol, symbol, offset, size, kind, &variable);
    if (error != hipSuccess)
        return error;
    return read_range_copy_node(work, into_symbol ? variable : (void *)other, into_symbol ? other : variable, size,
                                kind);
}

hipError_t read_fill_node(struct work *work, const hipMemsetParams *parameters)
{
    if (!parameters)
        return no_parameters();
    unsigned size = parameters->elementSize;
    struct hb_extent extent = {parameters->width * size, parameters->height, 1};
    if ((size != 1 && size != 2 && size != 4) || !parameters->width || !extent.height ||
        parameters->width > SIZE_MAX / 4 || (extent.height > 1 && parameters->pitch < extent.width))
        return error_report(hipErrorInvalidValue,
                            "a node cannot fill %zu by %zu elements of %u bytes at a pitch of %zu", parameters->width,
                            parameters->height, size, parameters->pitch);

    uint32_t value = parameters->value;
    uint32_t pattern = size == 1 ? (value & 0xff) * 0x1010101U : size == 2 ? (value & 0xffff) * 0x10001U : value;
    hipError_t error = work_fill(work, thread_device(), pitched_of(parameters->dst, parameters->pitch, extent.height),
                                 pattern, extent);
    if (error == hipSuccess)
        work->fill.described = *parameters;
    return error;
}

hipError_t read_host_node(struct work *work, const hipHostNodeParams *parameters)
{
    if (!parameters || !parameters->fn)
        return error_report(hipErrorInvalidValue, "a host node needs a function");
    *work = (struct work){hipGraphNodeTypeHost, .host = *parameters};
    return hipSuccess;
}

hipError_t read_child_node(struct work *work, hipGraph_t child)
{
    struct graph *graph = graph_from_handle(child);
    return graph ? work_child(work, graph) : hipErrorInvalidValue;
}

hipError_t read_free_node(struct work *work, void *pointer)
{
    struct graph_memory *memory = NULL;
    hipError_t error = graph_memory_for_free_node(pointer, &memory);
    return error == hipSuccess ? work_memory(work, memory, NULL) : error;
}

hipError_t read_batch_node(struct work *work, const hipBatchMemOpNodeParams *parameters)
{
    if (!parameters)
        return no_parameters();
    if (parameters->flags)
        return error_report(hipErrorInvalidValue, "a batch of waits and writes takes no flags");
    return work_batch(work, thread_device(), parameters);
}

hipError_t read_any_node(struct work *work, const hipGraphNodeParams *parameters)
{
    if (!parameters)
        return no_parameters();
    switch (parameters->type) {
    case hipGraphNodeTypeKernel:
        return read_kernel_node(work, &parameters->kernel);
    case hipGraphNodeTypeMemcpy:
        return read_copy_node(work, &parameters->memcpy.copyParams);
    case hipGraphNodeTypeMemset:
        return read_fill_node(work, &parameters->memset);
    case hipGraphNodeTypeHost:
        return read_host_node(work, &parameters->host);
    case hipGraphNodeTypeGraph:
        return read_child_node(work, parameters->graph.graph);
    case hipGraphNodeTypeWaitEvent:
    case hipGraphNodeTypeEventRecord:
        return work_event(work, parameters->type, parameters->eventWait.event);
    case hipGraphNodeTypeEmpty:
        *work = WORK_EMPTY;
        return hipSuccess;
    case hipGraphNodeTypeExtSemaphoreSignal:
    case hipGraphNodeTypeExtSemaphoreWait:
    case hipGraphNodeTypeMemAlloc:
    case hipGraphNodeTypeMemFree:
        return error_report(hipErrorNotSupported, "libhip has no semaphore nodes, and memory nodes cannot be changed");
    default:
        return error_report(hipErrorInvalidValue, "%d is not a hipGraphNodeType for this call", (int)parameters->type);
    }
}

hipError_t node_add(hipGraphNode_t *handle, hipGraph_t graph_handle, const hipGraphNode_t *dependencies, size_t count,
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

hipError_t node_set(hipGraphNode_t handle, struct work *work, hipError_t read)
{
    if (read != hipSuccess)
        return read;
    struct node *node = node_of_type(handle, work->type);
    if (node)
        work_replace(&node->work, work);
    work_clear(work);
    return node ? hipSuccess : hipErrorInvalidValue;
}

hipError_t node_set_in_executable(hipGraphExec_t handle, hipGraphNode_t node, struct work *work, hipError_t read)
{
    if (read != hipSuccess)
        return read;
    struct graph_exec *exec = graph_exec_from_handle(handle);
    if (exec)
        return graph_exec_set_work(exec, node, work);
    work_clear(work);
    return hipErrorInvalidValue;
}

hipError_t api_hipGraphAddEmptyNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                    size_t dependency_count)
{
    return node_add(node, graph, dependencies, dependency_count, &WORK_EMPTY, hipSuccess);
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
    error = node_add(node, graph_handle, dependencies, dependency_count, &work, work_memory(&work, memory, parameters));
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
    return node_add(node, graph, dependencies, dependency_count, &work, read_any_node(&work, parameters));
}
