/*
 * The libc calls that list a directory. A directory of the driver's tree gets a real DIR, so that libc can close it.
 * For a shared directory that is the host's directory of the same name. Otherwise it is "/", and is never read.
 */
#include "os/files.h"
#include "os/hook.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int entry_filter(const struct dirent *entry);
typedef int entry_order(const struct dirent **first, const struct dirent **second);

/* The device's lock guards the list. A listing is used by one thread at a time, as a stream is. */
struct listing {
    struct listing *next;
    DIR *stream;
    int descriptor;
    const struct entry *directory;
    bool reads_host;
    unsigned dots_given;
    const struct entry *position;
    struct dirent entry;
};

static struct listing *_Atomic listings;
static void *next_opendir, *next_fdopendir, *next_readdir, *next_rewinddir, *next_closedir, *next_dirfd;
static void *next_scandir, *next_glob;

static struct listing *find_listing(const DIR *stream, bool takes_out)
{
    if (!listings)
        return NULL;
    device_lock();
    struct listing *previous = NULL;
    struct listing *listing = listings;
    for (; listing && listing->stream != stream; listing = listing->next)
        previous = listing;
    if (listing && takes_out && previous)
        previous->next = listing->next;
    else if (listing && takes_out)
        listings = listing->next;
    device_unlock();
    return listing;
}

static DIR *hook_fdopendir(int descriptor)
{
    const struct entry *directory = files_directory_of(descriptor);
    if (!directory)
        return NEXT(fdopendir)(descriptor);

    char path[TREE_PATH_SIZE];
    tree_path(directory, path);
    DIR *host = directory->kind == ENTRY_SHARED_DIRECTORY ? NEXT(opendir)(path) : NULL;
    DIR *stream = host ? host : NEXT(opendir)("/");
    if (!stream)
        return NULL;

    struct listing *listing = allocate(sizeof(*listing));
    *listing = (struct listing){.stream = stream,
                                .descriptor = descriptor,
                                .directory = directory,
                                .reads_host = host != NULL,
                                .position = directory->first_child};
    device_lock();
    listing->next = listings;
    listings = listing;
    device_unlock();
    return stream;
}

static DIR *hook_opendir(const char *path)
{
    struct place place;
    if (!files_find(AT_FDCWD, path, true, &place))
        return NEXT(opendir)(place.path);

    int descriptor = set_errno(files_open(&place, O_DIRECTORY | O_CLOEXEC));
    DIR *stream = descriptor < 0 ? NULL : hook_fdopendir(descriptor);
    if (descriptor >= 0 && !stream)
        close(descriptor);
    return stream;
}

static struct dirent *give_entry(struct listing *listing, const char *name, const struct entry *entry)
{
    listing->entry = (struct dirent){
        .d_ino = entry->number, .d_reclen = sizeof(listing->entry), .d_type = IFTODT(files_type(entry))};
    snprintf(listing->entry.d_name, sizeof(listing->entry.d_name), "%s", name);
    return &listing->entry;
}

static struct dirent *hook_readdir(DIR *stream)
{
    struct listing *listing = find_listing(stream, false);
    if (!listing)
        return NEXT(readdir)(stream);

    for (struct dirent *entry = NULL; listing->reads_host && (entry = NEXT(readdir)(stream));) {
        if (!tree_child(listing->directory, entry->d_name, strlen(entry->d_name)))
            return entry;
    }
    if (!listing->reads_host && listing->dots_given < 2)
        return give_entry(listing, listing->dots_given++ ? ".." : ".", listing->directory);
    const struct entry *entry = listing->position;
    if (!entry)
        return NULL;
    listing->position = entry->next;
    return give_entry(listing, entry->name, entry);
}

static void hook_rewinddir(DIR *stream)
{
    struct listing *listing = find_listing(stream, false);
    if (listing) {
        listing->dots_given = 0;
        listing->position = listing->directory->first_child;
    }
    NEXT(rewinddir)(stream);
}

static int hook_dirfd(DIR *stream)
{
    const struct listing *listing = find_listing(stream, false);
    return listing ? listing->descriptor : NEXT(dirfd)(stream);
}

static int hook_closedir(DIR *stream)
{
    struct listing *listing = find_listing(stream, true);
    if (listing)
        close(listing->descriptor);
    free(listing);
    return NEXT(closedir)(stream);
}

static int compare_entries(const void *first, const void *second, void *order)
{
    return (*(entry_order **)order)((const struct dirent **)first, (const struct dirent **)second);
}

/* libc's scandir() and glob() open directories by inner calls, which no preload sees. */
static int hook_scandir(const char *path, struct dirent ***result, entry_filter *filter, entry_order *order)
{
    struct place place;
    if (!files_find(AT_FDCWD, path, true, &place))
        return NEXT(scandir)(place.path, result, filter, order);
    DIR *stream = hook_opendir(path);
    if (!stream)
        return -1;

    struct dirent **list = NULL;
    size_t count = 0;
    for (const struct dirent *entry = hook_readdir(stream); entry; entry = hook_readdir(stream)) {
        if (filter && !filter(entry))
            continue;
        list = (struct dirent **)require_memory(reallocarray((void *)list, count + 1, sizeof(*list)));
        list[count++] = memcpy(allocate(sizeof(*entry)), entry, minimum(entry->d_reclen, sizeof(*entry)));
    }
    hook_closedir(stream);
    if (order && count)
        qsort_r((void *)list, count, sizeof(*list), compare_entries, (void *)&order);
    *result = list;
    return (int)count;
}

static void *open_for_glob(const char *path)
{
    return hook_opendir(path);
}

static struct dirent *read_for_glob(void *stream)
{
    return hook_readdir(stream);
}

static void close_for_glob(void *stream)
{
    hook_closedir(stream);
}

static int hook_glob(const char *pattern, int flags, int (*on_error)(const char *path, int error), glob_t *result)
{
    if (!pattern || !result || (flags & GLOB_ALTDIRFUNC) ||
        (strncmp(pattern, "/sys/", strlen("/sys/")) != 0 && strncmp(pattern, "/dev/", strlen("/dev/")) != 0))
        return NEXT(glob)(pattern, flags, on_error, result);

    result->gl_opendir = open_for_glob;
    result->gl_readdir = read_for_glob;
    result->gl_closedir = close_for_glob;
    result->gl_stat = stat;
    result->gl_lstat = lstat;
    return NEXT(glob)(pattern, flags | GLOB_ALTDIRFUNC, on_error, result);
}

EXPORT_AS(opendir, hook_opendir);
EXPORT_AS(fdopendir, hook_fdopendir);
EXPORT_AS(readdir, hook_readdir);
EXPORT_AS(readdir64, hook_readdir);
EXPORT_AS(rewinddir, hook_rewinddir);
EXPORT_AS(dirfd, hook_dirfd);
EXPORT_AS(closedir, hook_closedir);
EXPORT_AS(scandir, hook_scandir);
EXPORT_AS(scandir64, hook_scandir);
EXPORT_AS(glob, hook_glob);
EXPORT_AS(glob64, hook_glob);
