/* Takes the calling thread into a slot, where gdb sees it as a GPU thread. stage.h explains the scheme. */
#pragma once

#include <stdbool.h>

#include "debugger/stage.h"

#define STAGE ((struct stage *)STAGE_ADDRESS) /* NOLINT(performance-no-int-to-ptr): the agent maps it there. */

/* Whether gdb's script serves this process. Without it there is no stage, and the agent does nothing. */
extern bool agent_is_attached;

enum arrival {
    ARRIVE_BY_JUMP,
    ARRIVE_BY_STEP, /* From the slot that the thread last left, where gdb waits for it. */
    ARRIVE_BY_TRAP, /* gdb stops, although there is no breakpoint. */
};

/*
 * Puts one lane on the stage and goes to its slot. Returns when gdb lets it go, with the user's changes to variables
 * copied back. The control block then names the focus, which the user may have moved.
 */
void visit(struct stage_wave *wave, unsigned lane, enum arrival arrival);

static inline uint8_t *slot_bytes(uint64_t slot)
{
    return (uint8_t *)slot; /* NOLINT(performance-no-int-to-ptr): slots are known by their addresses. */
}

#define X86_INT3 0xcc

/* gdb's breakpoints are in memory only while the program runs, which is whenever this code does. */
static inline bool has_breakpoint(uint64_t address)
{
    return *(volatile uint8_t *)slot_bytes(address) == X86_INT3;
}
