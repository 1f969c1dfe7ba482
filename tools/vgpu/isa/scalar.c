/* The scalar ALU: a handler and a micro-operation for each row of meanings/scalar.def. */
#include "decode.h"
#include "micro.h"

#include <stdlib.h>

enum scalar_effect {
    EFFECT_KEEP,       /* SCC stays as the meaning left it. */
    EFFECT_NONZERO,    /* SCC says whether the result is not 0. */
    EFFECT_SAVE_EXEC,  /* Likewise, but the result goes to EXEC, and the destination gets the old EXEC. */
    EFFECT_WRITE_EXEC, /* Likewise, and the result goes to both. */
};

typedef uint32_t scalar_NO;
typedef uint32_t scalar_U32;
typedef int32_t scalar_I32;
typedef uint64_t scalar_U64;
typedef int64_t scalar_I64;

ISA_INLINE uint32_t with_carry(uint32_t *scc, uint64_t exact)
{
    *scc = exact > UINT32_MAX;
    return (uint32_t)exact;
}

ISA_INLINE int32_t with_overflow(uint32_t *scc, int64_t exact)
{
    *scc = exact != (int32_t)exact;
    return (int32_t)exact;
}

static int64_t signed_field(int64_t value, unsigned width)
{
    if (width == 0 || width >= 64)
        return width ? value : 0;
    return (int64_t)((uint64_t)value << (64 - width)) >> (64 - width);
}

static uint64_t occupied_quads(uint64_t mask)
{
    uint64_t quads = 0;
    for (unsigned quad = 0; quad < 16; quad++)
        quads |= (uint64_t)(field(mask, 4 * quad + 3, 4 * quad) != 0) << quad;
    return quads;
}

static uint64_t replicate_bits(uint64_t value, unsigned copies)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 64 / copies; i++)
        result |= bit(value, i) ? low_mask(copies) << (i * copies) : 0;
    return result;
}

ISA_INLINE uint64_t read_register(const struct wave *wave, unsigned index, enum operand_type type)
{
    return type_words(type) == 2 ? read_sgpr_pair(wave, index) : wave->sgprs[index];
}

ISA_INLINE void write_scalar(struct wave *wave, unsigned index, enum operand_type type, uint64_t value)
{
    if (type_words(type) == 2)
        write_sgpr_pair(wave, index, value);
    else if (type != TYPE_NO)
        wave->sgprs[index] = (uint32_t)value;
}

ISA_INLINE void commit(struct wave *wave, unsigned index, enum operand_type type, enum scalar_effect effect,
                       uint64_t result)
{
    write_scalar(wave, index, type, effect == EFFECT_SAVE_EXEC ? read_register(wave, SGPR_EXEC, type) : result);
    if (effect >= EFFECT_SAVE_EXEC)
        write_scalar(wave, SGPR_EXEC, type, result);
    if (effect != EFFECT_KEEP)
        wave->sgprs[SGPR_SCC] = result != 0;
}

#define UNUSED __attribute__((unused))
#define SCALAR(name, D, A, B, effect, meaning)                                                                         \
    ISA_INLINE void compute_##name(struct wave *wave, unsigned result, uint64_t first, uint64_t second)                \
    {                                                                                                                  \
        UNUSED uint32_t *scc = &wave->sgprs[SGPR_SCC];                                                                 \
        UNUSED scalar_##D d;                                                                                           \
        UNUSED scalar_##A a = (scalar_##A)first;                                                                       \
        UNUSED __auto_type b =                                                                                         \
            __builtin_choose_expr(EFFECT_##effect >= EFFECT_SAVE_EXEC,                                                 \
                                  (scalar_##A)read_register(wave, SGPR_EXEC, TYPE_##A), (scalar_##B)second);           \
        memcpy(&d, &wave->sgprs[result], sizeof(d));                                                                   \
        commit(wave, result, TYPE_##D, EFFECT_##effect, (scalar_##D)(meaning));                                        \
    }                                                                                                                  \
    static void name(struct wave *wave, const struct instruction *instruction)                                         \
    {                                                                                                                  \
        compute_##name(wave, instruction->result.index, read_scalar(wave, &instruction->sources[0]),                   \
                       read_scalar(wave, &instruction->sources[1]));                                                   \
    }                                                                                                                  \
    static const struct micro_op *micro_##name(struct wave *wave, const struct micro_op *op, uint8_t *registers)       \
    {                                                                                                                  \
        compute_##name(wave, op->result, read_register(wave, op->sources[0], TYPE_##A) | op->constants[0],             \
                       read_register(wave, op->sources[1], TYPE_##B) | op->constants[1]);                              \
        return go_to(wave, op + 1, registers);                                                                         \
    }
#include "meanings/scalar.def"
#undef SCALAR

static const struct opcode rows[] = {
#define SCALAR(mnemonic, D, A, B, effect, meaning)                                                                     \
    {.name = #mnemonic,                                                                                                \
     .result_type = TYPE_##D,                                                                                          \
     .source_types = {TYPE_##A, TYPE_##B},                                                                             \
     .run = (mnemonic),                                                                                                \
     .micro = micro_##mnemonic},
#include "meanings/scalar.def"
};

const struct meaning_table isa_scalar_meanings = {rows, ISA_COUNT(rows)};
