#include "api/compat7.h"

#include "api/shims.h"

hipError_t compat7_pointer_attributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    if (!attributes || pointer)
        return api_hipPointerGetAttributes(attributes, pointer);
    *attributes = (hipPointerAttribute_t){.type = hipMemoryTypeUnregistered, .device = hipInvalidDeviceId};
    return hipSuccess;
}

hipError_t compat7_free_async(void *pointer, hipStream_t stream)
{
    return pointer ? api_hipFreeAsync(pointer, stream) : hipSuccess;
}

hipError_t compat7_add_fill_node(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                 size_t dependency_count, const hipMemsetParams *fill, hipCtx_t context)
{
    (void)context;
    return api_hipGraphAddMemsetNode(node, graph, dependencies, dependency_count, fill);
}

hipError_t compat7_update_fill_node(hipGraphExec_t executable, hipGraphNode_t node, const hipMemsetParams *fill,
                                    hipCtx_t context)
{
    (void)context;
    return api_hipGraphExecMemsetNodeSetParams(executable, node, fill);
}
