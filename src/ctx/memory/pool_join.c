#include "ctx/memory/pool_join.h"

#include "ctx/stream/list.h"
#include "ctx/stream/order.h"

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
    /* An idle block gets the stream too, or it might merge with a neighbour that waits for another. */
    if (block_may_reuse(pool, block, stream))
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

/*
 * Makes the stream wait for those that have freed the blocks. A free leaves no packet to wait for, so the wait is for
 * all their present work. It may need room in a ring, so the lock is let go.
 */
static void follow_frees(struct pool *pool, struct stream *stream, struct list *taken)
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
