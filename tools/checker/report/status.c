#include "checker/report/status.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checker/report/host_site.h"
#include "checker/report/names.h"

#define EXPORT __attribute__((visibility("default")))

static char mark_path[PATH_MAX];
static _Atomic pid_t failed_process;

static void leave_mark(const char *ending)
{
    char path[PATH_MAX + sizeof(MARK_ERROR)];

    snprintf(path, sizeof(path), "%s%s", mark_path, ending);
    int descriptor = mark_path[0] ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (descriptor >= 0)
        close(descriptor);
}

void status_record_seen(void)
{
    names_find_demangler();
    host_site_prepare();
    leave_mark(MARK_SEEN);
}

void status_record_error(void)
{
    if (atomic_exchange(&failed_process, getpid()) != getpid())
        leave_mark(MARK_ERROR);
}

int status_final(int status)
{
    return failed_process == getpid() && (status & 0xff) == 0 ? EXIT_FAILURE : status;
}

EXPORT void _exit(int status)
{
    for (status = status_final(status);;)
        syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

/* Not getenv(): a shell has its own, which knows nothing yet. */
__attribute__((constructor)) static void start(void)
{
    static const char prefix[] = MARK_VARIABLE "=";

    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, prefix, strlen(prefix)) == 0)
            snprintf(mark_path, sizeof(mark_path), "%s", *entry + strlen(prefix));
}
