/*
 * Micro-operations, the form in which code runs when nothing watches it. A passage is a run of instructions up to a
 * branch, translated for one wave size and one mode into an array of these. Each handler ends by jumping to the next.
 * A passage belongs to a code cache, and is immutable once published, apart from its links.
 */
#ifndef VGPU_ISA_MICRO_H
#define VGPU_ISA_MICRO_H

#include "wave.h"

/* Moves the data of a load or a store. Each of the `lanes` has its bytes at its offset from `host`. */
typedef void mover(plane *registers, uint8_t *host, const uint32_t *offsets, uint64_t lanes);

/* Where a branch leads. `to` is stored with release and loaded with acquire, which publishes `advance` too. */
struct micro_links {
    _Atomic(const struct micro_op *) to[2]; /* When it is not taken, and when it is. */
    _Atomic int32_t advance[2];             /* What to add to the wave's `lead`. */
};

struct micro_op {
    micro_handler *run;
    const struct instruction *instruction;
    union {
        uint64_t constants[3]; /* A scalar source is its register or'ed with this. One of the two is 0. */
        struct micro_links links;
        instruction_handler *handler;
        struct {
            int32_t immediate;
            uint32_t second_immediate;
            mover *move;
            uint32_t tlb_entry; /* Its offset in bytes. */
            uint32_t reach;     /* In LDS: how far past a lane's address its bytes end. */
        } access;
    };
    uint32_t sources[3]; /* A scalar register's number, or a vector register's offset in bytes. */
    uint32_t result;
    int32_t max_lead; /* Its instruction's, less `position`. */
    uint8_t position; /* How many instructions of the passage come before its own. */
    uint8_t scalars;  /* A bit for each source that is not a vector register. */
    uint8_t mask_result;
    uint8_t parameter;
};

/* What a translation depends on. */
ISA_INLINE uint32_t setting_of(const struct wave *wave)
{
    const uint32_t bits = 0xff | MODE_IEEE | MODE_F16_SATURATES | MODE_INDEXING;
    return (wave->mode & bits) | wave->lane_count << 10;
}

/* Without optimization this call would not become a jump, so the caller's loop makes it. */
ISA_INLINE const struct micro_op *go_to(struct wave *wave, const struct micro_op *op, uint8_t *registers)
{
#if defined(__OPTIMIZE__)
    return op->run(wave, op, registers);
#else
    (void)wave;
    (void)registers;
    return op;
#endif
}

ISA_INLINE uint32_t scalar_word(const struct wave *wave, const struct micro_op *op, unsigned source, unsigned word)
{
    return wave->sgprs[op->sources[source] + word] | (uint32_t)(op->constants[source] >> 32 * word);
}

#endif
