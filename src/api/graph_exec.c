/* Executable graphs. */
#include "api/check.h"
#include "api/shims.h"
#include "ctx/graph/capture.h"
#include "ctx/graph/exec.h"

static hipError_t instantiate(hipGraphExec_t *handle, hipGraph_t graph_handle, unsigned long long flags,
                              unsigned long long known)
{
    struct graph *graph = graph_from_handle(graph_handle);
    if (!graph || !handle)
        return graph ? error_report(hipErrorInvalidValue, "the place for an executable graph's handle is NULL")
                     : hipErrorInvalidValue;
    if (flags & ~known)
        return error_report(hipErrorInvalidValue, "a graph cannot be instantiated here with the flags 0x%llx",
                            flags & ~known);
    return graph_exec_create(graph, flags, handle);
}

/* UseNodePriority is accepted as a hint: all of a graph's kernels get the priority of the stream that launches it. */
#define USUAL_FLAGS (hipGraphInstantiateFlagAutoFreeOnLaunch | hipGraphInstantiateFlagUseNodePriority)

hipError_t api_hipGraphInstantiate(hipGraphExec_t *executable, hipGraph_t graph, hipGraphNode_t *failed_node, char *log,
                                   size_t log_size)
{
    if (failed_node)
        *failed_node = NULL;
    if (log && log_size)
        log[0] = '\0';
    return instantiate(executable, graph, 0, 0);
}

hipError_t api_hipGraphInstantiateWithFlags(hipGraphExec_t *executable, hipGraph_t graph, unsigned long long flags)
{
    return instantiate(executable, graph, flags, USUAL_FLAGS);
}

hipError_t api_hipGraphInstantiateWithParams(hipGraphExec_t *executable, hipGraph_t graph,
                                             hipGraphInstantiateParams *parameters)
{
    if (!parameters)
        return error_null(parameters);
    hipError_t error = instantiate(executable, graph, parameters->flags, USUAL_FLAGS | hipGraphInstantiateFlagUpload);
    if (error == hipSuccess && (parameters->flags & hipGraphInstantiateFlagUpload)) {
        error = api_hipGraphUpload(*executable, parameters->uploadStream);
        if (error != hipSuccess)
            api_hipGraphExecDestroy(*executable);
    }
    parameters->errNode_out = NULL;
    parameters->result_out = error == hipSuccess ? hipGraphInstantiateSuccess : hipGraphInstantiateError;
    return error;
}

hipError_t api_hipGraphExecGetFlags(hipGraphExec_t handle, unsigned long long *flags)
{
    const struct graph_exec *exec = graph_exec_from_handle(handle);
    return exec ? answer(flags, exec->flags) : hipErrorInvalidValue;
}

hipError_t api_hipGraphExecDestroy(hipGraphExec_t handle)
{
    struct graph_exec *exec = graph_exec_from_handle(handle);
    return exec ? graph_exec_destroy(exec) : hipErrorInvalidValue;
}

NEVER_INLINE static hipError_t capture_graph(struct graph_exec *exec, struct stream *stream)
{
    struct graph *graph = NULL;
    hipError_t error = graph_exec_to_graph(exec, &graph);
    if (error != hipSuccess)
        return error;
    struct work work;
    error = capture_work(stream, &work, work_child(&work, graph));
    graph_destroy(graph);
    return error;
}

FLATTEN hipError_t api_hipGraphLaunch(hipGraphExec_t handle, hipStream_t stream_handle)
{
    struct graph_exec *exec = graph_exec_from_handle(handle);
    struct stream *stream = stream_from_handle(stream_handle);
    if (!exec || !stream)
        return exec ? STREAM_BAD_HANDLE : hipErrorInvalidValue;
    return stream_is_capturing(stream) ? capture_graph(exec, stream) : graph_exec_launch(exec, stream);
}

hipError_t api_hipGraphUpload(hipGraphExec_t handle, hipStream_t stream_handle)
{
    struct graph_exec *exec = graph_exec_from_handle(handle);
    struct stream *stream = stream_from_handle(stream_handle);
    if (!exec || !stream)
        return exec ? STREAM_BAD_HANDLE : hipErrorInvalidValue;
    return graph_exec_prepare(exec, stream);
}

hipError_t api_hipGraphExecUpdate(hipGraphExec_t handle, hipGraph_t graph_handle, hipGraphNode_t *failed_node,
                                  hipGraphExecUpdateResult *outcome)
{
    if (!failed_node || !outcome)
        return outcome ? error_null(failed_node) : error_null(outcome);
    struct graph_exec *exec = graph_exec_from_handle(handle);
    struct graph *graph = graph_from_handle(graph_handle);
    return exec && graph ? graph_exec_update(exec, graph, failed_node, outcome) : hipErrorInvalidValue;
}

hipError_t api_hipGraphNodeSetEnabled(hipGraphExec_t handle, hipGraphNode_t node, unsigned enabled)
{
    struct graph_exec *exec = graph_exec_from_handle(handle);
    return exec ? graph_exec_set_enabled(exec, node, enabled) : hipErrorInvalidValue;
}

hipError_t api_hipGraphNodeGetEnabled(hipGraphExec_t handle, hipGraphNode_t node, unsigned *enabled)
{
    struct graph_exec *exec = graph_exec_from_handle(handle);
    if (!exec || !enabled)
        return exec ? error_null(enabled) : hipErrorInvalidValue;
    return graph_exec_get_enabled(exec, node, enabled);
}
