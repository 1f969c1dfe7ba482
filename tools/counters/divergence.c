#include "counters/divergence.h"

#include <string.h>

static bool starts_with(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

/*
 * A GPU has no branch that only some lanes take: an instruction switches the others off. So a branch is an instruction
 * after which some of the lanes, but not all, are still active.
 *
 * Compilers also switch lanes on with s_or_saveexec or s_xor_saveexec, and straight after that some off again: to begin
 * an else, whose if has been counted, or to spill a register in all lanes. Only a condition's s_and or v_cmpx ends
 * that.
 */
static void count_branch(struct wave_history *history, const struct isa_step *step, struct table *table)
{
    uint64_t lanes = step->lanes & step->live_lanes;
    bool is_narrower = lanes != history->lanes && (lanes & ~history->lanes) == 0;

    if (is_narrower && lanes != 0 && !history->is_widened)
        table_counts(table, history->pc)->divergent_branches++;

    if (is_narrower || (history->is_widened && (starts_with(step->name, "s_and") || starts_with(step->name, "v_cmpx"))))
        history->is_widened = false;
    if (step->kind == ISA_STEP_SCALAR &&
        (starts_with(step->name, "s_or_saveexec") || starts_with(step->name, "s_xor_saveexec")))
        history->is_widened = true;
    history->pc = step->location->pc;
    history->lanes = lanes;
}

void divergence_count_step(struct wave_history *history, const struct isa_step *step, struct table *table)
{
    count_branch(history, step, table);

    struct counts *counts = table_counts(table, step->location->pc);
    counts->instructions++;
    if (step->kind == ISA_STEP_VECTOR || (step->kind == ISA_STEP_MEMORY && !starts_with(step->name, "s_"))) {
        counts->lane_slots += __builtin_popcountll(step->live_lanes);
        counts->idle_lanes += __builtin_popcountll(step->live_lanes & ~step->lanes);
    }
}
