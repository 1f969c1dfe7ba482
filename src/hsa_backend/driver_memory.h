/*
 * Device memory at an address of our choice, straight from the kernel driver. ROCr 5.2.3 has no call for that. The
 * requests are those that ROCt makes for ordinary device memory.
 */
#pragma once

#include "hsa_backend/memory.h"

/* Whether the driver can be reached, and the GPU can use any address of the process. */
bool driver_memory_works(const struct hb_agent *agent);

/* Addresses that nothing else in the process will get until munmap(), or NULL. */
void *driver_memory_reserve(size_t size);

/* Allocates on `agent`, at reserved addresses, and maps to `users`. Running out is not logged. */
enum hb_status driver_memory_allocate(struct hb_agent *agent, hb_agent_set users, void *address, size_t size,
                                      uint64_t *memory);
void driver_memory_free(hb_agent_set users, uint64_t memory);
