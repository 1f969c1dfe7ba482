#include "pointers.h"

/* No instruction has an odd address, so this bit marks the result of s_getpc, to which no offset has been added yet. */
#define BARE_PC 1

static struct pointer pointer_in(const struct wave *wave, const struct operand *operand)
{
    return is_register(operand) ? wave->watch->pointers.registers[register_number(operand)] : (struct pointer){0};
}

/* The one source that is a pointer. A product's factors are none. */
static struct pointer pointer_among_sources(const struct wave *wave, const struct instruction *instruction)
{
    struct pointer found = {0};

    for (size_t i = 0; i < ISA_COUNT(instruction->sources); i++) {
        struct pointer pointer = pointer_in(wave, &instruction->sources[i]);
        if (!pointer.lanes || instruction->sources[i].type == TYPE_MASK)
            continue;
        if (found.lanes && found.base != pointer.base)
            return (struct pointer){0};
        found = pointer;
    }
    return found;
}

static uint64_t chosen_lane_bit(const struct wave *wave, const struct instruction *instruction)
{
    return 1ULL << (read_scalar(wave, &instruction->sources[1]) & (wave->lane_count - 1));
}

static struct pointer result_of(struct wave *wave, const struct instruction *instruction, enum role role)
{
    struct pointer pointer = {0};

    if (role == ROLE_GET_PC)
        return (struct pointer){(instruction->pc + instruction->length) | BARE_PC, UINT64_MAX};
    if (role == ROLE_MEMORY) {
        pointer = wave->watch->pointers.loaded;
        wave->watch->pointers.loaded.lanes = 0;
    } else if (role == ROLE_READ_LANE || role == ROLE_WRITE_LANE) {
        pointer = pointer_in(wave, &instruction->sources[0]);
        pointer.lanes &= chosen_lane_bit(wave, instruction);
    } else if ((role == ROLE_SUM || role == ROLE_COPY) && instruction->dpp.kind == DPP_NONE) {
        pointer = pointer_among_sources(wave, instruction);
        if (instruction->encoding > ENCODING_SOPP && (active_lanes(wave) & ~pointer.lanes))
            pointer.lanes = 0;
    }
    if (pointer.lanes && (pointer.base & BARE_PC)) {
        const struct operand *offset = &instruction->sources[1];
        pointer.base += (int32_t)offset->constant - (int64_t)BARE_PC;
        if (role != ROLE_SUM || offset->file != FILE_CONSTANT || (pointer.base & BARE_PC))
            pointer.lanes = 0;
    }
    return pointer;
}

/* Lanes that are not `written` stay pointers only if they have the same base. */
static void overwrite(struct pointer *place, struct pointer pointer, uint64_t written)
{
    if (!(pointer.lanes & written))
        place->lanes &= ~written;
    else
        *place = (struct pointer){pointer.base, (pointer.lanes & written) |
                                                    (place->base == pointer.base ? place->lanes & ~written : 0)};
}

static void set_result(struct wave *wave, const struct operand *result, struct pointer pointer, uint64_t written)
{
    struct pointer *places = &wave->watch->pointers.registers[register_number(result)];

    if (result->file == FILE_SCALAR) {
        written = UINT64_MAX;
        pointer.lanes = pointer.lanes ? UINT64_MAX : 0;
    }
    for (unsigned word = 0; word < register_count(wave, result); word++)
        overwrite(&places[word], word == 0 ? pointer : (struct pointer){0}, written);
}

void isa_pointers_follow(struct wave *wave, const struct instruction *instruction)
{
    struct pointers *pointers = &wave->watch->pointers;
    enum role role = role_of(instruction);
    uint64_t written = role == ROLE_WRITE_LANE ? chosen_lane_bit(wave, instruction) : active_lanes(wave);

    /* An indexed register may be any. */
    if (!pointers->in_use || role == ROLE_RELATIVE || (wave->mode & MODE_INDEXING)) {
        memset(pointers, 0, sizeof(*pointers));
        pointers->in_use = role == ROLE_GET_PC;
    }
    struct pointer pointer = result_of(wave, instruction, role);
    const struct instruction *partner = instruction->partner;
    if (partner)
        set_result(wave, &partner->result, result_of(wave, partner, role_of(partner)), written);
    set_result(wave, &instruction->result, pointer, written);
    if (instruction->mask_result.file != FILE_NONE)
        set_result(wave, &instruction->mask_result, (struct pointer){0}, written);
    /* A swap also writes its source. */
    if (role == ROLE_REARRANGE && !instruction->kernel && instruction->sources[0].file == FILE_VECTOR)
        set_result(wave, &instruction->sources[0], (struct pointer){0}, written);
}

uint64_t isa_pointers_base(const struct wave *wave, const struct transfer *transfer)
{
    const struct operand *sources = wave->instruction->sources;
    struct pointer pointer =
        pointer_in(wave, &sources[is_register(&sources[MEMORY_BASE]) ? MEMORY_BASE : MEMORY_ADDRESS]);

    return !(transfer->lanes & ~pointer.lanes) && !(pointer.base & BARE_PC) ? pointer.base : 0;
}

static struct spilled_pointer *find_spilled(struct pointers *pointers, uint64_t row)
{
    for (struct spilled_pointer *spilled = pointers->spilled; spilled < pointers->spilled + SPILLED_POINTERS;
         spilled++) {
        if (spilled->row == row)
            return spilled;
    }
    return NULL;
}

/* The start of the row in which each lane has its own word, or 0 when the lanes use different rows. */
static uint64_t common_row(const struct transfer *transfer)
{
    unsigned first = __builtin_ctzll(transfer->lanes);
    uint64_t row = transfer->addresses[first] - (4 * first);

    for (uint64_t lanes = transfer->lanes; lanes;) {
        unsigned lane = take_lane(&lanes);
        if (transfer->addresses[lane] != row + (4 * lane))
            return 0;
    }
    return row;
}

static void store_to_scratch(struct wave *wave, const struct transfer *transfer)
{
    struct pointers *pointers = &wave->watch->pointers;
    uintptr_t number = ((uintptr_t)transfer->data - (uintptr_t)wave->vgprs) / sizeof(plane);
    struct pointer pointer =
        transfer->size == 4 && number < FIRST_SCALAR ? pointers->registers[number] : (struct pointer){0};
    uint64_t row = common_row(transfer);

    if (!row) {
        memset(pointers->spilled, 0, sizeof(pointers->spilled));
        return;
    }
    struct spilled_pointer *spilled = find_spilled(pointers, row & ~3ULL);
    if (!spilled && (pointer.lanes & transfer->lanes)) {
        spilled = &pointers->spilled[pointers->next_spilled++ % SPILLED_POINTERS];
        *spilled = (struct spilled_pointer){.row = row & ~3ULL};
    }
    if (spilled)
        overwrite(&spilled->pointer, pointer, transfer->lanes);
}

void isa_pointers_pass_scratch(struct wave *wave, const struct transfer *transfer)
{
    struct pointers *pointers = &wave->watch->pointers;

    if (transfer->kind != ISA_ACCESS_READ) {
        store_to_scratch(wave, transfer);
    } else if (transfer->result == &wave->vgprs[wave->instruction->result.index]) {
        unsigned first = __builtin_ctzll(transfer->lanes);
        const struct spilled_pointer *spilled = find_spilled(pointers, transfer->addresses[first] - (4 * first));
        if (spilled && common_row(transfer))
            pointers->loaded = (struct pointer){spilled->pointer.base, spilled->pointer.lanes & transfer->lanes};
    }
}
