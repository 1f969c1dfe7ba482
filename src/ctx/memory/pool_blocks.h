/* What a pool consists of: chunks of device memory, and the blocks cut from them. Callers hold the pool's lock. */
#pragma once

#include "ctx/stream/stream.h"

#define POOL_CHUNK_ALIGNMENT (2 * MIB)

enum {
    POOL_BINS = 48,
    POOL_RESERVED = hipMemPoolAttrReservedMemCurrent,
    POOL_USED = hipMemPoolAttrUsedMemCurrent,
};

struct pool {
    struct handle_slot slot;
    struct device *device;
    hipMemAllocationHandleType handle_types;
    size_t max_size;  /* 0 for none */
    bool imported;    /* it is another process's, and gives no memory here */
    bool managed;     /* it has no chunks: managed.c serves it */
    struct list link; /* in the device's list, under its `pools_lock` */

    struct lock lock; /* guards the rest; taken after `pools_lock` and before any stream's */
    bool destroyed;   /* it goes with its last block */
    bool in_excess;   /* it is among the pools that the next wait trims, which `next_in_excess` links */
    struct pool *next_in_excess;
    _Atomic hb_agent_set users; /* also read without the lock */
    uint64_t attributes[hipMemPoolAttrUsedMemHigh + 1];
    struct list chunks;
    struct list pending;         /* free blocks that a stream may still be using, the latest first */
    struct list unused;          /* the other free blocks that are whole chunks */
    uint64_t bin_mask;           /* which bins have blocks */
    struct block *spare;         /* saves the next split a malloc(); it goes with any chunk */
    struct list bins[POOL_BINS]; /* free blocks, by the highest bit of their size */
};

struct chunk {
    struct list link; /* in the pool's `chunks` */
    struct pool *pool;
    char *memory;
    size_t size;
    uint64_t id;
    struct list blocks; /* by address */
    unsigned deferred;  /* how many of those wait for other GPUs after hipFree() */
};

struct block {
    struct list link;
    struct list bin_link;
    struct list state_link; /* of a free one: in `pending`, `unused` or neither */
    struct chunk *chunk;
    char *memory;
    size_t size;
    size_t requested;      /* 0 while it is free and in a bin */
    struct stream *stream; /* with a reference, while its work up to `serial` may be using a free block */
    uint64_t serial;
};

/* Changes POOL_RESERVED or POOL_USED, and raises its high-water mark. */
void pool_count(struct pool *pool, int current, int64_t change);

void block_unshelve(struct pool *pool, struct block *block);
void block_forget_stream(struct block *block);
/* From now on a free block waits for the work that `stream` has now. */
void block_set_stream(struct block *block, struct stream *stream);
/*
 * Puts a free block in its bin, joined with its free neighbours. Those that wait for a stream are joined only if
 * `with_pending`.
 */
void block_shelve(struct pool *pool, struct block *block, bool with_pending);

void chunk_free(struct pool *pool, struct chunk *chunk);
/* Gives idle chunks back to ROCr until the pool holds at most `keep` bytes. Gives whether there were any. */
bool chunks_trim(struct pool *pool, size_t keep, size_t looks);
/* By how much the pool may still grow. */
size_t pool_room_to_limit(const struct pool *pool);
/* Grows the pool by new device memory, and gives its one free block, or NULL. */
struct block *chunk_add(struct pool *pool, size_t size);
bool block_may_reuse(const struct pool *pool, const struct block *block, struct stream *stream);
/* A free block of at least `size` bytes that `stream` may use now. */
struct block *block_find(struct pool *pool, struct stream *stream, size_t size, size_t looks_per_bin);
/* Takes the front of a free block. */
hipError_t block_take(struct pool *pool, struct block *block, size_t size, size_t requested);
