/* What the scalar, vector and memory instructions that steer a wave have in common. */
#ifndef VGPU_ISA_CONTROL_H
#define VGPU_ISA_CONTROL_H

#include "wave.h"

/* Which register numbers M0 is added to. */
enum relative {
    RELATIVE_SOURCE = 1,
    RELATIVE_RESULT = 2,
    RELATIVE_BOTH = 3,
    RELATIVE_APART = 7, /* Each has its own field of M0. */
};

ISA_INLINE uint64_t relative_index(const struct wave *wave, const struct operand *operand, enum relative relative,
                                   enum relative side)
{
    uint32_t m0 = wave->sgprs[SGPR_M0];

    if (relative == RELATIVE_APART)
        m0 = side == RELATIVE_SOURCE ? field(m0, 9, 0) : field(m0, 25, 16);
    return (uint64_t)operand->index + (relative & side ? m0 : 0);
}

instruction_handler isa_run_nothing;

/* When a branch to a fixed address is taken. */
struct condition {
    uint8_t index; /* The scalar register that it tests, which may be a lane mask. */
    bool is_taken_if_zero;
};

/* Whether the next instruction to run may be another than the next in memory, or may run in another mode. */
bool isa_steers_wave(const struct instruction *instruction);
bool isa_is_branch(const struct instruction *instruction, struct condition *condition);
/* For a branch whose condition holds. */
instruction_handler isa_take_branch;

#endif
