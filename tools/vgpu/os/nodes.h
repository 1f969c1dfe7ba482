/*
 * Open device nodes and directories of the tree. Each is an empty memory file, whose time of modification says what it
 * stands for and which process opened it. So it can be duplicated and closed freely. These functions need no lock.
 */
#pragma once

#include "base/settings.h"

#include <sys/stat.h>

/* Nodes 0 to MAX_GPUS - 1 are the render nodes. */
enum {
    NODE_OF_PARENT = -2, /* A device that was opened before a fork: the driver refuses it (rule 25). */
    NODE_NONE = -1,
    NODE_FIRST_CARD = MAX_GPUS,
    NODE_KFD = 2 * MAX_GPUS,
    NODE_DIRECTORY, /* Plus the number of its entry. */
};

/* Returns a descriptor, or a negative errno. */
int node_open(int node, int flags);
int node_from_descriptor(int descriptor);
int node_from_status(const struct stat *status);
/* Not for a directory. */
dev_t node_device_number(int node);

static inline bool node_is_device(int node)
{
    return node >= 0 && node < NODE_DIRECTORY;
}
