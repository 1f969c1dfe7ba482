/* The ioctls that allocate buffers and map them to GPUs, and the host's mappings of buffers. */
#pragma once

#include "kfd/call.h"
#include "memory/buffer.h"

/* Turns the caller's reference into the one that FREE_MEMORY_OF_GPU drops. */
uint64_t allocation_publish(struct buffer *buffer, uint64_t address);
/* mmap() of a device node. Takes the device's lock. */
void *allocation_map_for_host(void *address, size_t size, int protection, int flags, off_t offset);

int allocation_create(const struct ioctl_call *call);
int allocation_free(const struct ioctl_call *call);
int allocation_map(const struct ioctl_call *call);
int allocation_unmap(const struct ioctl_call *call);
int allocation_available(const struct ioctl_call *call);
