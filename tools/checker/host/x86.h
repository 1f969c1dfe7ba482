/* Questions about the program's own machine code, where its calls do not tell enough. */
#pragma once

#include <ucontext.h>

#include "checker/base.h"

struct instruction_facts {
    bool is_atomic;        /* it reads and writes in one step */
    bool may_poll;         /* the code around it is like that of a loop that waits for a flag */
    uint64_t string_bytes; /* that a repeated string instruction has yet to move, or 0 */
    uint64_t stored_bytes; /* 0 unless it stores to all of its operand */
};

/* Describes the instruction at which a thread has faulted. It alone needs the lock. */
struct instruction_facts x86_describe(const ucontext_t *context);

/*
 * Whether the program may look at the result of a call. `returns` are the return addresses from that call outwards,
 * since a function may hand the result on to its own caller.
 */
bool x86_uses_result(void *const *returns, size_t count);

/* Whether a function, which has run, may have waited for another thread. It is false for one that only sleeps. */
bool x86_may_wait(uintptr_t function);
