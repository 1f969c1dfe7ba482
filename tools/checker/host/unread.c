#include "checker/host/unread.h"

#include <execinfo.h>
#include <link.h>
#include <string.h>

#include "checker/base.h"
#include "checker/host/x86.h"
#include "checker/report/report.h"

#define MAX_FRAMES 24
#define MAX_FAILURES 256

struct failure {
    const char *call;
    hipError_t error;
    const char *error_name;
    struct host_site site;
    uint64_t thread;
    bool overwritten; /* the thread has asked for its last error since, and got none */
};

static struct failure failures[MAX_FAILURES];
static size_t failure_count;
static hipError_t lasting_error;

/* A pthread_t is used again after its thread has ended. */
static uint64_t thread_number(void)
{
    static uint64_t count;
    static _Thread_local uint64_t own;

    return own ? own : (own = ++count);
}

static int is_in_runtime(struct dl_phdr_info *binary, size_t size, void *address)
{
    const char *name = basename(binary->dlpi_name);

    (void)size;
    if (strncmp(name, "libhip-", strlen("libhip-")) != 0 && strncmp(name, "libhip.so", strlen("libhip.so")) != 0 &&
        strncmp(name, "libamdhip64", strlen("libamdhip64")) != 0)
        return 0;
    for (size_t i = 0; i < binary->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &binary->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (uintptr_t)address - binary->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return 1;
    }
    return 0;
}

static bool caller_uses_result(void)
{
    void *returns[MAX_FRAMES];
    size_t count = backtrace(returns, MAX_FRAMES);
    size_t first = 0;

    while (first < count && dl_iterate_phdr(is_in_runtime, returns[first]))
        first++;
    return x86_uses_result(returns + first, count - first);
}

/* These say that there is nothing to do, or no runtime to do it. */
static bool is_harmless(hipError_t error)
{
    return error == hipErrorNotReady || error == hipErrorPeerAccessAlreadyEnabled ||
           error == hipErrorPeerAccessNotEnabled || error == hipErrorHostMemoryAlreadyRegistered ||
           error == hipErrorHostMemoryNotRegistered || error == hipErrorNotInitialized ||
           error == hipErrorDeinitialized || error == hipErrorNoDevice;
}

/* After a GPU's fault every call gives the same error, so to read it once is enough. */
static bool is_lasting(hipError_t error)
{
    return error == hipErrorIllegalAddress || error == hipErrorLaunchFailure || error == hipErrorAssert;
}

static void drop_failures(bool of_thread, hipError_t error)
{
    size_t kept = 0;

    for (size_t i = 0; i < failure_count; i++) {
        const struct failure *failure = &failures[i];
        if (!(of_thread && failure->thread == thread_number() && !failure->overwritten) &&
            !(is_lasting(error) && failure->error == error))
            failures[kept++] = *failure;
    }
    failure_count = kept;
}

void unread_note_failure(const char *call, hipError_t error, const char *error_name)
{
    struct failure failure = {.call = call, .error = error, .error_name = error_name};
    if (is_harmless(error))
        return;

    bool is_read = caller_uses_result();
    if (!is_read)
        host_site_capture(&failure.site);
    checker_lock();
    failure.thread = thread_number();
    bool is_new = !is_read && error != lasting_error && failure_count < MAX_FAILURES;
    for (size_t i = 0; i < failure_count; i++)
        is_new &= failures[i].site.id != failure.site.id || failures[i].thread != failure.thread;
    if (is_new)
        failures[failure_count++] = failure;
    if (is_read)
        drop_failures(false, error);
    if (is_lasting(error))
        lasting_error = error;
    checker_unlock();
}

void unread_note_answer(hipError_t error)
{
    checker_lock();
    if (error != hipSuccess)
        drop_failures(true, error);
    for (size_t i = 0; i < failure_count; i++)
        failures[i].overwritten |= failures[i].thread == thread_number();
    checker_unlock();
}

void unread_report_all(void)
{
    checker_lock();
    for (const struct failure *failure = failures; failure < failures + failure_count; failure++)
        report_file(
            &(struct report){.kind = REPORT_UNREAD_ERROR,
                             .at = {.call = failure->call, .site = failure->site},
                             .note = failure->overwritten
                                         ? "a later call had replaced it when the program asked for the last error"
                                         : "the program neither looks at the result nor asks for the last error"},
            "%s failed with %s", failure->call, failure->error_name);
    failure_count = 0;
    checker_unlock();
}

bool unread_saw_gpu_fault(void)
{
    return lasting_error != hipSuccess;
}

void unread_forget_all(void)
{
    failure_count = 0;
}
