/*
 * Makes passages, and runs them. While one runs, the wave's `lead` is the lead that it had, or would have had, at the
 * passage's first instruction, so only a branch needs to add to it.
 *
 * The handlers of micro-operations leave the upper parts of the host's vector registers in use. That slows down code
 * without AVX, so the few places that leave a passage clear them.
 */
#include "../code.h"
#include "../control.h"
#include "../waits.h"
#include "translation.h"

#define MAX_PASSAGE_INSTRUCTIONS 64
#define MAX_PASSAGE_OPS 160

/* ---- Leaving a passage ---- */

ISA_INLINE const struct micro_op *stop(struct wave *wave, const struct micro_op *op, bool has_run)
{
    wave->instruction = (struct instruction *)op->instruction;
    wave->lead += op->position + has_run;
    wave->passage_end = has_run ? PASSAGE_RAN_INSTRUCTION : PASSAGE_REACHED_INSTRUCTION;
    return NULL;
}

const struct micro_op *PER_BACKEND(isa_call_handler)(struct wave *wave, const struct micro_op *op, uint8_t *registers)
{
    if (wave->lead > op->max_lead)
        return stop(wave, op, false);
    wave->instruction = (struct instruction *)op->instruction;
    _mm256_zeroupper();
    op->instruction->run(wave, op->instruction);
    return wave->event == WAVE_RUNNING ? go_to(wave, op + 1, registers) : stop(wave, op, true);
}

const struct micro_op *PER_BACKEND(isa_call_general)(struct wave *wave, const struct micro_op *op, uint8_t *registers)
{
    _mm256_zeroupper();
    op->instruction->run_general(wave, op->instruction);
    return go_to(wave, op + 1, registers);
}

/* For an instruction after which the next passage cannot be known, as it may jump anywhere or change the mode. */
static const struct micro_op *call_and_stop(struct wave *wave, const struct micro_op *op, uint8_t *registers)
{
    (void)registers;
    wave->instruction = (struct instruction *)op->instruction;
    _mm256_zeroupper();
    op->instruction->run(wave, op->instruction);
    return stop(wave, op, true);
}

static const struct micro_op *finish(struct wave *wave, const struct micro_op *op, uint8_t *registers)
{
    (void)wave;
    (void)op;
    (void)registers;
    return NULL;
}

/* ---- Branches ---- */

/* Leaves the branch to the interpreter's loop, but links it for the next time if that loop has been this way before. */
__attribute__((noinline)) static const struct micro_op *stop_at_branch(struct wave *wave, const struct micro_op *op,
                                                                       bool is_taken)
{
    const struct instruction *branch = op->instruction;
    struct instruction *next = atomic_load_explicit(is_taken ? &branch->target : &branch->next, memory_order_acquire);
    const struct micro_op *entry = next ? atomic_load_explicit(&next->in_passage.first, memory_order_acquire) : NULL;
    struct micro_links *links = (struct micro_links *)&op->links;

    if (entry && next->in_passage.setting == setting_of(wave) &&
        !atomic_load_explicit(&links->to[is_taken], memory_order_relaxed)) {
        atomic_store_explicit(&links->advance[is_taken], op->position + 1 - next->in_passage.position,
                              memory_order_relaxed);
        atomic_store_explicit(&links->to[is_taken], entry, memory_order_release);
    }
    if (is_taken)
        isa_take_branch(wave, branch);
    return stop(wave, op, true);
}

ISA_INLINE const struct micro_op *follow_link(struct wave *wave, const struct micro_op *op, uint8_t *registers,
                                              bool is_taken)
{
    const struct micro_op *next = atomic_load_explicit(&op->links.to[is_taken], memory_order_acquire);

    if (__builtin_expect(!next || wave->lead >= op->max_lead, 0))
        return stop_at_branch(wave, op, is_taken);
    wave->lead += atomic_load_explicit(&op->links.advance[is_taken], memory_order_relaxed);
    return go_to(wave, next, registers);
}

ISA_INLINE const struct micro_op *branch(struct wave *wave, const struct micro_op *op, uint8_t *registers,
                                         unsigned bit_count, bool is_taken_if_zero)
{
    if ((lanes_of(wave, op->sources[0], bit_count) == 0) == is_taken_if_zero)
        return follow_link(wave, op, registers, true);
    return follow_link(wave, op, registers, false);
}

FOR_BOTH_WAVE_SIZES(branch_if_zero, branch, true)
FOR_BOTH_WAVE_SIZES(branch_unless_zero, branch, false)

static void add_branch(struct translation *translation, struct condition condition)
{
    bool is_pair = translation->is_wave64 && condition.index != SGPR_SCC;
    micro_handler *if_zero = is_pair ? branch_if_zero_64 : branch_if_zero_32;
    micro_handler *unless_zero = is_pair ? branch_unless_zero_64 : branch_unless_zero_32;
    struct micro_op *op = add_op(translation, condition.is_taken_if_zero ? if_zero : unless_zero);

    op->sources[0] = condition.index;
    op->max_lead = LEAD_OF_OTHERS - translation->position;
}

/* ---- Translating ---- */

static bool translate_scalar(struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;

    if (instruction->sources[0].file == FILE_IS_ZERO || instruction->sources[1].file == FILE_IS_ZERO)
        return false;
    struct micro_op *op = add_op(translation, instruction->opcode->micro);
    set_source(op, 0, &instruction->sources[0]);
    set_source(op, 1, &instruction->sources[1]);
    op->result = instruction->result.index;
    return true;
}

/* The two operations run one after the other, unless each reads what the other writes. */
static bool translate_dual(struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;
    const struct instruction *partner = instruction->partner;
    bool is_partner_first = reads_result(partner, instruction);

    if (is_partner_first && reads_result(instruction, partner))
        return false;
    for (unsigned turn = 0; turn < 2; turn++) {
        translation->instruction = turn == is_partner_first ? instruction : partner;
        PER_BACKEND(isa_translate_vector)(translation);
    }
    translation->instruction = instruction;
    return true;
}

/* False when the passage ends with this instruction. */
static bool translate(struct translation *translation)
{
    const struct instruction *instruction = translation->instruction;
    struct condition condition;
    bool is_done = true;

    if (isa_is_refused(instruction) || isa_steers_wave(instruction)) {
        if (isa_is_branch(instruction, &condition))
            add_branch(translation, condition);
        else
            add_op(translation, call_and_stop);
        return false;
    }
    PER_BACKEND(isa_drop_unread_carries)(translation);
    if (instruction->partner)
        is_done = translate_dual(translation);
    else if (instruction->run_general)
        PER_BACKEND(isa_translate_vector)(translation);
    else if (instruction->opcode->micro)
        is_done = translate_scalar(translation);
    else if (instruction->run != isa_run_nothing && instruction->run != isa_run_wait)
        is_done = PER_BACKEND(isa_translate_access)(translation) || PER_BACKEND(isa_translate_permutation)(translation);
    if (!is_done)
        add_op(translation, PER_BACKEND(isa_call_handler));
    return true;
}

static struct translation start_translation(const struct wave *wave, const struct instruction *instruction,
                                            struct micro_op *ops)
{
    return (struct translation){
        .next = ops,
        .instruction = instruction,
        .target = wave->target,
        .mode = wave->mode,
        .is_wave64 = wave->lane_count == LANES,
    };
}

/* A passage also ends before an instruction that is in another one, or that cannot be fetched. */
__attribute__((noinline)) static void make_passage(struct wave *wave, struct instruction *instruction)
{
    struct micro_op ops[MAX_PASSAGE_OPS + MAX_OPS_OF_INSTRUCTION];
    struct entrance entrances[MAX_PASSAGE_INSTRUCTIONS];
    struct translation translation = start_translation(wave, instruction, ops);

    for (;; translation.position++) {
        translation.instruction = instruction;
        entrances[translation.position] = (struct entrance){&instruction->in_passage, translation.next - ops};
        if (!translate(&translation))
            break;

        bool has_room = translation.position + 1 < MAX_PASSAGE_INSTRUCTIONS && translation.next - ops < MAX_PASSAGE_OPS;
        instruction = has_room ? isa_code_look_ahead(wave, instruction) : NULL;
        if (!instruction || atomic_load_explicit(&instruction->in_passage.first, memory_order_relaxed)) {
            add_branch(&translation, (struct condition){SGPR_ZERO, .is_taken_if_zero = false});
            break;
        }
    }
    isa_code_publish(wave, ops, translation.next - ops, entrances, translation.position + 1U);
}

__attribute__((noinline)) static void translate_alone(struct wave *wave, struct instruction *instruction)
{
    struct micro_op ops[MAX_OPS_OF_INSTRUCTION];
    struct translation translation = start_translation(wave, instruction, ops);

    PER_BACKEND(isa_translate_vector)(&translation);
    add_op(&translation, finish);
    isa_code_publish(wave, ops, translation.next - ops, &(struct entrance){&instruction->alone, 0}, 1);
}

/* ---- Running ---- */

/* False if there is no translation for the wave's size and mode. */
ISA_INLINE bool run_ops(struct wave *wave, const struct translated *translated)
{
    const struct micro_op *op = atomic_load_explicit(&translated->first, memory_order_acquire);

    if (!op || translated->setting != setting_of(wave))
        return false;
    wave->lead -= translated->position;
    do
        op = op->run(wave, op, (uint8_t *)wave->vgprs);
    while (op);
    _mm256_zeroupper();
    return true;
}

enum passage_end PER_BACKEND(isa_run_passages)(struct wave *wave, struct instruction *instruction)
{
    if (!atomic_load_explicit(&instruction->in_passage.first, memory_order_relaxed))
        make_passage(wave, instruction);
    return run_ops(wave, &instruction->in_passage) ? wave->passage_end : PASSAGE_NONE;
}

void PER_BACKEND(isa_run_alone)(struct wave *wave, const struct instruction *instruction)
{
    if (!atomic_load_explicit(&instruction->alone.first, memory_order_relaxed))
        translate_alone(wave, (struct instruction *)instruction);
    if (!run_ops(wave, &instruction->alone))
        instruction->run_general(wave, instruction);
}
