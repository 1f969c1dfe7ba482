#include "checker/device/barrier.h"

#include "checker/device/spelling.h"
#include "checker/device/sync.h"

/* A barrier in a function that is not inlined is a different one for each caller. */
static uint64_t identity_of(const struct isa_location *location)
{
    uint64_t identity = location->pc;

    for (size_t i = 0; i < location->caller_count; i++)
        identity = (identity * 0x9e3779b97f4a7c15U) + location->callers[i];
    return identity;
}

static bool has_attended(const struct wave_state *wave, uint64_t identity)
{
    for (unsigned i = 0; i < RECENT_ACCESSES; i++)
        if (wave->attended[i] == identity)
            return true;
    return false;
}

/* A block gets one report, since what follows from the first mistake only hides it. */
static bool is_first_verdict(struct block *block)
{
    bool is_first = !block->barriers_are_judged;

    block->barriers_are_judged = true;
    return is_first;
}

static void report_absence(const struct block *block, enum report_kind kind, const struct isa_location *barrier,
                           const struct wave_state *wave, uint64_t lanes)
{
    struct isa_location absent = *barrier;

    absent.wave = wave->number;
    struct report_place place = kernel_place(block->kernel, &absent, first_lane(lanes));
    report_file(&(struct report){.kind = kind, .at = place}, "thread (%u,%u,%u) %s", place.thread[0], place.thread[1],
                place.thread[2],
                kind == REPORT_DIVERGENT_BARRIER ? "does not reach a barrier that others of its block reach"
                                                 : "ends without reaching a barrier that others of its block reach");
}

static void report_difference(const struct block *block, enum report_kind kind)
{
    struct report_place other = kernel_place(block->kernel, &block->differing_barriers[1].location, 0);

    other.role = "another wave takes this barrier for it";
    report_file(
        &(struct report){
            .kind = kind,
            .at = kernel_place(block->kernel, &block->differing_barriers[0].location, 0),
            .others = &other,
            .other_count = 1,
        },
        "the waves of a block wait at different barriers");
}

static void convict(struct block *block, const struct isa_location *barrier, const struct wave_state *wave,
                    uint64_t lanes)
{
    if (is_first_verdict(block))
        report_absence(block, REPORT_DIVERGENT_BARRIER, barrier, wave, lanes);
}

void barrier_arrive(struct block *block, struct wave_state *wave, const struct isa_event *event)
{
    struct meeting *meeting = sync_meeting(block, wave);
    uint64_t identity = identity_of(event->location);
    uint64_t missing = wave->live_lanes & ~event->lanes & ~wave->absent_lanes;
    bool is_repeated = has_attended(wave, identity);

    if (meeting->waves == 1U << wave->number) {
        meeting->identity = identity;
        location_save(&meeting->place, event->location);
    } else if (identity != meeting->identity && !block->barriers_differ) {
        block->barriers_differ = true;
        location_save(&block->differing_barriers[0], &meeting->place.location);
        location_save(&block->differing_barriers[1], event->location);
    }

    if (event->lanes & wave->absent_lanes)
        convict(block, &wave->missed_barrier.location, wave, event->lanes & wave->absent_lanes);
    if (missing & (is_repeated ? UINT64_MAX : wave->stored_lanes))
        convict(block, event->location, wave, missing & (is_repeated ? UINT64_MAX : wave->stored_lanes));
    if (missing && !wave->absent_lanes)
        location_save(&wave->missed_barrier, event->location);
    wave->absent_lanes |= missing;
    wave->stored_lanes = 0;
    if (!is_repeated)
        wave->attended[wave->next_attended++ % RECENT_ACCESSES] = identity;
}

void barrier_complete(struct block *block, const struct meeting *meeting)
{
    for (struct wave_state *wave = block->waves; wave < block->waves + block->wave_count; wave++) {
        if ((meeting->waves >> wave->number & 1) || wave->absence_is_judged)
            continue;
        wave->absence_is_judged = true;
        if (block->barriers_differ) {
            /* The waves have not passed the same number of barriers, so the first pair was no pair. */
            if (is_first_verdict(block))
                report_difference(block, REPORT_DIVERGENT_BARRIER);
        } else if (wave->stored_lanes || has_attended(wave, meeting->identity)) {
            convict(block, &meeting->place.location, wave, wave->stored_lanes ? wave->stored_lanes : wave->live_lanes);
        } else if (!wave->absent_lanes) {
            wave->absent_lanes = wave->live_lanes;
            location_save(&wave->missed_barrier, &meeting->place.location);
        }
    }
}

void barrier_note_store(struct block *block, struct wave_state *wave, uint64_t lanes)
{
    wave->stored_lanes |= lanes;
    if (lanes & wave->absent_lanes)
        convict(block, &wave->missed_barrier.location, wave, lanes & wave->absent_lanes);
}

/* Threads that have returned no longer count for a barrier, on any GPU. Those that go round it still do. */
static enum report_kind judge_absence(const struct wave_state *wave)
{
    struct barrier_spelling barrier = spelling_of_barrier(&wave->missed_barrier.location);

    return barrier.is_whole_block && !barrier.follows_return ? REPORT_DIVERGENT_BARRIER : REPORT_PARTIAL_BARRIER;
}

/* Only the compiler's own barrier lets waves meet from different places. */
static enum report_kind judge_difference(const struct block *block)
{
    struct barrier_spelling first = spelling_of_barrier(&block->differing_barriers[0].location);
    struct barrier_spelling second = spelling_of_barrier(&block->differing_barriers[1].location);

    return first.is_whole_block && second.is_whole_block && first.identity != second.identity ? REPORT_DIVERGENT_BARRIER
                                                                                              : REPORT_PARTIAL_BARRIER;
}

void barrier_end_wave(struct block *block, struct wave_state *wave)
{
    const struct wave_state *absent = NULL;

    wave->has_ended = true;
    for (unsigned i = block->wave_count; i-- > 0;) {
        if (!block->waves[i].has_ended)
            return;
        absent = block->waves[i].absent_lanes ? &block->waves[i] : absent;
    }
    if (absent && is_first_verdict(block))
        report_absence(block, judge_absence(absent), &absent->missed_barrier.location, absent, absent->absent_lanes);
    else if (block->barriers_differ && is_first_verdict(block))
        report_difference(block, judge_difference(block));
}
