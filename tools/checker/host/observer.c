/* The checker's observer of the HIP runtime, and what it does as the process starts, forks and exits. */
#include "checker/hang/circle.h"
#include "checker/hang/whereabouts.h"
#include "checker/host/dispatch.h"
#include "checker/host/effects.h"
#include "checker/host/host_access.h"
#include "checker/host/pace.h"
#include "checker/host/thread.h"
#include "checker/host/unread.h"
#include "checker/host/watch.h"
#include "checker/report/status.h"
#include "checker/shadow/written.h"

enum {
    ON_STREAM = 1, /* it is not followed while its stream is capturing */
    NAMED = 2,     /* a report may name the call, so its backtrace is kept */
    QUEUES = ON_STREAM | NAMED,
    ASKS = 4, /* it changes nothing, and its answer changes only when the GPU moves on */
};

static const struct handling {
    effect_handler *begin, *end;
    unsigned flags;
} handlings[] = {
    [EFFECT_READ_ERROR] = {NULL, NULL, ASKS},
    [EFFECT_CREATE_STREAM] = {NULL, end_create_stream, 0},
    [EFFECT_DESTROY_STREAM] = {begin_destroy_stream, NULL, 0},
    [EFFECT_IMPORT_EVENT] = {NULL, end_import_event, 0},
    [EFFECT_DESTROY_EVENT] = {begin_destroy_event, NULL, 0},
    [EFFECT_RECORD] = {begin_record, NULL, 0},
    [EFFECT_WAIT_EVENT] = {begin_wait_event, NULL, ON_STREAM},
    [EFFECT_WAIT_OUTSIDE] = {begin_wait_outside, NULL, ON_STREAM},
    [EFFECT_SYNC_STREAM] = {begin_sync_stream, NULL, ON_STREAM | NAMED | ASKS},
    [EFFECT_SYNC_EVENTS] = {begin_sync_events, NULL, NAMED | ASKS},
    [EFFECT_SYNC_DEVICE] = {begin_sync_device, NULL, NAMED},
    [EFFECT_RESET] = {begin_reset, end_reset, 0},
    [EFFECT_HOST_FUNCTION] = {begin_host_function, NULL, ON_STREAM},
    [EFFECT_WAIT_VALUE] = {begin_wait_value, NULL, QUEUES},
    [EFFECT_WRITE_VALUE] = {begin_write_value, NULL, QUEUES},
    [EFFECT_BATCH_VALUES] = {begin_batch_values, NULL, QUEUES},
    [EFFECT_LAUNCH] = {begin_launch, NULL, QUEUES},
    [EFFECT_CONFIGURE] = {NULL, end_configure, 0},
    [EFFECT_LAUNCH_CONFIGURED] = {begin_launch_configured, NULL, NAMED},
    [EFFECT_LAUNCH_MANY] = {begin_launch_many, NULL, NAMED},
    [EFFECT_LAUNCH_GRAPH] = {begin_launch_graph, NULL, QUEUES},
    [EFFECT_DESTROY_GRAPH] = {begin_destroy_graph, NULL, 0},
    [EFFECT_NODE] = {begin_node, NULL, 0},
    [EFFECT_ALLOCATE_DEVICE] = {NULL, end_allocate_device, NAMED},
    [EFFECT_ALLOCATE_PINNED] = {NULL, end_allocate_pinned, NAMED},
    [EFFECT_ALLOCATE_MANAGED] = {NULL, end_allocate_managed, NAMED},
    [EFFECT_ALLOCATE_ASYNC] = {begin_allocate_async, end_allocate_async, QUEUES},
    [EFFECT_ADD_ARRAY] = {begin_add_array, NULL, 0},
    [EFFECT_ADD_VARIABLE] = {begin_add_variable, NULL, 0},
    [EFFECT_FREE] = {begin_free, end_free, NAMED},
    [EFFECT_FREE_ASYNC] = {begin_free_async, NULL, QUEUES},
    [EFFECT_REGISTER] = {NULL, end_register, NAMED},
    [EFFECT_UNREGISTER] = {begin_unregister, end_unregister, 0},
    [EFFECT_EXPORT] = {NULL, end_export, 0},
    [EFFECT_IMPORT] = {NULL, end_import, NAMED},
    [EFFECT_MAP] = {NULL, end_map, NAMED},
    [EFFECT_UNMAP] = {begin_unmap, end_unmap, 0},
    [EFFECT_TRANSFER] = {begin_transfer, end_transfer, QUEUES},
    [EFFECT_TRANSFER_IN_PARTS] = {begin_transfer_in_parts, end_transfer, QUEUES},
};

_Thread_local struct thread_state thread_state;

static _Thread_local struct call *current_call;
static uint64_t first_own_serial;
static atomic_uint calling_threads; /* that have ever made a call which is followed */

/* The checker sees the end of some work, and must know its true place. Other work is done as soon as it can start. */
static bool must_keep_turn(const struct call *call)
{
    return call->graph || (call->work_count > 0 && (call->kind == EFFECT_BATCH_VALUES ||
                                                    call->work[call->work_count - 1]->ending == ENDS_WHEN_TOLD));
}

static void handle(effect_handler *handler, struct call *call, const struct effect *effect)
{
    turn_begin();
    handler(call, effect);
    if (!must_keep_turn(call))
        turn_end();
}

static uintptr_t enter(const struct observed_call *observed)
{
    const struct effect *effect = &observed->effect;
    const struct handling *handling = &handlings[effect->kind];
    struct call *call = new_zeroed(1, sizeof(*call));

    *call =
        (struct call){current_call, observed->name, observed->runtime, .kind = effect->kind, .handle = effect->stream};
    thread_state.calls++;
    whereabouts_enter_call(observed->name, effect);
    if (call->runtime && (handling->begin || handling->end)) {
        if (call->runtime->get_device(&call->device) != hipSuccess || !is_device(call->device))
            call->device = 0;
        call->followed = !(handling->flags & ON_STREAM) || call_runs_on(call, call->handle);
    }
    if (call->followed && (handling->flags & NAMED)) {
        host_site_capture(&call->site);
        whereabouts_set_site(call->site);
    }
    if (call->followed) {
        static _Thread_local bool is_counted;
        calling_threads += !is_counted;
        is_counted = true;
        order_call_begins();
    }
    if (call->followed && handling->begin)
        handle(handling->begin, call, effect);

    /* Packets that the checker's own use of the runtime has queued so far are not the call's. */
    current_call = call;
    return (uintptr_t)call;
}

static void part(const struct effect *effect)
{
    struct call *call = current_call;
    effect_handler *begin = handlings[effect->kind].begin;
    bool stands_alone =
        effect->kind == EFFECT_ADD_ARRAY || effect->kind == EFFECT_ADD_VARIABLE || effect->kind == EFFECT_UNMAP;

    current_call = NULL;
    if (stands_alone) {
        struct call own = {.name = call ? call->name : NULL};
        host_site_capture(&own.site);
        begin(&own, effect);
    } else if (begin && call && call->followed && (call->graph || call->kind == EFFECT_TRANSFER_IN_PARTS)) {
        handle(begin, call, effect);
    }
    current_call = call;
}

/* The operation that the call's next packets are for, or NULL. */
static struct operation *owner_of_packets(struct call *call, int device)
{
    if (call->claimed >= call->work_count)
        return NULL;
    if (call->kind == EFFECT_LAUNCH_MANY) {
        for (size_t i = 0; i < call->work_count; i++)
            if (call->work[i]->label.device == device)
                return call->work[i];
        return NULL;
    }

    /* Each step of a batch has one packet. Any other call has one kernel of the program's at most. */
    struct operation *operation = call->work[call->claimed];
    if (call->claimed + 1 < call->work_count && operation->work == WORK_OTHER)
        call->claimed++;
    return operation;
}

static void dispatch(const struct observed_dispatch *packets)
{
    if (!current_call || !current_call->work)
        return;

    checker_lock();
    struct operation *operation = owner_of_packets(current_call, packets->device);
    if (operation) {
        operation->has_packets = true;
        dispatch_claim((uintptr_t)packets->ring, packets->index, packets->count, operation);
    }
    if (operation && operation->work == WORK_KERNEL)
        expect_kernel_arguments(operation, packets->arguments, packets->argument_bytes);
    checker_unlock();
}

static void end_work(struct call *call, struct operation *operation, bool succeeded)
{
    /* In a graph, only the node that was being queued has failed. */
    bool failed = !succeeded && operation->label.node == (call->node ? call->node->node : 0);

    if (failed)
        host_access_cancel(operation);
    if (failed && !operation->started)
        operation_set_ending(operation, ENDS_AT_ONCE);
    else if (operation->work == WORK_KERNEL && !operation->has_packets)
        operation_set_ending(operation, ENDS_WHEN_PASSED);
}

static void end_call(struct call *call, bool succeeded)
{
    for (size_t i = 0; i < call->work_count; i++)
        end_work(call, call->work[i], succeeded);

    /* Another thread's call may have overtaken this one in the runtime, and this thread's next call follows both. */
    struct operation *last = call->graph ? graph_launch_end(call) : NULL;
    if (!last && call->work_count > 0 && call->kind != EFFECT_LAUNCH_MANY)
        last = operation_hold(call->work[call->work_count - 1]);
    if (last && calling_threads > 1)
        stream_keep_behind(call_stream(call), last);
    operation_release(last);

    for (size_t i = 0; i < call->work_count; i++)
        operation_release(call->work[i]);
    allocation_release(call->allocation);
    order_call_ends();
    watch_resume();
}

static void end_wait(struct call *call, bool succeeded)
{
    /* Memory that a call has given back may be another thread's by now, so the checker must hear of that at once. */
    bool can_stay = call->kind == EFFECT_SYNC_STREAM || call->kind == EFFECT_SYNC_EVENTS ||
                    call->kind == EFFECT_SYNC_DEVICE || call->kind == EFFECT_TRANSFER ||
                    call->kind == EFFECT_TRANSFER_IN_PARTS;

    checker_lock();
    if (succeeded && can_stay && is_news_to_host(call->waited)) {
        checker_unlock();
        delay_news(call->site.id, true);
        checker_lock();
    }
    if (succeeded)
        host_waited_for(call->waited);
    else
        operation_abandon(call->waited);
    operation_release(call->waited);
    checker_unlock();
}

static void leave(const struct observed_call *observed, uintptr_t entered)
{
    struct call *call = (struct call *)entered;
    hipError_t result = observed->result_kind == 'e' ? *(const hipError_t *)observed->result : hipSuccess;
    effect_handler *end = handlings[call->kind].end;

    current_call = NULL;
    if (call->waited)
        end_wait(call, result == hipSuccess);
    if (call->followed && result == hipSuccess && end)
        end(call, &observed->effect);
    if (call->followed) {
        checker_lock();
        end_call(call, result == hipSuccess);
        checker_unlock();
    }
    turn_end();

    if (call->kind == EFFECT_READ_ERROR)
        unread_note_answer(result);
    else if (result != hipSuccess && call->kind != EFFECT_QUERY && call->runtime)
        unread_note_failure(call->name, result, call->runtime->error_name(result));
    whereabouts_leave_call();
    thread_state.calls--;
    current_call = call->outer;
    bool asks = handlings[call->kind].flags & ASKS;
    free((void *)call->work);
    free(call);
    if (thread_state.calls == 0)
        circle_after_call(asks);
}

const struct observer hip_observer = {enter, leave, part, dispatch};

/* ---- The process ---- */

static void discard_shadows(struct allocation *allocation)
{
    host_access_finish(allocation);
    watch_free(allocation);
    trail_free(allocation);
    if (allocation->written)
        written_destroy(allocation->written);
    allocation->written = NULL;
}

static void check_at_exit(struct allocation *allocation)
{
    struct report report = {.kind = REPORT_LEAK};
    if (allocation->serial < first_own_serial)
        return;

    host_access_finish(allocation);
    allocation_memory(allocation, &report.memory);
    if (allocation->kind < ALLOCATION_VARIABLE && !allocation->freed_by && !unread_saw_gpu_fault())
        report_file(&report, "%s", "");
}

static void at_exit(void)
{
    unread_report_all();
    checker_lock();
    allocations_visit(check_at_exit);
    checker_unlock();
}

static void at_sudden_exit(void)
{
    if (!checker_lock_is_held && thread_state.calls == 0)
        unread_report_all();
}

/* A child owns none of its parent's allocations or failures, and no queued work uses its copy of any memory. */
static void after_fork_in_child(void)
{
    first_own_serial = next_serial();
    unread_forget_all();
    allocations_visit(watch_stop);
    checker_unlock();
}

__attribute__((constructor)) static void start(void)
{
    allocation_set_hooks(&(struct allocation_hooks){watch_stop, discard_shadows});
    trail_on_visible_write(watch_note_write);
    report_on_exit(at_exit);
    status_on_sudden_exit(at_sudden_exit);
    pthread_atfork(checker_lock, checker_unlock, after_fork_in_child);
}
