#include "ctx/graph/edges.h"

hipError_t graph_check_removable(const struct graph *graph)
{
    if (graph->memory_nodes)
        return error_report(hipErrorNotSupported, "a graph with memory nodes cannot lose nodes or edges");
    return hipSuccess;
}

static hipError_t change_edge(const struct graph *graph, hipGraphNode_t from_handle, hipGraphNode_t to_handle, bool add)
{
    struct node *from = graph_node(graph, from_handle);
    struct node *to = from ? graph_node(graph, to_handle) : NULL;
    if (!to)
        return hipErrorInvalidValue;
    struct edge *edge = edge_between(from, to);
    if (from == to || (edge != NULL) == add)
        return error_report(hipErrorInvalidValue, "an edge from node %p to node %p %s", (void *)from_handle,
                            (void *)to_handle,
                            from == to ? "would be a loop"
                            : add      ? "is there already"
                                       : "is not there");
    if (add)
        return edge_create(from, to);
    edge_destroy(edge);
    return hipSuccess;
}

hipError_t graph_change_edges(const struct graph *graph, const hipGraphNode_t *from, const hipGraphNode_t *to,
                              size_t count, bool add)
{
    size_t done = 0;
    hipError_t error = add || !count ? hipSuccess : graph_check_removable(graph);
    for (; done < count && error == hipSuccess; done += error == hipSuccess)
        error = change_edge(graph, from[done], to[done], add);
    while (error != hipSuccess && done--)
        change_edge(graph, from[done], to[done], !add);
    return error;
}
