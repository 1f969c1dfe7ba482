/*
 * The instruction set as data (`struct opcode`, one for each row of the files in meanings/), and one decoded
 * instruction. A decoded instruction belongs to a code cache. It is immutable once published, apart from its atomics.
 */
#ifndef VGPU_ISA_INSTRUCTION_H
#define VGPU_ISA_INSTRUCTION_H

#include "bits.h"
#include "isa.h"

#include <stdatomic.h>

enum encoding {
    ENCODING_NONE,
    ENCODING_SOP1,
    ENCODING_SOP2,
    ENCODING_SOPC,
    ENCODING_SOPK,
    ENCODING_SOPP,
    ENCODING_SMEM,
    ENCODING_VOP1,
    ENCODING_VOP2,
    ENCODING_VOPC,
    ENCODING_VOP3,
    ENCODING_VOP3P,
    ENCODING_VOPD,
    ENCODING_DS,
    ENCODING_FLAT,
    ENCODING_SCRATCH,
    ENCODING_GLOBAL,
    ENCODING_MUBUF,
    ENCODING_MTBUF,
    ENCODING_MIMG,
    ENCODING_SAMPLE, /* gfx12 has the image instructions that take a sampler apart. */
    ENCODING_COUNT,
};

#define OPCODE_BITS 10
#define OPCODE_KEY(encoding, number) ((encoding) << OPCODE_BITS | (number))

enum operand_type {
    TYPE_NO,
    TYPE_U16,
    TYPE_I16,
    TYPE_F16,  /* Lanes compute on it as a float. */
    TYPE_B16,  /* A half, left as its bits. */
    TYPE_BF16, /* A bfloat16, left as its bits. */
    TYPE_U32,
    TYPE_I32,
    TYPE_F32,
    TYPE_V2F,  /* Two halves in a word. */
    TYPE_V2I,  /* Two 16-bit integers in a word. */
    TYPE_V2B,  /* Two bfloat16 in a word. */
    TYPE_MASK, /* A scalar with one bit for each lane. */
    TYPE_U64,
    TYPE_I64,
    TYPE_F64,
};

/* How an opcode's operands depart from what its encoding suggests. */
enum form {
    FORM_PLAIN,
    FORM_LEGACY,     /* A 16-bit VOP3 result that clears the register's high half. */
    FORM_ACCUMULATE, /* The third source is the destination. */
    FORM_TIMES_K,    /* The second source is a literal. */
    FORM_PLUS_K,     /* The third source is a literal. */
    FORM_CARRY,      /* Also writes a lane mask. */
    FORM_READS_VCC,  /* VCC is a fourth source. */
    FORM_COMPARE,
    FORM_COMPARE_EXEC,
    FORM_PACKED,
    FORM_PACKED_MOVE,
    FORM_MIX,
    FORM_MIX_HIGH,
    FORM_FROM_AGPR,
    FORM_TO_AGPR,
    FORM_AGPR_MOVE,
    FORM_TO_SCALAR,   /* The vector destination field names a scalar register. */
    FORM_PERMUTE,     /* op_sel holds two flags. */
    FORM_HIGH_SOURCE, /* The source is the high half of its register. */
    FORM_SIGNS,       /* The bits that would negate the first two sources say whether they have a sign. */
    FORM_TRUTH_TABLE, /* The bits of the modifiers are one. */
    FORM_CONVERT,
    FORM_MATRIX,
    FORM_SCALES,  /* op_sel and op_sel_hi choose a byte of each source. */
    FORM_LITERAL, /* A SOPK that is followed by a literal. */
    FORM_LOAD,
    FORM_SAMPLE,
    FORM_STORE,
    FORM_ATOMIC,
    FORM_ATOMIC_RETURN, /* LDS has opcodes for these; elsewhere the GLC bit says so. */
    FORM_CACHE_SCOPE,   /* No operands but a scope. */
    FORM_NO_OPERANDS,
};

enum access_trait {
    TRAIT_SIGNED = 1,
    TRAIT_LOW_HALF = 2, /* The data is one half of a register. */
    TRAIT_HIGH_HALF = 4,
    TRAIT_TWO = 8, /* LDS: two elements at two offsets. */
    TRAIT_STRIDE_64 = 16,
    TRAIT_BY_LANE = 32, /* The address comes from the lane's number. */
    TRAIT_BUFFER = 64,  /* A scalar access through a buffer descriptor. */
    TRAIT_FORMAT = 128, /* Converted by a format; `size` counts components. */
    TRAIT_TO_LDS = 256,
    TRAIT_COMPARED_FIRST = 512, /* LDS before gfx11: the value to compare with comes before the one to store. */
};

enum cache_effect {
    CACHE_INVALIDATE_L1 = 1,
    CACHE_INVALIDATE_L2 = 2,
    CACHE_WRITE_BACK_L2 = 4,
};

enum atomic_operation {
    ATOMIC_NONE,
    ATOMIC_SWAP,
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_REVERSE_SUB,
    ATOMIC_CLAMPED_SUB,
    ATOMIC_CONDITIONAL_SUB,
    ATOMIC_SMIN,
    ATOMIC_UMIN,
    ATOMIC_SMAX,
    ATOMIC_UMAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_INC,
    ATOMIC_DEC,
    ATOMIC_FADD,
    ATOMIC_FMIN,
    ATOMIC_FMAX,
    ATOMIC_PACKED_FADD,
    ATOMIC_PACKED_BF16_ADD,
    ATOMIC_CMPSWAP, /* From here on they take two values. */
    ATOMIC_FCMPSWAP,
    ATOMIC_MASK_OR,
    ATOMIC_WRAP,
};

struct instruction;
struct lane_operands;
struct micro_op;
struct wave;

typedef void instruction_handler(struct wave *wave, const struct instruction *instruction);
/* Returns the operation to run next, or NULL to leave the passage. `registers` are the wave's vector ones. */
typedef const struct micro_op *micro_handler(struct wave *wave, const struct micro_op *op, uint8_t *registers);
typedef void lane_kernel(const struct lane_operands *operands);

enum product_kind {
    PRODUCT_DENSE,
    PRODUCT_SPARSE, /* A holds two of each four elements. The third source says which, and D is also C. */
    PRODUCT_SCALED, /* The instruction names the formats of A and B, and may come after their scales. */
};

struct matrix_shape {
    uint8_t side;
    uint8_t depth;
    uint8_t blocks;
    uint8_t elements[2]; /* The enum element of A and B, */
    uint8_t result;      /* and of C and D. */
    uint8_t kind;
};

enum conversion_trait {
    CONVERT_TWO_SOURCES = 1,
    CONVERT_RANDOM = 2, /* The next source is the random number that it rounds by. */
    CONVERT_SCALED = 4, /* The last source is a float, by whose power of two the narrower values are scaled. */
};

struct conversion {
    uint8_t to; /* enum element */
    uint8_t from;
    uint8_t count;
    uint8_t traits;
};

/* A meaning. A decoder has a copy for each of its target's opcodes, with that target's name and encoding. */
struct opcode {
    const char *name;
    uint8_t encoding;
    uint8_t form;
    uint8_t result_type;
    uint8_t source_types[3];
    uint8_t parameter; /* A comparison's condition, an atomic's operation, and the like. */
    uint8_t size;      /* Of a memory access, in bytes. */
    uint16_t traits;
    union {
        struct matrix_shape matrix;
        struct conversion conversion;
    };
    instruction_handler *run; /* With neither this nor `kernel`, the opcode is known by name only. */
    lane_kernel *kernel;
    lane_kernel *saturating_kernel;
    micro_handler *micro;   /* Does what `run` does, for an opcode of the scalar ALU. */
    uint16_t kernel_number; /* The meaning that `kernel` computes, which several opcodes may share. */
};

struct meaning_table {
    const struct opcode *rows;
    size_t count;
};

/* Indices into a wave's scalar registers. Up to EXEC they are gfx10's operand numbers. */
enum scalar_register {
    SGPR_FLAT_SCRATCH = 102,
    SGPR_VCC = 106,
    SGPR_TRAP_TEMPORARIES = 108,
    SGPR_M0 = 124,
    SGPR_NULL = 125,
    SGPR_EXEC = 126,
    SGPR_APERTURES = 144, /* Four pairs: base and limit of LDS, then of scratch. The gap takes overlong writes. */
    SGPR_SCC = 152,
    SGPR_DISCARD = 154,
    SGPR_SAVED_EXEC = 156, /* Between the micro-operations of one instruction. */
    SGPR_ZERO = 170,       /* A pair that nothing writes. */
    SGPR_COUNT = 172,
};

#define AGPR_BASE 256

enum register_file {
    FILE_NONE,
    FILE_VECTOR,
    FILE_SCALAR,
    FILE_CONSTANT,
    FILE_IS_ZERO, /* 1 if the lane mask in `index` is empty: VCCZ and EXECZ. */
};

/* Up to SELECT_DWORD these are SDWA's numbers. */
enum select {
    SELECT_BYTE_0 = 0,
    SELECT_WORD_0 = 4,
    SELECT_WORD_1,
    SELECT_DWORD,
    SELECT_NEXT_DWORD,
};

enum modifier {
    MODIFIER_NEGATE = 1,
    MODIFIER_ABSOLUTE = 2,
    MODIFIER_SIGN_EXTEND = 4,
    MODIFIER_NEGATE_HIGH = 8,
    MODIFIER_PRESERVE = 16, /* A result keeps the register's bits outside its selection. */
};

struct operand {
    uint64_t constant;
    uint16_t index;
    uint8_t file;
    uint8_t type;
    uint8_t words;
    uint8_t select;
    uint8_t select_high; /* For the high half of a packed operation. */
    uint8_t modifiers;
};

/* What the sources of a memory instruction are. */
enum memory_operand {
    MEMORY_ADDRESS,
    MEMORY_DATA,
    MEMORY_BASE, /* A scalar address or a descriptor. */
    MEMORY_OFFSET,
    MEMORY_SECOND_DATA = MEMORY_BASE,
    MEMORY_SAMPLER = MEMORY_OFFSET,
};

enum dpp_kind {
    DPP_NONE,
    DPP_16,
    DPP_8,
};

struct dpp {
    uint32_t control;
    uint8_t kind;
    uint8_t row_mask;
    uint8_t bank_mask;
    bool zero_invalid : 1;
    bool fetch_inactive : 1;
};

/* Three coordinates and their gradients. */
#define MAX_IMAGE_ADDRESSES 9

struct memory_fields {
    uint8_t flags; /* enum isa_access_flag */
    bool has_index : 1;
    bool has_offset : 1;
    bool to_lds : 1;
    bool unnormalized : 1;
    bool layered : 1;
    bool half_coordinates : 1; /* An image's coordinates have 16 bits, and lie two in a register. */
    bool halves : 1;           /* Typed data has 16 bits a component. */
    uint8_t format;            /* MTBUF's, as its target encodes it. */
    uint8_t components;        /* A bit for each that a typed access moves. */
    uint8_t gathered;          /* Which one a gather takes from each texel. */
    uint8_t dimension;
    uint8_t addresses[MAX_IMAGE_ADDRESSES]; /* The register of each word of an image's address. */
};

struct matrix_fields {
    uint8_t broadcast_size;
    uint8_t broadcast_block;
    uint8_t lane_pattern;
    uint8_t elements[2]; /* Of A and B, as this target and instruction have them. */
    uint8_t index_set;   /* Which part of its register says where a sparse A has its elements. */
    bool high_half;      /* Where gfx11 has 16-bit C and D in their registers. */
};

#define MAX_INSTRUCTION_WORDS 5

/* How many instructions a wave may be ahead of its group's slowest wave when it runs one of each kind. */
enum max_lead {
    LEAD_OF_WRITE = 1, /* Less than a load and the wait for it, so a write never overtakes the loads before it. */
    LEAD_OF_READ = 16,
    LEAD_OF_OTHERS = 512,
};

/* Where an instruction's micro-operations are. The store of `first`, with release, publishes the other fields too. */
struct translated {
    _Atomic(const struct micro_op *) first;
    uint32_t setting; /* The wave size and mode that they are for. */
    uint32_t position;
};

struct instruction {
    instruction_handler *run;
    /* Filled on first use. Stored with release, loaded with acquire, so that the instruction is seen whole. */
    _Atomic(struct instruction *) next;
    _Atomic(struct instruction *) target;
    struct translated in_passage;
    uint16_t max_lead;
    uint8_t length; /* In bytes. */
    uint8_t encoding;
    uint8_t source_count;
    lane_kernel *kernel;
    const struct opcode *opcode;
    const struct instruction *partner; /* The second operation of a dual instruction. */
    uint32_t mode_bits;                /* The bits of MODE that it depends on. */
    int32_t immediate;
    uint8_t output_scale;
    uint8_t parameter; /* For the kernel: the row's, unless the form takes it from the instruction. */
    bool clamp;
    _Atomic uint8_t role; /* An enum role of watch/role.h, filled in when a watched wave first runs it. */
    struct operand result;
    struct operand sources[4];
    struct operand mask_result;
    union {
        struct dpp dpp;
        struct memory_fields memory;
        struct matrix_fields matrix;
    };
    /* Of a vector instruction whose `run` uses the micro-operations in `alone`: the handler that needs none. */
    instruction_handler *run_general;
    struct translated alone;
    instruction_handler *run_first; /* Of a dual instruction: runs its first operation alone. */
    uint64_t pc;
    uint32_t words[MAX_INSTRUCTION_WORDS];
    struct instruction *same_bucket;
};

ISA_INLINE unsigned type_words(enum operand_type type)
{
    return type == TYPE_NO ? 0 : type >= TYPE_U64 ? 2 : 1;
}

ISA_INLINE unsigned select_width(enum select select)
{
    return select < SELECT_WORD_0 ? 8 : 16;
}

ISA_INLINE unsigned select_shift(enum select select)
{
    return select < SELECT_WORD_0 ? 8 * select : 16 * (select - SELECT_WORD_0);
}

/* A packed operand, as the ordinary operand that one half of the operation sees. */
ISA_INLINE struct operand half_of(const struct operand *packed, bool high)
{
    struct operand half = *packed;

    half.words = 1;
    half.select = high ? packed->select_high : packed->select;
    half.modifiers = packed->modifiers & (high ? MODIFIER_NEGATE_HIGH : MODIFIER_NEGATE) ? MODIFIER_NEGATE : 0;
    if (half.select == SELECT_NEXT_DWORD) {
        half.index++;
        half.constant >>= 32;
    }
    return half;
}

ISA_INLINE bool type_is_pair(enum operand_type type)
{
    return type >= TYPE_V2F && type <= TYPE_V2B;
}

ISA_INLINE bool type_is_16_bit(enum operand_type type)
{
    return type >= TYPE_U16 && type <= TYPE_BF16;
}

#endif
