#include "api/abi/abi6.h"

#include "api/entry.h"
#include "api/rtc.h"
#include "api/shims.h"
#include "ctx/core/error.h"

hipError_t abi6_version(int *version)
{
    if (!version)
        return error_report(hipErrorInvalidValue, "the place for a version is NULL");
    *version = LAYER_VERSION;
    return hipSuccess;
}

hipError_t abi6_peek_at_last_error(void)
{
    return entry_errors.last_result;
}

hipError_t abi6_get_last_error(void)
{
    hipError_t error = entry_errors.last_result;

    api_hipGetLastError();
    return error;
}

hipError_t abi6_pointer_attributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    return attributes && !pointer ? hipErrorInvalidValue : api_hipPointerGetAttributes(attributes, pointer);
}

hipError_t abi6_free_async(void *pointer, hipStream_t stream)
{
    if (!pointer)
        return error_report(hipErrorInvalidValue, "hipFreeAsync: pointer is NULL");
    return api_hipFreeAsync(pointer, stream);
}

hipError_t abi6_write_value_32(hipStream_t stream, void *address, uint32_t value, unsigned flags)
{
    (void)flags;
    return api_hipStreamWriteValue32(stream, address, value, hipStreamWriteValueDefault);
}

hipError_t abi6_write_value_64(hipStream_t stream, void *address, uint64_t value, unsigned flags)
{
    (void)flags;
    return api_hipStreamWriteValue64(stream, address, value, hipStreamWriteValueDefault);
}

hipError_t abi6_add_fill_node(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,
                              size_t dependency_count, const HIP_MEMSET_NODE_PARAMS *fill, hipCtx_t context)
{
    hipMemsetParams room;
    return api_hipDrvGraphAddMemsetNode(node, graph, dependencies, dependency_count, libhip_fill_of_6(&room, fill),
                                        context);
}

hipError_t abi6_update_fill_node(hipGraphExec_t executable, hipGraphNode_t node, const HIP_MEMSET_NODE_PARAMS *fill,
                                 hipCtx_t context)
{
    hipMemsetParams room;
    return api_hipDrvGraphExecMemsetNodeSetParams(executable, node, libhip_fill_of_6(&room, fill), context);
}

hipError_t abi6_link_create(unsigned option_count, hipJitOption *option_names, void **option_values,
                            hipLinkState_t *state)
{
    if (state && !rtc_function(LAYER_ABI, "hiprtcLinkCreate"))
        return hipErrorNotSupported;
    return api_hipLinkCreate(option_count, option_names, option_values, state);
}
