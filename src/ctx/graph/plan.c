#include "ctx/graph/plan.h"

#include <stdlib.h>
#include <string.h>

#include "util/array.h"

#define NO_STEP UINT32_MAX

static bool reserve_steps(struct plan *plan, uint64_t more)
{
    return plan->step_count + more < UINT32_MAX &&
           ARRAY_RESERVE(plan->steps, plan->step_capacity, plan->step_count + more);
}

static bool add_index(struct plan *plan, uint32_t index)
{
    if (plan->index_count == UINT32_MAX || !ARRAY_RESERVE(plan->indices, plan->index_capacity, plan->index_count + 1))
        return false;
    plan->indices[plan->index_count++] = index;
    return true;
}

/* Appends a step whose dependencies are the plan's indices from `first` on. */
static hipError_t add_step(struct plan *plan, uint32_t first, const struct work *work)
{
    if (!reserve_steps(plan, 1))
        return graph_out_of_memory();
    struct step *step = &plan->steps[plan->step_count++];
    *step = (struct step){.dependencies = {first, plan->index_count - first}, .work = WORK_EMPTY};
    plan->memory_steps += work->type == hipGraphNodeTypeMemAlloc || work->type == hipGraphNodeTypeMemFree;
    return work_duplicate(&step->work, work);
}

static hipError_t add_graph(struct plan *plan, struct graph *graph, uint32_t start, unsigned depth);

/* The child's steps lie between two empty ones. The second stands for the node. */
static hipError_t add_child(struct plan *plan, uint32_t first, struct graph *child, unsigned depth)
{
    uint32_t start = plan->step_count;
    hipError_t error = add_step(plan, first, &WORK_EMPTY);
    if (error == hipSuccess)
        error = add_graph(plan, child, start, depth + 1);
    if (error != hipSuccess)
        return error;

    first = plan->index_count;
    bool added = child->node_count || add_index(plan, start);
    list_for_each(link, &child->nodes)
        if (!node_at(link)->after.count)
            added = added && add_index(plan, (uint32_t)node_at(link)->number);
    error = added ? add_step(plan, first, &WORK_EMPTY) : graph_out_of_memory();
    if (error == hipSuccess)
        plan->steps[plan->step_count - 1].child_steps = plan->step_count - 1 - start;
    return error;
}

/* Leaves the node's step in its `number`. */
static hipError_t add_node(struct plan *plan, struct node *node, uint32_t start, unsigned depth)
{
    uint32_t first = plan->index_count;
    bool added = node->before.count || start == NO_STEP || add_index(plan, start);
    list_for_each(link, &node->before.edges)
        added = added && add_index(plan, (uint32_t)node_before(link)->number);
    if (!added)
        return graph_out_of_memory();

    hipError_t error = node->work.type == hipGraphNodeTypeGraph ? add_child(plan, first, node->work.child, depth)
                                                                : add_step(plan, first, &node->work);
    if (error != hipSuccess)
        return error;
    node->number = plan->step_count - 1;
    plan->steps[node->number].node = handle_of(&node->slot);
    return hipSuccess;
}

/* Appends the steps of a graph, whose roots are to follow the step `start`. */
static hipError_t add_graph(struct plan *plan, struct graph *graph, uint32_t start, unsigned depth)
{
    if (depth > GRAPH_MAX_DEPTH)
        return error_report(hipErrorInvalidValue, "graphs lie at most %d deep within each other", GRAPH_MAX_DEPTH);
    struct node **sorted = NULL;
    hipError_t error = reserve_steps(plan, graph->node_count) ? graph_sort(graph, &sorted) : graph_out_of_memory();
    for (size_t i = 0; i < graph->node_count && error == hipSuccess; i++)
        error = add_node(plan, sorted[i], start, depth);
    free((void *)sorted);
    return error == hipSuccess ? user_references_copy(&plan->objects, &graph->objects) : error;
}

static hipError_t finish(struct plan *plan, hipError_t error)
{
    if (error != hipSuccess)
        plan_clear(plan);
    return error;
}

hipError_t plan_make(struct plan *plan, struct graph *graph)
{
    *plan = (struct plan){.module_unloads = module_unloads};
    lock_acquire(&graph->walk_lock);
    hipError_t error = add_graph(plan, graph, NO_STEP, 0);
    lock_release(&graph->walk_lock);
    return finish(plan, error);
}

hipError_t plan_make_child(struct plan *plan, struct graph *child)
{
    *plan = (struct plan){0};
    lock_acquire(&child->walk_lock);
    hipError_t error = add_child(plan, 0, child, 0);
    lock_release(&child->walk_lock);
    return finish(plan, error);
}

hipError_t plan_duplicate(struct plan *plan, const struct plan *original)
{
    *plan = (struct plan){.track_count = original->track_count};
    memcpy((void *)plan->track_devices, (const void *)original->track_devices, sizeof(plan->track_devices));
    hipError_t error = hipSuccess;
    for (uint32_t i = 0; i < original->index_count && error == hipSuccess; i++)
        error = add_index(plan, original->indices[i]) ? hipSuccess : graph_out_of_memory();

    for (uint32_t i = 0; i < original->step_count && error == hipSuccess; i++) {
        const struct step *from = &original->steps[i];
        error = add_step(plan, 0, &from->work);
        if (error != hipSuccess)
            break;
        /* Not `signal`, which the launch writes. */
        struct step *step = &plan->steps[i];
        step->chained = from->chained;
        step->marked = from->marked;
        step->disabled = from->disabled;
        step->track = from->track;
        step->child_steps = from->child_steps;
        step->dependencies = from->dependencies;
        step->waits = from->waits;
        step->node = from->node;
    }
    return finish(plan, error == hipSuccess ? user_references_copy(&plan->objects, &original->objects) : error);
}

/*
 * Whether the node has the step's dependencies, and work that can overwrite its work. Nodes that `walk` has visited
 * have their step in `number`.
 */
static bool fits_step(const struct plan *plan, const struct step *step, const struct node *node, uint64_t walk)
{
    if (step->child_steps || step->dependencies.count != node->before.count)
        return false;
    uint32_t index = step->dependencies.first;
    list_for_each(link, &node->before.edges)
        if (node_before(link)->visit != walk || plan->indices[index++] != node_before(link)->number)
            return false;
    return work_can_overwrite(&step->work, &node->work);
}

/* It gives false if a node depends on a younger one, since graph_sort() then lists the nodes in another order. */
bool plan_fits(const struct plan *plan, struct graph *graph)
{
    if (plan->step_count != graph->node_count || plan->objects.count || graph->objects.count)
        return false;
    bool fits = true;
    size_t number = 0;
    lock_acquire(&graph->walk_lock);
    uint64_t walk = graph_begin_walk(graph);
    for (struct list *link = graph->nodes.next; link != &graph->nodes && fits; link = link->next) {
        struct node *node = node_at(link);
        fits = fits_step(plan, &plan->steps[number], node, walk);
        node->visit = walk;
        node->number = number++;
    }
    lock_release(&graph->walk_lock);
    return fits;
}

void plan_clear(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->step_count; i++)
        work_clear(&plan->steps[i].work);
    free(plan->steps);
    free(plan->indices);
    user_references_clear(&plan->objects);
    *plan = (struct plan){0};
}

/* Steps are counted from 1 here, so that 0 is none. */
struct track {
    uint32_t last;
    uint32_t has_waited_for[PLAN_MAX_TRACKS];
};

struct scheduler {
    struct plan *plan;
    struct track *tracks;
    unsigned turn;
};

static bool suits(const struct plan *plan, unsigned track, const struct step *step)
{
    return !step->work.device || !plan->track_devices[track] || plan->track_devices[track] == step->work.device;
}

/* The lowest track on which one of its dependencies is the last step, or PLAN_MAX_TRACKS. */
static unsigned track_to_continue(const struct scheduler *scheduler, const struct step *step)
{
    const struct plan *plan = scheduler->plan;
    unsigned best = PLAN_MAX_TRACKS;
    for (uint32_t i = 0; i < step->dependencies.count; i++) {
        uint32_t before = plan->indices[step->dependencies.first + i];
        unsigned track = plan->steps[before].track;
        if (track < best && scheduler->tracks[track].last == before + 1 && suits(plan, track, step))
            best = track;
    }
    return best;
}

static unsigned track_for_branch(struct scheduler *scheduler, const struct step *step)
{
    struct plan *plan = scheduler->plan;
    unsigned from = step->dependencies.count ? plan->steps[plan->indices[step->dependencies.first]].track : 0;
    unsigned suitable[PLAN_MAX_TRACKS];
    unsigned count = 0;
    for (unsigned track = 0; track < plan->track_count; track++) {
        if (!suits(plan, track, step))
            continue;
        /* A track whose work has been joined to the one that we branch from is free again. */
        if (step->dependencies.count && scheduler->tracks[from].has_waited_for[track] >= scheduler->tracks[track].last)
            return track;
        suitable[count++] = track;
    }
    /* The last tracks are kept for devices that have none. */
    if (!count || (count < PLAN_TRACKS_PER_DEVICE && plan->track_count + device_count < PLAN_MAX_TRACKS))
        return plan->track_count++;
    return suitable[++scheduler->turn % count];
}

static bool add_waits(struct scheduler *scheduler, struct step *step)
{
    struct plan *plan = scheduler->plan;
    struct track *track = &scheduler->tracks[step->track];
    step->waits.first = plan->index_count;
    for (uint32_t i = step->dependencies.count; i--;) {
        uint32_t before = plan->indices[step->dependencies.first + i];
        unsigned other = plan->steps[before].track;
        if (other == step->track || track->has_waited_for[other] > before)
            continue;
        if (!add_index(plan, before))
            return false;
        track->has_waited_for[other] = before + 1;
        plan->steps[before].marked = true;
        step->waits.count++;
    }
    return true;
}

hipError_t plan_schedule(struct plan *plan)
{
    struct scheduler scheduler = {plan, calloc(PLAN_MAX_TRACKS, sizeof(struct track)), 0};
    bool done = scheduler.tracks != NULL;
    for (uint32_t i = 0; i < plan->step_count && done; i++) {
        struct step *step = &plan->steps[i];
        unsigned track = track_to_continue(&scheduler, step);
        step->track = (uint8_t)(track < PLAN_MAX_TRACKS ? track : track_for_branch(&scheduler, step));
        scheduler.tracks[step->track].last = i + 1;
        if (step->work.device)
            plan->track_devices[step->track] = step->work.device;
        done = add_waits(&scheduler, step);
    }
    free(scheduler.tracks);

    for (uint32_t i = 1; i < plan->step_count; i++) {
        struct step *step = &plan->steps[i];
        step->chained = step->track == step[-1].track && !step[-1].marked && !step->waits.count;
    }
    return done ? hipSuccess : graph_out_of_memory();
}
