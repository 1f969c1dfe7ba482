/*
 * Sparse ranges: addresses of a GPU that have device memory behind them only where, and while, it is attached. Unlike
 * virtual_memory.h this works on every ROCr. Sizes and addresses are multiples of HB_SPARSE_GRANULE.
 */
#pragma once

#include "hsa_backend/memory.h"

#define HB_SPARSE_GRANULE (64 * KIB)

/* `users` are the GPUs that map the memory, `agent` among them. */
struct hb_sparse {
    struct hb_agent *agent;
    hb_agent_set users;
};

/* Reserves `*size` bytes, or sets that to `least` and reserves so many. NULL on failure. */
void *hb_sparse_reserve(struct hb_sparse sparse, size_t least, size_t *size);
/* Gives the addresses back. No memory may be attached to them. */
void hb_sparse_unreserve(struct hb_sparse sparse, void *address, size_t size);

/* Running out is not logged. The memory's contents are undefined. */
enum hb_status hb_sparse_attach(struct hb_sparse sparse, void *address, size_t size, uint64_t *memory);
/* Takes back the memory that one call attached. Does not wait for the GPU. */
void hb_sparse_detach(struct hb_sparse sparse, void *address, size_t size, uint64_t memory);
