/* Branches, calls, barriers, messages and hardware registers: the handlers of opcodes/control.def. */
#include "control.h"
#include "decode.h"

#define TRAP_DEBUG 3

enum hardware_register {
    REGISTER_MODE = 1,
    REGISTER_STATUS = 2,
    REGISTER_TRAP_STATUS = 3,
    REGISTER_ID = 4,
    REGISTER_COUNTERS = 7,
    REGISTER_MEMORY_BASES = 15,
    REGISTER_FLAT_SCRATCH_LOW = 20,
    REGISTER_FLAT_SCRATCH_HIGH = 21,
    REGISTER_ID_1 = 23,
    REGISTER_ID_2 = 24,
    REGISTER_CYCLES = 29,
};

void isa_run_nothing(struct wave *wave, const struct instruction *instruction)
{
    (void)wave;
    (void)instruction;
}

/* ---- Branches and calls ---- */

static void jump(struct wave *wave, uint64_t target)
{
    wave->jump_target = target;
    wave->event = WAVE_JUMPED;
}

static void branch(struct wave *wave, const struct instruction *instruction)
{
    jump(wave, instruction->pc + instruction->length + (uint64_t)instruction->immediate * sizeof(uint32_t));
}

static void branch_if_scc(struct wave *wave, const struct instruction *instruction)
{
    if (wave->sgprs[SGPR_SCC] == instruction->opcode->parameter)
        branch(wave, instruction);
}

static void branch_if_no_lanes(struct wave *wave, const struct instruction *instruction)
{
    if (!read_lane_mask(wave, instruction->opcode->parameter))
        branch(wave, instruction);
}

static void branch_if_any_lane(struct wave *wave, const struct instruction *instruction)
{
    if (read_lane_mask(wave, instruction->opcode->parameter))
        branch(wave, instruction);
}

static void get_pc(struct wave *wave, const struct instruction *instruction)
{
    write_sgpr_pair(wave, instruction->result.index, instruction->pc + instruction->length);
}

static void set_pc(struct wave *wave, const struct instruction *instruction)
{
    jump(wave, read_scalar(wave, &instruction->sources[0]));
}

static void swap_pc(struct wave *wave, const struct instruction *instruction)
{
    set_pc(wave, instruction);
    get_pc(wave, instruction);
}

static void call(struct wave *wave, const struct instruction *instruction)
{
    branch(wave, instruction);
    get_pc(wave, instruction);
}

/* ---- Ending, waiting and signalling ---- */

static void end_program(struct wave *wave, const struct instruction *instruction)
{
    (void)instruction;
    wave->event = WAVE_ENDED;
}

static void wait_at_barrier(struct wave *wave, const struct instruction *instruction)
{
    (void)instruction;
    wave->event = WAVE_AT_BARRIER;
}

static void start_sleeping(struct wave *wave, const struct instruction *instruction)
{
    (void)instruction;
    wave->event = WAVE_SLEEPING;
}

/* With no debugger attached, the runtime's trap handler returns from a debug trap. */
static void trap(struct wave *wave, const struct instruction *instruction)
{
    uint32_t id = field(instruction->immediate, 7, 0);
    if (id != TRAP_DEBUG)
        isa_fault_trap(wave, id);
}

static void send_message(struct wave *wave, const struct instruction *instruction)
{
    const struct isa_host *host = wave->executor->host;
    if (host->send_message)
        host->send_message(host->context, field(instruction->immediate, 15, 0), wave->sgprs[SGPR_M0]);
}

/* ---- Hardware registers and modes ---- */

static uint32_t replace_bits(uint32_t word, unsigned low, unsigned width, uint32_t value)
{
    uint32_t mask = (uint32_t)(low_mask(width) << low);
    return (word & ~mask) | (value << low & mask);
}

static bool read_register(const struct wave *wave, unsigned number, uint32_t *value)
{
    const struct isa_launch *launch = &wave->group->dispatch->launch;
    const struct isa_host *host = wave->executor->host;

    switch (number) {
    case REGISTER_MODE:
        *value = wave->mode;
        return true;
    case REGISTER_STATUS:
        *value = wave->sgprs[SGPR_SCC] | !active_lanes(wave) << 9 | !read_lane_mask(wave, SGPR_VCC) << 10 | 1 << 16;
        return true;
    case REGISTER_TRAP_STATUS:
    case REGISTER_COUNTERS:
    case REGISTER_ID_2:
        *value = 0;
        return true;
    case REGISTER_ID:
    case REGISTER_ID_1:
        /* Every group reports the first compute unit. */
        *value = wave->number % 16;
        return true;
    case REGISTER_MEMORY_BASES:
        *value = launch->scratch_aperture_high >> 16 | (launch->lds_aperture_high & 0xffff0000);
        return true;
    case REGISTER_FLAT_SCRATCH_LOW:
    case REGISTER_FLAT_SCRATCH_HIGH:
        *value = (uint32_t)(wave->flat_scratch >> (number == REGISTER_FLAT_SCRATCH_HIGH ? 32 : 0));
        return wave->target == ISA_GFX1030;
    case REGISTER_CYCLES:
        *value = host->read_clock ? field(host->read_clock(host->context, false), 19, 0) : 0;
        return wave->target == ISA_GFX1030;
    default:
        return false;
    }
}

static void get_register(struct wave *wave, const struct instruction *instruction)
{
    uint32_t selector = instruction->immediate;
    uint32_t value = 0;

    if (read_register(wave, field(selector, 5, 0), &value))
        wave->sgprs[instruction->result.index] =
            value >> field(selector, 10, 6) & low_mask(field(selector, 15, 11) + 1);
    else
        isa_fault_illegal(wave, instruction, "the virtual GPU has no such hardware register");
}

static void set_register(struct wave *wave, const struct instruction *instruction)
{
    uint32_t selector = instruction->immediate;
    unsigned number = field(selector, 5, 0);
    uint32_t value = 0;
    bool exists = read_register(wave, number, &value);

    value = replace_bits(value, field(selector, 10, 6), field(selector, 15, 11) + 1,
                         (uint32_t)read_scalar(wave, &instruction->sources[0]));
    if (number == REGISTER_MODE)
        wave->mode = value;
    else if (exists && number == REGISTER_FLAT_SCRATCH_LOW)
        wave->flat_scratch = join_words(value, wave->flat_scratch >> 32);
    else if (exists && number == REGISTER_FLAT_SCRATCH_HIGH)
        wave->flat_scratch = join_words((uint32_t)wave->flat_scratch, value);
    else if (number != REGISTER_TRAP_STATUS || value != 0)
        isa_fault_illegal(wave, instruction, "the virtual GPU cannot write that hardware register");
}

static void set_float_mode(struct wave *wave, const struct instruction *instruction)
{
    wave->mode = replace_bits(wave->mode, instruction->opcode->parameter, 4, instruction->immediate);
}

/* ---- Indexed registers ---- */

static void move_relative(struct wave *wave, const struct instruction *instruction)
{
    enum relative relative = instruction->opcode->parameter;
    struct operand source = instruction->sources[0];
    uint64_t from = relative_index(wave, &source, relative, RELATIVE_SOURCE);
    uint64_t to = relative_index(wave, &instruction->result, relative, RELATIVE_RESULT);

    /* Out of range, a read gives s0 and a write is dropped. */
    if ((relative & RELATIVE_SOURCE) && source.file == FILE_SCALAR)
        source.index = from <= SGPR_EXEC ? from : 0;
    uint64_t value = read_scalar(wave, &source);
    if (to <= SGPR_EXEC)
        memcpy(&wave->sgprs[to], &value, instruction->result.words * sizeof(uint32_t));
}

static void set_index(struct wave *wave, const struct instruction *instruction)
{
    wave->sgprs[SGPR_M0] =
        replace_bits(wave->sgprs[SGPR_M0], 0, 8, (uint32_t)read_scalar(wave, &instruction->sources[0]));
}

static void set_indexed_operands(struct wave *wave, const struct instruction *instruction)
{
    wave->sgprs[SGPR_M0] = replace_bits(wave->sgprs[SGPR_M0], 12, 4, instruction->immediate);
}

static void start_indexing(struct wave *wave, const struct instruction *instruction)
{
    set_index(wave, instruction);
    set_indexed_operands(wave, instruction);
    wave->mode |= MODE_INDEXING;
}

static void stop_indexing(struct wave *wave, const struct instruction *instruction)
{
    (void)instruction;
    wave->mode &= ~MODE_INDEXING;
}

static const struct opcode rows[] = {
#define CONTROL(mnemonic, gfx9, gfx10, FORM, D, A, B, handler, value)                                                  \
    {.name = #mnemonic,                                                                                                \
     .keys = {gfx9, gfx10},                                                                                            \
     .form = FORM_##FORM,                                                                                              \
     .result_type = TYPE_##D,                                                                                          \
     .source_types = {TYPE_##A, TYPE_##B},                                                                             \
     .run = (handler),                                                                                                 \
     .parameter = (value)},
#include "opcodes/control.def"
};

const struct opcode_table isa_control_opcodes = {rows, ISA_COUNT(rows)};
