/*
 * A GPU's L2 at its worst (rules 9 and 10). For coarse-grained memory, a store stays in it until a system release, and
 * a line that was read stays until a system acquire. Where a GPU has several dies, each has another cache in front,
 * which does the same until a release or an acquire of agent scope. An access that has a scope of its own passes the
 * caches within that scope.
 *
 * There is no lock: with the model on, the device has one thread, and other threads come here only while the scheduler
 * is paused.
 */
#pragma once

#include "base/aql_abi.h"
#include "base/rules.h"
#include "memory/buffer.h"

#define ALL_DIES UINT32_MAX
#define LINE_BYTES 128U

/* Why a load has got older bytes than the latest. */
struct old_bytes {
    enum rule rule; /* 0 if it has not. */
    char cause[96];
};

bool cache_is_modelled(void);
/* Where a kernel's access, which lies within one page of `mapping`, finds its bytes. Fills `why` if they are old. */
void *cache_resolve(struct gpu *gpu, uint32_t die, const struct mapping *mapping, uint64_t address, uint32_t size,
                    enum isa_access_kind kind, unsigned flags, struct old_bytes *why);
/* Whether nothing outside the GPU need see its kernels' stores to the mapping before a system release. */
bool cache_is_coarse(const struct mapping *mapping);
/* The latest value of the bytes at `host`, which lie within one line, as that die has it. It changes no cache. */
void cache_peek(struct gpu *gpu, uint32_t die, const uint8_t *host, size_t size, uint8_t *bytes);
/* A wave's fence acts on its own die, and a packet's on ALL_DIES. */
void cache_release(struct gpu *gpu, uint32_t die, enum aql_scope scope);
void cache_acquire(struct gpu *gpu, uint32_t die, enum aql_scope scope);
/* Writes back and forgets the lines of a mapping that is being removed. */
void cache_drop(struct gpu *gpu, const struct mapping *mapping);
/* Says so, once, if an engine is about to read bytes that some L2 has not written back. */
void cache_note_outside_read(const uint8_t *host, uint64_t size, uint64_t address, const char *engine);
