#include "ctx/graph/capture.h"

#include <stdlib.h>

#include "ctx/graph/frontier.h"
#include "ctx/graph/memory.h"
#include "ctx/runtime.h"

struct capture {
    struct list link;
    struct list members;
    struct list points;
    unsigned long long id;
    hipStreamCaptureMode mode;
    uint64_t thread; /* the thread_id() of the one that began it */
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
    struct list link;
    struct capture *capture; /* NULL once that has ended */
    struct frontier frontier;
};

static struct lock lock;
static struct list captures = LIST_INITIALIZER(captures);
/* These counts spare a call that no capture forbids a look at each of them. */
static size_t global_captures;
static size_t members_on_device[HB_MAX_AGENTS][2]; /* by ordinal; the second counts only blocking streams */

static _Thread_local struct {
    uint64_t id;            /* 0 until thread_id() is first called */
    size_t strict_captures; /* no fewer than its own that are not relaxed; another thread may have abandoned some */
} this_thread __attribute__((tls_model("initial-exec")));

/* The address of a thread's own variable would not do, since a later thread may get the same. */
static uint64_t thread_id(void)
{
    static _Atomic uint64_t last_id;
    if (!this_thread.id)
        this_thread.id = ++last_id;
    return this_thread.id;
}

static struct capture *capture_at(struct list *link)
{
    return container_of(link, struct capture, link);
}

static struct capture_member *member_at(struct list *link)
{
    return container_of(link, struct capture_member, link);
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

static void count_member(struct stream *stream, int change)
{
    size_t *counts = members_on_device[stream->device->ordinal];
    counts[0] += (size_t)change;
    if (is_blocking(stream)) {
        counts[1] += (size_t)change;
        stream->device->ahead_of_null += (uint64_t)change;
    }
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
    count_member(stream, 1);
    return hipSuccess;
}

/* Gives the graph if it is the capture's own, for the caller to keep or to destroy without the lock. */
static struct graph *dissolve(struct capture *capture)
{
    for (struct list *link = capture->members.next; link != &capture->members;) {
        struct capture_member *member = member_at(link);
        link = link->next;
        member->stream->capture = NULL;
        count_member(member->stream, -1);
        stream_release(member->stream);
        free((void *)member->frontier.nodes);
        free(member);
    }
    while (!list_empty(&capture->points)) {
        container_of(capture->points.next, struct captured_point, link)->capture = NULL;
        list_remove(capture->points.next);
    }
    global_captures -= capture->mode == hipStreamCaptureModeGlobal;
    this_thread.strict_captures -= capture->thread == thread_id() && capture->mode != hipStreamCaptureModeRelaxed;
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

    this_thread.strict_captures += mode != hipStreamCaptureModeRelaxed;
    global_captures += mode == hipStreamCaptureModeGlobal;
    *capture = (struct capture){
        .id = ++last_id, .mode = mode, .thread = thread_id(), .origin = stream, .graph = graph, .owns_graph = !graph};
    list_init(&capture->members);
    list_init(&capture->points);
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
    uint64_t at_end = frontier_settle(&((struct capture_member *)capture->origin->capture)->frontier, capture->graph);
    list_for_each(link, &capture->members) {
        const struct frontier *frontier = &member_at(link)->frontier;
        for (size_t i = 0; member_at(link)->stream != capture->origin && i < frontier->count; i++) {
            const struct node *node = node_find(frontier->nodes[i]);
            if (node && !node->after.count && node->visit != at_end)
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
    if (capture->mode != hipStreamCaptureModeRelaxed && capture->thread != thread_id())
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

/* Whether any capture has a stream on the device, a blocking one if so asked. With `spoil`, invalidates those. */
static bool captures_on(const struct device *device, bool blocking_only, bool spoil)
{
    bool any = members_on_device[device->ordinal][blocking_only];
    for (struct list *link = captures.next; any && spoil && link != &captures; link = link->next) {
        list_for_each(each, &capture_at(link)->members) {
            const struct stream *stream = member_at(each)->stream;
            capture_at(link)->invalidated |= stream->device == device && (!blocking_only || is_blocking(stream));
        }
    }
    return any;
}

/* The member's frontier, with each node once. */
static const struct frontier *frontier_of(struct capture_member *member)
{
    if (member->frontier.has_repeats)
        frontier_settle(&member->frontier, member->capture->graph);
    return &member->frontier;
}

static hipError_t check_null_stream(const struct device *device, bool spoil)
{
    if (!captures_on(device, true, spoil))
        return hipSuccess;
    return error_report(hipErrorStreamCaptureImplicit,
                        "the null stream cannot be used while a blocking stream is capturing");
}

hipError_t capture_describe(struct stream *stream, bool with_frontier, struct capture_info *info)
{
    *info = (struct capture_info){.status = hipStreamCaptureStatusNone};
    if (!runtime_capturing())
        return hipSuccess;
    lock_acquire(&lock);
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
    const struct frontier *frontier = frontier_of(member);
    hipError_t error = graph_add(member->capture->graph, frontier->nodes, frontier->count, work, &node);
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
    if (error == hipSuccess) {
        const struct frontier *frontier = frontier_of(member);
        error = graph_memory_allocate(member->capture->graph, frontier->nodes, frontier->count, &wanted, &memory);
    }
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
    return unlock(invalidate(member->capture, error));
}

void capture_forget_event(struct event *event)
{
    lock_acquire(&lock);
    struct captured_point *point = atomic_exchange(&event->captured, NULL);
    if (point && point->capture)
        list_remove(&point->link);
    lock_release(&lock);
    if (point)
        free((void *)point->frontier.nodes);
    free(point);
}

/* The capture in which the event was last recorded, if that is still going on. */
static struct capture *capture_of(const struct event *event)
{
    const struct captured_point *point = event->captured;
    return point ? point->capture : NULL;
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
    bool may_be_barred = mode != hipStreamCaptureModeRelaxed &&
                         (this_thread.strict_captures || (mode == hipStreamCaptureModeGlobal && global_captures));
    for (struct list *link = captures.next; may_be_barred && link != &captures; link = link->next) {
        struct capture *capture = capture_at(link);
        bool forbids = capture->thread == thread_id()
                           ? capture->mode != hipStreamCaptureModeRelaxed
                           : capture->mode == hipStreamCaptureModeGlobal && mode == hipStreamCaptureModeGlobal;
        capture->invalidated |= forbids;
        refused |= forbids;
    }
    if (may_be_barred && !refused)
        this_thread.strict_captures = 0;
    lock_release(&lock);
    if (!refused)
        return hipSuccess;
    return error_report(hipErrorStreamCaptureUnsupported,
                        "%s is not allowed during a capture; see hipThreadExchangeStreamCaptureMode", name);
}
