/* From instruction words to `struct instruction`. A decoder is immutable, so any thread may use it. */
#ifndef VGPU_ISA_DECODE_H
#define VGPU_ISA_DECODE_H

#include "target.h"

enum passage_end {
    PASSAGE_NONE,                /* Nothing ran: the instruction has no translation for the wave's size and mode. */
    PASSAGE_REACHED_INSTRUCTION, /* The wave is too far ahead to run its instruction. */
    PASSAGE_RAN_INSTRUCTION,     /* Its instruction was the last to run, and may have set its event. */
};

/* The part of the interpreter that is compiled once for each kind of host processor. */
struct lane_backend {
    const struct meaning_table *vector_meanings;
    const struct meaning_table *matrix_meanings;
    const struct meaning_table *product_meanings;
    instruction_handler *run_plain;
    instruction_handler *run_modified;
    instruction_handler *run_packed;
    instruction_handler *run_dual;
    instruction_handler *run_on_scalars;
    /* May replace a decoded instruction's handler and kernel with those of quick/. NULL in the portable back end. */
    void (*choose_quick_handler)(struct instruction *instruction);
    /* NULL there too. Runs on from an instruction, adds to the wave's `lead`, and sets the wave's `instruction`. */
    enum passage_end (*run_passages)(struct wave *wave, struct instruction *instruction);
};

extern const struct lane_backend isa_backend_portable;
extern const struct lane_backend isa_backend_avx2;
extern const struct lane_backend isa_backend_avx512;

extern const struct meaning_table isa_scalar_meanings;
extern const struct meaning_table isa_control_meanings;
extern const struct meaning_table isa_cross_lane_meanings;
extern const struct meaning_table isa_memory_meanings;
extern const struct meaning_table isa_conversion_meanings;

struct decoder {
    const struct target *target;
    const struct lane_backend *backend;
    const struct opcode *opcodes[ENCODING_COUNT << OPCODE_BITS]; /* By OPCODE_KEY. */
    struct opcode storage[];
};

/* Release it with free(). */
struct decoder *isa_decoder_create(const struct target *target, enum isa_host_vectors widest);

/*
 * Decodes `instruction->words` into the rest of a zeroed instruction. Words past its `length` may hold anything. What
 * cannot run gets a handler that faults, so it does no harm unless it is reached. A dual instruction also fills
 * `partner`, and points to it.
 */
void isa_decode(const struct decoder *decoder, struct instruction *instruction, struct instruction *partner);

/* Whether running it would be an illegal instruction. */
bool isa_is_refused(const struct instruction *instruction);
/* The reason that meanings/left_out.def gives for an opcode without a meaning, or NULL. */
const char *isa_why_left_out(const struct opcode *opcode);
const char *isa_encoding_name(enum encoding encoding);

/* ---- Shared by the decoder's own files ---- */

struct decoding {
    const struct decoder *decoder;
    const struct target *target;
    struct instruction *instruction;
    const struct opcode *opcode;
    uint64_t bits; /* The first two words. */
    unsigned generation;
    bool has_literal;
    bool invalid;
};

#define OPERAND_LITERAL 255
#define OPERAND_VGPR 256

struct operand isa_decode_source(struct decoding *decoding, unsigned number, enum operand_type type);
struct operand isa_decode_scalar_result(struct decoding *decoding, unsigned number, enum operand_type type);
void isa_decode_vector(struct decoding *decoding);
bool isa_is_null(const struct decoding *decoding, unsigned scalar_number);
void isa_decode_scalar_float(struct decoding *decoding);
void isa_decode_dual(struct decoding *decoding, struct instruction *partner);
/* Goes on from the operands of an ordinary VOP3P. */
void isa_decode_matrix(struct decoding *decoding);
void isa_decode_memory(struct decoding *decoding);
void isa_decode_image(struct decoding *decoding);

/* Each gives enum isa_access_flag. gfx12's `policy` is a scope of two bits, below a hint of three. */
unsigned isa_cache_flags(bool glc, bool slc, bool dlc);
unsigned isa_scope_flags(const struct decoding *decoding, unsigned policy);
/* What to add to the number of a data register, if that bit of the instruction may name an accumulation register. */
unsigned isa_data_bank(const struct decoding *decoding, unsigned accumulation_bit);

ISA_INLINE void choose_quick_handler(const struct decoder *decoder, struct instruction *instruction)
{
    if (decoder->backend->choose_quick_handler)
        decoder->backend->choose_quick_handler(instruction);
}

ISA_INLINE struct operand register_operand(enum register_file file, unsigned index, unsigned words)
{
    return (struct operand){.file = words ? file : FILE_NONE, .index = index, .words = words, .select = SELECT_DWORD};
}

#endif
