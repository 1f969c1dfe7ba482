#include "waits.h"

#include "memory/memory.h"

#include <stdio.h>

/* In bytes. A larger one is a block, of which M0 chooses the registers. */
#define LARGEST_WHOLE_ACCESS 64

static void wait_for(struct waits *waits, enum counter counter, uint32_t outstanding)
{
    if (waits->issued[counter] - waits->completed[counter] > outstanding)
        waits->completed[counter] = waits->issued[counter] - outstanding;
}

void isa_run_wait(struct wave *wave, const struct instruction *instruction)
{
    struct waits *waits = wave->waits;
    if (!waits)
        return;

    enum counter counter = instruction->opcode->parameter;
    unsigned generation = wave->target->generation;
    uint32_t counts = instruction->immediate;

    if (counter < COUNTER_COUNT) {
        wait_for(waits, counter, field(counts, 5, 0));
    } else if (counter == COUNTERS_LOAD_AND_LDS || counter == COUNTERS_STORE_AND_LDS) {
        wait_for(waits, counter == COUNTERS_LOAD_AND_LDS ? COUNTER_LOAD : COUNTER_STORE, field(counts, 13, 8));
        wait_for(waits, COUNTER_LDS, field(counts, 5, 0));
    } else if (counter == COUNTERS_ALL || generation >= 12) {
        memcpy(waits->completed, waits->issued, sizeof(waits->issued));
    } else if (generation == 11) {
        wait_for(waits, COUNTER_LOAD, field(counts, 15, 10));
        wait_for(waits, COUNTER_LDS, field(counts, 9, 4));
    } else {
        wait_for(waits, COUNTER_LOAD, field(counts, 15, 14) << 4 | field(counts, 3, 0));
        wait_for(waits, COUNTER_LDS, field(counts, generation == 10 ? 13 : 11, 8));
    }
}

static struct pending_load *loads_into(struct waits *waits, const struct operand *operand)
{
    if (operand->file == FILE_VECTOR)
        return &waits->vgprs[operand->index];
    return operand->file == FILE_SCALAR ? &waits->sgprs[operand->index] : NULL;
}

/* The decoder counts registers for a wave32, and a wave64 spreads a matrix over fewer. A pair may be used by half. */
static unsigned words_surely_used(const struct wave *wave, const struct instruction *instruction,
                                  const struct operand *operand)
{
    const struct opcode *opcode = instruction->opcode;
    bool holds_matrix = opcode->form == FORM_MATRIX || (opcode->form == FORM_LOAD && opcode->parameter);

    if (opcode->size > LARGEST_WHOLE_ACCESS)
        return 0;
    if (opcode->form == FORM_PACKED || opcode->form == FORM_PACKED_MOVE)
        return operand->select != SELECT_NEXT_DWORD;
    return holds_matrix && wave->target->has_wave32 && wave->lane_count == LANES ? 1 : operand->words;
}

static bool sources_have_arrived(struct wave *wave, const struct instruction *instruction)
{
    for (size_t i = 0; i < ISA_COUNT(instruction->sources); i++) {
        const struct operand *source = &instruction->sources[i];
        const struct pending_load *loads = loads_into(wave->waits, source);

        for (unsigned word = 0; loads && word < words_surely_used(wave, instruction, source); word++) {
            if (loads[word].number <= wave->waits->completed[loads[word].counter])
                continue;
            char why[80];
            unsigned index = source->index + word;
            snprintf(why, sizeof(why), "it reads %c%u, and the wave has not waited for the load of it",
                     source->file == FILE_SCALAR ? 's'
                     : index < AGPR_BASE         ? 'v'
                                                 : 'a',
                     index % AGPR_BASE);
            isa_fault_illegal(wave, instruction, why);
            return false;
        }
    }
    return true;
}

static enum counter store_counter(const struct wave *wave)
{
    return wave->target->generation >= 10 ? COUNTER_STORE : COUNTER_LOAD;
}

static bool writes_back(const struct instruction *instruction)
{
    return instruction->opcode->run == isa_run_cache_control && (instruction->opcode->parameter & CACHE_WRITE_BACK_L2);
}

static bool only_writes(const struct instruction *instruction)
{
    enum form form = instruction->opcode->form;
    return form == FORM_STORE || (form == FORM_ATOMIC && instruction->result.file == FILE_NONE);
}

/* COUNTER_COUNT if it counts in none. */
static enum counter counter_of(const struct wave *wave, const struct instruction *instruction)
{
    if (instruction->encoding == ENCODING_SMEM)
        return wave->target->generation >= 12 ? COUNTER_SCALAR : COUNTER_LDS;
    if (instruction->encoding == ENCODING_DS)
        return COUNTER_LDS;
    if (instruction->encoding == ENCODING_SAMPLE)
        return COUNTER_SAMPLE;
    if (instruction->encoding < ENCODING_FLAT)
        return COUNTER_COUNT;
    return only_writes(instruction) || writes_back(instruction) ? store_counter(wave) : COUNTER_LOAD;
}

static void note_result(struct wave *wave, const struct instruction *instruction)
{
    struct waits *waits = wave->waits;
    const struct opcode *opcode = instruction->opcode;
    enum counter counter = counter_of(wave, instruction);
    struct pending_load *loads = loads_into(waits, &instruction->result);
    struct pending_load load = {0};

    waits->issued[COUNTER_LDS] += instruction->encoding == ENCODING_FLAT;
    if (counter != COUNTER_COUNT)
        load = (struct pending_load){++waits->issued[counter], counter};
    /* The other half of the register may be read meanwhile. */
    if (opcode->traits & (TRAIT_LOW_HALF | TRAIT_HIGH_HALF))
        return;
    for (unsigned word = 0; loads && word < words_surely_used(wave, instruction, &instruction->result); word++)
        loads[word] = load;
}

/* ---- Stores ---- */

/* Who can learn from an instruction that its wave has got this far. */
enum audience {
    AUDIENCE_NONE,
    AUDIENCE_GROUP,
    AUDIENCE_ALL,
};

static enum audience audience_of(const struct instruction *instruction)
{
    enum form form = instruction->opcode->form;

    if (instruction->opcode->run == isa_run_global_wave_sync)
        return AUDIENCE_ALL;
    if ((form != FORM_STORE && form != FORM_ATOMIC && form != FORM_ATOMIC_RETURN) ||
        instruction->encoding == ENCODING_SCRATCH)
        return AUDIENCE_NONE;
    return instruction->encoding == ENCODING_DS ? AUDIENCE_GROUP : AUDIENCE_ALL;
}

/* A release writes the cache back and then waits, before the write that tells others. */
static bool write_back_has_ended(struct wave *wave, const struct instruction *instruction)
{
    if (audience_of(instruction) != AUDIENCE_ALL ||
        wave->waits->written_back <= wave->waits->completed[store_counter(wave)])
        return true;
    isa_fault_illegal(wave, instruction,
                      "it writes after a release, and the wave has not waited for the stores that this writes back");
    return false;
}

static void complete_stores(struct isa_wave_stores *stores, uint32_t number)
{
    if (stores->done < number)
        stores->done = number;
}

/* A wave that has not waited for its stores can still be sure of them through another wave of its group. */
static void complete_others(struct isa_stores *stores, const struct wave *wave, enum audience audience)
{
    const struct isa_group *group = wave->group;
    bool passes_on = audience == AUDIENCE_ALL && group->dispatch->shape.keeps_stores_in_order;

    for (uint32_t i = 0; (passes_on || wave->waits->was_at_barrier) && i < group->wave_count; i++) {
        bool has_left_barrier = wave->waits->was_at_barrier && group->waves[i].event == WAVE_ENDED;
        if (i != wave->number && (passes_on || has_left_barrier))
            complete_stores(&stores->waves[i], stores->waves[i].overtaken);
    }
}

/* Call it after note_result(), which has numbered the instruction. */
static void note_stores(struct wave *wave, const struct instruction *instruction)
{
    struct waits *waits = wave->waits;
    struct isa_stores *stores = wave->executor->host->stores;
    enum audience audience = audience_of(instruction);
    bool is_posted = audience == AUDIENCE_ALL && instruction->encoding >= ENCODING_FLAT && only_writes(instruction);
    uint32_t number = is_posted ? waits->issued[store_counter(wave)] : 0;

    if (stores) {
        stores->instructions++;
        stores->wave = wave->number;
        stores->number = number;
        if (audience != AUDIENCE_NONE)
            stores->waves[wave->number].overtaken = waits->last_store;
        complete_others(stores, wave, audience);
    }
    if (is_posted)
        waits->last_store = number;
    if (writes_back(instruction))
        waits->written_back = waits->last_store;
}

/* After an instruction, which may have been a wait or a barrier. */
static void note_progress(struct wave *wave)
{
    struct isa_stores *stores = wave->executor->host->stores;

    wave->waits->was_at_barrier = wave->event == WAVE_AT_BARRIER;
    if (!stores)
        return;
    complete_stores(&stores->waves[wave->number], wave->waits->completed[store_counter(wave)]);
    if (wave->signalled_barrier)
        stores->waves[wave->number].overtaken = wave->waits->last_store;
}

void isa_run_checking_waits(struct wave *wave, const struct instruction *instruction)
{
    if (instruction->opcode) {
        if (!sources_have_arrived(wave, instruction) ||
            (instruction->partner && !sources_have_arrived(wave, instruction->partner)) ||
            !write_back_has_ended(wave, instruction))
            return;
        note_result(wave, instruction);
        note_stores(wave, instruction);
    }
    instruction->run(wave, instruction);
    note_progress(wave);
}
