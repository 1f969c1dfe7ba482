#include "checker/hang/taint.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "checker/hang/task.h"
#include "util/macros.h"

#define WIDEST_ACCESS 64
/* A function may keep this much below the stack pointer. */
#define RED_ZONE_BYTES 128
/* At the end of a lap, what lies this far below the stack pointer is left from calls that have returned. */
#define DEAD_STACK_BYTES 8192

/* The general registers, as the processor numbers them. */
enum {
    RDI = 7,
    GENERAL_REGISTERS = 16,
    FIRST_VECTOR = 16,
    FIRST_MASK = 48
};
#define KEPT_BY_CALLEE 0xf028U /* rbx, rbp and r12 to r15 */

static const int place_in_context[GENERAL_REGISTERS] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

struct instruction {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const greg_t *registers;
};

static bool decode(uintptr_t address, struct instruction *instruction)
{
    ZydisDecoder decoder;

    return ZYAN_SUCCESS(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, (const void *)address, ZYDIS_MAX_INSTRUCTION_LENGTH,
                                               &instruction->decoded, instruction->operands));
}

enum step taint_classify(uintptr_t instruction)
{
    struct instruction next;

    if (!decode(instruction, &next) || next.decoded.mnemonic == ZYDIS_MNEMONIC_PUSHFQ ||
        next.decoded.mnemonic == ZYDIS_MNEMONIC_POPFQ || next.decoded.mnemonic == ZYDIS_MNEMONIC_CPUID)
        return STEP_UNSAFE;
    switch (next.decoded.meta.category) {
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSTEM: /* with rdtsc */
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_RDPID:
    case ZYDIS_CATEGORY_RDRAND:
    case ZYDIS_CATEGORY_RDSEED:
    case ZYDIS_CATEGORY_WAITPKG:
        return STEP_UNSAFE;
    default:
        return next.decoded.meta.category == ZYDIS_CATEGORY_RET ? STEP_RETURN : STEP_PLAIN;
    }
}

/* ---- Memory ---- */

/* The byte's slot, or the free one that it would get. The table is never more than half full. */
static size_t slot_of(const struct taint *taint, uint64_t address)
{
    size_t slot = (address * 0x9e3779b97f4a7c15 >> 32) % TAINT_SLOTS;

    while (taint->slots[slot] && taint->cells[taint->slots[slot] - 1].address != address)
        slot = (slot + 1) % TAINT_SLOTS;
    return slot;
}

const struct taint_cell *taint_find(const struct taint *taint, uint64_t address)
{
    size_t index = taint->slots[slot_of(taint, address)];

    return index ? &taint->cells[index - 1] : NULL;
}

/* NULL if the table is full. */
static struct taint_cell *cell_at(struct taint *taint, uint64_t address)
{
    uint16_t *slot = &taint->slots[slot_of(taint, address)];

    if (!*slot && taint->count < ARRAY_SIZE(taint->cells)) {
        taint->cells[taint->count] = (struct taint_cell){.address = address};
        *slot = ++taint->count;
        taint->has_grown = true;
    }
    return *slot ? &taint->cells[*slot - 1] : NULL;
}

static unsigned taint_of_cell(const struct taint *taint, const struct taint_cell *cell)
{
    return cell->written_in == taint->lap ? cell->taint : cell->varies ? VARYING : 0;
}

static bool load(struct taint *taint, uint64_t address, size_t size, unsigned *value)
{
    for (size_t i = 0; i < size; i++) {
        const struct taint_cell *cell = cell_at(taint, address + i);
        if (!cell)
            return false;
        *value |= taint_of_cell(taint, cell);
    }
    return true;
}

/* `bytes` are what the memory holds now. */
static bool store(struct taint *taint, uint64_t address, const uint8_t *bytes, size_t size, unsigned value)
{
    for (size_t i = 0; i < size; i++) {
        struct taint_cell *cell = cell_at(taint, address + i);
        if (!cell)
            return false;
        if (cell->written_in != taint->lap)
            cell->before = bytes[i];
        cell->written_in = taint->lap;
        cell->taint = value;
    }
    return true;
}

static bool read_bytes(const greg_t *registers, uint64_t address, uint8_t *bytes, size_t size)
{
    if ((uint64_t)registers[REG_RSP] - address > RED_ZONE_BYTES)
        return host_read(address, bytes, size);
    memcpy(bytes, (const void *)address, size);
    return true;
}

/* ---- Laps ---- */

static void set_register(struct taint *taint, size_t index, unsigned value)
{
    taint->registers[index] = taint->low_bytes[index] = value;
}

static void begin_lap(struct taint *taint, const ucontext_t *context)
{
    taint->lap++;
    taint->has_grown = false;
    memcpy(taint->registers_before, context->uc_mcontext.gregs, sizeof(taint->registers_before));
    for (size_t i = 0; i < GENERAL_REGISTERS; i++)
        set_register(taint, i, taint->varying_registers & (1U << i) ? VARYING : 0);

    /* These are not compared, so whatever they hold is taken to vary. */
    memset(taint->flags, VARYING, sizeof(taint->flags));
    for (size_t i = GENERAL_REGISTERS; i < TAINT_REGISTERS; i++)
        set_register(taint, i, VARYING);
}

void taint_begin(struct taint *taint, const ucontext_t *context, bool is_after_call)
{
    taint->begins_after_call = is_after_call;
    taint->count = 0;
    taint->varying_registers = 0;
    memset(taint->slots, 0, sizeof(taint->slots));
    begin_lap(taint, context);
}

bool taint_end_lap(struct taint *taint, const ucontext_t *context, bool *has_grown)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    uint64_t live_stack = registers[REG_RSP] - (taint->begins_after_call ? 0 : RED_ZONE_BYTES);
    uint16_t known = taint->varying_registers;

    for (size_t i = 0; i < GENERAL_REGISTERS; i++)
        if (taint->registers[i] || taint->low_bytes[i] ||
            registers[place_in_context[i]] != taint->registers_before[place_in_context[i]])
            taint->varying_registers |= (taint->begins_after_call ? KEPT_BY_CALLEE : UINT16_MAX) & (1U << i);
    *has_grown = taint->has_grown || taint->varying_registers != known;

    for (struct taint_cell *cell = taint->cells; cell < taint->cells + taint->count; cell++) {
        uint8_t now;
        if (cell->written_in != taint->lap || cell->varies || live_stack - 1 - cell->address < DEAD_STACK_BYTES)
            continue;
        if (!host_read(cell->address, &now, 1))
            return false;
        cell->varies = cell->taint || now != cell->before;
        *has_grown |= cell->varies;
    }
    begin_lap(taint, context);
    return true;
}

bool taint_of_first_argument(const struct taint *taint)
{
    return taint->registers[RDI] || taint->low_bytes[RDI];
}

bool taint_after_call(struct taint *taint, uint64_t clock_output, size_t clock_bytes)
{
    for (size_t i = 0; i < TAINT_REGISTERS; i++)
        if (i >= GENERAL_REGISTERS || !(KEPT_BY_CALLEE & (1U << i)))
            set_register(taint, i, 0);
    memset(taint->flags, 0, sizeof(taint->flags));
    return !clock_output || store(taint, clock_output, (const uint8_t *)clock_output, clock_bytes, FROM_CLOCK);
}

/* ---- Instructions ---- */

/* -1 for a register that is not followed. */
static int index_of(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_MASK)
        return FIRST_MASK + ZydisRegisterGetId(name);
    if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_ZMM)
        return FIRST_VECTOR + ZydisRegisterGetId(whole);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(whole) : -1;
}

static bool is_low_byte(ZydisRegister name)
{
    return ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR8 && (name < ZYDIS_REGISTER_AH || name > ZYDIS_REGISTER_BH);
}

static unsigned taint_of_register(const struct taint *taint, ZydisRegister name)
{
    int index = index_of(name);

    if (index < 0)
        return 0;
    return taint->low_bytes[index] | (is_low_byte(name) ? 0 : taint->registers[index]);
}

static uint64_t value_of(const struct instruction *instruction, ZydisRegister name)
{
    if (name == ZYDIS_REGISTER_RIP)
        return instruction->registers[REG_RIP] + instruction->decoded.length;
    return name == ZYDIS_REGISTER_NONE ? 0 : instruction->registers[place_in_context[index_of(name)]];
}

static bool is_push(const ZydisDecodedOperand *operand)
{
    return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && operand->mem.base == ZYDIS_REGISTER_RSP &&
           (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

static uint64_t address_of(const struct instruction *instruction, const ZydisDecodedOperand *operand)
{
    uint64_t address = value_of(instruction, operand->mem.base) + operand->mem.disp.value +
                       (value_of(instruction, operand->mem.index) * operand->mem.scale);

    if (operand->mem.segment == ZYDIS_REGISTER_FS)
        address += (uintptr_t)__builtin_thread_pointer();
    return is_push(operand) ? address - (operand->size / 8) : address;
}

static bool can_follow_memory(const struct instruction *instruction, const ZydisDecodedOperand *operand)
{
    return operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && operand->size <= 8 * WIDEST_ACCESS &&
           instruction->decoded.address_width == 64 && operand->mem.segment != ZYDIS_REGISTER_GS;
}

/* An operand that is written only in part, or only at times, keeps its old value too. */
static bool is_input(const ZydisDecodedOperand *operand)
{
    if (operand->actions != ZYDIS_OPERAND_ACTION_WRITE || operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return operand->actions != ZYDIS_OPERAND_ACTION_WRITE;
    return index_of(operand->reg.value) >= FIRST_VECTOR && operand->size < 128;
}

static bool read_operand(struct taint *taint, const struct instruction *instruction, const ZydisDecodedOperand *operand,
                         unsigned *value)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_input(operand))
        *value = taint_of_register(taint, operand->reg.value);
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return true;

    *value = taint_of_register(taint, operand->mem.base) | taint_of_register(taint, operand->mem.index);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
        return true;
    return !*value && can_follow_memory(instruction, operand) &&
           (!is_input(operand) || load(taint, address_of(instruction, operand), operand->size / 8, value));
}

static bool write_register(struct taint *taint, const ZydisDecodedOperand *operand, unsigned value)
{
    ZydisRegister name = operand->reg.value;
    int index = index_of(name);

    if (name == ZYDIS_REGISTER_RSP)
        return !value || operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    /* That includes the instruction pointer. */
    if (index < 0)
        return !value || ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_FLAGS;

    /* The low byte of a general register is followed apart, since code keeps a bool there and leaves the rest. */
    if (index < GENERAL_REGISTERS && is_low_byte(name))
        taint->low_bytes[index] = value;
    else if (index < GENERAL_REGISTERS && operand->size < 32)
        taint->low_bytes[index] |= taint->registers[index] |= value;
    else
        set_register(taint, index, value);
    return true;
}

static bool write_operand(struct taint *taint, const struct instruction *instruction,
                          const ZydisDecodedOperand *operand, unsigned value)
{
    uint8_t bytes[WIDEST_ACCESS];

    if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return true;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return write_register(taint, operand, value);
    uint64_t address = address_of(instruction, operand);
    return read_bytes(instruction->registers, address, bytes, operand->size / 8) &&
           store(taint, address, bytes, operand->size / 8, value);
}

static bool clears_register(const struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;
    ZydisMnemonic name = instruction->decoded.mnemonic;

    return (name == ZYDIS_MNEMONIC_XOR || name == ZYDIS_MNEMONIC_PXOR || name == ZYDIS_MNEMONIC_XORPS) &&
           operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[0].reg.value == operands[1].reg.value;
}

bool taint_follow(struct taint *taint, const ucontext_t *context)
{
    struct instruction instruction = {.registers = context->uc_mcontext.gregs};
    const ZydisDecodedInstruction *decoded = &instruction.decoded;
    unsigned inputs[ZYDIS_MAX_OPERAND_COUNT] = {0};
    unsigned value = 0;

    /* The registers of x87 are neither followed nor compared. */
    if (!decode(instruction.registers[REG_RIP], &instruction) || decoded->meta.category == ZYDIS_CATEGORY_X87_ALU)
        return false;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP)
        return true;
    for (size_t i = 0; i < decoded->operand_count; i++) {
        if (!read_operand(taint, &instruction, &instruction.operands[i], &inputs[i]))
            return false;
        value |= inputs[i];
    }

    /* A shift by zero leaves the flags as they are. */
    const ZydisAccessedFlags *flags = decoded->cpu_flags;
    bool may_keep_flags =
        decoded->meta.category == ZYDIS_CATEGORY_SHIFT || decoded->meta.category == ZYDIS_CATEGORY_ROTATE;
    for (size_t i = 0; flags && i < TAINT_FLAGS; i++)
        value |= flags->tested & (1U << i) ? taint->flags[i] : 0;

    /* Two readings of the clock in one lap are as far apart in every lap, which is how a timed wait sees its end. */
    if (clears_register(&instruction) ||
        (decoded->mnemonic == ZYDIS_MNEMONIC_CMP && inputs[0] == FROM_CLOCK && inputs[1] == FROM_CLOCK))
        value = 0;
    if (value && (decoded->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)))
        return false;
    for (size_t i = 0; flags && i < TAINT_FLAGS; i++)
        if ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & (1U << i))
            taint->flags[i] = value | (may_keep_flags ? taint->flags[i] : 0);
    for (size_t i = 0; i < decoded->operand_count; i++)
        if (!write_operand(taint, &instruction, &instruction.operands[i], value))
            return false;
    return true;
}
