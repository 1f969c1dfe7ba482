/* The libc calls that the virtual GPU takes over. Whatever is not about its devices or files goes on to libc. */
#include "buffer.h"
#include "device.h"
#include "files.h"
#include "ioctls.h"
#include "nodes.h"
#include "svm.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* On a 64-bit system, the names that end in 64 are the same functions. */
#define EXPORT_AS(symbol, function)                                                                                    \
    extern __typeof__(function) export_##symbol __asm__(#symbol)                                                       \
        __attribute__((alias(#function), visibility("default")))

/* Looked up at first use: other libraries' constructors may run before ours. */
#define NEXT(name) ((__typeof__(name) *)next_function(#name, &next_##name))

static void *next_open, *next_fopen, *next_opendir, *next_readdir, *next_closedir, *next_access, *next_ioctl;
static void *next_mmap, *next_munmap;

static void *next_function(const char *name, void **cache)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!function) {
        function = dlsym(RTLD_NEXT, name);
        __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    }
    return function;
}

/* dlsym() may allocate, and an allocator maps memory: until this has run, mappings go straight to the kernel. */
__attribute__((constructor)) static void find_mapping_functions(void)
{
    next_function("mmap", &next_mmap);
    next_function("munmap", &next_munmap);
}

static int set_errno(int result)
{
    if (result >= 0)
        return result;
    errno = -result;
    return -1;
}

static int hook_open(const char *path, int flags, ...)
{
    if (files_cover(path))
        return set_errno(files_open(path, flags));

    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return NEXT(open)(path, flags, mode);
}

static int hook_fortified_open(const char *path, int flags)
{
    return hook_open(path, flags, 0);
}

static FILE *hook_fopen(const char *path, const char *mode)
{
    if (!files_cover(path))
        return NEXT(fopen)(path, mode);

    int descriptor = set_errno(files_open(path, O_CLOEXEC | (*mode == 'r' ? O_RDONLY : O_WRONLY)));
    if (descriptor < 0)
        return NULL;
    FILE *stream = fdopen(descriptor, mode);
    if (!stream)
        close(descriptor);
    return stream;
}

static DIR *hook_opendir(const char *path)
{
    return files_cover(path) ? files_open_directory(path) : NEXT(opendir)(path);
}

static struct dirent *hook_readdir(DIR *directory)
{
    struct dirent *entry = NULL;
    return files_read_directory(directory, &entry) ? entry : NEXT(readdir)(directory);
}

static int hook_closedir(DIR *directory)
{
    files_close_directory(directory);
    return NEXT(closedir)(directory);
}

static int hook_stat(const char *path, struct stat *status)
{
    return files_cover(path) ? set_errno(files_status(path, status)) : fstatat(AT_FDCWD, path, status, 0);
}

static int hook_versioned_stat(int version, const char *path, struct stat *status)
{
    (void)version;
    return hook_stat(path, status);
}

/* libdrm tells GPUs apart by the device numbers of their descriptors. */
static int hook_fstat(int descriptor, struct stat *status)
{
    if (descriptor < 0)
        return set_errno(-EBADF);
    if (fstatat(descriptor, "", status, AT_EMPTY_PATH) != 0)
        return -1;
    int node = node_from_status(status);
    if (node >= 0)
        node_describe(node, status);
    return 0;
}

static int hook_versioned_fstat(int version, int descriptor, struct stat *status)
{
    (void)version;
    return hook_fstat(descriptor, status);
}

static int hook_access(const char *path, int mode)
{
    struct stat status;
    return files_cover(path) ? set_errno(files_status(path, &status)) : NEXT(access)(path, mode);
}

static int hook_ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    bool for_gpu = _IOC_TYPE(request) == 'K' || _IOC_TYPE(request) == 'd';
    int node = for_gpu ? node_from_descriptor(descriptor) : NODE_NONE;
    if (node == NODE_NONE)
        return NEXT(ioctl)(descriptor, request, argument);
    return set_errno(node == NODE_OF_PARENT ? -EBADF : ioctl_run(node, request, argument));
}

static void *hook_mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    int node = flags & MAP_ANONYMOUS ? NODE_NONE : node_from_descriptor(descriptor);
    if (node == NODE_OF_PARENT) {
        errno = EBADF;
        return MAP_FAILED;
    }
    if (node != NODE_NONE)
        return buffer_map_for_host(address, size, protection, flags, offset);
    if (flags & MAP_FIXED)
        svm_host_unmapped((uintptr_t)address, size);
    if (!next_mmap)
        return pointer_from(syscall(SYS_mmap, address, size, protection, flags, descriptor, offset));
    return NEXT(mmap)(address, size, protection, flags, descriptor, offset);
}

static int hook_munmap(void *address, size_t size)
{
    svm_host_unmapped((uintptr_t)address, size);
    return next_munmap ? NEXT(munmap)(address, size) : (int)syscall(SYS_munmap, address, size);
}

EXPORT_AS(open, hook_open);
EXPORT_AS(open64, hook_open);
EXPORT_AS(__open_2, hook_fortified_open);
EXPORT_AS(__open64_2, hook_fortified_open);
EXPORT_AS(fopen, hook_fopen);
EXPORT_AS(fopen64, hook_fopen);
EXPORT_AS(opendir, hook_opendir);
EXPORT_AS(readdir, hook_readdir);
EXPORT_AS(readdir64, hook_readdir);
EXPORT_AS(closedir, hook_closedir);
EXPORT_AS(stat, hook_stat);
EXPORT_AS(stat64, hook_stat);
EXPORT_AS(__xstat, hook_versioned_stat);
EXPORT_AS(__xstat64, hook_versioned_stat);
EXPORT_AS(fstat, hook_fstat);
EXPORT_AS(fstat64, hook_fstat);
EXPORT_AS(__fxstat, hook_versioned_fstat);
EXPORT_AS(__fxstat64, hook_versioned_fstat);
EXPORT_AS(access, hook_access);
EXPORT_AS(ioctl, hook_ioctl);
EXPORT_AS(mmap, hook_mmap);
EXPORT_AS(mmap64, hook_mmap);
EXPORT_AS(munmap, hook_munmap);
