/* Makes the opcode table from opcodes/memory.def, where one row may stand for an operation in several encodings. */
#include "../control.h"
#include "../cross_lane.h"
#include "../decode.h"
#include "image.h"

#define NONE (-0x100)

#define MEMORY(mnemonic, gfx9, gfx10, FORM, bytes, trait_bits, handler, value)                                         \
    {.name = #mnemonic,                                                                                                \
     .keys = {gfx9, gfx10},                                                                                            \
     .form = FORM_##FORM,                                                                                              \
     .size = (bytes),                                                                                                  \
     .traits = (trait_bits),                                                                                           \
     .run = (handler),                                                                                                 \
     .parameter = (value)},

#define NOT_FLAT(suffix, gfx9, gfx10, form, size, traits, operation)                                                   \
    MEMORY(global_##suffix, GLOBAL(gfx9), GLOBAL(gfx10), form, size, traits, isa_run_flat, operation)                  \
    MEMORY(buffer_##suffix, MUBUF(gfx9), MUBUF(gfx10), form, size, traits, isa_run_buffer, operation)

#define NOT_SCRATCH(suffix, gfx9, gfx10, form, size, traits, operation)                                                \
    MEMORY(flat_##suffix, FLAT(gfx9), FLAT(gfx10), form, size, traits, isa_run_flat, operation)                        \
    NOT_FLAT(suffix, gfx9, gfx10, form, size, traits, operation)

#define ANY_SPACE(suffix, gfx9, gfx10, form, size, traits)                                                             \
    MEMORY(scratch_##suffix, SCRATCH(gfx9), SCRATCH(gfx10), form, size, traits, isa_run_flat, 0)                       \
    NOT_SCRATCH(suffix, gfx9, gfx10, form, size, traits, 0)

#define INTEGER_ATOMIC_OF_SIZE(suffix, gfx9, gfx10, size, operation)                                                   \
    MEMORY(s_buffer_##suffix, SMEM(gfx9), ABSENT, ATOMIC, size, TRAIT_BUFFER, isa_run_scalar_memory, operation)        \
    MEMORY(s_##suffix, SMEM((gfx9) + 0x40), ABSENT, ATOMIC, size, 0, isa_run_scalar_memory, operation)                 \
    NOT_SCRATCH(suffix, gfx9, gfx10, ATOMIC, size, 0, operation)

#define INTEGER_ATOMIC(suffix, gfx9, gfx10, operation)                                                                 \
    INTEGER_ATOMIC_OF_SIZE(suffix, gfx9, gfx10, 4, operation)                                                          \
    INTEGER_ATOMIC_OF_SIZE(suffix##_x2, (gfx9) + 0x20, (gfx10) + 0x20, 8, operation)

#define LDS(name, gfx9, gfx10, form, size, traits, operation)                                                          \
    MEMORY(name, gfx9, gfx10, form, size, traits, isa_run_lds, operation)

#define TYPED(name, gfx9, gfx10, form, components, traits)                                                             \
    MEMORY(name, gfx9, gfx10, form, components, TRAIT_FORMAT | (traits), isa_run_buffer_format, 0)

#define IMAGE(name, gfx9, gfx10, form, handler, parameter) MEMORY(name, gfx9, gfx10, form, 0, 0, handler, parameter)

static const struct opcode rows[] = {
#include "../opcodes/memory.def"
};

const struct opcode_table isa_memory_opcodes = {rows, ISA_COUNT(rows)};
