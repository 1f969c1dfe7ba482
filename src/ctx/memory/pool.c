#include "ctx/memory/pool.h"

#include <stdlib.h>

#include "ctx/memory/arena.h"
#include "ctx/memory/capacity.h"
#include "ctx/memory/pool_join.h"
#include "ctx/stream/deferred.h"
#include "ctx/stream/wait.h"

#define BLOCK_ALIGNMENT 512

enum {
    LOOKS_PER_BIN = 32,  /* on the first try; blocks that other streams still hold must not make allocating slow */
    LOOKS_PER_WAIT = 32, /* at such blocks, since they must not make waits slow either */
};

/* How long a full pool waits for frees. There is a limit because their streams may be waiting for the caller. */
#define PATIENCE (5 * SECOND)

HANDLE_TABLE(pool_table, HANDLE_POOL, struct pool);

/*
 * For each device, a stack of the pools that its next wait trims. A pool is pushed under its own lock, and all are
 * taken at once under `pools_lock`.
 */
static _Atomic(struct pool *) pools_in_excess[HB_MAX_AGENTS];

struct pool *pool_from_handle(hipMemPool_t handle)
{
    return found_or_report(handle_find(&pool_table, handle), handle, "a memory pool, or it was destroyed");
}

/* The caller holds `pools_lock`. */
static hipError_t create(struct device *device, const hipMemPoolProps *properties, struct pool **out)
{
    struct pool *pool = handle_allocate(&pool_table);
    if (!pool)
        return hipErrorOutOfMemory;
    pool->device = device;
    pool->handle_types = properties->handleTypes;
    pool->max_size = properties->maxSize;
    pool->managed = properties->allocType == hipMemAllocationTypeManaged;
    pool->users = hb_agent_bit(device->agent);
    pool->attributes[hipMemPoolReuseFollowEventDependencies] = true;
    pool->attributes[hipMemPoolReuseAllowOpportunistic] = true;
    pool->attributes[hipMemPoolReuseAllowInternalDependencies] = true;
    list_init(&pool->chunks);
    list_init(&pool->pending);
    list_init(&pool->unused);
    for (int bin = 0; bin < POOL_BINS; bin++)
        list_init(&pool->bins[bin]);
    list_append(&device->pools, &pool->link);
    handle_publish(&pool_table, &pool->slot);
    *out = pool;
    return hipSuccess;
}

hipError_t pool_create(struct device *device, const hipMemPoolProps *properties, struct pool **out)
{
    lock_acquire(&device->pools_lock);
    hipError_t error = create(device, properties, out);
    lock_release(&device->pools_lock);
    return error;
}

hipError_t pool_default(struct device *device, struct pool **out)
{
    *out = device->default_pool;
    if (likely(*out))
        return hipSuccess;
    lock_acquire(&device->pools_lock);
    *out = device->default_pool;
    hipError_t error = *out ? hipSuccess : create(device, &(hipMemPoolProps){0}, out);
    if (error == hipSuccess)
        device->default_pool = *out;
    lock_release(&device->pools_lock);
    return error;
}

hipError_t pool_current(struct device *device, struct pool **out)
{
    hipMemPool_t chosen = device->current_pool;
    *out = chosen ? handle_find(&pool_table, chosen) : NULL;
    return *out ? hipSuccess : pool_default(device, out);
}

/* From here on, static functions are called with the pool's lock held. */
static void note_excess(struct pool *pool)
{
    if (pool->in_excess)
        return;
    _Atomic(struct pool *) *first = &pools_in_excess[pool->device->ordinal];
    pool->in_excess = true;
    pool->next_in_excess = *first;
    while (!atomic_compare_exchange_weak(first, &pool->next_in_excess, pool))
        ;
    pool->device->pools_hold_excess = true;
}

/* Whether the device and the pool's limit leave room for `size`, once all pending frees have taken effect. */
static bool may_fit_later(const struct pool *pool, size_t size)
{
    const struct device *device = pool->device;
    size_t room = device->agent->info.memory_size - min_u64(device->allocated, device->agent->info.memory_size);
    room = min_u64(room, pool_room_to_limit(pool));
    list_for_each_item(const struct block, block, &pool->pending, state_link)
        room += block->size;
    return !list_empty(&pool->pending) && size <= room && pool->attributes[hipMemPoolReuseAllowInternalDependencies];
}

/*
 * Whether a pool that has no idle chunk may grow for `size` bytes. The gaps between its blocks do not count against its
 * limit, since a program that adds up its allocations cannot know of them.
 */
static bool may_grow(const struct pool *pool, size_t size)
{
    if (size <= pool_room_to_limit(pool))
        return true;
    list_for_each_item(const struct chunk, chunk, &pool->chunks, link) {
        list_for_each_item(const struct block, block, &chunk->blocks, link)
            size += block->requested || !block->stream ? block->requested : block->size;
    }
    return size <= pool->max_size;
}

/* For a pool at its limit: takes back the blocks that wait for other GPUs after hipFree(). Gives whether any did. */
static bool reclaim_blocks(struct pool *pool, size_t size)
{
    if (size <= pool_room_to_limit(pool))
        return false;
    lock_release(&pool->lock);
    bool any = deferred_flush_source(pool);
    lock_acquire(&pool->lock);
    return any;
}

/* One try at a block, after all that is idle on the device has been given back. */
static struct block *make_room(struct pool *pool, struct stream *stream, size_t size)
{
    lock_release(&pool->lock);
    deferred_collect();
    do {
        pool_trim_device(pool->device, false);
        arena_trim(pool->device);
    } while (memory_reclaim(pool->device, size));
    lock_acquire(&pool->lock);
    struct block *block = block_find(pool, stream, size, SIZE_MAX);
    if (!block && may_grow(pool, size))
        block = chunk_add(pool, size);
    return block ? block : pool_join_neighbours(pool, stream, size);
}

COLD static struct block *find_block_when_full(struct pool *pool, struct stream *stream, size_t size)
{
    struct block *block = block_find(pool, stream, size, SIZE_MAX);
    block = block ? block : make_room(pool, stream, size);
    if (!block && reclaim_blocks(pool, size))
        block = make_room(pool, stream, size);

    uint64_t deadline = clock_now() + PATIENCE;
    for (unsigned round = 0; !block && may_fit_later(pool, size) && clock_now() < deadline;) {
        lock_release(&pool->lock);
        backoff(&round);
        lock_acquire(&pool->lock);
        block = make_room(pool, stream, size);
    }
    return block;
}

static bool is_within_limit(const struct pool *pool, size_t size)
{
    return !pool->max_size || pool->attributes[POOL_USED] + size <= align_up(pool->max_size, POOL_CHUNK_ALIGNMENT);
}

FLATTEN hipError_t pool_allocate(struct pool *pool, struct stream *stream, size_t size, void **pointer)
{
    if (pool->imported)
        return error_report(hipErrorInvalidValue, "the pool of another process gives no new memory here");
    hipError_t error = device_error(stream->device);
    if (error != hipSuccess)
        return error;

    struct block *block = NULL;
    size_t rounded = align_up(size, BLOCK_ALIGNMENT);
    lock_acquire(&pool->lock);
    if (size <= pool->device->agent->info.memory_size && is_within_limit(pool, size)) {
        block = block_find(pool, stream, rounded, LOOKS_PER_BIN);
        if (!block && rounded <= pool_room_to_limit(pool))
            block = chunk_add(pool, rounded);
        if (!block)
            block = find_block_when_full(pool, stream, rounded);
    }
    error = block
                ? block_take(pool, block, rounded, size)
                : error_report(hipErrorOutOfMemory, "cannot allocate %zu bytes from a pool of device %d that holds %zu",
                               size, pool->device->ordinal, (size_t)pool->attributes[POOL_RESERVED]);
    if (error == hipSuccess)
        *pointer = block->memory;
    lock_release(&pool->lock);
    return error;
}

/* The caller holds the pool's lock. With no stream, the block is idle. */
static void take_back(struct pool *pool, struct block *block, struct stream *stream)
{
    block->requested = 0;
    if (stream && stream->busy)
        block_set_stream(block, stream);
    block_shelve(pool, block, true);
    if (pool->attributes[POOL_RESERVED] > pool->attributes[hipMemPoolAttrReleaseThreshold])
        note_excess(pool);
}

FLATTEN bool pool_free(void *pointer, struct stream *stream)
{
    struct allocation allocation;
    if (!pointer_map_take(pointer, ALLOCATION_BIT(ALLOCATION_POOL), &allocation))
        return false;
    struct block *block = allocation.object;
    struct pool *pool = block->chunk->pool;
    lock_acquire(&pool->lock);
    pool_count(pool, POOL_USED, -(int64_t)block->requested);
    take_back(pool, block, stream);
    lock_release(&pool->lock);
    return true;
}

static void take_back_deferred(void *payload)
{
    struct block *block = *(struct block **)payload;
    struct pool *pool = block->chunk->pool;
    struct device *device = pool->device;
    lock_acquire(&pool->lock);
    block->chunk->deferred--;
    take_back(pool, block, NULL);
    lock_release(&pool->lock);
    pool_after_wait(device, hipSuccess);
}

void pool_free_after(struct block *block, hb_agent_set others)
{
    struct pool *pool = block->chunk->pool;
    lock_acquire(&pool->lock);
    pool_count(pool, POOL_USED, -(int64_t)block->requested);
    /* The chunk's memory counts once, or an allocation that can never fit would seem worth taking it from a peer. */
    size_t bytes = block->chunk->deferred++ ? DEFERRED_COUNTED : block->chunk->size;
    lock_release(&pool->lock);
    deferred_release(
        &(struct deferral){pool->device, others, take_back_deferred, .device_bytes = bytes, .source = pool},
        (void *)&block, sizeof(struct block *));
}

void pool_trim(struct pool *pool, size_t keep)
{
    lock_acquire(&pool->lock);
    chunks_trim(pool, keep, SIZE_MAX);
    lock_release(&pool->lock);
}

/* The caller holds `pools_lock`, and the pool has no chunks. */
static void forget_pool(struct pool *pool)
{
    list_remove(&pool->link);
    handle_free(&pool_table, &pool->slot);
}

/* The caller holds `pools_lock`, and no pool's. */
static bool trim_pools_in_excess(struct device *device)
{
    bool trimmed = false;
    device->pools_hold_excess = false;
    for (struct pool *next = atomic_exchange(&pools_in_excess[device->ordinal], NULL); next;) {
        struct pool *pool = next;
        lock_acquire(&pool->lock);
        next = pool->next_in_excess;
        pool->in_excess = false;
        uint64_t threshold = pool->attributes[hipMemPoolAttrReleaseThreshold];
        trimmed |= chunks_trim(pool, threshold, LOOKS_PER_WAIT);
        if (pool->attributes[POOL_RESERVED] > threshold && !list_empty(&pool->pending))
            note_excess(pool);
        bool gone = pool->destroyed && list_empty(&pool->chunks);
        lock_release(&pool->lock);
        if (gone)
            forget_pool(pool);
    }
    return trimmed;
}

bool pool_trim_device(struct device *device, bool to_threshold)
{
    bool trimmed = false;
    lock_acquire(&device->pools_lock);
    for (struct list *link = device->pools.next; !to_threshold && link != &device->pools; link = link->next) {
        struct pool *pool = container_of(link, struct pool, link);
        lock_acquire(&pool->lock);
        trimmed |= chunks_trim(pool, 0, SIZE_MAX);
        lock_release(&pool->lock);
    }
    trimmed |= trim_pools_in_excess(device);
    lock_release(&device->pools_lock);
    return trimmed;
}

hipError_t pool_destroy(struct pool *pool)
{
    struct device *device = pool->device;
    if (pool == device->default_pool)
        return error_report(hipErrorInvalidValue, "a device's default pool cannot be destroyed");
    if (!handle_revoke(&pool->slot))
        return hipErrorInvalidValue;
    lock_acquire(&device->pools_lock);
    lock_acquire(&pool->lock);
    pool->destroyed = true;
    pool->attributes[hipMemPoolAttrReleaseThreshold] = 0;
    chunks_trim(pool, 0, SIZE_MAX);
    /* A pool that is in excess goes at the next wait. Taking it out of that stack here would cost a search. */
    bool gone = list_empty(&pool->chunks) && !pool->in_excess;
    if (!gone)
        note_excess(pool);
    lock_release(&pool->lock);
    if (gone)
        forget_pool(pool);
    lock_release(&device->pools_lock);
    return hipSuccess;
}

void pool_destroy_device(struct device *device)
{
    lock_acquire(&device->pools_lock);
    list_for_each_safe(struct pool, pool, &device->pools, link) {
        list_for_each_safe(struct chunk, chunk, &pool->chunks, link)
            chunk_free(pool, chunk);
        forget_pool(pool);
    }
    device->default_pool = NULL;
    pools_in_excess[device->ordinal] = NULL;
    lock_release(&device->pools_lock);
}

uint64_t pool_attribute(struct pool *pool, hipMemPoolAttr attribute)
{
    lock_acquire(&pool->lock);
    uint64_t value = pool->attributes[attribute];
    lock_release(&pool->lock);
    return value;
}

void pool_set_attribute(struct pool *pool, hipMemPoolAttr attribute, uint64_t value)
{
    lock_acquire(&pool->lock);
    pool->attributes[attribute] = value;
    note_excess(pool);
    lock_release(&pool->lock);
}

static enum hb_status map_chunks(struct pool *pool, hb_agent_set users)
{
    list_for_each_item(struct chunk, chunk, &pool->chunks, link) {
        enum hb_status status = hb_memory_share(chunk->memory, users);
        if (status != HB_OK)
            return status;
        list_for_each_item(const struct block, block, &chunk->blocks, link)
            pointer_map_set_users(block->memory, users);
    }
    pool->users = users;
    return HB_OK;
}

hipError_t pool_map_to(struct pool *pool, struct device *device, bool mapped)
{
    hb_agent_set bit = hb_agent_bit(device->agent);
    if (mapped == ((pool->users & bit) != 0))
        return hipSuccess;
    hipError_t error = mapped ? hipSuccess : device_wait_with_clients(device);
    if (error != hipSuccess)
        return error;
    lock_acquire(&pool->lock);
    enum hb_status status = map_chunks(pool, mapped ? pool->users | bit : pool->users & ~bit);
    if (status != HB_OK)
        map_chunks(pool, pool->users);
    lock_release(&pool->lock);
    return error_from_status(status);
}

struct pool *pool_of_block(const struct allocation *block, struct allocation *chunk)
{
    const struct chunk *whole = ((const struct block *)block->object)->chunk;
    *chunk = *block;
    chunk->range = (struct range){.start = (uintptr_t)whole->memory, .size = whole->size};
    chunk->gpu = whole->memory;
    chunk->id = whole->id;
    return whole->pool;
}
