#include "stepper.h"

#if defined(__x86_64__)

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

#include "util/macros.h"

enum {
    TRAP_FLAG = 0x100
};

/* The entry points that the stepper watches for. */
static struct landmark {
    const char *name;
    int count; /* the enum step_count that a call adds to, or -1 */
    bool submits;
    uintptr_t address;
} landmarks[] = {
    {"malloc", STEP_MALLOCS, .submits = false},
    {"calloc", STEP_MALLOCS, .submits = false},
    {"realloc", STEP_MALLOCS, .submits = false},
    {"aligned_alloc", STEP_MALLOCS, .submits = false},
    {"posix_memalign", STEP_MALLOCS, .submits = false},
    {"hsa_signal_store_relaxed", -1, .submits = true},
    {"hsa_signal_store_screlease", -1, .submits = true},
    {"hsa_amd_memory_async_copy", STEP_DMA_COPIES, .submits = true},
    {"hsa_amd_memory_async_copy_on_engine", STEP_DMA_COPIES, .submits = true},
};

static struct {
    uint64_t counts[STEP_COUNTS];
    uint64_t overhead; /* the instructions of counting an empty call */
    uintptr_t previous;
    uintptr_t device_start, device_end; /* the code of the virtual GPU */
    uintptr_t device_return;
    uintptr_t submission_stack; /* the stack pointer on entering a call that submits, or 0 */
    unsigned settle_ms;
    void (*visit)(uintptr_t address);
} stepper;

/* A new thread inherits the trap flag, so on_trap() clears it in every thread but the one that this marks. */
static _Thread_local bool is_stepped;

/*
 * stepper_call(call) runs `call` under the trap flag. The virtual GPU runs without it, and returns to stepper_resume,
 * which traps again at stepper_resumed.
 */
void stepper_call(void (*call)(void));
extern const char stepper_resume[], stepper_resumed[];
__asm__(".pushsection .text\n"
        "stepper_call:\n"
        "    pushfq\n"
        "    pushfq; orq $0x100, (%rsp); popfq\n"
        "    call *%rdi\n"
        "    popfq\n"
        "    ret\n"
        "stepper_resume:\n"
        "    pushfq; orq $0x100, (%rsp); popfq\n"
        "    nop\n"
        "stepper_resumed:\n"
        "    ud2\n"
        ".popsection\n");

static bool is_atomic(const unsigned char *code)
{
    code += *code == 0x66;
    if (*code == 0xf0)
        return true;
    code += (*code & 0xf0) == 0x40;
    bool exchange = *code == 0x86 || *code == 0x87;
    return exchange && code[1] < 0xc0; /* with memory, it is locked even without the prefix */
}

/*
 * A trap while SIGTRAP is blocked kills the process, and pthread_create blocks every signal. So the stepper carries out
 * that system call itself, and leaves SIGTRAP unblocked.
 */
static void serve_sigprocmask(ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    const uint64_t *wanted = (const uint64_t *)registers[REG_RSI];
    uint64_t *old_out = (uint64_t *)registers[REG_RDX];
    uint64_t old;
    memcpy(&old, &context->uc_sigmask, sizeof(old));

    uint64_t mask = old;
    if (wanted && registers[REG_RDI] == SIG_SETMASK)
        mask = *wanted;
    else if (wanted)
        mask = registers[REG_RDI] == SIG_BLOCK ? old | *wanted : old & ~*wanted;
    mask &= ~(UINT64_C(1) << (SIGTRAP - 1));
    memcpy(&context->uc_sigmask, &mask, sizeof(mask));
    if (old_out)
        *old_out = old;
    registers[REG_RAX] = 0;
    registers[REG_RIP] += 2;
}

static void watch_landmarks(uintptr_t address, uintptr_t stack)
{
    if (stepper.submission_stack && stack > stepper.submission_stack) {
        stepper.submission_stack = 0;
        nanosleep(&(struct timespec){.tv_nsec = stepper.settle_ms * 1000000L}, NULL);
    }
    for (size_t i = 0; i < ARRAY_SIZE(landmarks); i++) {
        if (landmarks[i].address != address)
            continue;
        if (landmarks[i].count >= 0)
            stepper.counts[landmarks[i].count]++;
        if (landmarks[i].submits && stepper.settle_ms && !stepper.submission_stack)
            stepper.submission_stack = stack;
    }
}

static void step_over_device(greg_t *registers)
{
    uintptr_t *return_address = (uintptr_t *)registers[REG_RSP];
    stepper.device_return = *return_address;
    *return_address = (uintptr_t)stepper_resume;
    registers[REG_EFL] &= ~TRAP_FLAG;
    stepper.counts[STEP_SYSTEM_CALLS]++;
}

/* Runs before each instruction. */
static void on_trap(int signal, siginfo_t *info, void *argument)
{
    (void)signal;
    (void)info;
    ucontext_t *context = argument;
    greg_t *registers = context->uc_mcontext.gregs;
    if (!is_stepped) {
        registers[REG_EFL] &= ~TRAP_FLAG;
        return;
    }
    if (registers[REG_RIP] == (greg_t)stepper_resumed)
        registers[REG_RIP] = (greg_t)stepper.device_return;

    uintptr_t address = (uintptr_t)registers[REG_RIP];
    if (address == stepper.previous) /* another round of a string instruction */
        return;
    stepper.previous = address;
    if (address >= stepper.device_start && address < stepper.device_end) {
        step_over_device(registers);
        return;
    }

    const unsigned char *code = (const unsigned char *)address;
    stepper.counts[STEP_INSTRUCTIONS]++;
    stepper.counts[STEP_ATOMICS] += is_atomic(code);
    watch_landmarks(address, (uintptr_t)registers[REG_RSP]);
    if (stepper.visit)
        stepper.visit(address);
    if (code[0] == 0x0f && code[1] == 0x05) {
        stepper.counts[STEP_SYSTEM_CALLS]++;
        stepper.counts[STEP_INSTRUCTIONS]++; /* no trap comes before the instruction after a system call */
        if (registers[REG_RAX] == SYS_rt_sigprocmask)
            serve_sigprocmask(context);
    }
}

static int find_device_code(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if (!strstr(object->dlpi_name, "libhip-vgpu.so"))
        return 0;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            stepper.device_start = object->dlpi_addr + segment->p_vaddr;
            stepper.device_end = stepper.device_start + segment->p_memsz;
        }
    }
    return 1;
}

static void do_nothing(void)
{
}

bool stepper_start(unsigned settle_ms, void (*visit)(uintptr_t address))
{
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (sigaction(SIGTRAP, &action, NULL) != 0)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(landmarks); i++)
        landmarks[i].address = (uintptr_t)dlsym(RTLD_DEFAULT, landmarks[i].name);
    dl_iterate_phdr(find_device_code, NULL);
    is_stepped = true;

    uint64_t counts[STEP_COUNTS];
    stepper.overhead = 0;
    stepper_count(do_nothing, counts);
    stepper.overhead = counts[STEP_INSTRUCTIONS];
    stepper.settle_ms = settle_ms;
    stepper.visit = visit;
    return stepper.overhead > 0; /* a debugger or an emulator may keep the traps from us */
}

void stepper_count(void (*call)(void), uint64_t counts[STEP_COUNTS])
{
    memset(stepper.counts, 0, sizeof(stepper.counts));
    stepper_call(call);
    memcpy(counts, stepper.counts, sizeof(stepper.counts));
    counts[STEP_INSTRUCTIONS] -= stepper.overhead;
}

#else

#include <string.h>

bool stepper_start(unsigned settle_ms, void (*visit)(uintptr_t address))
{
    (void)settle_ms;
    (void)visit;
    return false;
}

void stepper_count(void (*call)(void), uint64_t counts[STEP_COUNTS])
{
    call();
    memset(counts, 0, STEP_COUNTS * sizeof(counts[0]));
}

#endif
