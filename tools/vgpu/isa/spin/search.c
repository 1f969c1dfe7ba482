/*
 * The search for each wave's circle. It saves the wave's state at an anchor, and compares at each return there. If no
 * return matches within a budget of instructions, it assumes that what differed at the closest one varies, and goes
 * round again. If that is refuted, it moves the anchor and doubles the budget.
 */
#include "../watch/step.h"
#include "../watch/watch.h"
#include "records.h"
#include "step.h"

#include <stdlib.h>

#define FIRST_BUDGET 32
#define MAX_WIDENINGS 6
#define NO_SHORTFALL SIZE_MAX

struct isa_proof *isa_proof_create(uint32_t effort)
{
    static _Atomic uint64_t count;
    struct isa_proof *proof = calloc(1, sizeof(*proof));

    if (proof) {
        pthread_mutex_init(&proof->lock, NULL);
        proof->number = ++count;
        proof->round = 1;
        proof->effort = effort;
    }
    return proof;
}

void isa_proof_destroy(struct isa_proof *proof)
{
    while (proof && proof->attempts) {
        struct attempt *attempt = proof->attempts;
        proof->attempts = attempt->next;
        free(attempt->planes);
        free(attempt->assumed);
        free(attempt);
    }
    free(proof);
}

bool isa_proof_has_failed(const struct isa_proof *proof)
{
    return proof->has_failed;
}

uint64_t isa_proof_round(const struct isa_proof *proof)
{
    return proof->round;
}

void isa_proof_renew(struct isa_proof *proof)
{
    start_round(proof);
}

/* A wave at the barrier stays there if another goes round without ever coming to it. */
bool isa_proof_holds_for(const struct isa_proof *proof, const struct isa_group *group)
{
    bool some_wait = false;
    bool one_stays_away = false;

    if (proof->excursion.wave)
        return false;
    for (const struct wave *wave = group->waves; wave < group->waves + group->wave_count; wave++) {
        const struct attempt *attempt = proved_attempt(proof, wave);
        if (attempt)
            one_stays_away |= !attempt->passes_barrier && !wave->signalled_barrier;
        else if (wave->event == WAVE_AT_BARRIER)
            some_wait = true;
        else if (wave->event != WAVE_ENDED)
            return false;
    }
    return !some_wait || one_stays_away;
}

/* ---- A wave's state ---- */

static size_t scratch_rows(const struct wave *wave)
{
    return (wave->group->dispatch->scratch_lane_bytes + 3ULL) / 4;
}

static size_t plane_count(const struct wave *wave)
{
    return wave->group->dispatch->shape.vgprs + scratch_rows(wave);
}

/* The planes of the state are the wave's registers, its accumulation registers, and its rows of scratch. */
static size_t place_of_plane(const struct wave *wave, size_t number)
{
    const struct isa_dispatch *dispatch = wave->group->dispatch;
    size_t ordinary = dispatch->shape.vgprs - dispatch->accumulation_vgprs;

    if (number >= dispatch->shape.vgprs)
        return FIRST_SCRATCH_PLACE + number - dispatch->shape.vgprs;
    return FIRST_VGPR_PLACE + (number < ordinary ? number : AGPR_BASE + number - ordinary);
}

static const uint32_t *read_plane(const struct wave *wave, size_t place, plane row)
{
    uint32_t bytes = 4 * wave->lane_count;

    if (place < FIRST_SCRATCH_PLACE)
        return wave->vgprs[place - FIRST_VGPR_PLACE];
    if (!isa_words_read(wave, wave->scratch_base + ((place - FIRST_SCRATCH_PLACE) * bytes), 0, row, bytes))
        memset(row, 0, bytes);
    return row;
}

static struct attempt *attempt_create(struct isa_proof *proof, const struct wave *wave)
{
    struct attempt *attempt = calloc(1, sizeof(*attempt));
    if (!attempt)
        return NULL;

    attempt->next = proof->attempts;
    proof->attempts = attempt;
    attempt->place_count = FIRST_SCRATCH_PLACE + scratch_rows(wave);
    attempt->planes = malloc(plane_count(wave) * sizeof(plane));
    attempt->assumed = calloc(4 * attempt->place_count, sizeof(uint64_t));
    if (!attempt->planes || !attempt->assumed)
        return NULL;
    attempt->varying = attempt->assumed + attempt->place_count;
    attempt->shortfall = attempt->varying + attempt->place_count;
    attempt->spare = attempt->shortfall + attempt->place_count;
    attempt->budget = FIRST_BUDGET;
    return attempt;
}

static void start_circle(struct attempt *attempt)
{
    memcpy(attempt->varying, attempt->assumed, attempt->place_count * sizeof(uint64_t));
    attempt->has_varying = attempt->widenings > 0;
    attempt->is_refuted = false;
    attempt->shortfall_count = NO_SHORTFALL;
    attempt->steps = 0;
    attempt->lock_count = 0;
}

static void save_state(struct attempt *attempt, const struct wave *wave)
{
    plane row;

    attempt->anchor = wave->instruction->pc;
    attempt->mode = wave->mode;
    attempt->excursion_at_anchor = isa_excursion_hash(wave->executor->host->proof);
    memcpy(attempt->sgprs, wave->sgprs, sizeof(attempt->sgprs));
    for (size_t number = 0; number < plane_count(wave); number++)
        memcpy(attempt->planes[number], read_plane(wave, place_of_plane(wave, number), row), 4ULL * wave->lane_count);
    attempt->is_proved = attempt->passes_barrier = false;
    attempt->rank = 0;
    start_circle(attempt);
}

static void start_afresh(struct attempt *attempt, const struct wave *wave)
{
    memset(attempt->assumed, 0, attempt->place_count * sizeof(uint64_t));
    attempt->widenings = 0;
    save_state(attempt, wave);
}

static uint64_t differing_lanes(const uint32_t *now, const uint32_t *before, unsigned lane_count)
{
    uint64_t lanes = 0;

    if (memcmp(now, before, 4ULL * lane_count) == 0)
        return 0;
    for (unsigned lane = 0; lane < lane_count; lane++)
        lanes |= (uint64_t)(now[lane] != before[lane]) << lane;
    return lanes;
}

/* Puts the places that differ or vary without being assumed to in `spare`, and counts them. It may give up early. */
static size_t find_shortfall(struct attempt *attempt, const struct wave *wave)
{
    size_t count = 0;
    plane row;

    if (wave->mode != attempt->mode)
        return NO_SHORTFALL;
    for (size_t place = 0; place < attempt->place_count; place++)
        attempt->spare[place] = attempt->varying[place] & ~attempt->assumed[place];
    for (size_t place = 0; place < SGPR_COUNT; place++) {
        attempt->spare[place] |= wave->sgprs[place] != attempt->sgprs[place] ? ~attempt->assumed[place] : 0;
        count += attempt->spare[place] != 0;
    }
    for (size_t number = 0; number < plane_count(wave) && count < attempt->shortfall_count; number++) {
        size_t place = place_of_plane(wave, number);
        uint64_t lanes = differing_lanes(read_plane(wave, place, row), attempt->planes[number], wave->lane_count);
        attempt->spare[place] |= lanes & ~attempt->assumed[place];
        count += attempt->spare[place] != 0;
    }
    return count;
}

/* ---- The search ---- */

static void widen(struct attempt *attempt, const struct wave *wave)
{
    for (size_t place = 0; place < attempt->place_count; place++)
        attempt->assumed[place] |= attempt->shortfall[place];
    attempt->widenings++;
    save_state(attempt, wave);
}

static void give_up_anchor(struct isa_proof *proof, struct attempt *attempt, const struct wave *wave)
{
    /* A proved wave that leaves its circle has seen a store from outside. */
    if (attempt->is_proved || attempt->budget >= proof->effort)
        proof->has_failed = true;
    attempt->budget *= 2;
    start_afresh(attempt, wave);
}

/* Returns whether the wave has just closed a circle. */
static bool search(struct isa_proof *proof, struct attempt *attempt, const struct wave *wave)
{
    if (attempt->round != proof->round) {
        attempt->round = proof->round;
        start_afresh(attempt, wave);
    } else if (attempt->is_refuted || attempt->steps > 2 * attempt->budget) {
        give_up_anchor(proof, attempt, wave);
    } else if (wave->instruction->pc == attempt->anchor && attempt->steps > 0 &&
               isa_excursion_hash(proof) == attempt->excursion_at_anchor) {
        size_t count = find_shortfall(attempt, wave);
        if (count == 0) {
            attempt->is_proved = isa_excursion_was_fair(proof, attempt);
            start_circle(attempt);
            return true;
        }
        if (count < attempt->shortfall_count) {
            memcpy(attempt->shortfall, attempt->spare, attempt->place_count * sizeof(uint64_t));
            attempt->shortfall_count = count;
        }
        if (attempt->steps >= attempt->budget && attempt->shortfall_count != NO_SHORTFALL && !attempt->is_proved &&
            attempt->widenings < MAX_WIDENINGS)
            widen(attempt, wave);
    }
    return false;
}

static void run_unproved(struct wave *wave, const struct instruction *instruction)
{
    (wave->watch ? isa_run_watched : run_instruction)(wave, instruction);
}

static void note_control(struct isa_proof *proof, struct wave *wave, const struct instruction *instruction,
                         uint64_t lanes)
{
    enum role role = role_of(instruction);
    size_t callers = wave->watch ? wave->watch->location.caller_count : 0;

    wave->attempt->passes_barrier |= role >= ROLE_BARRIER && role <= ROLE_BARRIER_WAIT;
    if (role == ROLE_GRID_SYNC && wave->event == WAVE_RETRYING)
        isa_keep_telling(wave, RANK_GRID, ISA_WAIT_GRID, lanes, 0);
    else if (role == ROLE_GRID_SYNC)
        proof->has_failed = true;
    else if (role >= ROLE_BRANCH && role <= ROLE_BRANCH_ON_VCC && wave->event == WAVE_JUMPED &&
             wave->jump_target <= instruction->pc && callers <= ISA_KEPT_CALLERS)
        isa_keep_telling(wave, RANK_LOOP + ISA_KEPT_CALLERS - callers, ISA_WAIT_NOTHING, lanes, 0);
    else
        isa_keep_telling(wave, RANK_ANY, ISA_WAIT_NOTHING, lanes, 0);
}

static void run_step(struct isa_proof *proof, struct wave *wave, const struct instruction *instruction)
{
    struct attempt *attempt = wave->attempt;
    uint64_t lanes = active_lanes(wave);

    bool must_stand = proof->excursion.wave ? proof->excursion.wave != wave : attempt->rest > 0;
    if (must_stand || (search(proof, attempt, wave) && !proof->excursion.wave)) {
        attempt->rest -= attempt->rest > 0;
        wave->event = WAVE_RETRYING;
        return;
    }
    proof->wave = wave;
    proof->stored_lanes = proof->loaded_lanes = proof->stored_count = 0;
    isa_flow_before(proof, instruction);
    run_unproved(wave, instruction);
    attempt->steps++;

    /* A wave that a debugger holds back has not run, and must not pass for one that stands still. */
    if (wave->event == WAVE_FAULTED || (wave->event == WAVE_RETRYING && role_of(instruction) != ROLE_GRID_SYNC)) {
        proof->has_failed = true;
    } else {
        isa_flow_after(proof, instruction, lanes);
        isa_words_compare(proof, instruction);
        note_control(proof, wave, instruction, lanes);
        if (proof->excursion.wave)
            isa_excursion_step(proof);
    }
    proof->wave = NULL;
}

void isa_run_proving(struct wave *wave, const struct instruction *instruction)
{
    struct isa_proof *proof = wave->executor->host->proof;

    if (proof->has_failed) {
        run_unproved(wave, instruction);
        return;
    }
    pthread_mutex_lock(&proof->lock);
    if (wave->proof_number != proof->number) {
        wave->proof_number = proof->number;
        wave->attempt = attempt_create(proof, wave);
    }
    if (!wave->attempt || !instruction->opcode)
        proof->has_failed = true;
    if (proof->has_failed)
        run_unproved(wave, instruction);
    else
        run_step(proof, wave, instruction);
    pthread_mutex_unlock(&proof->lock);
}
