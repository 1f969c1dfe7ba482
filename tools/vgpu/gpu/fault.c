#include "gpu/fault.h"

#include "gpu/scheduler.h"
#include "kfd/event.h"
#include "kfd/smi_events.h"
#include "memory/vm.h"
#include "strict/kernel.h"
#include "strict/rules.h"

#include <inttypes.h>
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

static void freeze(struct gpu *gpu)
{
    gpu->frozen = true;
    sched_evict_soon();
}

static void raise_memory_fault(struct gpu *gpu, uint64_t address, enum isa_access_kind kind)
{
    /* As in the driver, the other two flags give the kind of access, whether or not the page is there. */
    bool present = vm_find(gpu, address) != NULL;
    union kfd_event_payload payload = {.memory = {
                                           .not_present = !present,
                                           .read_only = kind == ISA_ACCESS_WRITE || kind == ISA_ACCESS_ATOMIC,
                                           .no_execute = kind == ISA_ACCESS_FETCH,
                                           .address = address - (address % PAGE_BYTES),
                                           .gpu_id = gpu->id,
                                       }};
    freeze(gpu);
    event_fire_exceptions(KFD_EVENT_MEMORY, &payload);
}

void fault_memory(struct gpu *gpu, uint64_t address, enum isa_access_kind kind, const char *engine)
{
    static const char *const verbs[] = {
        [ISA_ACCESS_READ] = "read",
        [ISA_ACCESS_WRITE] = "write",
        [ISA_ACCESS_ATOMIC] = "update",
        [ISA_ACCESS_FETCH] = "execute",
    };
    if (gpu->frozen)
        return;
    rule_note(RULE_PAGE_TABLES, "GPU %u: memory fault: %s may not %s %#" PRIx64, gpu->index, engine, verbs[kind],
              address);
    raise_memory_fault(gpu, address, kind);
}

/* ROCr listens in one of two places. It has left a pointer in the save area if it listens there. */
static void raise_queue_error(struct queue *queue, enum queue_error error)
{
    queue->failed = true;
    sched_evict_soon();
    if (queue->is_sdma)
        return;
    if (queue->save_area && queue->save_area->error_payload) {
        __atomic_store_n((uint64_t *)pointer_from(queue->save_area->error_payload),
                         UINT64_C(1) << (error_codes[error].exception - 1), __ATOMIC_SEQ_CST);
        event_fire(queue->save_area->error_event_id);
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
        raise_memory_fault(packet->queue->gpu, fault->address, fault->access);
    else if (fault->kind == ISA_FAULT_ILLEGAL_INSTRUCTION)
        raise_queue_error(packet->queue, QUEUE_ERROR_ILLEGAL_INSTRUCTION);
    else if (fault->kind == ISA_FAULT_LDS_RANGE || fault->kind == ISA_FAULT_SCRATCH_RANGE)
        raise_queue_error(packet->queue, QUEUE_ERROR_APERTURE);
    else
        raise_queue_error(packet->queue, QUEUE_ERROR_TRAP);
}

void fault_lose_device(struct gpu *gpu)
{
    union kfd_event_payload payload = {.hardware = {.memory_lost = 1, .gpu_id = gpu->id}};

    report("GPU %u is lost, as VGPU_LOSE_DEVICE asks", gpu->index);
    freeze(gpu);
    smi_events_announce_reset(gpu);
    event_fire_exceptions(KFD_EVENT_HARDWARE_EXCEPTION, &payload);
}
