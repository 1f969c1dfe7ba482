#include "strict/trap.h"

#include "base/bus.h"
#include "base/report.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#define MAX_OPEN_PAGES 8

struct region {
    struct region *next;
    uint8_t *start;
    size_t size;
    struct queue *queue; /* One of these two is set. */
    struct buffer *buffer;
    ring_reader *read_ring;
};

static struct region *regions;
static struct sigaction previous_fault_action;

/* The pages that the instruction being stepped has touched. */
static struct {
    const struct region *region;
    uint8_t *page;
} open_pages[MAX_OPEN_PAGES];
static size_t open_page_count;

static int protection_of(const struct region *region)
{
    return region->queue ? PROT_READ : PROT_NONE;
}

#ifdef __x86_64__
#define STEP_FLAG 0x100

static void set_stepping(ucontext_t *context, bool stepping)
{
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = stepping ? *flags | STEP_FLAG : *flags & ~STEP_FLAG;
}

static bool is_store(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_ERR] & 2;
}
#else
static void set_stepping(ucontext_t *context, bool stepping)
{
    (void)context;
    (void)stepping;
    report_and_exit(EXIT_BAD_SETTING, "VGPU_TRAP_STORES needs an x86-64 processor");
}

static bool is_store(const ucontext_t *context)
{
    return context != NULL;
}
#endif

static void access_bar(const struct buffer *buffer, uint64_t address, bool stores)
{
    struct gpu *gpu = buffer->gpu;

    if (!stores)
        bus_count_flushing_access(BUS_BAR_READS);
    else if (buffer->flags & KFD_MEMORY_VRAM)
        bus_count_bar_write(address);
    else
        bus_count_flushing_access(buffer->flags & KFD_MEMORY_MMIO ? BUS_HDP_FLUSHES : BUS_DOORBELLS);
    if (buffer->flags & KFD_MEMORY_DOORBELL)
        return;

    /*
     * PCIe keeps a read behind earlier writes, and a write to the HDP register flushes them, so either ends the
     * posting.
     */
    if (!stores || (buffer->flags & KFD_MEMORY_MMIO)) {
        gpu->posted_start = 0;
        gpu->posted_end = 0;
        return;
    }
    gpu->posted_start = gpu->posted_end ? minimum(gpu->posted_start, address) : address;
    gpu->posted_end = address < gpu->posted_end ? gpu->posted_end : address + 1;
}

/*
 * The handler of SIGSEGV: opens the page for one instruction. The fault never happens in the device's own code, so
 * taking the device's lock here cannot deadlock.
 */
static void begin_step(int signal_number, siginfo_t *information, void *context)
{
    uint8_t *address = information->si_addr;

    if (!device_locked_by_this_thread())
        device_lock();
    const struct region *region = regions;
    while (region && (uintptr_t)address - (uintptr_t)region->start >= region->size)
        region = region->next;
    if (!region || open_page_count == MAX_OPEN_PAGES) {
        /*
         * This fault is the program's own. Its handler is restored, and gets the fault when the instruction runs again.
         */
        sigaction(signal_number, &previous_fault_action, NULL);
        device_unlock();
        return;
    }

    if (region->buffer)
        access_bar(region->buffer, (uintptr_t)address, is_store(context));
    uint8_t *page = address - ((uintptr_t)address % PAGE_BYTES);
    open_pages[open_page_count].region = region;
    open_pages[open_page_count++].page = page;
    mprotect(page, PAGE_BYTES, PROT_READ | PROT_WRITE);
    set_stepping(context, true);
}

static void end_step(int signal_number, siginfo_t *information, void *context)
{
    (void)information;
    if (!device_locked_by_this_thread()) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
        return;
    }
    for (size_t i = 0; i < open_page_count; i++) {
        const struct region *region = open_pages[i].region;
        mprotect(open_pages[i].page, PAGE_BYTES, protection_of(region));
        if (region->queue && !queue_is_stopped(region->queue))
            region->read_ring(region->queue);
    }
    open_page_count = 0;
    set_stepping(context, false);
    device_unlock();
}

static void add_region(const struct region *description)
{
    static bool handles_signals;

    if (!handles_signals) {
        struct sigaction action = {.sa_sigaction = begin_step, .sa_flags = SA_SIGINFO};
        sigaction(SIGSEGV, &action, &previous_fault_action);
        action.sa_sigaction = end_step;
        sigaction(SIGTRAP, &action, NULL);
        handles_signals = true;
    }
    struct region *region = allocate(sizeof(*region));
    *region = *description;
    region->next = regions;
    regions = region;
    mprotect(region->start, region->size, protection_of(region));
}

void trap_ring(struct queue *queue, ring_reader *read_ring)
{
    if (vgpu.settings.trap_stores)
        add_region(
            &(struct region){.start = queue->ring, .size = queue->ring_bytes, .queue = queue, .read_ring = read_ring});
}

void trap_allow_stores(const struct queue *queue, bool allowed)
{
    if (vgpu.settings.trap_stores)
        mprotect(queue->ring, queue->ring_bytes, allowed ? PROT_READ | PROT_WRITE : PROT_READ);
}

void trap_host_mapping(struct buffer *buffer, void *address, size_t size)
{
    if (!vgpu.settings.trap_stores || !(buffer->flags & (KFD_MEMORY_VRAM | KFD_MEMORY_MMIO | KFD_MEMORY_DOORBELL)))
        return;
    buffer->before_release = trap_drop;
    add_region(&(struct region){.start = address, .size = size, .buffer = buffer});
}

void trap_drop(const void *owner)
{
    for (struct region **link = &regions; *link;) {
        struct region *region = *link;
        if (region->queue != owner && region->buffer != owner) {
            link = &region->next;
            continue;
        }
        if (region->queue)
            trap_allow_stores(region->queue, true);
        *link = region->next;
        free(region);
    }
}

void trap_forget_all(void)
{
    regions = NULL;
}
