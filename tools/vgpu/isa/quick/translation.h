/* Making micro-operations, and what their handlers share. */
#ifndef VGPU_ISA_QUICK_TRANSLATION_H
#define VGPU_ISA_QUICK_TRANSLATION_H

#include "quick.h"

/* No instruction becomes more than this many. */
#define MAX_OPS_OF_INSTRUCTION 32

struct translation {
    struct micro_op *next;
    const struct instruction *instruction;
    const struct target *target;
    uint32_t mode;
    bool is_wave64;
    uint8_t position;
    /* The latest operation whose carries nothing has read yet, and a handler that would do without them. */
    struct micro_op *carrier;
    micro_handler *without_carries;
};

ISA_INLINE struct micro_op *add_op(struct translation *translation, micro_handler *run)
{
    *translation->next = (struct micro_op){
        .run = run,
        .instruction = translation->instruction,
        .max_lead = translation->instruction->max_lead - translation->position,
        .position = translation->position,
    };
    return translation->next++;
}

ISA_INLINE uint32_t offset_of_register(unsigned index)
{
    return index * (uint32_t)sizeof(plane);
}

/* An absent source is a constant 0. */
ISA_INLINE void set_source(struct micro_op *op, unsigned which, const struct operand *source)
{
    if (source->file == FILE_VECTOR) {
        op->sources[which] = offset_of_register(source->index);
        return;
    }
    op->scalars |= 1U << which;
    op->sources[which] = source->file == FILE_SCALAR ? source->index : SGPR_ZERO;
    op->constants[which] = source->file == FILE_CONSTANT ? source->constant : 0;
}

/* Adds the micro-operations of a vector instruction. Of a dual one, it adds those of the first operation. */
void PER_BACKEND(isa_translate_vector)(struct translation *translation);
/* Before each instruction of a passage: drops the computing of carries that it overwrites, if nothing has read them. */
void PER_BACKEND(isa_drop_unread_carries)(struct translation *translation);
/* Each returns false, and adds nothing, when it has no micro-operation for the instruction. */
bool PER_BACKEND(isa_translate_access)(struct translation *translation);
bool PER_BACKEND(isa_translate_permutation)(struct translation *translation);
/*
 * Adds an operation that gives `result` the first source as DPP permutes it. Unless `is_whole_instruction`, that also
 * narrows EXEC to the lanes that go on to write, and keeps the old EXEC in SGPR_SAVED_EXEC.
 */
void PER_BACKEND(isa_translate_dpp)(struct translation *translation, unsigned result, bool is_whole_instruction);

/* Runs the instruction's handler, for a memory instruction or one that may stop the wave. */
micro_handler PER_BACKEND(isa_call_handler);
/* Runs the general handler of a vector instruction. */
micro_handler PER_BACKEND(isa_call_general);

/* ---- For handlers ---- */

ISA_INLINE uint64_t lanes_of(const struct wave *wave, unsigned index, unsigned lane_count)
{
    uint64_t lanes = wave->sgprs[index];
    if (lane_count == LANES)
        memcpy(&lanes, &wave->sgprs[index], sizeof(lanes));
    return lanes;
}

ISA_INLINE void set_lanes(struct wave *wave, unsigned index, uint64_t lanes, unsigned lane_count)
{
    memcpy(&wave->sgprs[index], &lanes, lane_count / 8);
}

ISA_INLINE uint32_t *register_at(uint8_t *registers, uint32_t offset)
{
    return (uint32_t *)__builtin_assume_aligned(registers + offset, 64);
}

/* Makes the handlers NAME_32 and NAME_64 from a function whose further arguments are the count of lanes and the rest.
 */
#define FOR_BOTH_WAVE_SIZES(name, function, ...)                                                                       \
    FOR_WAVE_SIZE(32, name, function, __VA_ARGS__)                                                                     \
    FOR_WAVE_SIZE(64, name, function, __VA_ARGS__)
#define FOR_WAVE_SIZE(lane_count, name, function, ...)                                                                 \
    __attribute__((flatten)) static const struct micro_op *name##_##lane_count(                                        \
        struct wave *wave, const struct micro_op *op, uint8_t *registers)                                              \
    {                                                                                                                  \
        return function(wave, op, registers, lane_count, __VA_ARGS__);                                                 \
    }
#define FOR_THIS_WAVE_SIZE(translation, name) ((translation)->is_wave64 ? name##_64 : name##_32)

#endif
