/* Launching an executable graph. */
#include <string.h>

#include "ctx/graph/claim.h"
#include "ctx/graph/exec.h"

static ALWAYS_INLINE void copy_arguments(char *to, const struct baked *baked)
{
    memcpy(to, baked->arguments, BAKED_STEP);
    for (size_t left = baked->size; unlikely(left > BAKED_STEP);) {
        left -= BAKED_STEP;
        /* Or the compiler calls memcpy(), which costs more than a few rounds of this. */
        __asm__("" : "+r"(left));
        memcpy(to + left, baked->arguments + left, BAKED_STEP);
    }
}

/* Queues `step`, whose arguments have their room at `kernarg`, and the chained kernels that fit. Gives the next. */
static NEVER_INLINE struct step *write_batch(struct hb_queue *queue, struct step *step, const struct step *end,
                                             char *kernarg)
{
    struct hb_batch batch = hb_queue_begin_batch(queue);
    ptrdiff_t left = queue->kernarg_end - queue->kernarg_next;
    const struct baked *baked = step->ready;
    end = step + min_u64((uint64_t)(end - step), batch.room);
    do {
        copy_arguments(kernarg, baked);
        hb_batch_add(&batch, &baked->packet, kernarg);
        kernarg += baked->room;
        step++;
    } while (step != end && (baked = step->in_batch) && (left -= (ptrdiff_t)baked->room) >= 0);
    queue->kernarg_next = kernarg;
    hb_queue_end_batch(queue, batch.packet);
    return step;
}

/* Queues `*next`, and as many of the baked kernels chained to it as fit, behind one doorbell. */
static hipError_t submit_baked(struct stream *stream, struct step **next, const struct step *end)
{
    struct hb_queue *queue = NULL;
    hipError_t error = stream_begin(stream, &queue);
    if (error != hipSuccess)
        return error;
    if (unlikely(!hb_queue_is_quick(queue))) {
        stream_end(queue);
        return work_submit(stream, &(*next)++->work);
    }
    char *kernarg = hb_queue_kernarg(queue, (*next)->ready->room);
    if (kernarg)
        *next = write_batch(queue, *next, end, kernarg);
    stream_end(queue);
    return kernarg ? hipSuccess : hipErrorOutOfMemory;
}

static hipError_t submit_steps(struct plan *plan, struct stream *const *lanes)
{
    const struct step *end = plan->steps + plan->step_count;
    hipError_t error = hipSuccess;
    for (struct step *step = plan->steps; step != end && error == hipSuccess;) {
        struct stream *lane = lanes[step->lane];
        for (uint32_t i = 0; i < step->waits.count && error == hipSuccess; i++)
            error = stream_wait_signal(lane, plan->steps[plan->indices[step->waits.first + i]].signal);
        if (error != hipSuccess)
            break;

        if (step->ready) {
            error = submit_baked(lane, &step, end);
        } else {
            error = step->disabled ? hipSuccess : work_submit(lane, &step->work);
            step++;
        }
        if (error == hipSuccess && step[-1].marked)
            error = stream_mark(lane, false, &step[-1].signal);
    }

    for (struct step *step = plan->steps; plan->lane_count > 1 && step != end; step++) {
        hb_signal_release(step->signal);
        step->signal = NULL;
    }
    return error;
}

/* The first lane is the launching stream itself, if that is on the right device. */
static hipError_t find_lanes(struct graph_exec *exec, struct stream *stream, struct stream **lanes)
{
    for (unsigned lane = 0; lane < exec->plan.lane_count; lane++) {
        struct device *device = exec->plan.lane_devices[lane] ? exec->plan.lane_devices[lane] : stream->device;
        lanes[lane] = lane == 0 && device == stream->device ? stream : handle_find(&stream_table, exec->lanes[lane]);
        if (lanes[lane])
            continue;
        hipError_t error = stream_create(device, hipStreamNonBlocking, stream->priority, &lanes[lane]);
        if (error != hipSuccess)
            return error;
        exec->lanes[lane] = handle_of(&lanes[lane]->slot);
    }
    return hipSuccess;
}

static hipError_t check_kernels(struct graph_exec *exec)
{
    uint64_t unloads = module_unloads;
    for (uint32_t i = 0; exec->module_unloads != unloads && i < exec->plan.step_count; i++) {
        hipError_t error = work_check_loaded(&exec->plan.steps[i].work);
        if (error != hipSuccess)
            return error;
    }
    exec->module_unloads = unloads;
    return hipSuccess;
}

static hipError_t fork_lanes(const struct plan *plan, struct stream *stream, struct stream *const *lanes)
{
    if (plan->lane_count == 0 || (plan->lane_count == 1 && lanes[0] == stream))
        return hipSuccess;
    struct hb_signal *start = NULL;
    hipError_t error = stream_mark(stream, false, &start);
    for (unsigned lane = 0; lane < plan->lane_count && error == hipSuccess; lane++)
        if (lanes[lane] != stream)
            error = stream_wait_signal(lanes[lane], start);
    hb_signal_release(start);
    return error;
}

/* Also after a failure, so that the stream stands for whatever was queued. */
static hipError_t join_lanes(const struct plan *plan, struct stream *stream, struct stream *const *lanes,
                             hipError_t error)
{
    for (unsigned lane = 0; lane < plan->lane_count; lane++) {
        hipError_t joined = lanes[lane] == stream ? hipSuccess : stream_wait_stream(stream, lanes[lane]);
        error = error == hipSuccess ? joined : error;
    }
    return error;
}

static hipError_t launch(struct graph_exec *exec, struct stream *stream)
{
    struct plan *plan = &exec->plan;
    struct stream *lanes[PLAN_MAX_LANES];
    struct claim claim = {plan, stream, exec->flags & hipGraphInstantiateFlagAutoFreeOnLaunch, NULL};
    hipError_t error = check_kernels(exec);
    if (error == hipSuccess)
        error = find_lanes(exec, stream, lanes);
    if (error == hipSuccess && plan->memory_steps)
        error = claim_for_launch(&claim);
    if (error == hipSuccess && exec->last_stream != stream->id)
        error = stream_wait_signal(stream, exec->last_launch);
    if (error == hipSuccess)
        error = fork_lanes(plan, stream, lanes);
    if (error != hipSuccess) {
        claim_cancel(&claim);
        return error;
    }

    error = join_lanes(plan, stream, lanes, submit_steps(plan, lanes));
    struct hb_signal *done = NULL;
    hipError_t marked = stream_mark(stream, false, &done);
    if (plan->memory_steps)
        claim_settle(&claim, done);
    if (marked != hipSuccess)
        return marked;
    hb_signal_release(exec->last_launch);
    exec->last_launch = done;
    exec->last_stream = stream->id;
    exec->last_device = stream->device;
    return error;
}

hipError_t graph_exec_launch(struct graph_exec *exec, struct stream *stream)
{
    hipError_t error = stream_serialize(stream, options.serialize_kernel);
    if (error != hipSuccess)
        return error;
    error = graph_exec_lock(exec);
    if (error == hipSuccess)
        error = launch(exec, stream);
    lock_release(&exec->lock);
    return stream_finish(stream, error, false);
}

hipError_t graph_exec_prepare(struct graph_exec *exec, struct stream *stream)
{
    struct stream *lanes[PLAN_MAX_LANES];
    hipError_t error = graph_exec_lock(exec);
    if (error == hipSuccess)
        error = find_lanes(exec, stream, lanes);
    if (error == hipSuccess && exec->plan.memory_steps)
        error = claim_for_upload(&exec->plan, stream);
    for (uint32_t i = 0; i < exec->plan.step_count && error == hipSuccess; i++) {
        const struct work *work = &exec->plan.steps[i].work;
        if ((work->type == hipGraphNodeTypeMemcpy || work->type == hipGraphNodeTypeMemset) &&
            hb_blit_prepare(work->device->agent) == HB_NO_MEMORY)
            error = hipErrorOutOfMemory;
    }
    lock_release(&exec->lock);
    return error;
}
