/*
 * The interpreter's loop, and the turns that a group's waves take.
 *
 * On a chip the waves of a group advance together, and shipped kernels have races that only this hides. Here each wave
 * counts its instructions on a clock, and may not run one while it is more than that instruction's `max_lead` ahead of
 * the slowest wave. Only memory accesses have a short lead, as nothing else shows one wave's progress to another.
 */
#include "code.h"
#include "memory/memory.h"
#include "spin/step.h"
#include "waits.h"
#include "watch/step.h"

#include <fenv.h>
#include <stdlib.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

struct isa_executor *isa_executor_create(const struct isa_host *host)
{
    struct isa_executor *executor = calloc(1, sizeof(*executor));
    if (executor)
        executor->host = host;
    return executor;
}

void isa_executor_flush_tlb(struct isa_executor *executor)
{
    if (executor->tlb_in_use)
        memset(executor->tlb, 0, sizeof(executor->tlb));
    executor->tlb_in_use = false;
}

uint64_t isa_executor_wave_instructions(const struct isa_executor *executor)
{
    return executor->wave_instructions;
}

/* A return goes to many places. Its link keeps the first, so that threads do not fight over the cache line. */
ISA_INLINE struct instruction *follow(struct wave *wave, _Atomic(struct instruction *) *link, uint64_t pc)
{
    struct instruction *linked = atomic_load_explicit(link, memory_order_acquire);
    if (linked && linked->pc == pc)
        return linked;

    struct instruction *found = isa_code_find(wave, pc);
    if (!linked)
        atomic_store_explicit(link, found, memory_order_release);
    return found;
}

ISA_INLINE struct instruction *successor(struct wave *wave, struct instruction *instruction)
{
    struct instruction *next = atomic_load_explicit(&instruction->next, memory_order_acquire);
    return __builtin_expect(next != NULL, 1) ? next
                                             : follow(wave, &instruction->next, instruction->pc + instruction->length);
}

/* NULL when the wave's instructions need nothing but their own handlers. */
ISA_INLINE instruction_handler *careful_handler(const struct wave *wave)
{
    if (wave->executor->host->proof)
        return isa_run_proving;
    if (wave->watch)
        return isa_run_watched;
    return wave->waits ? isa_run_checking_waits : NULL;
}

/* Links an instruction to the next one that does any work, once all up to that have been decoded. */
static void link_next_work(struct instruction *instruction)
{
    struct instruction *next = instruction;
    uint8_t distance = 0;

    do {
        next = atomic_load_explicit(&next->next, memory_order_acquire);
        distance++;
    } while (next && next->is_idle && distance < UINT8_MAX);
    if (!next)
        return;
    /* The release publishes the distance too, to the acquire in skip_to_work(). */
    atomic_store_explicit(&instruction->next_work_distance, distance, memory_order_relaxed);
    atomic_store_explicit(&instruction->next_work, next, memory_order_release);
}

/* As successor(), but passes over idle instructions, which are up to a quarter of a kernel. `*lead` counts them. */
ISA_INLINE struct instruction *skip_to_work(struct wave *wave, struct instruction *instruction, uint64_t *lead)
{
    struct instruction *next = atomic_load_explicit(&instruction->next_work, memory_order_acquire);

    if (__builtin_expect(next != NULL, 1)) {
        *lead += atomic_load_explicit(&instruction->next_work_distance, memory_order_relaxed) - 1U;
        return next;
    }
    link_next_work(instruction);
    return successor(wave, instruction);
}

/* Runs until an event, or until the wave is as far ahead of the slowest as it may get. Returns how many it ran. */
ISA_INLINE uint64_t run_wave(struct wave *wave, uint64_t slowest, bool is_plain)
{
    struct instruction *instruction = wave->instruction;
    uint64_t start = wave->clock - slowest;
    uint64_t lead = start;

    if (!instruction && isa_preload_arguments(wave))
        instruction = isa_code_find(wave, wave->group->dispatch->entry);
    while (instruction && lead <= instruction->max_lead) {
        wave->instruction = instruction;
        (is_plain ? instruction->run : careful_handler(wave))(wave, instruction);
        lead++;
        if (__builtin_expect(wave->event == WAVE_RUNNING, 1)) {
            instruction = is_plain ? skip_to_work(wave, instruction, &lead) : successor(wave, instruction);
        } else if (wave->event == WAVE_JUMPED) {
            wave->event = WAVE_RUNNING;
            instruction = follow(wave, &instruction->target, wave->jump_target);
        } else {
            if (wave->event == WAVE_SLEEPING || wave->event == WAVE_AT_BARRIER)
                instruction = successor(wave, instruction);
            break;
        }
    }
    wave->instruction = instruction;
    wave->clock = slowest + lead;
    return lead - start;
}

/* Time passed for the wave while it waited, so it goes on from the group's clock. */
static void wake(struct wave *wave)
{
    wave->event = WAVE_RUNNING;
    wave->clock = wave->group->clock;
}

static void wake_sleepers(struct isa_group *group)
{
    for (uint32_t i = 0; i < group->wave_count; i++) {
        if (group->waves[i].event == WAVE_SLEEPING || group->waves[i].event == WAVE_RETRYING)
            wake(&group->waves[i]);
    }
}

static void pass_completed_barrier(struct wave *wave)
{
    if (wave->event == WAVE_AT_BARRIER && wave->barrier_completed) {
        wave->barrier_completed = false;
        wake(wave);
    }
}

/* After a wave's turn. The barrier completes once every wave that has not ended has signalled it. */
static void settle_barrier(struct wave *wave)
{
    struct isa_group *group = wave->group;

    if (wave->event == WAVE_ENDED) {
        group->live_waves--;
        group->barrier_signals -= wave->signalled_barrier;
    }
    pass_completed_barrier(wave);
    if (group->barrier_signals == 0 || group->barrier_signals < group->live_waves)
        return;

    group->barrier_signals = 0;
    for (uint32_t i = 0; i < group->wave_count; i++) {
        group->waves[i].signalled_barrier = false;
        group->waves[i].barrier_completed = true;
        pass_completed_barrier(&group->waves[i]);
    }
}

/* Moves the group's clock to that of the slowest wave that can run. False when none can. */
static bool start_round(struct isa_group *group)
{
    uint64_t slowest = UINT64_MAX;

    for (uint32_t i = 0; i < group->wave_count; i++) {
        if (group->waves[i].event == WAVE_RUNNING && group->waves[i].clock < slowest)
            slowest = group->waves[i].clock;
    }
    if (slowest == UINT64_MAX)
        return false;
    group->clock = slowest;
    return true;
}

/* Gives each wave a turn. False when one faults. */
static bool run_round(struct isa_group *group, struct isa_executor *executor)
{
    for (uint32_t turn = 0; turn < group->wave_count; turn++) {
        struct wave *wave = &group->waves[group->order[turn]];
        if (wave->event != WAVE_RUNNING)
            continue;

        wave->executor = executor;
        executor->wave_instructions +=
            careful_handler(wave) ? run_wave(wave, group->clock, false) : run_wave(wave, group->clock, true);
        if (wave->event == WAVE_FAULTED)
            return false;
        settle_barrier(wave);
    }
    return true;
}

/* A thread inherits its creator's rounding, and its flushing of denormals if the program has -ffast-math. */
static void reset_float_environment(void)
{
#if defined(__x86_64__)
    if ((_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK)
        return;
#endif
    fesetenv(FE_DFL_ENV);
}

enum isa_status isa_group_run(struct isa_group *group, struct isa_executor *executor, uint64_t budget,
                              struct isa_fault *fault)
{
    uint64_t start = executor->wave_instructions;

    reset_float_environment();
    executor->fault = fault;
    wake_sleepers(group);
    while (group->live_waves > 0) {
        if (!start_round(group))
            return ISA_SLEEPING;
        if (!run_round(group, executor))
            return ISA_FAULTED;
        if (group->live_waves > 0 && executor->wave_instructions - start >= budget)
            return ISA_PREEMPTED;
    }
    return ISA_DONE;
}
