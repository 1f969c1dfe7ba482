/*
 * Makes a block for a full pool out of smaller ones whose frees have yet to take effect. The caller holds the pool's
 * lock, which these let go meanwhile. Each gives a free block that the stream may use, or NULL.
 */
#pragma once

#include "ctx/memory/pool_blocks.h"

/* Makes a block for the stream out of one or more free neighbours, whichever streams have freed them. */
struct block *pool_join_neighbours(struct pool *pool, struct stream *stream, size_t size);
/*
 * Makes one chunk out of several whose frees have yet to take effect. Its addresses can be given out now, and the
 * stream's later work waits until the memory has moved. Other processes could not open it, so a pool that may be shared
 * does without.
 */
struct block *pool_join_chunks(struct pool *pool, struct stream *stream, size_t size);
