/*
 * What sets one GPU's instruction set apart from another's. The rest of the interpreter asks these fields, and never
 * the target's name.
 */
#ifndef VGPU_ISA_TARGET_H
#define VGPU_ISA_TARGET_H

#include "element.h"
#include "instruction.h"

/* One row of a file in opcodes/. The names are arrays, so that loading the library relocates nothing. */
struct opcode_row {
    uint16_t key;     /* OPCODE_KEY */
    char name[36];    /* Empty: the target lacks what an earlier table has under this key. */
    char meaning[32]; /* The row in meanings/, if it has another name. */
};

struct opcode_table {
    const struct opcode_row *rows;
    size_t count;
};

/* What s_getreg and s_setreg can name. */
enum hardware_register {
    REGISTER_ABSENT,
    REGISTER_MODE,
    REGISTER_STATUS,
    REGISTER_ZERO,   /* Reads as 0, and takes only 0. */
    REGISTER_TUNING, /* Reads as 0, and takes anything: it only changes how instructions are scheduled. */
    REGISTER_WAVE_ID,
    REGISTER_DIE,
    REGISTER_MEMORY_BASES,
    REGISTER_SCRATCH_LOW,
    REGISTER_SCRATCH_HIGH,
    REGISTER_CYCLES_20_BITS,
    REGISTER_CYCLES_LOW,
    REGISTER_CYCLES_HIGH,
};

#define HARDWARE_REGISTER_NUMBERS 64

/* Where a wave keeps the address of its scratch. */
enum scratch_base {
    SCRATCH_IN_SGPRS,    /* The kernel computes it, and writes it to flat_scratch. */
    SCRATCH_BY_SETREG,   /* The kernel computes it, and writes it to a hardware register. */
    SCRATCH_ARCHITECTED, /* The chip sets it. */
};

struct target {
    const char *name;
    unsigned generation;           /* 9 to 12. It decides the layout of encodings and of descriptors. */
    struct opcode_table tables[3]; /* A later table overrides an earlier one. */
    const uint8_t *registers;      /* An enum hardware_register for each number. */
    uint32_t lds_bytes;            /* The most that a workgroup may have. */
    uint32_t lds_granule;
    enum scratch_base scratch_base;
    unsigned l2_scopes; /* The scopes, as access flags, at which a scoped write-back or invalidation reaches the L2. */
    bool has_wave32;
    bool has_accumulation_registers;
    bool has_ieee_mode;          /* Without it, a kernel cannot choose how minimum, maximum and clamp treat a NaN. */
    bool has_sram_ecc;           /* A load into half of a register clears the other half. Tensile counts on it. */
    bool has_scope_bits;         /* sc0, nt and sc1 take the place of glc and slc. */
    bool has_fnuz_bytes;         /* Its 8-bit floats have no -0, one NaN, and a larger bias than the standard ones. */
    bool packs_thread_ids;       /* All three are in v0. */
    bool ids_in_trap_registers;  /* The workgroup's and the wave's are there, and not after the user registers. */
    bool preloads_arguments;     /* It can start a wave with the first arguments in scalar registers. */
    bool permutes_whole_wave;    /* ds_permute and ds_bpermute cross between the halves of a wave64. */
    bool matrix_flushes_halves;  /* MFMA takes denormal 16-bit inputs as 0. */
    bool matrix_negates_doubles; /* In an MFMA of doubles, the field BLGP negates the sources. */
};

/* The format that the target means by one that a meaning names. */
ISA_INLINE enum element element_on(const struct target *target, enum element element)
{
    if (!target->has_fnuz_bytes || (element != ELEMENT_FP8 && element != ELEMENT_BF8))
        return element;
    return element == ELEMENT_FP8 ? ELEMENT_FP8_FNUZ : ELEMENT_BF8_FNUZ;
}

const struct target *isa_describe_target(enum isa_target target);

#endif
