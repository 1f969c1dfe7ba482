/*
 * A page table for each GPU (rule 12). Changes need the device's lock and a paused scheduler; look-ups need the lock or
 * a running time slice, and what they return is good for as long.
 */
#pragma once

#include "memory/buffer.h"

struct mapping {
    uint64_t address;
    uint64_t size;
    uint8_t *host;
    uint32_t flags;        /* KFD_MEMORY_*: the kind and the rights. */
    struct buffer *buffer; /* Held by the mapping. NULL for SVM and for the device's own pages. */
};

/* False when it overlaps another. */
bool vm_map(struct gpu *gpu, const struct mapping *mapping);
/* Cuts mappings that lie partly inside. */
void vm_unmap(struct gpu *gpu, uint64_t address, uint64_t size);
void vm_unmap_buffer(struct gpu *gpu, struct buffer *buffer);

const struct mapping *vm_find(const struct gpu *gpu, uint64_t address);
/* NULL also when the mapping does not allow the access. The answer may last only until the next call. */
const struct mapping *vm_find_for(const struct gpu *gpu, uint64_t address, enum isa_access_kind kind);
/* NULL unless one mapping holds all the bytes and allows the access. */
void *vm_translate(const struct gpu *gpu, uint64_t address, uint64_t size, enum isa_access_kind kind);

/* As an engine outside the L2 does them. A bad address is a memory fault, and gives false. */
bool vm_copy(struct gpu *gpu, uint64_t destination, uint64_t source, uint64_t size, const char *engine);
bool vm_fill(struct gpu *gpu, uint64_t destination, uint32_t pattern, uint64_t size, const char *engine);
void *vm_translate_or_fault(struct gpu *gpu, uint64_t address, uint64_t size, enum isa_access_kind kind,
                            const char *engine);

/* Orders records that begin with an address and a size, for tsearch(): those that overlap are equal. */
int compare_ranges(const void *a, const void *b);
