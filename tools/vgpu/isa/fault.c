/* Says why a wave stopped. */
#include "decode.h"
#include "wave.h"

#include <inttypes.h>
#include <stdio.h>

struct isa_location isa_locate(const struct wave *wave)
{
    struct isa_location location = {
        .group = wave->group,
        .pc = wave->instruction ? wave->instruction->pc : wave->group->dispatch->entry,
        .wave = wave->number,
        .wave_size = wave->lane_count,
    };
    memcpy(location.group_id, wave->group->id, sizeof(location.group_id));
    memcpy(location.group_size, wave->group->size, sizeof(location.group_size));
    return location;
}

void isa_fault_plain(struct wave *wave, enum isa_fault_kind kind, const char *what)
{
    struct isa_fault *fault = wave->executor->fault;
    *fault = (struct isa_fault){.kind = kind, .location = isa_locate(wave), .lane = first_active_lane(wave)};

    const uint32_t *id = fault->location.group_id;
    snprintf(fault->message, sizeof(fault->message), "%.170s at pc 0x%" PRIx64 ", workgroup (%u, %u, %u), wave %u",
             what, fault->location.pc, id[0], id[1], id[2], wave->number);
    wave->event = WAVE_FAULTED;
}

static void blame_access(struct isa_fault *fault, enum isa_access_kind access, unsigned lane, uint64_t address)
{
    fault->lane = lane;
    fault->address = address;
    fault->access = access;
}

void isa_fault_access(struct wave *wave, enum isa_fault_kind kind, enum isa_access_kind access, unsigned lane,
                      uint64_t address)
{
    static const char *const verbs[] = {"read", "write", "atomic", "instruction fetch"};
    const struct isa_dispatch *dispatch = wave->group->dispatch;
    char what[160];

    if (kind == ISA_FAULT_LDS_RANGE)
        snprintf(what, sizeof(what), "LDS %s by lane %u at offset %" PRIu64 " is outside the workgroup's %u bytes",
                 verbs[access], lane, address, dispatch->shape.lds_bytes);
    else if (kind == ISA_FAULT_SCRATCH_RANGE)
        snprintf(what, sizeof(what), "scratch %s by lane %u at 0x%" PRIx64 " is outside the lane's %u bytes",
                 verbs[access], lane, address, dispatch->scratch_lane_bytes);
    else
        snprintf(what, sizeof(what), "memory fault: %s of 0x%" PRIx64 " by lane %u", verbs[access], address, lane);
    isa_fault_plain(wave, kind, what);
    blame_access(wave->executor->fault, access, lane, address);
}

void isa_fault_misaligned(struct wave *wave, unsigned lane, uint64_t address)
{
    char what[96];
    snprintf(what, sizeof(what), "memory fault: atomic by lane %u at 0x%" PRIx64 " is not aligned to its size", lane,
             address);
    isa_fault_plain(wave, ISA_FAULT_MEMORY, what);
    blame_access(wave->executor->fault, ISA_ACCESS_ATOMIC, lane, address);
}

void isa_fault_trap(struct wave *wave, uint32_t trap_id)
{
    const uint32_t *id = wave->group->id;
    const uint32_t *size = wave->group->size;
    unsigned thread = (wave->number * wave->lane_count) + first_active_lane(wave);
    char what[128];

    /* The message of an assert() from AMD's headers does not say which thread failed, so this one does. */
    snprintf(what, sizeof(what), "s_trap %u by block (%u,%u,%u), thread (%u,%u,%u)", trap_id, id[0], id[1], id[2],
             thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]);
    isa_fault_plain(wave, ISA_FAULT_TRAP, what);
    wave->executor->fault->trap_id = trap_id;
}

void isa_fault_illegal(struct wave *wave, const struct instruction *instruction, const char *why)
{
    char words[MAX_INSTRUCTION_WORDS * 9 + 1] = "";
    for (size_t i = 0; i < instruction->length / sizeof(uint32_t); i++)
        snprintf(words + i * 9, sizeof(words) - i * 9, " %08x", instruction->words[i]);

    char name[48];
    if (instruction->opcode)
        snprintf(name, sizeof(name), "%s", instruction->opcode->name);
    else if (instruction->encoding != ENCODING_NONE)
        snprintf(name, sizeof(name), "%s opcode 0x%x", isa_encoding_name(instruction->encoding),
                 (unsigned)instruction->immediate);
    else
        snprintf(name, sizeof(name), "of no known encoding");

    char what[256];
    snprintf(what, sizeof(what), "illegal instruction %s [%s] (%s)", name, words + 1, why);
    isa_fault_plain(wave, ISA_FAULT_ILLEGAL_INSTRUCTION, what);
}
