#include "hsa_backend/fault.h"

#include "hsa_backend/queue.h"
#include "hsa_backend/rocr.h"
#include "util/options.h"

static void (*report_fault)(const struct hb_fault *fault);

static void lose_agent(const struct hb_fault *fault, enum hb_status status)
{
    static struct lock lock;
    lock_acquire(&lock);
    if (hb_agent_fault(fault->agent) == HB_OK) {
        report_fault(fault);
        fault->agent->fault = status;
    }
    lock_release(&lock);

    /* Launches do not look at the fault until they leave the quick path. */
    for (unsigned i = 0; i < fault->agent->queue_count; i++) {
        struct hb_queue *queue = fault->agent->queues[i];
        lock_acquire(&queue->lock);
        queue->quick_limit = 0;
        lock_release(&queue->lock);
    }
}

/* Completing the markers wakes their waiters at once, and frees other GPUs' queues that depend on them. */
static void abandon_queue(struct hb_queue *queue)
{
    lock_acquire(&queue->lock);
    hb_inflight_abandon(&queue->markers);
    lock_release(&queue->lock);
}

/* The driver has stopped all of this GPU's queues and copy engines. */
static void abandon_agent(struct hb_agent *agent)
{
    for (unsigned i = 0; i < agent->queue_count; i++)
        abandon_queue(agent->queues[i]);
    lock_acquire(&agent->signal_lock);
    hb_inflight_abandon(&agent->copies);
    lock_release(&agent->signal_lock);
}

void rocr_queue_error(hsa_status_t status, hsa_queue_t *ring, void *data)
{
    struct hb_queue *queue = data;
    struct hb_fault fault = {.agent = queue->agent, .cause = rocr_status_text(status)};
    enum hb_status kind = HB_FAULT_OTHER;
    (void)ring;

    switch ((int)status) {
    case HSA_STATUS_ERROR_EXCEPTION:
        kind = HB_FAULT_TRAP;
        fault.cause = "a trap in a kernel, as from a failed assert or abort()";
        break;
    case HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION:
        kind = HB_FAULT_INSTRUCTION;
        fault.cause = "an illegal instruction in a kernel";
        break;
    case HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION:
    case HSA_STATUS_ERROR_MEMORY_FAULT:
        kind = HB_FAULT_MEMORY;
        fault.cause = "an address outside all GPU memory";
        break;
    case HSA_STATUS_ERROR_OUT_OF_RESOURCES:
        kind = HB_FAULT_RESOURCES;
        fault.cause = "a kernel whose stack does not fit in device memory";
        break;
    default:
        break;
    }
    lose_agent(&fault, kind);
    abandon_queue(queue);
}

static const char *memory_fault_cause(uint32_t reasons)
{
    if (reasons & (HSA_AMD_MEMORY_FAULT_DRAMECC | HSA_AMD_MEMORY_FAULT_SRAMECC))
        return "an uncorrectable ECC error";
    if (reasons & HSA_AMD_MEMORY_FAULT_READ_ONLY)
        return "a write to read-only memory";
    if (reasons & HSA_AMD_MEMORY_FAULT_NX)
        return "a jump into memory that holds no code";
    return "an access to memory that is not mapped for it";
}

static hsa_status_t on_system_event(const hsa_amd_event_t *event, void *data)
{
    const hsa_amd_gpu_memory_fault_info_t *info = &event->memory_fault;
    bool memory = event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT;
    (void)data;
    if (!memory && (int)event->event_type != ROCR_EVENT_HARDWARE_EXCEPTION)
        return HSA_STATUS_ERROR;

    /* Both kinds of event begin with the agent. */
    for (unsigned i = 0; i < hb_agent_count; i++) {
        if (hb_agents[i].handle != info->agent.handle)
            continue;
        struct hb_fault fault = {.agent = &hb_agents[i], .cause = "a reset by the driver"};
        enum hb_status kind = HB_FAULT_OTHER;
        if (memory) {
            bool ecc = info->fault_reason_mask & (HSA_AMD_MEMORY_FAULT_DRAMECC | HSA_AMD_MEMORY_FAULT_SRAMECC);
            kind = ecc ? HB_FAULT_ECC : HB_FAULT_MEMORY;
            fault.cause = memory_fault_cause(info->fault_reason_mask);
            fault.has_address = true;
            fault.address = info->virtual_address;
        }
        lose_agent(&fault, kind);
        abandon_agent(&hb_agents[i]);
    }
    return HSA_STATUS_SUCCESS;
}

enum hb_status hb_fault_listen(void (*report)(const struct hb_fault *fault))
{
    report_fault = report;
    if (options.abort_on_fault)
        return HB_OK;
    return rocr_check(hsa_amd_register_system_event_handler(on_system_event, NULL), "listen for GPU faults");
}
