#include "ctx/graph/schedule.h"

#include <stdlib.h>

/* Steps are counted from 1 here, so that 0 is none. */
struct lane {
    uint32_t last;
    uint32_t has_waited_for[PLAN_MAX_LANES];
};

struct scheduler {
    struct plan *plan;
    struct lane *lanes;
    unsigned turn;
};

static bool suits(const struct plan *plan, unsigned lane, const struct step *step)
{
    return !step->work.device || !plan->lane_devices[lane] || plan->lane_devices[lane] == step->work.device;
}

/* The lowest lane on which one of its dependencies is the last step, or PLAN_MAX_LANES. */
static unsigned lane_to_continue(const struct scheduler *scheduler, const struct step *step)
{
    const struct plan *plan = scheduler->plan;
    unsigned best = PLAN_MAX_LANES;
    for (uint32_t i = 0; i < step->dependencies.count; i++) {
        uint32_t before = plan->indices[step->dependencies.first + i];
        unsigned lane = plan->steps[before].lane;
        if (lane < best && scheduler->lanes[lane].last == before + 1 && suits(plan, lane, step))
            best = lane;
    }
    return best;
}

static unsigned lane_for_branch(struct scheduler *scheduler, const struct step *step)
{
    struct plan *plan = scheduler->plan;
    unsigned from = step->dependencies.count ? plan->steps[plan->indices[step->dependencies.first]].lane : 0;
    unsigned suitable[PLAN_MAX_LANES];
    unsigned count = 0;
    for (unsigned lane = 0; lane < plan->lane_count; lane++) {
        if (!suits(plan, lane, step))
            continue;
        /* A lane whose work has been joined to the one that we branch from is free again. */
        if (step->dependencies.count && scheduler->lanes[from].has_waited_for[lane] >= scheduler->lanes[lane].last)
            return lane;
        suitable[count++] = lane;
    }
    /* The last lanes are kept for devices that have none. */
    if (!count || (count < PLAN_LANES_PER_DEVICE && plan->lane_count + device_count < PLAN_MAX_LANES))
        return plan->lane_count++;
    return suitable[++scheduler->turn % count];
}

static bool add_waits(struct scheduler *scheduler, struct step *step)
{
    struct plan *plan = scheduler->plan;
    struct lane *lane = &scheduler->lanes[step->lane];
    step->waits.first = plan->index_count;
    for (uint32_t i = step->dependencies.count; i--;) {
        uint32_t before = plan->indices[step->dependencies.first + i];
        unsigned other = plan->steps[before].lane;
        if (other == step->lane || lane->has_waited_for[other] > before)
            continue;
        if (!plan_add_index(plan, before))
            return false;
        lane->has_waited_for[other] = before + 1;
        plan->steps[before].marked = true;
        step->waits.count++;
    }
    return true;
}

hipError_t plan_schedule(struct plan *plan)
{
    struct scheduler scheduler = {plan, calloc(PLAN_MAX_LANES, sizeof(struct lane)), 0};
    bool done = scheduler.lanes != NULL;
    for (uint32_t i = 0; i < plan->step_count && done; i++) {
        struct step *step = &plan->steps[i];
        unsigned lane = lane_to_continue(&scheduler, step);
        step->lane = (uint8_t)(lane < PLAN_MAX_LANES ? lane : lane_for_branch(&scheduler, step));
        scheduler.lanes[step->lane].last = i + 1;
        if (step->work.device)
            plan->lane_devices[step->lane] = step->work.device;
        done = add_waits(&scheduler, step);
    }
    free(scheduler.lanes);

    for (uint32_t i = 1; i < plan->step_count; i++) {
        struct step *step = &plan->steps[i];
        step->chained = step->lane == step[-1].lane && !step[-1].marked && !step->waits.count;
    }
    return done ? hipSuccess : error_report(hipErrorOutOfMemory, "out of host memory for an executable graph");
}
