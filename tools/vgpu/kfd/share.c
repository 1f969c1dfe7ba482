#include "kfd/share.h"

#include "kfd/allocation.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(struct arena_handle) == sizeof(((struct kfd_ipc_export *)0)->share), "an IPC handle");

bool share_label(struct buffer *buffer, struct arena_label *label)
{
    if (!buffer || !buffer->extent.arena)
        return false;
    if (arena_label_of(&buffer->extent, label))
        return true;
    *label = (struct arena_label){buffer->extent.offset, buffer->size, buffer->gpu->id, buffer->flags, .ipc_flags = 0};
    return arena_write_label(&buffer->extent, label);
}

int share_export_handle(const struct ioctl_call *call)
{
    struct kfd_ipc_export *request = call->arguments;
    struct buffer *buffer = buffer_from_handle(request->handle);
    struct arena_label label;

    if (!share_label(buffer, &label))
        return -EINVAL;
    label.ipc_flags = request->flags;
    struct arena_handle handle = arena_handle_of(&buffer->extent);
    memcpy(request->share, &handle, sizeof(handle));
    return arena_write_label(&buffer->extent, &label) ? 0 : -ENOMEM;
}

int share_import_handle(const struct ioctl_call *call)
{
    struct kfd_ipc_import *request = call->arguments;
    struct arena_handle handle;
    struct arena_label label;

    memcpy(&handle, request->share, sizeof(handle));
    int dmabuf = arena_open_handle(&handle);
    if (dmabuf < 0)
        return dmabuf;
    struct buffer *buffer = arena_read_label(dmabuf, &label) ? buffer_import(dmabuf) : NULL;
    close(dmabuf);
    if (!buffer)
        return -EINVAL;

    request->handle = allocation_publish(buffer, request->address);
    request->mmap_offset = buffer_mmap_offset(buffer);
    request->gpu_id = buffer->gpu->id;
    request->flags = label.ipc_flags;
    return 0;
}

int share_as_dmabuf(struct buffer *buffer, uint32_t flags)
{
    struct arena_label label;
    return share_label(buffer, &label) ? arena_export(&buffer->extent, (int)(flags & O_CLOEXEC)) : -EINVAL;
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
    struct arena_label label;

    if (!arena_read_label(request->descriptor, &label) || !gpu_from_id(label.gpu_id))
        return -EINVAL;
    request->size = label.size;
    request->metadata_size = 0;
    request->gpu_id = label.gpu_id;
    request->flags = label.flags & (KFD_MEMORY_KINDS | KFD_MEMORY_PUBLIC);
    return 0;
}

int share_import_dmabuf(const struct ioctl_call *call)
{
    struct kfd_import_dmabuf *request = call->arguments;
    struct buffer *buffer = gpu_from_id(request->gpu_id) ? buffer_import(request->descriptor) : NULL;

    if (!buffer)
        return -EINVAL;
    request->handle = allocation_publish(buffer, request->address);
    return 0;
}
