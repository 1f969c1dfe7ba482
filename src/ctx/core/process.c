#include "ctx/core/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct process_name process_self(void)
{
    struct stat status = {0};
    stat("/proc/self/ns/pid", &status);
    return (struct process_name){status.st_ino, getpid()};
}

bool process_is_self(struct process_name name)
{
    struct process_name self = process_self();
    return name.pid == self.pid && name.pid_namespace == self.pid_namespace;
}

bool process_has_ended(struct process_name name)
{
    if (name.pid <= 0 || name.pid_namespace != process_self().pid_namespace)
        return false;
    /* Unlike kill(), a pidfd also tells of a process that has ended and not been reaped. */
    struct pollfd process = {.fd = (int)syscall(SYS_pidfd_open, (pid_t)name.pid, 0), .events = POLLIN};
    if (process.fd < 0)
        return kill((pid_t)name.pid, 0) != 0 && errno == ESRCH;
    bool ended = poll(&process, 1, 0) == 1;
    close(process.fd);
    return ended;
}
