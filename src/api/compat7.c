#include "api/compat7.h"

#include <string.h>

#include "api/shims.h"

hipError_t compat7_pointer_attributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    if (!attributes || pointer)
        return api_hipPointerGetAttributes(attributes, pointer);
    *attributes = (hipPointerAttribute_t){.type = hipMemoryTypeUnregistered, .device = hipInvalidDeviceId};
    return hipSuccess;
}

/* Fills `room` and gives it back, or passes NULL on for the shim to refuse. */
static const hipMemsetParams *our_fill(const HIP_MEMSET_NODE_PARAMS *fill, hipMemsetParams *room)
{
    if (!fill)
        return NULL;
    *room = (hipMemsetParams){
        .dst = fill->dst,
        .elementSize = fill->elementSize,
        .height = fill->height,
        .pitch = fill->pitch,
        .value = fill->value,
        .width = fill->width,
    };
    return room;
}

hipError_t compat7_add_fill_node(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                 size_t dependency_count, const HIP_MEMSET_NODE_PARAMS *fill)
{
    return api_hipGraphAddMemsetNode(node, graph, dependencies, dependency_count,
                                     our_fill(fill, &(hipMemsetParams){0}));
}

hipError_t compat7_set_fill_node(hipGraphNode_t node, const HIP_MEMSET_NODE_PARAMS *fill)
{
    return api_hipGraphMemsetNodeSetParams(node, our_fill(fill, &(hipMemsetParams){0}));
}

hipError_t compat7_get_fill_node(hipGraphNode_t node, HIP_MEMSET_NODE_PARAMS *fill)
{
    hipMemsetParams ours;

    if (!fill)
        return hipErrorInvalidValue;
    hipError_t error = api_hipGraphMemsetNodeGetParams(node, &ours);
    if (error == hipSuccess)
        *fill = (HIP_MEMSET_NODE_PARAMS){ours.dst, ours.pitch, ours.value, ours.elementSize, ours.width, ours.height};
    return error;
}

hipError_t compat7_update_fill_node(hipGraphExec_t executable, hipGraphNode_t node, const HIP_MEMSET_NODE_PARAMS *fill)
{
    return api_hipGraphExecMemsetNodeSetParams(executable, node, our_fill(fill, &(hipMemsetParams){0}));
}

/* Other kinds keep the caller's own struct, into which an allocation node writes its address. */
static hipGraphNodeParams *our_node(hipGraphNodeParams *parameters, hipGraphNodeParams *room)
{
    HIP_MEMSET_NODE_PARAMS fill;

    if (!parameters || parameters->type != hipGraphNodeTypeMemset)
        return parameters;
    *room = *parameters;
    memcpy(&fill, &parameters->memset, sizeof(fill));
    our_fill(&fill, &room->memset);
    return room;
}

hipError_t compat7_add_node(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                            size_t dependency_count, hipGraphNodeParams *parameters)
{
    return api_hipGraphAddNode(node, graph, dependencies, dependency_count,
                               our_node(parameters, &(hipGraphNodeParams){0}));
}

hipError_t compat7_set_node(hipGraphNode_t node, hipGraphNodeParams *parameters)
{
    return api_hipGraphNodeSetParams(node, our_node(parameters, &(hipGraphNodeParams){0}));
}

hipError_t compat7_update_node(hipGraphExec_t executable, hipGraphNode_t node, hipGraphNodeParams *parameters)
{
    return api_hipGraphExecNodeSetParams(executable, node, our_node(parameters, &(hipGraphNodeParams){0}));
}
