#include "ctx/graph/schedule.h"

#include <stdlib.h>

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
        if (!plan_add_index(plan, before))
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
    return done ? hipSuccess : error_report(hipErrorOutOfMemory, "out of host memory for an executable graph");
}
