#include "checker/host/raw_calls.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <threads.h>

#include "checker/host/signals.h"
#include "checker/host/system_call.h"
#include "checker/host/thread.h"

#define SYSCALL_INSTRUCTION_BYTES 2
#define SENT_BY_DISPATCH 2 /* SYS_USER_DISPATCH, which the C library's headers lack */

/* Linux reads this at each call from outside the C library, in all threads. */
static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;
static uintptr_t library_start, library_size;
/* A sanitizer's runtime makes raw calls with every signal blocked, and under locks that a handler would need. */
static bool has_sanitizer;
static _Thread_local struct system_call running __attribute__((tls_model("initial-exec")));

bool is_in_c_library(uintptr_t code)
{
    return code - library_start < library_size;
}

static void dispatch_in_this_thread(void)
{
    if (library_size && !has_sanitizer)
        prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, library_start, library_size, &selector);
}

/* Only a runtime that manages threads and signals by itself makes these, and it could not bear the checker's. */
static bool is_out_of_reach(long number)
{
    return number == SYS_clone || number == SYS_clone3 || number == SYS_fork || number == SYS_vfork ||
           number == SYS_rt_sigaction || number == SYS_rt_sigprocmask || number == SYS_rt_sigreturn ||
           number == SYS_arch_prctl;
}

static bool on_system_call(const siginfo_t *information, ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    if (information->si_code != SENT_BY_DISPATCH)
        return false;

    prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0UL, 0UL, 0UL);
    registers[REG_RIP] -= SYSCALL_INSTRUCTION_BYTES;
    registers[REG_RAX] = information->si_syscall;
    if (is_out_of_reach(information->si_syscall))
        return true;

    running = (struct system_call){.name = "a system call"};
    use_numbered(&running, information->si_syscall,
                 (const long[]){registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_R10],
                                registers[REG_R8], registers[REG_R9]});
    thread_state.has_stepped = true;
    registers[REG_EFL] |= TRAP_FLAG;
    return true;
}

void raw_call_ends(void)
{
    if (!running.name)
        return;
    system_call_ends(&running, 0);
    running.name = NULL;
    dispatch_in_this_thread();
}

void raw_calls_prepare(void)
{
    static bool is_prepared;

    if (is_prepared)
        return;
    is_prepared = true;
    if (!has_sanitizer && signals_take(SIGSYS, on_system_call))
        selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    system_calls_find_rings();
}

/* ---- New threads, which inherit no dispatch ---- */

struct start {
    void *(*function)(void *argument);
    void *argument;
    thrd_start_t c11_function;
};

void raw_calls_begin_thread(void)
{
    signals_unblock();
    dispatch_in_this_thread();
}

static void *start_thread(void *given)
{
    struct start start = *(struct start *)given;

    free(given);
    raw_calls_begin_thread();
    return start.function(start.argument);
}

static int start_c11_thread(void *given)
{
    struct start start = *(struct start *)given;

    free(given);
    raw_calls_begin_thread();
    return start.c11_function(start.argument);
}

EXPORT int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *), void *arg)
{
    struct start *start = new_zeroed(1, sizeof(*start));

    *start = (struct start){.function = start_routine, .argument = arg};
    int error = NEXT(pthread_create)(newthread, attr, start_thread, start);
    if (error)
        free(start);
    return error;
}

EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    struct start *start = new_zeroed(1, sizeof(*start));

    *start = (struct start){.c11_function = func, .argument = arg};
    int result = NEXT(thrd_create)(thr, start_c11_thread, start);
    if (result != thrd_success)
        free(start);
    return result;
}

static int find_library(struct dl_phdr_info *binary, size_t size, void *code)
{
    (void)size;
    for (const ElfW(Phdr) *segment = binary->dlpi_phdr; segment < binary->dlpi_phdr + binary->dlpi_phnum; segment++) {
        if (segment->p_type == PT_LOAD && (uintptr_t)code - binary->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            library_start = binary->dlpi_addr + segment->p_vaddr;
            library_size = segment->p_memsz;
        }
    }
    return library_size != 0;
}

__attribute__((constructor)) static void start(void)
{
    has_sanitizer = dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") != NULL;
    dlerror(); /* the program must not take this failure for its own */
    dl_iterate_phdr(find_library, (void *)(uintptr_t)gnu_get_libc_version);
    raw_calls_begin_thread();
    pthread_atfork(NULL, NULL, dispatch_in_this_thread);
}
