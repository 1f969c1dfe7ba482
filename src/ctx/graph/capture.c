#include "ctx/graph/capture.h"

#include <stdlib.h>

#include "ctx/core/context.h"
#include "ctx/core/runtime.h"
#include "ctx/graph/memory.h"
#include "ctx/launch/cooperative.h"
#include "ctx/stream/capturing.h"

/* Drops the frontier's repeats. Gives a number that its nodes, and no others, then have in their `visit`. */
static uint64_t frontier_settle(struct frontier *frontier, struct graph *graph)
{
    uint64_t walk = graph_begin_walk(graph);
    size_t count = 0;
    for (size_t i = 0; i < frontier->count; i++) {
        struct node *node = node_find(frontier->nodes[i]);
        if (!node || node->visit != walk)
            frontier->nodes[count++] = frontier->nodes[i];
        if (node)
            node->visit = walk;
    }
    frontier->count = count;
    frontier->has_repeats = false;
    return walk;
}

/* From here on, static functions are called with `capture_lock` held. */

static hipError_t join(struct capture *capture, struct stream *stream, const hipGraphNode_t *nodes, size_t count)
{
    /* Work for a stream with no open run passes stream_open(), which refuses it while the stream is capturing. */
    stream_close_run(stream);
    return capture_join(capture, stream, nodes, count);
}

/* Gives the graph if it is the capture's own, for the caller to keep or to destroy without the lock. */
static struct graph *dissolve(struct capture *capture)
{
    struct graph *graph = capture->owns_graph ? capture->graph : NULL;
    if (capture->graph)
        capture->graph->capturing = false;
    capture_dissolve(capture);
    return graph;
}

static void unlock_and_discard(struct capture *capture)
{
    struct graph *graph = dissolve(capture);
    lock_release(&capture_lock);
    if (graph)
        graph_destroy(graph);
}

hipError_t capture_begin(struct stream *stream, hipStreamCaptureMode mode, struct graph *graph,
                         const hipGraphNode_t *dependencies, size_t count)
{
    if (stream == stream->device->null_stream || stream->exposed)
        return error_report(hipErrorStreamCaptureUnsupported,
                            "the null stream, or one whose queue is given out, cannot be captured");
    lock_acquire(&capture_lock);
    if (stream->capture || (graph && graph->capturing))
        return capture_unlock(error_report(hipErrorIllegalState, "that stream or graph is in a capture already"));
    struct capture *capture = capture_create(stream, mode);
    if (!capture)
        return capture_unlock(hipErrorOutOfMemory);
    capture->graph = graph;
    capture->owns_graph = !graph;

    hipError_t error = graph ? graph_check_dependencies(graph, dependencies, count) : graph_create(&capture->graph);
    if (error == hipSuccess)
        error = join(capture, stream, dependencies, count);
    if (error != hipSuccess) {
        unlock_and_discard(capture);
        return error;
    }
    capture->graph->capturing = true;
    return capture_unlock(hipSuccess);
}

/* Whether all that the other streams captured comes before the end of the first. */
static bool is_joined(struct capture *capture)
{
    uint64_t at_end = frontier_settle(&((struct capture_member *)capture->origin->capture)->frontier, capture->graph);
    list_for_each_item(const struct capture_member, member, &capture->members, link) {
        for (size_t i = 0; member->stream != capture->origin && i < member->frontier.count; i++) {
            const struct node *node = node_find(member->frontier.nodes[i]);
            if (node && !node->after.count && node->visit != at_end)
                return false;
        }
    }
    return true;
}

hipError_t capture_end(struct stream *stream, hipGraph_t *out)
{
    *out = NULL;
    lock_acquire(&capture_lock);
    const struct capture_member *member = stream->capture;
    if (!member)
        return capture_unlock(error_report(hipErrorIllegalState, "that stream is not capturing"));
    struct capture *capture = member->capture;
    if (stream != capture->origin)
        return capture_unlock(capture_fail(
            capture, error_report(hipErrorStreamCaptureUnmatched, "a capture ends on the stream that it began on")));
    if (capture->mode != hipStreamCaptureModeRelaxed && !capture_is_of_this_thread(capture))
        return capture_unlock(error_report(hipErrorStreamCaptureWrongThread,
                                           "unless it is relaxed, a capture ends on the thread that began it"));

    hipError_t error = hipSuccess;
    if (capture->invalidated)
        error = error_report(hipErrorStreamCaptureInvalidated, "an earlier error has spoilt this capture");
    else if (!is_joined(capture))
        error = error_report(hipErrorStreamCaptureUnjoined,
                             "a capture has work on a stream that its first stream has not waited for");
    if (error != hipSuccess) {
        unlock_and_discard(capture);
        return error;
    }
    *out = handle_of(&capture->graph->slot);
    dissolve(capture);
    return capture_unlock(hipSuccess);
}

hipError_t capture_destroy_stream(struct stream *stream)
{
    if (stream_is_capturing(stream)) {
        lock_acquire(&capture_lock);
        const struct capture_member *member = stream->capture;
        if (member && member->capture->origin == stream)
            unlock_and_discard(member->capture);
        else
            lock_release(&capture_lock);
    }
    return stream_destroy(stream);
}

/* The member's frontier, with each node once. */
static const struct frontier *frontier_of(struct capture_member *member)
{
    if (member->frontier.has_repeats)
        frontier_settle(&member->frontier, member->capture->graph);
    return &member->frontier;
}

hipError_t capture_describe(struct stream *stream, bool with_frontier, struct capture_info *info)
{
    *info = (struct capture_info){.status = hipStreamCaptureStatusNone};
    if (!runtime_capturing())
        return hipSuccess;
    lock_acquire(&capture_lock);
    struct capture_member *member = stream->capture;
    if (member) {
        info->status = member->capture->invalidated ? hipStreamCaptureStatusInvalidated : hipStreamCaptureStatusActive;
        info->id = member->capture->id;
        info->graph = handle_of(&member->capture->graph->slot);
    }
    if (member && with_frontier) {
        info->frontier = frontier_of(member)->nodes;
        info->frontier_count = member->frontier.count;
    }
    return capture_unlock(
        stream == stream->device->null_stream ? capture_check_null_stream_locked(stream->device, false) : hipSuccess);
}

hipError_t capture_set_frontier(struct stream *stream, const hipGraphNode_t *nodes, size_t count, bool add)
{
    struct capture_member *member = NULL;
    hipError_t error = capture_lock_member(stream, &member);
    for (size_t i = 0; i < count && error == hipSuccess; i++)
        error = nodes && graph_node(member->capture->graph, nodes[i]) ? hipSuccess : hipErrorInvalidValue;
    if (error == hipSuccess)
        error = frontier_merge(&member->frontier, add ? member->frontier.count : 0, nodes, count);
    return capture_unlock(error);
}

static hipError_t add_work(struct capture_member *member, struct work *work)
{
    struct node *node = NULL;
    const struct frontier *frontier = frontier_of(member);
    hipError_t error = graph_add(member->capture->graph, frontier->nodes, frontier->count, work, &node);
    if (error == hipSuccess)
        error = frontier_merge(&member->frontier, 0, &(hipGraphNode_t){handle_of(&node->slot)}, 1);
    return capture_fail(member->capture, error);
}

hipError_t capture_work(struct stream *stream, struct work *work, hipError_t made)
{
    if (made != hipSuccess)
        return made;
    struct capture_member *member = NULL;
    hipError_t error = capture_lock_member(stream, &member);
    if (error == hipSuccess)
        return capture_unlock(add_work(member, work));
    lock_release(&capture_lock);
    work_clear(work);
    return error;
}

hipError_t capture_launch(struct stream *stream, struct launch launch, bool cooperative)
{
    struct work work;
    hipError_t error = cooperative ? cooperative_check(&launch) : hipSuccess;
    if (error == hipSuccess)
        error = work_kernel(&work, &launch);
    work.kernel.cooperative = cooperative;
    return capture_work(stream, &work, error);
}

hipError_t capture_copy(struct stream *stream, const struct box_copy *box, enum copy_wait wait)
{
    struct work work;
    hipError_t error = work_copy(&work, stream->device, box);
    if (error != hipSuccess || extent_is_empty(box->extent))
        return error;
    return wait <= COPY_ASYNC ? capture_work(stream, &work, error) : capture_refuse_stream(stream);
}

hipError_t capture_fill(struct stream *stream, struct hb_pitched to, uint32_t pattern, struct hb_extent extent,
                        enum copy_wait wait)
{
    struct work work;
    if (extent_is_empty(extent))
        return hipSuccess;
    if (wait != COPY_ASYNC)
        return capture_refuse_stream(stream);
    return capture_work(stream, &work, work_fill(&work, stream->device, to, pattern, extent));
}

hipError_t capture_batch(struct stream *stream, const hipStreamBatchMemOpParams *steps, unsigned count)
{
    struct work work;
    hipBatchMemOpNodeParams batch = {handle_of(&stream->device->primary->slot), count,
                                     (hipStreamBatchMemOpParams *)steps, 0};
    return capture_work(stream, &work, work_batch(&work, stream->device, &batch));
}

hipError_t capture_value(struct stream *stream, const struct stream_value *operation)
{
    static const hipStreamBatchMemOpType types[2][2] = {{hipStreamMemOpWaitValue32, hipStreamMemOpWaitValue64},
                                                        {hipStreamMemOpWriteValue32, hipStreamMemOpWriteValue64}};
    /* A node has no place for a mask. */
    if (!operation->write && operation->mask != (operation->wide ? UINT64_MAX : UINT32_MAX))
        return capture_refuse_stream(stream);
    hipStreamBatchMemOpParams step = {.waitValue = {types[operation->write][operation->wide], operation->address,
                                                    .value64 = operation->value, operation->condition}};
    return capture_batch(stream, &step, 1);
}

hipError_t capture_allocation(struct stream *stream, struct device *device, hb_agent_set users, size_t size,
                              void **pointer)
{
    hipMemAccessDesc access[HB_MAX_AGENTS];
    hipMemAllocNodeParams wanted = {
        .poolProps = {.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, device->ordinal}},
        .accessDescs = access,
        .bytesize = size,
    };
    for (int i = 0; i < device_count; i++)
        if (i != device->ordinal && (users & hb_agent_bit(devices[i].agent)))
            access[wanted.accessDescCount++] =
                (hipMemAccessDesc){{hipMemLocationTypeDevice, i}, hipMemAccessFlagsProtReadWrite};

    struct capture_member *member = NULL;
    struct graph_memory *memory = NULL;
    struct work work;
    hipError_t error = capture_lock_member(stream, &member);
    if (error == hipSuccess) {
        const struct frontier *frontier = frontier_of(member);
        error = graph_allocate(member->capture->graph, frontier->nodes, frontier->count, &wanted, &memory);
    }
    if (error == hipSuccess)
        error = work_memory(&work, memory, &wanted);
    if (error == hipSuccess)
        error = add_work(member, &work);
    if (error == hipSuccess)
        *pointer = graph_memory_address(memory);
    return capture_unlock(error);
}

hipError_t capture_free(struct stream *stream, void *pointer)
{
    struct graph_memory *memory = NULL;
    struct work work;
    hipError_t error = graph_memory_for_free_node(pointer, &memory);
    return capture_work(stream, &work, error == hipSuccess ? work_memory(&work, memory, NULL) : error);
}

NEVER_INLINE hipError_t capture_record(struct stream *stream, struct event *event)
{
    if (event->device != stream->device)
        return event_report_device(event, stream);
    struct capture_member *member = NULL;
    hipError_t error = capture_lock_member(stream, &member);
    if (error != hipSuccess)
        return capture_unlock(error);
    struct captured_point *point = event->captured ? event->captured : calloc(1, sizeof(*point));
    event->captured = point;
    const struct frontier *frontier = frontier_of(member);
    error = point ? frontier_merge(&point->frontier, 0, frontier->nodes, frontier->count) : hipErrorOutOfMemory;
    if (error == hipSuccess) {
        if (point->capture)
            list_remove(&point->link);
        point->capture = member->capture;
        list_append(&point->capture->points, &point->link);
    }
    return capture_unlock(capture_fail(member->capture, error));
}

static hipError_t wait_for_captured(struct stream *stream, struct capture *capture, const struct frontier *point)
{
    struct capture_member *member = stream->capture;
    if (capture->invalidated)
        return error_report(hipErrorStreamCaptureInvalidated, "an earlier error has spoilt this capture");
    if (stream == stream->device->null_stream || stream->exposed)
        return error_report(hipErrorStreamCaptureImplicit, "the null stream cannot wait for a captured event");
    if (!member)
        return join(capture, stream, point->nodes, point->count);
    if (member->capture != capture)
        return capture_fail(member->capture, error_report(hipErrorStreamCaptureMerge,
                                                          "a stream cannot wait for an event of another capture"));
    return frontier_merge(&member->frontier, member->frontier.count, point->nodes, point->count);
}

NEVER_INLINE hipError_t capture_wait(struct stream *stream, struct event *event)
{
    lock_acquire(&capture_lock);
    struct capture *capture = capture_of_point(event->captured);
    const struct capture_member *member = stream->capture;
    if (capture)
        return capture_unlock(capture_fail(
            capture, wait_for_captured(stream, capture, &((struct captured_point *)event->captured)->frontier)));
    if (!member) {
        /* The capture in which the event was recorded has ended. */
        lock_release(&capture_lock);
        return event_hold_stream(event, stream);
    }
    if (!event_was_recorded(event))
        return capture_unlock(hipSuccess);
    return capture_unlock(capture_fail(
        member->capture,
        error_report(
            hipErrorStreamCaptureIsolation,
            "a capturing stream can wait for an event from outside the capture only with hipEventWaitExternal")));
}
