/* Launching an executable graph. */
#include "ctx/copy/transfer.h"
#include "ctx/graph/baked.h"
#include "ctx/graph/claim.h"
#include "ctx/graph/exec.h"
#include "ctx/graph/memory.h"
#include "ctx/stream/wait.h"

/* Tells observers of one step, and queues it on `track`. work_submit() tells them of a host function. */
COLD static hipError_t step_submit_observed(const struct plan *plan, uint32_t index, struct stream *track)
{
    const struct step *step = &plan->steps[index];
    const struct work *work = &step->work;
    struct effect effect = {.stream = handle_of(&track->slot)};
    void *address = NULL;
    size_t size = 0;

    observers_part(&(struct effect){EFFECT_NODE, .index = index, .list = plan->indices + step->dependencies.first,
                                    .count = step->dependencies.count});
    switch (step->disabled ? hipGraphNodeTypeEmpty : work->type) {
    case hipGraphNodeTypeKernel:
        effect.kind = EFFECT_LAUNCH;
        break;
    case hipGraphNodeTypeMemcpy:
        effect = copy_effect(&work->copy.box, COPY_QUEUED);
        break;
    case hipGraphNodeTypeMemset:
        effect = copy_effect(&(struct box_copy){work->fill.to, .extent = work->fill.extent}, COPY_QUEUED);
        break;
    case hipGraphNodeTypeEventRecord:
    case hipGraphNodeTypeWaitEvent:
        effect = (struct effect){work->type == hipGraphNodeTypeWaitEvent ? EFFECT_WAIT_EVENT : EFFECT_RECORD,
                                 .event = work->event};
        break;
    case hipGraphNodeTypeBatchMemOp:
        effect = (struct effect){EFFECT_BATCH_VALUES, .list = work->batch.paramArray, .count = work->batch.count};
        break;
    case hipGraphNodeTypeMemAlloc:
    case hipGraphNodeTypeMemFree:
        effect.kind = work->type == hipGraphNodeTypeMemFree ? EFFECT_FREE_ASYNC : EFFECT_ALLOCATE_ASYNC;
        effect.address = address = graph_memory_address(work->memory.memory);
        size = work->memory.memory->block.range.size;
        effect.output = (void *)&address;
        effect.amount = &size;
        break;
    default:
        break;
    }
    observers_part(&effect);
    return step->disabled ? hipSuccess : work_submit(track, work);
}

/* Out of line, like the other steps that most launches do not take. */
NEVER_INLINE static hipError_t mark(struct stream *stream, struct hb_signal **signal)
{
    return stream_mark(stream, false, signal);
}

/* As baked_submit(), but one step at a time while observers want to see each. */
static hipError_t submit_next(const struct plan *plan, struct stream *track, uint32_t *next, struct hb_signal **done)
{
    return observers_want_parts() ? step_submit_observed(plan, (*next)++, track)
                                  : baked_submit(plan, track, next, done);
}

/* For a plan whose only track is the launching stream, so that no step waits for a signal. */
static hipError_t submit_in_line(const struct plan *plan, struct stream *stream, struct hb_signal **done)
{
    hipError_t error = hipSuccess;
    for (uint32_t next = 0; next < plan->step_count && error == hipSuccess;)
        error = submit_next(plan, stream, &next, done);
    return error;
}

NEVER_INLINE static hipError_t submit_on_tracks(struct plan *plan, struct stream *const *tracks)
{
    hipError_t error = hipSuccess;
    for (uint32_t next = 0; next < plan->step_count && error == hipSuccess;) {
        const struct step *step = &plan->steps[next];
        struct stream *track = tracks[step->track];
        for (uint32_t i = 0; i < step->waits.count && error == hipSuccess; i++)
            error = stream_wait_signal(track, plan->steps[plan->indices[step->waits.first + i]].signal);
        if (error == hipSuccess)
            error = submit_next(plan, track, &next, NULL);
        if (error == hipSuccess && plan->steps[next - 1].marked)
            error = mark(track, &plan->steps[next - 1].signal);
    }
    for (uint32_t i = 0; i < plan->step_count; i++) {
        hb_signal_release(plan->steps[i].signal);
        plan->steps[i].signal = NULL;
    }
    return error;
}

/* A stream of the graph's own, with the priority of the one that launches it. */
NEVER_INLINE static hipError_t side_stream(hipStream_t *kept, struct device *device, int priority, struct stream **out)
{
    *out = handle_find(&stream_table, *kept);
    if (likely(*out && (*out)->priority == priority && (*out)->device == device))
        return hipSuccess;
    if (*out)
        stream_destroy(*out);
    hipError_t error = stream_create(device, hipStreamNonBlocking, priority, out);
    if (error == hipSuccess)
        *kept = handle_of(&(*out)->slot);
    return error;
}

/*
 * The first track is the launching stream itself, if that is on the right device. So are the others if it keeps to some
 * multiprocessors: a mask takes a hardware queue for each stream, and there are too few for every graph.
 */
static hipError_t find_tracks(struct graph_exec *exec, struct stream *stream, struct stream **tracks)
{
    const struct plan *plan = exec->launching;
    hipError_t error = hipSuccess;
    for (unsigned track = 0; track < plan->track_count && error == hipSuccess; track++) {
        struct device *device = plan->track_devices[track] ? plan->track_devices[track] : stream->device;
        if (device == stream->device && (track == 0 || stream->units))
            tracks[track] = stream;
        else
            error = side_stream(&exec->tracks[track], device, stream->priority, &tracks[track]);
    }
    return error;
}

static hipError_t check_kernels(struct plan *plan)
{
    uint64_t unloads = module_unloads;
    for (uint32_t i = 0; plan->module_unloads != unloads && i < plan->step_count; i++) {
        hipError_t error = work_check_loaded(&plan->steps[i].work);
        if (error != hipSuccess)
            return error;
    }
    plan->module_unloads = unloads;
    return hipSuccess;
}

/* Whether the plan needs other tracks than the launching stream. */
static bool forks(const struct plan *plan, const struct stream *stream)
{
    return plan->track_count > 1 || (plan->track_devices[0] != stream->device && plan->track_devices[0]);
}

static hipError_t fork_tracks(const struct plan *plan, struct stream *stream, struct stream *const *tracks)
{
    struct hb_signal *start = NULL;
    hipError_t error = mark(stream, &start);
    for (unsigned track = 0; track < plan->track_count && error == hipSuccess; track++)
        if (tracks[track] != stream)
            error = stream_wait_signal(tracks[track], start);
    hb_signal_release(start);
    return error;
}

/*
 * Makes the stream wait for all the tracks. It does so after a failure too, so that the stream stands for whatever was
 * queued.
 */
static hipError_t join_tracks(const struct plan *plan, struct stream *stream, struct stream *const *tracks,
                              hipError_t error)
{
    for (unsigned track = 0; track < plan->track_count; track++) {
        hipError_t joined = tracks[track] == stream ? hipSuccess : stream_wait_stream(stream, tracks[track]);
        error = error == hipSuccess ? joined : error;
    }
    return error;
}

/* What comes before the first step. */
static hipError_t set_out(struct graph_exec *exec, struct claim *claim, bool forked, struct stream **tracks)
{
    struct plan *plan = exec->launching;
    struct stream *stream = claim->stream;
    hipError_t error = check_kernels(plan);
    if (error == hipSuccess)
        error = baked_prepare(plan);
    if (error == hipSuccess && forked)
        error = find_tracks(exec, stream, tracks);
    if (error == hipSuccess && plan->memory_steps)
        error = claim_for_launch(claim);
    if (error == hipSuccess && exec->last_stream != stream->id)
        error = stream_wait_signal(stream, exec->last_launch);
    return error == hipSuccess && forked ? fork_tracks(plan, stream, tracks) : error;
}

hipError_t graph_exec_launch(struct graph_exec *exec, struct stream *stream)
{
    hipError_t error = stream_serialize(stream, options.serialize_kernel);
    if (error == hipSuccess)
        error = graph_exec_begin_launch(exec);
    if (error != hipSuccess)
        return error;

    struct plan *plan = exec->launching;
    struct stream *tracks[PLAN_MAX_TRACKS];
    struct claim claim = {plan, stream, exec->flags & hipGraphInstantiateFlagAutoFreeOnLaunch, NULL};
    bool forked = forks(plan, stream);
    error = set_out(exec, &claim, forked, tracks);
    if (error != hipSuccess) {
        claim_cancel(&claim);
        graph_exec_end_launch(exec, NULL, NULL);
        return error;
    }

    struct hb_signal *done = NULL;
    baked_begin_launch(plan, exec->last_device != NULL);
    if (forked)
        error = join_tracks(plan, stream, tracks, submit_on_tracks(plan, tracks));
    else
        error = submit_in_line(plan, stream, &done);
    hipError_t marked = done ? hipSuccess : mark(stream, &done);
    baked_end_launch(plan->baked, done);
    if (plan->memory_steps)
        claim_settle(&claim, done);
    graph_exec_end_launch(exec, marked == hipSuccess ? stream : NULL, done);
    return stream_finish(stream, marked == hipSuccess ? error : marked, false);
}

hipError_t graph_exec_prepare(struct graph_exec *exec, struct stream *stream)
{
    hipError_t error = graph_exec_begin_launch(exec);
    if (error != hipSuccess)
        return error;
    struct plan *plan = exec->launching;
    struct stream *tracks[PLAN_MAX_TRACKS];
    error = check_kernels(plan);
    if (error == hipSuccess)
        error = baked_prepare(plan);
    if (error == hipSuccess) {
        baked_begin_launch(plan, true);
        error = find_tracks(exec, stream, tracks);
    }
    if (error == hipSuccess && plan->memory_steps)
        error = claim_for_upload(plan, stream);
    for (uint32_t i = 0; i < plan->step_count && error == hipSuccess; i++) {
        const struct work *work = &plan->steps[i].work;
        if ((work->type == hipGraphNodeTypeMemcpy || work->type == hipGraphNodeTypeMemset) &&
            transfer_prepare(work->device) == hipErrorOutOfMemory)
            error = hipErrorOutOfMemory;
    }
    graph_exec_end_launch(exec, NULL, NULL);
    return error;
}
