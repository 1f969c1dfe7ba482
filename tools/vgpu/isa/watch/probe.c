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
#define MAX_FLOW_INSTRUCTIONS 30000
#define MAX_COMPARISONS 8
#define MAX_OTHER_LOADS 16
#define MAX_SAVED_ROWS 192
#define REPEATS_OF_A_POLL 8

struct saved_row {
    uint64_t address;
    plane words;
};

/* The store at which a run ended. */
struct first_store {
    uint64_t pc; /* 0 if there was none. */
    enum isa_space space;
    uint64_t digest; /* Of its data. */
};

/* The first comparisons of a run, each as its first operand less its second. */
struct comparisons {
    unsigned count;
    uint32_t differences[MAX_COMPARISONS];
};

struct probe {
    struct wave wave;
    struct isa_executor executor;
    struct isa_host host;
    const struct isa_host *real_host;
    struct isa_fault fault;

    enum isa_probe_kind kind;
    enum isa_space space;
    unsigned lane;
    uint64_t address;
    const uint32_t *guess; /* What each load of `address` gives; NULL for what memory holds. */

    bool has_loaded; /* The running instruction has loaded `address`. */
    bool compares_with_guess;
    struct first_store store;
    struct comparisons comparisons;
    uint64_t path;    /* A digest of the instructions that have run, and of their active lanes. */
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
        return probe->kind == ISA_PROBE_FLOW;
    probe->others[probe->other_count++] = address;
    probe->repeats = 0;
    return true;
}

static uint64_t digest_of(const struct isa_access *access)
{
    uint64_t digest = 0;

    for (uint64_t lanes = access->data ? access->lanes : 0; lanes;) {
        unsigned lane = take_lane(&lanes);
        for (unsigned word = 0; 4 * word < access->size; word++)
            digest = (digest * 0x9e3779b97f4a7c15U) + access->data[(word * ISA_MAX_LANES) + lane];
    }
    return digest;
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
        if (!access->compared)
            probe->store = (struct first_store){probe->wave.instruction->pc, access->space, digest_of(access)};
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
    /* A small number stays that number in a pair of registers. A large one makes a large number of any type. */
    uint32_t high = value >> 24 ? value : 0;

    for (unsigned word = 0; word < result->words; word++) {
        for (uint64_t lanes = result->file == FILE_VECTOR ? active_lanes(wave) : 0; lanes;)
            wave->vgprs[result->index + word][take_lane(&lanes)] = word == 0 ? value : high;
        if (result->file == FILE_SCALAR)
            wave->sgprs[result->index + word] = word == 0 ? value : high;
    }
}

static bool meets_other_waves(const struct instruction *instruction)
{
    return role_of(instruction) >= ROLE_END && role_of(instruction) <= ROLE_GRID_SYNC;
}

static void note_step(struct probe *probe, const struct instruction *instruction)
{
    const struct wave *wave = &probe->wave;
    struct comparisons *comparisons = &probe->comparisons;

    probe->path = ((probe->path + instruction->pc) * 0x9e3779b97f4a7c15U) + active_lanes(wave);
    if (role_of(instruction) == ROLE_COMPARE && comparisons->count < MAX_COMPARISONS)
        comparisons->differences[comparisons->count++] = read_one_lane(wave, &instruction->sources[0], probe->lane) -
                                                         read_one_lane(wave, &instruction->sources[1], probe->lane);
}

static void run_copy(struct probe *probe, const struct wave *original, const uint32_t *guess)
{
    struct wave *wave = &probe->wave;
    unsigned limit = probe->kind == ISA_PROBE_FLOW ? MAX_FLOW_INSTRUCTIONS : MAX_INSTRUCTIONS;

    copy_wave(probe, original);
    probe->guess = guess;
    probe->compares_with_guess = false;
    probe->store.pc = probe->path = probe->comparisons.count = 0;
    probe->repeats = probe->other_count = probe->row_count = 0;
    for (unsigned count = 0; count < limit && probe->repeats < REPEATS_OF_A_POLL; count++) {
        const struct instruction *instruction = wave->instruction;
        if (!instruction || meets_other_waves(instruction))
            break;
        note_step(probe, instruction);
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

/*
 * A loop such as `while (head - tail == size)` waits only for some values. The runs with 0 and with 1 show which value
 * makes the two sides equal.
 */
static bool waits_at_threshold(struct probe *probe, const struct wave *wave, const struct comparisons runs[2])
{
    unsigned i = 0;

    while (i < runs[0].count && i < runs[1].count && runs[0].differences[i] == runs[1].differences[i])
        i++;
    if (i == runs[0].count || i == runs[1].count)
        return false;

    uint32_t slope = runs[1].differences[i] - runs[0].differences[i];
    for (uint32_t step = 0; step < 3 && (slope == 1 || slope == UINT32_MAX); step++) {
        uint32_t guess = step - 1 - (runs[0].differences[i] * slope);
        run_copy(probe, wave, &guess);
        if (probe->repeats >= REPEATS_OF_A_POLL)
            return true;
    }
    return false;
}

static enum isa_load_purpose find_purpose(struct probe *probe, const struct wave *wave)
{
    static const uint32_t guesses[] = {0, 1, UINT32_MAX};
    struct comparisons runs[2];
    size_t compared = 0;

    for (size_t i = 0; i <= ISA_COUNT(guesses) && compared < ISA_COUNT(guesses); i++) {
        run_copy(probe, wave, i < ISA_COUNT(guesses) ? &guesses[i] : NULL);
        if (probe->repeats >= REPEATS_OF_A_POLL)
            return ISA_LOAD_POLL;
        compared += probe->compares_with_guess;
        if (i < ISA_COUNT(runs))
            runs[i] = probe->comparisons;
    }
    if (compared < 2 && waits_at_threshold(probe, wave, runs))
        return ISA_LOAD_POLL;
    /* A minimum or maximum skips its compare-and-swap for some values. A lock expects only one. */
    return compared >= 2 ? ISA_LOAD_UPDATE : ISA_LOAD_DATA;
}

/* The result of a test has two values, so it takes three to show that the loaded value itself goes on. */
static enum isa_load_purpose find_flow(struct probe *probe, const struct wave *wave)
{
    static const uint32_t guesses[] = {0, 1, UINT32_MAX, 0x40490fdb, 0x4b3c1234};
    struct first_store stores[ISA_COUNT(guesses)];
    uint64_t first_path = 0;
    unsigned different = 0;
    bool is_tested = false;

    for (size_t i = 0; i < ISA_COUNT(guesses); i++) {
        run_copy(probe, wave, &guesses[i]);
        stores[i] = probe->store;
        first_path = i == 0 ? probe->path : first_path;
        if (stores[i].pc != stores[0].pc)
            return ISA_LOAD_TESTED;
        is_tested |= probe->path != first_path;
        size_t same = 0;
        while (stores[same].digest != stores[i].digest)
            same++;
        different += same == i;
    }
    if (different < 3 || !stores[0].pc)
        return is_tested ? ISA_LOAD_TESTED : ISA_LOAD_DATA;
    return stores[0].space == ISA_SPACE_LDS ? ISA_LOAD_FOR_LDS : ISA_LOAD_FOR_GLOBAL;
}

enum isa_load_purpose isa_probe_load(const struct isa_access *access, enum isa_probe_kind kind)
{
    /* Each of the device's threads keeps one, and never ends. */
    static _Thread_local struct probe *probe;
    const struct wave *wave = &access->location->group->waves[access->location->wave];

    if (!probe && !(probe = aligned_alloc(_Alignof(struct probe), sizeof(*probe))))
        return ISA_LOAD_DATA;
    probe->real_host = wave->executor->host;
    probe->host = (struct isa_host){
        .context = probe,
        .die = probe->real_host->die,
        .unit = probe->real_host->unit,
        .translate = translate,
        .resolve = probe->real_host->resolve ? resolve : NULL,
        .observe_access = observe_access,
    };
    probe->executor = *wave->executor;
    probe->executor.host = &probe->host;
    probe->executor.fault = &probe->fault;
    probe->kind = kind;
    probe->space = access->space;
    probe->lane = __builtin_ctzll(access->lanes);
    probe->address = access->addresses[probe->lane];
    return kind == ISA_PROBE_FLOW ? find_flow(probe, wave) : find_purpose(probe, wave);
}
