/* From instruction words to `struct instruction`. A decoder is immutable, so any thread may use it. */
#ifndef VGPU_ISA_DECODE_H
#define VGPU_ISA_DECODE_H

#include "instruction.h"

/* The part of the interpreter that is compiled once for each kind of host processor. */
struct lane_backend {
    const struct opcode_table *vector_opcodes;
    const struct opcode_table *matrix_opcodes;
    instruction_handler *run_plain;
    instruction_handler *run_modified;
    instruction_handler *run_packed;
};

extern const struct lane_backend isa_backend_portable;
extern const struct lane_backend isa_backend_avx2;

extern const struct opcode_table isa_scalar_opcodes;
extern const struct opcode_table isa_control_opcodes;
extern const struct opcode_table isa_cross_lane_opcodes;
extern const struct opcode_table isa_memory_opcodes;

struct decoder {
    enum isa_target target;
    const struct lane_backend *backend;
    const struct opcode *opcodes[ENCODING_COUNT << OPCODE_BITS]; /* By OPCODE_KEY. */
};

/* Release it with free(). */
struct decoder *isa_decoder_create(enum isa_target target, bool may_use_avx2);

/*
 * Decodes `instruction->words` into the rest of a zeroed instruction. Words past its `length` may hold anything. What
 * cannot run gets a handler that faults, so it does no harm unless it is reached.
 */
void isa_decode(const struct decoder *decoder, struct instruction *instruction);

/* Whether running it would be an illegal instruction. */
bool isa_is_refused(const struct instruction *instruction);
const char *isa_encoding_name(enum encoding encoding);

/* ---- Shared by the decoder's own files ---- */

struct decoding {
    const struct decoder *decoder;
    struct instruction *instruction;
    const struct opcode *opcode;
    uint64_t bits; /* The first two words. */
    bool gfx10;
    bool has_literal;
    bool invalid;
};

#define OPERAND_LITERAL 255
#define OPERAND_VGPR 256

struct operand isa_decode_source(struct decoding *decoding, unsigned number, enum operand_type type);
struct operand isa_decode_scalar_result(struct decoding *decoding, unsigned number, enum operand_type type);
void isa_decode_vector(struct decoding *decoding);
void isa_decode_memory(struct decoding *decoding);

ISA_INLINE struct operand register_operand(enum register_file file, unsigned index, unsigned words)
{
    return (struct operand){.file = words ? file : FILE_NONE, .index = index, .words = words, .select = SELECT_DWORD};
}

#endif
