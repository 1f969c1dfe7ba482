#include "debugger/agent/visit.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

bool agent_is_attached;

/* The registers with which a slot is entered. enter_slot() reads them by their offsets. */
struct registers {
    uint64_t rip; /* 0 to go straight to `next_slot`. */
    uint64_t rsp;
    uint64_t rbp;
    uint64_t r12;
    uint64_t r13;
    uint64_t r14;
    uint64_t r15;
    uint64_t result[2];
    uint64_t rbx;
};

void enter_slot(const struct registers *registers);

/*
 * The slot's call comes to leave_slot, which is enter_slot()'s return. A call on another stack is one that the user has
 * asked gdb to make, and kernel code cannot be called so.
 */
__asm__(".pushsection .text.hip_debug, \"ax\", @progbits\n"
        ".globl enter_slot\n"
        ".hidden enter_slot\n"
        ".type enter_slot, @function\n"
        ".type leave_slot, @function\n"
        ".lcomm own_stack, 8\n"
        ".lcomm stage_stack, 8\n"
        "enter_slot:\n"
        "    push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, own_stack(%rip)\n"
        "    lea leave_slot(%rip), %r10; mov 72(%rdi), %rbx\n"
        "    mov 8(%rdi), %rsp; mov %rsp, stage_stack(%rip)\n"
        "    mov 16(%rdi), %rbp; mov 24(%rdi), %r12; mov 32(%rdi), %r13; mov 40(%rdi), %r14; mov 48(%rdi), %r15\n"
        "    mov 56(%rdi), %rax; mov 64(%rdi), %rdx; movq %rax, %xmm0; movq %rdx, %xmm1\n"
        "    cmpq $0, (%rdi); je 1f\n"
        "    jmp *(%rdi)\n"
        "1:  ret\n"
        ".size enter_slot, . - enter_slot\n"
        "leave_slot:\n"
        "    .cfi_startproc\n"
        "    cmp stage_stack(%rip), %rsp; jne 2f\n"
        "    mov own_stack(%rip), %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
        "    ret\n"
        "2:  ud2\n"
        "    .cfi_endproc\n"
        ".size leave_slot, . - leave_slot\n"
        ".popsection\n");

static void copy_lane(const struct stage_wave *wave, uint64_t lane, bool to_stage)
{
    for (const struct stage_copy *copy = wave->copies; copy < wave->copies + PART_COUNT; copy++) {
        for (uint64_t word = 0; word < copy->words; word++) {
            uint8_t *own = slot_bytes(copy->from + (lane * copy->lane_step) + (word * copy->word_step));
            uint8_t *staged = slot_bytes(copy->to + (4 * word));
            memcpy(to_stage ? staged : own, to_stage ? own : staged, 4);
        }
    }
}

/* The device's threads block signals. A trap that is blocked would take the program's own handler away. */
static void prepare_thread(void)
{
    sigset_t traps;

    sigemptyset(&traps);
    sigaddset(&traps, SIGTRAP);
    pthread_sigmask(SIG_UNBLOCK, &traps, NULL);
    STAGE->control.host_thread = gettid();
    STAGE->control.frame_word = (uintptr_t)&STAGE->current_frame;
}

static struct registers registers_for(const struct stage_place *place)
{
    const struct stage_frame *frame = (const struct stage_frame *)slot_bytes(place->frame);
    struct registers registers = {
        .rsp = (uintptr_t)&STAGE->next_slot,
        .rbp = frame->frame_base,
        .r12 = (uintptr_t)&STAGE->sgprs[16],
        .r13 = (uintptr_t)&STAGE->sgprs[48],
        .r14 = SHARED_ADDRESS,
        .r15 = frame->stack_base,
    };

    /* A function returns its result from v0 on, and `finish` looks for it where an x86 function would. */
    memcpy(registers.result, STAGE->vgprs, sizeof(registers.result));
    return registers;
}

void visit(struct stage_wave *wave, unsigned lane, enum arrival arrival)
{
    struct stage_control *control = &STAGE->control;
    const struct stage_place *place = &wave->places[lane];

    if (!control->host_thread)
        prepare_thread();
    control->wave = (uintptr_t)wave;
    control->lane = lane;
    control->stopped = control->skip_wave = control->keeps_focus = false;
    copy_lane(wave, lane, true);

    /* The last slot's call left its return address in `next_slot`. */
    struct registers registers = registers_for(place);
    registers.rbx = wave->exit_slot;
    registers.rip = arrival == ARRIVE_BY_STEP ? STAGE->next_slot : 0;
    STAGE->next_slot = place->slot;
    STAGE->previous_frame = STAGE->current_frame;
    STAGE->current_frame = place->frame;

    /* After a trap in the byte before the slot, gdb finds the thread at the slot. */
    uint8_t *before = slot_bytes(place->slot - 1);
    uint8_t saved = *before;
    if (arrival == ARRIVE_BY_TRAP) {
        *before = X86_INT3;
        STAGE->next_slot--;
    }
    enter_slot(&registers);
    if (arrival == ARRIVE_BY_TRAP)
        *before = saved;
    copy_lane((const struct stage_wave *)slot_bytes(control->wave), control->lane, false);
}
