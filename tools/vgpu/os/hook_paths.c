/* The libc calls that take a path. Whatever is not in the driver's tree of files goes on to libc. */
#include "os/files.h"
#include "os/hook.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

static void *next_openat, *next_fopen, *next_fstatat, *next_statx, *next_access, *next_faccessat, *next_readlinkat;
static void *next_realpath, *next_canonicalize_file_name;
static void *next_getxattr, *next_lgetxattr, *next_listxattr, *next_llistxattr;

static int open_at(int directory, const char *path, int flags, mode_t mode)
{
    struct place place;
    if (files_find(directory, path, !(flags & O_NOFOLLOW), &place))
        return set_errno(files_open(&place, flags));
    return NEXT(openat)(place.directory, place.path, flags, mode);
}

static bool takes_mode(int flags)
{
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

static int hook_openat(int directory, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = takes_mode(flags) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return open_at(directory, path, flags, mode);
}

static int hook_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = takes_mode(flags) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return open_at(AT_FDCWD, path, flags, mode);
}

static int hook_fortified_openat(int directory, const char *path, int flags)
{
    return open_at(directory, path, flags, 0);
}

static int hook_fortified_open(const char *path, int flags)
{
    return open_at(AT_FDCWD, path, flags, 0);
}

static FILE *hook_fopen(const char *path, const char *mode)
{
    struct place place;
    if (!files_find(AT_FDCWD, path, true, &place))
        return NEXT(fopen)(place.path, mode);

    int descriptor =
        set_errno(files_open(&place, O_CLOEXEC | (*mode == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR)));
    if (descriptor < 0)
        return NULL;
    FILE *stream = fdopen(descriptor, mode);
    if (!stream)
        close(descriptor);
    return stream;
}

static int hook_fstatat(int directory, const char *path, struct stat *status, int flags)
{
    struct place place;
    if (files_find(directory, path, !(flags & AT_SYMLINK_NOFOLLOW), &place))
        return set_errno(files_status(&place, status));
    if (NEXT(fstatat)(place.directory, place.path, status, flags) != 0)
        return -1;
    if (!path || !*path)
        files_disguise(directory, status);
    return 0;
}

static int hook_stat(const char *path, struct stat *status)
{
    return hook_fstatat(AT_FDCWD, path, status, 0);
}

static int hook_lstat(const char *path, struct stat *status)
{
    return hook_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

static int hook_fstat(int descriptor, struct stat *status)
{
    return descriptor < 0 ? set_errno(-EBADF) : hook_fstatat(descriptor, "", status, AT_EMPTY_PATH);
}

/* Programs that were built before glibc 2.33 call these four. */
static int hook_versioned_fstatat(int version, int directory, const char *path, struct stat *status, int flags)
{
    (void)version;
    return hook_fstatat(directory, path, status, flags);
}

static int hook_versioned_stat(int version, const char *path, struct stat *status)
{
    (void)version;
    return hook_stat(path, status);
}

static int hook_versioned_lstat(int version, const char *path, struct stat *status)
{
    (void)version;
    return hook_lstat(path, status);
}

static int hook_versioned_fstat(int version, int descriptor, struct stat *status)
{
    (void)version;
    return hook_fstat(descriptor, status);
}

static void extend_status(const struct stat *status, struct statx *extended)
{
    *extended = (struct statx){
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = status->st_blksize,
        .stx_nlink = status->st_nlink,
        .stx_mode = status->st_mode,
        .stx_ino = status->st_ino,
        .stx_size = status->st_size,
        .stx_rdev_major = major(status->st_rdev),
        .stx_rdev_minor = minor(status->st_rdev),
        .stx_dev_major = major(status->st_dev),
        .stx_dev_minor = minor(status->st_dev),
    };
}

static int hook_statx(int directory, const char *path, int flags, unsigned mask, struct statx *extended)
{
    struct place place;
    struct stat status;

    if (files_find(directory, path, !(flags & AT_SYMLINK_NOFOLLOW), &place)) {
        if (set_errno(files_status(&place, &status)) != 0)
            return -1;
        extend_status(&status, extended);
        return 0;
    }
    if (NEXT(statx)(place.directory, place.path, flags, mask, extended) != 0)
        return -1;
    if ((!path || !*path) && NEXT(fstatat)(directory, "", &status, AT_EMPTY_PATH) == 0 &&
        files_disguise(directory, &status))
        extend_status(&status, extended);
    return 0;
}

static int hook_faccessat(int directory, const char *path, int mode, int flags)
{
    struct place place;
    if (files_find(directory, path, !(flags & AT_SYMLINK_NOFOLLOW), &place))
        return set_errno(files_access(&place, mode));
    return NEXT(faccessat)(place.directory, place.path, mode, flags);
}

static int hook_access(const char *path, int mode)
{
    struct place place;
    if (files_find(AT_FDCWD, path, true, &place))
        return set_errno(files_access(&place, mode));
    return NEXT(access)(place.path, mode);
}

static int hook_euidaccess(const char *path, int mode)
{
    return hook_faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}

static ssize_t hook_readlinkat(int directory, const char *path, char *text, size_t size)
{
    struct place place;
    if (!files_find(directory, path, false, &place))
        return NEXT(readlinkat)(place.directory, place.path, text, size);
    if (!place.entry || place.entry->kind != ENTRY_LINK)
        return set_errno(place.entry ? -EINVAL : -place.error);

    tree_link_text(place.entry, place.buffer);
    size_t length = minimum(strlen(place.buffer), size);
    memcpy(text, place.buffer, length);
    return (ssize_t)length;
}

static ssize_t hook_readlink(const char *path, char *text, size_t size)
{
    return hook_readlinkat(AT_FDCWD, path, text, size);
}

static ssize_t hook_fortified_readlink(const char *path, char *text, size_t size, size_t room)
{
    return hook_readlink(path, text, minimum(size, room));
}

static char *hook_realpath(const char *path, char *result)
{
    struct place place;

    /* dlsym() may give the oldest version of realpath(), which cannot allocate its result. */
    if (!files_find(AT_FDCWD, path, true, &place))
        return result ? NEXT(realpath)(place.path, result) : NEXT(canonicalize_file_name)(place.path);
    if (!place.entry) {
        errno = place.error;
        return NULL;
    }
    tree_path(place.entry, place.buffer);
    return result ? memcpy(result, place.buffer, strlen(place.buffer) + 1) : strdup(place.buffer);
}

static char *hook_fortified_realpath(const char *path, char *result, size_t room)
{
    if (room >= PATH_MAX)
        return hook_realpath(path, result);
    errno = ENAMETOOLONG;
    return NULL;
}

static char *hook_canonicalize_file_name(const char *path)
{
    return hook_realpath(path, NULL);
}

/* ls asks for the extended attributes of each file that it lists. Those of the tree have none. */
static ssize_t no_attributes(const struct place *place)
{
    return set_errno(place->entry ? -ENOTSUP : -place->error);
}

static ssize_t hook_getxattr(const char *path, const char *name, void *value, size_t size)
{
    struct place place;
    return files_find(AT_FDCWD, path, true, &place) ? no_attributes(&place)
                                                    : NEXT(getxattr)(place.path, name, value, size);
}

static ssize_t hook_lgetxattr(const char *path, const char *name, void *value, size_t size)
{
    struct place place;
    return files_find(AT_FDCWD, path, false, &place) ? no_attributes(&place)
                                                     : NEXT(lgetxattr)(place.path, name, value, size);
}

static ssize_t hook_listxattr(const char *path, char *names, size_t size)
{
    struct place place;
    return files_find(AT_FDCWD, path, true, &place) ? no_attributes(&place) : NEXT(listxattr)(place.path, names, size);
}

static ssize_t hook_llistxattr(const char *path, char *names, size_t size)
{
    struct place place;
    return files_find(AT_FDCWD, path, false, &place) ? no_attributes(&place)
                                                     : NEXT(llistxattr)(place.path, names, size);
}

EXPORT_AS(open, hook_open);
EXPORT_AS(open64, hook_open);
EXPORT_AS(openat, hook_openat);
EXPORT_AS(openat64, hook_openat);
EXPORT_AS(__open_2, hook_fortified_open);
EXPORT_AS(__open64_2, hook_fortified_open);
EXPORT_AS(__openat_2, hook_fortified_openat);
EXPORT_AS(__openat64_2, hook_fortified_openat);
EXPORT_AS(fopen, hook_fopen);
EXPORT_AS(fopen64, hook_fopen);
EXPORT_AS(stat, hook_stat);
EXPORT_AS(stat64, hook_stat);
EXPORT_AS(lstat, hook_lstat);
EXPORT_AS(lstat64, hook_lstat);
EXPORT_AS(fstat, hook_fstat);
EXPORT_AS(fstat64, hook_fstat);
EXPORT_AS(fstatat, hook_fstatat);
EXPORT_AS(fstatat64, hook_fstatat);
EXPORT_AS(__xstat, hook_versioned_stat);
EXPORT_AS(__xstat64, hook_versioned_stat);
EXPORT_AS(__lxstat, hook_versioned_lstat);
EXPORT_AS(__lxstat64, hook_versioned_lstat);
EXPORT_AS(__fxstat, hook_versioned_fstat);
EXPORT_AS(__fxstat64, hook_versioned_fstat);
EXPORT_AS(__fxstatat, hook_versioned_fstatat);
EXPORT_AS(__fxstatat64, hook_versioned_fstatat);
EXPORT_AS(statx, hook_statx);
EXPORT_AS(access, hook_access);
EXPORT_AS(faccessat, hook_faccessat);
EXPORT_AS(euidaccess, hook_euidaccess);
EXPORT_AS(eaccess, hook_euidaccess);
EXPORT_AS(readlink, hook_readlink);
EXPORT_AS(readlinkat, hook_readlinkat);
EXPORT_AS(__readlink_chk, hook_fortified_readlink);
EXPORT_AS(realpath, hook_realpath);
EXPORT_AS(__realpath_chk, hook_fortified_realpath);
EXPORT_AS(canonicalize_file_name, hook_canonicalize_file_name);
EXPORT_AS(getxattr, hook_getxattr);
EXPORT_AS(lgetxattr, hook_lgetxattr);
EXPORT_AS(listxattr, hook_listxattr);
EXPORT_AS(llistxattr, hook_llistxattr);
