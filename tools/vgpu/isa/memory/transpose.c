/* Loads that hand a tile of a matrix to the lanes transposed: each lane addresses a row, and receives a column. */
#include "../element.h"
#include "memory.h"

/* Element N of a lane's result comes from lane `first + N * step`. */
struct column {
    unsigned first;
    unsigned step;
    unsigned length;
};

static bool load_rows(struct wave *wave, const struct instruction *instruction, struct transfer transfer, plane *rows)
{
    transfer.kind = ISA_ACCESS_READ;
    transfer.flags = instruction->memory.flags;
    transfer.size = instruction->opcode->size;
    transfer.result = rows;
    return isa_transfer(wave, &transfer);
}

static void deliver_column(struct wave *wave, const struct instruction *instruction, plane *rows, unsigned lane,
                           struct column column)
{
    unsigned bits = instruction->opcode->parameter;
    unsigned index = lane % (instruction->opcode->size * 8 / bits);
    uint32_t words[MAX_LANE_WORDS] = {0};

    for (unsigned n = 0; n < column.length; n++) {
        const uint32_t *row = (const uint32_t *)rows + column.first + n * column.step;
        pack_element(words, 1, bits, n, packed_element(row, LANES, bits, index));
    }
    for (unsigned word = 0; word < column.length * bits / 32; word++)
        wave->vgprs[instruction->result.index + word][lane] = words[word];
}

/* gfx12: each 8 of the first 32 lanes load 8 by 8 elements. In a wave64, the upper lanes get half of each column. */
void isa_run_transposing_load(struct wave *wave, const struct instruction *instruction)
{
    uint64_t addresses[LANES];
    plane rows[MAX_LANE_WORDS] = {0};
    struct transfer transfer = {.lanes = (uint32_t)active_lanes(wave), .addresses = addresses};

    isa_flat_addresses(wave, instruction, addresses);
    if (!load_rows(wave, instruction, transfer, rows))
        return;
    for (uint64_t lanes = active_lanes(wave); lanes;) {
        unsigned lane = take_lane(&lanes);
        deliver_column(wave, instruction, rows, lane,
                       (struct column){(lane & 24) + lane / 32 * 4, 1, 8 * 32 / wave->lane_count});
    }
}

/* gfx950: each 16 lanes read a tile of 16 columns from LDS, neighbouring lanes sharing a row. */
void isa_run_transposing_read(struct wave *wave, const struct instruction *instruction)
{
    unsigned length = instruction->opcode->size * 8 / instruction->opcode->parameter;
    uint64_t addresses[LANES];
    plane rows[MAX_LANE_WORDS] = {0};
    struct transfer transfer = {.space = ISA_SPACE_LDS, .lanes = active_lanes(wave), .addresses = addresses};

    isa_lds_addresses(wave, instruction, instruction->immediate, addresses);
    if (!load_rows(wave, instruction, transfer, rows))
        return;
    for (uint64_t lanes = active_lanes(wave); lanes;) {
        unsigned lane = take_lane(&lanes);
        deliver_column(wave, instruction, rows, lane,
                       (struct column){(lane & ~15U) + lane % 16 / length, 16 / length, length});
    }
}
