#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Kept descriptors get numbers from here up, which is still below the usual limit of 1,024 open files. */
#define FIRST_KEPT_NUMBER 960

bool descriptor_status(int descriptor, struct stat *status)
{
    return syscall(SYS_fstat, descriptor, status) == 0;
}

bool descriptor_keep(struct kept_descriptor *kept, int descriptor)
{
    struct stat status;
    int moved = -1;

    if (descriptor < 0)
        return false;
    for (int least = FIRST_KEPT_NUMBER; moved < 0 && least > STDERR_FILENO; least /= 2)
        moved = fcntl(descriptor, F_DUPFD_CLOEXEC, least);
    close(descriptor);
    if (moved < 0 || !descriptor_status(moved, &status))
        return false;
    *kept = (struct kept_descriptor){moved, status.st_dev, status.st_ino};
    return true;
}

int descriptor_of(const struct kept_descriptor *kept)
{
    struct stat status;
    bool is_same = kept->number && descriptor_status(kept->number, &status) && status.st_dev == kept->device &&
                   status.st_ino == kept->inode;
    return is_same ? kept->number : -1;
}

void descriptor_close(struct kept_descriptor *kept)
{
    if (descriptor_of(kept) >= 0)
        close(kept->number);
    *kept = (struct kept_descriptor){0};
}

int descriptor_above_streams(int descriptor)
{
    if (descriptor < 0)
        return -errno;
    if (descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, fcntl(descriptor, F_GETFD) ? F_DUPFD_CLOEXEC : F_DUPFD, STDERR_FILENO + 1);
    close(descriptor);
    return moved < 0 ? -EMFILE : moved;
}

int descriptor_reopen(pid_t process, int descriptor, int flags)
{
    char path[64];
    if (process == THIS_PROCESS)
        snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", descriptor);
    else
        snprintf(path, sizeof(path), "/proc/%d/fd/%d", (int)process, descriptor);
    return descriptor_above_streams(open(path, flags));
}
