#include "ctx/graph/capture.h"

#include "api/check.h"
#include "api/shims.h"

hipError_t api_hipStreamBeginCapture(hipStream_t handle, hipStreamCaptureMode mode)
{
    struct stream *stream = stream_from_handle(handle);
    hipError_t error = stream ? check_enum(mode, hipStreamCaptureMode, hipStreamCaptureModeRelaxed) : STREAM_BAD_HANDLE;
    return error == hipSuccess ? capture_begin(stream, mode, NULL, NULL, 0) : error;
}

hipError_t api_hipStreamBeginCaptureToGraph(hipStream_t handle, hipGraph_t graph_handle,
                                            const hipGraphNode_t *dependencies, const hipGraphEdgeData *edges,
                                            size_t dependency_count, hipStreamCaptureMode mode)
{
    if (edges)
        return error_report(hipErrorNotSupported,
                            "edges between nodes are all of one kind, so their data must be NULL");
    struct graph *graph = graph_from_handle(graph_handle);
    if (!graph)
        return hipErrorInvalidValue;
    struct stream *stream = stream_from_handle(handle);
    hipError_t error = stream ? check_enum(mode, hipStreamCaptureMode, hipStreamCaptureModeRelaxed) : STREAM_BAD_HANDLE;
    return error == hipSuccess ? capture_begin(stream, mode, graph, dependencies, dependency_count) : error;
}

hipError_t api_hipStreamEndCapture(hipStream_t handle, hipGraph_t *graph)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream || !graph)
        return stream ? error_null(graph) : STREAM_BAD_HANDLE;
    return capture_end(stream, graph);
}

hipError_t api_hipStreamGetCaptureInfo_v2(hipStream_t handle, hipStreamCaptureStatus *status, unsigned long long *id,
                                          hipGraph_t *graph, const hipGraphNode_t **dependencies,
                                          size_t *dependency_count)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream || !status)
        return stream ? error_null(status) : STREAM_BAD_HANDLE;
    struct capture_info info;
    hipError_t error = capture_describe(stream, dependencies || dependency_count, &info);
    if (error != hipSuccess)
        return error;

    *status = info.status;
    if (info.status != hipStreamCaptureStatusActive)
        return hipSuccess;
    if (id)
        *id = info.id;
    if (graph)
        *graph = info.graph;
    if (dependencies)
        *dependencies = info.frontier;
    if (dependency_count)
        *dependency_count = info.frontier_count;
    return hipSuccess;
}

hipError_t api_hipStreamUpdateCaptureDependencies(hipStream_t handle, hipGraphNode_t *dependencies,
                                                  size_t dependency_count, unsigned flags)
{
    struct stream *stream = stream_from_handle(handle);
    if (!stream)
        return STREAM_BAD_HANDLE;
    if (flags > hipStreamSetCaptureDependencies)
        return error_report(hipErrorInvalidValue, "%u says neither to add dependencies nor to set them", flags);
    return capture_set_frontier(stream, dependencies, dependency_count, flags == hipStreamAddCaptureDependencies);
}

hipError_t api_hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode)
{
    hipError_t error = mode ? check_enum(*mode, hipStreamCaptureMode, hipStreamCaptureModeRelaxed) : error_null(mode);
    if (error != hipSuccess)
        return error;
    hipStreamCaptureMode old = thread_self.capture_mode;
    thread_self.capture_mode = (uint8_t)*mode;
    *mode = old;
    return hipSuccess;
}
