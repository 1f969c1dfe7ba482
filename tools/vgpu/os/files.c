#include "os/files.h"

#include "kfd/driver.h"
#include "memory/arena.h"
#include "os/cards.h"
#include "os/nodes.h"
#include "os/topology.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The device number in the status of the tree's files. No real file system has it. */
#define TREE_DEVICE makedev(0, 0xfffff)

static atomic_bool is_built;

/* Every path in the tree begins with one of these, apart from the directories that lead to them. */
static const char *const prefixes[] = {
    "/dev/dri",
    "/dev/kfd",
    "/proc/modules",
    "/sys/bus/pci/devices",
    "/sys/bus/pci/drivers/amdgpu",
    "/sys/class/drm",
    "/sys/class/hwmon",
    "/sys/class/kfd",
    "/sys/class/pci_bus",
    "/sys/dev/char/226:",
    "/sys/devices/pci0000:1",
    "/sys/devices/platform/amdgpu_xcp",
    "/sys/devices/virtual/kfd",
    "/sys/module/amdgpu",
};

static bool begins_with(const char *path, const char *prefix)
{
    for (; *prefix; prefix++, path++) {
        if (*path != *prefix)
            return false;
        while (*path == '/' && path[1] == '/')
            path++;
    }
    return true;
}

static bool is_near_tree(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (begins_with(path, prefixes[i]))
            return true;
    }
    return false;
}

/* A forked child may have other settings, so it builds its own tree. */
static void forget_tree(void)
{
    tree_forget();
    is_built = false;
}

static const struct entry *built_root(void)
{
    static bool watches_fork;

    if (!is_built) {
        driver_start();
        device_lock();
        if (!is_built) {
            topology_add_files();
            cards_add_files();
        }
        if (!watches_fork)
            watches_fork = pthread_atfork(NULL, NULL, forget_tree) == 0;
        is_built = true;
        device_unlock();
    }
    return tree_root();
}

static const struct entry *directory_of_node(int node)
{
    return node > NODE_DIRECTORY && built_root() ? tree_entry_numbered(node - NODE_DIRECTORY) : NULL;
}

const struct entry *files_directory_of(int descriptor)
{
    return is_built ? directory_of_node(node_from_descriptor(descriptor)) : NULL;
}

static bool fail(struct place *place, int error)
{
    place->error = error;
    return true;
}

/*
 * Handles a path whose next name, the first of `rest`, is not in the tree. In a shared directory the host may have it.
 * Elsewhere it does not exist.
 */
static bool leave_tree(const struct entry *directory, const char *rest, struct place *place)
{
    if (directory->kind != ENTRY_SHARED_DIRECTORY)
        return fail(place, ENOENT);
    tree_path(directory, place->buffer);
    size_t length = directory->parent ? strlen(place->buffer) : 0;
    if (length + 1 + strlen(rest) >= sizeof(place->buffer))
        return fail(place, ENAMETOOLONG);
    snprintf(place->buffer + length, sizeof(place->buffer) - length, "/%s", rest);
    place->directory = AT_FDCWD;
    place->path = place->buffer;
    return false;
}

static bool walk(const struct entry *entry, const char *path, bool follows_link, struct place *place)
{
    while (*path) {
        size_t length = strcspn(path, "/");
        if (!entry_is_directory(entry))
            return fail(place, ENOTDIR);
        if (length == 2 && strncmp(path, "..", 2) == 0) {
            entry = entry->parent ? entry->parent : entry;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            const struct entry *child = tree_child(entry, path, length);
            if (!child)
                return leave_tree(entry, path, place);
            entry = child->kind == ENTRY_LINK && (follows_link || path[length]) ? child->target : child;
        }
        path += length ? length : 1;
    }
    place->entry = entry;
    return true;
}

bool files_find(int directory, const char *path, bool follows_link, struct place *place)
{
    place->entry = NULL;
    place->error = 0;
    place->directory = directory;
    place->path = path;
    if (!path || !*path)
        return false;
    if (*path == '/')
        return is_near_tree(path) && walk(built_root(), path, follows_link, place);
    const struct entry *start = files_directory_of(directory);
    return start && walk(start, path, follows_link, place);
}

static int open_bytes(const char *bytes, size_t size, int flags)
{
    int descriptor = memfd_create("vgpu-text", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    if (descriptor < 0)
        return -errno;
    if (size && pwrite(descriptor, bytes, size, 0) < 0) {
        close(descriptor);
        return -EIO;
    }
    return descriptor;
}

int files_open(const struct place *place, int flags)
{
    const struct entry *entry = place->entry;
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    char text[32];

    if (!entry)
        return -place->error;
    if (entry_is_directory(entry))
        return writes ? -EISDIR : node_open(NODE_DIRECTORY + (int)entry->number, flags);
    if (flags & O_DIRECTORY)
        return -ENOTDIR;
    if (entry->kind != ENTRY_FILE)
        return entry->kind == ENTRY_NODE ? node_open(entry->node, flags) : -ELOOP;
    if (writes)
        return -EACCES;
    if (!entry->read_number)
        return open_bytes(entry->bytes, entry->size, flags);
    return open_bytes(text, snprintf(text, sizeof(text), "%" PRIu64 "\n", entry->read_number(entry->gpu)), flags);
}

mode_t files_type(const struct entry *entry)
{
    static const mode_t types[] = {
        [ENTRY_SHARED_DIRECTORY] = S_IFDIR,
        [ENTRY_DIRECTORY] = S_IFDIR,
        [ENTRY_FILE] = S_IFREG,
        [ENTRY_LINK] = S_IFLNK,
        [ENTRY_NODE] = S_IFCHR,
    };
    return types[entry->kind];
}

static void describe(const struct entry *entry, struct stat *status)
{
    static const mode_t rights[] = {
        [ENTRY_SHARED_DIRECTORY] = 0755,
        [ENTRY_DIRECTORY] = 0755,
        [ENTRY_FILE] = 0444,
        [ENTRY_LINK] = 0777,
        [ENTRY_NODE] = 0666,
    };
    *status = (struct stat){
        .st_dev = TREE_DEVICE,
        .st_ino = entry->number,
        .st_mode = files_type(entry) | rights[entry->kind],
        .st_nlink = 1,
        .st_rdev = entry->kind == ENTRY_NODE ? node_device_number(entry->node) : 0,
        .st_size = entry->kind == ENTRY_FILE ? (off_t)PAGE_BYTES : 0,
        .st_blksize = PAGE_BYTES,
    };
}

int files_status(const struct place *place, struct stat *status)
{
    if (place->entry)
        describe(place->entry, status);
    return -place->error;
}

int files_access(const struct place *place, int mode)
{
    struct stat status;
    if (!place->entry)
        return -place->error;
    describe(place->entry, &status);
    return mode & ~status.st_mode & S_IRWXO ? -EACCES : 0;
}

/* libdrm tells GPUs apart by the device numbers of their descriptors. */
bool files_disguise(int descriptor, struct stat *status)
{
    int node = node_from_status(status);
    const struct entry *directory = directory_of_node(node);
    struct arena_label label;

    if (directory) {
        describe(directory, status);
    } else if (node_is_device(node)) {
        status->st_mode = S_IFCHR | 0666;
        status->st_rdev = node_device_number(node);
    } else if (arena_is_file(status) && arena_read_label(descriptor, &label)) {
        status->st_size = (off_t)label.size;
        status->st_ino += label.offset << 8;
    } else {
        return false;
    }
    return true;
}
