/* The scalar ALU: one handler for each row of meanings/scalar.def. */
#include "decode.h"
#include "wave.h"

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
    write_scalar(wave, index, type, effect == EFFECT_SAVE_EXEC ? read_sgpr_pair(wave, SGPR_EXEC) : result);
    if (effect >= EFFECT_SAVE_EXEC)
        write_scalar(wave, SGPR_EXEC, type, result);
    if (effect != EFFECT_KEEP)
        wave->sgprs[SGPR_SCC] = result != 0;
}

#define UNUSED __attribute__((unused))
#define SCALAR(name, D, A, B, effect, meaning)                                                                         \
    static void name(struct wave *wave, const struct instruction *instruction)                                         \
    {                                                                                                                  \
        UNUSED uint32_t *scc = &wave->sgprs[SGPR_SCC];                                                                 \
        UNUSED scalar_##D d = (scalar_##D)read_sgpr_pair(wave, instruction->result.index);                             \
        UNUSED scalar_##A a = (scalar_##A)read_scalar(wave, &instruction->sources[0]);                                 \
        UNUSED __auto_type b =                                                                                         \
            __builtin_choose_expr(EFFECT_##effect >= EFFECT_SAVE_EXEC, (scalar_##A)read_sgpr_pair(wave, SGPR_EXEC),    \
                                  (scalar_##B)read_scalar(wave, &instruction->sources[1]));                            \
        commit(wave, instruction->result.index, TYPE_##D, EFFECT_##effect, (scalar_##D)(meaning));                     \
    }
#include "meanings/scalar.def"
#undef SCALAR

static const struct opcode rows[] = {
#define SCALAR(mnemonic, D, A, B, effect, meaning)                                                                     \
    {.name = #mnemonic, .result_type = TYPE_##D, .source_types = {TYPE_##A, TYPE_##B}, .run = (mnemonic)},
#include "meanings/scalar.def"
};

const struct meaning_table isa_scalar_meanings = {rows, ISA_COUNT(rows)};
