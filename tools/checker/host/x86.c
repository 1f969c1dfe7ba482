#include "checker/host/x86.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

#include "util/macros.h"

#define DECISION_DISTANCE 24 /* instructions; an unoptimized std::atomic load needs most of them */
#define MAX_WALKED 256
#define DIRECTION_FLAG 0x400

struct instruction {
    uintptr_t address;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(uintptr_t address, struct instruction *instruction)
{
    ZydisDecoder decoder;

    instruction->address = address;
    return ZYAN_SUCCESS(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, (const void *)address, ZYDIS_MAX_INSTRUCTION_LENGTH,
                                               &instruction->decoded, instruction->operands));
}

static uintptr_t next_address(const struct instruction *instruction)
{
    return instruction->address + instruction->decoded.length;
}

/* Where a jump or a call goes, also by way of the linker's tables. 0 if that depends on a register. */
static uintptr_t target_of(const struct instruction *instruction)
{
    const ZydisDecodedOperand *operand = &instruction->operands[0];
    ZyanU64 address = 0;

    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER ||
        !ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction->decoded, operand, instruction->address, &address)))
        return 0;
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? *(const uintptr_t *)address : address;
}

static bool is_trap(const struct instruction *instruction)
{
    ZydisMnemonic name = instruction->decoded.mnemonic;

    return name == ZYDIS_MNEMONIC_UD2 || name == ZYDIS_MNEMONIC_INT3 || name == ZYDIS_MNEMONIC_HLT;
}

/* ---- Walking every path ---- */

/* The places that a walk has come to, which are also those that it has yet to look at. */
struct walk {
    struct {
        uintptr_t address;
        unsigned state;
    } places[MAX_WALKED];
    size_t count;
    bool lost; /* a path leads where the walk cannot follow */
};

static void walk_to(struct walk *walk, uintptr_t address, unsigned state)
{
    for (size_t i = 0; i < walk->count; i++)
        if (walk->places[i].address == address && walk->places[i].state == state)
            return;
    walk->lost |= !address || walk->count == MAX_WALKED;
    if (walk->lost)
        return;
    walk->places[walk->count].address = address;
    walk->places[walk->count++].state = state;
}

/* For any instruction but a call or a return. */
static void walk_past(struct walk *walk, const struct instruction *instruction, unsigned state)
{
    ZydisInstructionCategory category = instruction->decoded.meta.category;

    if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR)
        walk_to(walk, target_of(instruction), state);
    if (category != ZYDIS_CATEGORY_UNCOND_BR && !is_trap(instruction))
        walk_to(walk, next_address(instruction), state);
}

/* ---- Loads that may be polls ---- */

/* The category of the first branch, call or return, if that comes soon. */
static ZydisInstructionCategory next_transfer(uintptr_t address)
{
    struct instruction instruction;

    for (int i = 0; i < DECISION_DISTANCE && address && decode(address, &instruction) && !is_trap(&instruction); i++) {
        ZydisInstructionCategory category = instruction.decoded.meta.category;
        if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_CALL)
            return category;
        address = category == ZYDIS_CATEGORY_UNCOND_BR ? target_of(&instruction) : next_address(&instruction);
    }
    return ZYDIS_CATEGORY_INVALID;
}

/* Walks on from an instruction within its function, and gives whether a path comes back to it. */
static bool comes_back(uintptr_t start, size_t limit, struct walk *walk)
{
    struct instruction instruction;

    walk->count = 0;
    walk->lost = false;
    walk_to(walk, start, 0);
    for (size_t i = 0; i < smaller(walk->count, limit) && decode(walk->places[i].address, &instruction); i++) {
        /* The start has another state, so that it is listed again if a path reaches it. */
        if (i > 0 && instruction.address == start)
            return true;
        if (instruction.decoded.meta.category == ZYDIS_CATEGORY_CALL)
            walk_to(walk, next_address(&instruction), 1);
        else if (instruction.decoded.meta.category != ZYDIS_CATEGORY_RET)
            walk_past(walk, &instruction, 1);
    }
    return false;
}

static bool loads_through_pointer(const struct instruction *instruction)
{
    for (size_t i = 0; i < instruction->decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) &&
            operand->mem.base != ZYDIS_REGISTER_RSP && instruction->decoded.mnemonic != ZYDIS_MNEMONIC_NOP)
            return true;
    }
    return false;
}

/*
 * A poll branches on what it loads, in a loop. A compiler may put a copy of the first round in front of the loop, and
 * the loop of a small function's caller cannot be seen from here.
 */
static bool may_poll(uintptr_t load)
{
    struct walk ahead;
    struct walk around;
    struct instruction instruction;
    ZydisInstructionCategory first = next_transfer(load);

    if (first != ZYDIS_CATEGORY_COND_BR)
        return first == ZYDIS_CATEGORY_RET;
    if (comes_back(load, MAX_WALKED, &ahead))
        return true;

    bool has_called = false;
    for (size_t i = 1; i < smaller(ahead.count, 2 * DECISION_DISTANCE) && decode(ahead.places[i].address, &instruction);
         i++) {
        has_called |= instruction.decoded.meta.category == ZYDIS_CATEGORY_CALL;
        if (instruction.decoded.meta.category == ZYDIS_CATEGORY_RET && !has_called)
            return true;
        if (loads_through_pointer(&instruction) && next_transfer(instruction.address) == ZYDIS_CATEGORY_COND_BR &&
            comes_back(instruction.address, 2 * DECISION_DISTANCE, &around))
            return true;
    }
    return false;
}

static uint64_t stored_bytes(const struct instruction *instruction)
{
    const ZydisDecodedOperand *operand = &instruction->operands[0];
    ZydisRegister mask = instruction->decoded.avx.mask.reg;
    bool is_masked = (mask != ZYDIS_REGISTER_NONE && mask != ZYDIS_REGISTER_K0) ||
                     strstr(ZydisMnemonicGetString(instruction->decoded.mnemonic), "maskmov");

    return !is_masked && operand->type == ZYDIS_OPERAND_TYPE_MEMORY && (operand->actions & ZYDIS_OPERAND_ACTION_WRITE)
               ? operand->size / 8
               : 0;
}

struct instruction_facts x86_describe(const ucontext_t *context)
{
    static struct {
        uintptr_t address;
        bool may_poll;
    } known[256];
    const greg_t *registers = context->uc_mcontext.gregs;
    struct instruction instruction;
    if (!decode(registers[REG_RIP], &instruction))
        return (struct instruction_facts){0};

    size_t place = instruction.address % ARRAY_SIZE(known);
    if (known[place].address != instruction.address)
        known[place].may_poll = may_poll(instruction.address);
    known[place].address = instruction.address;

    const ZydisDecodedInstruction *decoded = &instruction.decoded;
    bool repeats = (decoded->attributes & ZYDIS_ATTRIB_HAS_REP) && !(registers[REG_EFL] & DIRECTION_FLAG);
    return (struct instruction_facts){
        .is_atomic = (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) || decoded->mnemonic == ZYDIS_MNEMONIC_XCHG,
        .may_poll = known[place].may_poll,
        .string_bytes = repeats ? (uint64_t)registers[REG_RCX] * (decoded->operand_width / 8) : 0,
        .stored_bytes = stored_bytes(&instruction),
    };
}

/* ---- The result of a call ---- */

static bool is_result_register(ZydisRegister name)
{
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) == ZYDIS_REGISTER_RAX;
}

/* ZYDIS_OPERAND_ACTION_READ, ZYDIS_OPERAND_ACTION_WRITE if it only replaces the result, or 0. */
static unsigned action_on_result(const struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;
    ZydisMnemonic name = instruction->decoded.mnemonic;
    unsigned action = 0;

    /* Compilers name the register in padding, and push it only to align the stack. */
    if (name == ZYDIS_MNEMONIC_NOP || name == ZYDIS_MNEMONIC_PUSH)
        return 0;
    for (size_t i = 0; i < instruction->decoded.operand_count; i++) {
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER && is_result_register(operands[i].reg.value))
            action |= operands[i].actions == ZYDIS_OPERAND_ACTION_WRITE ? ZYDIS_OPERAND_ACTION_WRITE
                                                                        : ZYDIS_OPERAND_ACTION_READ;
        if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (is_result_register(operands[i].mem.base) || is_result_register(operands[i].mem.index)))
            action |= ZYDIS_OPERAND_ACTION_READ;
    }
    bool clears = name == ZYDIS_MNEMONIC_XOR && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                  operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[0].reg.value == operands[1].reg.value;
    if (action && clears)
        return ZYDIS_OPERAND_ACTION_WRITE;
    return action & ZYDIS_OPERAND_ACTION_READ ? ZYDIS_OPERAND_ACTION_READ : action;
}

/* A place's state is the number of its frame. */
bool x86_uses_result(void *const *returns, size_t count)
{
    struct walk walk = {.count = 0};
    struct instruction instruction;

    walk_to(&walk, count > 0 ? (uintptr_t)returns[0] : 0, 0);
    for (size_t i = 0; i < walk.count && !walk.lost; i++) {
        unsigned frame = walk.places[i].state;
        if (!decode(walk.places[i].address, &instruction) ||
            action_on_result(&instruction) == ZYDIS_OPERAND_ACTION_READ)
            return true;

        ZydisInstructionCategory category = instruction.decoded.meta.category;
        bool calls_last = category == ZYDIS_CATEGORY_UNCOND_BR &&
                          instruction.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                          instruction.operands[0].mem.base == ZYDIS_REGISTER_RIP;
        if (action_on_result(&instruction) || category == ZYDIS_CATEGORY_CALL || calls_last)
            continue;
        if (category == ZYDIS_CATEGORY_RET)
            walk_to(&walk, frame + 1 < count ? (uintptr_t)returns[frame + 1] : 0, frame + 1);
        else
            walk_past(&walk, &instruction, frame);
    }
    return walk.lost;
}

/* ---- Functions that only sleep ---- */

enum {
    HAS_FRAME_POINTER = 1,
    HAS_ERRNO_ADDRESS = 2, /* in the result register */
};

static uintptr_t sleeping_functions[4];

__attribute__((constructor)) static void find_sleeping_functions(void)
{
    static const char *const names[ARRAY_SIZE(sleeping_functions)] = {"sleep", "usleep", "nanosleep",
                                                                      "clock_nanosleep"};

    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        sleeping_functions[i] = (uintptr_t)dlsym(RTLD_DEFAULT, names[i]);
}

static bool only_sleeps(uintptr_t function)
{
    for (size_t i = 0; i < ARRAY_SIZE(sleeping_functions); i++)
        if (function == sleeping_functions[i])
            return true;
    return false;
}

/* Steps over the stub through which a program calls another library. */
static uintptr_t final_target(uintptr_t address)
{
    struct instruction stub;
    bool decoded = address && decode(address, &stub);

    if (decoded && stub.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64)
        decoded = decode(next_address(&stub), &stub);
    if (!decoded || stub.decoded.mnemonic != ZYDIS_MNEMONIC_JMP || stub.operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY)
        return address;
    return target_of(&stub);
}

/* A stub still leads to the dynamic loader, so that function has never been called. */
static bool is_unbound(uintptr_t address)
{
    struct instruction instruction;

    return address && decode(address, &instruction) && instruction.decoded.mnemonic == ZYDIS_MNEMONIC_PUSH &&
           instruction.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static int has_read_only(struct dl_phdr_info *binary, size_t size, void *address)
{
    (void)size;
    for (const ElfW(Phdr) *segment = binary->dlpi_phdr; segment < binary->dlpi_phdr + binary->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            (uintptr_t)address - binary->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return 1;
    return 0;
}

static bool is_constant(const struct instruction *instruction, const ZydisDecodedOperand *operand)
{
    ZyanU64 address = 0;

    return ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction->decoded, operand, instruction->address, &address)) &&
           dl_iterate_phdr(has_read_only, (void *)address);
}

static bool reads_shared_memory(const struct instruction *instruction, unsigned state)
{
    for (size_t i = 0; i < instruction->decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.type != ZYDIS_MEMOP_TYPE_MEM ||
            !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ))
            continue;
        ZydisRegister base = operand->mem.base;
        bool own = base == ZYDIS_REGISTER_RSP || operand->mem.segment == ZYDIS_REGISTER_FS ||
                   (base == ZYDIS_REGISTER_RBP && (state & HAS_FRAME_POINTER)) ||
                   (base == ZYDIS_REGISTER_RAX && (state & HAS_ERRNO_ADDRESS));
        if (!own && !is_constant(instruction, operand))
            return instruction->decoded.mnemonic != ZYDIS_MNEMONIC_NOP;
    }
    return false;
}

static bool sets_frame_pointer(const struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;

    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_MOV && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[0].reg.value == ZYDIS_REGISTER_RBP &&
           operands[1].reg.value == ZYDIS_REGISTER_RSP;
}

/* To wait, code needs a system call, or else a load of shared memory and a branch. */
bool x86_may_wait(uintptr_t function)
{
    struct walk walk = {.count = 0};
    struct instruction instruction;
    bool loads = false;
    bool branches = false;

    walk_to(&walk, function, 0);
    for (size_t i = 0; i < walk.count && !walk.lost; i++) {
        unsigned state = walk.places[i].state;
        uintptr_t address = final_target(walk.places[i].address);
        if (only_sleeps(address) || address == (uintptr_t)__errno_location || is_unbound(address))
            continue;
        if (!address || !decode(address, &instruction) || instruction.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
            return true;

        ZydisInstructionCategory category = instruction.decoded.meta.category;
        branches |= category == ZYDIS_CATEGORY_COND_BR;
        if (category == ZYDIS_CATEGORY_CALL) {
            uintptr_t callee = final_target(target_of(&instruction));
            if (is_unbound(callee))
                continue;
            walk_to(&walk, callee, 0);
            walk_to(&walk, next_address(&instruction),
                    (state & HAS_FRAME_POINTER) | (callee == (uintptr_t)__errno_location ? HAS_ERRNO_ADDRESS : 0));
        } else if (category != ZYDIS_CATEGORY_RET) {
            loads |= reads_shared_memory(&instruction, state);
            if (action_on_result(&instruction) == ZYDIS_OPERAND_ACTION_WRITE)
                state &= ~(unsigned)HAS_ERRNO_ADDRESS;
            walk_past(&walk, &instruction, state | (sets_frame_pointer(&instruction) ? HAS_FRAME_POINTER : 0));
        }
    }
    return walk.lost || (loads && branches);
}
