/* A graph's launch. Each node is a short stream of its own, which starts after the nodes that it depends on. */
#include <search.h>

#include "checker/host/effects.h"

struct node {
    struct operation *last; /* of this launch, while it is being queued */
    struct lane *lane;      /* that its work is in, until a later node goes on in that */
};

struct executable {
    const void *handle; /* first, as the key */
    unsigned references;
    struct operation *last_launch;
    struct lane **lanes; /* of each node that has no lane to go on in. Keeping them spares each launch new slots */
    size_t lane_count, lane_capacity;
};

struct graph_launch {
    struct executable *executable;
    struct operation *start;
    struct operation *end;  /* open until the call returns */
    struct lane *free_lane; /* the launching stream's, until a node takes it */
    struct node *nodes;
    size_t node_count, node_capacity;
    struct stream node_stream;
};

static void *executables;

static struct executable *hold_executable(const void *handle)
{
    struct executable **found = (struct executable **)tfind((const void *)&handle, &executables, compare_handles);
    struct executable *executable = found ? *found : new_zeroed(1, sizeof(*executable));

    if (!found) {
        *executable = (struct executable){.handle = handle, .references = 1};
        tsearch(executable, &executables, compare_handles);
    }
    executable->references++;
    return executable;
}

static void release_executable(struct executable *executable)
{
    if (--executable->references > 0)
        return;
    for (size_t i = 0; i < executable->lane_count; i++)
        lane_release(executable->lanes[i]);
    operation_release(executable->last_launch);
    free((void *)executable->lanes);
    free(executable);
}

void begin_destroy_graph(struct call *call, const struct effect *effect)
{
    (void)call;
    checker_lock();
    struct executable *executable = hold_executable(effect->address);
    tdelete(executable, &executables, compare_handles);
    executable->references--;
    release_executable(executable);
    checker_unlock();
}

static void launch_whole(struct call *call, struct executable *executable)
{
    struct operation *operation = call_add_work(call, call_stream(call));

    operation->work = WORK_WHOLE_GRAPH;
    operation->ending = ENDS_WHEN_PASSED;
    operation_after(operation, executable->last_launch);
    operation_close(operation);
    operation_store(&executable->last_launch, operation);
    release_executable(executable);
    report_limit(
        "on AMD's runtime a graph counts as one operation: its kernels are checked, but not its copies, its own "
        "allocations or the order of its nodes");
}

/* The launches of one executable graph follow each other. */
static void launch_by_nodes(struct call *call, struct executable *executable)
{
    struct stream *stream = call_stream(call);
    struct graph_launch *launch = call->graph = new_zeroed(1, sizeof(*launch));

    stream_wait_for(stream, executable->last_launch);
    launch->executable = executable;
    launch->start = operation_hold(stream->last);
    launch->end = stream_add_marker(stream);
    launch->free_lane = lane_hold(stream->lane);
    launch->node_stream = (struct stream){.device = stream->device, .number = stream->number};
    operation_store(&executable->last_launch, launch->end);
}

void begin_launch_graph(struct call *call, const struct effect *effect)
{
    checker_lock();
    (call->runtime->tells_parts ? launch_by_nodes : launch_whole)(call, hold_executable(effect->address));
    checker_unlock();
    if (!call->runtime->tells_parts)
        assume_all_written();
}

static void end_node(struct call *call)
{
    struct graph_launch *launch = call->graph;
    if (!call->node)
        return;

    launch->nodes = with_room(launch->nodes, launch->node_count, &launch->node_capacity, sizeof(*launch->nodes));
    launch->nodes[launch->node_count++] = (struct node){call->node->last, call->node->lane};
    operation_after(launch->end, call->node->last);
    call->node = NULL;
}

static struct lane *own_lane(struct executable *executable, size_t index)
{
    while (executable->lane_count <= index) {
        executable->lanes = with_room((void *)executable->lanes, executable->lane_count, &executable->lane_capacity,
                                      sizeof(*executable->lanes));
        executable->lanes[executable->lane_count++] = NULL;
    }
    if (!executable->lanes[index])
        executable->lanes[index] = lane_create();
    return lane_hold(executable->lanes[index]);
}

/* Nodes come in the order of their indices, each after those that it depends on. */
void begin_node(struct call *call, const struct effect *effect)
{
    struct graph_launch *launch = call->graph;
    const uint32_t *dependencies = effect->list;
    if (!launch)
        return;

    checker_lock();
    end_node(call);
    struct operation *start = operation_create(NULL, NULL);
    struct lane **inherited = &launch->free_lane;
    operation_after(start, launch->start);
    for (size_t i = 0; i < effect->count; i++) {
        struct node *earlier = &launch->nodes[dependencies[i]];
        operation_after(start, earlier->last);
        inherited = earlier->lane ? &earlier->lane : inherited;
    }
    operation_close(start);

    call->node = &launch->node_stream;
    call->node->node = effect->index + 1;
    call->node->last = start;
    call->node->lane = *inherited ? *inherited : own_lane(launch->executable, effect->index);
    call->claimed = call->work_count;
    *inherited = NULL;
    checker_unlock();
}

struct operation *graph_launch_end(struct call *call)
{
    struct graph_launch *launch = call->graph;
    struct operation *end = launch->end;

    end_node(call);
    operation_close(launch->end);
    for (size_t i = 0; i < launch->node_count; i++) {
        operation_release(launch->nodes[i].last);
        lane_release(launch->nodes[i].lane);
    }
    operation_release(launch->start);
    lane_release(launch->free_lane);
    release_executable(launch->executable);
    free(launch->nodes);
    free(launch);
    return end;
}
