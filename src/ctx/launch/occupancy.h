/* How many blocks of a kernel are resident at once. */
#pragma once

#include "ctx/launch/function.h"

#define SIMDS_PER_MULTIPROCESSOR 4

/*
 * The blocks that fit one multiprocessor, which is a compute unit, or from gfx10 a pair of them. 0 if the block could
 * not be launched.
 */
unsigned occupancy_blocks(const struct function *function, unsigned block_size, size_t shared_bytes);

/* The most that each block may add to its shared memory if `blocks` of them are to be resident. */
size_t occupancy_shared_bytes(const struct function *function, unsigned block_size, unsigned blocks);

/*
 * The count of multiprocessors that programs size their grids by. Under HSA_COOP_CU_COUNT it is what a cooperative grid
 * gets, as in AMD's runtime.
 */
unsigned occupancy_multiprocessors(const struct device *device);

/* The largest block of at most `limit` threads that keeps most threads resident, or 0 if none fits. */
unsigned occupancy_best_block(const struct function *function, unsigned limit, size_t shared_bytes);
