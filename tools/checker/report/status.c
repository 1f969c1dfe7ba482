#include "checker/report/status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checker/report/host_site.h"
#include "checker/report/protocol.h"
#include "checker/report/spool.h"
#include "checker/report/support.h"

#define EXPORT __attribute__((visibility("default")))

static const char *mark_path;
static int error_status = EXIT_FAILURE;

/* These hold a process id rather than a flag, so that they are not true of a child of fork() or vfork(). */
static _Atomic pid_t seen_process;
static _Atomic pid_t failed_process;
static void (*sudden_exit_hook)(void);

__attribute__((constructor(101))) static void start(void)
{
    const char *code = report_variable(EXIT_CODE_VARIABLE);

    mark_path = report_variable(MARK_VARIABLE);
    if (code)
        error_status = (int)strtol(code, NULL, 10);
}

static void leave_mark(const char *ending)
{
    if (!mark_path)
        return;

    char *path = report_format("%s%s", mark_path, ending);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        close(descriptor);
    free(path);
}

void status_record_seen(void)
{
    if (atomic_exchange(&seen_process, getpid()) == getpid())
        return;
    host_site_prepare();
    leave_mark(MARK_SEEN);
    spool_write("process", json_pack("{s:o}", "program", json_text(program_invocation_name)));
}

bool status_was_seen(void)
{
    return seen_process == getpid();
}

void status_record_error(void)
{
    if (atomic_exchange(&failed_process, getpid()) != getpid())
        leave_mark(MARK_ERROR);
}

int status_final(int status)
{
    return failed_process == getpid() && (status & 0xff) == 0 ? error_status : status;
}

void status_end_process(int status)
{
    for (status = status_final(status);;)
        syscall(SYS_exit_group, status);
}

void status_on_sudden_exit(void (*hook)(void))
{
    sudden_exit_hook = hook;
}

/* Programs such as Python's worker processes end through these two, which run no exit handler. */
EXPORT void _exit(int status)
{
    if (sudden_exit_hook && status_was_seen())
        sudden_exit_hook();
    status_end_process(status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
