/* Reading a node's parameters back, and the attributes of kernel nodes. */
#include "api/box.h"
#include "api/check.h"
#include "api/shims.h"
#include "ctx/graph/graph.h"
#include "ctx/graph/memory.h"

/* The work of a node. NULL, with a message, if the node has another type or the program's `pointer` is NULL. */
static struct work *work_of(hipGraphNode_t handle, hipGraphNodeType type, const void *pointer)
{
    struct node *node = node_of_type(handle, type);
    if (node && !pointer)
        error_log("the place for a node's parameters is NULL");
    return node && pointer ? &node->work : NULL;
}

hipError_t api_hipGraphMemcpyNodeGetParams(hipGraphNode_t node, hipMemcpy3DParms *copy)
{
    const struct work *work = work_of(node, hipGraphNodeTypeMemcpy, copy);
    return work ? answer(copy, work->copy.described) : hipErrorInvalidValue;
}

hipError_t api_hipDrvGraphMemcpyNodeGetParams(hipGraphNode_t node, HIP_MEMCPY3D *copy)
{
    const struct work *work = work_of(node, hipGraphNodeTypeMemcpy, copy);
    return work ? answer(copy, box_driver_from_parameters(&work->copy.described)) : hipErrorInvalidValue;
}

hipError_t api_hipGraphMemsetNodeGetParams(hipGraphNode_t node, hipMemsetParams *fill)
{
    const struct work *work = work_of(node, hipGraphNodeTypeMemset, fill);
    return work ? answer(fill, work->fill.described) : hipErrorInvalidValue;
}

hipError_t api_hipGraphHostNodeGetParams(hipGraphNode_t node, hipHostNodeParams *parameters)
{
    const struct work *work = work_of(node, hipGraphNodeTypeHost, parameters);
    return work ? answer(parameters, work->host) : hipErrorInvalidValue;
}

hipError_t api_hipGraphChildGraphNodeGetGraph(hipGraphNode_t node, hipGraph_t *child)
{
    const struct work *work = work_of(node, hipGraphNodeTypeGraph, child);
    return work ? answer(child, handle_of(&work->child->slot)) : hipErrorInvalidValue;
}

hipError_t api_hipGraphEventRecordNodeGetEvent(hipGraphNode_t node, hipEvent_t *event)
{
    const struct work *work = work_of(node, hipGraphNodeTypeEventRecord, event);
    return work ? answer(event, work->event) : hipErrorInvalidValue;
}

hipError_t api_hipGraphEventWaitNodeGetEvent(hipGraphNode_t node, hipEvent_t *event)
{
    const struct work *work = work_of(node, hipGraphNodeTypeWaitEvent, event);
    return work ? answer(event, work->event) : hipErrorInvalidValue;
}

hipError_t api_hipGraphMemAllocNodeGetParams(hipGraphNode_t node, hipMemAllocNodeParams *parameters)
{
    const struct work *work = work_of(node, hipGraphNodeTypeMemAlloc, parameters);
    return work ? answer(parameters, work->memory.described) : hipErrorInvalidValue;
}

hipError_t api_hipGraphMemFreeNodeGetParams(hipGraphNode_t node, void *pointer)
{
    const struct work *work = work_of(node, hipGraphNodeTypeMemFree, pointer);
    if (work)
        *(void **)pointer = graph_memory_address(work->memory.memory);
    return work ? hipSuccess : hipErrorInvalidValue;
}

hipError_t api_hipGraphBatchMemOpNodeGetParams(hipGraphNode_t node, hipBatchMemOpNodeParams *parameters)
{
    const struct work *work = work_of(node, hipGraphNodeTypeBatchMemOp, parameters);
    return work ? answer(parameters, work->batch) : hipErrorInvalidValue;
}

hipError_t api_hipGraphKernelNodeGetParams(hipGraphNode_t node, hipKernelNodeParams *parameters)
{
    const struct work *work = work_of(node, hipGraphNodeTypeKernel, parameters);
    hipError_t error = work ? work_check_loaded(work) : hipErrorInvalidValue;
    if (error != hipSuccess)
        return error;

    const struct kernel_work *kernel = &work->kernel;
    const struct function *function = kernel->launch.function;
    for (uint32_t i = 0; i < function->kernel->argument_count; i++)
        kernel->pointers[i] = (char *)kernel->launch.packed + function->kernel->arguments[i].offset;
    *parameters = (hipKernelNodeParams){
        .blockDim = kernel->launch.block,
        .func = (void *)kernel->named,
        .gridDim = kernel->launch.blocks,
        .kernelParams = kernel->pointers,
        .sharedMemBytes = (unsigned)kernel->launch.shared_bytes,
    };
    return hipSuccess;
}

static hipError_t unknown_attribute(hipLaunchAttributeID attribute)
{
    return error_report(hipErrorInvalidValue, "%d is not an attribute of a kernel node", (int)attribute);
}

static bool is_valid_window(const hipAccessPolicyWindow *window)
{
    /* No AMD GPU has a window of persisting accesses, so only a window of 0 bytes is valid. */
    return !window->num_bytes && window->hitRatio >= 0 && window->hitRatio <= 1 &&
           (unsigned)window->hitProp <= hipAccessPropertyPersisting &&
           (unsigned)window->missProp <= hipAccessPropertyStreaming;
}

hipError_t api_hipGraphKernelNodeSetAttribute(hipGraphNode_t node, hipLaunchAttributeID attribute,
                                              const hipLaunchAttributeValue *value)
{
    struct work *work = work_of(node, hipGraphNodeTypeKernel, value);
    if (!work)
        return hipErrorInvalidValue;
    switch (attribute) {
    case hipLaunchAttributeAccessPolicyWindow:
        if (!is_valid_window(&value->accessPolicyWindow))
            return error_report(hipErrorInvalidValue,
                                "a window has 0 bytes, a ratio from 0 to 1, and misses that do not persist");
        work->kernel.window = value->accessPolicyWindow;
        return hipSuccess;
    case hipLaunchAttributeCooperative:
        work->kernel.cooperative = value->cooperative;
        return hipSuccess;
    case hipLaunchAttributePriority:
        if (value->priority < STREAM_PRIORITY_HIGH || value->priority > STREAM_PRIORITY_LOW)
            return error_report(hipErrorInvalidValue, "%d is not a priority of a stream", value->priority);
        work->kernel.priority = value->priority;
        return hipSuccess;
    default:
        return unknown_attribute(attribute);
    }
}

hipError_t api_hipGraphKernelNodeGetAttribute(hipGraphNode_t node, hipLaunchAttributeID attribute,
                                              hipLaunchAttributeValue *value)
{
    const struct work *work = work_of(node, hipGraphNodeTypeKernel, value);
    if (!work)
        return hipErrorInvalidValue;
    if (attribute == hipLaunchAttributeAccessPolicyWindow)
        value->accessPolicyWindow = work->kernel.window;
    else if (attribute == hipLaunchAttributeCooperative)
        value->cooperative = work->kernel.cooperative;
    else if (attribute == hipLaunchAttributePriority)
        value->priority = work->kernel.priority;
    else
        return unknown_attribute(attribute);
    return hipSuccess;
}

hipError_t api_hipGraphKernelNodeCopyAttributes(hipGraphNode_t source, hipGraphNode_t destination)
{
    const struct node *from = node_of_type(source, hipGraphNodeTypeKernel);
    struct node *to = node_of_type(destination, hipGraphNodeTypeKernel);
    if (!from || !to)
        return hipErrorInvalidValue;
    kernel_work_copy_attributes(&to->work.kernel, &from->work.kernel);
    return hipSuccess;
}
