/* Flat, global and scratch instructions, which differ in how they make an address. */
#include "memory.h"

FOR_EACH_VECTOR_WIDTH void isa_flat_addresses(const struct wave *wave, const struct instruction *instruction,
                                              uint64_t *restrict addresses)
{
    const struct operand *vector = &instruction->sources[MEMORY_ADDRESS];
    const uint32_t *words = wave->vgprs[vector->index];
    uint64_t base = read_scalar(wave, &instruction->sources[MEMORY_BASE]) + (uint64_t)instruction->immediate;
    size_t count = (size_t)(wave->lane_count / 32) * 32;

    if (vector->words == 2) {
        for (size_t lane = 0; lane < count; lane++)
            addresses[lane] = base + join_words(words[lane], words[LANES + lane]);
    } else if (vector->words == 1) {
        for (size_t lane = 0; lane < count; lane++)
            addresses[lane] = base + words[lane];
    } else {
        for (size_t lane = 0; lane < count; lane++)
            addresses[lane] = base + (instruction->opcode->traits & TRAIT_BY_LANE ? 4 * lane : 0);
    }
}

/* Takes the lanes that point into an aperture out of `whole`, and makes their addresses offsets in it. */
static struct transfer split_off(struct transfer *whole, uint64_t *addresses, uint32_t aperture, enum isa_space space)
{
    struct transfer part = *whole;

    part.space = space;
    part.lanes = 0;
    for (uint64_t lanes = whole->lanes; lanes;) {
        unsigned lane = take_lane(&lanes);
        if (addresses[lane] >> 32 == aperture) {
            part.lanes |= 1ULL << lane;
            addresses[lane] = (uint32_t)addresses[lane];
        }
    }
    whole->lanes &= ~part.lanes;
    return part;
}

static bool transfer_flat(struct wave *wave, struct transfer *global, uint64_t *addresses)
{
    const struct isa_launch *launch = &wave->group->dispatch->launch;
    struct transfer lds = split_off(global, addresses, launch->lds_aperture_high, ISA_SPACE_LDS);
    struct transfer scratch = split_off(global, addresses, launch->scratch_aperture_high, ISA_SPACE_SCRATCH);

    return isa_transfer(wave, global) && isa_transfer(wave, &lds) &&
           isa_transfer_scratch(wave, &scratch, flat_scratch_base(wave));
}

ISA_INLINE bool transfer_in_space(struct wave *wave, const struct instruction *instruction, struct transfer *transfer,
                                  uint64_t *addresses)
{
    transfer->addresses = addresses;
    if (instruction->encoding == ENCODING_GLOBAL)
        return isa_transfer(wave, transfer);
    if (instruction->encoding == ENCODING_SCRATCH)
        return isa_transfer_scratch(wave, transfer, flat_scratch_base(wave));
    return transfer_flat(wave, transfer, addresses);
}

void isa_run_flat(struct wave *wave, const struct instruction *instruction)
{
    uint64_t addresses[LANES];
    plane spare[MAX_LANE_WORDS];
    struct transfer transfer = isa_start_transfer(wave, instruction, spare);

    order_load(instruction);
    isa_flat_addresses(wave, instruction, addresses);
    if (transfer_in_space(wave, instruction, &transfer, addresses))
        isa_finish_load(wave, instruction, spare);
}

/* Moves word N of each lane's block, to or from the Nth register, where M0 has bit N. */
void isa_run_block(struct wave *wave, const struct instruction *instruction)
{
    uint64_t addresses[LANES];
    plane spare;
    struct transfer transfer = isa_start_transfer(wave, instruction, &spare);

    isa_flat_addresses(wave, instruction, addresses);
    transfer.size = sizeof(uint32_t);
    for (uint32_t chosen = wave->sgprs[SGPR_M0]; chosen; chosen >>= 1) {
        if ((chosen & 1) && !transfer_in_space(wave, instruction, &transfer, addresses))
            return;
        next_word(&transfer);
        for (unsigned lane = 0; lane < wave->lane_count; lane++)
            addresses[lane] += sizeof(uint32_t);
    }
}
