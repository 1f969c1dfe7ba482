/* Shows a debugger the state of a watched wave. */
#include "watch.h"

#include <string.h>

/* The calling convention of compiled code. */
#define SGPR_STACK_POINTER 32
#define SGPR_FRAME_POINTER 33

static bool has_prefix(const struct instruction *instruction, const char *prefix)
{
    return strncmp(instruction->opcode->name, prefix, strlen(prefix)) == 0;
}

static void view_lanes(const struct wave *wave, const struct instruction *instruction, struct isa_wave_view *view)
{
    const struct operand *sources = instruction->sources;

    if (instruction->encoding == ENCODING_SOP2 && instruction->result.index == SGPR_EXEC &&
        has_prefix(instruction, "s_or_b"))
        view->lanes = (read_scalar(wave, &sources[0]) | read_scalar(wave, &sources[1])) & wave->all_lanes;
    view->turns_on_all_lanes = instruction->encoding == ENCODING_SOP1 && sources[0].file == FILE_CONSTANT &&
                               (has_prefix(instruction, "s_or_saveexec") || has_prefix(instruction, "s_xor_saveexec"));
}

void isa_view_wave(struct isa_group *group, uint32_t number, struct isa_wave_view *view)
{
    struct wave *wave = &group->waves[number];
    const struct isa_dispatch *dispatch = group->dispatch;
    const struct instruction *instruction = wave->instruction;
    /* Where code reaches scratch through a buffer, these pointers count the bytes of all lanes. */
    uint32_t scale = wave->target->scratch_base == SCRATCH_ARCHITECTED ? 1 : wave->lane_count;
    uint64_t pc_without_instruction = wave->event == WAVE_FAULTED ? 0 : dispatch->entry;

    *view = (struct isa_wave_view){
        .location = &wave->watch->location,
        .pc = instruction ? instruction->pc : pc_without_instruction,
        .lanes = active_lanes(wave),
        .live_lanes = wave->watch->live_lanes,
        .is_at_barrier = wave->event == WAVE_AT_BARRIER,
        .has_ended = wave->event == WAVE_ENDED,
        .sgprs = wave->sgprs,
        .vgprs = wave->vgprs[0],
        .vgpr_count = dispatch->shape.vgprs - dispatch->accumulation_vgprs,
        .lds = group->lds,
        .lds_bytes = group->lds_bytes,
        .scratch = wave->scratch_base,
        .scratch_lane_bytes = dispatch->scratch_lane_bytes,
        .stack_offset = wave->sgprs[SGPR_STACK_POINTER] / scale,
        .frame_offset = wave->sgprs[SGPR_FRAME_POINTER] / scale,
    };
    if (instruction && instruction->opcode)
        view_lanes(wave, instruction, view);
}
