/*
 * Stream-ordered memory. A pool cuts blocks from chunks of device memory. A freed block remembers the stream and how
 * far that had come, which costs no packet. That stream may have it again at once, and another when it is known to
 * run later: the work has finished, or the other stream has waited for an event recorded after it.
 */
#pragma once

#include "ctx/memory/pointer_map.h"
#include "ctx/memory/pool_blocks.h"

extern struct handle_table pool_table;

/* NULL, with a message, for a handle that is not alive. */
struct pool *pool_from_handle(hipMemPool_t handle);

hipError_t pool_create(struct device *device, const hipMemPoolProps *properties, struct pool **out);
hipError_t pool_destroy(struct pool *pool);
/* Frees every pool of an idle device, with what is allocated from them. */
void pool_destroy_device(struct device *device);

/* The device's default pool is made on first use, and is the current one until another is set. */
hipError_t pool_default(struct device *device, struct pool **out);
hipError_t pool_current(struct device *device, struct pool **out);

/* Gives a block that the stream's later work may use. `size` is not 0. */
hipError_t pool_allocate(struct pool *pool, struct stream *stream, size_t size, void **pointer);
/* Frees a block after the work that `stream` has now. False unless a pool's block starts at `pointer`. */
bool pool_free(void *pointer, struct stream *stream);
/* Frees the `object` of an entry that has left the pointer map, after the work that the GPUs `others` have now. */
void pool_free_after(struct block *block, hb_agent_set others);

void pool_trim(struct pool *pool, size_t keep);
/*
 * Gives the idle chunks of all the device's pools back to ROCr, or only those past their thresholds. Gives whether
 * there were any.
 */
bool pool_trim_device(struct device *device, bool to_threshold);

/* A program's wait is when pools give back what they hold beyond their threshold. */
static inline hipError_t pool_after_wait(struct device *device, hipError_t error)
{
    if (unlikely(atomic_load_explicit(&device->pools_hold_excess, memory_order_relaxed)) && error == hipSuccess)
        pool_trim_device(device, true);
    return error;
}

/* `attribute` is valid, and may be set to `value`. */
uint64_t pool_attribute(struct pool *pool, hipMemPoolAttr attribute);
void pool_set_attribute(struct pool *pool, hipMemPoolAttr attribute, uint64_t value);

hipError_t pool_map_to(struct pool *pool, struct device *device, bool mapped);

/* The pool of a block, and the chunk that holds it, described as an allocation. */
struct pool *pool_of_block(const struct allocation *block, struct allocation *chunk);

/* The descriptor through which a pool is shared names only the device: each block is shared by itself. */
hipError_t pool_file_export(const struct pool *pool, int *descriptor);
/* Makes a pool that stands for the other process's, and allocates nothing. */
hipError_t pool_file_import(int descriptor, hipMemPool_t *handle);
