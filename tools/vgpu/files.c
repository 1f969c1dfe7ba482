#include "files.h"

#include "device.h"
#include "nodes.h"
#include "report.h"
#include "topology.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KFD_CLASS "/sys/class/kfd"
#define KFD_DIRECTORY "/sys/devices/virtual/kfd"

struct listing {
    struct listing *next;
    DIR *stream;
    char path[FILE_PATH_SIZE];
    const struct file *position;
    struct dirent entry;
};

static struct listing *_Atomic listings;

static const char *after(const char *path, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(path, prefix, length) == 0 ? path + length : NULL;
}

static bool names_our_minor(const char *text)
{
    long minor = text ? strtol(text, NULL, 10) : 0;
    return minor >= FIRST_RENDER_MINOR && minor < FIRST_RENDER_MINOR + MAX_GPUS;
}

bool files_cover(const char *path)
{
    if (!path || path[0] != '/')
        return false;
    return strcmp(path, "/dev/kfd") == 0 || strcmp(path, "/proc/modules") == 0 || after(path, KFD_DIRECTORY) ||
           after(path, KFD_CLASS) || after(path, "/sys/module/amdgpu") ||
           names_our_minor(after(path, "/dev/dri/renderD")) || names_our_minor(after(path, "/sys/dev/char/226:"));
}

/* Follows the class's link, and drops doubled and final slashes. */
static void normalise(const char *path, char result[FILE_PATH_SIZE])
{
    const char *rest = after(path, KFD_CLASS);
    size_t length = rest ? (size_t)snprintf(result, FILE_PATH_SIZE, KFD_DIRECTORY) : 0;
    for (const char *letter = rest ? rest : path; *letter && length < FILE_PATH_SIZE - 1; letter++) {
        if (*letter != '/' || (letter[1] != '/' && letter[1] != '\0'))
            result[length++] = *letter;
    }
    result[length] = '\0';
}

static const char *name_within(const struct file *file, const char *directory)
{
    const char *rest = after(file->path, directory);
    return rest && *rest == '/' ? rest + 1 : NULL;
}

/* The file at `path`, or the first one below it. Returns with the device locked. */
static const struct file *lock_and_find(const char *path, char normal[FILE_PATH_SIZE], bool *is_directory)
{
    normalise(path, normal);
    device_start();
    device_lock();
    for (const struct file *file = topology_files(); file; file = file->next) {
        *is_directory = name_within(file, normal) != NULL;
        if (*is_directory || strcmp(file->path, normal) == 0)
            return file;
    }
    return NULL;
}

static int open_text(const char *text, int flags)
{
    if ((flags & O_ACCMODE) != O_RDONLY)
        return -EACCES;
    int descriptor = memfd_create("vgpu-text", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    if (descriptor < 0)
        return -errno;
    if (pwrite(descriptor, text, strlen(text), 0) < 0) {
        close(descriptor);
        return -EIO;
    }
    return descriptor;
}

int files_open(const char *path, int flags)
{
    char normal[FILE_PATH_SIZE];
    bool is_directory = false;
    const struct file *file = lock_and_find(path, normal, &is_directory);
    int result = -ENOENT;
    if (file && is_directory)
        result = open_text("", flags);
    else if (file)
        result = file->text ? open_text(file->text, flags) : node_open(file->node, flags);
    device_unlock();
    return result;
}

int files_status(const char *path, struct stat *status)
{
    char normal[FILE_PATH_SIZE];
    bool is_directory = false;
    const struct file *file = lock_and_find(path, normal, &is_directory);
    if (file) {
        *status = (struct stat){.st_mode = is_directory ? S_IFDIR | 0555 : S_IFREG | 0444, .st_nlink = 1};
        if (!is_directory && !file->text)
            node_describe(file->node, status);
    }
    device_unlock();
    return file ? 0 : -ENOENT;
}

DIR *files_open_directory(const char *path)
{
    DIR *stream = opendir("/proc/self");
    if (!stream)
        return NULL;

    struct listing *listing = allocate(sizeof(*listing));
    bool is_directory = false;
    const struct file *file = lock_and_find(path, listing->path, &is_directory);
    if (file && is_directory) {
        listing->stream = stream;
        listing->position = file;
        listing->next = listings;
        listings = listing;
        device_unlock();
        return stream;
    }
    device_unlock();
    free(listing);
    closedir(stream);
    errno = file ? ENOTDIR : ENOENT;
    return NULL;
}

/* The files of one directory are neighbours in the list, so comparing with the last name leaves out repeats. */
static struct dirent *next_entry(struct listing *listing)
{
    struct dirent *entry = &listing->entry;
    for (; listing->position; listing->position = listing->position->next) {
        const char *name = name_within(listing->position, listing->path);
        size_t length = name ? strcspn(name, "/") : 0;
        if (!name || (strlen(entry->d_name) == length && strncmp(entry->d_name, name, length) == 0))
            continue;
        snprintf(entry->d_name, sizeof(entry->d_name), "%.*s", (int)length, name);
        entry->d_type = name[length] ? DT_DIR : DT_REG;
        entry->d_ino++;
        return entry;
    }
    return NULL;
}

bool files_read_directory(DIR *stream, struct dirent **entry)
{
    if (!listings)
        return false;
    device_lock();
    struct listing *listing = listings;
    while (listing && listing->stream != stream)
        listing = listing->next;
    if (listing)
        *entry = next_entry(listing);
    device_unlock();
    return listing != NULL;
}

void files_close_directory(DIR *stream)
{
    if (!listings)
        return;
    device_lock();
    struct listing *previous = NULL;
    struct listing *listing = listings;
    for (; listing && listing->stream != stream; listing = listing->next)
        previous = listing;
    if (listing && previous)
        previous->next = listing->next;
    else if (listing)
        listings = listing->next;
    device_unlock();
    free(listing);
}
