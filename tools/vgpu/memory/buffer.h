/*
 * The driver's memory objects. Each is either pages of the program (USERPTR) or an extent of an arena, which
 * the host, the device and other processes map separately. A buffer lives while a handle or a page table refers to it.
 * Everything here runs under the device's lock, unless it says otherwise.
 */
#pragma once

#include "base/kfd_abi.h"
#include "kfd/ioctls.h"
#include "memory/arena.h"

struct buffer {
    uint64_t handle;
    uint64_t address; /* Where MAP_MEMORY_TO_GPU puts it; 0 for a buffer that only the render node maps. */
    uint64_t size;
    uint32_t flags; /* KFD_MEMORY_*. */
    struct gpu *gpu;
    uint8_t *host;        /* The device's way to the bytes. */
    struct extent extent; /* Without an arena for USERPTR. */
    unsigned references;
    bool has_kfd_handle;
};

/* These give the caller one reference, or NULL. `descriptor` is a dma-buf, and stays the caller's. */
struct buffer *buffer_create(struct gpu *gpu, uint64_t size, uint32_t flags);
struct buffer *buffer_import(int descriptor);

/* Turns the caller's reference into the one that FREE_MEMORY_OF_GPU drops. */
uint64_t buffer_publish(struct buffer *buffer, uint64_t address);
struct buffer *buffer_from_handle(uint64_t handle);
struct buffer *buffer_hold(struct buffer *buffer);
void buffer_release(struct buffer *buffer);

uint64_t buffer_mmap_offset(const struct buffer *buffer);
bool buffer_host_can_reach(const struct buffer *buffer);
/* Such as "vram-coarse" or "host-fine". */
const char *memory_kind_name(uint32_t flags);

/* mmap() of a device node. Takes the device's lock. */
void *buffer_map_for_host(void *address, size_t size, int protection, int flags, off_t offset);

int buffer_allocate(const struct ioctl_call *call);
int buffer_free(const struct ioctl_call *call);
int buffer_map(const struct ioctl_call *call);
int buffer_unmap(const struct ioctl_call *call);
int buffer_available(const struct ioctl_call *call);
void buffer_forget_all(void);
