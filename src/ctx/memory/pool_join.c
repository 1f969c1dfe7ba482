#include "ctx/memory/pool_join.h"

#include <stdlib.h>

#include "ctx/stream/callback.h"
#include "ctx/stream/list.h"
#include "ctx/stream/order.h"

/* How long a join tries again when another process has taken the memory that it freed. */
#define JOIN_PATIENCE (10 * SECOND)

/* The ways to get at free blocks, in the order in which a full pool tries them. */
enum reuse {
    AS_ORDERED,   /* the stream follows their frees already */
    AFTER_A_WAIT, /* it is made to wait, on the GPU, for the streams that freed them */
    REUSE_WAYS
};

static bool can_have(const struct pool *pool, const struct block *block, struct stream *stream, enum reuse way)
{
    return !block->requested && ((way == AFTER_A_WAIT && pool->attributes[hipMemPoolReuseAllowInternalDependencies]) ||
                                 block_may_reuse(pool, block, stream));
}

/* Moves a free block from its bin to `taken`, where it is safe from other calls while the lock is let go. */
static void set_aside(struct pool *pool, struct block *block, struct stream *stream, struct list *taken)
{
    block_unshelve(pool, block);
    if (block->stream && block_may_reuse(pool, block, stream))
        block_set_stream(block, stream);
    block->requested = block->size;
    list_append(taken, &block->bin_link);
}

static void put_back(struct pool *pool, struct list *taken)
{
    list_for_each_safe(struct block, block, taken, bin_link) {
        block->requested = 0;
        block_shelve(pool, block, true);
    }
}

/* Makes the stream wait for those that have freed the blocks. That may wait for room in a ring, so the lock is let go.
 */
static bool follow_frees(struct pool *pool, struct stream *stream, struct list *taken)
{
    hipError_t error = hipSuccess;
    lock_release(&pool->lock);
    list_for_each_item(struct block, block, taken, bin_link) {
        struct stream_point point = {.stream = block->stream};
        if (!block->stream || block->stream == stream || error != hipSuccess)
            continue;
        error = stream_point_take(&point);
        if (error == hipSuccess)
            error = stream_wait_signal(stream, point.signal);
        if (error == hipSuccess)
            block_set_stream(block, stream);
        hb_signal_release(point.signal);
    }
    lock_acquire(&pool->lock);
    return error == hipSuccess;
}

static struct block *next_block(const struct block *block)
{
    return container_of(block->link.next, struct block, link);
}

/* Sets aside free neighbours that have `size` bytes between them, if the chunk has such. */
static bool set_aside_neighbours(struct chunk *chunk, struct stream *stream, size_t size, enum reuse way,
                                 struct list *taken)
{
    struct block *first = NULL;
    list_for_each_item(struct block, last, &chunk->blocks, link) {
        first = !can_have(chunk->pool, last, stream, way) ? NULL : first ? first : last;
        const char *end = last->memory + last->size;
        if (!first || (size_t)(end - first->memory) < size)
            continue;
        while (first != last && (size_t)(end - next_block(first)->memory) >= size)
            first = next_block(first);
        for (; first != last; first = next_block(first))
            set_aside(chunk->pool, first, stream, taken);
        set_aside(chunk->pool, last, stream, taken);
        return true;
    }
    return false;
}

struct block *pool_join_neighbours(struct pool *pool, struct stream *stream, size_t size)
{
    struct list taken = LIST_INITIALIZER(taken);
    for (enum reuse way = 0; way < REUSE_WAYS; way++) {
        list_for_each_item(struct chunk, chunk, &pool->chunks, link) {
            if (!set_aside_neighbours(chunk, stream, size, way, &taken))
                continue;
            follow_frees(pool, stream, &taken);
            put_back(pool, &taken);
            return block_find(pool, stream, size, SIZE_MAX);
        }
    }
    return NULL;
}

/* Moves a chunk to the parts of `joined`, and sets its blocks aside, if the stream can have them all. */
static void take_part(struct chunk *joined, struct chunk *chunk, struct stream *stream, enum reuse way,
                      struct list *taken)
{
    list_for_each_item(const struct block, block, &chunk->blocks, link) {
        if (!can_have(chunk->pool, block, stream, way))
            return;
    }
    list_for_each_item(struct block, block, &chunk->blocks, link)
        set_aside(chunk->pool, block, stream, taken);
    list_move(&joined->parts, &chunk->link);
    joined->size += chunk->size;
}

/* Gives `joined` parts of at least `size` bytes. What the device can add is taken now, so that nothing else takes it.
 */
static bool gather_parts(struct chunk *joined, struct stream *stream, size_t size, struct list *taken)
{
    struct pool *pool = joined->pool;
    for (enum reuse way = 0; way < REUSE_WAYS && joined->size < size; way++) {
        list_for_each_safe(struct chunk, chunk, &pool->chunks, link) {
            if (joined->size < size)
                take_part(joined, chunk, stream, way, taken);
        }
        size_t missing = size - min_u64(joined->size, size);
        const struct block *rest =
            missing && joined->size && missing <= pool_room_to_limit(pool) ? chunk_add(pool, missing) : NULL;
        if (rest)
            take_part(joined, rest->chunk, stream, way, taken);
    }
    return joined->size >= size;
}

/* A joined chunk is mapped to every GPU that could be given access to the pool, since that cannot be changed later. */
static bool reserve_addresses(struct chunk *joined, struct hb_agent *owner)
{
    struct hb_sparse sparse = {owner, hb_agent_bit(owner)};
    for (int i = 0; i < device_count; i++)
        if (hb_agent_can_reach(devices[i].agent, owner) && device_error(&devices[i]) == hipSuccess)
            sparse.users |= hb_agent_bit(devices[i].agent);
    joined->memory = hb_sparse_reserve(sparse, joined->size, &joined->size);
    if (joined->memory)
        joined->sparse = sparse;
    return joined->memory != NULL;
}

static bool attach(struct chunk *joined)
{
    joined->attached = hb_sparse_attach(joined->sparse, joined->memory, joined->size, &joined->attachment) == HB_OK;
    return joined->attached;
}

/* The callback of a join, which holds no lock of a pool: frees the parts, and puts memory behind the joined chunk. */
static void move_memory(hipError_t status, void *payload)
{
    struct chunk *joined = *(struct chunk **)payload;
    struct device *device = device_of_agent(joined->sparse.agent);
    lock_acquire(&device->memory_lock);
    list_for_each_safe(struct chunk, part, &joined->parts, link)
        chunk_release(part);
    bool done = attach(joined) || status != hipSuccess;
    lock_release(&device->memory_lock);

    uint64_t deadline = clock_now() + JOIN_PATIENCE;
    for (unsigned round = 0; !done && clock_now() < deadline; backoff(&round))
        done = attach(joined) || device_error(device) != hipSuccess;
    if (!done)
        error_log("something else has taken %zu bytes of device %d that a pool was to get, so their use will fault",
                  joined->size, device->ordinal);
    chunk_release(joined);
}

static bool queue_move(struct pool *pool, struct stream *stream, struct chunk *joined)
{
    joined->references++;
    lock_release(&pool->lock);
    bool queued = callback_add(stream, move_memory, (const void *)&joined, sizeof(struct chunk *)) == hipSuccess;
    lock_acquire(&pool->lock);
    joined->references -= !queued;
    return queued;
}

struct block *pool_join_chunks(struct pool *pool, struct stream *stream, size_t size)
{
    struct block *block = pool->handle_types ? NULL : chunk_create(pool, 0);
    if (!block)
        return NULL;
    struct chunk *joined = block->chunk;
    struct list taken = LIST_INITIALIZER(taken);
    if (!gather_parts(joined, stream, size, &taken) || !reserve_addresses(joined, pool->device->agent) ||
        !follow_frees(pool, stream, &taken) || !queue_move(pool, stream, joined)) {
        while (!list_empty(&joined->parts))
            list_move(&pool->chunks, joined->parts.next);
        put_back(pool, &taken);
        return chunk_abandon(block);
    }
    list_for_each_safe(struct block, old, &taken, bin_link) {
        block_forget_stream(old);
        free(old);
    }
    block->size = joined->size;
    block_set_stream(block, stream);
    return chunk_adopt(pool, block);
}
