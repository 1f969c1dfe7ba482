/*
 * The few descriptors that the virtual GPU keeps for itself. They lie high, clear of the standard streams and of the
 * numbers that programs count on. A program may close them and reuse the numbers, so each use checks first.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Not its number, which a /proc of another namespace would take for another process. */
#define THIS_PROCESS 0

/* All zeros is none. */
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

/* For one that the program is given: moves it off 0, 1 and 2, where its output would land. Or gives a negative errno.
 */
int descriptor_above_streams(int descriptor);
/* A new descriptor, with its own position, of the file behind `descriptor` in `process`; or a negative errno. */
int descriptor_reopen(pid_t process, int descriptor, int flags);
/* The kernel's answer, without the virtual GPU's disguises. */
bool descriptor_status(int descriptor, struct stat *status);
