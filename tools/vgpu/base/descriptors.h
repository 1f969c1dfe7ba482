/*
 * The few descriptors that the virtual GPU keeps for itself. They lie high, clear of the standard streams and of the
 * numbers that programs count on. A program may close them and reuse the numbers, so each use checks first.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Stands for /proc/self. The process's own id could name another process in the /proc of another namespace. */
#define THIS_PROCESS 0

/* A zeroed struct holds no descriptor. The device and inode show whether the number still means the same file. */
struct kept_descriptor {
    int number;
    dev_t device;
    ino_t inode;
};

/* Takes `descriptor` over. False, with errno set, when it is negative or cannot be moved. */
bool descriptor_keep(struct kept_descriptor *kept, int descriptor);
/* -1 when there is none, or the program has closed it. */
int descriptor_of(const struct kept_descriptor *kept);
void descriptor_close(struct kept_descriptor *kept);

/*
 * For a descriptor that is handed to the program: moves it off 0, 1 and 2, where the program's output would land in it.
 * Returns the new number, or a negative errno.
 */
int descriptor_above_streams(int descriptor);
/* A new descriptor, with its own position, of the file behind `descriptor` in `process`; or a negative errno. */
int descriptor_reopen(pid_t process, int descriptor, int flags);
/* fstat() as Linux answers it, without the changes that the virtual GPU makes for the program. */
bool descriptor_status(int descriptor, struct stat *status);
