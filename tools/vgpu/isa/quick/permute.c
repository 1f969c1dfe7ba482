/* Quick forms of the instructions in which each lane reads another lane: DPP, ds_bpermute and ds_swizzle. */
#include "../cross_lane.h"
#include "../memory/memory.h"
#include "translation.h"

/* Lane N of the result is `from[sources[N]]`. Only the low bits of a source count, as many as `lane_count` needs. */
ISA_INLINE chunk pull_chunk(const uint32_t *from, chunk sources, unsigned lane_count)
{
#if defined(__AVX512F__)
    __m512i low = _mm512_permutex2var_epi32(_mm512_loadu_si512(from), (__m512i)sources, _mm512_loadu_si512(from + 16));
    if (lane_count == 32)
        return (chunk)low;
    __m512i high =
        _mm512_permutex2var_epi32(_mm512_loadu_si512(from + 32), (__m512i)sources, _mm512_loadu_si512(from + 48));
    return chunk_select(bits_of_chunk(sources << 26), (chunk)high, (chunk)low);
#else
    /* Each of the wave's chunks offers its lanes, and the source's higher bits choose between them in rounds. */
    __m256 offers[LANES / CHUNK_LANES];
    for_each_chunk(lane_count)
        offers[first / CHUNK_LANES] = _mm256_permutevar8x32_ps((__m256)READ_CHUNK(from + first), (__m256i)sources);
    for (size_t count = lane_count / CHUNK_LANES / 2, shift = 28; count > 0; count /= 2, shift--) {
        for (size_t i = 0; i < count; i++)
            offers[i] = _mm256_blendv_ps(offers[2 * i], offers[2 * i + 1], (__m256)(sources << shift));
    }
    return (chunk)offers[0];
#endif
}

/* The lanes whose source is not negative, and is `readable`. */
ISA_INLINE uint64_t with_readable_source(const uint32_t *sources, uint64_t readable, unsigned lane_count)
{
    uint64_t valid = 0;

    for_each_chunk(lane_count) {
        chunk source = READ_CHUNK(sources + first);
        chunk is_high = (chunk)((source & 32) != 0);
        chunk word = (is_high & (uint32_t)(readable >> 32)) | (~is_high & (uint32_t)readable);
        valid |= (uint64_t)bits_of_chunk(word << (~source & 31) & ~source) << first;
    }
    return valid;
}

/* For when every lane is readable. A lane gets 0 unless it is `valid`. `to` and `from` may be the same. */
ISA_INLINE void pull_for_all(uint32_t *to, const uint32_t *from, const uint32_t *sources, uint64_t valid,
                             uint64_t written, unsigned lane_count)
{
    chunk values[LANES / CHUNK_LANES];

    for_each_chunk(lane_count) {
        chunk value = pull_chunk(from, READ_CHUNK(sources + first), lane_count);
        if (valid != UINT64_MAX)
            value = chunk_select((uint32_t)(valid >> first), value, (chunk){0});
        if (written != UINT64_MAX)
            value = chunk_select((uint32_t)(written >> first), value, READ_CHUNK(to + first));
        values[first / CHUNK_LANES] = value;
    }
    for_each_chunk(lane_count)
        CHUNK_AT(to + first) = values[first / CHUNK_LANES];
}

/* ---- DPP. The constants are the lanes whose source exists, those that may write, and the control. ---- */

ISA_INLINE const struct micro_op *run_dpp(struct wave *wave, const struct micro_op *op, uint8_t *registers,
                                          unsigned lane_count, bool is_whole_instruction)
{
    const struct dpp *dpp = &op->instruction->dpp;
    const int8_t *pattern = isa_dpp_sources[op->constants[2]];
    const uint32_t *from = register_at(registers, op->sources[0]);
    uint32_t *result = register_at(registers, op->result);
    uint32_t *sources = register_at(registers, offset_of_register(LAST_TEMPORARY_VGPR));
    uint64_t lanes = lanes_of(wave, SGPR_EXEC, lane_count);
    uint64_t valid = op->constants[0];

    for_each_lane(lane_count / 32)
        sources[lane] = (uint32_t)pattern[lane];
    if (lanes != low_mask(lane_count) && !dpp->fetch_inactive)
        valid = with_readable_source(sources, lanes, lane_count);

    uint64_t written = (op->parameter ? UINT64_MAX : valid) & op->constants[1] & lanes;
    pull_for_all(result, from, sources, valid, is_whole_instruction ? written : UINT64_MAX, lane_count);
    if (!is_whole_instruction) {
        set_lanes(wave, SGPR_SAVED_EXEC, lanes, lane_count);
        set_lanes(wave, SGPR_EXEC, written, lane_count);
    }
    return go_to(wave, op + 1, registers);
}

FOR_BOTH_WAVE_SIZES(move_by_dpp, run_dpp, true)
FOR_BOTH_WAVE_SIZES(start_dpp, run_dpp, false)

void PER_BACKEND(isa_translate_dpp)(struct translation *translation, unsigned result, bool is_whole_instruction)
{
    const struct dpp *dpp = &translation->instruction->dpp;
    int lane_count = translation->is_wave64 ? LANES : 32;
    struct micro_op *op = add_op(translation, is_whole_instruction ? FOR_THIS_WAVE_SIZE(translation, move_by_dpp)
                                                                   : FOR_THIS_WAVE_SIZE(translation, start_dpp));

    for (int lane = 0; lane < lane_count; lane++) {
        int8_t source = isa_dpp_sources[dpp->control][lane];
        op->constants[0] |= (uint64_t)(source >= 0 && source < lane_count) << lane;
    }
    op->constants[1] = dpp_enabled_lanes(dpp);
    op->constants[2] = dpp->control;
    op->parameter = dpp->zero_invalid;
    op->sources[0] = offset_of_register(translation->instruction->sources[0].index);
    op->result = offset_of_register(result);
}

/* ---- The LDS unit's permutations ---- */

ISA_INLINE void permute(struct wave *wave, const struct instruction *instruction, unsigned lane_count, bool is_swizzle)
{
    const uint32_t *words = wave->vgprs[instruction->sources[MEMORY_ADDRESS].index];
    uint32_t *sources = wave->vgprs[LAST_TEMPORARY_VGPR];
    uint32_t *result = wave->vgprs[instruction->result.index];
    uint32_t reach = wave->target->permutes_whole_wave ? lane_count - 1 : 31;
    uint32_t immediate = instruction->immediate;
    uint64_t lanes = lanes_of(wave, SGPR_EXEC, lane_count);

    if (!is_swizzle) {
        for_each_chunk(lane_count)
            CHUNK_AT(sources + first) = ((chunk_lane_numbers() + (uint32_t)first) & ~reach) |
                                        ((READ_CHUNK(words + first) + immediate) >> 2 & reach);
        words = wave->vgprs[instruction->sources[MEMORY_DATA].index];
    } else if (immediate < 0x8000) {
        for_each_lane(lane_count / 32)
            sources[lane] = swizzle_source(immediate & 0x7fff, lane);
    } else {
        for_each_lane(lane_count / 32)
            sources[lane] = lane_in_quad(immediate, lane);
    }
    if (lanes == low_mask(lane_count)) {
        pull_for_all(result, words, sources, UINT64_MAX, UINT64_MAX, lane_count);
        return;
    }
    bool reads_inactive = !is_swizzle && instruction->parameter;
    pull_for_all(result, words, sources, reads_inactive ? UINT64_MAX : with_readable_source(sources, lanes, lane_count),
                 lanes, lane_count);
}

ISA_INLINE const struct micro_op *run_permutation(struct wave *wave, const struct micro_op *op, uint8_t *registers,
                                                  unsigned lane_count, bool is_swizzle)
{
    permute(wave, op->instruction, lane_count, is_swizzle);
    return go_to(wave, op + 1, registers);
}

FOR_BOTH_WAVE_SIZES(pull, run_permutation, false)
FOR_BOTH_WAVE_SIZES(swizzle, run_permutation, true)

static void run_quickly(struct wave *wave, const struct instruction *instruction)
{
    bool is_swizzle = instruction->opcode->run == isa_run_swizzle;

    if (wave->lane_count == LANES)
        permute(wave, instruction, LANES, is_swizzle);
    else
        permute(wave, instruction, 32, is_swizzle);
    _mm256_zeroupper();
}

instruction_handler *PER_BACKEND(isa_quick_permutation)(const struct instruction *instruction)
{
    bool is_simple_swizzle = instruction->run == isa_run_swizzle && instruction->immediate < 0xc000;
    return is_simple_swizzle || instruction->run == isa_run_pull_permute ? run_quickly : NULL;
}

bool PER_BACKEND(isa_translate_permutation)(struct translation *translation)
{
    if (translation->instruction->run != run_quickly)
        return false;
    add_op(translation, translation->instruction->opcode->run == isa_run_swizzle
                            ? FOR_THIS_WAVE_SIZE(translation, swizzle)
                            : FOR_THIS_WAVE_SIZE(translation, pull));
    return true;
}
