/* Branches, calls, barriers, messages and hardware registers: the handlers of meanings/control.def. */
#include "control.h"
#include "decode.h"
#include "waits.h"

#define TRAP_DEBUG 3
#define MESSAGE_GET_REAL_TIME 131
#define WORKGROUP_BARRIER (-1)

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

void isa_take_branch(struct wave *wave, const struct instruction *instruction)
{
    jump(wave, instruction->pc + instruction->length + (uint64_t)instruction->immediate * sizeof(uint32_t));
}

static void branch_if_scc(struct wave *wave, const struct instruction *instruction)
{
    if (wave->sgprs[SGPR_SCC] == instruction->opcode->parameter)
        isa_take_branch(wave, instruction);
}

static void branch_if_no_lanes(struct wave *wave, const struct instruction *instruction)
{
    if (!read_lane_mask(wave, instruction->opcode->parameter))
        isa_take_branch(wave, instruction);
}

static void branch_if_any_lane(struct wave *wave, const struct instruction *instruction)
{
    if (read_lane_mask(wave, instruction->opcode->parameter))
        isa_take_branch(wave, instruction);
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
    isa_take_branch(wave, instruction);
    get_pc(wave, instruction);
}

/* ---- Ending, waiting and signalling ---- */

static void end_program(struct wave *wave, const struct instruction *instruction)
{
    (void)instruction;
    wave->event = WAVE_ENDED;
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

static uint64_t read_clock(const struct wave *wave, bool real_time)
{
    const struct isa_host *host = wave->executor->host;
    return host->read_clock ? host->read_clock(host->context, real_time) : 0;
}

/* s_sendmsg_rtn. Only the message that asks for the time is answered, since the others are for trap handlers. */
static void ask_by_message(struct wave *wave, const struct instruction *instruction)
{
    uint64_t ticks = read_clock(wave, true);

    if (instruction->immediate == MESSAGE_GET_REAL_TIME)
        memcpy(&wave->sgprs[instruction->result.index], &ticks, instruction->result.words * sizeof(uint32_t));
    else
        isa_fault_illegal(wave, instruction, "the virtual GPU answers only the message that asks for the time");
}

/* ---- The workgroup's barrier. run.c completes it, between the waves' turns. ---- */

static void arrive(struct wave *wave)
{
    wave->group->barrier_signals++;
    wave->signalled_barrier = true;
}

static void meet_at_barrier(struct wave *wave, const struct instruction *instruction)
{
    (void)instruction;
    arrive(wave);
    wave->event = WAVE_AT_BARRIER;
}

static bool names_workgroup_barrier(struct wave *wave, const struct instruction *instruction, int32_t number)
{
    if (number != WORKGROUP_BARRIER)
        isa_fault_illegal(wave, instruction, "the virtual GPU has only the workgroup's barrier, which is -1");
    return number == WORKGROUP_BARRIER;
}

/* With the opcode's parameter set, SCC also says whether this wave is the first to signal. */
static void signal_barrier(struct wave *wave, const struct instruction *instruction)
{
    if (!names_workgroup_barrier(wave, instruction, (int32_t)read_scalar(wave, &instruction->sources[0])))
        return;
    if (instruction->opcode->parameter)
        wave->sgprs[SGPR_SCC] = wave->group->barrier_signals == 0;
    arrive(wave);
}

static void wait_at_barrier(struct wave *wave, const struct instruction *instruction)
{
    if (names_workgroup_barrier(wave, instruction, instruction->immediate))
        wave->event = WAVE_AT_BARRIER;
}

/* ---- Hardware registers and modes ---- */

/* A shader engine has up to 16 compute units. From gfx10 on it has two arrays, each of up to 16 pairs. */
static uint32_t wave_id(const struct wave *wave)
{
    uint32_t unit = wave->executor->host->unit;
    uint32_t slot = wave->number % 16;

    if (wave->target->generation == 9)
        return slot | unit % 16 << 8 | unit / 16 % 8 << 13;
    return slot | unit % 16 << 10 | unit / 16 % 2 << 16 | unit / 32 << 18;
}

static uint32_t read_register(const struct wave *wave, enum hardware_register which)
{
    const struct isa_launch *launch = &wave->group->dispatch->launch;

    switch (which) {
    case REGISTER_MODE:
        return wave->mode;
    case REGISTER_STATUS:
        return wave->sgprs[SGPR_SCC] | !active_lanes(wave) << 9 | !read_lane_mask(wave, SGPR_VCC) << 10 | 1 << 16;
    case REGISTER_WAVE_ID:
        return wave_id(wave);
    case REGISTER_DIE:
        return wave->executor->host->die;
    case REGISTER_MEMORY_BASES:
        return launch->scratch_aperture_high >> 16 | (launch->lds_aperture_high & 0xffff0000);
    case REGISTER_SCRATCH_LOW:
        return (uint32_t)wave->flat_scratch;
    case REGISTER_SCRATCH_HIGH:
        return wave->flat_scratch >> 32;
    case REGISTER_CYCLES_20_BITS:
        return field(read_clock(wave, false), 19, 0);
    case REGISTER_CYCLES_LOW:
        return (uint32_t)read_clock(wave, false);
    case REGISTER_CYCLES_HIGH:
        return read_clock(wave, false) >> 32;
    default:
        return 0;
    }
}

static void get_register(struct wave *wave, const struct instruction *instruction)
{
    uint32_t selector = instruction->immediate;
    enum hardware_register which = wave->target->registers[field(selector, 5, 0)];

    if (which != REGISTER_ABSENT)
        wave->sgprs[instruction->result.index] =
            read_register(wave, which) >> field(selector, 10, 6) & low_mask(field(selector, 15, 11) + 1);
    else
        isa_fault_illegal(wave, instruction, "the virtual GPU has no such hardware register");
}

static void set_register(struct wave *wave, const struct instruction *instruction)
{
    uint32_t selector = instruction->immediate;
    enum hardware_register which = wave->target->registers[field(selector, 5, 0)];
    uint32_t value = replace_bits(read_register(wave, which), field(selector, 10, 6), field(selector, 15, 11) + 1,
                                  (uint32_t)read_scalar(wave, &instruction->sources[0]));

    if (which == REGISTER_MODE)
        wave->mode = mode_on(wave->target, value);
    else if (which == REGISTER_SCRATCH_LOW)
        wave->flat_scratch = join_words(value, wave->flat_scratch >> 32);
    else if (which == REGISTER_SCRATCH_HIGH)
        wave->flat_scratch = join_words((uint32_t)wave->flat_scratch, value);
    else if (which != REGISTER_TUNING && (which != REGISTER_ZERO || value != 0))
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

/* ---- For the translation into micro-operations ---- */

bool isa_is_branch(const struct instruction *instruction, struct condition *condition)
{
    if (instruction->run == isa_take_branch)
        *condition = (struct condition){SGPR_ZERO, true};
    else if (instruction->run == branch_if_scc)
        *condition = (struct condition){SGPR_SCC, !instruction->parameter};
    else if (instruction->run == branch_if_no_lanes || instruction->run == branch_if_any_lane)
        *condition = (struct condition){instruction->parameter, instruction->run == branch_if_no_lanes};
    else
        return false;
    return true;
}

bool isa_steers_wave(const struct instruction *instruction)
{
    instruction_handler *run = instruction->run;
    return isa_is_branch(instruction, &(struct condition){0}) || run == set_pc || run == swap_pc || run == call ||
           run == end_program || run == trap || run == set_register || run == set_float_mode || run == start_indexing ||
           run == stop_indexing;
}

static const struct opcode rows[] = {
#define CONTROL(mnemonic, FORM, D, A, B, handler, value)                                                               \
    {.name = #mnemonic,                                                                                                \
     .form = FORM_##FORM,                                                                                              \
     .result_type = TYPE_##D,                                                                                          \
     .source_types = {TYPE_##A, TYPE_##B},                                                                             \
     .run = (handler),                                                                                                 \
     .parameter = (value)},
#include "meanings/control.def"
};

const struct meaning_table isa_control_meanings = {rows, ISA_COUNT(rows)};
