/* DPP, the LDS unit's permutations, and the rows of meanings/cross_lane.def. */
#include "cross_lane.h"
#include "control.h"
#include "decode.h"

#include <pthread.h>

#define NO_LANE (-1)

/* ---- DPP ---- */

static int whole_wave_source(unsigned control, int lane)
{
    switch (control) {
    case 0x130:
        return lane + 1 < LANES ? lane + 1 : NO_LANE;
    case 0x134:
        return (lane + 1) % LANES;
    case 0x138:
        return lane - 1;
    case 0x13c:
        return (lane + LANES - 1) % LANES;
    case 0x140:
        return lane ^ 15;
    case 0x141:
        return lane ^ 7;
    case 0x142:
        return (lane & ~15) - 1;
    default:
        return lane >= 32 ? 31 : NO_LANE;
    }
}

ISA_INLINE int dpp_source(const struct dpp *dpp, int lane)
{
    int row = lane & ~15;
    int column = lane & 15;
    int amount = (int)dpp->control & 15;

    if (dpp->kind == DPP_8)
        return (lane & ~7) | (int)(dpp->control >> 3 * (lane % 8) & 7);
    switch (dpp->control >> 4) {
    case 0x10:
        return column + amount < 16 ? lane + amount : NO_LANE;
    case 0x11:
        return column >= amount ? lane - amount : NO_LANE;
    case 0x12:
        return row | ((column - amount) & 15);
    case 0x13:
    case 0x14:
        return whole_wave_source(dpp->control, lane);
    case 0x15:
        return row | amount;
    case 0x16:
        return lane ^ amount;
    default:
        return (int)lane_in_quad(dpp->control, lane);
    }
}

int8_t isa_dpp_sources[DPP_CONTROLS][LANES];

static void fill_dpp_sources(void)
{
    for (uint32_t control = 0; control < DPP_CONTROLS; control++) {
        for (int lane = 0; lane < LANES; lane++)
            isa_dpp_sources[control][lane] =
                (int8_t)dpp_source(&(struct dpp){.kind = DPP_16, .control = control}, lane);
    }
}

void isa_prepare_dpp(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_dpp_sources);
}

uint64_t isa_permute_source(const struct wave *wave, const struct dpp *dpp, unsigned words, const uint32_t *from,
                            plane *to)
{
    uint64_t readable = dpp->fetch_inactive ? wave->all_lanes : active_lanes(wave);
    uint64_t writing = 0;

    for (unsigned lane = 0; lane < wave->lane_count; lane++) {
        int source = dpp_source(dpp, (int)lane);
        bool valid = source != NO_LANE && bit(readable, source);
        bool enabled = bit(dpp->row_mask, lane / 16) && bit(dpp->bank_mask, lane / 4 % 4);

        to[0][lane] = valid ? from[source] : 0;
        if (words == 2)
            to[1][lane] = valid ? from[LANES + source] : 0;
        writing |= (uint64_t)(enabled && (valid || dpp->zero_invalid)) << lane;
    }
    return writing & active_lanes(wave);
}

/* ---- The LDS unit's permutations, which use no LDS. An inactive lane gives 0. ---- */

static void write_lanes(struct wave *wave, unsigned index, const uint32_t *values, uint64_t lanes)
{
    while (lanes) {
        unsigned lane = take_lane(&lanes);
        wave->vgprs[index][lane] = values[lane];
    }
}

void isa_run_swizzle(struct wave *wave, const struct instruction *instruction)
{
    const uint32_t *data = wave->vgprs[instruction->sources[MEMORY_ADDRESS].index];
    uint64_t lanes = active_lanes(wave);
    plane values = {0};

    for (unsigned lane = 0; lane < wave->lane_count; lane++) {
        unsigned source = swizzle_source(instruction->immediate, lane);
        values[lane] = bit(lanes, source) ? data[source] : 0;
    }
    write_lanes(wave, instruction->result.index, values, lanes);
}

ISA_INLINE unsigned addressed_lane(const struct wave *wave, const struct instruction *instruction, unsigned lane)
{
    uint32_t number = (wave->vgprs[instruction->sources[MEMORY_ADDRESS].index][lane] + instruction->immediate) / 4;
    return wave->target->permutes_whole_wave ? number & (wave->lane_count - 1) : (lane & 32) | number % 32;
}

void isa_run_push_permute(struct wave *wave, const struct instruction *instruction)
{
    const uint32_t *data = wave->vgprs[instruction->sources[MEMORY_DATA].index];
    plane values = {0};

    for (uint64_t lanes = active_lanes(wave); lanes;) {
        unsigned lane = take_lane(&lanes);
        values[addressed_lane(wave, instruction, lane)] = data[lane];
    }
    write_lanes(wave, instruction->result.index, values, active_lanes(wave));
}

/* The parameter says that inactive lanes give their value too. */
void isa_run_pull_permute(struct wave *wave, const struct instruction *instruction)
{
    const uint32_t *data = wave->vgprs[instruction->sources[MEMORY_DATA].index];
    uint64_t lanes = active_lanes(wave);
    uint64_t readable = instruction->opcode->parameter ? wave->all_lanes : lanes;
    plane values = {0};

    for (unsigned lane = 0; lane < wave->lane_count; lane++) {
        unsigned source = addressed_lane(wave, instruction, lane);
        values[lane] = bit(readable, source) ? data[source] : 0;
    }
    write_lanes(wave, instruction->result.index, values, lanes);
}

/* ---- Vector instructions that are not one formula for each lane ---- */

static unsigned chosen_lane(const struct wave *wave, const struct instruction *instruction)
{
    return read_scalar(wave, &instruction->sources[1]) & (wave->lane_count - 1);
}

static void read_first_lane(struct wave *wave, const struct instruction *instruction)
{
    wave->sgprs[instruction->result.index] = read_one_lane(wave, &instruction->sources[0], first_active_lane(wave));
}

static void read_lane(struct wave *wave, const struct instruction *instruction)
{
    wave->sgprs[instruction->result.index] =
        read_one_lane(wave, &instruction->sources[0], chosen_lane(wave, instruction));
}

static void write_lane(struct wave *wave, const struct instruction *instruction)
{
    wave->vgprs[instruction->result.index][chosen_lane(wave, instruction)] =
        read_scalar(wave, &instruction->sources[0]);
}

/* Two scalars hold four bits for each lane of a row, or one vector has them in each lane. */
static unsigned chosen_column(const struct wave *wave, const struct instruction *instruction, unsigned lane)
{
    if (instruction->sources[2].file == FILE_NONE)
        return read_one_lane(wave, &instruction->sources[1], lane) & 15;
    return read_scalar(wave, &instruction->sources[1 + lane / 8 % 2]) >> 4 * (lane % 8) & 15;
}

/* The parameter is 16 to read from the neighbouring row, 0 to read from one's own. */
static void permute_rows(struct wave *wave, const struct instruction *instruction)
{
    uint64_t lanes = active_lanes(wave);
    uint64_t readable = instruction->dpp.fetch_inactive ? wave->all_lanes : lanes;
    plane values = {0};

    for (unsigned lane = 0; lane < wave->lane_count; lane++) {
        unsigned source = ((lane & ~15U) ^ instruction->opcode->parameter) | chosen_column(wave, instruction, lane);
        if (bit(readable, source))
            values[lane] = read_one_lane(wave, &instruction->sources[0], source);
        else if (!instruction->dpp.zero_invalid)
            lanes &= ~(1ULL << lane);
    }
    write_lanes(wave, instruction->result.index, values, lanes);
}

/* A wave32 has no other half, and does nothing. */
static void exchange_halves(struct wave *wave, const struct instruction *instruction)
{
    plane values;

    if (wave->lane_count < LANES)
        return;
    for (unsigned lane = 0; lane < LANES; lane++)
        values[lane] = read_one_lane(wave, &instruction->sources[0], lane ^ 32);
    write_lanes(wave, instruction->result.index, values, active_lanes(wave));
}

/* Swaps the odd rows of the destination with the even rows of the source. The parameter is the length of a row. */
static void swap_rows(struct wave *wave, const struct instruction *instruction)
{
    unsigned length = instruction->opcode->parameter;
    uint32_t *first = wave->vgprs[instruction->result.index];
    uint32_t *second = wave->vgprs[instruction->sources[0].index];
    uint64_t lanes = active_lanes(wave);

    for (unsigned even = 0; even < LANES; even++) {
        if (even & length)
            continue;
        uint32_t from_first = first[even + length];
        if (bit(lanes, even + length))
            first[even + length] = second[even];
        if (bit(lanes, even))
            second[even] = from_first;
    }
}

static void swap_register_halves(struct wave *wave, const struct instruction *instruction)
{
    uint32_t *first = wave->vgprs[instruction->result.index];
    uint32_t *second = wave->vgprs[instruction->sources[0].index];
    unsigned first_shift = instruction->result.select == SELECT_WORD_1 ? 16 : 0;
    unsigned second_shift = instruction->sources[0].select == SELECT_WORD_1 ? 16 : 0;

    for (uint64_t lanes = active_lanes(wave); lanes;) {
        unsigned lane = take_lane(&lanes);
        uint32_t from_first = first[lane] >> first_shift;
        first[lane] = replace_bits(first[lane], first_shift, 16, second[lane] >> second_shift);
        second[lane] = replace_bits(second[lane], second_shift, 16, from_first);
    }
}

/* Past the register file, a read gives v0 and a write is dropped. */
static void move_or_swap(struct wave *wave, const struct instruction *instruction, bool swap)
{
    enum relative relative = instruction->opcode->parameter;
    struct operand source = instruction->sources[0];
    uint64_t from = relative_index(wave, &source, relative, RELATIVE_SOURCE);
    uint64_t to = relative_index(wave, &instruction->result, relative, RELATIVE_RESULT);

    if (source.file == FILE_VECTOR)
        source.index = from < AGPR_BASE ? from : 0;
    for (uint64_t lanes = to < AGPR_BASE ? active_lanes(wave) : 0; lanes;) {
        unsigned lane = take_lane(&lanes);
        uint32_t value = read_one_lane(wave, &source, lane);
        if (swap && source.file == FILE_VECTOR && from < AGPR_BASE)
            wave->vgprs[from][lane] = wave->vgprs[to][lane];
        wave->vgprs[to][lane] = value;
    }
}

static void move_registers(struct wave *wave, const struct instruction *instruction)
{
    move_or_swap(wave, instruction, false);
}

static void swap_registers(struct wave *wave, const struct instruction *instruction)
{
    move_or_swap(wave, instruction, true);
}

static const struct opcode rows[] = {
#define CROSS_LANE(mnemonic, FORM, D, A, B, C, handler, value)                                                         \
    {.name = #mnemonic,                                                                                                \
     .form = FORM_##FORM,                                                                                              \
     .result_type = TYPE_##D,                                                                                          \
     .source_types = {TYPE_##A, TYPE_##B, TYPE_##C},                                                                   \
     .run = (handler),                                                                                                 \
     .parameter = (value)},
#include "meanings/cross_lane.def"
};

const struct meaning_table isa_cross_lane_meanings = {rows, ISA_COUNT(rows)};
