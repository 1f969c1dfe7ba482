#include "share.h"

#include "nodes.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* An IPC handle says where the exporter keeps the buffer's file. The inode shows when that has since been closed. */
enum handle_word {
    HANDLE_PROCESS,
    HANDLE_DESCRIPTOR,
    HANDLE_INODE,
    HANDLE_FLAGS,
};

int share_export_handle(const struct ioctl_call *call)
{
    struct kfd_ipc_export *request = call->arguments;
    const struct buffer *buffer = buffer_from_handle(request->handle);

    if (!buffer || buffer->descriptor < 0)
        return -EINVAL;
    request->share[HANDLE_PROCESS] = getpid();
    request->share[HANDLE_DESCRIPTOR] = buffer->descriptor;
    request->share[HANDLE_INODE] = buffer->inode;
    request->share[HANDLE_FLAGS] = request->flags;
    return 0;
}

static struct buffer *import_from_process(const uint32_t *share)
{
    /* Only a path at first: a damaged handle may name a file that opening would disturb. */
    int path = reopen_descriptor((pid_t)share[HANDLE_PROCESS], (int)share[HANDLE_DESCRIPTOR], O_PATH | O_CLOEXEC);
    if (path < 0)
        return NULL;

    struct buffer description;
    bool matches = buffer_describe_file(path, &description) && (uint32_t)description.inode == share[HANDLE_INODE];
    int descriptor = matches ? reopen_descriptor(getpid(), path, O_RDWR | O_CLOEXEC) : -1;
    close(path);
    if (descriptor < 0)
        return NULL;
    struct buffer *buffer = buffer_import(descriptor);
    close(descriptor);
    return buffer;
}

int share_import_handle(const struct ioctl_call *call)
{
    struct kfd_ipc_import *request = call->arguments;
    struct buffer *buffer = import_from_process(request->share);

    if (!buffer)
        return -EINVAL;
    request->handle = buffer_publish(buffer, request->address);
    request->mmap_offset = buffer_mmap_offset(buffer);
    request->gpu_id = buffer->gpu->id;
    request->flags = request->share[HANDLE_FLAGS];
    return 0;
}

int share_as_dmabuf(const struct buffer *buffer, uint32_t flags)
{
    if (!buffer || buffer->descriptor < 0)
        return -EINVAL;
    return reopen_descriptor(getpid(), buffer->descriptor, O_RDWR | (int)(flags & O_CLOEXEC));
}

int share_export_dmabuf(const struct ioctl_call *call)
{
    struct kfd_export_dmabuf *request = call->arguments;
    request->descriptor = share_as_dmabuf(buffer_from_handle(request->handle), request->flags);
    return request->descriptor < 0 ? request->descriptor : 0;
}

int share_describe_dmabuf(const struct ioctl_call *call)
{
    struct kfd_dmabuf_info *request = call->arguments;
    struct buffer description;

    if (!buffer_describe_file(request->descriptor, &description))
        return -EINVAL;
    request->size = description.size;
    request->metadata_size = 0;
    request->gpu_id = description.gpu->id;
    request->flags = description.flags & (KFD_MEMORY_KINDS | KFD_MEMORY_PUBLIC);
    return 0;
}

int share_import_dmabuf(const struct ioctl_call *call)
{
    struct kfd_import_dmabuf *request = call->arguments;
    struct buffer *buffer = gpu_from_id(request->gpu_id) ? buffer_import(request->descriptor) : NULL;

    if (!buffer)
        return -EINVAL;
    request->handle = buffer_publish(buffer, request->address);
    return 0;
}
