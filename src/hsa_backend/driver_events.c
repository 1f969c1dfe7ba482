#include "hsa_backend/driver_events.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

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
    MONITOR_BEFORE_RESET = 3, /* an event of the monitors that management tools use */
    FIRST_MINOR_TO_NAME_RESETS = 15,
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

struct version_request {
    uint32_t major, minor;
};

struct monitor_request {
    uint32_t gpu, descriptor;
};

#define GET_VERSION _IOR('K', 0x01, struct version_request)
#define OPEN_MONITOR _IOWR('K', 0x1f, struct monitor_request)
#define CREATE_EVENT _IOWR('K', 0x08, struct create_request)
#define WAIT_EVENTS _IOWR('K', 0x0c, struct wait_request)

/* Constant once the thread runs. */
static struct {
    int driver;
    uint32_t fault_event, reset_event;
    int monitors[HB_MAX_AGENTS]; /* for each GPU a descriptor that gets a line at its reset, or -1 */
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

/* A driver from before late 2023 tells the process of any GPU's reset, and only that GPU's monitor of which it was. */
static void open_monitors(void)
{
    const uint64_t wanted = UINT64_C(1) << (MONITOR_BEFORE_RESET - 1);
    struct version_request version = {0};
    memset(listener.monitors, -1, sizeof(listener.monitors));
    if (ioctl(listener.driver, GET_VERSION, &version) != 0 || version.major > 1 ||
        version.minor >= FIRST_MINOR_TO_NAME_RESETS)
        return;
    for (unsigned i = 0; i < hb_agent_count; i++) {
        struct monitor_request request = {.gpu = topology_gpu_id(&hb_agents[i].info)};
        if (ioctl(listener.driver, OPEN_MONITOR, &request) != 0)
            continue;
        int monitor = (int)request.descriptor;
        if (fcntl(monitor, F_SETFD, FD_CLOEXEC) == 0 && write(monitor, &wanted, sizeof(wanted)) == sizeof(wanted))
            listener.monitors[i] = monitor;
        else
            close(monitor);
    }
}

/*
 * For a reset that names no GPU. One that has no monitor is given up too: if it was the one, its memory is lost and its
 * waits would never end.
 */
static void handle_nameless_reset(void)
{
    for (unsigned i = 0; i < hb_agent_count; i++) {
        char line[64];
        /* The driver never blocks a read of a monitor. */
        if (listener.monitors[i] < 0 || read(listener.monitors[i], line, sizeof(line)) > 0)
            listener.handle(&(struct driver_event){&hb_agents[i], .reset = true});
    }
}

static void *listen_for_ever(void *unused)
{
    for (;;) {
        struct wait_entry entries[] = {{.id = listener.fault_event}, {.id = listener.reset_event}};
        struct wait_request request = {(uintptr_t)entries, ARRAY_SIZE(entries), .milliseconds = UINT32_MAX};
        bool returned = ioctl(listener.driver, WAIT_EVENTS, &request) == 0;
        if (!returned && errno != EINTR && errno != EAGAIN)
            return unused;
        /* The driver has filled in the entries of the events that fired. */
        if (returned && request.result == WAIT_COMPLETE && !entries[0].fault.gpu && !entries[1].reset.gpu)
            handle_nameless_reset();

        const struct driver_event events[] = {
            {agent_of(entries[0].fault.gpu), false, entries[0].fault.address, reasons_of(&entries[0])},
            {agent_of(entries[1].reset.gpu), .reset = true},
        };
        for (size_t i = 0; i < ARRAY_SIZE(events); i++)
            if (events[i].agent)
                listener.handle(&events[i]);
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
    if (!create_event(EVENT_MEMORY_FAULT, &listener.fault_event) || !create_event(EVENT_RESET, &listener.reset_event) ||
        !spawn_thread("hip-faults", listen_for_ever, NULL))
        close(listener.driver);
}
