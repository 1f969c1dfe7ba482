/*
 * Finds paths in the driver's tree of files, and opens and describes its entries. The first use builds the tree, and
 * takes the device's lock for that.
 */
#pragma once

#include "os/tree.h"

#include <sys/stat.h>

/* Where a path leads: to an entry, to an error, or to a file of the host's, which `path` and `directory` then name. */
struct place {
    const struct entry *entry;
    int error;
    int directory;
    const char *path;
    char buffer[TREE_PATH_SIZE];
};

/*
 * Takes a path as openat() does. False when it leads to the host. Every program under the preload asks this of every
 * path, so it is cheap, and starts nothing, for one that is far from the tree.
 */
bool files_find(int directory, const char *path, bool follows_link, struct place *place);
/* NULL unless the descriptor is an open directory of the tree. */
const struct entry *files_directory_of(int descriptor);

/* These three give a negative errno on failure. */
int files_open(const struct place *place, int flags);
int files_status(const struct place *place, struct stat *status);
int files_access(const struct place *place, int mode);

mode_t files_type(const struct entry *entry);
/*
 * Changes the status of an open device node, directory or dma-buf to what the real driver's would be. False, with no
 * change, for any other file.
 */
bool files_disguise(int descriptor, struct stat *status);
