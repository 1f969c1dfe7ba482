/*
 * A GPU's L2 at its worst (rules 9 and 10). For coarse-grained memory, a store stays in it until a system release, and
 * a line that was read stays until a system acquire. It has no lock: with the model on, the device has one thread, and
 * other threads come here only while the scheduler is paused.
 */
#pragma once

#include "vm.h"

bool cache_is_modelled(void);
/* Where a kernel's access, which lies within one page, finds its bytes. NULL is a memory fault. */
void *cache_resolve(struct gpu *gpu, uint64_t address, uint32_t size, enum isa_access_kind kind, unsigned flags);
void cache_write_back(struct gpu *gpu);
void cache_invalidate(struct gpu *gpu);
/* The mapping is going away. */
void cache_drop(struct gpu *gpu, const struct mapping *mapping);
/* Says so, once, if an engine is about to read bytes that some L2 has not written back. */
void cache_note_outside_read(const uint8_t *host, uint64_t size, uint64_t address, const char *engine);
