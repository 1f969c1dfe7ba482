#include "ctx/memory/pool_blocks.h"

#include <stdlib.h>

#include "ctx/core/context.h"
#include "ctx/memory/pointer_map.h"
#include "ctx/stream/order.h"

void pool_count(struct pool *pool, int current, int64_t change)
{
    pool->attributes[current] += (uint64_t)change;
    pool->attributes[current + 1] = max_u64(pool->attributes[current + 1], pool->attributes[current]);
}

static void bin_add(struct pool *pool, struct block *block)
{
    int bin = highest_bit(block->size);
    list_append(pool->bins[bin].next, &block->bin_link); /* at the front: the latest is likeliest to be wanted */
    pool->bin_mask |= UINT64_C(1) << bin;
    if (block->stream)
        list_append(pool->pending.next, &block->state_link);
    else if (block->size == block->chunk->size)
        list_append(&pool->unused, &block->state_link);
    else
        list_init(&block->state_link);
}

void block_unshelve(struct pool *pool, struct block *block)
{
    int bin = highest_bit(block->size);
    list_remove(&block->bin_link);
    list_remove(&block->state_link);
    if (list_empty(&pool->bins[bin]))
        pool->bin_mask &= ~(UINT64_C(1) << bin);
}

void block_forget_stream(struct block *block)
{
    if (block->stream)
        stream_release(block->stream);
    block->stream = NULL;
}

void block_set_stream(struct block *block, struct stream *stream)
{
    stream_retain(stream);
    block_forget_stream(block);
    block->stream = stream;
    block->serial = stream->serial;
}

static struct block *free_neighbour(const struct block *block, struct list *link)
{
    struct block *other = container_of(link, struct block, link);
    return link != &block->chunk->blocks && !other->requested ? other : NULL;
}

/* Joins two free neighbours that are in no bin, unless they wait for different streams. */
static bool merge(struct block *low, struct block *high)
{
    if (low->stream && high->stream && low->stream != high->stream)
        return false;
    if (high->stream && (!low->stream || high->serial > low->serial)) {
        block_forget_stream(low);
        low->stream = high->stream;
        low->serial = high->serial;
    } else {
        block_forget_stream(high);
    }
    low->size += high->size;
    list_remove(&high->link);
    struct pool *pool = low->chunk->pool;
    free(pool->spare);
    pool->spare = high;
    return true;
}

void block_shelve(struct pool *pool, struct block *block, bool with_pending)
{
    struct block *other = free_neighbour(block, block->link.next);
    if (other && (with_pending || !other->stream)) {
        block_unshelve(pool, other);
        if (!merge(block, other))
            bin_add(pool, other);
    }
    other = free_neighbour(block, block->link.previous);
    if (other && (with_pending || !other->stream)) {
        block_unshelve(pool, other);
        if (merge(other, block))
            block = other;
        else
            bin_add(pool, other);
    }
    bin_add(pool, block);
}

/*
 * Takes the blocks whose streams are done with them off `pending`. It gives up after `looks` unfinished ones, which go
 * to the back.
 */
static void sweep(struct pool *pool, size_t looks)
{
    const struct block *first_put_back = NULL;
    while (looks && !list_empty(&pool->pending)) {
        struct block *block = container_of(pool->pending.next, struct block, state_link);
        if (block == first_put_back)
            break;
        if (stream_has_passed(block->stream, block->serial)) {
            block_unshelve(pool, block);
            block_forget_stream(block);
            block_shelve(pool, block, false);
            continue;
        }
        list_move(&pool->pending, &block->state_link);
        first_put_back = first_put_back ? first_put_back : block;
        looks--;
    }
}

void chunk_free(struct pool *pool, struct chunk *chunk)
{
    list_for_each_safe(struct block, block, &chunk->blocks, link) {
        if (block->requested)
            pointer_map_take(block->memory, ALLOCATION_BIT(ALLOCATION_POOL), &(struct allocation){0});
        else
            block_unshelve(pool, block);
        block_forget_stream(block);
        free(block);
    }
    pool_count(pool, POOL_RESERVED, -(int64_t)chunk->size);
    pool->device->allocated -= chunk->size;
    list_remove(&chunk->link);
    hb_memory_free(chunk->memory);
    free(chunk);
    free(pool->spare);
    pool->spare = NULL;
}

bool chunks_trim(struct pool *pool, size_t keep, size_t looks)
{
    uint64_t reserved = pool->attributes[POOL_RESERVED];
    if (reserved > keep)
        sweep(pool, looks);
    while (pool->attributes[POOL_RESERVED] > keep && !list_empty(&pool->unused))
        chunk_free(pool, container_of(pool->unused.next, struct block, state_link)->chunk);
    return pool->attributes[POOL_RESERVED] < reserved;
}

size_t pool_room_to_limit(const struct pool *pool)
{
    size_t limit = pool->max_size ? align_up(pool->max_size, POOL_CHUNK_ALIGNMENT) : SIZE_MAX;
    return limit - min_u64(pool->attributes[POOL_RESERVED], limit);
}

NEVER_INLINE struct block *chunk_add(struct pool *pool, size_t size)
{
    static _Atomic uint32_t last_id;

    size_t whole = align_up(size, POOL_CHUNK_ALIGNMENT);
    struct chunk *chunk = malloc(sizeof(*chunk));
    struct block *block = malloc(sizeof(*block));
    void *memory = NULL;
    /* The lock keeps us from taking memory that is on its way from one graph to another. */
    lock_acquire(&pool->device->memory_lock);
    bool allocated = chunk && block &&
                     hb_memory_allocate(pool->device->agent, HB_MEMORY_DEVICE, whole, pool->users, &memory) == HB_OK;
    lock_release(&pool->device->memory_lock);
    if (!allocated) {
        free(chunk);
        free(block);
        return NULL;
    }
    hb_memory_mark_ours(memory);
    /* Chunks' ids count down, so that none equals an id of the pointer map's. */
    *chunk = (struct chunk){.pool = pool, .memory = memory, .size = whole, .id = --last_id};
    *block = (struct block){.chunk = chunk, .memory = memory, .size = whole};
    list_init(&chunk->blocks);
    list_append(&chunk->blocks, &block->link);
    list_append(&pool->chunks, &chunk->link);
    bin_add(pool, block);
    pool_count(pool, POOL_RESERVED, (int64_t)whole);
    pool->device->allocated += whole;
    context_note_use(pool->device->primary);
    return block;
}

bool block_may_reuse(const struct pool *pool, const struct block *block, struct stream *stream)
{
    return !block->stream || block->stream == stream ||
           (pool->attributes[hipMemPoolReuseFollowEventDependencies] &&
            stream_follows(stream, block->stream, block->serial)) ||
           (pool->attributes[hipMemPoolReuseAllowOpportunistic] && stream_has_passed(block->stream, block->serial));
}

struct block *block_find(struct pool *pool, struct stream *stream, size_t size, size_t looks_per_bin)
{
    for (uint64_t bins = pool->bin_mask >> highest_bit(size) << highest_bit(size); bins; bins &= bins - 1) {
        size_t looks = 0;
        list_for_each_item(struct block, block, &pool->bins[__builtin_ctzll(bins)], bin_link) {
            if (block->size >= size && block_may_reuse(pool, block, stream))
                return block;
            if (++looks == looks_per_bin)
                break;
        }
    }
    return NULL;
}

hipError_t block_take(struct pool *pool, struct block *block, size_t size, size_t requested)
{
    hipError_t error = pointer_map_add(&(struct allocation){
        .range = {.start = (uintptr_t)block->memory, .size = requested},
        .gpu = block->memory,
        .device = pool->device,
        .users = pool->users,
        .object = block,
        .kind = ALLOCATION_POOL,
    });
    if (error != hipSuccess)
        return error;

    block_unshelve(pool, block);
    if (block->size > size && !pool->spare)
        pool->spare = malloc(sizeof(*pool->spare));
    struct block *rest = pool->spare;
    if (block->size > size && rest) {
        pool->spare = NULL;
        *rest = *block;
        rest->memory += size;
        rest->size -= size;
        list_append(block->link.next, &rest->link);
        bin_add(pool, rest);
        block->size = size;
        block->stream = NULL;
    }
    block_forget_stream(block);
    block->requested = requested;
    pool_count(pool, POOL_USED, (int64_t)requested);
    return hipSuccess;
}
