/* The data-share instructions: LDS, and global wave sync. */
#include "memory.h"

FOR_EACH_VECTOR_WIDTH void isa_lds_addresses(const struct wave *wave, const struct instruction *instruction,
                                             uint32_t offset, uint64_t *restrict addresses)
{
    const uint32_t *words = wave->vgprs[instruction->sources[MEMORY_ADDRESS].index];
    size_t count = (size_t)(wave->lane_count / 32) * 32;

    if (instruction->opcode->traits & TRAIT_BY_LANE) {
        for (size_t lane = 0; lane < count; lane++)
            addresses[lane] = lds_address_in_m0(wave) + offset + 4 * lane;
    } else {
        for (size_t lane = 0; lane < count; lane++)
            addresses[lane] = (uint32_t)(words[lane] + offset);
    }
}

static void transfer_two(struct wave *wave, const struct instruction *instruction, struct transfer *transfer)
{
    uint32_t unit = transfer->size * (instruction->opcode->traits & TRAIT_STRIDE_64 ? 64 : 1);
    uint64_t addresses[2][LANES];
    plane second_data[2];

    /* The first result may overwrite the registers of the second address and data. */
    isa_lds_addresses(wave, instruction, field(instruction->immediate, 7, 0) * unit, addresses[0]);
    isa_lds_addresses(wave, instruction, field(instruction->immediate, 15, 8) * unit, addresses[1]);
    if (transfer->kind != ISA_ACCESS_READ)
        memcpy(second_data, wave->vgprs[instruction->sources[MEMORY_SECOND_DATA].index],
               transfer->size / 4 * sizeof(plane));

    struct transfer second = *transfer;
    struct transfer first = *transfer;
    first.addresses = addresses[0];
    second.addresses = addresses[1];
    second.data = second_data;
    if (second.result)
        second.result += second.size / 4;
    if (isa_transfer(wave, &first))
        isa_transfer(wave, &second);
}

void isa_run_lds(struct wave *wave, const struct instruction *instruction)
{
    uint64_t addresses[LANES];
    plane spare;
    struct transfer transfer = isa_start_transfer(wave, instruction, &spare);

    transfer.space = ISA_SPACE_LDS;
    if (instruction->opcode->traits & TRAIT_TWO) {
        transfer_two(wave, instruction, &transfer);
        return;
    }
    if (transfer.second_data)
        transfer.second_data = &wave->vgprs[instruction->sources[MEMORY_SECOND_DATA].index];
    if (instruction->opcode->traits & TRAIT_COMPARED_FIRST) {
        plane *compared = transfer.data;
        transfer.data = transfer.second_data;
        transfer.second_data = compared;
    }
    isa_lds_addresses(wave, instruction, instruction->immediate, addresses);
    transfer.addresses = addresses;
    if (isa_transfer(wave, &transfer))
        isa_finish_load(wave, instruction, &spare);
}

/* ds_append and ds_consume: one atomic for the wave, by the count of its active lanes. */
void isa_run_lds_counter(struct wave *wave, const struct instruction *instruction)
{
    uint64_t lanes = active_lanes(wave);
    unsigned first = first_active_lane(wave);
    uint64_t addresses[LANES];
    plane count;
    struct transfer transfer = {
        .space = ISA_SPACE_LDS,
        .kind = ISA_ACCESS_ATOMIC,
        .atomic = instruction->opcode->parameter,
        .flags = ISA_ACCESS_GLC,
        .size = 4,
        .lanes = lanes & -lanes,
        .addresses = addresses,
        .result = &count,
        .data = &count,
    };

    addresses[first] = lds_address_in_m0(wave) + instruction->immediate;
    count[first] = __builtin_popcountll(lanes);
    if (!isa_transfer(wave, &transfer))
        return;
    while (lanes)
        wave->vgprs[instruction->result.index][take_lane(&lanes)] = count[first];
}

void isa_run_global_wave_sync(struct wave *wave, const struct instruction *instruction)
{
    const struct isa_host *host = wave->executor->host;
    uint32_t resource = (field(wave->sgprs[SGPR_M0], 21, 16) + instruction->immediate) % 64;
    uint32_t value = read_one_lane(wave, &instruction->sources[MEMORY_DATA], first_active_lane(wave));
    enum isa_gws_result result = ISA_GWS_REFUSED;

    if (host->global_wave_sync)
        result =
            host->global_wave_sync(host->context, instruction->opcode->parameter, resource, value, &wave->gws_ticket);
    if (result == ISA_GWS_REFUSED)
        isa_fault_illegal(wave, instruction, "the queue has no global wave sync; launch the kernel cooperatively");
    else if (result == ISA_GWS_WAIT)
        wave->event = WAVE_RETRYING;
    else
        wave->gws_ticket = 0;
}
