#include "ctx/graph/graph.h"

#include <stdlib.h>
#include <string.h>

#include "ctx/graph/memory.h"

HANDLE_TABLE(graph_table, HANDLE_GRAPH, struct graph);
HANDLE_TABLE(node_table, HANDLE_NODE, struct node);

struct graph *graph_from_handle(hipGraph_t handle)
{
    return found_or_report(handle_find(&graph_table, handle), handle, "a graph, or it was destroyed");
}

struct node *node_find(hipGraphNode_t handle)
{
    return handle_find(&node_table, handle);
}

struct node *node_from_handle(hipGraphNode_t handle)
{
    return found_or_report(node_find(handle), handle, "a node of a graph, or it was destroyed");
}

struct node *node_of_type(hipGraphNode_t handle, hipGraphNodeType type)
{
    struct node *node = node_from_handle(handle);
    if (!node || node->work.type == type)
        return node;
    error_log("node %p is of type %d, and this call is for type %d", (void *)handle, (int)node->work.type, (int)type);
    return NULL;
}

struct node *graph_node(const struct graph *graph, hipGraphNode_t handle)
{
    struct node *node = node_from_handle(handle);
    if (!node || node->graph == graph)
        return node;
    error_log("node %p belongs to another graph", (void *)handle);
    return NULL;
}

hipError_t graph_create(struct graph **out)
{
    struct graph *graph = handle_allocate(&graph_table);
    if (!graph)
        return graph_out_of_memory();
    list_init(&graph->nodes);
    graph->allocations.graph = handle_publish(&graph_table, &graph->slot);
    *out = graph;
    return hipSuccess;
}

/* The edge from one node to the other, or NULL. It looks through the shorter of the two lists. */
static struct edge *edge_between(const struct node *from, const struct node *to)
{
    if (from->after.count < to->before.count) {
        list_for_each_item(struct edge, edge, &from->after.edges, from_link)
            if (edge->to == to)
                return edge;
    } else {
        list_for_each_item(struct edge, edge, &to->before.edges, to_link)
            if (edge->from == from)
                return edge;
    }
    return NULL;
}

static hipError_t edge_create(struct node *from, struct node *to)
{
    struct edge *edge = malloc(sizeof(*edge));
    if (!edge)
        return graph_out_of_memory();
    edge->from = from;
    edge->to = to;
    list_append(&from->after.edges, &edge->from_link);
    list_append(&to->before.edges, &edge->to_link);
    from->after.count++;
    to->graph->root_count -= to->before.count++ == 0;
    to->graph->edge_count++;
    return hipSuccess;
}

static void edge_destroy(struct edge *edge)
{
    struct graph *graph = edge->to->graph;
    list_remove(&edge->from_link);
    list_remove(&edge->to_link);
    edge->from->after.count--;
    graph->root_count += --edge->to->before.count == 0;
    graph->edge_count--;
    free(edge);
}

static bool is_memory_work(const struct work *work)
{
    return work->type == hipGraphNodeTypeMemAlloc || work->type == hipGraphNodeTypeMemFree;
}

void node_destroy(struct node *node)
{
    while (node->before.count)
        edge_destroy(container_of(node->before.edges.next, struct edge, to_link));
    while (node->after.count)
        edge_destroy(container_of(node->after.edges.next, struct edge, from_link));
    node->graph->memory_nodes -= is_memory_work(&node->work);
    node->graph->node_count--;
    node->graph->root_count--;
    list_remove(&node->link);
    work_clear(&node->work);
    handle_free(&node_table, &node->slot);
}

void graph_destroy(struct graph *graph)
{
    while (!list_empty(&graph->nodes))
        node_destroy(node_at(graph->nodes.next));
    pointer_table_destroy(&graph->clones, NULL);
    graph_memory_forget_graph(&graph->allocations);
    struct user_references objects = graph->objects;
    handle_free(&graph_table, &graph->slot);
    user_references_clear(&objects);
}

hipError_t graph_check_dependencies(struct graph *graph, const hipGraphNode_t *dependencies, size_t count)
{
    if (count && !dependencies)
        return error_report(hipErrorInvalidValue, "a list of %zu dependencies is NULL", count);
    if (count > graph->node_count)
        return error_report(hipErrorInvalidValue, "%zu dependencies in a graph of %zu nodes", count, graph->node_count);

    uint64_t walk = graph_begin_walk(graph);
    for (size_t i = 0; i < count; i++) {
        struct node *node = graph_node(graph, dependencies[i]);
        if (!node)
            return hipErrorInvalidValue;
        if (node->visit == walk)
            return error_report(hipErrorInvalidValue, "node %p is among the dependencies twice",
                                (void *)dependencies[i]);
        node->visit = walk;
    }
    return hipSuccess;
}

static void gather_ancestry(struct ancestry *ancestry, const hipGraphNode_t *dependencies, size_t count)
{
    ancestry->only = NULL;
    ancestry->count = 0;
    for (size_t i = 0; i < count; i++)
        ancestry_add(ancestry, node_from_handle(dependencies[i])->history);
}

hipError_t graph_allocate(struct graph *graph, const hipGraphNode_t *dependencies, size_t count,
                          const hipMemAllocNodeParams *wanted, struct graph_memory **out)
{
    struct ancestry ancestry;
    gather_ancestry(&ancestry, dependencies, count);
    return graph_memory_allocate(&graph->allocations, &ancestry, wanted, out);
}

NEVER_INLINE static hipError_t admit_to_layout(struct node *node, const hipGraphNode_t *dependencies, size_t count)
{
    struct ancestry ancestry;
    gather_ancestry(&ancestry, dependencies, count);
    struct graph_memory *freed = node->work.type == hipGraphNodeTypeMemFree ? node->work.memory.memory : NULL;
    return graph_memory_admit_node(&node->graph->allocations, &ancestry, freed, &node->history);
}

hipError_t graph_add(struct graph *graph, const hipGraphNode_t *dependencies, size_t count, struct work *work,
                     struct node **out)
{
    hipError_t error = graph_check_dependencies(graph, dependencies, count);
    struct node *node = error == hipSuccess ? handle_allocate(&node_table) : NULL;
    if (!node) {
        work_clear(work);
        return error == hipSuccess
                   ? error_report(hipErrorOutOfMemory, "out of host memory for a graph, or past four million nodes")
                   : error;
    }
    node->graph = graph;
    node->work = *work;
    list_append(&graph->nodes, &node->link);
    list_init(&node->before.edges);
    list_init(&node->after.edges);
    graph->node_count++;
    graph->root_count++;
    graph->memory_nodes += is_memory_work(work);

    for (size_t i = 0; i < count && error == hipSuccess; i++)
        error = edge_create(node_from_handle(dependencies[i]), node);
    if (error == hipSuccess && (graph->allocations.layout || is_memory_work(work)))
        error = admit_to_layout(node, dependencies, count);
    if (error != hipSuccess) {
        node_destroy(node);
        return error;
    }
    handle_publish(&node_table, &node->slot);
    *out = node;
    return hipSuccess;
}

/* `twins` has room for the copy of each node. */
static hipError_t copy_nodes(struct graph *graph, struct graph *clone, struct node **twins)
{
    size_t count = 0;
    list_for_each_item(struct node, node, &graph->nodes, link) {
        struct work work;
        node->number = count++;
        hipError_t error = work_duplicate(&work, &node->work);
        if (error == hipSuccess)
            error = graph_add(clone, NULL, 0, &work, &twins[node->number]);
        if (error != hipSuccess)
            return error;
        twins[node->number]->original = handle_of(&node->slot);
    }

    hipError_t error = hipSuccess;
    list_for_each_item(const struct node, node, &graph->nodes, link) {
        for (struct list *edge = node->before.edges.next; edge != &node->before.edges && error == hipSuccess;
             edge = edge->next)
            error = edge_create(twins[node_before(edge)->number], twins[node->number]);
    }
    return error;
}

hipError_t graph_clone(struct graph *graph, struct graph **out)
{
    if (graph->memory_nodes)
        return error_report(hipErrorNotSupported, "a graph with memory nodes cannot be cloned, or put in another");

    struct graph *clone = NULL;
    struct node **twins = (struct node **)calloc(graph->node_count + 1, sizeof(*twins));
    hipError_t error = twins ? graph_create(&clone) : graph_out_of_memory();
    lock_acquire(&graph->walk_lock);
    if (++thread_self.clone_depth > GRAPH_MAX_DEPTH && error == hipSuccess)
        error = error_report(hipErrorInvalidValue, "graphs lie at most %d deep within each other", GRAPH_MAX_DEPTH);
    if (error == hipSuccess)
        error = copy_nodes(graph, clone, twins);
    thread_self.clone_depth--;
    lock_release(&graph->walk_lock);
    free((void *)twins);

    if (error == hipSuccess)
        error = user_references_copy(&clone->objects, &graph->objects);
    if (error == hipSuccess)
        *out = clone;
    else if (clone)
        graph_destroy(clone);
    return error;
}

hipError_t work_child(struct work *work, struct graph *graph)
{
    struct graph *child = NULL;
    hipError_t error = graph_clone(graph, &child);
    if (error != hipSuccess)
        return error;
    child->embedded = true;
    *work = (struct work){hipGraphNodeTypeGraph, .child = child};
    return hipSuccess;
}

hipError_t work_duplicate(struct work *work, const struct work *original)
{
    return original->type == hipGraphNodeTypeGraph ? work_child(work, original->child)
                                                   : work_duplicate_flat(work, original);
}

void work_clear(struct work *work)
{
    if (work->type == hipGraphNodeTypeGraph)
        graph_destroy(work->child);
    work_clear_flat(work);
}

static void inherit_from(struct kernel_work *kernel, struct kernel_work *old)
{
    kernel_work_copy_attributes(kernel, old);
    if (kernel->function != old->function)
        return;

    /* Keep the old argument memory: programs hold on to pointers that they read from a node, and write through them. */
    void **unused = kernel->pointers;
    kernel->launch.packed = memcpy((void *)old->launch.packed, kernel->launch.packed, kernel->launch.packed_size);
    kernel->pointers = old->pointers;
    old->pointers = unused;
}

void work_replace(struct work *work, struct work *replacement)
{
    if (work->type == hipGraphNodeTypeKernel)
        inherit_from(&replacement->kernel, &work->kernel);
    work_clear(work);
    *work = *replacement;
    replacement->type = hipGraphNodeTypeEmpty;
}

hipError_t graph_find_clone(struct graph *graph, hipGraphNode_t original, struct node **node)
{
    bool indexed = true;
    lock_acquire(&graph->walk_lock);
    for (struct list *link = graph->nodes.next; !graph->clones_indexed && link != &graph->nodes; link = link->next)
        if (node_at(link)->original)
            indexed &= pointer_table_set(&graph->clones, node_at(link)->original, handle_of(&node_at(link)->slot));
    graph->clones_indexed = indexed;
    *node = node_find(pointer_table_get(&graph->clones, original));
    lock_release(&graph->walk_lock);
    return indexed ? hipSuccess : graph_out_of_memory();
}

hipError_t graph_sort(struct graph *graph, struct node ***sorted)
{
    /* One array holds the result from its start, and the path of the search from its end. */
    size_t total = graph->node_count;
    struct node **order = (struct node **)calloc(total + 1, sizeof(*order));
    if (!order)
        return graph_out_of_memory();
    uint64_t on_path = graph_begin_walk(graph);
    uint64_t placed = graph_begin_walk(graph);
    size_t count = 0;
    size_t top = total;

    list_for_each(link, &graph->nodes) {
        /* While a node is on the path, `cursor` is the last of its edges that has been looked at. */
        for (struct node *next = node_at(link); next || top < total;) {
            if (next && next->visit == on_path) {
                free((void *)order);
                return error_report(hipErrorInvalidValue, "a graph has a cycle through node %p",
                                    handle_of(&next->slot));
            }
            if (next && next->visit != placed) {
                next->visit = on_path;
                next->cursor = &next->before.edges;
                order[--top] = next;
            }
            struct node *node = top < total ? order[top] : NULL;
            if (node)
                node->cursor = node->cursor->next;
            next = node && node->cursor != &node->before.edges ? node_before(node->cursor) : NULL;
            if (node && !next) {
                node->visit = placed;
                top++;
                order[count++] = node;
            }
        }
    }
    *sorted = order;
    return hipSuccess;
}

NEVER_INLINE hipError_t graph_pause(struct graph_patience *patience)
{
    if (thread_self.in_callback && !patience->deadline)
        patience->deadline = clock_now() + SECOND;
    if (thread_self.in_callback && clock_now() > patience->deadline)
        return error_report(hipErrorNotSupported, "a stream callback cannot wait for another launch of a graph");
    backoff(&patience->round);
    return hipSuccess;
}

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
