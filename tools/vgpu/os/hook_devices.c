/* The libc calls that take an open device or dma-buf, or that change the address space. All others go on to libc. */
#include "kfd/allocation.h"
#include "kfd/ioctls.h"
#include "kfd/svm.h"
#include "memory/arena.h"
#include "os/hook.h"
#include "os/nodes.h"

#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *next_ioctl, *next_mmap, *next_munmap, *next_lseek;

/* dlsym() may allocate, and an allocator maps memory: until this has run, mappings go straight to the kernel. */
__attribute__((constructor)) static void find_mapping_functions(void)
{
    next_function("mmap", &next_mmap);
    next_function("munmap", &next_munmap);
}

static int hook_ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    bool for_gpu = _IOC_TYPE(request) == 'K' || _IOC_TYPE(request) == 'd';
    int node = for_gpu ? node_from_descriptor(descriptor) : NODE_NONE;
    if (node == NODE_OF_PARENT)
        return set_errno(-EBADF);
    if (!node_is_device(node))
        return NEXT(ioctl)(descriptor, request, argument);
    return set_errno(ioctl_run(node == NODE_KFD ? NULL : &vgpu.gpus[node % MAX_GPUS], request, argument));
}

static void *refuse_mapping(int error)
{
    errno = error;
    return MAP_FAILED;
}

static void *hook_mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    struct stat status;
    struct arena_label label;

    if (!(flags & MAP_ANONYMOUS) && descriptor_status(descriptor, &status)) {
        int node = node_from_status(&status);
        if (node == NODE_OF_PARENT)
            return refuse_mapping(EBADF);
        if (node_is_device(node))
            return allocation_map_for_host(address, size, protection, flags, offset);
        if (arena_is_file(&status) && arena_read_label(descriptor, &label)) {
            if ((uint64_t)offset > label.size || size > label.size - offset)
                return refuse_mapping(EINVAL);
            offset += (off_t)label.offset;
        }
    }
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

/* A dma-buf can be sought to its start and its end alone, which is how libdrm learns its size. */
static off_t hook_lseek(int descriptor, off_t offset, int origin)
{
    struct stat status;
    struct arena_label label;

    if (origin == SEEK_CUR || !descriptor_status(descriptor, &status) || !arena_is_file(&status) ||
        !arena_read_label(descriptor, &label))
        return NEXT(lseek)(descriptor, offset, origin);
    if (offset != 0)
        return set_errno(-EINVAL);
    return origin == SEEK_END ? (off_t)label.size : 0;
}

EXPORT_AS(ioctl, hook_ioctl);
EXPORT_AS(mmap, hook_mmap);
EXPORT_AS(mmap64, hook_mmap);
EXPORT_AS(munmap, hook_munmap);
EXPORT_AS(lseek, hook_lseek);
EXPORT_AS(lseek64, hook_lseek);
