/* Follows undefined bits through a watched wave's registers, and shows where they decide a branch or an address. */
#ifndef VGPU_ISA_WATCH_UNDEFINED_H
#define VGPU_ISA_WATCH_UNDEFINED_H

#include "watch.h"

void isa_undefined_reset(struct undefined *undefined);

/* These two run an instruction whose role is pure. */
instruction_handler isa_undefined_run;
instruction_handler isa_undefined_run_shuffle;

/* Before and after any other instruction. Its result is defined, but for what is in `loaded_bits`. */
void isa_undefined_check_operands(struct wave *wave, const struct instruction *instruction, enum role role);
instruction_handler isa_undefined_set_result;

#endif
