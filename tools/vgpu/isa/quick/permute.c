/* Quick forms of the instructions in which each lane reads another lane: DPP, ds_bpermute and ds_swizzle. */
#include "../cross_lane.h"
#include "../memory/memory.h"
#include "quick.h"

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

/* A lane gets 0 if its source is negative, or is not `readable`. Returns the other lanes. */
ISA_INLINE uint64_t pull_among(uint32_t *to, const uint32_t *from, const uint32_t *sources, uint64_t readable,
                               unsigned lane_count)
{
    uint64_t valid = 0;

    for_each_chunk(lane_count) {
        chunk source = READ_CHUNK(sources + first);
        chunk is_high = (chunk)((source & 32) != 0);
        chunk word = (is_high & (uint32_t)(readable >> 32)) | (~is_high & (uint32_t)readable);
        uint32_t bits = bits_of_chunk(word << (~source & 31) & ~source);

        CHUNK_AT(to + first) = chunk_select(bits, pull_chunk(from, source, lane_count), (chunk){0});
        valid |= (uint64_t)bits << first;
    }
    return valid;
}

/* `to` and `from` must differ. */
static uint64_t pull(const struct wave *wave, uint32_t *to, const uint32_t *from, const uint32_t *sources,
                     bool reads_inactive)
{
    uint64_t readable = reads_inactive ? wave->all_lanes : active_lanes(wave);

    if (wave->lane_count == LANES)
        return pull_among(to, from, sources, readable, LANES);
    return pull_among(to, from, sources, readable, 32);
}

uint64_t PER_BACKEND(isa_quick_dpp)(const struct wave *wave, const struct dpp *dpp, const uint32_t *from, uint32_t *to)
{
    const int8_t *pattern = isa_dpp_sources[dpp->control];
    plane sources PLANE_ALIGNED;

    for_each_lane(2)
        sources[lane] = (uint32_t)pattern[lane];
    uint64_t valid = pull(wave, to, from, sources, dpp->fetch_inactive);
    return (dpp->zero_invalid ? UINT64_MAX : valid) & dpp_enabled_lanes(dpp) & active_lanes(wave);
}

/* For when every lane is active and every source exists. `to` and `from` may be the same. */
ISA_INLINE void pull_for_all(uint32_t *to, const uint32_t *from, const uint32_t *sources, unsigned lane_count)
{
    chunk values[LANES / CHUNK_LANES];

    for_each_chunk(lane_count)
        values[first / CHUNK_LANES] = pull_chunk(from, READ_CHUNK(sources + first), lane_count);
    for_each_chunk(lane_count)
        CHUNK_AT(to + first) = values[first / CHUNK_LANES];
}

ISA_INLINE void pull_into_result(struct wave *wave, const struct instruction *instruction, enum memory_operand data,
                                 const uint32_t *sources, bool reads_inactive)
{
    const uint32_t *from = wave->vgprs[instruction->sources[data].index];
    uint32_t *result = wave->vgprs[instruction->result.index];
    plane values PLANE_ALIGNED;

    if (active_lanes(wave) == UINT64_MAX) {
        pull_for_all(result, from, sources, LANES);
        return;
    }
    if (active_lanes(wave) == wave->all_lanes) {
        pull_for_all(result, from, sources, 32);
        return;
    }
    pull(wave, values, from, sources, reads_inactive);
    merge_lanes(result, values, active_lanes(wave), wave->lane_count / 32);
}

static void run_pull_permute(struct wave *wave, const struct instruction *instruction)
{
    const uint32_t *addresses = wave->vgprs[instruction->sources[MEMORY_ADDRESS].index];
    uint32_t reach = wave->target->permutes_whole_wave ? wave->lane_count - 1 : 31;
    uint32_t offset = instruction->immediate;
    plane sources PLANE_ALIGNED;

    for_each_lane(2)
        sources[lane] = ((uint32_t)lane & ~reach) | ((addresses[lane] + offset) / 4 & reach);
    pull_into_result(wave, instruction, MEMORY_DATA, sources, instruction->opcode->parameter);
}

static void run_swizzle(struct wave *wave, const struct instruction *instruction)
{
    uint32_t pattern = instruction->immediate;
    plane sources PLANE_ALIGNED;

    if (pattern < 0x8000) {
        for_each_lane(2)
            sources[lane] = swizzle_source(pattern & 0x7fff, lane);
    } else {
        for_each_lane(2)
            sources[lane] = lane_in_quad(pattern, lane);
    }
    pull_into_result(wave, instruction, MEMORY_ADDRESS, sources, false);
}

instruction_handler *PER_BACKEND(isa_quick_permutation)(const struct instruction *instruction)
{
    if (instruction->run == isa_run_pull_permute)
        return run_pull_permute;
    return instruction->run == isa_run_swizzle && instruction->immediate < 0xc000 ? run_swizzle : NULL;
}
