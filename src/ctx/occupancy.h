/* How many blocks of a kernel are resident at once. */
#pragma once

#include "ctx/module.h"

/* On one multiprocessor: a compute unit, or from gfx10 a pair of them. 0 if the block could not be launched. */
unsigned occupancy_blocks(const struct function *function, unsigned block_size, size_t shared_bytes);

unsigned occupancy_multiprocessors(const struct device *device);

/* Those that a cooperative grid can count on. */
unsigned occupancy_cooperative_multiprocessors(const struct device *device);
/* The largest block of at most `limit` threads that keeps most threads resident, or 0 if none fits. */
unsigned occupancy_best_block(const struct function *function, unsigned limit, size_t shared_bytes);
