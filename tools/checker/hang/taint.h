/*
 * Follows values that differ from one lap of a host thread's loop to the next, through x86 registers and memory. It
 * runs in a signal handler of that thread, before each instruction, so it takes no lock and allocates nothing.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#define TAINT_SLOTS 16384
#define TAINT_REGISTERS (16 + 32 + 8) /* general, vector and mask */
#define TAINT_FLAGS 12

/* Bits. */
enum {
    FROM_CLOCK = 1, /* as it was read in this lap */
    VARYING = 2,
};

/* A byte of memory that the thread has used. */
struct taint_cell {
    uint64_t address;
    uint32_t written_in; /* the last lap that did, or 0 */
    uint8_t before;      /* its value as that lap began */
    uint8_t taint;       /* in that lap */
    bool varies;         /* between laps */
};

/* It is large, and starts as all zeros. */
struct taint {
    uint32_t lap;
    bool has_grown; /* more varies, or more memory is used, than when the lap began */
    uint8_t registers[TAINT_REGISTERS], low_bytes[TAINT_REGISTERS];
    uint8_t flags[TAINT_FLAGS];
    bool begins_after_call;
    uint16_t varying_registers;
    gregset_t registers_before;

    _Atomic size_t count;
    struct taint_cell cells[TAINT_SLOTS / 2];
    uint16_t slots[TAINT_SLOTS]; /* a hash table of indices into `cells`, from 1 */
};

enum step {
    STEP_PLAIN,
    STEP_RETURN,
    STEP_UNSAFE, /* It must not run with the trap flag set, or its result comes from outside. */
};

enum step taint_classify(uintptr_t instruction);

/* Where a call has just returned, only the registers that a callee keeps hold anything. */
void taint_begin(struct taint *taint, const ucontext_t *context, bool is_after_call);
/* Begins the next lap too. False if memory cannot be read. */
bool taint_end_lap(struct taint *taint, const ucontext_t *context, bool *has_grown);

/* For the instruction that runs next. False if a tainted value decides a branch or an address, or may be lost. */
bool taint_follow(struct taint *taint, const ucontext_t *context);
bool taint_of_first_argument(const struct taint *taint);
/* A call that was not followed has returned. It has put the time in `clock_bytes` at `clock_output`. */
bool taint_after_call(struct taint *taint, uint64_t clock_output, size_t clock_bytes);

/* NULL for a byte that the thread has not used. Another thread may ask, while the lap does not grow. */
const struct taint_cell *taint_find(const struct taint *taint, uint64_t address);
