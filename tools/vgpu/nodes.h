/*
 * The device nodes. An open node is an empty memory file, known by its inode since libdrm duplicates descriptors.
 * Nodes 0 to MAX_GPUS - 1 are the render nodes. These functions need no lock, except where they say so.
 */
#pragma once

#include "settings.h"

#include <sys/stat.h>
#include <sys/types.h>

enum {
    NODE_OF_PARENT = -2, /* Opened before a fork: the driver refuses it (rule 25). */
    NODE_NONE = -1,
    NODE_KFD = MAX_GPUS,
};

/* Under the device's lock. Returns a descriptor, or a negative errno. */
int node_open(int node, int flags);
int node_from_descriptor(int descriptor);
int node_from_status(const struct stat *status);
void node_describe(int node, struct stat *status);
void node_forget_all(void);

/* A new descriptor, with its own position, of the file behind `descriptor` in `process`; or a negative errno. */
int reopen_descriptor(pid_t process, int descriptor, int flags);
