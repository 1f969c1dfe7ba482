#include "waits.h"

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
    } else if (counter == COUNTERS_LOAD_AND_LDS) {
        wait_for(waits, COUNTER_LOAD, field(counts, 13, 8));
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

/* COUNTER_COUNT if it counts in none that a register depends on. From gfx10 on, stores have a counter of their own. */
static enum counter counter_of(const struct instruction *instruction, unsigned generation)
{
    enum form form = instruction->opcode->form;

    if (instruction->encoding == ENCODING_SMEM)
        return generation >= 12 ? COUNTER_SCALAR : COUNTER_LDS;
    if (instruction->encoding == ENCODING_DS)
        return COUNTER_LDS;
    if (instruction->encoding == ENCODING_SAMPLE)
        return COUNTER_SAMPLE;
    bool only_writes = form == FORM_STORE || (form == FORM_ATOMIC && instruction->result.file == FILE_NONE);
    return instruction->encoding < ENCODING_FLAT || (only_writes && generation >= 10) ? COUNTER_COUNT : COUNTER_LOAD;
}

static void note_result(struct wave *wave, const struct instruction *instruction)
{
    struct waits *waits = wave->waits;
    const struct opcode *opcode = instruction->opcode;
    enum counter counter = counter_of(instruction, wave->target->generation);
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

void isa_run_checking_waits(struct wave *wave, const struct instruction *instruction)
{
    if (instruction->opcode) {
        if (!sources_have_arrived(wave, instruction) ||
            (instruction->partner && !sources_have_arrived(wave, instruction->partner)))
            return;
        note_result(wave, instruction);
    }
    instruction->run(wave, instruction);
}
