/*
 * The files under /dev, /sys and /proc that the driver would provide, as a tree in memory. It is built once, under the
 * device's lock, and then lasts unchanged as long as the process.
 */
#pragma once

#include "base/device.h"
#include "base/report.h"

#define TREE_PATH_SIZE 512

enum entry_kind {
    ENTRY_SHARED_DIRECTORY, /* The host may have it too, and then the names of both count. */
    ENTRY_DIRECTORY,
    ENTRY_FILE,
    ENTRY_LINK,
    ENTRY_NODE,
};

struct entry {
    char *name;
    uint32_t number; /* Counted from 1, in the order of creation. */
    enum entry_kind kind;
    struct entry *parent;
    struct entry *first_child;
    struct entry *next;

    char *bytes; /* Of a file. */
    size_t size;
    uint64_t (*read_number)(const struct gpu *gpu); /* If set, gives the file's number anew at each opening. */
    const struct gpu *gpu;
    const struct entry *target; /* Of a link. */
    int node;                   /* Of a device node. */
};

struct entry *tree_root(void);
/* NULL when there is none. */
const struct entry *tree_entry_numbered(uint32_t number);
struct entry *tree_child(const struct entry *directory, const char *name, size_t length);
void tree_path(const struct entry *entry, char path[TREE_PATH_SIZE]);
/* What readlink() gives: the way from the link's directory to its target. */
void tree_link_text(const struct entry *link, char text[TREE_PATH_SIZE]);
void tree_forget(void);

/* Gives the entry at a path below `directory`. It and the directories on the way are made if they are missing. */
PRINTF_LIKE(3) struct entry *tree_add(struct entry *directory, enum entry_kind kind, const char *format, ...);
void tree_append(struct entry *file, const void *bytes, size_t size);
/* Appends a line to the file `name`, which is made if it is missing. */
PRINTF_LIKE(3) void tree_add_line(struct entry *directory, const char *name, const char *format, ...);
void tree_add_link(struct entry *directory, const char *name, const struct entry *target);

static inline bool entry_is_directory(const struct entry *entry)
{
    return entry->kind == ENTRY_SHARED_DIRECTORY || entry->kind == ENTRY_DIRECTORY;
}
