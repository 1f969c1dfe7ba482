/* Says where a wave is, and what it waits for. */
#include "../watch/watch.h"
#include "records.h"

uint32_t isa_group_wave_count(const struct isa_group *group)
{
    return group->wave_count;
}

static void describe(const struct wave *wave, enum isa_wait wait, uint64_t lanes, struct isa_wave_state *state)
{
    const uint32_t *size = wave->group->size;
    uint32_t first = wave->number * wave->lane_count;
    uint32_t threads_left = (size[0] * size[1] * size[2]) - first;
    uint32_t threads = threads_left < wave->lane_count ? threads_left : wave->lane_count;

    lanes &= low_mask(threads);
    uint32_t thread = first + (lanes ? __builtin_ctzll(lanes) : 0);
    *state = (struct isa_wave_state){
        .wait = wait,
        .pc = wave->instruction ? wave->instruction->pc : wave->group->dispatch->entry,
        .thread = {thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]},
        .active_threads = __builtin_popcountll(lanes),
        .threads = threads,
    };
    memcpy(state->block, wave->group->id, sizeof(state->block));
    for (size_t i = 0; wave->watch && i < wave->watch->location.caller_count && i < ISA_KEPT_CALLERS; i++)
        state->callers[state->caller_count++] = wave->watch->location.callers[i];
}

void isa_keep_telling(struct wave *wave, unsigned rank, enum isa_wait wait, uint64_t lanes, uint64_t address)
{
    struct attempt *attempt = wave->attempt;

    /* Of equals, the lowest address wins, so that waves in one loop agree wherever their anchors are. */
    if (rank < attempt->rank || (rank == attempt->rank && wave->instruction->pc >= attempt->telling.pc))
        return;
    attempt->rank = rank;
    describe(wave, wait, lanes, &attempt->telling);
    attempt->telling.address = address;
}

void isa_describe_wave(const struct isa_proof *proof, const struct isa_group *group, uint32_t number,
                       struct isa_wave_state *state)
{
    const struct wave *wave = &group->waves[number];
    const struct attempt *attempt = proved_attempt(proof, wave);

    if (attempt) {
        *state = attempt->telling;
    } else if (wave->event == WAVE_AT_BARRIER) {
        describe(wave, ISA_WAIT_BARRIER, active_lanes(wave), state);
        /* The wave is past the instruction, which is one word long on every target. */
        state->pc -= sizeof(uint32_t);
    } else {
        describe(wave, wave->event == WAVE_ENDED ? ISA_WAIT_ENDED : ISA_WAIT_NONE, active_lanes(wave), state);
    }
}
