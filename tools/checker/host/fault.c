#include "checker/host/fault.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checker/hang/circle.h"
#include "checker/hang/task.h"
#include "checker/host/host_access.h"
#include "checker/host/own_code.h"
#include "checker/host/raw_calls.h"
#include "checker/host/signals.h"
#include "checker/host/thread.h"
#include "checker/host/watch.h"
#include "checker/host/x86.h"

#define FAULT_WAS_WRITE 2
#define MAX_STEPPED_PAGES 4
#define REPORT_STACK_BYTES ((size_t)1 << 20)

/* The accesses of the instruction that this thread is stepping over. */
struct step {
    struct allocation *allocation;
    struct host_access access;
};

static _Thread_local struct {
    struct step steps[MAX_STEPPED_PAGES];
    size_t count;
} stepping __attribute__((tls_model("initial-exec")));

static atomic_bool has_lent_pages;

/* ---- Faults ---- */

struct fault {
    uint64_t address;
    ucontext_t *context;
    struct host_site site;
    bool handled;
    bool waits; /* and then faults again */
};

enum thread_kind {
    THREAD_OF_PROGRAM,
    THREAD_OF_RUNTIME,
    THREAD_OF_DEVICE,
};

static enum thread_kind thread_kind(void)
{
    char name[16] = "";

    if (gettid() != getpid())
        prctl(PR_GET_NAME, name);
    if (strcmp(name, "vgpu") == 0 || strcmp(name, "vgpu-doorbells") == 0)
        return THREAD_OF_DEVICE;
    bool copies_for_runtime = strcmp(name, "hip-callback") == 0 && !thread_state.in_host_function;
    return thread_state.calls > 0 || copies_for_runtime ? THREAD_OF_RUNTIME : THREAD_OF_PROGRAM;
}

static void *page_of(uint64_t address)
{
    return (void *)(address - (address % PAGE_BYTES));
}

static bool was_write(const struct fault *fault)
{
    return fault->context->uc_mcontext.gregs[REG_ERR] & FAULT_WAS_WRITE;
}

/*
 * One function of the C library that has another measure a string, as printf() does, may hand it to the kernel next.
 * Those that measure have no frame, so their return address is on top of the stack.
 */
static bool may_lead_to_system_call(const struct fault *fault)
{
    const greg_t *registers = fault->context->uc_mcontext.gregs;

    return !was_write(fault) && is_in_c_library(registers[REG_RIP]) &&
           is_in_c_library(*(const uintptr_t *)registers[REG_RSP]);
}

static void let_program_through(struct fault *fault, struct allocation *allocation, uint64_t offset)
{
    struct instruction_facts facts = x86_describe(fault->context);
    /* An access that comes from the page before faults at the start of this one, and not at its own. */
    uint64_t stored_bytes = was_write(fault) && fault->address % PAGE_BYTES != 0 ? facts.stored_bytes : 0;
    struct host_access access = {
        .offset = offset,
        .size = larger(1, smaller(larger(facts.string_bytes, stored_bytes), allocation->extent - offset)),
        .writes = was_write(fault),
        .may_poll = facts.may_poll,
        .pc = fault->context->uc_mcontext.gregs[REG_RIP],
        .site = fault->site,
    };

    thread_state.used_watched_page = true;
    if (facts.is_atomic) {
        /* The program shares this memory on purpose. It may also hold a mutex, whose system calls must not fail. */
        watch_page_at(allocation, offset)->polled = watch_page_at(allocation, offset)->shared = true;
        watch_open(allocation, 0, allocation->size);
        return;
    }

    bool can_step = !facts.string_bytes && stepping.count < MAX_STEPPED_PAGES && !may_lead_to_system_call(fault);
    enum passage passage = can_step ? host_access_choose_passage(allocation, offset) : PASSAGE_OPEN;
    if (passage == PASSAGE_STEP) {
        allocation_hold(allocation);
        stepping.steps[stepping.count++] = (struct step){allocation, access};
        thread_state.has_stepped = true;
        watch_step(allocation, offset, 1);
        fault->context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    } else if (passage == PASSAGE_OPEN) {
        host_access_note(allocation, access);
        watch_open(allocation, offset, access.size);
    }
    fault->waits = passage == PASSAGE_WAIT;
}

static void protect_pages(const struct allocation *allocation, int protection)
{
    uint64_t start = allocation->base - (allocation->base % PAGE_BYTES);

    mprotect((void *)start, round_up(allocation->base + allocation->size, PAGE_BYTES) - start, protection);
}

void fault_hide_from_host(struct allocation *allocation)
{
    allocation->hidden_from_host = true;
    protect_pages(allocation, PROT_NONE);
}

/* Gives whether the program can go on, as it would on a machine whose CPU reaches all of a card's memory. */
static bool report_access(const struct fault *fault, struct allocation *allocation)
{
    struct report report = {
        .kind = allocation->dead && allocation->host_visible ? REPORT_USE_AFTER_FREE : REPORT_HOST_ACCESS,
        .at = {.site = fault->site},
    };

    allocation_memory_at(allocation, fault->address, 1, &report.memory);
    report_file(&report, "%s by the host", was_write(fault) ? "write" : "read");
    if (!allocation->hidden_from_host || allocation->reserved)
        return false;
    protect_pages(allocation, PROT_READ | PROT_WRITE);
    return mprotect(page_of(fault->address), PAGE_BYTES, PROT_READ | PROT_WRITE) == 0;
}

static void handle_fault(void *argument)
{
    struct fault *fault = argument;
    struct allocation *allocation = allocation_find(fault->address);
    if (!allocation)
        return;

    uint64_t offset = fault->address - allocation->host_base;
    const struct watch_page *page = allocation->dead ? NULL : watch_page_at(allocation, offset);
    if (!page) {
        if (allocation->reserved || (!allocation->host_visible && !allocation->dead))
            fault->handled = report_access(fault, allocation);
        return;
    }

    /* Another thread may have lifted the protection meanwhile. A fault that keeps coming is the program's own. */
    static _Thread_local unsigned retries;
    bool is_closed = page->closed & (was_write(fault) ? PROT_WRITE : PROT_READ);
    retries = is_closed ? 0 : retries + 1;
    fault->handled = retries < 1000;
    /* A handler that ran while its thread only waited for the lock may have put an outdated protection back. */
    if (!is_closed && has_lent_pages)
        mprotect(page_of(fault->address), PAGE_BYTES, (PROT_READ | PROT_WRITE) & ~page->closed);
    if (!is_closed)
        return;

    enum thread_kind kind = thread_kind();
    if (kind == THREAD_OF_DEVICE)
        watch_suspend(allocation);
    else if (kind == THREAD_OF_RUNTIME)
        watch_open(allocation, offset, 1);
    else
        let_program_through(fault, allocation, offset);
}

static void end_step(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < stepping.count; i++) {
        struct step *step = &stepping.steps[i];
        host_access_note(step->allocation, step->access);
        watch_step(step->allocation, step->access.offset, -1);
        allocation_release(step->allocation);
    }
    stepping.count = 0;
}

/* ---- Faults under the checker's lock, which come from a signal handler of the program's ---- */

/* The pages that are open for this thread's one instruction, each with the protection that it had. */
static _Thread_local struct {
    struct {
        void *start;
        int protection;
    } pages[MAX_STEPPED_PAGES];
    size_t count;
} lent __attribute__((tls_model("initial-exec")));

/* The checker's state may be half changed, so the access goes through unjudged and leaves that state alone. */
static bool lend_page(uint64_t address, ucontext_t *context)
{
    void *start = page_of(address);
    char byte;
    if (!watch_first_address(address, 1) || lent.count == MAX_STEPPED_PAGES)
        return false;

    has_lent_pages = true;
    lent.pages[lent.count].start = start;
    lent.pages[lent.count++].protection = host_read(address, &byte, 1) ? PROT_READ : PROT_NONE;
    thread_state.has_stepped = true;
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    return mprotect(start, PAGE_BYTES, PROT_READ | PROT_WRITE) == 0;
}

static void take_pages_back(void)
{
    for (; lent.count > 0; lent.count--)
        mprotect(lent.pages[lent.count - 1].start, PAGE_BYTES, lent.pages[lent.count - 1].protection);
}

/* ---- The handlers ---- */

static struct {
    void (*function)(void *argument);
    void *argument;
} switched;

static void run_switched(void)
{
    switched.function(switched.argument);
}

/* A program's stack for signals may be a few kilobytes, and a report reads debug information. */
static void run_locked(void (*function)(void *argument), void *argument)
{
    static ucontext_t handler, roomy;
    static void *stack;
    stack_t current;
    bool took_lock = checker_lock_unless_held();

    if (took_lock && sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_ONSTACK) && getcontext(&roomy) == 0) {
        stack = stack ? stack : new_zeroed(1, REPORT_STACK_BYTES);
        roomy.uc_stack = (stack_t){.ss_sp = stack, .ss_size = REPORT_STACK_BYTES};
        roomy.uc_link = &handler;
        switched.function = function;
        switched.argument = argument;
        makecontext(&roomy, run_switched, 0);
        swapcontext(&handler, &roomy);
    } else {
        function(argument);
    }
    if (took_lock)
        checker_unlock();
}

static bool is_known(uint64_t address)
{
    bool took_lock = checker_lock_unless_held();
    bool known = allocation_find(address) != NULL;

    if (took_lock)
        checker_unlock();
    return known;
}

static bool on_fault(const siginfo_t *information, ucontext_t *context)
{
    struct fault fault = {(uintptr_t)information->si_addr, .context = context};

    if (information->si_code > 0 && checker_lock_is_held && lend_page(fault.address, context))
        return true;
    if (information->si_code > 0 && is_known(fault.address)) {
        if (!watch_first_address(fault.address, 1) || thread_kind() == THREAD_OF_PROGRAM)
            host_site_capture_fault(&fault.site, fault.context->uc_mcontext.gregs[REG_RIP]);
        run_locked(handle_fault, &fault);
    }
    if (fault.waits)
        usleep(WAIT_MICROSECONDS);
    return fault.handled;
}

/* Another signal's handler may have stepped in between and ended this step with its own, so a trap may find no work. */
static bool on_trap(const siginfo_t *information, ucontext_t *context)
{
    if (information->si_code != TRAP_TRACE || !thread_state.has_stepped)
        return circle_on_timer(information, context);

    take_pages_back();
    if (stepping.count > 0)
        run_locked(end_step, NULL);
    raw_call_ends();
    if (!circle_step(context))
        context->uc_mcontext.gregs[REG_EFL] &= ~(greg_t)TRAP_FLAG;
    return true;
}

/* ThreadSanitizer's runtime defines it. */
extern void thread_sanitizer_start(void) __asm__("__tsan_init") __attribute__((weak));

/*
 * A debugger would stop at each fault and keep each trap for itself. Valgrind has no trap flag. ThreadSanitizer takes
 * the handlers' allocations for errors of the program.
 */
static bool is_debugged(void)
{
    char status[4096] = "";
    long descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    const char *preloaded = getenv("LD_PRELOAD");

    if (descriptor >= 0) {
        syscall(SYS_read, descriptor, status, sizeof(status) - 1);
        syscall(SYS_close, descriptor);
    }
    const char *tracer = strstr(status, "TracerPid:");
    return (tracer && strtol(tracer + strlen("TracerPid:"), NULL, 10) != 0) ||
           (preloaded && strstr(preloaded, "vgpreload")) || thread_sanitizer_start;
}

bool fault_prepare(void)
{
    static bool tried;
    static bool installed;

    if (tried)
        return installed;
    tried = true;
    if (is_debugged()) {
        report_limit("the host's own loads and stores are not checked under a debugger, Valgrind or ThreadSanitizer");
        return false;
    }
    own_code_find();
    installed = signals_take(SIGSEGV, on_fault) && signals_take(SIGTRAP, on_trap);
    return installed;
}
