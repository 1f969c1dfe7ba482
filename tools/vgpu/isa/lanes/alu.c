/* Runs a vector ALU instruction: prepares its sources, calls its row's kernel, and finishes and stores the result. */
#include "../cross_lane.h"
#include "../quick/quick.h"
#include "halves.h"

#include <fenv.h>

struct workspace {
    plane sources[4][2];
    plane result[2];
    plane flags;
} PLANE_ALIGNED;

/* ---- Sources ---- */

ISA_INLINE const uint32_t *fetch(const struct wave *wave, const struct operand *source, plane *spare)
{
    return fetch_as(wave, source, source->type == TYPE_MASK, source->words == 2, spare, wave->lane_count / 32);
}

ISA_INLINE void extract_part(uint32_t *to, const uint32_t *from, const struct operand *source, unsigned halves)
{
    unsigned shift = select_shift(source->select);
    uint32_t mask = low_mask(select_width(source->select));
    uint32_t sign = source->modifiers & MODIFIER_SIGN_EXTEND ? mask ^ mask >> 1 : 0;

    for_each_lane(halves)
        to[lane] = ((from[lane] >> shift & mask) ^ sign) - sign;
}

ISA_INLINE void change_signs(uint32_t *to, const uint32_t *from, const struct operand *source, unsigned halves)
{
    uint32_t sign = type_is_16_bit(source->type) ? HALF_SIGN : SIGN_BIT;
    uint32_t kept = source->modifiers & MODIFIER_ABSOLUTE ? ~sign : UINT32_MAX;
    uint32_t flipped = source->modifiers & MODIFIER_NEGATE ? sign : 0;

    if (source->words == 2) {
        memmove(to, from, sizeof(plane));
        to += LANES;
        from += LANES;
    }
    for_each_lane(halves)
        to[lane] = (from[lane] & kept) ^ flipped;
}

/* `allowed` is the mode's bit for f32. The one for f64 and f16 lies two places above it. */
ISA_INLINE bool flushes_denormals(uint32_t mode, enum operand_type type, uint32_t allowed)
{
    if (type == TYPE_F32)
        return !(mode & allowed);
    return (type == TYPE_F64 || type == TYPE_F16) && !(mode & allowed << 2);
}

static void flush_denormals(uint32_t *to, const uint32_t *from, enum operand_type type, unsigned halves)
{
    if (type == TYPE_F64) {
        for_each_lane(halves) {
            uint32_t kept = from[LANES + lane] & 0x7ff00000 ? UINT32_MAX : 0;
            to[lane] = from[lane] & kept;
            to[LANES + lane] = from[LANES + lane] & (kept | SIGN_BIT);
        }
    } else {
        for_each_lane(halves)
            to[lane] = type == TYPE_F32 ? flush_float_bits(from[lane]) : flush_half(from[lane]);
    }
}

/* Here and below, `is_usual` says that has_usual_mode() holds, which leaves out most of the work. */
ISA_INLINE const uint32_t *apply_modifiers(const struct wave *wave, const struct operand *source,
                                           const uint32_t *values, uint32_t *spare, bool is_usual)
{
    unsigned halves = wave->lane_count / 32;

    if (type_is_pair(source->type)) {
        if (source->select_high) {
            arrange_pair(spare, values, source, halves);
            return spare;
        }
    } else if (source->select < SELECT_DWORD && !(source->select == SELECT_WORD_0 && type_is_16_bit(source->type))) {
        extract_part(spare, values, source, halves);
        values = spare;
    }
    if (source->modifiers & (MODIFIER_NEGATE | MODIFIER_ABSOLUTE)) {
        change_signs(spare, values, source, halves);
        values = spare;
    }
    if (!is_usual && flushes_denormals(wave->mode, source->type, MODE_DENORMAL_IN_F32)) {
        flush_denormals(spare, values, source->type, halves);
        values = spare;
    }
    if (source->type == TYPE_F16) {
        widen_halves(spare, values, halves);
        values = spare;
    }
    return values;
}

/* ---- Results ---- */

static enum rounding rounding_of(uint32_t mode, enum operand_type type)
{
    if (type == TYPE_F32)
        return field(mode, 1, 0);
    return type == TYPE_F64 || type == TYPE_F16 ? field(mode, 3, 2) : ROUND_NEAREST;
}

static void call_kernel(const struct instruction *instruction, const struct lane_operands *operands)
{
    static const int directions[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    enum rounding rounding = rounding_of(operands->mode, instruction->result.type);

    if (rounding != ROUND_NEAREST)
        fesetround(directions[rounding]);
    instruction->kernel(operands);
    if (rounding != ROUND_NEAREST)
        fesetround(FE_TONEAREST);
}

static void scale_and_clamp(const struct instruction *instruction, uint32_t mode, uint32_t *values, unsigned halves)
{
    static const double scales[] = {1, 2, 4, 0.5};
    enum operand_type type = instruction->result.type;
    /* The chip ignores the scale in IEEE mode, and where it keeps denormal results. */
    bool scales_output = !(mode & MODE_IEEE) && flushes_denormals(mode, type, MODE_DENORMAL_OUT_F32);
    double scale = scales[scales_output ? instruction->output_scale : 0];

    for (size_t lane = 0; lane < (size_t)halves * 32; lane++) {
        double value =
            type == TYPE_F64 ? as_double(join_words(values[lane], values[LANES + lane])) : as_float(values[lane]);
        value *= scale;
        if (instruction->clamp && (value <= 0 || (__builtin_isnan(value) && (mode & MODE_DX10_CLAMP))))
            value = 0;
        if (instruction->clamp && value > 1)
            value = 1;
        values[lane] = type == TYPE_F64 ? (uint32_t)double_bits(value) : float_bits((float)value);
        if (type == TYPE_F64)
            values[LANES + lane] = double_bits(value) >> 32;
    }
}

ISA_INLINE void narrow_to_halves(uint32_t mode, uint32_t *values, unsigned halves)
{
    if (!(mode & (MODE_ROUND_F64 | MODE_F16_SATURATES))) {
        narrow_floats(values, halves);
        return;
    }
    for (size_t lane = 0; lane < (size_t)halves * 32; lane++) {
        float value = as_float(values[lane]);
        uint32_t half = isa_round_to_half(value, rounding_of(mode, TYPE_F16));
        bool overflowed = (half & ~HALF_SIGN) == HALF_INFINITY && !__builtin_isinf(value);
        values[lane] = overflowed && (mode & MODE_F16_SATURATES) ? half - 1 : half;
    }
}

ISA_INLINE void compute(const struct instruction *instruction, const struct lane_operands *operands, bool is_usual)
{
    enum operand_type type = instruction->result.type;

    if (is_usual)
        instruction->kernel(operands);
    else
        call_kernel(instruction, operands);
    if (type != TYPE_F16 && type != TYPE_F32 && type != TYPE_F64)
        return;
    if (instruction->clamp || instruction->output_scale)
        scale_and_clamp(instruction, operands->mode, operands->result, operands->halves);
    if (type == TYPE_F16)
        narrow_to_halves(operands->mode, operands->result, operands->halves);
    if (!is_usual && flushes_denormals(operands->mode, type, MODE_DENORMAL_OUT_F32))
        flush_denormals(operands->result, operands->result, type, operands->halves);
}

ISA_INLINE void insert_part(uint32_t *values, const uint32_t *old, const struct operand *result, unsigned halves)
{
    unsigned shift = select_shift(result->select);
    uint32_t mask = low_mask(select_width(result->select));
    uint32_t sign = result->modifiers & MODIFIER_SIGN_EXTEND ? mask ^ mask >> 1 : 0;
    uint32_t kept = result->modifiers & MODIFIER_PRESERVE ? ~(mask << shift) : 0;

    for_each_lane(halves)
        values[lane] = (((values[lane] & mask) ^ sign) - sign) << shift | (old[lane] & kept);
}

/* ---- Handlers ---- */

ISA_INLINE struct lane_operands start_operands(const struct wave *wave, const struct instruction *instruction,
                                               struct workspace *space)
{
    return (struct lane_operands){
        .result = space->result[0],
        .flags = space->flags,
        .halves = wave->lane_count / 32,
        .parameter = instruction->parameter,
        .mode = wave->mode,
        .lanes = active_lanes(wave),
    };
}

ISA_INLINE void store_result(struct wave *wave, const struct operand *result, plane *values, uint64_t lanes)
{
    for (unsigned word = 0; word < result->words; word++)
        merge_lanes(wave->vgprs[result->index + word], values[word], lanes, wave->lane_count / 32);
}

ISA_INLINE void store_flags(struct wave *wave, const struct instruction *instruction, const uint32_t *flags,
                            uint64_t lanes)
{
    if (instruction->mask_result.file != FILE_NONE)
        store_mask(wave, instruction, gather_mask(flags, wave->lane_count / 32) & lanes);
}

/* gfx9 adds M0's low byte to the vector registers that its bits 12 to 15 choose. Past the file, v0 stands in. */
ISA_INLINE const struct operand *indexed(const struct wave *wave, const struct operand *operand, unsigned position,
                                         struct operand *moved)
{
    uint32_t m0 = wave->sgprs[SGPR_M0];

    if (!(wave->mode & MODE_INDEXING) || operand->file != FILE_VECTOR || !bit(m0, 12 + position))
        return operand;
    *moved = *operand;
    moved->index += field(m0, 7, 0);
    moved->index = moved->index < 2 * AGPR_BASE ? moved->index : 0;
    return moved;
}

ISA_INLINE void run_with_modifiers(struct wave *wave, const struct instruction *instruction, bool is_usual)
{
    struct workspace space;
    struct lane_operands operands = start_operands(wave, instruction, &space);
    struct operand moved;

    for (unsigned i = 0; i < instruction->source_count; i++) {
        const struct operand *source =
            is_usual ? &instruction->sources[i] : indexed(wave, &instruction->sources[i], i, &moved);
        const uint32_t *values = fetch(wave, source, space.sources[i]);
        if (i == 0 && instruction->dpp.kind != DPP_NONE) {
            operands.lanes = isa_permute_source(wave, &instruction->dpp, source->words, values, space.sources[0]);
            values = space.sources[0][0];
        }
        operands.sources[i] = apply_modifiers(wave, source, values, space.sources[i][0], is_usual);
    }
    compute(instruction, &operands, is_usual);

    const struct operand *result = is_usual ? &instruction->result : indexed(wave, &instruction->result, 3, &moved);
    if (result->select < SELECT_DWORD)
        insert_part(space.result[0], wave->vgprs[result->index], result, operands.halves);
    store_result(wave, result, space.result, operands.lanes);
    store_flags(wave, instruction, space.flags, operands.lanes);
}

void PER_BACKEND(isa_run_modified)(struct wave *wave, const struct instruction *instruction)
{
    if (has_usual_mode(wave, instruction))
        run_with_modifiers(wave, instruction, true);
    else
        run_with_modifiers(wave, instruction, false);
}

static void run_plain(struct wave *wave, const struct instruction *instruction)
{
    if (!has_usual_mode(wave, instruction)) {
        PER_BACKEND(isa_run_modified)(wave, instruction);
        return;
    }

    struct workspace space;
    struct lane_operands operands = start_operands(wave, instruction, &space);
    uint64_t lanes = active_lanes(wave);

    for (unsigned i = 0; i < instruction->source_count; i++)
        operands.sources[i] = fetch(wave, &instruction->sources[i], space.sources[i]);
    if (lanes == wave->all_lanes)
        operands.result = wave->vgprs[instruction->result.index];
    instruction->kernel(&operands);
    if (lanes != wave->all_lanes)
        store_result(wave, &instruction->result, space.result, lanes);
    store_flags(wave, instruction, space.flags, lanes);
}

/* Both operations read their sources before either writes. Their destinations always differ. */
static void run_dual(struct wave *wave, const struct instruction *instruction)
{
    const struct instruction *partner = instruction->partner;
    uint32_t *first_result = wave->vgprs[instruction->result.index];
    plane before;
    plane after;

    if (!reads_result(partner, instruction)) {
        instruction->run_first(wave, instruction);
        partner->run(wave, partner);
        return;
    }
    memcpy(before, first_result, sizeof(plane));
    instruction->run_first(wave, instruction);
    memcpy(after, first_result, sizeof(plane));
    memcpy(first_result, before, sizeof(plane));
    partner->run(wave, partner);
    memcpy(first_result, after, sizeof(plane));
}

/* A float operation on scalar registers is the vector one in lane 0, whatever EXEC is. A comparison sets SCC. */
static void run_on_scalars(struct wave *wave, const struct instruction *instruction)
{
    struct workspace space;
    struct lane_operands operands = start_operands(wave, instruction, &space);

    for (unsigned i = 0; i < instruction->source_count; i++) {
        const struct operand *source = &instruction->sources[i];
        operands.sources[i] =
            apply_modifiers(wave, source, fetch(wave, source, space.sources[i]), space.sources[i][0], false);
    }
    operands.lanes = 1;
    operands.halves = 1;
    compute(instruction, &operands, false);
    if (instruction->result.file == FILE_NONE)
        wave->sgprs[SGPR_SCC] = space.flags[0] & 1;
    else
        wave->sgprs[instruction->result.index] = space.result[0][0];
}

ISA_INLINE void run_both_halves(struct wave *wave, const struct instruction *instruction, bool is_usual)
{
    struct workspace space;
    struct lane_operands operands = start_operands(wave, instruction, &space);

    for (unsigned high = 0; high < 2; high++) {
        for (unsigned i = 0; i < instruction->source_count; i++) {
            struct operand source = half_of(&instruction->sources[i], high);
            operands.sources[i] =
                apply_modifiers(wave, &source, fetch(wave, &source, space.sources[i]), space.sources[i][0], is_usual);
        }
        operands.result = space.result[high];
        operands.parameter = high;
        compute(instruction, &operands, is_usual);
    }
    if (instruction->result.words == 1) {
        for_each_lane(operands.halves)
            space.result[0][lane] |= space.result[1][lane] << 16;
    }
    store_result(wave, &instruction->result, space.result, active_lanes(wave));
}

void PER_BACKEND(isa_run_packed)(struct wave *wave, const struct instruction *instruction)
{
    if (has_usual_mode(wave, instruction))
        run_both_halves(wave, instruction, true);
    else
        run_both_halves(wave, instruction, false);
}

#if HAS_QUICK_HANDLERS
static void choose_quick(struct instruction *instruction)
{
    instruction_handler *quick = NULL;

    if (instruction->run == PER_BACKEND(isa_run_packed)) {
        quick = PER_BACKEND(isa_quick_packed)(instruction);
    } else if (instruction->kernel) {
        PER_BACKEND(isa_choose_quick_kernel)(instruction);
    } else if (instruction->encoding >= ENCODING_DS || instruction->encoding == ENCODING_SMEM) {
        quick = PER_BACKEND(isa_quick_permutation)(instruction);
        quick = quick ? quick : PER_BACKEND(isa_quick_access)(instruction);
    }
    instruction->run = quick ? quick : instruction->run;
    if (instruction->kernel) {
        instruction->run_general = instruction->run;
        instruction->run = PER_BACKEND(isa_run_alone);
    }
}
#endif

const struct lane_backend PER_BACKEND(isa_backend) = {
    .vector_meanings = &PER_BACKEND(isa_vector_meanings),
    .matrix_meanings = &PER_BACKEND(isa_matrix_meanings),
    .product_meanings = &PER_BACKEND(isa_product_meanings),
    .run_plain = run_plain,
    .run_modified = PER_BACKEND(isa_run_modified),
    .run_packed = PER_BACKEND(isa_run_packed),
    .run_dual = run_dual,
    .run_on_scalars = run_on_scalars,
#if HAS_QUICK_HANDLERS
    .choose_quick_handler = choose_quick,
    .run_passages = PER_BACKEND(isa_run_passages),
#endif
};
