/*
 * Decides, before each instruction of a kernel, whether gdb is shown a thread and whether the wave may go on.
 *
 * gdb never tells the agent what it is doing, but its breakpoints do. One right after a slot's call means that gdb is
 * stepping, and one at a return address that it waits for a function to finish. In both cases the agent follows the
 * focus: it shows no other thread, and holds the other waves back for as long as the focus can do without them.
 */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "debugger/agent/visit.h"
#include "debugger/agent/waves.h"
#include "debugger/stop.h"

/* A focus that gets nowhere in this many instructions may wait for other waves, so they run up to a breakpoint. */
#define TURNS_BEFORE_OTHERS_RUN 20000
#define TURNS_BEFORE_OTHERS_PASS 500000
/* The scheduler starts another workgroup, if it can, between any two turns of a resident one. */
#define LEAST_HOLDS 2
#define MAX_HOLDS_FOR_NEW_GROUPS 16

static struct {
    struct wave *wave; /* NULL unless the agent follows it. */
    unsigned lane;
    bool steps;
    bool has_jumped; /* Or has been inactive, so it may be on another line without having passed that line's start. */
    uint64_t turns;  /* Of all waves, since gdb last saw it. */
} focus;

static uint64_t visits;
static uint64_t groups_begun;
static struct wave *running_wave;
static _Thread_local bool runs_kernels;

/* The thread of a hang, which the checker names from a thread of its own. `is_wanted` publishes the rest. */
static struct {
    atomic_bool is_wanted;
    uint64_t block[3];
    uint64_t thread[3];
} culprit;

static unsigned first_lane(uint64_t lanes)
{
    return __builtin_ctzll(lanes);
}

static bool gdb_waits_for_return(const struct wave *wave)
{
    const struct isa_location *location = wave->view.location;

    for (size_t i = 0; i < location->caller_count; i++) {
        if (has_breakpoint(location->callers[i] + wave->group->kernel->code.to_slot))
            return true;
    }
    return false;
}

static void show(struct wave *wave, unsigned lane, enum arrival arrival)
{
    const struct stage_control *control = &STAGE->control;

    waves_publish();
    visit(&wave->staged, lane, arrival);
    visits++;
    wave->shown_lanes |= control->skip_wave ? UINT64_MAX : UINT64_C(1) << lane;

    struct wave *chosen = (struct wave *)slot_bytes(control->wave);
    focus.lane = control->lane;
    focus.steps = has_breakpoint(chosen->staged.places[focus.lane].slot + SLOT_CALL_BYTES);
    focus.has_jumped = false;
    focus.turns = 0;
    /* A step into a function goes on with breakpoints instead of steps, and lasts until gdb stops. */
    bool follows =
        focus.steps || control->keeps_focus || (control->stopped ? gdb_waits_for_return(chosen) : focus.wave != NULL);
    focus.wave = follows ? chosen : NULL;
    if (follows)
        chosen->shown_lanes = UINT64_MAX;
}

static bool starts_line(uint64_t slot)
{
    return slot_bytes(slot)[SLOT_CALL_BYTES] == SLOT_LINE_START[SLOT_CALL_BYTES];
}

/* Returns whether it was shown. */
static bool show_focus(struct wave *wave)
{
    uint64_t slot = wave->place.slot;

    if (!(wave->staged.active_lanes >> focus.lane & 1)) {
        focus.has_jumped = true;
        return false;
    }
    if (wave->shown_lanes || !(has_breakpoint(slot) || (focus.steps && (focus.has_jumped || starts_line(slot)))))
        return false;
    show(wave, focus.lane, focus.steps ? ARRIVE_BY_STEP : ARRIVE_BY_JUMP);
    return true;
}

static uint64_t lanes_at_breakpoint(const struct wave *wave)
{
    const struct stage_control *control = &STAGE->control;

    if (!has_breakpoint(wave->place.slot))
        return 0;
    return wave->staged.active_lanes & ~wave->shown_lanes &
           wave_matching_lanes(wave, control->only_block, control->only_thread);
}

static bool may_run_beside_focus(const struct wave *wave)
{
    if (focus.turns > TURNS_BEFORE_OTHERS_PASS || (focus.wave->view.is_at_barrier && wave->group == focus.wave->group))
        return true;
    return focus.turns > TURNS_BEFORE_OTHERS_RUN && !lanes_at_breakpoint(wave);
}

/*
 * A wave at a breakpoint first lets the others get there, so that the user can look at all of them on that line. Waves
 * that have arrived together are then shown in the order of their threads.
 */
static bool waits_for_turn(struct wave *wave)
{
    if (wave->shown_lanes)
        return false;
    if (wave->holds < LEAST_HOLDS || (wave->groups_begun != groups_begun && wave->holds < MAX_HOLDS_FOR_NEW_GROUPS)) {
        wave->held_since = wave->holds++ ? wave->held_since : visits;
        wave->groups_begun = groups_begun;
        return true;
    }
    for (const struct wave *other = wave_after(NULL); other != wave; other = wave_after(other)) {
        if (other->holds && other->held_since <= wave->held_since)
            return true;
    }
    return false;
}

static uint64_t lanes_to_halt(const struct wave *wave)
{
    if (STAGE->control.halt)
        return wave->staged.active_lanes;
    return culprit.is_wanted ? wave->staged.active_lanes & wave_matching_lanes(wave, culprit.block, culprit.thread) : 0;
}

static void trap_in(struct wave *wave, unsigned lane)
{
    STAGE->control.halt = false;
    culprit.is_wanted = false;
    show(wave, lane, ARRIVE_BY_TRAP);
}

static bool may_run(struct wave *wave)
{
    if (lanes_to_halt(wave))
        trap_in(wave, first_lane(lanes_to_halt(wave)));
    for (;;) {
        if (focus.wave && focus.wave != wave)
            wave_update(focus.wave);
        if (focus.wave && focus.wave->view.has_ended)
            focus.wave = NULL;

        if (focus.wave == wave) {
            if (!show_focus(wave))
                return true;
        } else if (focus.wave) {
            return may_run_beside_focus(wave);
        } else if (!lanes_at_breakpoint(wave)) {
            return true;
        } else if (waits_for_turn(wave)) {
            return false;
        } else {
            show(wave, first_lane(lanes_at_breakpoint(wave)), ARRIVE_BY_JUMP);
        }
    }
}

static void observe_instruction(void *group, const struct isa_step *step)
{
    struct wave *wave = wave_at(group, step->location);

    running_wave = wave;
    focus.turns++;
    if (wave_has_slot(wave) && !may_run(wave)) {
        *step->holds_wave = true;
        return;
    }
    focus.has_jumped |= wave == focus.wave && step->kind == ISA_STEP_BRANCH;
    wave->shown_lanes = 0;
    wave->holds = 0;
}

static void stop_calling_thread(void)
{
    __asm__ volatile("int3");
}

static void observe_fault(void *group, const struct isa_fault *fault)
{
    if (!agent_is_attached)
        return;
    struct wave *wave = wave_at(group, &fault->location);
    uint64_t lanes = wave->staged.active_lanes;

    dprintf(STDERR_FILENO, "hip-debug: %s\n", fault->message);
    if (!wave_has_slot(wave) || !lanes)
        stop_calling_thread();
    else
        trap_in(wave, lanes >> fault->lane & 1 ? fault->lane : first_lane(lanes));
}

bool hip_debug_is_attached(void)
{
    return agent_is_attached;
}

void hip_debug_stop(uint64_t pc, const uint32_t block[3], const uint32_t thread[3])
{
    const uint64_t wanted[2][3] = {{block[0], block[1], block[2]}, {thread[0], thread[1], thread[2]}};
    struct code code;

    if (!agent_is_attached)
        return;
    if (!pc || !code_find(pc, &code)) {
        stop_calling_thread();
    } else if (runs_kernels) {
        /* The error may have been found after its thread, or its whole workgroup, has ended. */
        uint64_t lanes = running_wave ? wave_matching_lanes(running_wave, wanted[0], wanted[1]) : 0;
        if (running_wave && wave_has_slot(running_wave))
            trap_in(running_wave, first_lane(lanes ? lanes : running_wave->staged.live_lanes));
        else
            stop_calling_thread();
    } else {
        memcpy(culprit.block, wanted[0], sizeof(culprit.block));
        memcpy(culprit.thread, wanted[1], sizeof(culprit.thread));
        culprit.is_wanted = true;
    }
}

static void adjust_launch(struct isa_launch *launch)
{
    struct code code;

    if (agent_is_attached && code_find(launch_entry(launch), &code) && !code.reads_own_apertures) {
        launch->scratch_aperture_high = PRIVATE_ADDRESS >> 32;
        launch->lds_aperture_high = SHARED_ADDRESS >> 32;
    }
}

static void *begin_dispatch(const struct isa_launch *launch, const struct isa_dispatch_shape *shape)
{
    struct code code;

    if (!agent_is_attached || !code_find(launch_entry(launch), &code))
        return NULL;
    STAGE->control.running_kernels++;
    return kernel_create(&code, launch, shape);
}

static void end_dispatch(void *kernel)
{
    STAGE->control.running_kernels--;
    free(kernel);
}

static void *begin_group(void *kernel)
{
    runs_kernels = true;
    running_wave = NULL;
    groups_begun++;
    return group_create(kernel);
}

static void end_group(void *group)
{
    if (focus.wave && focus.wave->group == group)
        focus.wave = NULL;
    running_wave = NULL;
    group_destroy(group);
}

static void forget_gdb(void)
{
    agent_is_attached = false;
}

/* The agent is also preloaded into the shell that starts the program and into its children, which gdb leaves alone. */
__attribute__((constructor)) static void start(void)
{
    static const struct vgpu_observer observer = {
        .begin_dispatch = begin_dispatch,
        .end_dispatch = end_dispatch,
        .begin_group = begin_group,
        .end_group = end_group,
        .instruction = observe_instruction,
        .fault = observe_fault,
        .adjust_launch = adjust_launch,
    };

    void *area = mmap(slot_bytes(AREA_START), AREA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (area == MAP_FAILED) {
        dprintf(STDERR_FILENO, "hip-debug: cannot reserve address space, so gdb cannot stop in kernels: %s\n",
                strerror(errno));
        return;
    }
    madvise(area, AREA_SIZE, MADV_DONTDUMP);
    code_tell_gdb(EVENT_START, 0);
    agent_is_attached = STAGE->control.attached;
    if (!agent_is_attached) {
        munmap(area, AREA_SIZE);
        return;
    }
    pthread_atfork(NULL, NULL, forget_gdb);
    vgpu_observe(&observer);
}

/* gdb resumes threads one by one, and fails if the process ends meanwhile. It hears this only when it has finished. */
__attribute__((destructor)) static void end(void)
{
    if (agent_is_attached)
        code_tell_gdb(EVENT_END, 0);
}
