/*
 * VGPU_TRAP_STORES: watches the host store by store, since polling rarely meets the moment between two of them. Rings,
 * the host's view of VRAM, the doorbells and the HDP registers are protected, and each access is single-stepped under
 * the device's lock. It takes SIGSEGV and SIGTRAP, and is slow. These functions need the lock, and do nothing without
 * the setting.
 */
#pragma once

#include "base/records.h"
#include "memory/buffer.h"

typedef bool ring_reader(struct queue *queue);

/* Rule 2: the command processor looks at the ring after every store. */
void trap_ring(struct queue *queue, ring_reader *read_ring);
/* Opens the ring for the device's own stores to it, or protects it again. */
void trap_allow_stores(const struct queue *queue, bool allowed);
/* Rule 14: a write to VRAM is posted until the host reads VRAM or flushes the HDP. */
void trap_host_mapping(struct buffer *buffer, void *address, size_t size);
/* `owner` is a queue or a buffer. */
void trap_drop(const void *owner);
void trap_forget_all(void);
