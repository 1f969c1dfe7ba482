/* What is kept for each wave of a watched group, beside its registers. Only the thread that runs the group uses it. */
#ifndef VGPU_ISA_WATCH_H
#define VGPU_ISA_WATCH_H

#include "../waits.h"
#include "role.h"

/* Registers have one numbering here: the vector ones, then the scalar ones. */
#define FIRST_SCALAR VGPR_STORAGE
#define REGISTER_COUNT (FIRST_SCALAR + SGPR_COUNT)

#define MAX_LOADED_WORDS 16
#define SPILLED_POINTERS 16

/* Which bits of registers and scratch hold no value. A fresh wave has none: only loads and shuffles bring them in. */
struct undefined {
    unsigned count;                   /* Of the registers that have any. */
    uint32_t origins[REGISTER_COUNT]; /* 0 for a register that has none; its bits below are then stale. */
    plane *vector_bits;               /* VGPR_STORAGE planes, once a wave has needed them. */
    uint32_t scalar_bits[SGPR_COUNT];

    bool in_scratch;           /* Until it is set, the two arrays are stale. */
    uint8_t *scratch_bits;     /* Laid out like the wave's scratch. */
    uint32_t *scratch_origins; /* One for each row of scratch. */
    size_t scratch_capacity;

    /* What the running instruction has loaded. It reaches the registers when the instruction has run. */
    uint32_t loaded_origin;
    plane loaded_bits[MAX_LOADED_WORDS];
};

/* The lanes of a register that hold the low half of an address which was computed from `base`. */
struct pointer {
    uint64_t base;
    uint64_t lanes;
};

struct pointers {
    bool in_use; /* Until it is set, the rest is stale. */
    struct pointer registers[REGISTER_COUNT];
    struct pointer loaded;
    struct spilled_pointer {
        uint64_t row; /* The address of a row of scratch. */
        struct pointer pointer;
    } spilled[SPILLED_POINTERS];
    unsigned next_spilled;
};

struct watch {
    struct isa_location location;
    uint64_t live_lanes;
    bool has_announcement; /* An event to report before the wave's next instruction. */
    enum isa_event_kind announcement;
    bool has_stores_in_flight;
    bool only_shows;   /* A transfer is shown to the observer, and a quick handler then moves its bytes. */
    uint64_t *callers; /* Filled from the end. It grows, and is kept for the next workgroup. */
    size_t caller_capacity;
    struct undefined undefined;
    struct pointers pointers;
};

ISA_INLINE bool is_register(const struct operand *operand)
{
    return operand->file == FILE_VECTOR || operand->file == FILE_SCALAR;
}

ISA_INLINE unsigned register_number(const struct operand *operand)
{
    return operand->index + (operand->file == FILE_VECTOR ? 0 : FIRST_SCALAR);
}

/* A lane mask takes one register in a wave of 32 lanes. */
ISA_INLINE unsigned register_count(const struct wave *wave, const struct operand *operand)
{
    if (!is_register(operand))
        return 0;
    return operand->type == TYPE_MASK ? wave->lane_count / 32 : operand->words;
}

ISA_INLINE void run_instruction(struct wave *wave, const struct instruction *instruction)
{
    (wave->waits ? isa_run_checking_waits : instruction->run)(wave, instruction);
}

/* Returns the event's origin, which the observer may have set. */
ISA_INLINE uint32_t show_event(struct wave *wave, struct isa_event event)
{
    const struct isa_host *host = wave->executor->host;

    event.location = &wave->watch->location;
    event.registers = wave->vgprs[0];
    host->observe_event(host->context, &event);
    return event.origin;
}

#endif
