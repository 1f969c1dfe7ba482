/*
 * Follows varying values through a wave's registers, and refutes the attempt where one decides a branch or an address.
 * It knows the common instructions. Any other that touches a varying value refutes it too, so a gap here can only hide
 * a hang, and never make one up.
 */
#include "../watch/watch.h"
#include "records.h"

#include <fnmatch.h>

#define ALL_LANES UINT64_MAX

static bool is_named(const struct instruction *instruction, const char *pattern)
{
    return fnmatch(pattern, instruction->opcode->name, FNM_EXTMATCH) == 0;
}

static uint64_t *places_of(const struct wave *wave, const struct operand *operand)
{
    return &wave->attempt->varying[operand->index + (operand->file == FILE_VECTOR ? FIRST_VGPR_PLACE : 0)];
}

static uint64_t varying_lanes(const struct wave *wave, const struct operand *operand)
{
    unsigned count = operand->file == FILE_IS_ZERO ? wave->lane_count / 32 : register_count(wave, operand);
    uint64_t lanes = 0;

    for (unsigned word = 0; word < count; word++)
        lanes |= places_of(wave, operand)[word];
    return lanes;
}

static uint64_t varying_inputs(const struct wave *wave, const struct instruction *instruction)
{
    uint64_t lanes = 0;

    for (size_t i = 0; i < ISA_COUNT(instruction->sources); i++)
        lanes |= varying_lanes(wave, &instruction->sources[i]);
    return lanes;
}

/* `written` are the lanes whose old value is gone. */
static void set_result(struct wave *wave, const struct operand *result, uint64_t written, uint64_t varying)
{
    if (result->file == FILE_SCALAR)
        varying = varying ? ALL_LANES : 0;
    for (unsigned word = 0; word < register_count(wave, result); word++)
        places_of(wave, result)[word] = (places_of(wave, result)[word] & ~written) | varying;
    wave->attempt->has_varying |= varying != 0;
}

static bool reads_clock(const struct wave *wave, const struct instruction *instruction)
{
    if (role_of(instruction) != ROLE_OTHER || instruction->result.file == FILE_NONE)
        return false;
    return !is_named(instruction, "s_getreg*") ||
           wave->target->registers[field(instruction->immediate, 5, 0)] != REGISTER_MEMORY_BASES;
}

static void follow_scalar(struct wave *wave, const struct instruction *instruction)
{
    uint64_t *scc = &wave->attempt->varying[SGPR_SCC];
    uint64_t varies = varying_inputs(wave, instruction);

    if (is_named(instruction, "s_@(addc|subb|*_co_ci|cselect|cmov)*"))
        varies |= *scc;
    if (is_named(instruction, "s_@(cmov|bitset|fmac|addk|mulk|cvt|*f16)*"))
        varies |= varying_lanes(wave, &instruction->result);
    wave->attempt->is_refuted |= varies && is_named(instruction, "*exec*");
    set_result(wave, &instruction->result, ALL_LANES, varies);
    if (varies && !is_named(instruction, "s_@(mov|mul_|cselect)*"))
        *scc = ALL_LANES;
    else if (is_named(instruction, "s_@(cmp|bitcmp|and|or|xor|lsh[lr]_b|ashr|@(add|sub)?(_co)_[iu]32)*"))
        *scc = 0;
}

static void follow_lanes(struct wave *wave, const struct instruction *instruction, uint64_t inputs)
{
    const struct operand *result = &instruction->result;
    uint64_t active = active_lanes(wave);
    /* v_readfirstlane reads lane 0 when none is active. */
    uint64_t varies = inputs & (active ? active : result->file == FILE_SCALAR);
    bool is_whole = result->select == SELECT_DWORD && !type_is_16_bit(result->type) &&
                    !(result->modifiers & MODIFIER_PRESERVE) && instruction->opcode->form != FORM_CONVERT;

    wave->attempt->is_refuted |= varies && instruction->opcode->form == FORM_COMPARE_EXEC;
    set_result(wave, result, result->file == FILE_SCALAR ? ALL_LANES : is_whole ? active : 0, varies);
    set_result(wave, &instruction->mask_result, ALL_LANES, varies);
}

static void follow_one_lane(struct wave *wave, const struct instruction *instruction)
{
    const struct operand *sources = instruction->sources;
    uint64_t lane = 1ULL << (read_scalar(wave, &sources[1]) % wave->lane_count);

    wave->attempt->is_refuted |= varying_lanes(wave, &sources[1]) != 0;
    set_result(wave, &instruction->result, role_of(instruction) == ROLE_READ_LANE ? ALL_LANES : lane,
               varying_lanes(wave, &sources[0]) & lane);
}

/* Whether it may use registers that its operands do not name. */
static bool hides_operands(const struct wave *wave, const struct instruction *instruction)
{
    const struct opcode *opcode = instruction->opcode;

    return role_of(instruction) == ROLE_RELATIVE || (wave->mode & MODE_INDEXING) || opcode->form == FORM_MATRIX ||
           opcode->form == FORM_SCALES || instruction->encoding >= ENCODING_MIMG || is_named(instruction, "*_block");
}

static bool mixes_lanes(const struct instruction *instruction)
{
    return instruction->encoding == ENCODING_DS || instruction->dpp.kind != DPP_NONE ||
           is_named(instruction, "v_@(permlane|swap)*");
}

static void follow_pure(struct wave *wave, const struct instruction *instruction)
{
    enum role role = role_of(instruction);
    uint64_t inputs = varying_inputs(wave, instruction);

    if (instruction->encoding <= ENCODING_SOPP) {
        follow_scalar(wave, instruction);
    } else if (role == ROLE_READ_LANE || role == ROLE_WRITE_LANE) {
        follow_one_lane(wave, instruction);
    } else if (mixes_lanes(instruction)) {
        wave->attempt->is_refuted |= (inputs | varying_lanes(wave, &instruction->result)) != 0;
    } else {
        /* Both halves of a dual instruction read before either writes. */
        uint64_t partner_inputs = instruction->partner ? varying_inputs(wave, instruction->partner) : 0;
        follow_lanes(wave, instruction, inputs);
        if (instruction->partner)
            follow_lanes(wave, instruction->partner, partner_inputs);
    }
}

static void check_addresses(struct isa_proof *proof, const struct instruction *instruction)
{
    struct wave *wave = proof->wave;
    uint64_t lanes = instruction->encoding == ENCODING_SMEM ? ALL_LANES : active_lanes(wave);

    for (size_t i = 0; i < ISA_COUNT(instruction->sources); i++) {
        uint64_t varies = varying_lanes(wave, &instruction->sources[i]) & lanes;
        if (i == MEMORY_DATA)
            proof->stored_lanes = varies;
        else
            wave->attempt->is_refuted |= varies != 0;
    }
}

static bool any_varies(const struct wave *wave, unsigned first, unsigned count)
{
    return wave->attempt->varying[first] || wave->attempt->varying[first + count - 1];
}

/* Instructions use these without naming them. */
static bool hidden_state_varies(const struct wave *wave)
{
    return any_varies(wave, SGPR_EXEC, wave->lane_count / 32) || any_varies(wave, SGPR_M0, 1) ||
           (wave->target->scratch_base == SCRATCH_IN_SGPRS && any_varies(wave, SGPR_FLAT_SCRATCH, 2));
}

void isa_flow_before(struct isa_proof *proof, const struct instruction *instruction)
{
    struct wave *wave = proof->wave;
    struct attempt *attempt = wave->attempt;
    enum role role = role_of(instruction);

    /* A message may wake the host. */
    if (role == ROLE_OTHER && is_named(instruction, "s_sendmsg?(halt)"))
        proof->has_failed = true;
    if (reads_clock(wave, instruction)) {
        set_result(wave, &instruction->result, ALL_LANES, ALL_LANES);
    } else if (!attempt->has_varying) {
        return;
    } else if (hidden_state_varies(wave) || hides_operands(wave, instruction)) {
        attempt->is_refuted = true;
    } else if (role_is_pure(role)) {
        follow_pure(wave, instruction);
    } else if (role == ROLE_MEMORY) {
        check_addresses(proof, instruction);
    } else {
        attempt->is_refuted |= varying_inputs(wave, instruction) ||
                               (role == ROLE_BRANCH_ON_SCC && any_varies(wave, SGPR_SCC, 1)) ||
                               (role == ROLE_BRANCH_ON_VCC && any_varies(wave, SGPR_VCC, wave->lane_count / 32));
        set_result(wave, &instruction->result, role == ROLE_GET_PC || role == ROLE_CALL ? ALL_LANES : 0, 0);
    }
    /* gfx12's barrier can say which wave came first. */
    if (role == ROLE_BARRIER_SIGNAL && instruction->opcode->parameter)
        attempt->is_refuted = true;
}

void isa_flow_after(struct isa_proof *proof, const struct instruction *instruction, uint64_t lanes)
{
    const struct operand *result = &instruction->result;
    const struct opcode *opcode = instruction->opcode;

    if (role_of(instruction) != ROLE_MEMORY)
        return;
    bool is_whole = !(opcode->traits & (TRAIT_LOW_HALF | TRAIT_HIGH_HALF | TRAIT_FORMAT));
    proof->wave->attempt->is_refuted |=
        proof->loaded_lanes && (instruction->memory.to_lds || instruction->encoding >= ENCODING_MIMG);
    set_result(proof->wave, result,
               result->file == FILE_SCALAR ? ALL_LANES
               : is_whole                  ? lanes
                                           : 0,
               proof->loaded_lanes);
}
