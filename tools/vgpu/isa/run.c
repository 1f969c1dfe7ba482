/*
 * The interpreter's loop, and the turns that a group's waves take.
 *
 * On a chip the waves of a group advance together, and shipped kernels have races that only this hides. Here each wave
 * counts its instructions on a clock, and may not run one while it is more than that instruction's `max_lead` ahead of
 * the slowest wave. Only memory accesses have a short lead, as nothing else shows one wave's progress to another.
 */
#include "code.h"
#include "decode.h"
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
    executor->code_mapping.size = 0;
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

/* Where a wave goes on after it has run an instruction, even if it must first wait. */
ISA_INLINE struct instruction *go_past(struct wave *wave, struct instruction *instruction)
{
    if (__builtin_expect(wave->event == WAVE_JUMPED, 0)) {
        wave->event = WAVE_RUNNING;
        return follow(wave, &instruction->target, wave->jump_target);
    }
    bool goes_on = wave->event == WAVE_RUNNING || wave->event == WAVE_SLEEPING || wave->event == WAVE_AT_BARRIER;
    return goes_on ? successor(wave, instruction) : instruction;
}

/* Passages show nothing to a checker or to the model of the caches. */
static bool can_run_passages(const struct wave *wave)
{
    const struct isa_host *host = wave->executor->host;
    return !careful_handler(wave) && !host->resolve && !host->observe_access &&
           wave->group->dispatch->backend->run_passages;
}

/* Runs until an event, or until the wave is as far ahead of the slowest as it may get. Returns how many it ran. */
ISA_INLINE uint64_t run_wave(struct wave *wave, uint64_t slowest, bool in_passages)
{
    struct instruction *instruction = wave->instruction;
    int32_t start = (int32_t)(wave->clock - slowest);
    int32_t lead = start;

    if (!instruction && isa_preload_arguments(wave))
        instruction = isa_code_find(wave, wave->group->dispatch->entry);
    while (instruction && lead <= instruction->max_lead) {
        enum passage_end end = PASSAGE_NONE;

        wave->instruction = instruction;
        if (in_passages) {
            wave->lead = lead;
            end = wave->group->dispatch->backend->run_passages(wave, instruction);
            lead = wave->lead;
            instruction = wave->instruction;
        }
        if (end == PASSAGE_REACHED_INSTRUCTION)
            break;
        if (end == PASSAGE_NONE) {
            instruction_handler *careful = careful_handler(wave);
            (careful ? careful : instruction->run)(wave, instruction);
            lead++;
        }
        instruction = go_past(wave, instruction);
        if (wave->event != WAVE_RUNNING)
            break;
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

static void resume_waves(struct isa_group *group, struct isa_executor *executor)
{
    for (uint32_t i = 0; i < group->wave_count; i++) {
        group->waves[i].executor = executor;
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
static bool run_round(struct isa_group *group, struct isa_executor *executor, bool in_passages)
{
    for (uint32_t turn = 0; turn < group->wave_count; turn++) {
        struct wave *wave = &group->waves[group->order[turn]];
        if (wave->event != WAVE_RUNNING)
            continue;

        executor->wave_instructions +=
            in_passages ? run_wave(wave, group->clock, true) : run_wave(wave, group->clock, false);
        if (wave->event == WAVE_FAULTED)
            return false;
        if (wave->event != WAVE_RUNNING || group->barrier_signals > 0)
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
    resume_waves(group, executor);

    bool in_passages = can_run_passages(&group->waves[0]);
    while (group->live_waves > 0) {
        if (!start_round(group))
            return ISA_SLEEPING;
        if (!run_round(group, executor, in_passages))
            return ISA_FAULTED;
        if (group->live_waves > 0 && executor->wave_instructions - start >= budget)
            return ISA_PREEMPTED;
    }
    return ISA_DONE;
}
