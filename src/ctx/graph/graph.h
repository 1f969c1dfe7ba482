/* A graph as programs build it: nodes and edges. One thread at a time may change a graph. */
#pragma once

#include "ctx/graph/memory.h"
#include "ctx/graph/user_object.h"
#include "ctx/graph/work.h"
#include "util/pointer_table.h"

enum {
    GRAPH_MAX_DEPTH = 64 /* of graphs within graphs */
};

struct edge {
    struct node *from, *to;
    struct list from_link, to_link; /* in the first one's `after`, and the second one's `before` */
};

struct edge_list {
    struct list edges; /* oldest first */
    size_t count;
};

struct node {
    struct handle_slot slot;
    struct graph *graph;
    struct list link;
    struct edge_list before, after;
    hipGraphNode_t original; /* that it was cloned from */
    uint64_t visit;          /* the last walk that came by; see graph_begin_walk() */
    union {                  /* for a walk's own use */
        size_t number;
        struct list *cursor;
    };
    const struct history *history; /* the free nodes that it follows; the graph's layout owns it */
    struct work work;
};

struct graph {
    struct handle_slot slot;
    struct list nodes; /* oldest first */
    size_t node_count, edge_count, root_count;
    size_t memory_nodes;
    struct graph_allocations allocations;
    struct lock walk_lock; /* lets threads clone or instantiate it at once, though walks write to its nodes */
    uint64_t walks;
    struct pointer_table clones; /* its nodes' handles by their originals; made when first needed, under `walk_lock` */
    bool clones_indexed;
    struct user_references objects;
    bool embedded;            /* a node owns it */
    bool capturing;           /* a capture is adding to it */
    hipGraphExec_t last_exec; /* a graph with memory nodes has one at a time */
};

/* NULL for a handle that is not alive. */
struct node *node_find(hipGraphNode_t handle);
/* NULL, with a message, for a handle that is not alive. */
struct graph *graph_from_handle(hipGraph_t handle);
struct node *node_from_handle(hipGraphNode_t handle);
/* NULL, with a message, also for a node of another type, or of another graph. */
struct node *node_of_type(hipGraphNode_t handle, hipGraphNodeType type);
struct node *graph_node(const struct graph *graph, hipGraphNode_t handle);

hipError_t graph_create(struct graph **out);
hipError_t graph_clone(struct graph *graph, struct graph **out);
/* The node that was cloned from `original`; `*node` is NULL if there is none. */
hipError_t graph_find_clone(struct graph *graph, hipGraphNode_t original, struct node **node);
void graph_destroy(struct graph *graph);

/* Checks that the dependencies are nodes of the graph, each named once. */
hipError_t graph_check_dependencies(struct graph *graph, const hipGraphNode_t *dependencies, size_t count);
/* An allocation for a node that is to follow `dependencies`, which have been checked. Gives a reference. */
hipError_t graph_allocate(struct graph *graph, const hipGraphNode_t *dependencies, size_t count,
                          const hipMemAllocNodeParams *wanted, struct graph_memory **out);

/* Adds a node. It takes over `work`, even if it fails. */
hipError_t graph_add(struct graph *graph, const hipGraphNode_t *dependencies, size_t count, struct work *work,
                     struct node **out);
void node_destroy(struct node *node);

/* Work may own a graph, whose nodes own work, so these are here. The first two set `*work` only if they succeed. */
hipError_t work_child(struct work *work, struct graph *graph);
hipError_t work_duplicate(struct work *work, const struct work *original);
/* Leaves the work empty. */
void work_clear(struct work *work);
/* Moves `replacement`, which is of the same type, into `work`. A kernel keeps its attributes. */
void work_replace(struct work *work, struct work *replacement);

/* The node at the other end, for a link of a node's `before`, and for one of its `after`. */
static inline struct node *node_before(struct list *link)
{
    return container_of(link, struct edge, to_link)->from;
}

static inline struct node *node_after(struct list *link)
{
    return container_of(link, struct edge, from_link)->to;
}

static inline struct node *node_at(struct list *link)
{
    return container_of(link, struct node, link);
}

/* A number that no node's `visit` has yet. */
static inline uint64_t graph_begin_walk(struct graph *graph)
{
    return ++graph->walks;
}

/*
 * All the nodes, each after those that it depends on, and otherwise by age. The caller frees the array.
 * hipErrorInvalidValue if there is a cycle.
 */
hipError_t graph_sort(struct graph *graph, struct node ***sorted);

/* One thread's wait for another's launch. Zero is the start. */
struct graph_patience {
    unsigned round;
    uint64_t deadline;
};

/*
 * One pause of that wait. It fails in a stream callback that has waited long, since the launch may be waiting for the
 * callback.
 */
hipError_t graph_pause(struct graph_patience *patience);

/* Refuses a graph with memory nodes: only its edges keep allocations that share addresses apart in time. */
hipError_t graph_check_removable(const struct graph *graph);
/* Adds or removes the edges from[i] -> to[i]. If one is refused, those before it are undone. */
hipError_t graph_change_edges(const struct graph *graph, const hipGraphNode_t *from, const hipGraphNode_t *to,
                              size_t count, bool add);

/* Writes the graph in Graphviz's language. `flags` are hipGraphDebugDotFlags. */
hipError_t graph_write_dot(struct graph *graph, const char *path, unsigned flags);
