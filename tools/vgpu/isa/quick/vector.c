/*
 * Translates a vector ALU instruction into micro-operations: some that apply each source's modifiers, one for the
 * meaning, and some that place the result. They pass values through registers that no instruction can name. The steps
 * are those of lanes/alu.c.
 */
#include "../lanes/meanings.h"
#include "../lanes/numbers.h"
#include "formulas.h"
#include "translation.h"

/* Two registers for each source, two for the result, and one for the first half of a packed result. */
#define SOURCE_REGISTER(which) (FIRST_TEMPORARY_VGPR + 2 * (which))
#define RESULT_REGISTER SOURCE_REGISTER(3)
#define HELD_REGISTER SOURCE_REGISTER(4)

struct recipe {
    uint8_t formula;
    bool swaps;   /* The formula takes the first two sources the other way round. */
    bool extends; /* It needs its 16-bit sources extended to 32 bits. */
    uint8_t parameter;
};

/* clang-format off */
#define BY(kernel, name, ...) [KERNEL_##kernel] = {.formula = FORMULA_##name, __VA_ARGS__}
static const struct recipe recipes[KERNEL_COUNT] = {
    BY(v_mov_b32, move), BY(v_mov_b64, move_wide), BY(v_pk_mov_b32, move), BY(v_cvt_f16_f32, move),
    BY(v_cndmask_b32, select), BY(v_not_b32, not), BY(v_and_b32, and), BY(v_or_b32, or), BY(v_xor_b32, xor),
    BY(v_xnor_b32, xnor), BY(v_or3_b32, or3), BY(v_xor3_b32, xor3), BY(v_and_or_b32, and_or), BY(v_bfi_b32, blend),

    BY(v_lshlrev_b32, shift_left), BY(v_lshrrev_b32, shift_right), BY(v_ashrrev_i32, shift_signed),
    BY(v_lshlrev_b16, shift_left_16), BY(v_lshrrev_b16, shift_right_16), BY(v_lshlrev_b64, shift_left_wide),
    BY(v_lshrrev_b64, shift_right_wide), BY(v_ashrrev_i64, shift_signed_wide), BY(v_lshl_add_u64, shift_add_wide),
    BY(v_lshl_add_u32, shift_add), BY(v_add_lshl_u32, add_shift), BY(v_lshl_or_b32, shift_or),
    BY(v_alignbit_b32, funnel), BY(v_bfe_u32, extract), BY(v_bfe_i32, extract_signed), BY(v_pack_b32_f16, pack),
    BY(v_perm_b32, pick_bytes), BY(v_bcnt_u32_b32, count), BY(v_mbcnt_lo_u32_b32, count_low),
    BY(v_mbcnt_hi_u32_b32, count_high),

    BY(v_add_u32, add), BY(v_add_i32, add), BY(v_add_u16, add), BY(v_add_i16, add), BY(v_add3_u32, add3),
    BY(v_sub_u32, subtract), BY(v_sub_i32, subtract), BY(v_sub_u16, subtract), BY(v_sub_i16, subtract),
    BY(v_subrev_u32, subtract, .swaps = true), BY(v_subrev_u16, subtract, .swaps = true), BY(v_xad_u32, xor_add),
    BY(v_add_co_u32, add_out), BY(v_sub_co_u32, subtract_out), BY(v_subrev_co_u32, subtract_out, .swaps = true),
    BY(v_addc_co_u32, add_in_out), BY(v_subb_co_u32, subtract_in_out),
    BY(v_subbrev_co_u32, subtract_in_out, .swaps = true),

    BY(v_mul_lo_u32, multiply), BY(v_mul_lo_u16, multiply), BY(v_mul_hi_u32, multiply_high),
    BY(v_mul_hi_i32, multiply_high_signed), BY(v_mul_u32_u24, multiply_24), BY(v_mad_u32_u24, multiply_24),
    BY(v_mul_i32_i24, multiply_24_signed), BY(v_mad_i32_i24, multiply_24_signed), BY(v_mad_u64_u32, multiply_wide),
    BY(v_mad_i64_i32, multiply_wide_signed),

    BY(v_min_u32, least), BY(v_max_u32, most), BY(v_min_i32, least_signed), BY(v_max_i32, most_signed),
    BY(v_min_u16, least, .extends = true), BY(v_max_u16, most, .extends = true),
    BY(v_min_i16, least_signed, .extends = true), BY(v_max_i16, most_signed, .extends = true),

    BY(v_add_f32, add_floats), BY(v_sub_f32, subtract_floats), BY(v_subrev_f32, subtract_floats, .swaps = true),
    BY(v_mul_f32, multiply_floats), BY(v_fma_f32, fuse_floats), BY(v_fma_f16, fuse_halves), BY(v_rcp_f32, reciprocal),
    BY(v_min_f32, least_float), BY(v_max_f32, most_float), BY(v_cvt_f32_u32, float_of_word),
    BY(v_cvt_f32_i32, float_of_signed), BY(v_add_f64, add_doubles), BY(v_mul_f64, multiply_doubles),
    BY(v_fma_f64, fuse_doubles), BY(v_ldexp_f64, scale_double),

    BY(v_div_scale_f32, scale_terms), BY(v_div_fmas_f32, end_division), BY(v_div_fixup_f32, fix_quotient),
    BY(v_div_scale_f64, scale_wide_terms), BY(v_div_fmas_f64, end_wide_division),
    BY(v_div_fixup_f64, fix_wide_quotient),
};
/* clang-format on */

static const uint8_t formulas_without_carries[FORMULA_COUNT] = {
    [FORMULA_add_out] = FORMULA_add,
    [FORMULA_subtract_out] = FORMULA_subtract,
    [FORMULA_add_in_out] = FORMULA_add_in,
    [FORMULA_subtract_in_out] = FORMULA_subtract_in,
    [FORMULA_multiply_wide] = FORMULA_multiply_wide_only,
};

/* ---- Choosing the formula ---- */

/* A condition that includes "unordered", or two relations of integers, is the inverse of a simpler one. */
static struct recipe comparison(enum operand_type type, unsigned relations)
{
    static const uint8_t formulas[][RELATION_UNORDERED] = {
#define INTEGERS(less, equal) {0, FORMULA_##less, FORMULA_##equal, 0, FORMULA_##less}
#define REALS(kind)                                                                                                    \
    {0,                                                                                                                \
     FORMULA_less_##kind,                                                                                              \
     FORMULA_equal_##kind,                                                                                             \
     FORMULA_at_most_##kind,                                                                                           \
     FORMULA_less_##kind,                                                                                              \
     FORMULA_different_##kind,                                                                                         \
     FORMULA_at_most_##kind,                                                                                           \
     FORMULA_ordered_##kind}
        [TYPE_U16] = INTEGERS(less, equal),
        [TYPE_I16] = INTEGERS(less_signed, equal),
        [TYPE_U32] = INTEGERS(less, equal),
        [TYPE_I32] = INTEGERS(less_signed, equal),
        [TYPE_U64] = INTEGERS(less_wide, equal_wide),
        [TYPE_I64] = INTEGERS(less_signed_wide, equal_wide),
        [TYPE_F16] = REALS(floats),
        [TYPE_F32] = REALS(floats),
        [TYPE_F64] = REALS(doubles),
    };
    bool is_real = type == TYPE_F16 || type == TYPE_F32 || type == TYPE_F64;
    bool inverts = is_real ? relations & RELATION_UNORDERED : __builtin_popcount(relations) > 1;

    relations = (inverts ? ~relations : relations) % RELATION_UNORDERED;
    return (struct recipe){formulas[type][relations], .swaps = relations & RELATION_GREATER, .extends = true,
                           .parameter = inverts};
}

static struct recipe choose_recipe(const struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;
    const struct operand *first = &instruction->sources[0];
    enum kernel_number kernel = instruction->opcode->kernel_number;
    struct recipe recipe = recipes[kernel];
    bool is_full_mask = first->file == FILE_CONSTANT && (uint32_t)first->constant == UINT32_MAX && !first->modifiers &&
                        first->select == SELECT_DWORD;

    if (kernel >= KERNEL_compare_f16 && kernel <= KERNEL_compare_u64)
        return comparison(first->type, instruction->parameter);
    if (is_full_mask && (recipe.formula == FORMULA_count_low || recipe.formula == FORMULA_count_high))
        recipe.formula = recipe.formula == FORMULA_count_low ? FORMULA_count_all_low : FORMULA_count_all_high;
    recipe.parameter = (translation->mode & MODE_IEEE) != 0;
    return recipe;
}

/* ---- Operations ---- */

static struct operand vector_register(unsigned index)
{
    return register_operand(FILE_VECTOR, index, 1);
}

static struct operand constant(uint64_t value)
{
    return (struct operand){.file = FILE_CONSTANT, .constant = value};
}

static micro_handler *handler_of(const struct translation *translation, enum formula formula)
{
    return PER_BACKEND(isa_formulas)[formula].run[translation->is_wave64];
}

static struct micro_op *add_formula(struct translation *translation, enum formula formula, unsigned result,
                                    const struct operand sources[3])
{
    struct micro_op *op = add_op(translation, handler_of(translation, formula));

    op->result = offset_of_register(result);
    for (unsigned i = 0; i < 3; i++)
        set_source(op, i, &sources[i]);
    return op;
}

/* Applies a formula to a value and two constants, and returns the register that then has the value. */
static struct operand apply(struct translation *translation, enum formula formula, unsigned result,
                            struct operand value, uint32_t b, uint32_t c)
{
    add_formula(translation, formula, result, (struct operand[]){value, constant(b), constant(c)});
    return vector_register(result);
}

static struct operand take_part(struct translation *translation, unsigned result, struct operand value,
                                enum select select, bool has_sign)
{
    unsigned shift = select_shift(select);
    unsigned width = select_width(select);

    if (has_sign)
        return apply(translation, FORMULA_take_signed_part, result, value, 32 - shift - width, 32 - width);
    return apply(translation, FORMULA_take_part, result, value, shift, low_mask(width));
}

/* Returns where the source is once its selection, its signs and the mode have been applied. */
static struct operand prepare(struct translation *translation, const struct operand *source, struct operand value,
                              unsigned spare, bool extends)
{
    bool is_half = source->type == TYPE_F16;
    bool is_short = type_is_16_bit(source->type);
    bool has_signs = source->modifiers & (MODIFIER_NEGATE | MODIFIER_ABSOLUTE);
    uint32_t sign = is_short && !is_half ? HALF_SIGN : SIGN_BIT;

    if (source->file == FILE_NONE)
        return value;
    if (source->select < (is_short ? SELECT_WORD_0 : SELECT_DWORD) || (source->select == SELECT_WORD_1 && !is_half))
        value = take_part(translation, spare, value, source->select, source->modifiers & MODIFIER_SIGN_EXTEND);
    if (is_half)
        value = apply(translation, FORMULA_widen, spare, value, source->select == SELECT_WORD_1 ? 16 : 0, 0);
    if (has_signs)
        value = apply(translation, source->words == 2 ? FORMULA_change_wide_signs : FORMULA_change_signs, spare, value,
                      source->modifiers & MODIFIER_ABSOLUTE ? ~sign : UINT32_MAX,
                      source->modifiers & MODIFIER_NEGATE ? sign : 0);
    if (source->type == TYPE_F32 && !(translation->mode & MODE_DENORMAL_IN_F32))
        value = apply(translation, FORMULA_flush, spare, value, 0, 0);
    if (!extends || !is_short || is_half)
        return value;
    if (value.file == FILE_CONSTANT)
        return constant(source->type == TYPE_I16 ? (uint32_t)(int16_t)value.constant : (uint16_t)value.constant);
    return take_part(translation, spare, value, SELECT_WORD_0, source->type == TYPE_I16);
}

static bool needs_finishing(const struct translation *translation, const struct operand *result)
{
    return result->file == FILE_VECTOR && (type_is_16_bit(result->type) || result->select < SELECT_DWORD ||
                                           (result->type == TYPE_F32 && !(translation->mode & MODE_DENORMAL_OUT_F32)));
}

static void finish(struct translation *translation, const struct operand *result, struct operand value)
{
    bool is_part = result->select < SELECT_DWORD;
    unsigned next = is_part ? RESULT_REGISTER : result->index;

    if (result->type == TYPE_F16)
        value = apply(translation, FORMULA_narrow, next, value, 0, 0);
    else if (result->type == TYPE_F32 && !(translation->mode & MODE_DENORMAL_OUT_F32))
        value = apply(translation, FORMULA_flush, next, value, 0, 0);
    else if (!is_part)
        take_part(translation, next, value, SELECT_WORD_0, false);
    if (!is_part)
        return;

    unsigned shift = select_shift(result->select);
    uint32_t written = low_mask(select_width(result->select)) << shift;
    if (result->modifiers & MODIFIER_SIGN_EXTEND) {
        value =
            take_part(translation, next, value, result->select < SELECT_WORD_0 ? SELECT_BYTE_0 : SELECT_WORD_0, true);
        written = UINT32_MAX;
    }
    apply(translation, result->modifiers & MODIFIER_PRESERVE ? FORMULA_insert_part : FORMULA_pad_part, result->index,
          value, shift, written);
}

static void add_meaning(struct translation *translation, struct recipe recipe, unsigned result,
                        struct operand values[3])
{
    struct operand first = values[0];
    uint32_t count = first.constant & 63;

    if (recipe.formula == FORMULA_shift_left_wide && first.file == FILE_CONSTANT && count > 0 && count < 32) {
        apply(translation, FORMULA_shift_left_little, result, values[1], count, 32 - count);
        return;
    }
    if (recipe.swaps) {
        values[0] = values[1];
        values[1] = first;
    }
    struct micro_op *op = add_formula(translation, recipe.formula, result, values);
    op->mask_result = translation->instruction->mask_result.index;
    op->parameter = recipe.parameter;
    if (formulas_without_carries[recipe.formula] &&
        (op->mask_result == SGPR_VCC || op->mask_result + 1 < SGPR_FLAT_SCRATCH)) {
        translation->carrier = op;
        translation->without_carries = handler_of(translation, formulas_without_carries[recipe.formula]);
    } else if (formulas_without_carries[recipe.formula] && op->mask_result == SGPR_DISCARD) {
        op->run = handler_of(translation, formulas_without_carries[recipe.formula]);
    }
}

/* With DPP, the first source has been permuted into its temporary register. */
static void add_operation(struct translation *translation, struct recipe recipe, const struct operand *result,
                          const struct operand sources[3])
{
    const struct micro_op *start = translation->next;
    bool has_dpp = translation->instruction->dpp.kind != DPP_NONE;
    bool is_finished = !needs_finishing(translation, result);
    struct operand values[3];

    for (unsigned i = 0; i < 3; i++) {
        struct operand value = has_dpp && i == 0 ? vector_register(SOURCE_REGISTER(0)) : sources[i];
        values[i] = prepare(translation, &sources[i], value, SOURCE_REGISTER(i), recipe.extends);
    }
    if (recipe.formula == FORMULA_move && !is_finished) {
        finish(translation, result, values[0]);
    } else if (recipe.formula == FORMULA_move && translation->next > start) {
        translation->next[-1].result = offset_of_register(result->index);
    } else {
        add_meaning(translation, recipe, is_finished ? result->index : RESULT_REGISTER, values);
        if (!is_finished)
            finish(translation, result, vector_register(RESULT_REGISTER));
    }
}

/* Two floats in a pair of registers. The second operation may read the register that the first writes. */
static void add_packed(struct translation *translation, struct recipe recipe)
{
    const struct instruction *instruction = translation->instruction;
    struct operand sources[2][3] = {0};
    struct operand result = instruction->result;
    bool holds_first = false;

    for (unsigned i = 0; i < instruction->source_count; i++) {
        sources[0][i] = half_of(&instruction->sources[i], false);
        sources[1][i] = half_of(&instruction->sources[i], true);
        holds_first |= sources[1][i].file == FILE_VECTOR && sources[1][i].index == result.index;
    }
    if (instruction->opcode->form == FORM_PACKED_MOVE) {
        sources[1][0] = sources[1][1];
        sources[0][1] = sources[1][1] = (struct operand){0};
    }
    result.index = holds_first ? HELD_REGISTER : instruction->result.index;
    add_operation(translation, recipe, &result, sources[0]);
    result.index = instruction->result.index + 1;
    add_operation(translation, recipe, &result, sources[1]);
    if (holds_first)
        apply(translation, FORMULA_move, instruction->result.index, vector_register(HELD_REGISTER), 0, 0);
}

/* ---- Whole instructions ---- */

static const struct micro_op *set_exec(struct wave *wave, const struct micro_op *op, uint8_t *registers,
                                       unsigned lane_count, unsigned source)
{
    set_lanes(wave, SGPR_EXEC, lanes_of(wave, op->sources[source], lane_count), lane_count);
    return go_to(wave, op + 1, registers);
}

FOR_BOTH_WAVE_SIZES(set_exec, set_exec, 0)

static void add_set_exec(struct translation *translation, unsigned from)
{
    add_op(translation, FOR_THIS_WAVE_SIZE(translation, set_exec))->sources[0] = from;
}

static bool is_packed(const struct instruction *instruction)
{
    return instruction->opcode->form == FORM_PACKED || instruction->opcode->form == FORM_PACKED_MOVE;
}

static bool touches_exec(const struct operand *operand)
{
    return operand->file == FILE_SCALAR && operand->index + 1 >= SGPR_EXEC && operand->index <= SGPR_EXEC + 1;
}

/* The operations for DPP change EXEC for a while. */
static bool suits_dpp(const struct instruction *instruction)
{
    return instruction->dpp.kind == DPP_16 && instruction->sources[0].words == 1 &&
           instruction->opcode->form != FORM_COMPARE_EXEC && !touches_exec(&instruction->mask_result) &&
           !touches_exec(&instruction->sources[1]) && !touches_exec(&instruction->sources[2]);
}

static bool can_translate(const struct translation *translation, struct recipe recipe)
{
    const uint32_t flushing = MODE_DENORMAL_IN_F32 | MODE_DENORMAL_OUT_F32;
    const struct instruction *instruction = translation->instruction;
    bool has_dpp = instruction->dpp.kind != DPP_NONE;
    bool fits = recipe.formula != FORMULA_NONE && !instruction->clamp && !instruction->output_scale &&
                !((translation->mode ^ MODE_USUAL) & instruction->mode_bits & ~flushing) &&
                !(instruction->result.type == TYPE_F16 && (translation->mode & MODE_F16_SATURATES)) &&
                instruction->result.file != FILE_SCALAR && instruction->encoding > ENCODING_SOPP &&
                (!has_dpp || suits_dpp(instruction)) && (!is_packed(instruction) || instruction->result.words == 2);

    for (unsigned i = 0; i < instruction->source_count; i++) {
        const struct operand *source = &instruction->sources[i];
        fits &= source->file != FILE_IS_ZERO && (source->type != TYPE_MASK || !source->modifiers);
    }
    /* The general handler does all of the instruction, so nothing may come after a formula that declines. */
    return fits && !(PER_BACKEND(isa_formulas)[recipe.formula].may_decline &&
                     (has_dpp || needs_finishing(translation, &instruction->result)));
}

static bool is_plain_move(const struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;
    return instruction->opcode->kernel_number == KERNEL_v_mov_b32 && !instruction->sources[0].modifiers &&
           instruction->sources[0].select == SELECT_DWORD && !needs_finishing(translation, &instruction->result);
}

/* Any operand counts as at least a pair, as a lane mask may be one. */
static bool may_read(const struct operand *operand, unsigned mask)
{
    unsigned words = operand->words > 2 ? operand->words : 2;
    return (operand->file == FILE_SCALAR || operand->file == FILE_IS_ZERO) && operand->index < mask + 2 &&
           operand->index + words > mask;
}

void PER_BACKEND(isa_drop_unread_carries)(struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;
    struct micro_op *carrier = translation->carrier;
    if (!carrier)
        return;

    /* Of other instructions, the operands may not tell all that they read. */
    bool is_known = (instruction->kernel && !instruction->partner) || instruction->opcode->micro ||
                    instruction->encoding == ENCODING_GLOBAL || instruction->encoding == ENCODING_DS ||
                    instruction->encoding == ENCODING_SOPP;
    bool is_read = !is_known || may_read(&instruction->result, carrier->mask_result);
    for (size_t i = 0; i < ISA_COUNT(instruction->sources); i++)
        is_read |= may_read(&instruction->sources[i], carrier->mask_result);

    bool is_overwritten =
        instruction->mask_result.file == FILE_SCALAR && instruction->mask_result.index == carrier->mask_result;
    if (is_overwritten && !is_read)
        carrier->run = translation->without_carries;
    if (is_overwritten || is_read)
        translation->carrier = NULL;
}

void PER_BACKEND(isa_translate_vector)(struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;
    struct recipe recipe = choose_recipe(translation);

    if (!can_translate(translation, recipe)) {
        add_op(translation, PER_BACKEND(isa_call_general));
    } else if (is_packed(instruction)) {
        add_packed(translation, recipe);
    } else if (instruction->dpp.kind == DPP_NONE) {
        add_operation(translation, recipe, &instruction->result, instruction->sources);
        if (instruction->opcode->form == FORM_COMPARE_EXEC && instruction->mask_result.index != SGPR_EXEC)
            add_set_exec(translation, instruction->mask_result.index);
    } else if (is_plain_move(translation)) {
        PER_BACKEND(isa_translate_dpp)(translation, instruction->result.index, true);
    } else {
        PER_BACKEND(isa_translate_dpp)(translation, SOURCE_REGISTER(0), false);
        add_operation(translation, recipe, &instruction->result, instruction->sources);
        add_set_exec(translation, SGPR_SAVED_EXEC);
    }
}
