/*
 * Quick forms of the instructions that kernels spend their time on: micro-operations, and handlers. Each does the
 * common case with the host's vector instructions, and passes any other to the general handler, so it changes no
 * result. The files of this folder are compiled for AVX2 and for AVX-512. The portable back end has none of them, and
 * is what tests compare them with.
 */
#ifndef VGPU_ISA_QUICK_H
#define VGPU_ISA_QUICK_H

#include "../lanes/masks.h"
#include "../micro.h"

/* Each returns the quick handler of a decoded instruction, or NULL when it has none for it. */
instruction_handler *PER_BACKEND(isa_quick_access)(const struct instruction *instruction);
instruction_handler *PER_BACKEND(isa_quick_permutation)(const struct instruction *instruction);
instruction_handler *PER_BACKEND(isa_quick_packed)(const struct instruction *instruction);

/* Replaces the kernel of a vector instruction, if there is a quicker one. */
void PER_BACKEND(isa_choose_quick_kernel)(struct instruction *instruction);

/* Runs passages from this instruction on. See `run_passages` in struct lane_backend. */
enum passage_end PER_BACKEND(isa_run_passages)(struct wave *wave, struct instruction *instruction);
/* The handler of a vector instruction outside a passage: it runs that instruction's micro-operations alone. */
instruction_handler PER_BACKEND(isa_run_alone);

/* Each index is a size in bytes. */
extern mover *const PER_BACKEND(isa_loaders)[17];
extern mover *const PER_BACKEND(isa_storers)[17];

/* An instruction mostly stays with one buffer as it moves from page to page, so its address picks the TLB's entry. */
ISA_INLINE uint64_t tlb_key(const struct instruction *instruction)
{
    return instruction->pc / 4;
}

/* Whether a dual instruction's one operation reads what the other writes. */
ISA_INLINE bool reads_result(const struct instruction *reader, const struct instruction *writer)
{
    bool reads = false;
    for (unsigned i = 0; i < 3; i++)
        reads |= reader->sources[i].file == FILE_VECTOR && reader->sources[i].index == writer->result.index;
    return reads;
}

#endif
