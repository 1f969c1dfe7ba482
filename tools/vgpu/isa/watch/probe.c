/*
 * Finds out what a load is for. Within a workgroup, an atomic or volatile load is the same instruction as any other, so
 * only the code after it shows that it waits for a flag. A copy of the wave runs that code, up to its first store to
 * memory that another wave can see. Its stores to scratch are undone.
 */
#include "../code.h"
#include "../memory/memory.h"
#include "role.h"

#include <stdlib.h>

#define MAX_INSTRUCTIONS 1500
#define MAX_OTHER_LOADS 16
#define MAX_SAVED_ROWS 192
#define REPEATS_OF_A_POLL 8

struct saved_row {
    uint64_t address;
    plane words;
};

struct probe {
    struct wave wave;
    struct isa_executor executor;
    struct isa_host host;
    const struct isa_host *real_host;
    struct isa_fault fault;

    enum isa_space space;
    unsigned lane;
    uint64_t address;
    const uint32_t *guess; /* What each load of `address` gives; NULL for what memory holds. */

    bool has_loaded; /* The running instruction has loaded `address`. */
    bool compares_with_guess;
    unsigned repeats; /* Loads of `address` since the wave last loaded from a new one. */
    unsigned other_count;
    uint64_t others[MAX_OTHER_LOADS];
    unsigned row_count;
    struct saved_row rows[MAX_SAVED_ROWS];
    plane vgprs[VGPR_STORAGE] PLANE_ALIGNED;
};

static bool move_row(struct probe *probe, struct saved_row *row, enum isa_access_kind kind)
{
    struct transfer transfer = {.kind = kind, .size = 4 * probe->wave.lane_count, .addresses = &row->address};

    return isa_copy_bytes(&probe->wave, &transfer, 0, row->words);
}

static bool save_rows(struct probe *probe, const struct isa_access *access)
{
    uint64_t base = probe->wave.scratch_base;
    uint64_t previous = 0;

    for (uint64_t lanes = access->lanes; lanes;) {
        uint64_t address = base + ((access->addresses[take_lane(&lanes)] - base) & -(4ULL * probe->wave.lane_count));
        unsigned index = 0;
        if (address == previous)
            continue;
        previous = address;
        while (index < probe->row_count && probe->rows[index].address != address)
            index++;
        if (index < probe->row_count)
            continue;
        if (index == MAX_SAVED_ROWS)
            return false;
        probe->rows[index].address = address;
        if (!move_row(probe, &probe->rows[index], ISA_ACCESS_READ))
            return false;
        probe->row_count++;
    }
    return true;
}

static bool note_other_load(struct probe *probe, uint64_t address)
{
    for (unsigned i = 0; i < probe->other_count; i++) {
        if (probe->others[i] == address)
            return true;
    }
    if (probe->other_count == MAX_OTHER_LOADS)
        return false;
    probe->others[probe->other_count++] = address;
    probe->repeats = 0;
    return true;
}

/* False ends the run before the access. */
static bool observe_access(void *context, const struct isa_access *access)
{
    struct probe *probe = context;
    unsigned lane = bit(access->lanes, probe->lane) ? probe->lane : (unsigned)__builtin_ctzll(access->lanes);
    bool is_same = access->space == probe->space && access->addresses[lane] == probe->address;

    if (access->space == ISA_SPACE_SCRATCH)
        return access->kind == ISA_ACCESS_READ || save_rows(probe, access);
    if (access->kind != ISA_ACCESS_READ) {
        probe->compares_with_guess =
            is_same && access->compared && probe->guess && access->compared[lane] == *probe->guess;
        return false;
    }
    probe->has_loaded |= is_same;
    probe->repeats += is_same;
    return is_same || note_other_load(probe, access->addresses[lane]);
}

static bool translate(void *context, uint64_t address, enum isa_access_kind kind, struct isa_mapping *mapping)
{
    const struct isa_host *host = ((struct probe *)context)->real_host;

    return host->translate(host->context, address, kind, mapping);
}

static void *resolve(void *context, uint64_t address, uint32_t size, enum isa_access_kind kind, unsigned flags)
{
    const struct isa_host *host = ((struct probe *)context)->real_host;

    return host->resolve(host->context, address, size, kind, flags);
}

static void copy_wave(struct probe *probe, const struct wave *wave)
{
    const struct isa_dispatch *dispatch = wave->group->dispatch;

    probe->wave = *wave;
    probe->wave.vgprs = probe->vgprs;
    probe->wave.executor = &probe->executor;
    probe->wave.waits = NULL;
    probe->wave.watch = NULL;
    memcpy(probe->vgprs, wave->vgprs, (dispatch->shape.vgprs - dispatch->accumulation_vgprs) * sizeof(plane));
    memcpy(probe->vgprs + AGPR_BASE, wave->vgprs + AGPR_BASE, dispatch->accumulation_vgprs * sizeof(plane));
}

static void replace_result(struct wave *wave, const struct operand *result, uint32_t value)
{
    for (unsigned word = 0; word < result->words; word++) {
        for (uint64_t lanes = result->file == FILE_VECTOR ? active_lanes(wave) : 0; lanes;)
            wave->vgprs[result->index + word][take_lane(&lanes)] = word == 0 || value != 1 ? value : 0;
        if (result->file == FILE_SCALAR)
            wave->sgprs[result->index + word] = word == 0 || value != 1 ? value : 0;
    }
}

static bool meets_other_waves(const struct instruction *instruction)
{
    return role_of(instruction) >= ROLE_END && role_of(instruction) <= ROLE_GRID_SYNC;
}

static void run_copy(struct probe *probe, const struct wave *original, const uint32_t *guess)
{
    struct wave *wave = &probe->wave;

    copy_wave(probe, original);
    probe->guess = guess;
    probe->compares_with_guess = false;
    probe->repeats = probe->other_count = probe->row_count = 0;
    for (unsigned count = 0; count < MAX_INSTRUCTIONS && probe->repeats < REPEATS_OF_A_POLL; count++) {
        const struct instruction *instruction = wave->instruction;
        if (!instruction || meets_other_waves(instruction))
            break;
        probe->has_loaded = false;
        wave->event = WAVE_RUNNING;
        instruction->run(wave, instruction);
        if (wave->event == WAVE_FAULTED)
            break;
        if (probe->has_loaded && guess)
            replace_result(wave, &instruction->result, *guess);
        wave->instruction =
            isa_code_find(wave, wave->event == WAVE_JUMPED ? wave->jump_target : instruction->pc + instruction->length);
    }
    for (unsigned i = 0; i < probe->row_count; i++)
        move_row(probe, &probe->rows[i], ISA_ACCESS_WRITE);
}

static enum isa_load_purpose find_purpose(struct probe *probe, const struct wave *wave)
{
    static const uint32_t guesses[] = {0, 1, UINT32_MAX};
    size_t compared = 0;

    for (size_t i = 0; i <= ISA_COUNT(guesses) && compared < ISA_COUNT(guesses); i++) {
        run_copy(probe, wave, i < ISA_COUNT(guesses) ? &guesses[i] : NULL);
        if (probe->repeats >= REPEATS_OF_A_POLL)
            return ISA_LOAD_POLL;
        compared += probe->compares_with_guess;
    }
    /* A minimum or maximum skips its compare-and-swap for some values. A lock expects only one. */
    return compared >= 2 ? ISA_LOAD_UPDATE : ISA_LOAD_DATA;
}

enum isa_load_purpose isa_probe_load(const struct isa_access *access)
{
    /* Each of the device's threads keeps one, and never ends. */
    static _Thread_local struct probe *probe;
    const struct wave *wave = &access->location->group->waves[access->location->wave];

    if (!probe && !(probe = aligned_alloc(_Alignof(struct probe), sizeof(*probe))))
        return ISA_LOAD_DATA;
    probe->real_host = wave->executor->host;
    probe->host = (struct isa_host){
        .context = probe,
        .translate = translate,
        .resolve = probe->real_host->resolve ? resolve : NULL,
        .observe_access = observe_access,
    };
    probe->executor = *wave->executor;
    probe->executor.host = &probe->host;
    probe->executor.fault = &probe->fault;
    probe->space = access->space;
    probe->lane = __builtin_ctzll(access->lanes);
    probe->address = access->addresses[probe->lane];
    return find_purpose(probe, wave);
}
