#include "hsa_backend/fault.h"

#include "hsa_backend/driver_events.h"
#include "hsa_backend/queue.h"
#include "hsa_backend/rocr.h"
#include "util/options.h"

static bool (*report_fault)(const struct hb_fault *fault);

/*
 * Lists the queue's kernels in flight. It does not wait for the lock: on a ring that the program writes too, its holder
 * may be waiting for this very fault.
 */
static void note_kernels(struct hb_fault *fault, struct hb_queue *queue)
{
    uint64_t deadline = clock_now() + SECOND;
    for (unsigned round = 0; !lock_try(&queue->lock); backoff(&round))
        if (clock_now() > deadline)
            return;
    unsigned most = (unsigned)min_u64(fault->kernel_count + HB_FAULT_KERNELS / 2, HB_FAULT_KERNELS);
    fault->more_kernels |= !hb_queue_kernels_in_flight(queue, fault->kernels, &fault->kernel_count, most);
    lock_release(&queue->lock);
}

/* `culprit` is the queue that the fault came from, if that is known. False if the GPU is none of ours. */
static bool lose_agent(struct hb_fault *fault, enum hb_status status, const struct hb_queue *culprit)
{
    static struct lock lock;
    struct hb_agent *agent = fault->agent;
    lock_acquire(&lock);
    if (hb_agent_fault(agent) == HB_OK) {
        for (unsigned i = 0; i < agent->queue_count; i++)
            if (!culprit || culprit == agent->queues[i])
                note_kernels(fault, agent->queues[i]);
        if (report_fault(fault))
            agent->fault = status;
    }
    lock_release(&lock);

    /* A launch looks at the fault only when it has to look for room. */
    for (unsigned i = 0; i < agent->queue_count; i++) {
        struct hb_queue *queue = agent->queues[i];
        lock_acquire(&queue->lock);
        queue->room_limit = 0;
        lock_release(&queue->lock);
    }
    return hb_agent_fault(agent) != HB_OK;
}

/*
 * Completing the markers wakes their waiters at once, and frees other GPUs' queues that depend on them. None can
 * follow, since no run is left to close and a lost GPU opens no other.
 */
static void abandon_queue(struct hb_queue *queue)
{
    lock_acquire(&queue->lock);
    hb_queue_close_run(queue);
    hb_inflight_abandon(&queue->markers);
    lock_release(&queue->lock);
}

/* The driver has stopped all of this GPU's queues and copy engines. */
static void abandon_agent(struct hb_agent *agent)
{
    for (unsigned i = 0; i < agent->queue_count; i++)
        abandon_queue(agent->queues[i]);
    lock_acquire(&agent->signal_lock);
    agent->engines_stopped = true;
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
        kind = queue->agent->assertion_failed ? HB_FAULT_ASSERT : HB_FAULT_TRAP;
        fault.cause = kind == HB_FAULT_ASSERT ? "a failed assert in a kernel" : "a trap in a kernel, as from abort()";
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
    lose_agent(&fault, kind, queue);
    abandon_queue(queue);
}

static const char *memory_fault_cause(uint32_t reasons)
{
    /* For a page that is not present, the other bits tell only the kind of access. */
    if (reasons & HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT)
        reasons = 0;
    if (reasons & HSA_AMD_MEMORY_FAULT_READ_ONLY)
        return "a write to read-only memory";
    if (reasons & HSA_AMD_MEMORY_FAULT_NX)
        return "a jump into memory that holds no code";
    return "an access to memory that is not mapped for it";
}

static bool on_memory_fault(struct hb_agent *agent, uint64_t address, uint32_t reasons)
{
    bool ecc = reasons & (HSA_AMD_MEMORY_FAULT_DRAMECC | HSA_AMD_MEMORY_FAULT_SRAMECC);
    struct hb_fault fault = {
        .agent = agent,
        .cause = ecc ? "an uncorrectable ECC error" : memory_fault_cause(reasons),
        .has_address = !ecc,
        .address = address,
    };
    bool ours = lose_agent(&fault, ecc ? HB_FAULT_ECC : HB_FAULT_MEMORY, NULL);
    abandon_agent(agent);
    return ours;
}

static void on_stop(struct hb_agent *agent, enum hb_status status, const char *cause)
{
    lose_agent(&(struct hb_fault){.agent = agent, .cause = cause}, status, NULL);
    abandon_agent(agent);
}

static void on_reset(struct hb_agent *agent)
{
    on_stop(agent, HB_FAULT_OTHER, "a reset by the driver");
}

/* Unless some handler gives success, ROCr aborts. The driver tells of a reset whether or not we use that GPU. */
static hsa_status_t on_system_event(const hsa_amd_event_t *event, void *data)
{
    const hsa_amd_gpu_memory_fault_info_t *info = &event->memory_fault;
    bool memory = event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT;
    bool handled = (int)event->event_type == ROCR_EVENT_HARDWARE_EXCEPTION;
    (void)data;

    /* Both kinds of event begin with the agent. */
    for (unsigned i = 0; i < hb_agent_count && (memory || handled); i++) {
        if (hb_agents[i].handle == info->agent.handle && memory)
            handled = on_memory_fault(&hb_agents[i], info->virtual_address, info->fault_reason_mask);
        else if (hb_agents[i].handle == info->agent.handle)
            on_reset(&hb_agents[i]);
    }
    return handled ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}

static void on_driver_event(const struct driver_event *event)
{
    if (event->kind == DRIVER_RESET)
        on_reset(event->agent);
    else if (event->kind == DRIVER_FAULT_SOMEWHERE)
        on_stop(event->agent, HB_FAULT_MEMORY,
                "a memory fault at the same moment as another GPU's; dmesg has its address");
    else
        on_memory_fault(event->agent, event->address, event->reasons);
}

enum hb_status hb_fault_listen(bool (*report)(const struct hb_fault *fault))
{
    report_fault = report;
    if (options.abort_on_fault)
        return HB_OK;
    enum hb_status status =
        rocr_check(hsa_amd_register_system_event_handler(on_system_event, NULL), "listen for GPU faults");
    if (status == HB_OK)
        driver_events_listen(on_driver_event);
    return status;
}
