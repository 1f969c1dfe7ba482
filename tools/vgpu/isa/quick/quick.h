/*
 * Quick handlers for the instructions that kernels spend their time on. Each does the common case with the host's
 * vector instructions, and passes any other to the general handler, so it changes no result. The files of this folder
 * are compiled for AVX2 and for AVX-512. The portable back end has none of them, and is what tests compare them with.
 */
#ifndef VGPU_ISA_QUICK_H
#define VGPU_ISA_QUICK_H

#include "../lanes/masks.h"

/* Each returns the quick handler of a decoded instruction, or NULL when it has none for it. */
instruction_handler *PER_BACKEND(isa_quick_access)(const struct instruction *instruction);
instruction_handler *PER_BACKEND(isa_quick_permutation)(const struct instruction *instruction);
instruction_handler *PER_BACKEND(isa_quick_packed)(const struct instruction *instruction);
instruction_handler *PER_BACKEND(isa_quick_modified)(const struct instruction *instruction);
instruction_handler *PER_BACKEND(isa_quick_plain)(const struct instruction *instruction);

/* Replaces the kernel of a vector instruction, if there is a quicker one. */
void PER_BACKEND(isa_choose_quick_kernel)(struct instruction *instruction);

/* Does what isa_permute_source() does, for one word. */
uint64_t PER_BACKEND(isa_quick_dpp)(const struct wave *wave, const struct dpp *dpp, const uint32_t *from, uint32_t *to);

#endif
