/* Making, changing and listing graphs; the user objects that they keep alive; and their memory's statistics. */
#include <limits.h>

#include "api/check.h"
#include "api/shims.h"
#include "ctx/graph/graph.h"
#include "ctx/stream/deferred.h"

hipError_t api_hipGraphCreate(hipGraph_t *handle, unsigned flags)
{
    struct graph *graph = NULL;
    hipError_t error = handle ? check_flags(__func__, flags, 0) : error_null(handle);
    if (error == hipSuccess)
        error = graph_create(&graph);
    if (error == hipSuccess)
        *handle = handle_of(&graph->slot);
    return error;
}

hipError_t api_hipGraphClone(hipGraph_t *handle, hipGraph_t original)
{
    if (!handle)
        return error_null(handle);
    struct graph *graph = graph_from_handle(original);
    struct graph *clone = NULL;
    hipError_t error = graph ? graph_clone(graph, &clone) : hipErrorInvalidValue;
    if (error == hipSuccess)
        *handle = handle_of(&clone->slot);
    return error;
}

hipError_t api_hipGraphDestroy(hipGraph_t handle)
{
    struct graph *graph = graph_from_handle(handle);
    if (!graph)
        return hipErrorInvalidValue;
    if (graph->embedded || graph->capturing)
        return error_report(hipErrorIllegalState, "that graph belongs to %s", graph->embedded ? "a node" : "a capture");
    graph_destroy(graph);
    return hipSuccess;
}

hipError_t api_hipGraphNodeFindInClone(hipGraphNode_t *node, hipGraphNode_t original, hipGraph_t clone)
{
    if (!node)
        return error_null(node);
    struct graph *graph = graph_from_handle(clone);
    if (!graph || !node_from_handle(original))
        return hipErrorInvalidValue;
    struct node *found = NULL;
    hipError_t error = graph_find_clone(graph, original, &found);
    if (error == hipSuccess && !found)
        return error_report(hipErrorInvalidValue, "that graph has no clone of node %p", (void *)original);
    if (error == hipSuccess)
        *node = handle_of(&found->slot);
    return error;
}

hipError_t api_hipGraphDestroyNode(hipGraphNode_t handle)
{
    struct node *node = node_from_handle(handle);
    hipError_t error = node ? graph_check_removable(node->graph) : hipErrorInvalidValue;
    if (error == hipSuccess)
        node_destroy(node);
    return error;
}

static hipError_t change_edges(hipGraph_t handle, const hipGraphNode_t *from, const hipGraphNode_t *to, size_t count,
                               bool add)
{
    const struct graph *graph = graph_from_handle(handle);
    if (!graph)
        return hipErrorInvalidValue;
    if (count && (!from || !to))
        return error_report(hipErrorInvalidValue, "a list of %zu edges is NULL", count);
    return graph_change_edges(graph, from, to, count, add);
}

hipError_t api_hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t *from, const hipGraphNode_t *to,
                                       size_t count)
{
    return change_edges(graph, from, to, count, true);
}

hipError_t api_hipGraphRemoveDependencies(hipGraph_t graph, const hipGraphNode_t *from, const hipGraphNode_t *to,
                                          size_t count)
{
    return change_edges(graph, from, to, count, false);
}

/* The program's array for a list of nodes. `nodes` is NULL, and `room` 0, if it asks only for the length. */
struct listing {
    hipGraphNode_t *nodes;
    size_t room, count;
};

static bool has_room(const struct listing *listing)
{
    return listing->count < listing->room;
}

static void list_node(struct listing *listing, const struct node *node)
{
    listing->nodes[listing->count++] = handle_of(&node->slot);
}

static hipError_t end_listing(const struct listing *listing, size_t total, size_t *count)
{
    for (size_t i = listing->count; i < listing->room; i++)
        listing->nodes[i] = NULL;
    *count = listing->nodes ? listing->count : total;
    return hipSuccess;
}

static hipError_t list_graph(hipGraph_t handle, hipGraphNode_t *nodes, size_t *count, bool roots_only)
{
    struct graph *graph = graph_from_handle(handle);
    if (!graph || !count)
        return graph ? error_null(count) : hipErrorInvalidValue;
    struct listing listing = {nodes, nodes ? *count : 0, 0};
    for (struct list *link = graph->nodes.next; link != &graph->nodes && has_room(&listing); link = link->next)
        if (!roots_only || !node_at(link)->before.count)
            list_node(&listing, node_at(link));
    return end_listing(&listing, roots_only ? graph->root_count : graph->node_count, count);
}

hipError_t api_hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t *nodes, size_t *count)
{
    return list_graph(graph, nodes, count, false);
}

hipError_t api_hipGraphGetRootNodes(hipGraph_t graph, hipGraphNode_t *nodes, size_t *count)
{
    return list_graph(graph, nodes, count, true);
}

hipError_t api_hipGraphGetEdges(hipGraph_t handle, hipGraphNode_t *from, hipGraphNode_t *to, size_t *count)
{
    struct graph *graph = graph_from_handle(handle);
    if (!graph || !count)
        return graph ? error_null(count) : hipErrorInvalidValue;
    if (!from != !to)
        return error_report(hipErrorInvalidValue, "hipGraphGetEdges takes both lists, or neither");

    struct listing starts = {from, from ? *count : 0, 0};
    struct listing ends = {to, starts.room, 0};
    for (struct list *link = graph->nodes.next; link != &graph->nodes && has_room(&starts); link = link->next) {
        const struct list *edges = &node_at(link)->after.edges;
        for (struct list *edge = edges->next; edge != edges && has_room(&starts); edge = edge->next) {
            list_node(&starts, node_at(link));
            list_node(&ends, node_after(edge));
        }
    }
    end_listing(&starts, graph->edge_count, count);
    return end_listing(&ends, graph->edge_count, count);
}

static hipError_t list_neighbours(hipGraphNode_t handle, hipGraphNode_t *nodes, size_t *count, bool before)
{
    const struct node *node = node_from_handle(handle);
    if (!node || !count)
        return node ? error_null(count) : hipErrorInvalidValue;
    const struct edge_list *neighbours = before ? &node->before : &node->after;
    struct listing listing = {nodes, nodes ? *count : 0, 0};
    for (struct list *link = neighbours->edges.next; link != &neighbours->edges && has_room(&listing);
         link = link->next)
        list_node(&listing, before ? node_before(link) : node_after(link));
    return end_listing(&listing, neighbours->count, count);
}

hipError_t api_hipGraphNodeGetDependencies(hipGraphNode_t node, hipGraphNode_t *nodes, size_t *count)
{
    return list_neighbours(node, nodes, count, true);
}

hipError_t api_hipGraphNodeGetDependentNodes(hipGraphNode_t node, hipGraphNode_t *nodes, size_t *count)
{
    return list_neighbours(node, nodes, count, false);
}

hipError_t api_hipGraphNodeGetType(hipGraphNode_t handle, hipGraphNodeType *type)
{
    const struct node *node = node_from_handle(handle);
    return node ? answer(type, node->work.type) : hipErrorInvalidValue;
}

hipError_t api_hipGraphDebugDotPrint(hipGraph_t handle, const char *path, unsigned flags)
{
    struct graph *graph = graph_from_handle(handle);
    if (!graph || !path)
        return graph ? error_null(path) : hipErrorInvalidValue;
    return graph_write_dot(graph, path, flags);
}

static bool is_reference_count(unsigned count)
{
    if (!count || count > INT_MAX)
        error_log("a count of references is from 1 to %d, not %u", INT_MAX, count);
    return count && count <= INT_MAX;
}

static struct user_object *object_with_count(hipUserObject_t handle, unsigned count)
{
    return is_reference_count(count) ? user_object_from_handle(handle) : NULL;
}

hipError_t api_hipUserObjectCreate(hipUserObject_t *handle, void *pointer, hipHostFn_t destroy, unsigned references,
                                   unsigned flags)
{
    if (!handle || !destroy)
        return handle ? error_null(destroy) : error_null(handle);
    if (flags != hipUserObjectNoDestructorSync)
        return error_report(hipErrorInvalidValue, "a user object needs the flag hipUserObjectNoDestructorSync");
    return is_reference_count(references) ? user_object_create(pointer, destroy, references, handle)
                                          : hipErrorInvalidValue;
}

hipError_t api_hipUserObjectRetain(hipUserObject_t handle, unsigned count)
{
    struct user_object *object = object_with_count(handle, count);
    if (!object)
        return hipErrorInvalidValue;
    object->references += count;
    return hipSuccess;
}

hipError_t api_hipUserObjectRelease(hipUserObject_t handle, unsigned count)
{
    struct user_object *object = object_with_count(handle, count);
    /* AMD's runtime ignores a release of more references than an object has, and programs rely on that. */
    if (!object)
        return handle && is_reference_count(count) ? hipSuccess : hipErrorInvalidValue;
    if (!user_object_release(object, count))
        error_log("ignoring a release of %u references to a user object that has fewer", count);
    return hipSuccess;
}

hipError_t api_hipGraphRetainUserObject(hipGraph_t graph_handle, hipUserObject_t handle, unsigned count, unsigned flags)
{
    struct graph *graph = graph_from_handle(graph_handle);
    struct user_object *object = object_with_count(handle, count);
    hipError_t error = graph && object ? check_flags(__func__, flags, hipGraphUserObjectMove) : hipErrorInvalidValue;
    if (error != hipSuccess)
        return error;
    uint64_t moved = flags ? min_u64(count, object->references) : 0;
    error = user_references_add(&graph->objects, object, count);
    if (error == hipSuccess)
        object->references += count - moved;
    return error;
}

hipError_t api_hipGraphReleaseUserObject(hipGraph_t graph_handle, hipUserObject_t handle, unsigned count)
{
    struct graph *graph = graph_from_handle(graph_handle);
    struct user_object *object = object_with_count(handle, count);
    if (!graph || !handle || !is_reference_count(count))
        return hipErrorInvalidValue;
    if (object)
        user_references_drop(&graph->objects, object, count);
    return hipSuccess;
}

hipError_t api_hipDeviceGetGraphMemAttribute(int ordinal, hipGraphMemAttributeType attribute, void *value)
{
    struct device *device = device_from_ordinal(ordinal);
    if (!device || !value)
        return device ? error_null(value) : hipErrorInvalidDevice;
    if ((unsigned)attribute > hipGraphMemAttrReservedMemHigh)
        return error_report(hipErrorInvalidValue, "%d is not a hipGraphMemAttributeType", (int)attribute);
    *(uint64_t *)value = arena_figure(device, attribute, false);
    return hipSuccess;
}

hipError_t api_hipDeviceSetGraphMemAttribute(int ordinal, hipGraphMemAttributeType attribute, void *value)
{
    struct device *device = device_from_ordinal(ordinal);
    if (!device || !value)
        return device ? error_null(value) : hipErrorInvalidDevice;
    if ((attribute != hipGraphMemAttrUsedMemHigh && attribute != hipGraphMemAttrReservedMemHigh) || *(uint64_t *)value)
        return error_report(hipErrorInvalidValue,
                            "of the figures of graph memory only the High ones can be set, and only to 0");
    arena_figure(device, attribute, true);
    return hipSuccess;
}

hipError_t api_hipDeviceGraphMemTrim(int ordinal)
{
    struct device *device = device_from_ordinal(ordinal);
    if (!device)
        return hipErrorInvalidDevice;
    deferred_collect();
    arena_trim(device);
    return hipSuccess;
}
