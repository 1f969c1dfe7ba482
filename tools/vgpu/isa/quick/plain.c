/*
 * A handler of its own for each of the commonest vector meanings, for instructions without modifiers. The reading of
 * the sources, the meaning and the writing of the result are then one function, in which the types and the count of
 * lanes are constants.
 */
#include "../lanes/kernel.h"
#include "quick.h"

#include <stdlib.h>

struct signature {
    lane_kernel *kernel;
    enum form form;
    enum operand_type result;
    enum operand_type sources[3];
};

ISA_INLINE void run_halves(struct wave *wave, const struct instruction *instruction, struct signature signature,
                           unsigned halves)
{
    plane spare[3][2] PLANE_ALIGNED;
    plane result[2] PLANE_ALIGNED;
    plane flags PLANE_ALIGNED;
    uint32_t *registers = wave->vgprs[instruction->result.index];
    uint64_t lanes = halves == 2 ? read_sgpr_pair(wave, SGPR_EXEC) : wave->sgprs[SGPR_EXEC];
    bool is_whole = lanes == low_mask(32 * halves);
    struct lane_operands operands = {
        .result = is_whole ? registers : result[0],
        .flags = flags,
        .halves = halves,
        .parameter = instruction->parameter,
    };

#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        enum operand_type type = signature.sources[i];
        if (type != TYPE_NO)
            operands.sources[i] =
                fetch_as(wave, &instruction->sources[i], type == TYPE_MASK, type_words(type) == 2, spare[i], halves);
    }
    signature.kernel(&operands);
    for (size_t word = 0; !is_whole && word < type_words(signature.result); word++)
        merge_lanes(registers + word * LANES, result[word], lanes, halves);
    if (signature.form == FORM_CARRY || signature.form == FORM_COMPARE)
        store_mask(wave, instruction, gather_mask(flags, halves) & lanes);
}

ISA_INLINE void run(struct wave *wave, const struct instruction *instruction, struct signature signature)
{
    if (!has_usual_mode(wave, instruction))
        PER_BACKEND(isa_run_modified)(wave, instruction);
    else if (wave->lane_count == LANES)
        run_halves(wave, instruction, signature, 2);
    else
        run_halves(wave, instruction, signature, 1);
}

/* ---- Comparisons of integers, which need no plane of flags ---- */

/* Flipping the sign bits orders signed numbers as unsigned ones. */
ISA_INLINE void compare_halves(struct wave *wave, const struct instruction *instruction, bool is_wide, uint32_t flipped,
                               unsigned halves)
{
    plane spare[2][2] PLANE_ALIGNED;
    const uint32_t *a = fetch_as(wave, &instruction->sources[0], false, is_wide, spare[0], halves);
    const uint32_t *b = fetch_as(wave, &instruction->sources[1], false, is_wide, spare[1], halves);
    size_t top = is_wide ? LANES : 0;
    uint64_t greater = 0;
    uint64_t equal = 0;

    for_each_chunk(32 * (size_t)halves) {
        uint32_t above = bits_where_above(READ_CHUNK(a + top + first) ^ flipped, READ_CHUNK(b + top + first) ^ flipped);
        uint32_t same = bits_where_equal(READ_CHUNK(a + top + first), READ_CHUNK(b + top + first));
        if (is_wide) {
            above |= same & bits_where_above(READ_CHUNK(a + first), READ_CHUNK(b + first));
            same &= bits_where_equal(READ_CHUNK(a + first), READ_CHUNK(b + first));
        }
        greater |= (uint64_t)above << first;
        equal |= (uint64_t)same << first;
    }

    uint64_t mask = (instruction->parameter & RELATION_LESS ? ~(greater | equal) : 0) |
                    (instruction->parameter & RELATION_EQUAL ? equal : 0) |
                    (instruction->parameter & RELATION_GREATER ? greater : 0);
    store_mask(wave, instruction, mask & active_lanes(wave));
}

ISA_INLINE void compare_integers(struct wave *wave, const struct instruction *instruction, enum operand_type type)
{
    uint32_t flipped = type == TYPE_I32 || type == TYPE_I64 ? SIGN_BIT : 0;

    if (!has_usual_mode(wave, instruction))
        PER_BACKEND(isa_run_modified)(wave, instruction);
    else if (wave->lane_count == LANES)
        compare_halves(wave, instruction, type_words(type) == 2, flipped, 2);
    else
        compare_halves(wave, instruction, type_words(type) == 2, flipped, 1);
}

/* ---- The handlers ---- */

/* Every meaning gets a handler here, but the compiler drops those that `rows` does not name. */
#define KERNEL_SPECIFIERS static inline UNUSED
#define HANDLER(name, form, source_type, D, A, B, C, meaning)                                                          \
    KERNEL(name, form, source_type, D, A, B, C, meaning)                                                               \
    __attribute__((flatten, unused)) static inline void run_##name(struct wave *wave,                                  \
                                                                   const struct instruction *instruction)              \
    {                                                                                                                  \
        run(wave, instruction, (struct signature){name, form, TYPE_##D, {TYPE_##A, TYPE_##B, TYPE_##C}});              \
    }
#define VECTOR(name, form, D, A, B, C, meaning) HANDLER(name, FORM_##form, __auto_type, D, A, B, C, meaning)
#define CLAMPS(name, form, D, A, B, C, meaning) HANDLER(name, FORM_##form, int64_t, D, A, B, C, meaning)
#define CARRIES(name, C, limit, meaning) HANDLER(name, FORM_CARRY, uint32_t, U32, U32, U32, C, meaning)
#define SAME_AS(name, form, D, A, B, C, other)
#define COMPARE_FLOATS(suffix, type)                                                                                   \
    HANDLER(compare_##suffix, FORM_COMPARE, __auto_type, NO, type, type, NO,                                           \
            holds(parameter, (a < b), (a == b), (a > b)))
#define COMPARE_INTEGERS(suffix, type)                                                                                 \
    static inline UNUSED void run_compare_##suffix(struct wave *wave, const struct instruction *instruction)           \
    {                                                                                                                  \
        compare_integers(wave, instruction, TYPE_##type);                                                              \
    }
#define CLASSIFY(suffix, A, B, meaning)
#include "../meanings/vector.def"

/* v_mbcnt of a full mask, which is how a kernel learns its lane's number. */
static inline void count_low_lanes(const struct lane_operands *operands)
{
    for_each_lane(operands->halves)
        operands->result[lane] = operands->sources[1][lane] + LESSER((uint32_t)lane, 32);
}

static inline void count_high_lanes(const struct lane_operands *operands)
{
    for_each_lane(operands->halves)
        operands->result[lane] = operands->sources[1][lane] + GREATER((uint32_t)lane, 32) - 32;
}

__attribute__((flatten)) static void run_count_low(struct wave *wave, const struct instruction *instruction)
{
    run(wave, instruction, (struct signature){count_low_lanes, FORM_PLAIN, TYPE_U32, {TYPE_NO, TYPE_U32}});
}

__attribute__((flatten)) static void run_count_high(struct wave *wave, const struct instruction *instruction)
{
    run(wave, instruction, (struct signature){count_high_lanes, FORM_PLAIN, TYPE_U32, {TYPE_NO, TYPE_U32}});
}

struct row {
    char kernel_name[16];
    instruction_handler *run;
};

/* In the order of strcmp(). None of these meanings reads `mode` or `vcc`. */
#define ROW(name) {#name, run_##name}
/* clang-format off */
static const struct row rows[] = {
    ROW(compare_f32), ROW(compare_i32), ROW(compare_i64), ROW(compare_u32), ROW(compare_u64), ROW(v_add3_u32),
    ROW(v_add_co_u32), ROW(v_add_f32), ROW(v_add_lshl_u32), ROW(v_add_u32), ROW(v_addc_co_u32), ROW(v_and_b32),
    ROW(v_and_or_b32), ROW(v_ashrrev_i32), ROW(v_bfe_u32), ROW(v_bfi_b32), ROW(v_cndmask_b32), ROW(v_cvt_f32_i32),
    ROW(v_fma_f32), ROW(v_lshl_add_u32), ROW(v_lshl_add_u64), ROW(v_lshl_or_b32), ROW(v_lshlrev_b32),
    ROW(v_lshlrev_b64), ROW(v_lshrrev_b32), ROW(v_mad_u32_u24), ROW(v_mad_u64_u32), ROW(v_max_i32), ROW(v_max_u32),
    ROW(v_min_i32), ROW(v_min_u32), ROW(v_mov_b32), ROW(v_mov_b64), ROW(v_mul_f32), ROW(v_mul_hi_u32),
    ROW(v_mul_lo_u32), ROW(v_mul_u32_u24), ROW(v_not_b32), ROW(v_or3_b32), ROW(v_or_b32), ROW(v_sub_co_u32),
    ROW(v_sub_f32), ROW(v_sub_u32), ROW(v_subb_co_u32), ROW(v_subrev_u32), ROW(v_xor3_b32), ROW(v_xor_b32),
};
/* clang-format on */

static int compare_with_row(const void *name, const void *row)
{
    return strcmp(name, ((const struct row *)row)->kernel_name);
}

instruction_handler *PER_BACKEND(isa_quick_plain)(const struct instruction *instruction)
{
    const char *name = instruction->opcode->kernel_name;
    const struct operand *mask = &instruction->sources[0];
    bool is_full = mask->file == FILE_CONSTANT && (uint32_t)mask->constant == UINT32_MAX;

    if (is_full && strcmp(name, "v_mbcnt_lo_u32_b32") == 0)
        return run_count_low;
    if (is_full && strcmp(name, "v_mbcnt_hi_u32_b32") == 0)
        return run_count_high;

    const struct row *row = bsearch(name, rows, ISA_COUNT(rows), sizeof(*row), compare_with_row);
    return row ? row->run : NULL;
}
