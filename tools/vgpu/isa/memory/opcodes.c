/* Makes the meanings from meanings/memory.def, where one row may stand for an operation in several encodings. */
#include "../control.h"
#include "../cross_lane.h"
#include "../decode.h"
#include "image.h"

#define MEMORY(mnemonic, FORM, bytes, trait_bits, handler, value)                                                      \
    {.name = #mnemonic,                                                                                                \
     .form = FORM_##FORM,                                                                                              \
     .size = (bytes),                                                                                                  \
     .traits = (trait_bits),                                                                                           \
     .run = (handler),                                                                                                 \
     .parameter = (value)},

#define NOT_SCRATCH(suffix, form, size, traits, operation)                                                             \
    MEMORY(flat_##suffix, form, size, traits, isa_run_flat, operation)                                                 \
    MEMORY(global_##suffix, form, size, traits, isa_run_flat, operation)                                               \
    MEMORY(buffer_##suffix, form, size, traits, isa_run_buffer, operation)

#define ANY_SPACE(suffix, form, size, traits)                                                                          \
    MEMORY(scratch_##suffix, form, size, traits, isa_run_flat, 0)                                                      \
    NOT_SCRATCH(suffix, form, size, traits, 0)

#define INTEGER_ATOMIC_OF_SIZE(suffix, size, operation)                                                                \
    MEMORY(s_buffer_##suffix, ATOMIC, size, TRAIT_BUFFER, isa_run_scalar_memory, operation)                            \
    MEMORY(s_##suffix, ATOMIC, size, 0, isa_run_scalar_memory, operation)                                              \
    NOT_SCRATCH(suffix, ATOMIC, size, 0, operation)

#define INTEGER_ATOMIC(suffix, operation)                                                                              \
    INTEGER_ATOMIC_OF_SIZE(suffix, 4, operation)                                                                       \
    INTEGER_ATOMIC_OF_SIZE(suffix##_x2, 8, operation)

#define LDS(name, form, size, traits, operation) MEMORY(name, form, size, traits, isa_run_lds, operation)

#define TYPED(name, form, components, traits)                                                                          \
    MEMORY(name, form, components, TRAIT_FORMAT | (traits), isa_run_buffer_format, 0)

#define IMAGE(name, form, handler, parameter) MEMORY(name, form, 0, 0, handler, parameter)

static const struct opcode rows[] = {
#include "../meanings/memory.def"
};

const struct meaning_table isa_memory_meanings = {rows, ISA_COUNT(rows)};
