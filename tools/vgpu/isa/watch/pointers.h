/*
 * Follows the addresses that code takes of its own variables through sums and copies. Variables lie side by side, so
 * only this tells an overflow of one from a use of the next. Where it is in doubt it forgets.
 */
#ifndef VGPU_ISA_WATCH_POINTERS_H
#define VGPU_ISA_WATCH_POINTERS_H

#include "../memory/memory.h"
#include "watch.h"

/* After the instruction has run. */
void isa_pointers_follow(struct wave *wave, const struct instruction *instruction);
/* The other two are for a transfer of the running instruction, while `in_use` is set. */
uint64_t isa_pointers_base(const struct wave *wave, const struct transfer *transfer);
void isa_pointers_pass_scratch(struct wave *wave, const struct transfer *transfer);

#endif
