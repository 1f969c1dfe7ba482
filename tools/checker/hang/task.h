/* What Linux tells about the threads and the memory of this process. Nothing here takes a lock of the checker's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum task_owner {
    TASK_OF_PROGRAM, /* or of ROCr, which does not name its threads */
    TASK_OF_RUNTIME,
    TASK_OF_TOOL, /* the virtual GPU, the checker, or the listener for faults, which cannot end a hang */
};

enum task_state {
    TASK_UNKNOWN, /* It has ended, or a sandbox hides it. */
    TASK_RUNS,
    TASK_SLEEPS,           /* for a time */
    TASK_WAITS_FOR_A_TIME, /* on a futex, as does the next */
    TASK_WAITS,
    TASK_IN_OTHER_CALL,
};

struct task {
    int id;
    enum task_owner owner;
    enum task_state state;
    uint64_t shared_futex;   /* The word that it waits on, if that is not marked as this process's alone. */
    uint64_t duration;       /* The address of the struct timespec that it sleeps for, or 0. */
    uint64_t switches;       /* How often it has left a processor. */
    uint64_t caught_signals; /* Bit 0 is for signal 1. */
};

/* Passes on each live thread but the caller, oldest first. False if `visit` gave false, or there is no list. */
bool tasks_visit(bool (*visit)(const struct task *task, void *context), void *context);
/* Of processor time. */
uint64_t task_milliseconds(int thread);
bool process_has_timers(void);

/* Whether the address lies in a mapping that another process may write. True if that cannot be found out. */
bool host_may_share(uint64_t address);
/* Whether a range has a page whose rights are not just to read and write. False if that cannot be found out. */
bool host_has_other_rights(uint64_t address, uint64_t size);
/* False where reading would fault. A signal handler may call it. */
bool host_read(uint64_t address, void *bytes, size_t size);
