/* Buffers shared between processes, by the driver's IPC handles and as dma-bufs. A dma-buf is the buffer's file. */
#pragma once

#include "buffer.h"

/* Returns a new descriptor, or a negative errno. */
int share_as_dmabuf(const struct buffer *buffer, uint32_t flags);

int share_export_handle(const struct ioctl_call *call);
int share_import_handle(const struct ioctl_call *call);
int share_export_dmabuf(const struct ioctl_call *call);
int share_describe_dmabuf(const struct ioctl_call *call);
int share_import_dmabuf(const struct ioctl_call *call);
