#include "ctx/graph/exec.h"

#include <stdlib.h>

#include "ctx/graph/baked.h"
#include "ctx/graph/plan.h"
#include "ctx/stream/callback.h"
#include "ctx/stream/order.h"

HANDLE_TABLE(graph_exec_table, HANDLE_GRAPH_EXEC, struct graph_exec);

struct graph_exec *graph_exec_from_handle(hipGraphExec_t handle)
{
    return found_or_report(handle_find(&graph_exec_table, handle), handle, "an executable graph, or it was destroyed");
}

/* Locks the executable graph, even if it fails because another thread has destroyed that. */
static hipError_t lock_exec(struct graph_exec *exec)
{
    lock_acquire(&exec->lock);
    return likely(handle_of(&exec->slot))
               ? hipSuccess
               : error_report(hipErrorInvalidValue, "another thread has destroyed the executable graph");
}

static hipError_t lock_for_change(struct graph_exec *exec)
{
    hipError_t error = lock_exec(exec);
    if (error != hipSuccess || exec->plan != exec->launching)
        return error;
    struct plan *other = &exec->plans[exec->plan == exec->plans];
    error = plan_duplicate(other, exec->plan);
    if (error == hipSuccess)
        exec->plan = other;
    return error;
}

hipError_t graph_exec_create(struct graph *graph, unsigned long long flags, hipGraphExec_t *out)
{
    if (graph->memory_nodes && handle_find(&graph_exec_table, graph->last_exec))
        return error_report(hipErrorNotSupported, "a graph with memory nodes has one executable graph at a time");
    struct graph_exec *exec = handle_allocate(&graph_exec_table);
    if (!exec)
        return hipErrorOutOfMemory;
    exec->flags = flags;
    exec->plan = exec->plans;
    hipError_t error = plan_make(exec->plan, graph);
    if (error == hipSuccess)
        error = plan_schedule(exec->plan);
    if (error == hipSuccess)
        error = baked_prepare(exec->plan);
    if (error != hipSuccess) {
        baked_destroy(exec->plan->baked);
        plan_clear(exec->plan);
        handle_free(&graph_exec_table, &exec->slot);
        return error;
    }
    *out = handle_publish(&graph_exec_table, &exec->slot);
    if (graph->memory_nodes)
        graph->last_exec = *out;
    return hipSuccess;
}

static void release_objects(hipError_t status, void *payload)
{
    (void)status;
    user_references_clear(payload);
}

/* What a launch may still need of a plan that is no longer in use. */
struct leftovers {
    struct plan plan;
    struct hb_signal *launch;
    struct device *device;
};

static struct leftovers leave_behind(const struct graph_exec *exec, const struct plan *plan)
{
    return (struct leftovers){*plan, hb_signal_retain(exec->last_launch), exec->last_device};
}

/* Frees a plan. Its user objects are released after the last launch, or leak if that cannot be queued. Hold no lock. */
static void dispose(struct leftovers *left)
{
    struct user_references objects = left->plan.objects;
    struct stream *stream = NULL;
    if (objects.count && left->launch && !hb_signal_done(left->launch)) {
        left->plan.objects = (struct user_references){0};
        if (stream_create(left->device, hipStreamNonBlocking, 0, &stream) == hipSuccess) {
            if (stream_wait_signal(stream, left->launch) == hipSuccess)
                callback_add(stream, release_objects, &objects, sizeof(objects));
            stream_destroy(stream);
        }
    }
    hb_signal_release(left->launch);
    baked_destroy(left->plan.baked);
    plan_clear(&left->plan);
}

NEVER_INLINE static void unlock_and_destroy(struct graph_exec *exec)
{
    struct leftovers left = leave_behind(exec, exec->plan);
    for (unsigned track = 0; track < exec->plan->track_count; track++) {
        struct stream *stream = handle_find(&stream_table, exec->tracks[track]);
        if (stream)
            stream_destroy(stream);
    }
    pointer_table_destroy(&exec->steps_by_node, NULL);
    hb_signal_release(exec->last_launch);
    exec->last_launch = NULL;
    lock_release(&exec->lock);
    handle_free(&graph_exec_table, &exec->slot);
    dispose(&left);
}

hipError_t graph_exec_destroy(struct graph_exec *exec)
{
    if (!handle_revoke(&exec->slot))
        return hipErrorInvalidValue;
    lock_acquire(&exec->lock);
    exec->destroyed = true;
    if (exec->launching)
        lock_release(&exec->lock);
    else
        unlock_and_destroy(exec);
    return hipSuccess;
}

hipError_t graph_exec_begin_launch(struct graph_exec *exec)
{
    const void *handle = handle_of(&exec->slot);
    struct graph_patience patience = {0};
    hipError_t error = lock_exec(exec);
    while (unlikely(exec->launching) && error == hipSuccess) {
        lock_release(&exec->lock);
        error = graph_pause(&patience);
        /* The graph may have been destroyed during the pause, and its slot reused. */
        if (error != hipSuccess || !graph_exec_from_handle((hipGraphExec_t)handle))
            return error == hipSuccess ? hipErrorInvalidValue : error;
        error = lock_exec(exec);
    }
    if (error == hipSuccess)
        exec->launching = exec->plan;
    lock_release(&exec->lock);
    return error;
}

static void unlock_after_launch(struct graph_exec *exec)
{
    exec->launching = NULL;
    if (unlikely(exec->destroyed))
        unlock_and_destroy(exec);
    else
        lock_release(&exec->lock);
}

COLD static void unlock_and_drop_launched_plan(struct graph_exec *exec)
{
    struct leftovers left = leave_behind(exec, exec->launching);
    *exec->launching = (struct plan){0};
    unlock_after_launch(exec);
    dispose(&left);
}

void graph_exec_end_launch(struct graph_exec *exec, const struct stream *stream, struct hb_signal *done)
{
    lock_acquire(&exec->lock);
    if (stream) {
        hb_signal_release(exec->last_launch);
        exec->last_launch = done;
        exec->last_stream = stream->id;
        exec->last_device = stream->device;
    }
    if (likely(exec->launching == exec->plan))
        unlock_after_launch(exec);
    else
        unlock_and_drop_launched_plan(exec);
}

static bool same_dependencies(const struct plan *plan, const struct step *step, uint32_t offset,
                              const struct plan *other_plan, const struct step *other)
{
    if (step->dependencies.count != other->dependencies.count)
        return false;
    for (uint32_t i = 0; i < step->dependencies.count; i++)
        if (plan->indices[step->dependencies.first + i] != other_plan->indices[other->dependencies.first + i] + offset)
            return false;
    return true;
}

/* Tracks belong to devices, so work cannot move to another. */
static hipGraphExecUpdateResult compare_work(const struct work *work, const struct work *other)
{
    if (work->type != other->type)
        return hipGraphExecUpdateErrorNodeTypeChanged;
    if (work->type == hipGraphNodeTypeMemcpy && work->copy.box.kind != other->copy.box.kind &&
        work->copy.box.kind != hipMemcpyDefault && other->copy.box.kind != hipMemcpyDefault)
        return hipGraphExecUpdateErrorParametersChanged;
    if (work->device == other->device)
        return hipGraphExecUpdateSuccess;
    return work->type == hipGraphNodeTypeKernel ? hipGraphExecUpdateErrorUnsupportedFunctionChange
                                                : hipGraphExecUpdateErrorParametersChanged;
}

/* Compares `fresh`, from its step `first` on, with the steps of `plan` that lie `offset` further. */
static hipGraphExecUpdateResult compare(const struct plan *plan, uint32_t offset, const struct plan *fresh,
                                        uint32_t first, hipGraphNode_t *failed_node)
{
    for (uint32_t i = first; i < fresh->step_count; i++) {
        const struct step *step = &plan->steps[offset + i];
        const struct step *other = &fresh->steps[i];
        hipGraphExecUpdateResult result = compare_work(&step->work, &other->work);
        if (step->child_steps != other->child_steps || !same_dependencies(plan, step, offset, fresh, other))
            result = hipGraphExecUpdateErrorTopologyChanged;
        if (result != hipGraphExecUpdateSuccess) {
            *failed_node = other->node;
            return result;
        }
    }
    return hipGraphExecUpdateSuccess;
}

static void swap_work(struct plan *plan, uint32_t index, struct step *other)
{
    struct work work = plan->steps[index].work;
    plan->steps[index].work = other->work;
    other->work = work;
    baked_note_change(plan, index);
}

/* The usual update, in place. False, with nothing done, if more than parameters have changed. */
static bool overwrite(struct plan *plan, struct graph *graph)
{
    if (!plan_fits(plan, graph))
        return false;
    uint32_t index = 0;
    list_for_each(link, &graph->nodes) {
        if (work_overwrite(&plan->steps[index].work, &node_at(link)->work))
            baked_note_change(plan, index);
        index++;
    }
    return true;
}

hipError_t graph_exec_update(struct graph_exec *exec, struct graph *graph, hipGraphNode_t *failed_node,
                             hipGraphExecUpdateResult *outcome)
{
    hipError_t error = lock_for_change(exec);
    bool overwritten = error == hipSuccess && overwrite(exec->plan, graph);
    lock_release(&exec->lock);
    *failed_node = NULL;
    *outcome = overwritten ? hipGraphExecUpdateSuccess : hipGraphExecUpdateError;
    if (overwritten || error != hipSuccess)
        return error;

    struct plan fresh;
    error = plan_make(&fresh, graph);
    if (error != hipSuccess)
        return error;
    error = lock_for_change(exec);
    struct plan *plan = exec->plan;
    if (error == hipSuccess)
        *outcome = plan->step_count == fresh.step_count ? compare(plan, 0, &fresh, 0, failed_node)
                                                        : hipGraphExecUpdateErrorTopologyChanged;
    if (*outcome == hipGraphExecUpdateSuccess) {
        for (uint32_t i = 0; i < plan->step_count; i++)
            swap_work(plan, i, &fresh.steps[i]);
        struct user_references objects = plan->objects;
        plan->objects = fresh.objects;
        fresh.objects = objects;
    }
    struct leftovers left = leave_behind(exec, &fresh);
    lock_release(&exec->lock);
    dispose(&left);

    /* Programs try an update, and instantiate anew if it fails, so that is not logged. */
    return *outcome == hipGraphExecUpdateSuccess ? hipSuccess : hipErrorGraphExecUpdateFailure;
}

/* Finds the step of a node. It locks the executable graph, even if it fails. */
static hipError_t lock_step(struct graph_exec *exec, hipGraphNode_t node, struct step **out)
{
    hipError_t error = lock_for_change(exec);
    if (error != hipSuccess)
        return error;
    for (uintptr_t i = 0; !exec->indexed && i < exec->plan->step_count; i++)
        if (exec->plan->steps[i].node &&
            !pointer_table_set(&exec->steps_by_node, exec->plan->steps[i].node, (void *)(i + 1)))
            return hipErrorOutOfMemory;
    exec->indexed = true;

    if (!node_from_handle(node))
        return hipErrorInvalidValue;
    uintptr_t place = (uintptr_t)pointer_table_get(&exec->steps_by_node, node);
    if (!place)
        return error_report(hipErrorInvalidValue, "node %p was not in the graph when that was instantiated",
                            (void *)node);
    *out = &exec->plan->steps[place - 1];
    return hipSuccess;
}

static hipError_t set_child(struct graph_exec *exec, struct step *step, struct plan *fresh)
{
    uint32_t offset = (uint32_t)(step - exec->plan->steps) - step->child_steps;
    if (fresh->step_count != step->child_steps + 1 ||
        compare(exec->plan, offset, fresh, 1, &(hipGraphNode_t){0}) != hipGraphExecUpdateSuccess)
        return error_report(hipErrorInvalidValue, "a child graph's replacement must have the same shape and devices");
    hipError_t error = user_references_copy(&exec->plan->objects, &fresh->objects);
    for (uint32_t i = 0; i < fresh->step_count && error == hipSuccess; i++)
        swap_work(exec->plan, offset + i, &fresh->steps[i]);
    return error;
}

static hipError_t set_step(struct plan *plan, struct step *step, struct work *work)
{
    if (compare_work(&step->work, work) != hipGraphExecUpdateSuccess)
        return error_report(hipErrorInvalidValue, "a node of an executable graph keeps its kind and its device");
    work_replace(&step->work, work);
    baked_note_change(plan, (uint32_t)(step - plan->steps));
    return hipSuccess;
}

hipError_t graph_exec_set_work(struct graph_exec *exec, hipGraphNode_t node, struct work *work)
{
    bool is_child = work->type == hipGraphNodeTypeGraph;
    struct plan fresh = {0};
    struct step *step = NULL;
    hipError_t error = is_child ? plan_make_child(&fresh, work->child) : hipSuccess;
    if (error == hipSuccess) {
        error = lock_step(exec, node, &step);
        if (error == hipSuccess)
            error = is_child ? set_child(exec, step, &fresh) : set_step(exec->plan, step, work);
        lock_release(&exec->lock);
    }
    plan_clear(&fresh);
    work_clear(work);
    return error;
}

/* As lock_step(), for a step that can be disabled. */
static hipError_t lock_switchable(struct graph_exec *exec, hipGraphNode_t node, struct step **out)
{
    hipError_t error = lock_step(exec, node, out);
    if (error == hipSuccess && (*out)->work.type > hipGraphNodeTypeMemset)
        return error_report(hipErrorInvalidValue, "only kernels, copies and fills can be disabled");
    return error;
}

hipError_t graph_exec_set_enabled(struct graph_exec *exec, hipGraphNode_t node, bool enabled)
{
    struct step *step = NULL;
    hipError_t error = lock_switchable(exec, node, &step);
    if (error == hipSuccess) {
        step->disabled = !enabled;
        baked_note_change(exec->plan, (uint32_t)(step - exec->plan->steps));
    }
    lock_release(&exec->lock);
    return error;
}

hipError_t graph_exec_get_enabled(struct graph_exec *exec, hipGraphNode_t node, unsigned *enabled)
{
    struct step *step = NULL;
    hipError_t error = lock_switchable(exec, node, &step);
    if (error == hipSuccess)
        *enabled = !step->disabled;
    lock_release(&exec->lock);
    return error;
}

/* `nodes` has room for a handle for each step, and then for the dependencies of any. */
static hipError_t rebuild(const struct plan *plan, struct graph *graph, hipGraphNode_t *nodes)
{
    hipGraphNode_t *dependencies = nodes + plan->step_count;
    for (uint32_t i = 0; i < plan->step_count; i++) {
        const struct step *step = &plan->steps[i];
        for (uint32_t j = 0; j < step->dependencies.count; j++)
            dependencies[j] = nodes[plan->indices[step->dependencies.first + j]];
        struct work work = WORK_EMPTY;
        struct node *node = NULL;
        hipError_t error = step->disabled ? hipSuccess : work_duplicate(&work, &step->work);
        if (error == hipSuccess)
            error = graph_add(graph, dependencies, step->dependencies.count, &work, &node);
        if (error != hipSuccess)
            return error;
        nodes[i] = handle_of(&node->slot);
    }
    return user_references_copy(&graph->objects, &plan->objects);
}

hipError_t graph_exec_to_graph(struct graph_exec *exec, struct graph **out)
{
    hipError_t error = graph_create(out);
    if (error != hipSuccess)
        return error;
    error = lock_exec(exec);
    if (error == hipSuccess && exec->plan->memory_steps)
        error = error_report(hipErrorNotSupported, "the launch of a graph with memory nodes cannot be captured");
    hipGraphNode_t *nodes = (hipGraphNode_t *)calloc(2 * (size_t)exec->plan->step_count + 1, sizeof(*nodes));
    if (error == hipSuccess)
        error = nodes ? rebuild(exec->plan, *out, nodes) : hipErrorOutOfMemory;
    lock_release(&exec->lock);
    free((void *)nodes);
    if (error != hipSuccess)
        graph_destroy(*out);
    return error;
}
