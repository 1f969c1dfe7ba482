/* Translation, range checks, and moving the lanes' data. */
#include "memory.h"

#include "../watch/watch.h"

/* Tensile's kernels aim a lane at this offset in order to drop its write. */
#define LDS_DISCARD_START 0xf00000
#define LDS_DISCARD_END 0x1000000

/* ---- Translation ---- */

/* Finds the first of `*size` bytes, and cuts `*size` down to those that lie together. */
ISA_INLINE uint8_t *locate(struct wave *wave, const struct transfer *transfer, unsigned lane, uint64_t address,
                           uint32_t *size)
{
    const struct isa_host *host = wave->executor->host;
    uint64_t room = ISA_PAGE_SIZE - address % ISA_PAGE_SIZE;
    uint8_t *bytes = NULL;

    if (host->resolve) {
        unsigned flags = transfer->flags | (transfer->space == ISA_SPACE_SCRATCH ? ISA_ACCESS_SCRATCH : 0);
        bytes = host->resolve(host->context, address, *size < room ? *size : room, transfer->kind, flags);
    } else {
        const struct isa_mapping *mapping =
            find_mapping(wave->executor, address / ISA_PAGE_SIZE, address, transfer->kind);
        if (mapping) {
            bytes = (uint8_t *)mapping->host + (address - mapping->base);
            room = mapping->size - (address - mapping->base);
        }
    }
    if (!bytes)
        isa_fault_access(wave, ISA_FAULT_MEMORY, transfer->kind, lane, address);
    *size = *size < room ? *size : room;
    return bytes;
}

bool isa_copy_bytes(struct wave *wave, const struct transfer *transfer, unsigned lane, void *bytes)
{
    for (uint32_t done = 0, size = 0; done < transfer->size; done += size) {
        size = transfer->size - done;
        uint8_t *memory = locate(wave, transfer, lane, transfer->addresses[lane] + done, &size);
        if (!memory)
            return false;
        if (transfer->kind == ISA_ACCESS_READ)
            copy_whole((uint8_t *)bytes + done, memory, size);
        else
            copy_whole(memory, (uint8_t *)bytes + done, size);
    }
    return true;
}

/* ---- Moving data ---- */

ISA_INLINE void move_lanes_of_size(const struct transfer *transfer, uint64_t lanes, const struct isa_mapping *mapping,
                                   unsigned size)
{
    const uint64_t *addresses = transfer->addresses;
    uint8_t *host = mapping->host;
    uint64_t base = mapping->base;
    bool reading = transfer->kind == ISA_ACCESS_READ;
    plane *registers = reading ? transfer->result : transfer->data;

    if (reading && (lanes == UINT64_MAX || lanes == UINT32_MAX)) {
        size_t count = lanes == UINT32_MAX ? 32 : 64;
#pragma GCC unroll 4
        for (size_t lane = 0; lane < count; lane++)
            load_lane(registers, lane, host + (addresses[lane] - base), size);
        return;
    }
    while (lanes) {
        unsigned lane = take_lane(&lanes);
        if (reading)
            load_lane(registers, lane, host + (addresses[lane] - base), size);
        else
            store_lane(registers, lane, host + (addresses[lane] - base), size);
    }
}

/* All of the lanes' bytes lie in the mapping. */
static void move_lanes(const struct transfer *transfer, uint64_t lanes, const struct isa_mapping *mapping)
{
    switch (transfer->size) {
    case 1:
        move_lanes_of_size(transfer, lanes, mapping, 1);
        break;
    case 2:
        move_lanes_of_size(transfer, lanes, mapping, 2);
        break;
    case 4:
        move_lanes_of_size(transfer, lanes, mapping, 4);
        break;
    case 8:
        move_lanes_of_size(transfer, lanes, mapping, 8);
        break;
    case 12:
        move_lanes_of_size(transfer, lanes, mapping, 12);
        break;
    default:
        move_lanes_of_size(transfer, lanes, mapping, 16);
        break;
    }
}

/* Those of `lanes` whose bytes all lie in the mapping. */
static uint64_t lanes_within(const struct transfer *transfer, uint64_t lanes, const struct isa_mapping *mapping)
{
    const uint64_t *addresses = transfer->addresses;
    uint64_t last = mapping->size - transfer->size;
    uint64_t within = 0;

    if (mapping->size < transfer->size)
        return 0;
    if (lanes == UINT64_MAX || lanes == UINT32_MAX) {
        /* A sign bit in either difference marks a lane outside. The host's vectors need no comparison for that. */
        uint64_t signs = 0;
        for (size_t lane = 0; lane < (size_t)(lanes == UINT32_MAX ? 1 : 2) * 32; lane++)
            signs |= (addresses[lane] - mapping->base) | (last + mapping->base - addresses[lane]);
        if (!bit(signs, 63))
            return lanes;
    }
    while (lanes) {
        unsigned lane = take_lane(&lanes);
        within |= (uint64_t)(addresses[lane] - mapping->base <= last) << lane;
    }
    return within;
}

static uint64_t lane_value(plane *words, unsigned lane, unsigned size)
{
    return words ? join_words(words[0][lane], size == 8 ? words[1][lane] : 0) : 0;
}

static void apply_atomic(const struct transfer *transfer, unsigned lane, void *memory)
{
    uint64_t old = (transfer->space == ISA_SPACE_LDS ? isa_apply_atomic_in_lds : isa_apply_atomic)(
        memory, transfer->atomic, transfer->size, lane_value(transfer->data, lane, transfer->size),
        lane_value(transfer->second_data, lane, transfer->size));
    for (unsigned word = 0; transfer->result && word < transfer->size / 4; word++)
        transfer->result[word][lane] = (uint32_t)(old >> 32 * word);
}

static bool check_atomic_alignment(struct wave *wave, const struct transfer *transfer, unsigned lane)
{
    if ((transfer->addresses[lane] & (transfer->size - 1)) == 0)
        return true;
    isa_fault_misaligned(wave, lane, transfer->addresses[lane]);
    return false;
}

/* ---- Global memory ---- */

static bool transfer_one_lane(struct wave *wave, const struct transfer *transfer, unsigned lane)
{
    if (transfer->kind == ISA_ACCESS_ATOMIC) {
        uint32_t size = transfer->size;
        void *memory = check_atomic_alignment(wave, transfer, lane)
                           ? locate(wave, transfer, lane, transfer->addresses[lane], &size)
                           : NULL;
        if (memory)
            apply_atomic(transfer, lane, memory);
        return memory != NULL;
    }

    uint32_t words[MAX_LANE_WORDS] = {0};
    unsigned count = (transfer->size + 3) / 4;
    for (unsigned word = 0; transfer->kind == ISA_ACCESS_WRITE && word < count; word++)
        words[word] = transfer->data[word][lane];
    if (!isa_copy_bytes(wave, transfer, lane, words))
        return false;
    for (unsigned word = 0; transfer->kind == ISA_ACCESS_READ && word < count; word++)
        transfer->result[word][lane] = words[word];
    return true;
}

static bool transfer_global(struct wave *wave, const struct transfer *transfer)
{
    uint64_t lanes = transfer->lanes;
    bool together = transfer->kind != ISA_ACCESS_ATOMIC && !wave->executor->host->resolve;

    /* Lanes mostly share a mapping or two. When they are scattered over more, going one by one is faster. */
    for (unsigned round = 0; together && lanes && round < 2; round++) {
        uint64_t address = transfer->addresses[__builtin_ctzll(lanes)];
        const struct isa_mapping *mapping =
            find_mapping(wave->executor, address / ISA_PAGE_SIZE, address, transfer->kind);
        if (!mapping)
            break;
        uint64_t within = lanes_within(transfer, lanes, mapping);
        move_lanes(transfer, within, mapping);
        lanes &= ~within;
    }
    while (lanes) {
        if (!transfer_one_lane(wave, transfer, take_lane(&lanes)))
            return false;
    }
    return true;
}

/* ---- LDS ---- */

/* The chip reads zeros past the end, and tuned kernels count on that when they read ahead. A write there is a bug. */
static bool transfer_outside_lds(struct wave *wave, const struct transfer *transfer, unsigned lane)
{
    const struct isa_group *group = wave->group;
    uint64_t address = transfer->addresses[lane];

    if (transfer->kind == ISA_ACCESS_READ) {
        uint32_t words[MAX_LANE_WORDS] = {0};
        if (address < group->lds_bytes)
            memcpy(words, group->lds + address, group->lds_bytes - address);
        for (unsigned word = 0; word < (transfer->size + 3) / 4; word++)
            transfer->result[word][lane] = words[word];
        return true;
    }
    if (transfer->kind == ISA_ACCESS_WRITE && address >= LDS_DISCARD_START && address < LDS_DISCARD_END)
        return true;
    if (group->dispatch->launch.allows_overruns) {
        for (unsigned word = 0; transfer->result && word < transfer->size / 4; word++)
            transfer->result[word][lane] = 0;
        return true;
    }
    isa_fault_access(wave, ISA_FAULT_LDS_RANGE, transfer->kind, lane, address);
    return false;
}

static bool transfer_lds(struct wave *wave, const struct transfer *transfer)
{
    struct isa_mapping mapping = {.size = wave->group->lds_bytes, .host = wave->group->lds};
    uint64_t within = lanes_within(transfer, transfer->lanes, &mapping);

    for (uint64_t outside = transfer->lanes & ~within; outside;) {
        if (!transfer_outside_lds(wave, transfer, take_lane(&outside)))
            return false;
    }
    if (transfer->kind != ISA_ACCESS_ATOMIC) {
        move_lanes(transfer, within, &mapping);
        return true;
    }
    while (within) {
        unsigned lane = take_lane(&within);
        if (!check_atomic_alignment(wave, transfer, lane))
            return false;
        apply_atomic(transfer, lane, wave->group->lds + transfer->addresses[lane]);
    }
    return true;
}

bool isa_transfer(struct wave *wave, const struct transfer *transfer)
{
    if (!transfer->lanes)
        return true;
    if (!isa_observe(wave, transfer))
        return false;
    if (wave->watch && wave->watch->only_shows)
        return true;
    return transfer->space == ISA_SPACE_LDS ? transfer_lds(wave, transfer) : transfer_global(wave, transfer);
}

bool isa_transfer_in_range(struct wave *wave, struct transfer transfer, uint64_t in_range)
{
    uint64_t outside = transfer.lanes & ~in_range;

    transfer.lanes &= in_range;
    if (!isa_transfer(wave, &transfer))
        return false;
    while (outside && transfer.result) {
        unsigned lane = take_lane(&outside);
        for (unsigned word = 0; word < (transfer.size + 3) / 4; word++)
            transfer.result[word][lane] = 0;
    }
    return true;
}

/* ---- Between registers and transfers ---- */

struct transfer isa_start_transfer(struct wave *wave, const struct instruction *instruction, plane *spare)
{
    const struct opcode *opcode = instruction->opcode;
    struct transfer transfer = {
        .space = ISA_SPACE_GLOBAL,
        .kind = ISA_ACCESS_READ,
        .flags = instruction->memory.flags,
        .size = opcode->size,
        .lanes = active_lanes(wave),
        .result = instruction->result.file == FILE_VECTOR ? &wave->vgprs[instruction->result.index] : NULL,
        .data = &wave->vgprs[instruction->sources[MEMORY_DATA].index],
    };

    if (opcode->form == FORM_LOAD) {
        if (opcode->size < 4 || instruction->memory.to_lds)
            transfer.result = spare;
    } else if (opcode->form == FORM_STORE) {
        transfer.kind = ISA_ACCESS_WRITE;
        if (opcode->traits & TRAIT_HIGH_HALF) {
            for (unsigned lane = 0; lane < LANES; lane++)
                spare[0][lane] = transfer.data[0][lane] >> 16;
            transfer.data = spare;
        }
    } else {
        transfer.kind = ISA_ACCESS_ATOMIC;
        transfer.atomic = opcode->parameter;
        transfer.second_data = transfer.atomic >= ATOMIC_CMPSWAP ? transfer.data + opcode->size / 4 : NULL;
    }
    return transfer;
}

/* Each lane has a word of LDS, or four when it loads more than one. */
static void write_to_lds(struct wave *wave, const struct instruction *instruction, plane *values)
{
    unsigned size = instruction->opcode->size > 4 ? instruction->opcode->size : 4;
    uint64_t addresses[LANES];
    for (unsigned lane = 0; lane < LANES; lane++)
        addresses[lane] = lds_address_in_m0(wave) + instruction->immediate + (size > 4 ? 16 : 4) * lane;

    struct transfer transfer = {
        .space = ISA_SPACE_LDS,
        .kind = ISA_ACCESS_WRITE,
        .size = size,
        .lanes = active_lanes(wave),
        .addresses = addresses,
        .data = values,
    };
    isa_transfer(wave, &transfer);
}

void isa_finish_load(struct wave *wave, const struct instruction *instruction, plane *spare)
{
    const struct opcode *opcode = instruction->opcode;
    if (opcode->form != FORM_LOAD || (opcode->size >= 4 && !instruction->memory.to_lds) ||
        (wave->watch && wave->watch->only_shows))
        return;

    uint32_t *result = instruction->memory.to_lds ? spare[0] : wave->vgprs[instruction->result.index];
    struct small_load small = describe_small_load(wave, opcode);

    for (uint64_t lanes = active_lanes(wave); lanes;) {
        unsigned lane = take_lane(&lanes);
        result[lane] = small_load_result(small, spare[0][lane], result[lane]);
    }
    if (instruction->memory.to_lds)
        write_to_lds(wave, instruction, spare);
}
