/* Lets a full pool serve an allocation from blocks whose frees have yet to take effect. */
#pragma once

#include "ctx/memory/pool_blocks.h"

/*
 * Makes a free block that the stream may use out of one or more neighbours, whichever streams have freed them, or gives
 * NULL. The caller holds the pool's lock, which this lets go meanwhile.
 */
struct block *pool_join_neighbours(struct pool *pool, struct stream *stream, size_t size);
