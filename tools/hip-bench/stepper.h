/*
 * Counts what one thread executes, by single-stepping it with the trap flag. That needs no hardware counter and no
 * privilege, and a busy machine does not change the counts. A call into the virtual GPU is not followed, and counts as
 * the one system call that it stands for. There is one stepper in a process.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum step_count {
    STEP_INSTRUCTIONS,
    STEP_ATOMICS,
    STEP_MALLOCS,
    STEP_SYSTEM_CALLS,
    STEP_DMA_COPIES,
    STEP_COUNTS,
};

/*
 * False on a processor other than x86-64. With `settle_ms`, the thread is held for that long after each submission to
 * the GPU, so that a later wait finds the work done. `visit`, which may be NULL, is called in a signal handler with the
 * address of each instruction.
 */
bool stepper_start(unsigned settle_ms, void (*visit)(uintptr_t address));

void stepper_count(void (*call)(void), uint64_t counts[STEP_COUNTS]);
