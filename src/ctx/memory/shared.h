/* Device memory that other processes map. */
#pragma once

#include "ctx/memory/pointer_map.h"

/* The handle is of the whole allocation that holds `pointer`, and opens at its start, as in CUDA. */
hipError_t shared_memory_export(void *pointer, hipIpcMemHandle_t *handle);

/* For a pool's block: `whole` describes ROCr's allocation, and the handle opens at `pointer`'s offset in it. */
hipError_t shared_memory_export_from(const struct allocation *whole, void *pointer, hipIpcMemHandle_t *handle);
/* Opening a handle again gives the same address, and needs a close of its own. */
hipError_t shared_memory_open(struct device *device, const hipIpcMemHandle_t *handle, bool of_pool, void **pointer);
hipError_t shared_memory_close(void *pointer);
/* Whether the memory was opened through an imported pool, and so is closed by a free. */
bool shared_memory_is_of_pool(const void *pointer);
