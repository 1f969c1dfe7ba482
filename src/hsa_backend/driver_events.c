#include "hsa_backend/driver_events.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "hsa_backend/driver_monitor.h"
#include "hsa_backend/rocr.h"
#include "hsa_backend/topology.h"
#include "util/spawn.h"

/* The driver's interface, which has only ever grown at its ends. */
enum {
    EVENT_RESET = 3,
    EVENT_MEMORY_FAULT = 8,
    WAIT_COMPLETE = 0,
    ERROR_SRAM_ECC = 1,
    ERROR_POISON = 2,
};

enum {
    /* How often the monitors of faults are read. One that is left unread fills up with other processes' lines. */
    MONITOR_MILLISECONDS = 1000
};

struct create_request {
    uint64_t page;
    uint32_t trigger, type, auto_reset, node, id, slot;
};

struct wait_entry {
    union {
        struct {
            uint32_t not_present, read_only, no_execute, imprecise;
            uint64_t address;
            uint32_t gpu, error;
        } fault;
        struct {
            uint32_t type, cause, memory_lost, gpu;
        } reset;
    };
    uint64_t extension;
    uint32_t id, pad;
};

struct wait_request {
    uint64_t entries;
    uint32_t count, for_all, milliseconds, result;
};

#define CREATE_EVENT _IOWR('K', 0x08, struct create_request)
#define WAIT_EVENTS _IOWR('K', 0x0c, struct wait_request)

/* Once the thread runs, it alone uses this. */
static struct {
    int driver;
    uint32_t fault_event, reset_event;
    bool monitors_faults;
    struct monitored_gpu {
        int resets, faults;          /* monitors, or -1 */
        struct monitor_lines recent; /* the faults of all processes */
        bool faulted;                /* the driver has named it in a fault of this process */
    } gpus[HB_MAX_AGENTS];
    struct monitor_lines own; /* lines among which is that of this process's faults; empty until it has had one */
    void (*handle)(const struct driver_event *event);
} listener;

/* The agent of one of the driver's GPUs. NULL for a GPU that ROCr hides. */
static struct hb_agent *agent_of(uint32_t gpu)
{
    for (unsigned i = 0; gpu && i < hb_agent_count; i++)
        if (topology_gpu_id(&hb_agents[i].info) == gpu)
            return &hb_agents[i];
    return NULL;
}

static uint32_t reasons_of(const struct wait_entry *entry)
{
    return (entry->fault.not_present ? HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT : 0) |
           (entry->fault.read_only ? HSA_AMD_MEMORY_FAULT_READ_ONLY : 0) |
           (entry->fault.no_execute ? HSA_AMD_MEMORY_FAULT_NX : 0) |
           (entry->fault.error == ERROR_SRAM_ECC ? HSA_AMD_MEMORY_FAULT_SRAMECC : 0) |
           (entry->fault.error == ERROR_POISON ? HSA_AMD_MEMORY_FAULT_DRAMECC : 0);
}

static void open_monitors(void)
{
    for (unsigned i = 0; i < hb_agent_count; i++) {
        struct monitored_gpu *gpu = &listener.gpus[i];
        uint32_t id = topology_gpu_id(&hb_agents[i].info);
        gpu->resets = monitor_open(listener.driver, id, MONITOR_BEFORE_RESET);
        gpu->faults = hb_agent_count > 1 ? monitor_open(listener.driver, id, MONITOR_MEMORY_FAULT) : -1;
        listener.monitors_faults |= gpu->faults >= 0;
    }
}

/*
 * The driver resets all GPUs of an xGMI hive together, and its event then names only the last. A driver from before
 * late 2023 names none, and then a GPU that has no monitor is given up too: if it was the one, its memory is lost and
 * its waits would never end.
 */
static void handle_unnamed_resets(bool none_named)
{
    for (unsigned i = 0; i < hb_agent_count; i++) {
        int monitor = listener.gpus[i].resets;
        if (monitor_read(monitor, &(struct monitor_lines){0}) || (monitor < 0 && none_named))
            listener.handle(&(struct driver_event){&hb_agents[i], .kind = DRIVER_RESET});
    }
}

/*
 * Finds the GPUs whose fault was overwritten by another's. A monitor's line has the process's id outside any container,
 * which the process cannot ask for. But its line is among those of a GPU that the driver did name, so another GPU that
 * has all of those has it too.
 */
static void handle_unnamed_faults(void)
{
    bool any_new = false;
    for (unsigned i = 0; i < hb_agent_count; i++) {
        struct monitored_gpu *gpu = &listener.gpus[i];
        any_new |= monitor_read(gpu->faults, &gpu->recent);
        if (gpu->faulted && gpu->recent.count && (!listener.own.count || gpu->recent.count < listener.own.count))
            listener.own = gpu->recent;
        gpu->faulted = false;
    }
    for (unsigned i = 0; i < hb_agent_count; i++) {
        struct monitored_gpu *gpu = &listener.gpus[i];
        if (monitor_lines_cover(&gpu->recent, &listener.own))
            listener.handle(&(struct driver_event){&hb_agents[i], .kind = DRIVER_FAULT_SOMEWHERE});
        /* Some drivers write the line before they send the event, so lines are kept for one more round. */
        if (!any_new)
            gpu->recent = (struct monitor_lines){0};
    }
}

static void handle_events(const struct wait_entry *fault, const struct wait_entry *reset)
{
    struct hb_agent *agent = agent_of(fault->fault.gpu);
    if (agent) {
        /* A failure of the memory itself has no line. */
        listener.gpus[agent - hb_agents].faulted |= !fault->fault.error;
        listener.handle(&(struct driver_event){agent, DRIVER_FAULT, fault->fault.address, reasons_of(fault)});
    }
    agent = agent_of(reset->reset.gpu);
    if (agent)
        listener.handle(&(struct driver_event){agent, .kind = DRIVER_RESET});
}

static void *listen_for_ever(void *unused)
{
    for (;;) {
        struct wait_entry entries[] = {{.id = listener.fault_event}, {.id = listener.reset_event}};
        struct wait_request request = {(uintptr_t)entries, ARRAY_SIZE(entries),
                                       .milliseconds = listener.monitors_faults ? MONITOR_MILLISECONDS : UINT32_MAX};
        if (ioctl(listener.driver, WAIT_EVENTS, &request) != 0) {
            if (errno != EINTR && errno != EAGAIN)
                return unused;
            continue;
        }
        /* The driver has filled in the entries of the events that fired. */
        bool fired = request.result == WAIT_COMPLETE;
        handle_events(&entries[0], &entries[1]);
        handle_unnamed_resets(fired && !entries[0].fault.gpu && !entries[1].reset.gpu);
        /* Other drivers write the line after they send the event, so this waits until events have stopped coming. */
        if (!fired)
            handle_unnamed_faults();
    }
}

static bool create_event(uint32_t type, uint32_t *id)
{
    struct create_request request = {.type = type, .auto_reset = true};
    bool created = ioctl(listener.driver, CREATE_EVENT, &request) == 0;
    *id = request.id;
    return created;
}

void driver_events_listen(void (*handle)(const struct driver_event *event))
{
    listener.handle = handle;
    listener.driver = open("/dev/kfd", O_RDWR | O_CLOEXEC);
    if (listener.driver < 0)
        return;
    open_monitors();
    if (create_event(EVENT_MEMORY_FAULT, &listener.fault_event) && create_event(EVENT_RESET, &listener.reset_event) &&
        spawn_thread("hip-faults", listen_for_ever, NULL))
        return;
    for (unsigned i = 0; i < hb_agent_count; i++) {
        monitor_close(listener.gpus[i].resets);
        monitor_close(listener.gpus[i].faults);
    }
    close(listener.driver);
}
