#include "checker/device/race.h"

#include <stdio.h>

#include "checker/device/action.h"
#include "checker/device/spelling.h"
#include "checker/device/sync.h"

/* The stamps of one launch take up to seven times the memory that it uses. */
#define MAX_STAMP_BYTES ((uint64_t)8 << 30)

/* ---- The lanes of one store ---- */

static bool store_same_value(const struct isa_access *access, unsigned first, unsigned second)
{
    uint32_t mask = access->size < WORD_BYTES ? (1U << (8 * access->size)) - 1 : UINT32_MAX;

    for (unsigned word = 0; word * WORD_BYTES < access->size; word++)
        if ((lane_word(access->data, first, word) ^ lane_word(access->data, second, word)) & mask)
            return false;
    return true;
}

/* Lanes run in step, so those of different instructions are ordered. Nothing orders the lanes of one store. */
static void compare_lanes(struct scan *scan)
{
    const struct visit *visit = scan->visit;
    const struct isa_access *access = visit->access;
    uint8_t table[2 * ISA_MAX_LANES] = {0}; /* By a hash of the address: a lane plus 1. */
    bool is_update = action_updates_what_it_loaded(visit);

    for_each_lane_of(lane, visit->lanes & ~(access->stored ? access->stored->lanes : 0)) {
        size_t slot = (access->addresses[lane] * 0x9e3779b97f4a7c15U) >> 57;
        while (table[slot] && access->addresses[table[slot] - 1] != access->addresses[lane])
            slot = (slot + 1) % sizeof(table);
        if (!table[slot]) {
            table[slot] = lane + 1;
            continue;
        }
        unsigned other = table[slot] - 1;
        bool differs = !store_same_value(access, other, lane);
        /* Tuned code lets all lanes advance one pointer or size, and means it to happen once. */
        if (differs || (is_update && (access->size <= WORD_BYTES || (action_spelling(visit) & SPELLING_PLAIN)))) {
            scan->race = (struct race){differs ? RACE_DIFFERENT_VALUES : RACE_LOST_UPDATE, lane,
                                       scan->stamp | (uint64_t)other << STAMP_LANE};
            return;
        }
    }
}

/* ---- Polls ---- */

static void acquire_word(struct block *block, struct wave_state *wave, enum isa_space space,
                         const struct pending_poll *poll, uint64_t address)
{
    size_t index = 0;
    uint64_t *writes = cells_plane(scan_cells(block, space, address, &index), PLANE_WRITES);
    uint64_t write = writes ? stamp_get(&writes[index]) : 0;
    bool is_ordinary = action_is_ordinary_store(stamp_action(write));

    /* Volatile data is the commonest poll, and has nothing new to tell. */
    if (is_ordinary && stamp_bytes(write) == WHOLE_WORD && sync_is_ordered(block, wave, wave->past.seen, space, write))
        return;
    sync_acquire(block, wave, space, poll, address, write);
    /* The store has turned out to be a flag, so the wave may go on to clear it. */
    if (is_ordinary && !sync_is_ordered(block, wave, wave->past.seen, space, write))
        __atomic_compare_exchange_n(&writes[index], &write, stamp_with_action(write, ACTION_FLAG_STORE), false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void acquire_lanes(struct block *block, struct wave_state *wave, enum isa_space space,
                          const struct pending_poll *poll)
{
    uint64_t previous = UINT64_MAX;

    for_each_lane_of(lane, poll->lanes) {
        uint64_t start = poll->addresses[lane];
        for (uint64_t address = start; start != previous && address < start + poll->size; address = next_word(address))
            acquire_word(block, wave, space, poll, address);
        previous = start;
    }
}

void race_finish_poll(struct block *block, struct wave_state *wave)
{
    if (block->kernel->time_bits)
        acquire_lanes(block, wave, ISA_SPACE_GLOBAL, &wave->poll);
    wave->poll.lanes = 0;
}

/* A flat access may come in parts, which add up here. No other wave runs between a poll of shared memory and its end.
 */
static void start_poll(const struct visit *visit)
{
    struct pending_poll shared;
    struct pending_poll *poll = visit_is_shared(visit) ? &shared : &visit->wave->poll;

    shared.lanes = 0;
    poll->lanes |= visit->lanes;
    poll->action = visit->action;
    poll->orders_block = visit->action != ACTION_COUNT || !(action_spelling(visit) & SPELLING_NO_FENCES);
    poll->size = visit->size;
    for_each_lane_of(lane, visit->lanes)
        poll->addresses[lane] = visit->access->addresses[lane];
    if (visit_is_shared(visit))
        acquire_lanes(visit->block, visit->wave, ISA_SPACE_LDS, poll);
}

/* ---- Loads of shared memory, whose stamps are put off until a write comes near them ---- */

static uint64_t parts_of(const struct visit *visit)
{
    return block_parts(visit->block, visit->start, visit->end);
}

static void stamp_logged_loads(struct block *block)
{
    uint64_t addresses[ISA_MAX_LANES];
    struct isa_access access = {.space = ISA_SPACE_LDS, .addresses = addresses};

    for (const struct logged_load *load = block->logged_loads; load < block->logged_loads + block->logged_count;
         load++) {
        struct visit visit = {.block = block,
                              .wave = &block->waves[stamp_wave(load->stamp)],
                              .access = &access,
                              .lanes = load->lanes,
                              .size = load->size};
        for_each_lane_of(lane, load->lanes)
            addresses[lane] = load->offsets[lane];
        visit_measure(&visit);

        struct scan scan = scan_start(&visit);
        scan.stamp = load->stamp;
        scan_load(&scan);
    }
    block->logged_count = 0;
    block->logged_parts = 0;
}

/* False if the load may meet a write that no barrier has ordered. */
VECTORIZED static bool log_load(const struct scan *scan)
{
    const struct visit *visit = scan->visit;
    struct block *block = visit->block;
    const uint64_t *addresses = visit->access->addresses;

    if ((parts_of(visit) & block->written_parts) || visit->wave->is_at_barrier)
        return false;
    if (block->logged_count == LOGGED_LOADS)
        stamp_logged_loads(block);

    struct logged_load *load = &block->logged_loads[block->logged_count++];
    load->stamp = scan->stamp;
    load->lanes = visit->lanes;
    load->size = visit->size;
    for (size_t lane = 0; lane < (size_t)(visit->lanes >> 32 ? 2 : 1) * 32; lane++)
        load->offsets[lane] = addresses[lane];
    block->logged_parts |= parts_of(visit);
    return true;
}

static void prepare_shared_write(const struct visit *visit)
{
    struct block *block = visit->block;

    if (parts_of(visit) & block->logged_parts)
        stamp_logged_loads(block);
    block->written_parts |= parts_of(visit);
    if (visit->wave->is_at_barrier)
        block->late_parts |= parts_of(visit);
}

/* A wave logs no load once it has arrived, so the barrier orders all that are in the log. */
void race_pass_barrier(struct block *block)
{
    block->logged_count = 0;
    block->logged_parts = 0;
    block->written_parts = block->late_parts;
    block->late_parts = 0;
}

/* ---- Visits ---- */

static bool can_stamp(const struct visit *visit)
{
    if (visit_is_shared(visit))
        return visit->block->wave_count > 1;

    const struct kernel *kernel = visit->block->kernel;
    bool can = kernel->time_bits && atomic_load_explicit(&kernel->cells.bytes, memory_order_relaxed) < MAX_STAMP_BYTES;
    if (!can || !sync_has_times_left(visit->block))
        report_limit("a launch is too large for all its races in global memory to be found");
    return can;
}

/* One side of a race. */
struct side {
    unsigned spelling;
    bool writes;
    bool is_update;
    bool is_careful; /* It is atomic, or a volatile load. */
};

static struct side side_of(const struct visit *visit, enum action action, unsigned site)
{
    unsigned spelling = spelling_of_site(visit->block->kernel->sites, site);

    return (struct side){spelling, action_writes(action), action_is_update(action),
                         action >= ACTION_FLAG_STORE || (spelling & SPELLING_ATOMIC)};
}

/* An atomic load races with nothing, and an atomic store with no write that may be atomic too. */
static bool excuses(struct side side, struct side other)
{
    if (side.is_update || !spelling_may_be_atomic(side.spelling, side.writes))
        return false;
    if (!side.writes || !other.writes)
        return !side.writes;
    return side.spelling & SPELLING_ATOMIC ? !(other.spelling & SPELLING_PLAIN)
                                           : spelling_may_be_atomic(other.spelling, true);
}

/* What is left of a race once the source has had its say. */
static enum race_kind judge(struct visit *visit, struct race race)
{
    const struct block *block = visit->block;
    struct side own = side_of(visit, visit->action, visit->site);
    struct side rival = side_of(visit, stamp_action(race.rival), stamp_site(race.rival));
    bool is_own_block = sync_block_time(block, visit->access->space, race.rival).block == block->number;
    bool polls = action_turns_out_to_poll(visit);

    if (!is_own_block && own.is_careful && rival.is_careful && ((own.spelling | rival.spelling) & SPELLING_BLOCK_SCOPE))
        return RACE_NARROW_SCOPE;
    if (polls || (own.is_careful && rival.is_careful) || excuses(own, rival) || excuses(rival, own))
        return RACE_NONE;
    return race.kind;
}

struct race race_check(struct visit *visit)
{
    sync_before_access(visit);

    struct scan scan = scan_start(visit);
    if (visit->action == ACTION_STORE && !visit->is_ascending && visit->access->data)
        compare_lanes(&scan);
    if (scan.race.kind != RACE_NONE && spelling_may_be_atomic(action_spelling(visit), true))
        scan.race.kind = RACE_NONE;
    if (!can_stamp(visit))
        return scan.race;

    if (action_writes(visit->action)) {
        /* The release comes first: once this stamp has replaced the wave's own last store, only the channel tells of
         * it. */
        sync_release(visit);
        if (visit_is_shared(visit))
            prepare_shared_write(visit);
        scan_write(&scan);
    } else if (visit->action == ACTION_LOAD && !(visit_is_shared(visit) && log_load(&scan))) {
        scan_load(&scan);
        visit->repeating_lanes = visit->lanes & ~scan.new_lanes;
    } else if (visit->action == ACTION_POLL && visit->is_checked_poll && !visit_is_shared(visit)) {
        scan_load(&scan);
    }

    if (scan.race.kind == RACE_UNORDERED)
        scan.race.kind = judge(visit, scan.race);
    if (sync_may_acquire(visit))
        start_poll(visit);
    return scan.race;
}

/* ---- Reports ---- */

static struct report_place rival_place(const struct visit *visit, uint64_t rival)
{
    const struct kernel *kernel = visit->block->kernel;
    const uint32_t *count = kernel->shape.group_count;
    uint32_t number = sync_block_time(visit->block, visit->access->space, rival).block;
    struct isa_location location = *visit->access->location;

    location.group_id[0] = number % count[0];
    location.group_id[1] = number / count[0] % count[1];
    location.group_id[2] = number / count[0] / count[1];
    location.wave = stamp_wave(rival);
    if (stamp_site(rival) != visit->site) {
        location.pc = sites_pc(kernel->sites, stamp_site(rival), location.pc);
        location.caller_count = 0;
    }
    return kernel_place(kernel, &location, stamp_lane(rival));
}

static struct note describe_rival(const struct visit *visit, struct race race)
{
    enum action action = stamp_action(race.rival);
    const char *name = !action_writes(action) ? "read" : action_is_store(action) ? "write" : "atomic update";
    const struct block *block = visit->block;
    const char *reason = "no lock, or flag with fences, orders it with";
    bool is_own_block = sync_block_time(block, visit->access->space, race.rival).block == block->number;
    struct note note;

    if (race.kind == RACE_DIFFERENT_VALUES)
        return (struct note){"another lane of the wave stores a different value there at the same time"};
    if (race.kind == RACE_LOST_UPDATE)
        return (struct note){"one update is lost, since another lane of the wave makes its own at the same time"};
    if (race.kind == RACE_NARROW_SCOPE)
        reason = "an atomic whose scope is one block is not atomic with";
    else if (is_own_block)
        reason = "no barrier orders it with";
    else if (sync_is_ordered(block, visit->wave, visit->wave->past.seen, visit->access->space, race.rival))
        reason = "no __threadfence() or acquire follows the flag that it has seen, so it may miss";
    snprintf(note.text, sizeof(note.text), "%s the %s of another %s", reason, name, is_own_block ? "wave" : "block");
    return note;
}

void race_report(const struct visit *visit, struct race race, const struct report_memory *memory)
{
    const struct kernel *kernel = visit->block->kernel;
    const struct isa_access *access = visit->access;
    struct report_place rival = rival_place(visit, race.rival);
    struct note role = describe_rival(visit, race);
    struct note offset = kernel_shared_note(kernel, access->addresses[race.lane]);

    rival.role = role.text;
    report_file(
        &(struct report){
            .kind = memory ? REPORT_GLOBAL_RACE : REPORT_SHARED_RACE,
            .at = kernel_place(kernel, access->location, race.lane),
            .others = &rival,
            .other_count = 1,
            .memory = memory ? *memory : (struct report_memory){0},
            .note = memory ? NULL : offset.text,
        },
        "%s of %u byte%s", access_name(access), access->size, plural(access->size));
}
