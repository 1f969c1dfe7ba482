/* Shows an access to the observer, and carries undefined bytes between registers and memory. */
#include "../code.h"
#include "pointers.h"

#include <stdlib.h>

/* The number of the vector register that `planes` is, or FIRST_SCALAR and above for a temporary. */
static uintptr_t register_at(const struct wave *wave, plane *planes)
{
    return ((uintptr_t)planes - (uintptr_t)wave->vgprs) / sizeof(plane);
}

static unsigned word_count(const struct transfer *transfer)
{
    return (transfer->size + 3) / 4;
}

static bool changes_nothing(const struct transfer *transfer)
{
    enum atomic_operation operation = transfer->atomic;

    if (operation != ATOMIC_ADD && operation != ATOMIC_SUB && operation != ATOMIC_OR && operation != ATOMIC_XOR &&
        operation != ATOMIC_CMPSWAP)
        return false;
    for (uint64_t lanes = transfer->lanes; lanes;) {
        unsigned lane = take_lane(&lanes);
        for (unsigned word = 0; word < word_count(transfer); word++) {
            if (transfer->data[word][lane] != (operation == ATOMIC_CMPSWAP ? transfer->second_data[word][lane] : 0))
                return false;
        }
    }
    return true;
}

/* ---- What a store takes from the registers ---- */

/* The undefined bits of one word of a store's data, in `bits`. Returns their origin, or 0 if there are none. */
static uint32_t stored_bits(const struct wave *wave, const struct transfer *transfer, unsigned word, plane bits)
{
    const struct undefined *undefined = &wave->watch->undefined;
    const struct instruction *instruction = wave->instruction;
    unsigned traits = instruction->opcode->traits;
    uintptr_t number = register_at(wave, transfer->data);

    if (instruction->memory.to_lds && undefined->loaded_origin) {
        memcpy(bits, undefined->loaded_bits[word], sizeof(plane));
        return undefined->loaded_origin;
    }
    if (traits & TRAIT_FORMAT)
        return 0;
    if (number >= FIRST_SCALAR && (traits & (TRAIT_TWO | TRAIT_HIGH_HALF)))
        number = instruction->sources[traits & TRAIT_TWO ? MEMORY_SECOND_DATA : MEMORY_DATA].index;
    if (number >= FIRST_SCALAR || !undefined->origins[number + word])
        return 0;
    for (unsigned lane = 0; lane < wave->lane_count; lane++)
        bits[lane] = undefined->vector_bits[number + word][lane] >> (traits & TRAIT_HIGH_HALF ? 16 : 0);
    return undefined->origins[number + word];
}

/* A byte in which a bit field has been set counts as defined. The result of arithmetic is no such byte. */
static unsigned undefined_bytes(uint32_t bits, uint32_t origin)
{
    unsigned bytes = 0;

    for (unsigned byte = 0; byte < 4; byte++, bits >>= 8)
        bytes |= (origin & ISA_ORIGIN_COMPUTED ? (bits & 0xff) != 0 : (bits & 0xff) == 0xff) << byte;
    return bytes;
}

/* False if the data is all defined. */
static bool describe_stored(const struct wave *wave, const struct transfer *transfer, struct isa_undefined *stored)
{
    plane bits;

    stored->lanes = 0;
    for (unsigned word = 0; word < word_count(transfer); word++) {
        uint32_t origin = stored_bits(wave, transfer, word, bits);
        for (uint64_t lanes = origin ? transfer->lanes : 0; lanes;) {
            unsigned lane = take_lane(&lanes);
            uint64_t bytes = (uint64_t)undefined_bytes(bits[lane], origin) << 4 * word & low_mask(transfer->size);
            if (!bytes)
                continue;
            if (!stored->lanes || (origin & ISA_ORIGIN_COMPUTED))
                stored->origin = origin;
            stored->bytes[lane] = bytes | (bit(stored->lanes, lane) ? stored->bytes[lane] : 0);
            stored->lanes |= 1ULL << lane;
        }
    }
    return stored->lanes != 0;
}

/* ---- What a load brings ---- */

/* Where the bits of a load wait for the end of the instruction. NULL where it converts or transposes its data. */
static plane *start_loading(struct wave *wave, const struct transfer *transfer, uint32_t origin)
{
    struct undefined *undefined = &wave->watch->undefined;
    const struct instruction *instruction = wave->instruction;
    const struct opcode *opcode = instruction->opcode;
    uintptr_t number = register_at(wave, transfer->result);
    uintptr_t first = number < FIRST_SCALAR ? number - instruction->result.index : 0;
    bool is_whole = (transfer->flags & ISA_ACCESS_SCALAR) || instruction->memory.to_lds ||
                    (opcode->size > 0 && opcode->size < 4 && opcode->size == transfer->size);

    if ((number >= FIRST_SCALAR && !is_whole) || (opcode->traits & TRAIT_FORMAT) ||
        first + word_count(transfer) > MAX_LOADED_WORDS)
        return NULL;
    if (!undefined->loaded_origin)
        memset(undefined->loaded_bits, 0, sizeof(undefined->loaded_bits));
    undefined->loaded_origin = origin;
    return &undefined->loaded_bits[first];
}

static void take_loaded(struct wave *wave, const struct transfer *transfer, const struct isa_undefined *loaded)
{
    plane *bits = start_loading(wave, transfer, loaded->origin);

    for (uint64_t lanes = bits ? loaded->lanes : 0; lanes;) {
        unsigned lane = take_lane(&lanes);
        for (uint64_t bytes = loaded->bytes[lane] & low_mask(transfer->size); bytes;) {
            unsigned byte = take_lane(&bytes);
            bits[byte / 4][lane] |= 0xffU << 8 * (byte % 4);
        }
    }
}

/* ---- Scratch, which is the wave's own and is followed like its registers ---- */

static size_t row_bytes(const struct wave *wave)
{
    return 4 * (size_t)wave->lane_count;
}

static bool start_using_scratch(struct wave *wave)
{
    struct undefined *undefined = &wave->watch->undefined;
    size_t rows = (wave->group->dispatch->scratch_lane_bytes + 3ULL) / 4;

    if (rows > undefined->scratch_capacity) {
        free(undefined->scratch_bits);
        free(undefined->scratch_origins);
        undefined->scratch_bits = malloc(rows * sizeof(plane));
        undefined->scratch_origins = malloc(rows * sizeof(uint32_t));
        undefined->scratch_capacity = undefined->scratch_bits && undefined->scratch_origins ? rows : 0;
    }
    if (rows > undefined->scratch_capacity) {
        isa_fault_plain(wave, ISA_FAULT_HOST_MEMORY, "out of host memory while following undefined values");
        return false;
    }
    memset(undefined->scratch_origins, 0, rows * sizeof(uint32_t));
    undefined->in_scratch = true;
    return true;
}

/* A transfer of scratch is in range, and stays within one word for each lane. A row without an origin has stale bits.
 */
static bool store_to_scratch(struct wave *wave, const struct transfer *transfer)
{
    struct undefined *undefined = &wave->watch->undefined;
    plane bits;
    uint32_t origin = stored_bits(wave, transfer, 0, bits);

    if (origin && !undefined->in_scratch && !start_using_scratch(wave))
        return false;
    for (uint64_t lanes = undefined->in_scratch ? transfer->lanes : 0; lanes;) {
        unsigned lane = take_lane(&lanes);
        uint64_t offset = transfer->addresses[lane] - wave->scratch_base;
        size_t row = offset >> __builtin_ctzll(row_bytes(wave));
        uint32_t own = origin ? bits[lane] & low_mask(8 * transfer->size) : 0;

        if (own && !undefined->scratch_origins[row])
            memset(undefined->scratch_bits + (row * row_bytes(wave)), 0, row_bytes(wave));
        if (own)
            undefined->scratch_origins[row] = origin;
        if (undefined->scratch_origins[row])
            memcpy(undefined->scratch_bits + offset, &own, transfer->size);
    }
    return true;
}

static void load_from_scratch(struct wave *wave, const struct transfer *transfer)
{
    const struct undefined *undefined = &wave->watch->undefined;

    for (uint64_t lanes = transfer->lanes; lanes;) {
        unsigned lane = take_lane(&lanes);
        uint64_t offset = transfer->addresses[lane] - wave->scratch_base;
        uint32_t origin = undefined->scratch_origins[offset >> __builtin_ctzll(row_bytes(wave))];
        uint32_t own = 0;

        if (origin)
            memcpy(&own, undefined->scratch_bits + offset, transfer->size);
        plane *bits = own ? start_loading(wave, transfer, origin) : NULL;
        if (bits)
            bits[0][lane] = own;
    }
}

static bool pass_scratch(struct wave *wave, const struct transfer *transfer)
{
    const struct watch *watch = wave->watch;

    if (watch->pointers.in_use)
        isa_pointers_pass_scratch(wave, transfer);
    if (transfer->kind == ISA_ACCESS_READ && watch->undefined.in_scratch)
        load_from_scratch(wave, transfer);
    if (transfer->kind == ISA_ACCESS_WRITE && (watch->undefined.count > 0 || watch->undefined.in_scratch))
        return store_to_scratch(wave, transfer);
    return true;
}

/* ---- Showing ---- */

static bool call_observer(struct wave *wave, const struct isa_access *access)
{
    const struct isa_host *host = wave->executor->host;

    if (host->observe_access(host->context, access))
        return true;
    isa_fault_plain(wave, ISA_FAULT_STOPPED, "stopped by the checker");
    return false;
}

static bool is_awaited(struct wave *wave)
{
    const struct instruction *next = isa_code_find(wave, wave->instruction->pc + wave->instruction->length);

    return next && isa_waits_for_all_stores(wave->target, next);
}

static bool show_watched(struct wave *wave, const struct transfer *transfer, struct isa_access *access)
{
    struct watch *watch = wave->watch;
    struct isa_undefined stored;
    struct isa_undefined loaded;

    loaded.lanes = 0;
    access->location = &watch->location;
    access->loaded = &loaded;
    if (transfer->space == ISA_SPACE_SCRATCH)
        return call_observer(wave, access) && pass_scratch(wave, transfer);

    if (access->data && (watch->undefined.count > 0 || watch->undefined.loaded_origin) &&
        describe_stored(wave, transfer, &stored))
        access->stored = &stored;
    if (transfer->space == ISA_SPACE_GLOBAL) {
        watch->has_stores_in_flight |= transfer->kind == ISA_ACCESS_WRITE;
        access->flags |= transfer->kind == ISA_ACCESS_WRITE && is_awaited(wave) ? ISA_ACCESS_AWAITED : 0;
        access->derived_from = watch->pointers.in_use ? isa_pointers_base(wave, transfer) : 0;
    }
    if (!call_observer(wave, access))
        return false;
    if (loaded.lanes)
        take_loaded(wave, transfer, &loaded);
    return true;
}

bool isa_show_access(struct wave *wave, const struct transfer *transfer)
{
    struct isa_access access = {
        .space = transfer->space,
        .kind = transfer->kind,
        .flags = transfer->flags,
        .size = transfer->size,
        .lanes = transfer->lanes,
        .addresses = transfer->addresses,
        .lds = wave->group->lds,
        .data = transfer->kind != ISA_ACCESS_READ ? (const uint32_t *)transfer->data : NULL,
    };

    if (transfer->kind == ISA_ACCESS_ATOMIC) {
        access.flags |= transfer->atomic == ATOMIC_SWAP ? ISA_ACCESS_SWAP : 0;
        access.flags |= changes_nothing(transfer) ? ISA_ACCESS_NO_CHANGE : 0;
        if (transfer->atomic == ATOMIC_CMPSWAP || transfer->atomic == ATOMIC_FCMPSWAP)
            access.compared = transfer->second_data[0];
    }
    if (wave->watch)
        return show_watched(wave, transfer, &access);

    struct isa_location location = isa_locate(wave);
    access.location = &location;
    return call_observer(wave, &access);
}
