/* Addresses and physical memory apart, which ROCr has from 6.0; and memory that another driver's user exported. */
#pragma once

#include "hsa_backend/memory.h"

#define HB_VIRTUAL_GRANULE (4 * KIB)

enum hb_access {
    HB_ACCESS_UNSET = -1,
    HB_ACCESS_NONE = 0,
    HB_ACCESS_READ = 1,
    HB_ACCESS_READ_WRITE = 3,
};

static inline enum hb_access hb_access_of(hb_agent_set agent, hb_agent_set users, hb_agent_set writers)
{
    return writers & agent ? HB_ACCESS_READ_WRITE : users & agent ? HB_ACCESS_READ : HB_ACCESS_NONE;
}

/* The rest of hb_virtual_* is called only where this holds. */
bool hb_virtual_memory_works(void);

enum hb_status hb_virtual_reserve(size_t size, size_t alignment, void *hint, void **address);
enum hb_status hb_virtual_unreserve(void *address, size_t size);

/* Running out is not logged. */
enum hb_status hb_virtual_create(struct hb_agent *agent, enum hb_memory_kind kind, size_t size, uint64_t *memory);
void hb_virtual_release(uint64_t memory);
enum hb_status hb_virtual_export(uint64_t memory, int *descriptor);
enum hb_status hb_virtual_import(int descriptor, uint64_t *memory);

/* All but the first take one whole mapping. */
enum hb_status hb_virtual_map(void *address, size_t size, uint64_t memory);
enum hb_status hb_virtual_unmap(void *address, size_t size);
/* ROCr 6.3.3 gives the addresses back to the system when it unmaps what the host could reach. This retakes them. */
void hb_virtual_reserve_again(void *address, size_t size);
/*
 * Sets the access of each GPU in `agents`, which must include all that have any: `users` may read, and `writers` write
 * too. `host` is the access of the CPU, or HB_ACCESS_UNSET if it never had any.
 */
enum hb_status hb_virtual_set_access(void *address, size_t size, hb_agent_set agents, hb_agent_set users,
                                     hb_agent_set writers, enum hb_access host);

/* Maps a dma-buf, and leaves the descriptor open. Every ROCr can. */
enum hb_status hb_external_map(const struct hb_agent *agent, int descriptor, void **address, size_t *size);
void hb_external_unmap(void *address);
