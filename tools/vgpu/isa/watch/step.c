#include "step.h"

#include "depth.h"
#include "pointers.h"
#include "undefined.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CALLER_CAPACITY 16

bool isa_group_watch(struct isa_group *group)
{
    if (!group->watches && !(group->watches = calloc(MAX_GROUP_WAVES, sizeof(*group->watches))))
        return false;

    for (uint32_t number = 0; number < group->wave_count; number++) {
        struct wave *wave = &group->waves[number];
        struct watch *watch = &group->watches[number];

        wave->watch = watch;
        watch->location = isa_locate(wave);
        watch->location.callers = watch->callers ? watch->callers + watch->caller_capacity : NULL;
        watch->live_lanes = active_lanes(wave);
        watch->has_announcement = true;
        watch->announcement = ISA_EVENT_START;
        watch->has_stores_in_flight = false;
        watch->pointers.in_use = false;
        isa_undefined_reset(&watch->undefined);
    }
    return true;
}

static void show(struct wave *wave, enum isa_event_kind kind)
{
    show_event(wave, (struct isa_event){.kind = kind, .lanes = active_lanes(wave)});
}

static enum isa_step_kind step_kind(const struct instruction *instruction)
{
    enum role role = role_of(instruction);

    if (role_is_pure(role))
        return instruction->encoding <= ENCODING_SOPP ? ISA_STEP_SCALAR : ISA_STEP_VECTOR;
    if (role == ROLE_MEMORY)
        return ISA_STEP_MEMORY;
    return role >= ROLE_CALL && role <= ROLE_BRANCH_ON_VCC ? ISA_STEP_BRANCH : ISA_STEP_OTHER;
}

/* False if an observer holds the wave back. */
static bool show_step(const struct wave *wave, const struct instruction *instruction)
{
    const struct isa_host *host = wave->executor->host;
    bool is_held = false;
    struct isa_step step = {
        .location = &wave->watch->location,
        .kind = step_kind(instruction),
        .name = instruction->opcode ? instruction->opcode->name : "",
        .lanes = active_lanes(wave),
        .live_lanes = wave->watch->live_lanes,
        .holds_wave = &is_held,
    };

    host->observe_step(host->context, &step);
    return !is_held;
}

/* ---- Calls ---- */

/* Code that calls without ever returning fills the longest list. The outer half is then forgotten. */
static bool make_room_for_caller(struct watch *watch)
{
    struct isa_location *location = &watch->location;
    size_t kept = location->caller_count < ISA_MAX_CALLERS ? location->caller_count : ISA_MAX_CALLERS / 2;
    size_t capacity = kept ? 2 * kept : FIRST_CALLER_CAPACITY;
    uint64_t *callers = malloc(capacity * sizeof(*callers));

    if (!callers)
        return false;
    if (kept)
        memcpy(callers + capacity - kept, location->callers, kept * sizeof(*callers));
    free(watch->callers);
    watch->callers = callers;
    watch->caller_capacity = capacity;
    location->callers = callers + capacity - kept;
    location->caller_count = kept;
    return true;
}

static void enter_function(struct wave *wave, const struct instruction *instruction)
{
    struct watch *watch = wave->watch;
    struct isa_location *location = &watch->location;

    if (location->caller_count == watch->caller_capacity && !make_room_for_caller(watch)) {
        isa_fault_plain(wave, ISA_FAULT_HOST_MEMORY, "out of host memory while listing calls");
        return;
    }
    watch->callers[watch->caller_capacity - ++location->caller_count] = instruction->pc + instruction->length;
    location->callers--;
}

/* False if the jump is no return: a tail call, or a branch too long for an offset. */
static bool leave_function(struct wave *wave)
{
    struct isa_location *location = &wave->watch->location;

    if (location->caller_count == 0 || location->callers[0] != wave->jump_target)
        return false;
    location->callers++;
    location->caller_count--;
    return true;
}

static void show_jump(struct wave *wave, enum isa_event_kind kind)
{
    show_event(wave, (struct isa_event){.kind = kind, .lanes = active_lanes(wave), .target = wave->jump_target});
}

/* ---- Fences ---- */

/* Cache operations whose scope is the workgroup show nothing, since some targets need none for that scope. */
static void show_cache_operation(struct wave *wave, const struct instruction *instruction)
{
    unsigned effects = instruction->opcode->parameter;

    if (instruction->opcode->form == FORM_CACHE_SCOPE &&
        !(instruction->memory.flags & (ISA_ACCESS_AGENT_SCOPE | ISA_ACCESS_SYSTEM_SCOPE)))
        return;
    if (effects & CACHE_WRITE_BACK_L2)
        show(wave, ISA_EVENT_WRITE_BACK);
    if (effects & (CACHE_INVALIDATE_L1 | CACHE_INVALIDATE_L2))
        show(wave, ISA_EVENT_INVALIDATE);
}

/* ---- One instruction ---- */

static void show_effects(struct wave *wave, const struct instruction *instruction, enum role role)
{
    struct watch *watch = wave->watch;

    switch (role) {
    case ROLE_CALL:
        enter_function(wave, instruction);
        show_jump(wave, ISA_EVENT_CALL);
        break;
    case ROLE_SET_PC:
        show_jump(wave, leave_function(wave) ? ISA_EVENT_RETURN : ISA_EVENT_CALL);
        break;
    case ROLE_END:
        show(wave, ISA_EVENT_END);
        break;
    case ROLE_BARRIER:
    case ROLE_BARRIER_SIGNAL:
    case ROLE_BARRIER_WAIT:
        if (role != ROLE_BARRIER_WAIT)
            show(wave, ISA_EVENT_BARRIER_ARRIVE);
        watch->has_announcement = role != ROLE_BARRIER_SIGNAL;
        watch->announcement = ISA_EVENT_BARRIER_LEAVE;
        break;
    case ROLE_GRID_SYNC:
        if (wave->event != WAVE_RETRYING)
            show(wave, ISA_EVENT_GRID_LEAVE);
        break;
    case ROLE_WAIT:
    case ROLE_WAIT_FOR_STORES:
    case ROLE_WAIT_FOR_BOTH:
    case ROLE_WAIT_FOR_ALL:
        if (watch->has_stores_in_flight && isa_waits_for_all_stores(wave->target, instruction)) {
            watch->has_stores_in_flight = false;
            show(wave, ISA_EVENT_STORES_DONE);
        }
        break;
    case ROLE_CACHE:
        show_cache_operation(wave, instruction);
        break;
    default:
        break;
    }
}

/* Whether it has a quick handler, and its general one changes nothing but through isa_transfer(). */
static bool can_move_quickly(const struct wave *wave, const struct instruction *instruction)
{
    return instruction->run != instruction->opcode->run && instruction->opcode->size > 0 && !wave->waits &&
           (instruction->encoding == ENCODING_DS || instruction->encoding == ENCODING_GLOBAL) &&
           !wave->executor->host->resolve;
}

static void show_and_move_quickly(struct wave *wave, const struct instruction *instruction)
{
    struct isa_executor *executor = wave->executor;
    const struct isa_host *host = executor->host;
    struct isa_host unobserved = *host;

    wave->watch->only_shows = true;
    instruction->opcode->run(wave, instruction);
    wave->watch->only_shows = false;
    if (wave->event == WAVE_FAULTED)
        return;
    unobserved.observe_access = NULL;
    executor->host = &unobserved;
    instruction->run(wave, instruction);
    executor->host = host;
}

static void run_impure(struct wave *wave, const struct instruction *instruction, enum role role)
{
    struct undefined *undefined = &wave->watch->undefined;

    if (undefined->count > 0)
        isa_undefined_check_operands(wave, instruction, role);
    if (role == ROLE_GRID_SYNC)
        show(wave, ISA_EVENT_GRID_ARRIVE);
    if (role == ROLE_MEMORY && can_move_quickly(wave, instruction))
        show_and_move_quickly(wave, instruction);
    else
        run_instruction(wave, instruction);
    if (wave->event == WAVE_FAULTED) {
        if (wave->executor->fault->kind == ISA_FAULT_TRAP)
            show(wave, ISA_EVENT_TRAP);
        return;
    }
    if (undefined->count > 0 || undefined->loaded_origin)
        isa_undefined_set_result(wave, instruction);
    show_effects(wave, instruction, role);
}

void isa_run_watched(struct wave *wave, const struct instruction *instruction)
{
    struct watch *watch = wave->watch;
    enum role role = role_of(instruction);

    watch->location.pc = instruction->pc;
    if (watch->has_announcement) {
        watch->has_announcement = false;
        show(wave, watch->announcement);
    }
    if (wave->executor->host->observe_step && !show_step(wave, instruction)) {
        wave->event = WAVE_RETRYING;
        return;
    }

    if (!role_is_pure(role))
        run_impure(wave, instruction, role);
    else if (role == ROLE_SHUFFLE)
        isa_undefined_run_shuffle(wave, instruction);
    else if (watch->undefined.count > 0)
        isa_undefined_run(wave, instruction);
    else
        run_instruction(wave, instruction);

    if (watch->pointers.in_use || role == ROLE_GET_PC)
        isa_pointers_follow(wave, instruction);
}
