#pragma once

#include "hsa_backend/agent.h"

/* A set of GPUs: bit N is hb_agents[N]. */
typedef uint64_t hb_agent_set;

static inline hb_agent_set hb_agent_bit(const struct hb_agent *agent)
{
    return UINT64_C(1) << agent->index;
}

static inline bool hb_memory_is_host(enum hb_memory_kind kind)
{
    return kind >= HB_MEMORY_HOST;
}

/*
 * Memory on `agent`, or on the host near it. Host memory is mapped to all of `users`; device memory to `agent` as
 * well. Running out is not logged: the caller knows what it was for.
 */
enum hb_status hb_memory_allocate(struct hb_agent *agent, enum hb_memory_kind kind, size_t size, hb_agent_set users,
                                  void **memory);
/* As that, for `agent` alone, where its command processor reads kernel arguments. */
enum hb_status hb_memory_allocate_kernarg(struct hb_agent *agent, size_t size, void **memory);
/* Does not wait for the GPU. Accepts NULL. */
void hb_memory_free(void *memory);

/* Clears device memory on ROCr's own queue, behind no stream's work, and waits. `size` is a multiple of 4. */
enum hb_status hb_memory_zero(void *memory, size_t size);

/* Replaces the set of GPUs that map an allocation. */
enum hb_status hb_memory_share(void *memory, hb_agent_set users);

/* Pins the program's own pages. The GPUs' address for them may differ from the host's. A refusal is not logged. */
enum hb_status hb_memory_pin(struct hb_agent *agent, enum hb_memory_kind kind, void *host, size_t size,
                             hb_agent_set users, void **address);
void hb_memory_unpin(void *host);

/*
 * A pin that outlives the program's registration, because a GPU may still use it. The program may unmap those pages,
 * and ROCr may then allocate at their addresses, which it would take for the pin's. Such an allocation ends the pin.
 * hb_stale_pin_create() gives NULL for want of memory.
 */
struct hb_stale_pin *hb_stale_pin_create(void *host, size_t size);
/* Unpins the pages, unless an allocation has done so. */
void hb_stale_pin_destroy(struct hb_stale_pin *pin);

/* An allocation that another user of ROCr has made. */
struct hb_foreign_memory {
    char *gpu, *host; /* its start, as each sees it */
    size_t size;
    struct hb_agent *owner; /* NULL for host memory */
    hb_agent_set users;
    bool pinned; /* it is the process's own pages */
};

/* Finds ours too, unless they are marked. Where ROCr knows the GPU of an address, it sets `owner` even if it fails. */
bool hb_memory_find_foreign(const void *pointer, struct hb_foreign_memory *memory);
/* For an allocation that holds addresses which the program has freed, and may wrongly use again. */
void hb_memory_mark_ours(void *memory);

struct hb_ipc_handle {
    uint32_t words[8];
};

/* `memory` and `size` are those of a whole allocation. */
enum hb_status hb_memory_export(void *memory, size_t size, struct hb_ipc_handle *handle);
/* ROCr cannot add to `users` later. A refusal is not logged. */
enum hb_status hb_memory_import(const struct hb_ipc_handle *handle, size_t size, hb_agent_set users, void **memory);
void hb_memory_close_import(void *memory);
