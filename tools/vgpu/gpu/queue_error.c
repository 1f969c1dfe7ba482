#include "gpu/queue_error.h"

#include "base/rules.h"
#include "gpu/fault.h"
#include "gpu/interrupt.h"
#include "gpu/signals.h"
#include "strict/kernel.h"

#include <stdarg.h>
#include <stdio.h>

/* Each error as the driver's exception code, and as the older value for the queue's inactive signal. */
static const struct {
    uint32_t exception;
    uint32_t signal_value;
} error_codes[] = {
    [QUEUE_ERROR_TRAP] = {2, 0x80000000},     [QUEUE_ERROR_ILLEGAL_INSTRUCTION] = {4, 0x40000000},
    [QUEUE_ERROR_APERTURE] = {6, 0x20000000}, [QUEUE_ERROR_DIMENSIONS] = {16, 2},
    [QUEUE_ERROR_LDS_SIZE] = {17, 4},         [QUEUE_ERROR_CODE] = {18, 8},
    [QUEUE_ERROR_PACKET] = {20, 32},          [QUEUE_ERROR_GROUP_SIZE] = {21, 64},
    [QUEUE_ERROR_REGISTERS] = {22, 128},      [QUEUE_ERROR_VENDOR_PACKET] = {23, 256},
};

/*
 * Newer ROCr waits for queue errors on an event, which it names in the queue's save area. Older ROCr waits on the
 * queue's inactive signal.
 */
static void raise_queue_error(struct queue *queue, enum queue_error error)
{
    queue->failed = true;
    vgpu.eviction_due = true;
    if (queue->is_sdma)
        return;
    if (queue->save_area && queue->save_area->error_payload) {
        __atomic_store_n((uint64_t *)pointer_from(queue->save_area->error_payload),
                         UINT64_C(1) << (error_codes[error].exception - 1), __ATOMIC_SEQ_CST);
        interrupt_handlers->queue_error(queue->save_area->error_event_id);
    } else if (queue->record->inactive_signal) {
        signal_set(queue, queue->record->inactive_signal, error_codes[error].signal_value);
    }
}

void fault_packet(const struct packet *packet, enum queue_error error, const char *format, ...)
{
    char detail[256];
    char name[PACKET_NAME_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof(detail), format, arguments);
    va_end(arguments);
    rule_note(RULE_REAL_LIMITS, "%s: %s", packet_name(packet->queue, packet->index, name), detail);
    raise_queue_error(packet->queue, error);
}

void fault_wave(const struct packet *packet, const struct isa_fault *fault)
{
    char place[PACKET_NAME_SIZE];
    char kernel[KERNEL_NAME_SIZE];

    if (fault->kind == ISA_FAULT_HOST_MEMORY)
        require_memory(NULL);
    rule_note(fault->kind == ISA_FAULT_MEMORY ? RULE_PAGE_TABLES : RULE_REAL_LIMITS, "%s, kernel %s: %s",
              packet_name(packet->queue, packet->index, place), kernel_name(packet, kernel), fault->message);
    if (fault->kind == ISA_FAULT_LDS_RANGE)
        report("a chip drops such an access, and so does the virtual GPU without --strict");

    if (fault->kind == ISA_FAULT_MEMORY)
        fault_raise_memory(packet->queue->gpu, fault->address, fault->access);
    else if (fault->kind == ISA_FAULT_ILLEGAL_INSTRUCTION)
        raise_queue_error(packet->queue, QUEUE_ERROR_ILLEGAL_INSTRUCTION);
    else if (fault->kind == ISA_FAULT_LDS_RANGE || fault->kind == ISA_FAULT_SCRATCH_RANGE)
        raise_queue_error(packet->queue, QUEUE_ERROR_APERTURE);
    else
        raise_queue_error(packet->queue, QUEUE_ERROR_TRAP);
}
