/*
 * A kernel's accesses to shared memory. Between two barriers, waves may run in any order, so two that use one byte race
 * unless both read or both are atomic. The lanes of one wave run in step and never race with each other.
 */
#include <string.h>

#include "checker/kernel.h"

#define EACH_BYTE 0x01010101U

/* A user is a wave's number plus one, or one of these. */
enum {
    NOBODY = 0,
    AGREEING_WAVES = 0xfe, /* several have stored the same value, so that no order of theirs changes it */
    SEVERAL_WAVES = 0xff,
};

struct witness {
    int32_t pc; /* its low half; a kernel's code lies within 2 GiB */
    uint16_t thread;
};

/* Four bytes of LDS. */
struct lds_cell {
    uint32_t epoch;
    union {
        uint8_t bytes[4];
        uint32_t word;
    } users[USE_COUNT];
    /* The first use of each kind, and the first by a different wave: one of the two is not the racing wave's own. */
    struct witness witnesses[USE_COUNT][2];
};

struct lane_access {
    struct group *group;
    const struct isa_access *access;
    enum use use;
    uint8_t user;
    unsigned lane;
    bool reported;
};

void lds_new_epoch(struct group *group)
{
    uint32_t count = round_up(group->kernel->lds_size, 4) / 4;

    if (count > group->lds_cell_count || group->lds_epoch == UINT32_MAX) {
        free(group->lds_cells);
        group->lds_cells = new_zeroed(count, sizeof(*group->lds_cells));
        group->lds_cell_count = count;
        group->lds_epoch = 0;
    }
    group->lds_epoch++;
}

static void report(struct lane_access *at, struct finding finding)
{
    if (at->reported)
        return;
    at->reported = true;

    finding.actor = kernel_actor(at->group->kernel, at->access->location, thread_of(at->access, at->lane));
    finding.use = at->use;
    finding.address = at->access->addresses[at->lane];
    finding.size = at->access->size;
    finding.lds_size = at->group->kernel->lds_size;
    checker_lock();
    report_finding(&finding);
    checker_unlock();
}

static void report_race(struct lane_access *at, const struct lds_cell *cell, enum use theirs)
{
    const struct isa_location *location = at->access->location;
    const struct witness *witness = cell->witnesses[theirs];

    witness += witness->thread / location->wave_size == location->wave;
    struct actor rival = kernel_actor(at->group->kernel, location, witness->thread);
    rival.pc = location->pc + (int32_t)((uint32_t)witness->pc - (uint32_t)location->pc);
    report(at, (struct finding){.kind = ERROR_LDS_RACE, .conflict.use = theirs, .rival = rival});
}

/* Many programs let every thread store the same flag or size. */
static bool stores_what_is_there(const struct lane_access *at)
{
    const struct isa_access *access = at->access;
    if (at->use != USE_WRITE || !access->data)
        return false;

    for (uint32_t done = 0; done < access->size; done += 4)
        if (memcmp(access->lds + access->addresses[at->lane] + done,
                   &access->data[(done / 4 * ISA_MAX_LANES) + at->lane], smaller(4, access->size - done)) != 0)
            return false;
    return true;
}

static void add_witness(const struct lane_access *at, struct lds_cell *cell)
{
    const struct isa_location *location = at->access->location;
    struct witness *witnesses = cell->witnesses[at->use];
    struct witness own = {(int32_t)location->pc, thread_of(at->access, at->lane)};

    if (cell->users[at->use].word == NOBODY)
        witnesses[0] = witnesses[1] = own;
    else if (witnesses[0].thread == witnesses[1].thread && witnesses[0].thread / location->wave_size != location->wave)
        witnesses[1] = own;
}

static void use_byte(struct lane_access *at, struct lds_cell *cell, unsigned byte)
{
    uint8_t *own = &cell->users[at->use].bytes[byte];

    if (at->use == USE_WRITE && *own != NOBODY && *own != at->user && stores_what_is_there(at)) {
        *own = AGREEING_WAVES;
        return;
    }
    for (enum use theirs = 0; theirs < USE_COUNT; theirs++) {
        uint8_t user = cell->users[theirs].bytes[byte];
        if (user == NOBODY || user == at->user || !(conflicting_uses(at->use) & (1U << theirs)))
            continue;
        /* A wave that stores again what is there disturbs no reader. */
        if ((user == AGREEING_WAVES && at->use == USE_READ) || (*own == at->user && stores_what_is_there(at)))
            continue;
        report_race(at, cell, theirs);
    }
    *own = *own == NOBODY || *own == at->user ? at->user : SEVERAL_WAVES;
}

/* The usual cases of a whole word, with no loop over its bytes. False if this is not one of them. */
static inline bool use_word(const struct lane_access *at, struct lds_cell *cell)
{
    uint32_t me = at->user * EACH_BYTE;
    uint32_t *own = &cell->users[at->use].word;

    for (enum use theirs = 0; theirs < USE_COUNT; theirs++) {
        uint32_t users = cell->users[theirs].word;
        if (users != NOBODY && users != me && (theirs != at->use || theirs == USE_WRITE))
            return false;
    }
    if (*own == me || *own == SEVERAL_WAVES * EACH_BYTE)
        return true;
    if (*own != NOBODY && ((*own & 0xff) * EACH_BYTE) != *own)
        return false;
    add_witness(at, cell);
    *own = *own == NOBODY ? me : SEVERAL_WAVES * EACH_BYTE;
    return true;
}

static inline void use_range(struct lane_access *at, uint32_t start, uint32_t end)
{
    const struct group *group = at->group;

    for (uint32_t offset = start; offset < end;) {
        struct lds_cell *cell = &group->lds_cells[offset / 4];
        uint32_t stop = smaller(end, (offset | 3) + 1);
        if (cell->epoch != group->lds_epoch) {
            cell->epoch = group->lds_epoch;
            memset(cell->users, 0, sizeof(cell->users));
        }
        if (stop - offset < 4 || !use_word(at, cell)) {
            add_witness(at, cell);
            for (uint32_t byte = offset; byte < stop; byte++)
                use_byte(at, cell, byte % 4);
        }
        offset = stop;
    }
}

void lds_access(struct group *group, const struct isa_access *access)
{
    struct lane_access at = {
        .group = group, .access = access, .use = use_of(access), .user = access->location->wave + 1};
    const uint32_t *size = access->location->group_size;
    bool one_wave = size[0] * size[1] * size[2] <= access->location->wave_size;
    uint32_t limit = group->kernel->lds_size;
    uint64_t previous = UINT64_MAX;

    for (uint64_t lanes = access->lanes; lanes; lanes &= lanes - 1) {
        at.lane = __builtin_ctzll(lanes);
        uint64_t offset = access->addresses[at.lane];
        if (offset > limit || access->size > limit - offset)
            report(&at, (struct finding){.kind = ERROR_LDS_RANGE});
        else if (!one_wave && (offset != previous || at.use == USE_WRITE))
            use_range(&at, offset, offset + access->size);
        previous = offset;
    }
}
