/*
 * A page table for each GPU (rule 12). Changes need the device's lock and a paused scheduler; look-ups need the lock or
 * a running time slice, and what they return is good for as long.
 */
#pragma once

#include "memory/buffer.h"

/* False when the mapping overlaps an existing one. */
bool vm_map(struct gpu *gpu, const struct mapping *mapping);
/* Removes the range. A mapping that lies partly inside it keeps its other parts. */
void vm_unmap(struct gpu *gpu, uint64_t address, uint64_t size);
void vm_unmap_buffer(struct gpu *gpu, struct buffer *buffer);

const struct mapping *vm_find(const struct gpu *gpu, uint64_t address);
/* NULL also when the mapping does not allow the access. The answer may last only until the next call. */
const struct mapping *vm_find_for(const struct gpu *gpu, uint64_t address, enum isa_access_kind kind);
/* Shortens `*size` to what the mapping at `address` holds. */
uint8_t *vm_translate_part(const struct gpu *gpu, uint64_t address, uint64_t *size, enum isa_access_kind kind);
/* NULL unless one mapping holds all the bytes and allows the access. */
void *vm_translate(const struct gpu *gpu, uint64_t address, uint64_t size, enum isa_access_kind kind);

/* Orders records that begin with an address and a size, for tsearch(): those that overlap are equal. */
int compare_ranges(const void *a, const void *b);
