/* Each device's default and current pool for managed memory. pool.h has those for device memory. */
#pragma once

#include "ctx/memory/pool.h"

/* The default pool is made on first use, and is the current one until another is set. */
hipError_t managed_pool_find(struct device *device, bool current, hipMemPool_t *handle);
hipError_t managed_pool_set_current(struct device *device, const struct pool *pool);
bool managed_pool_is_default(const struct pool *pool);
