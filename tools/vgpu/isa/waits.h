/*
 * Finds a missing s_waitcnt. Here a load completes at once, but on a chip its register holds the old value until the
 * wave has waited for the load's counter. Stores are counted too, and the host learns from `struct isa_stores` which of
 * them may still be on their way. The rules are those of LLVM's memory model for AMDGPU. Where a chip's order is in
 * doubt, this takes the one that reports less.
 */
#ifndef VGPU_ISA_WAITS_H
#define VGPU_ISA_WAITS_H

#include "wave.h"

/* Before gfx12, samples count as loads, and scalar loads as LDS. Before gfx10, stores count as loads too. */
enum counter {
    COUNTER_LOAD,
    COUNTER_LDS,
    COUNTER_SCALAR,
    COUNTER_SAMPLE,
    COUNTER_STORE,
    COUNTER_COUNT,
    /* The parameters of waits for more than one. */
    COUNTERS_OF_WAITCNT,
    COUNTERS_LOAD_AND_LDS,
    COUNTERS_STORE_AND_LDS,
    COUNTERS_ALL,
};

/* The latest load into a register. The operations of each counter are numbered from 1. */
struct pending_load {
    uint32_t number;
    uint32_t counter;
};

/* One wave's. All zeros when it starts. */
struct waits {
    uint32_t issued[COUNTER_COUNT];
    uint32_t completed[COUNTER_COUNT];
    uint32_t last_store;   /* The number of its latest store to global memory. */
    uint32_t written_back; /* That of the latest one before a write-back of the cache. */
    bool was_at_barrier;
    struct pending_load vgprs[VGPR_STORAGE];
    struct pending_load sgprs[SGPR_COUNT];
};

/*
 * Runs an instruction of a wave that has `waits`. It faults the wave that reads a register that is still loading, or
 * that writes to memory before the end of a write-back.
 */
instruction_handler isa_run_checking_waits;
/* Its parameter is an enum counter. */
instruction_handler isa_run_wait;

#endif
