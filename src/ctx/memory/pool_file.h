/* The file descriptor through which a pool is shared. It names only the device: each block is shared by itself. */
#pragma once

#include "ctx/memory/pool.h"

hipError_t pool_file_export(const struct pool *pool, int *descriptor);
/* Makes a pool that stands for the other process's, and allocates nothing. */
hipError_t pool_file_import(int descriptor, hipMemPool_t *handle);
