#include "check/status.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check/report.h"

/* "PID:PATH" from hip-run: the command's process, and a file that the first error creates. */
#define MARK_VARIABLE "VGPU_CHECK_MARK="

static pid_t command_process;
static char mark_path[PATH_MAX];
static _Atomic pid_t failed_process;

void status_record_error(void)
{
    if (atomic_exchange(&failed_process, getpid()) == getpid() || !mark_path[0])
        return;

    int descriptor = open(mark_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        close(descriptor);
}

/* Safe in a signal handler and after vfork(), as _exit() is. */
static int final_status(int status)
{
    bool failed = failed_process == getpid();

    if (getpid() == command_process && unlink(mark_path) == 0)
        failed = true;
    return failed && (status & 0xff) == 0 ? EXIT_FAILURE : status;
}

EXPORT void _exit(int status)
{
    for (status = final_status(status);;)
        syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

/* Registered before the program's own handlers and the loader's, so it runs after every destructor. */
static void at_exit(int status, void *unused)
{
    (void)unused;
    checker_lock();
    report_at_exit();
    checker_unlock();

    int changed = final_status(status);
    if (changed != status) {
        fflush(NULL);
        _exit(changed);
    }
}

static void after_fork_in_child(void)
{
    report_after_fork();
    checker_unlock();
}

/* Not getenv(): a shell has its own, which knows nothing yet. */
__attribute__((constructor)) static void start(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncmp(*entry, MARK_VARIABLE, strlen(MARK_VARIABLE)) != 0)
            continue;
        char *rest;
        command_process = (pid_t)strtol(*entry + strlen(MARK_VARIABLE), &rest, 10);
        snprintf(mark_path, sizeof(mark_path), "%s", *rest == ':' ? rest + 1 : "");
    }
    on_exit(at_exit, NULL);
    pthread_atfork(checker_lock, checker_unlock, after_fork_in_child);
}
