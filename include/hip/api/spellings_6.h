/*
 * Three functions took other parameters up to HIP 6. Both forms compile, in C and C++, and call today's binary
 * interface. spellings_2016.h explains why each compiler gets its own way of adding a form.
 */
#pragma once

/* Converts a fill into `room`, and gives that. NULL stays NULL, for the library to refuse. */
static inline const hipMemsetParams *libhip_fill_of_6(hipMemsetParams *room, const HIP_MEMSET_NODE_PARAMS *fill)
{
    if (!fill)
        return NULL;
    room->dst = (void *)fill->dst;
    room->pitch = fill->pitch;
    room->value = fill->value;
    room->elementSize = fill->elementSize;
    room->width = fill->width;
    room->height = fill->height;
    return room;
}

#ifdef __cplusplus

#if defined(__clang__) && !defined(__NVCC__)
#define LIBHIP_OLD_FORM static inline
#define LIBHIP_NO_ADDRESS __attribute__((pass_object_size(0)))
#else
#define LIBHIP_OLD_FORM template <class = void> static inline
#define LIBHIP_NO_ADDRESS
#endif

/* A name with :: in front does not see into this namespace, and so still means today's function. */
namespace libhip_6
{
LIBHIP_OLD_FORM hipError_t hipCtxGetApiVersion(hipCtx_t context, int *const version LIBHIP_NO_ADDRESS)
{
    return ::hipCtxGetApiVersion(context, reinterpret_cast<unsigned *>(version));
}

LIBHIP_OLD_FORM hipError_t hipDrvGraphAddMemsetNode(hipGraphNode_t *node, hipGraph_t graph,
                                                    const hipGraphNode_t *dependencies, size_t dependency_count,
                                                    const HIP_MEMSET_NODE_PARAMS *const fill LIBHIP_NO_ADDRESS,
                                                    hipCtx_t context)
{
    hipMemsetParams room;
    return ::hipDrvGraphAddMemsetNode(node, graph, dependencies, dependency_count, libhip_fill_of_6(&room, fill),
                                      context);
}

LIBHIP_OLD_FORM hipError_t
hipDrvGraphExecMemsetNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                   const HIP_MEMSET_NODE_PARAMS *const fill LIBHIP_NO_ADDRESS, hipCtx_t context)
{
    hipMemsetParams room;
    return ::hipDrvGraphExecMemsetNodeSetParams(executable, node, libhip_fill_of_6(&room, fill), context);
}
} // namespace libhip_6
using namespace libhip_6;

#if defined(__clang__) && !defined(__NVCC__)
/* With clang an old form has no address, so it can be global too, and a call with :: in front finds it. */
using libhip_6::hipCtxGetApiVersion;
using libhip_6::hipDrvGraphAddMemsetNode;
using libhip_6::hipDrvGraphExecMemsetNodeSetParams;
#endif

#undef LIBHIP_OLD_FORM
#undef LIBHIP_NO_ADDRESS

#else

static inline const hipMemsetParams *libhip_fill_as_given(hipMemsetParams *unused, const hipMemsetParams *fill)
{
    (void)unused;
    return fill;
}

#define LIBHIP_FILL(fill)                                                                                              \
    __extension__ _Generic((fill),                                                                                     \
        HIP_MEMSET_NODE_PARAMS *: libhip_fill_of_6,                                                                    \
        const HIP_MEMSET_NODE_PARAMS *: libhip_fill_of_6,                                                              \
        default: libhip_fill_as_given)(&(hipMemsetParams){0}, fill)

/* Only an argument changes, so a call through a member of the same name works too. */
#define hipCtxGetApiVersion(context, version)                                                                          \
    hipCtxGetApiVersion(context, __extension__ _Generic((version), int *: (unsigned *)(version), default: (version)))
#define hipDrvGraphAddMemsetNode(node, graph, dependencies, dependency_count, fill, context)                           \
    hipDrvGraphAddMemsetNode(node, graph, dependencies, dependency_count, LIBHIP_FILL(fill), context)
#define hipDrvGraphExecMemsetNodeSetParams(executable, node, fill, context)                                            \
    hipDrvGraphExecMemsetNodeSetParams(executable, node, LIBHIP_FILL(fill), context)

#endif
