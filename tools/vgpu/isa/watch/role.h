/* What an instruction means to an observer. It follows from the name, so that the tables of opcodes need not say it. */
#ifndef VGPU_ISA_WATCH_ROLE_H
#define VGPU_ISA_WATCH_ROLE_H

#include "../target.h"

enum role {
    ROLE_UNKNOWN,

    /* These change nothing but the registers that they name, SCC and EXEC, so they can be run on trial. */
    ROLE_ARITHMETIC,
    ROLE_SUM,  /* An integer sum, which leaves a pointer a pointer. */
    ROLE_COPY, /* Of whole registers. */
    ROLE_READ_LANE,
    ROLE_WRITE_LANE,
    ROLE_REARRANGE, /* It moves, masks or chooses bits. */
    ROLE_RELATIVE,  /* M0 is added to the numbers of its registers. */
    ROLE_COMPARE,
    ROLE_SHUFFLE,

    ROLE_MEMORY,
    ROLE_GET_PC,
    ROLE_CALL,
    ROLE_SET_PC,
    ROLE_BRANCH,
    ROLE_BRANCH_ON_SCC,
    ROLE_BRANCH_ON_VCC,
    ROLE_END,
    ROLE_BARRIER,
    ROLE_BARRIER_SIGNAL,
    ROLE_BARRIER_WAIT,
    ROLE_GRID_SYNC,
    ROLE_WAIT,            /* s_waitcnt, which counts stores on some targets only. */
    ROLE_WAIT_FOR_STORES, /* The count is in the low bits. */
    ROLE_WAIT_FOR_BOTH,   /* The count of stores lies above that of LDS. */
    ROLE_WAIT_FOR_ALL,
    ROLE_CACHE,
    ROLE_OTHER,
};

enum role isa_find_role(const struct instruction *instruction);

ISA_INLINE enum role role_of(const struct instruction *instruction)
{
    /* Threads that race here find the same role. */
    enum role role = atomic_load_explicit(&instruction->role, memory_order_relaxed);
    return role != ROLE_UNKNOWN ? role : isa_find_role(instruction);
}

ISA_INLINE bool role_is_pure(enum role role)
{
    return role < ROLE_MEMORY;
}

bool isa_waits_for_all_stores(const struct target *target, const struct instruction *instruction);

#endif
