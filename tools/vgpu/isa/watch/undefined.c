/*
 * No opcode has a rule of its own here. An instruction with undefined sources is run several times on trial, with other
 * values in place of the undefined bits, and the bits of its result that differ are undefined. So a mask, a product
 * with zero or a choice of the other operand makes a value defined, exactly as far as it does on the chip.
 */
#include "undefined.h"

#include "../memory/memory.h"

#include <stdlib.h>

/* A matrix instruction names the most. */
#define MAX_TRIAL_REGISTERS 96
#define ALL_BITS UINT32_MAX

/* Zero, NaN or -1, and a large positive and a large negative number, as a half, a float or a double. */
static const uint32_t trial_values[] = {0, ALL_BITS, 0x7b7b7b7b, 0xfafafafa};
static const plane no_bits;

/* ---- The bits of registers ---- */

void isa_undefined_reset(struct undefined *undefined)
{
    if (undefined->count > 0)
        memset(undefined->origins, 0, sizeof(undefined->origins));
    undefined->count = 0;
    undefined->in_scratch = false;
    undefined->loaded_origin = 0;
}

static unsigned words_of(const struct wave *wave, unsigned number)
{
    return number < FIRST_SCALAR ? wave->lane_count : 1;
}

static uint32_t *values_of(struct wave *wave, unsigned number)
{
    return number < FIRST_SCALAR ? wave->vgprs[number] : &wave->sgprs[number - FIRST_SCALAR];
}

static const uint32_t *bits_of(const struct undefined *undefined, unsigned number)
{
    if (!undefined->origins[number])
        return no_bits;
    return number < FIRST_SCALAR ? undefined->vector_bits[number] : &undefined->scalar_bits[number - FIRST_SCALAR];
}

static void define(struct undefined *undefined, unsigned number)
{
    undefined->count -= undefined->origins[number] != 0;
    undefined->origins[number] = 0;
}

/* Replaces the undefined bits of a whole register. */
static void set_bits(struct wave *wave, unsigned number, const uint32_t *bits, uint32_t origin)
{
    struct undefined *undefined = &wave->watch->undefined;
    unsigned words = words_of(wave, number);
    uint32_t any = 0;

    for (unsigned word = 0; word < words; word++)
        any |= bits[word];
    define(undefined, number);
    if (!any || !origin)
        return;
    if (!undefined->vector_bits && !(undefined->vector_bits = malloc(VGPR_STORAGE * sizeof(plane)))) {
        isa_fault_plain(wave, ISA_FAULT_HOST_MEMORY, "out of host memory while following undefined values");
        return;
    }
    undefined->count++;
    undefined->origins[number] = origin;
    memmove((uint32_t *)bits_of(undefined, number), bits, words * sizeof(*bits));
}

/* Replaces those of some lanes. `origin` is that of `bits`, or 0 if there are none. */
static void set_lanes(struct wave *wave, unsigned number, const uint32_t *bits, uint64_t lanes, uint32_t origin)
{
    struct undefined *undefined = &wave->watch->undefined;
    const uint32_t *old = bits_of(undefined, number);
    uint32_t any = 0;
    plane merged;

    if (number >= FIRST_SCALAR)
        lanes = wave->all_lanes;
    if (!origin && (lanes == wave->all_lanes || old == no_bits)) {
        define(undefined, number);
        return;
    }
    for (unsigned lane = 0; lane < words_of(wave, number); lane++) {
        merged[lane] = bit(lanes, lane) ? bits[lane] : old[lane];
        any |= bit(lanes, lane) ? bits[lane] : 0;
    }
    set_bits(wave, number, merged, any ? origin : undefined->origins[number]);
}

static void define_result(struct wave *wave, const struct operand *result, uint64_t lanes)
{
    for (unsigned word = 0; word < register_count(wave, result); word++)
        set_lanes(wave, register_number(result) + word, no_bits, lanes, 0);
}

/* The first origin among an operand's registers, or 0. */
static uint32_t origin_of(const struct wave *wave, const struct operand *operand)
{
    const uint32_t *origins = &wave->watch->undefined.origins[register_number(operand)];

    for (unsigned word = 0; word < register_count(wave, operand); word++) {
        if (origins[word])
            return origins[word];
    }
    return 0;
}

static uint32_t join_origins(uint32_t first, uint32_t second)
{
    return first ? first | (second & ISA_ORIGIN_COMPUTED) : second;
}

static uint32_t origin_of_sources(const struct wave *wave, const struct instruction *instruction)
{
    uint32_t origin = 0;

    for (size_t i = 0; i < ISA_COUNT(instruction->sources); i++)
        origin = join_origins(origin, origin_of(wave, &instruction->sources[i]));
    if (origin && (role_of(instruction) <= ROLE_SUM || role_of(instruction) == ROLE_COMPARE))
        origin |= ISA_ORIGIN_COMPUTED;
    return origin;
}

/* The lanes in which an operand has an undefined bit. */
static uint64_t undefined_lanes(const struct wave *wave, const struct operand *operand)
{
    uint64_t lanes = 0;

    for (unsigned word = 0; word < register_count(wave, operand); word++) {
        const uint32_t *bits = bits_of(&wave->watch->undefined, register_number(operand) + word);
        if (bits != no_bits && operand->file == FILE_SCALAR)
            return wave->all_lanes;
        for (unsigned lane = 0; bits != no_bits && lane < wave->lane_count; lane++)
            lanes |= (uint64_t)(bits[lane] != 0) << lane;
    }
    return lanes;
}

/* ---- Uses ---- */

/* Once shown, the registers count as defined, so that one mistake is shown once. */
static void show_use(struct wave *wave, enum isa_event_kind kind, const struct operand *operand, uint64_t lanes)
{
    show_event(wave, (struct isa_event){.kind = kind, .lanes = lanes, .origin = origin_of(wave, operand)});
    define_result(wave, operand, wave->all_lanes);
}

static struct operand mask_register(unsigned index)
{
    return (struct operand){.file = FILE_SCALAR, .type = TYPE_MASK, .index = index};
}

static uint64_t undefined_mask_bits(const struct wave *wave, unsigned index)
{
    const struct undefined *undefined = &wave->watch->undefined;

    return join_words(*bits_of(undefined, FIRST_SCALAR + index), *bits_of(undefined, FIRST_SCALAR + index + 1)) &
           wave->all_lanes;
}

static void check_address(struct wave *wave, const struct operand *operand)
{
    uint64_t lanes = undefined_lanes(wave, operand) & active_lanes(wave);

    if (lanes)
        show_use(wave, ISA_EVENT_UNDEFINED_ADDRESS, operand, lanes);
}

void isa_undefined_check_operands(struct wave *wave, const struct instruction *instruction, enum role role)
{
    const struct operand *sources = instruction->sources;
    struct operand scc = {.file = FILE_SCALAR, .index = SGPR_SCC, .words = 1};
    struct operand vcc = mask_register(SGPR_VCC);

    if (role == ROLE_MEMORY) {
        check_address(wave, &sources[MEMORY_ADDRESS]);
        if (instruction->encoding != ENCODING_DS) {
            check_address(wave, &sources[MEMORY_BASE]);
            check_address(wave, &sources[MEMORY_OFFSET]);
        }
    } else if (role == ROLE_CALL || role == ROLE_SET_PC) {
        check_address(wave, &sources[0]);
    } else if (role == ROLE_BRANCH_ON_SCC && origin_of(wave, &scc) && active_lanes(wave)) {
        show_use(wave, ISA_EVENT_UNDEFINED_BRANCH, &scc, active_lanes(wave));
    } else if (role == ROLE_BRANCH_ON_VCC) {
        uint64_t lanes = undefined_mask_bits(wave, SGPR_VCC);
        if (lanes && !(read_lane_mask(wave, SGPR_VCC) & ~lanes))
            show_use(wave, ISA_EVENT_UNDEFINED_BRANCH, &vcc, lanes);
    }
}

/* A load of less than a word is extended, and may fill one half of its register. */
static void place_short_load(const struct wave *wave, const struct instruction *instruction, uint32_t *bits)
{
    const uint32_t *old = bits_of(&wave->watch->undefined, register_number(&instruction->result));
    struct small_load small = describe_small_load(wave, instruction->opcode);

    for (unsigned lane = 0; lane < words_of(wave, register_number(&instruction->result)); lane++)
        bits[lane] = small_load_result(small, bits[lane], old[lane]);
}

void isa_undefined_set_result(struct wave *wave, const struct instruction *instruction)
{
    struct undefined *undefined = &wave->watch->undefined;
    const struct operand *result = &instruction->result;
    const struct opcode *opcode = instruction->opcode;
    uint32_t origin = undefined->loaded_origin;
    bool is_short = opcode && opcode->form == FORM_LOAD && opcode->size > 0 && opcode->size < 4 &&
                    !(opcode->traits & TRAIT_FORMAT) && is_register(result);

    undefined->loaded_origin = 0;
    if (is_short && (origin || origin_of(wave, result))) {
        if (!origin)
            memset(undefined->loaded_bits[0], 0, sizeof(plane));
        place_short_load(wave, instruction, undefined->loaded_bits[0]);
        origin = join_origins(origin, origin ? 0 : origin_of(wave, result));
    }
    for (unsigned word = 0; word < register_count(wave, result); word++) {
        bool has_bits = origin && word < MAX_LOADED_WORDS;
        set_lanes(wave, register_number(result) + word, has_bits ? undefined->loaded_bits[word] : no_bits,
                  active_lanes(wave), has_bits ? origin : 0);
    }
}

/* ---- Trials ---- */

struct trial_register {
    unsigned number;
    bool is_written;
    plane before;
    plane first; /* After the first trial. */
    plane differing;
};

struct trials {
    struct wave *wave;
    const struct instruction *instruction;
    unsigned done;
    unsigned count;
    struct trial_register registers[MAX_TRIAL_REGISTERS];
};

/* A register that is only read, and is defined, needs no entry. */
static void add_register(struct trials *trials, unsigned number, bool is_written)
{
    if (number >= REGISTER_COUNT || (!is_written && !trials->wave->watch->undefined.origins[number]))
        return;
    for (unsigned i = 0; i < trials->count; i++) {
        if (trials->registers[i].number == number) {
            trials->registers[i].is_written |= is_written;
            return;
        }
    }

    struct trial_register *entry = &trials->registers[trials->count++];
    entry->number = number;
    entry->is_written = is_written;
    memcpy(entry->before, values_of(trials->wave, number), words_of(trials->wave, number) * sizeof(uint32_t));
}

static bool is_indexed(const struct wave *wave, const struct instruction *instruction)
{
    return role_of(instruction) == ROLE_RELATIVE || (wave->mode & MODE_INDEXING);
}

static void add_operand(struct trials *trials, const struct operand *operand, bool is_written)
{
    const struct wave *wave = trials->wave;
    uint32_t m0 = wave->sgprs[SGPR_M0];

    for (unsigned word = 0; word < register_count(wave, operand); word++) {
        unsigned number = register_number(operand) + word;
        add_register(trials, number, is_written);
        if (is_indexed(wave, trials->instruction)) {
            add_register(trials, number + field(m0, 7, 0), is_written);
            add_register(trials, number + field(m0, 23, 16), is_written);
        }
    }
}

static void add_operands(struct trials *trials, const struct instruction *instruction)
{
    struct operand exec = mask_register(SGPR_EXEC);
    bool is_scalar = instruction->encoding <= ENCODING_SOPP;
    /* The swaps, which write their source, are among these. */
    bool may_swap = !is_scalar && !instruction->kernel && role_of(instruction) >= ROLE_REARRANGE;

    add_operand(trials, &instruction->result, true);
    add_operand(trials, &instruction->mask_result, true);
    for (size_t i = 0; i < ISA_COUNT(instruction->sources); i++)
        add_operand(trials, &instruction->sources[i], may_swap && i == 0);
    if (is_scalar)
        add_register(trials, FIRST_SCALAR + SGPR_SCC, true);
    for (unsigned word = 0;
         (is_scalar || instruction->opcode->form == FORM_COMPARE_EXEC) && word < register_count(trials->wave, &exec);
         word++)
        add_register(trials, FIRST_SCALAR + SGPR_EXEC + word, true);
}

static void fill_undefined_bits(struct trials *trials, uint32_t filling)
{
    for (struct trial_register *entry = trials->registers; entry < trials->registers + trials->count; entry++) {
        const uint32_t *bits = bits_of(&trials->wave->watch->undefined, entry->number);
        uint32_t *values = values_of(trials->wave, entry->number);
        for (unsigned word = 0; word < words_of(trials->wave, entry->number); word++)
            values[word] = (entry->before[word] & ~bits[word]) | (filling & bits[word]);
    }
}

static void restore(struct trials *trials)
{
    for (struct trial_register *entry = trials->registers; entry < trials->registers + trials->count; entry++)
        memcpy(values_of(trials->wave, entry->number), entry->before,
               words_of(trials->wave, entry->number) * sizeof(uint32_t));
}

static void compare_results(struct trials *trials)
{
    for (struct trial_register *entry = trials->registers; entry < trials->registers + trials->count; entry++) {
        const uint32_t *values = values_of(trials->wave, entry->number);
        unsigned words = entry->is_written ? words_of(trials->wave, entry->number) : 0;
        if (trials->done == 0) {
            memcpy(entry->first, values, words * sizeof(*values));
            memset(entry->differing, 0, words * sizeof(*values));
        }
        for (unsigned word = 0; word < words; word++)
            entry->differing[word] |= values[word] ^ entry->first[word];
    }
    trials->done++;
}

static void run_trial(struct trials *trials)
{
    trials->instruction->run(trials->wave, trials->instruction);
    compare_results(trials);
}

/* No fixed value is likely to make two numbers equal, so one trial of a comparison takes each from the other. */
static void imitate(struct wave *wave, const struct operand *operand, const struct operand *model)
{
    uint64_t scalar = model->file == FILE_VECTOR ? 0 : read_scalar(wave, model);

    for (unsigned word = 0; word < register_count(wave, operand); word++) {
        unsigned number = register_number(operand) + word;
        const uint32_t *bits = bits_of(&wave->watch->undefined, number);
        uint32_t *values = values_of(wave, number);
        for (unsigned lane = 0; bits != no_bits && lane < words_of(wave, number); lane++) {
            uint32_t wanted = model->file == FILE_VECTOR ? wave->vgprs[model->index + word][lane] : scalar >> 32 * word;
            if (operand->select < SELECT_DWORD)
                wanted <<= select_shift(operand->select);
            values[lane] = (values[lane] & ~bits[lane]) | (wanted & bits[lane]);
        }
    }
}

/* `origin` is that of the sources, or 0 if they are defined. */
static void run_with_trials(struct wave *wave, const struct instruction *instruction, uint32_t origin)
{
    struct undefined *undefined = &wave->watch->undefined;
    struct trials trials;
    uint32_t any_origin = 0;

    trials.wave = wave;
    trials.instruction = instruction;
    trials.done = trials.count = 0;
    add_operands(&trials, instruction);
    if (instruction->partner)
        add_operands(&trials, instruction->partner);
    for (unsigned i = 0; i < trials.count; i++)
        any_origin = any_origin ? any_origin : undefined->origins[trials.registers[i].number];
    if (!any_origin) {
        run_instruction(wave, instruction);
        return;
    }

    /* A matrix product takes long, and its real run is a trial too. */
    size_t count = instruction->opcode->form == FORM_MATRIX ? 1 : origin ? ISA_COUNT(trial_values) : 2;
    for (size_t i = 0; i < count; i++) {
        fill_undefined_bits(&trials, trial_values[i]);
        run_trial(&trials);
    }
    restore(&trials);
    if (origin && role_of(instruction) == ROLE_COMPARE) {
        imitate(wave, &instruction->sources[0], &instruction->sources[1]);
        imitate(wave, &instruction->sources[1], &instruction->sources[0]);
        run_trial(&trials);
        restore(&trials);
    }
    run_instruction(wave, instruction);
    compare_results(&trials);

    for (const struct trial_register *entry = trials.registers; entry < trials.registers + trials.count; entry++) {
        uint32_t own = undefined->origins[entry->number];
        if (entry->is_written)
            set_bits(wave, entry->number, entry->differing, origin ? origin : own ? own : any_origin);
    }
}

/* ---- Instructions that need no trial ---- */

/* Whether each active lane's whole result follows from the same lane of the sources that the instruction names. */
static bool is_lane_by_lane(const struct wave *wave, const struct instruction *instruction)
{
    return instruction->kernel && instruction->result.file == FILE_VECTOR && !instruction->partner &&
           instruction->result.select == SELECT_DWORD && instruction->mask_result.file == FILE_NONE &&
           instruction->dpp.kind == DPP_NONE && !is_indexed(wave, instruction);
}

static bool is_plain_float(const struct instruction *instruction)
{
    for (unsigned i = 0; i < instruction->source_count; i++) {
        const struct operand *source = &instruction->sources[i];
        if ((source->type != TYPE_F32 && source->type != TYPE_F64) || source->words != type_words(source->type))
            return false;
    }
    return instruction->result.type == TYPE_F32 || instruction->result.type == TYPE_F64;
}

/* Any float may be a NaN, which spoils the whole result. */
static void run_plain_float(struct wave *wave, const struct instruction *instruction, uint32_t origin)
{
    uint64_t lanes = 0;
    plane bits;

    for (unsigned i = 0; i < instruction->source_count; i++)
        lanes |= undefined_lanes(wave, &instruction->sources[i]);
    for (unsigned lane = 0; lane < wave->lane_count; lane++)
        bits[lane] = bit(lanes, lane) ? ALL_BITS : 0;
    for (unsigned word = 0; word < instruction->result.words; word++)
        set_lanes(wave, instruction->result.index + word, bits, active_lanes(wave), origin);
    run_instruction(wave, instruction);
}

void isa_undefined_run(struct wave *wave, const struct instruction *instruction)
{
    uint32_t origin = origin_of_sources(wave, instruction);
    bool is_simple = is_lane_by_lane(wave, instruction);

    if (instruction->partner)
        origin = join_origins(origin, origin_of_sources(wave, instruction->partner));
    if (!origin && (is_simple || instruction->opcode->form == FORM_MATRIX) &&
        instruction->opcode->matrix.kind != PRODUCT_SPARSE) {
        define_result(wave, &instruction->result, active_lanes(wave));
        run_instruction(wave, instruction);
    } else if (origin && is_simple && is_plain_float(instruction)) {
        run_plain_float(wave, instruction, origin);
    } else {
        run_with_trials(wave, instruction, origin);
        uint64_t lanes = undefined_mask_bits(wave, SGPR_EXEC);
        if (lanes) {
            struct operand exec = mask_register(SGPR_EXEC);
            show_use(wave, ISA_EVENT_UNDEFINED_BRANCH, &exec, lanes);
        }
    }
}

/* ---- Shuffles ---- */

static unsigned source_lane(const struct wave *wave, const struct instruction *instruction, unsigned lane)
{
    unsigned reach = wave->target->permutes_whole_wave ? wave->lane_count - 1 : 31;
    uint32_t address = read_one_lane(wave, &instruction->sources[MEMORY_ADDRESS], lane) + instruction->immediate;

    return (lane & ~reach) | (address / 4 & reach);
}

/* The chip gives 0 for a lane that is not active. HIP leaves that undefined, so using the result is a mistake. */
void isa_undefined_run_shuffle(struct wave *wave, const struct instruction *instruction)
{
    uint64_t active = active_lanes(wave);
    struct isa_event event = {.kind = ISA_EVENT_INACTIVE_SOURCE};
    plane bits;

    for (uint64_t lanes = active == wave->all_lanes ? 0 : active; lanes;) {
        unsigned lane = take_lane(&lanes);
        unsigned source = source_lane(wave, instruction, lane);
        if (!bit(active, source) && !event.lanes)
            event.target = source;
        event.lanes |= (uint64_t)!bit(active, source) << lane;
    }
    (wave->watch->undefined.count > 0 ? isa_undefined_run : run_instruction)(wave, instruction);

    uint32_t origin = event.lanes ? show_event(wave, event) : 0;
    if (origin) {
        memset(bits, 0xff, sizeof(bits));
        set_lanes(wave, instruction->result.index, bits, event.lanes, origin);
    }
}
