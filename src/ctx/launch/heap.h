/*
 * The host's part of malloc in kernels. The allocator itself is device code, which asks here for large blocks. They and
 * its state are ordinary allocations of the device, so a reset frees them.
 */
#pragma once

#include "ctx/core/device.h"

/*
 * Gives the value of the hidden argument: the allocator's state, which is zeroed at first and stays until a reset. Hold
 * no queue lock.
 */
hipError_t heap_address(struct device *device, void **address);
/* Forgets the allocator's state, after a reset has freed the device's memory. */
void heap_forget(struct device *device);

/* Device memory for a running kernel, or 0. Neither call waits for the GPU. */
uint64_t heap_grow(struct device *device, uint64_t size);
void heap_release(struct device *device, uint64_t address);
