/* Buffers shared between processes, by the driver's IPC handles and as dma-bufs. */
#pragma once

#include "kfd/call.h"
#include "memory/buffer.h"

/* Reads the buffer's label, which it first writes if need be. False for NULL, and for the program's own pages. */
bool share_label(struct buffer *buffer, struct arena_label *label);
/* Returns a new descriptor, or a negative errno. */
int share_as_dmabuf(struct buffer *buffer, uint32_t flags);

int share_export_handle(const struct ioctl_call *call);
int share_import_handle(const struct ioctl_call *call);
int share_export_dmabuf(const struct ioctl_call *call);
int share_describe_dmabuf(const struct ioctl_call *call);
int share_import_dmabuf(const struct ioctl_call *call);
