#include "ctx/graph/capture.h"

#include <stdlib.h>
#include <string.h>

#include "ctx/graph/memory.h"
#include "ctx/runtime.h"

/* By handle, since the program may destroy nodes of a graph that is being captured. */
struct frontier {
    hipGraphNode_t *nodes;
    size_t count, capacity;
};

struct capture {
    struct list link;
    struct list members;
    unsigned long long id;
    hipStreamCaptureMode mode;
    const struct thread *thread;
    struct stream *origin;
    struct graph *graph;
    bool owns_graph;
    bool invalidated;
};

struct capture_member {
    struct list link;
    struct capture *capture;
    struct stream *stream; /* with a reference */
    struct frontier frontier;
};

/* Where an event was recorded. */
struct captured_point {
    unsigned long long capture;
    struct frontier frontier;
};

static struct lock lock;
static struct list captures = LIST_INITIALIZER(captures);

static struct capture *capture_at(struct list *link)
{
    return container_of(link, struct capture, link);
}

static struct capture_member *member_at(struct list *link)
{
    return container_of(link, struct capture_member, link);
}

static bool frontier_has(const struct frontier *frontier, hipGraphNode_t node)
{
    for (size_t i = 0; i < frontier->count; i++)
        if (frontier->nodes[i] == node)
            return true;
    return false;
}

/* Keeps the first `kept` of its own. `nodes` may be its own array. */
static hipError_t frontier_merge(struct frontier *frontier, size_t kept, const hipGraphNode_t *nodes, size_t count)
{
    struct frontier old = *frontier;
    if (kept + count > old.capacity) {
        hipGraphNode_t *grown = (hipGraphNode_t *)calloc(2 * (kept + count), sizeof(*grown));
        if (!grown)
            return hipErrorOutOfMemory;
        for (size_t i = 0; i < kept; i++)
            grown[i] = old.nodes[i];
        *frontier = (struct frontier){grown, kept, 2 * (kept + count)};
    }
    frontier->count = kept;
    for (size_t i = 0; i < count; i++)
        if (!frontier_has(frontier, nodes[i]))
            frontier->nodes[frontier->count++] = nodes[i];
    if (frontier->nodes != old.nodes)
        free((void *)old.nodes);
    return hipSuccess;
}

static hipError_t unlock(hipError_t error)
{
    lock_release(&lock);
    return error;
}

/* From here on, static functions are called with the lock held. */
static hipError_t invalidate(struct capture *capture, hipError_t error)
{
    capture->invalidated |= error != hipSuccess;
    return error;
}

static void update_gate(void)
{
    if (list_empty(&captures))
        runtime_gate &= ~(unsigned)RUNTIME_GATE_CAPTURE;
    else
        runtime_gate |= RUNTIME_GATE_CAPTURE;
}

static bool is_blocking(const struct stream *stream)
{
    return !(stream->flags & hipStreamNonBlocking);
}

static hipError_t join(struct capture *capture, struct stream *stream, const hipGraphNode_t *nodes, size_t count)
{
    /* With its run closed, no launch takes the quick path past us. */
    stream_close_run(stream);
    struct capture_member *member = calloc(1, sizeof(*member));
    hipError_t error = member ? frontier_merge(&member->frontier, 0, nodes, count) : hipErrorOutOfMemory;
    if (error != hipSuccess) {
        free(member);
        return error;
    }
    stream_retain(stream);
    member->capture = capture;
    member->stream = stream;
    list_append(&capture->members, &member->link);
    stream->capture = member;
    stream->device->ahead_of_null += is_blocking(stream);
    return hipSuccess;
}

/* Gives the graph if it is the capture's own, for the caller to keep or to destroy without the lock. */
static struct graph *dissolve(struct capture *capture)
{
    for (struct list *link = capture->members.next; link != &capture->members;) {
        struct capture_member *member = member_at(link);
        link = link->next;
        member->stream->capture = NULL;
        member->stream->device->ahead_of_null -= is_blocking(member->stream);
        stream_release(member->stream);
        free((void *)member->frontier.nodes);
        free(member);
    }
    struct graph *graph = capture->owns_graph ? capture->graph : NULL;
    if (capture->graph)
        capture->graph->capturing = false;
    list_remove(&capture->link);
    free(capture);
    update_gate();
    return graph;
}

static void unlock_and_discard(struct capture *capture)
{
    struct graph *graph = dissolve(capture);
    lock_release(&lock);
    if (graph)
        graph_destroy(graph);
}

hipError_t capture_begin(struct stream *stream, hipStreamCaptureMode mode, struct graph *graph,
                         const hipGraphNode_t *dependencies, size_t count)
{
    static unsigned long long last_id;
    if (stream == stream->device->null_stream || stream->exposed)
        return error_report(hipErrorStreamCaptureUnsupported,
                            "the null stream, or one whose queue is given out, cannot be captured");
    lock_acquire(&lock);
    if (stream->capture || (graph && graph->capturing))
        return unlock(error_report(hipErrorIllegalState, "that stream or graph is in a capture already"));
    struct capture *capture = malloc(sizeof(*capture));
    if (!capture)
        return unlock(hipErrorOutOfMemory);

    *capture = (struct capture){
        .id = ++last_id, .mode = mode, .thread = &thread_self, .origin = stream, .graph = graph, .owns_graph = !graph};
    list_init(&capture->members);
    list_append(&captures, &capture->link);
    hipError_t error = graph ? graph_check_dependencies(graph, dependencies, count) : graph_create(&capture->graph);
    if (error == hipSuccess)
        error = join(capture, stream, dependencies, count);
    if (error != hipSuccess) {
        unlock_and_discard(capture);
        return error;
    }
    capture->graph->capturing = true;
    update_gate();
    return unlock(hipSuccess);
}

/* Whether all that the other streams captured comes before the end of the first. */
static bool is_joined(struct capture *capture)
{
    const struct frontier *end = &((struct capture_member *)capture->origin->capture)->frontier;
    list_for_each(link, &capture->members) {
        const struct frontier *frontier = &member_at(link)->frontier;
        for (size_t i = 0; frontier != end && i < frontier->count; i++) {
            const struct node *node = node_from_handle(frontier->nodes[i]);
            if (node && !node->after.count && !frontier_has(end, frontier->nodes[i]))
                return false;
        }
    }
    return true;
}

hipError_t capture_end(struct stream *stream, hipGraph_t *out)
{
    *out = NULL;
    lock_acquire(&lock);
    const struct capture_member *member = stream->capture;
    if (!member)
        return unlock(error_report(hipErrorIllegalState, "that stream is not capturing"));
    struct capture *capture = member->capture;
    if (stream != capture->origin)
        return unlock(invalidate(
            capture, error_report(hipErrorStreamCaptureUnmatched, "a capture ends on the stream that it began on")));
    if (capture->mode != hipStreamCaptureModeRelaxed && capture->thread != &thread_self)
        return unlock(error_report(hipErrorStreamCaptureWrongThread,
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
    return unlock(hipSuccess);
}

void capture_abandon(struct stream *stream)
{
    lock_acquire(&lock);
    const struct capture_member *member = stream->capture;
    if (member && member->capture->origin == stream)
        unlock_and_discard(member->capture);
    else
        lock_release(&lock);
}

/* How many captures have a stream on the device, a blocking one if so asked. */
static unsigned captures_on(const struct device *device, bool blocking_only, bool spoil)
{
    unsigned count = 0;
    list_for_each(link, &captures) {
        struct capture *capture = capture_at(link);
        bool found = false;
        list_for_each(each, &capture->members)
            found |=
                member_at(each)->stream->device == device && (!blocking_only || is_blocking(member_at(each)->stream));
        capture->invalidated |= found && spoil;
        count += found;
    }
    return count;
}

static hipError_t check_null_stream(const struct device *device, bool spoil)
{
    if (!captures_on(device, true, spoil))
        return hipSuccess;
    return error_report(hipErrorStreamCaptureImplicit,
                        "the null stream cannot be used while a blocking stream is capturing");
}

hipError_t capture_describe(struct stream *stream, struct capture_info *info)
{
    *info = (struct capture_info){.status = hipStreamCaptureStatusNone};
    if (!runtime_capturing())
        return hipSuccess;
    lock_acquire(&lock);
    const struct capture_member *member = stream->capture;
    if (member)
        *info = (struct capture_info){member->capture->invalidated ? hipStreamCaptureStatusInvalidated
                                                                   : hipStreamCaptureStatusActive,
                                      member->capture->id, handle_of(&member->capture->graph->slot),
                                      member->frontier.nodes, member->frontier.count};
    return unlock(stream == stream->device->null_stream ? check_null_stream(stream->device, false) : hipSuccess);
}

/* Takes the lock, whether or not it fails. */
static hipError_t lock_member(struct stream *stream, struct capture_member **out)
{
    lock_acquire(&lock);
    *out = stream->capture;
    if (!*out)
        return error_report(hipErrorIllegalState, "that stream is not capturing");
    if ((*out)->capture->invalidated)
        return error_report(hipErrorStreamCaptureInvalidated, "an earlier error has spoilt this capture");
    return hipSuccess;
}

hipError_t capture_set_frontier(struct stream *stream, const hipGraphNode_t *nodes, size_t count, bool add)
{
    struct capture_member *member = NULL;
    hipError_t error = lock_member(stream, &member);
    for (size_t i = 0; i < count && error == hipSuccess; i++)
        error = nodes && graph_node(member->capture->graph, nodes[i]) ? hipSuccess : hipErrorInvalidValue;
    if (error == hipSuccess)
        error = frontier_merge(&member->frontier, add ? member->frontier.count : 0, nodes, count);
    return unlock(error);
}

static hipError_t add_work(struct capture_member *member, struct work *work)
{
    struct node *node = NULL;
    hipError_t error = graph_add(member->capture->graph, member->frontier.nodes, member->frontier.count, work, &node);
    if (error == hipSuccess)
        error = frontier_merge(&member->frontier, 0, &(hipGraphNode_t){handle_of(&node->slot)}, 1);
    return invalidate(member->capture, error);
}

hipError_t capture_work(struct stream *stream, struct work *work, hipError_t made)
{
    if (made != hipSuccess)
        return made;
    struct capture_member *member = NULL;
    hipError_t error = lock_member(stream, &member);
    if (error == hipSuccess)
        return unlock(add_work(member, work));
    lock_release(&lock);
    work_clear(work);
    return error;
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
    hipError_t error = lock_member(stream, &member);
    if (error == hipSuccess)
        error = graph_memory_allocate(member->capture->graph, member->frontier.nodes, member->frontier.count, &wanted,
                                      &memory);
    if (error == hipSuccess)
        error = work_memory(&work, memory, &wanted);
    if (error == hipSuccess)
        error = add_work(member, &work);
    if (error == hipSuccess)
        *pointer = graph_memory_address(memory);
    return unlock(error);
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
    struct capture_member *member = NULL;
    hipError_t error = lock_member(stream, &member);
    if (error != hipSuccess)
        return unlock(error);
    if (!event->captured)
        event->captured = calloc(1, sizeof(struct captured_point));
    struct captured_point *point = event->captured;
    error = point ? frontier_merge(&point->frontier, 0, member->frontier.nodes, member->frontier.count)
                  : hipErrorOutOfMemory;
    if (error == hipSuccess)
        point->capture = member->capture->id;
    return unlock(invalidate(member->capture, error));
}

void capture_forget_event(struct event *event)
{
    lock_acquire(&lock);
    struct captured_point *point = atomic_exchange(&event->captured, NULL);
    lock_release(&lock);
    if (point)
        free((void *)point->frontier.nodes);
    free(point);
}

/* The capture in which the event was last recorded, if that is still going on. */
static struct capture *capture_of(const struct event *event)
{
    const struct captured_point *point = event->captured;
    list_for_each(link, &captures)
        if (point && capture_at(link)->id == point->capture)
            return capture_at(link);
    return NULL;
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
        return invalidate(member->capture, error_report(hipErrorStreamCaptureMerge,
                                                        "a stream cannot wait for an event of another capture"));
    return frontier_merge(&member->frontier, member->frontier.count, point->nodes, point->count);
}

NEVER_INLINE hipError_t capture_wait(struct stream *stream, struct event *event)
{
    lock_acquire(&lock);
    struct capture *capture = capture_of(event);
    const struct capture_member *member = stream->capture;
    if (capture)
        return unlock(invalidate(
            capture, wait_for_captured(stream, capture, &((struct captured_point *)event->captured)->frontier)));
    if (!member || !event_was_recorded(event))
        return unlock(member ? hipSuccess : hipErrorNotFound);
    return unlock(invalidate(
        member->capture,
        error_report(
            hipErrorStreamCaptureIsolation,
            "a capturing stream can wait for an event from outside the capture only with hipEventWaitExternal")));
}

hipError_t capture_refuse_stream(struct stream *stream)
{
    struct capture_member *member = NULL;
    hipError_t error = lock_member(stream, &member);
    if (error == hipSuccess)
        error = invalidate(member->capture, error_report(hipErrorStreamCaptureUnsupported,
                                                         "that cannot be done on a stream that is capturing"));
    return unlock(error);
}

hipError_t capture_check_event(struct event *event)
{
    lock_acquire(&lock);
    struct capture *capture = capture_of(event);
    if (!capture)
        return unlock(hipSuccess);
    return unlock(invalidate(
        capture, error_report(hipErrorCapturedEvent, "the host cannot look at an event that is part of a capture")));
}

hipError_t capture_check_null_stream(struct device *device)
{
    lock_acquire(&lock);
    return unlock(check_null_stream(device, true));
}

hipError_t capture_check_device_wait(struct device *device)
{
    lock_acquire(&lock);
    if (!captures_on(device, false, true))
        return unlock(hipSuccess);
    return unlock(error_report(hipErrorStreamCaptureUnsupported,
                               "device %d cannot be waited for while one of its streams is capturing",
                               device->ordinal));
}

hipError_t capture_check_unsafe_call(const char *name)
{
    hipStreamCaptureMode mode = thread_self.capture_mode;
    bool refused = false;
    lock_acquire(&lock);
    list_for_each(link, &captures) {
        struct capture *capture = capture_at(link);
        bool forbids = capture->thread == &thread_self
                           ? capture->mode != hipStreamCaptureModeRelaxed && mode != hipStreamCaptureModeRelaxed
                           : capture->mode == hipStreamCaptureModeGlobal && mode == hipStreamCaptureModeGlobal;
        capture->invalidated |= forbids;
        refused |= forbids;
    }
    lock_release(&lock);
    if (!refused)
        return hipSuccess;
    return error_report(hipErrorStreamCaptureUnsupported,
                        "%s is not allowed during a capture; see hipThreadExchangeStreamCaptureMode", name);
}
