/* Device memory that other processes map. */
#pragma once

#include "ctx/device.h"

/* The handle is of the whole allocation that holds `pointer`, and opens at `pointer`'s offset in it. */
hipError_t shared_memory_export(void *pointer, hipIpcMemHandle_t *handle);

/* Opening a handle again gives the same address, and needs a close of its own. */
hipError_t shared_memory_open(struct device *device, const hipIpcMemHandle_t *handle, void **pointer);
hipError_t shared_memory_close(void *pointer);
