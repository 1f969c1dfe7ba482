#include "ctx/stream/capturing.h"

#include <stdlib.h>

#include "ctx/core/runtime.h"

struct lock capture_lock;
static struct list captures = LIST_INITIALIZER(captures);
/* These counts spare a call that no capture forbids a look at each of them. */
static size_t global_captures;
static size_t members_on_device[HB_MAX_AGENTS][2]; /* by ordinal; the second counts only blocking streams */

static _Thread_local struct {
    uint64_t id;            /* 0 until thread_id() is first called */
    size_t strict_captures; /* its captures that are not relaxed; too high if another thread has ended one */
} this_thread __attribute__((tls_model("initial-exec")));

/* The address of a thread's own variable would not do, since a later thread may get the same. */
static uint64_t thread_id(void)
{
    static _Atomic uint64_t last_id;
    if (!this_thread.id)
        this_thread.id = ++last_id;
    return this_thread.id;
}

hipError_t frontier_merge(struct frontier *frontier, size_t kept, const hipGraphNode_t *nodes, size_t count)
{
    hipGraphNode_t *old = frontier->nodes;
    if (kept + count > frontier->capacity) {
        hipGraphNode_t *grown = (hipGraphNode_t *)calloc(2 * (kept + count), sizeof(*grown));
        if (!grown)
            return hipErrorOutOfMemory;
        for (size_t i = 0; i < kept; i++)
            grown[i] = old[i];
        frontier->nodes = grown;
        frontier->capacity = 2 * (kept + count);
    }
    for (size_t i = 0; i < count; i++)
        frontier->nodes[kept + i] = nodes[i];
    frontier->count = kept + count;
    frontier->has_repeats = frontier->count > 1;
    if (frontier->nodes != old)
        free((void *)old);
    return hipSuccess;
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

hipError_t capture_join(struct capture *capture, struct stream *stream, const hipGraphNode_t *nodes, size_t count)
{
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

struct capture *capture_create(struct stream *origin, hipStreamCaptureMode mode)
{
    static unsigned long long last_id;
    struct capture *capture = malloc(sizeof(*capture));
    if (!capture)
        return NULL;
    this_thread.strict_captures += mode != hipStreamCaptureModeRelaxed;
    global_captures += mode == hipStreamCaptureModeGlobal;
    *capture = (struct capture){.id = ++last_id, .mode = mode, .thread = thread_id(), .origin = origin};
    list_init(&capture->members);
    list_init(&capture->points);
    list_append(&captures, &capture->link);
    runtime_gate |= RUNTIME_GATE_CAPTURE;
    return capture;
}

bool capture_is_of_this_thread(const struct capture *capture)
{
    return capture->thread == thread_id();
}

void capture_dissolve(struct capture *capture)
{
    list_for_each_safe(struct capture_member, member, &capture->members, link) {
        member->stream->capture = NULL;
        count_member(member->stream, -1);
        stream_release(member->stream);
        free((void *)member->frontier.nodes);
        free(member);
    }
    list_for_each_item(struct captured_point, point, &capture->points, link)
        point->capture = NULL;
    global_captures -= capture->mode == hipStreamCaptureModeGlobal;
    this_thread.strict_captures -= capture->thread == thread_id() && capture->mode != hipStreamCaptureModeRelaxed;
    list_remove(&capture->link);
    free(capture);
    if (list_empty(&captures))
        runtime_gate &= ~(unsigned)RUNTIME_GATE_CAPTURE;
}

/* Whether any capture has a stream on the device, a blocking one if so asked. With `spoil`, invalidates those. */
static bool captures_on(const struct device *device, bool blocking_only, bool spoil)
{
    bool any = members_on_device[device->ordinal][blocking_only];
    if (any && spoil)
        list_for_each_item(struct capture, capture, &captures, link)
            list_for_each_item(const struct capture_member, member, &capture->members, link)
                capture->invalidated |=
                    member->stream->device == device && (!blocking_only || is_blocking(member->stream));
    return any;
}

hipError_t capture_check_null_stream_locked(const struct device *device, bool spoil)
{
    if (!captures_on(device, true, spoil))
        return hipSuccess;
    return error_report(hipErrorStreamCaptureImplicit,
                        "the null stream cannot be used while a blocking stream is capturing");
}

hipError_t capture_lock_member(struct stream *stream, struct capture_member **out)
{
    lock_acquire(&capture_lock);
    *out = stream->capture;
    if (!*out)
        return error_report(hipErrorIllegalState, "that stream is not capturing");
    if ((*out)->capture->invalidated)
        return error_report(hipErrorStreamCaptureInvalidated, "an earlier error has spoilt this capture");
    return hipSuccess;
}

void capture_forget_point(_Atomic(struct captured_point *) *captured)
{
    lock_acquire(&capture_lock);
    struct captured_point *point = atomic_exchange(captured, NULL);
    if (point && point->capture)
        list_remove(&point->link);
    lock_release(&capture_lock);
    if (point)
        free((void *)point->frontier.nodes);
    free(point);
}

hipError_t capture_refuse_stream(struct stream *stream)
{
    struct capture_member *member = NULL;
    hipError_t error = capture_lock_member(stream, &member);
    if (error == hipSuccess)
        error = capture_fail(member->capture, error_report(hipErrorStreamCaptureUnsupported,
                                                           "that cannot be done on a stream that is capturing"));
    return capture_unlock(error);
}

hipError_t capture_check_event(_Atomic(struct captured_point *) *captured)
{
    lock_acquire(&capture_lock);
    struct capture *capture = capture_of_point(*captured);
    if (!capture)
        return capture_unlock(hipSuccess);
    return capture_unlock(capture_fail(
        capture, error_report(hipErrorCapturedEvent, "the host cannot look at an event that is part of a capture")));
}

hipError_t capture_check_null_stream(struct device *device)
{
    lock_acquire(&capture_lock);
    return capture_unlock(capture_check_null_stream_locked(device, true));
}

hipError_t capture_check_device_wait(struct device *device)
{
    lock_acquire(&capture_lock);
    if (!captures_on(device, false, true))
        return capture_unlock(hipSuccess);
    return capture_unlock(error_report(hipErrorStreamCaptureUnsupported,
                                       "device %d cannot be waited for while one of its streams is capturing",
                                       device->ordinal));
}

hipError_t capture_check_unsafe_call(const char *name)
{
    hipStreamCaptureMode mode = thread_self.capture_mode;
    bool refused = false;
    lock_acquire(&capture_lock);
    bool may_be_barred = mode != hipStreamCaptureModeRelaxed &&
                         (this_thread.strict_captures || (mode == hipStreamCaptureModeGlobal && global_captures));
    for (struct list *link = captures.next; may_be_barred && link != &captures; link = link->next) {
        struct capture *capture = container_of(link, struct capture, link);
        bool forbids = capture->thread == thread_id()
                           ? capture->mode != hipStreamCaptureModeRelaxed
                           : capture->mode == hipStreamCaptureModeGlobal && mode == hipStreamCaptureModeGlobal;
        capture->invalidated |= forbids;
        refused |= forbids;
    }
    if (may_be_barred && !refused)
        this_thread.strict_captures = 0;
    lock_release(&capture_lock);
    if (!refused)
        return hipSuccess;
    return error_report(hipErrorStreamCaptureUnsupported,
                        "%s is not allowed during a capture; see hipThreadExchangeStreamCaptureMode", name);
}
