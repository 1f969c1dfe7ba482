/*
 * The driver's memory objects. Each is either pages of the program (USERPTR) or an extent of an arena, which
 * the host, the device and other processes map separately. A buffer lives while a handle or a page table refers to it.
 * Everything here runs under the device's lock, unless it says otherwise.
 */
#pragma once

#include "base/device.h"
#include "base/kfd_abi.h"
#include "memory/arena.h"

struct buffer {
    uint64_t handle;
    uint64_t address; /* Where MAP_MEMORY_TO_GPU puts it; 0 for a buffer that only the render node maps. */
    uint64_t size;
    uint32_t flags; /* KFD_MEMORY_*. */
    struct gpu *gpu;
    uint8_t *host;        /* Where the device reads and writes the bytes. */
    struct extent extent; /* Without an arena for USERPTR. */
    unsigned references;
    bool has_kfd_handle;
    void (*before_release)(const void *buffer); /* Set while the host's accesses to it are trapped. */
};

/* An entry of a page table. */
struct mapping {
    uint64_t address;
    uint64_t size;
    uint8_t *host;
    uint32_t flags;        /* KFD_MEMORY_*: the kind and the rights. */
    struct buffer *buffer; /* Held by the mapping. NULL for SVM and for the device's own pages. */
};

/*
 * These give the caller one reference, or NULL. buffer_wrap() takes pages of the program's. `descriptor` is a dma-buf,
 * and stays the caller's.
 */
struct buffer *buffer_create(struct gpu *gpu, uint64_t size, uint32_t flags);
struct buffer *buffer_wrap(struct gpu *gpu, void *pages, uint64_t size, uint32_t flags);
struct buffer *buffer_import(int descriptor);

struct buffer *buffer_from_handle(uint64_t handle);
struct buffer *buffer_hold(struct buffer *buffer);
void buffer_release(struct buffer *buffer);

uint64_t buffer_mmap_offset(const struct buffer *buffer);
struct buffer *buffer_from_mmap_offset(uint64_t offset);
bool buffer_host_can_reach(const struct buffer *buffer);
/* Such as "vram-coarse" or "host-fine". */
const char *memory_kind_name(uint32_t flags);

void buffer_forget_all(void);
