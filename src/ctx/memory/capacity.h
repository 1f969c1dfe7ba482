/* How much memory there is, for all that allocate. */
#pragma once

#include "ctx/core/device.h"

size_t memory_host_size(void);

size_t memory_available(struct device *device);

/* After `size` bytes could not be had: takes back freed memory that other GPUs still map, if that would help. */
bool memory_reclaim(struct device *device, size_t size);
