/*
 * Scratch, each lane's private memory. Word N of all the lanes lies in one row, so a wave's access to a variable is
 * dense.
 */
#include "memory.h"

/* A chip reads another wave's bytes, to no harm. A tool that watches the wave is told by the fault. */
static bool may_overrun(const struct wave *wave, const struct transfer *transfer)
{
    return transfer->kind == ISA_ACCESS_READ && wave->group->dispatch->launch.allows_overruns && !wave->watch;
}

/*
 * `base` may lie past the wave's own base by whole rows: compilers pass the stack pointer that way. A lane that may
 * read outside its bytes gets zeros, and is taken out of the transfer.
 */
static bool check_range(struct wave *wave, struct transfer *transfer, uint64_t base, uint64_t addresses[LANES],
                        uint64_t *odd_lanes)
{
    uint64_t row_bytes = 4 * (uint64_t)wave->lane_count;
    uint64_t wave_bytes = scratch_bytes_of_wave(wave);

    for (uint64_t lanes = transfer->lanes; lanes;) {
        unsigned lane = take_lane(&lanes);
        uint32_t offset = (uint32_t)transfer->addresses[lane];
        /* The offset may be negative, from a stack pointer in `base`. */
        uint64_t first_row = base + (uint64_t)((int32_t)offset >> 2) * row_bytes;
        uint64_t last_row = first_row + (offset % 4 + transfer->size - 1) / 4 * row_bytes;

        addresses[lane] = first_row + 4ULL * lane + offset % 4;
        *odd_lanes |= (uint64_t)(offset % 4 && last_row != first_row) << lane;
        if (first_row - wave->scratch_base < wave_bytes && last_row - wave->scratch_base < wave_bytes)
            continue;
        if (!may_overrun(wave, transfer)) {
            isa_fault_access(wave, ISA_FAULT_SCRATCH_RANGE, transfer->kind, lane, addresses[lane]);
            return false;
        }
        transfer->lanes &= ~(1ULL << lane);
        for (unsigned word = 0; word < (transfer->size + 3) / 4; word++)
            transfer->result[word][lane] = 0;
    }
    return true;
}

static bool transfer_words(struct wave *wave, struct transfer piece, uint64_t addresses[LANES])
{
    unsigned words = (piece.size + 3) / 4;

    piece.size = piece.size < 4 ? piece.size : 4;
    while (isa_transfer(wave, &piece)) {
        if (--words == 0)
            return true;
        for (uint64_t lanes = piece.lanes; lanes;)
            addresses[take_lane(&lanes)] += 4ULL * wave->lane_count;
        next_word(&piece);
    }
    return false;
}

static bool transfer_bytes(struct wave *wave, const struct transfer *whole, uint64_t addresses[LANES])
{
    plane bytes = {0};
    struct transfer piece = *whole;

    piece.size = 1;
    piece.data = piece.result = &bytes;
    for (unsigned i = 0; i < whole->size; i++) {
        unsigned shift = 8 * (i % 4);
        for (unsigned lane = 0; whole->kind == ISA_ACCESS_WRITE && lane < LANES; lane++)
            bytes[lane] = whole->data[i / 4][lane] >> shift;
        if (!isa_transfer(wave, &piece))
            return false;
        for (uint64_t lanes = whole->lanes; lanes;) {
            unsigned lane = take_lane(&lanes);
            if (whole->kind == ISA_ACCESS_READ)
                whole->result[i / 4][lane] = (whole->result[i / 4][lane] & low_mask(shift)) | bytes[lane] << shift;
            addresses[lane] += addresses[lane] % 4 == 3 ? 4ULL * wave->lane_count - 3 : 1;
        }
    }
    return true;
}

bool isa_transfer_scratch(struct wave *wave, const struct transfer *transfer, uint64_t base)
{
    uint64_t addresses[LANES];
    uint64_t odd_lanes = 0;
    struct transfer interleaved = *transfer;

    if (!check_range(wave, &interleaved, base, addresses, &odd_lanes))
        return false;
    interleaved.space = ISA_SPACE_SCRATCH;
    interleaved.addresses = addresses;
    if (transfer->kind == ISA_ACCESS_ATOMIC && transfer->lanes && (transfer->size > 4 || odd_lanes)) {
        isa_fault_illegal(wave, wave->instruction, "an atomic on scratch cannot span two words");
        return false;
    }
    return odd_lanes ? transfer_bytes(wave, &interleaved, addresses) : transfer_words(wave, interleaved, addresses);
}
