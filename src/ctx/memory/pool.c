#include "ctx/memory/pool.h"

#include <stdlib.h>

#include "ctx/core/context.h"
#include "ctx/memory/arena.h"
#include "ctx/memory/capacity.h"
#include "ctx/stream/callback.h"
#include "ctx/stream/deferred.h"
#include "ctx/stream/wait.h"

#define BLOCK_ALIGNMENT 512
#define CHUNK_ALIGNMENT (2 * MIB)

enum {
    RESERVED = hipMemPoolAttrReservedMemCurrent,
    USED = hipMemPoolAttrUsedMemCurrent,
    LOOKS_PER_BIN = 32,  /* on the first try; blocks that other streams still hold must not make allocating slow */
    LOOKS_PER_WAIT = 32, /* at such blocks, since they must not make waits slow either */
};

/* How long a full pool waits for frees before it joins chunks. ROCr knows less of those, so they are second best. */
#define PATIENCE SECOND
/* How long a join tries again when another process has taken the memory that it freed. */
#define JOIN_PATIENCE (10 * SECOND)

struct chunk {
    struct list link; /* in the pool's `chunks`, or in another chunk's `parts` */
    struct pool *pool;
    char *memory;
    size_t size;
    uint64_t id;
    struct list blocks;     /* by address */
    atomic_uint references; /* that list, and the callback of a join */

    /* A joined chunk has addresses of its own, and gets the memory of its `parts` in a stream's order. */
    struct hb_sparse sparse; /* its agent is NULL for any other chunk */
    struct list parts;
    bool attached;
    uint64_t attachment;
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
static void count(struct pool *pool, int current, int64_t change)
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

static void bin_remove(struct pool *pool, struct block *block)
{
    int bin = highest_bit(block->size);
    list_remove(&block->bin_link);
    list_remove(&block->state_link);
    if (list_empty(&pool->bins[bin]))
        pool->bin_mask &= ~(UINT64_C(1) << bin);
}

static void forget_stream(struct block *block)
{
    if (block->stream)
        stream_release(block->stream);
    block->stream = NULL;
}

/* From now on a free block waits for the work that `stream` has now. */
static void set_stream(struct block *block, struct stream *stream)
{
    stream_retain(stream);
    forget_stream(block);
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
        forget_stream(low);
        low->stream = high->stream;
        low->serial = high->serial;
    } else {
        forget_stream(high);
    }
    low->size += high->size;
    list_remove(&high->link);
    struct pool *pool = low->chunk->pool;
    free(pool->spare);
    pool->spare = high;
    return true;
}

/*
 * Puts a free block in its bin, joined with its free neighbours. Those that wait for a stream are joined only if
 * `with_pending`.
 */
static void shelve(struct pool *pool, struct block *block, bool with_pending)
{
    struct block *other = free_neighbour(block, block->link.next);
    if (other && (with_pending || !other->stream)) {
        bin_remove(pool, other);
        if (!merge(block, other))
            bin_add(pool, other);
    }
    other = free_neighbour(block, block->link.previous);
    if (other && (with_pending || !other->stream)) {
        bin_remove(pool, other);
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
            bin_remove(pool, block);
            forget_stream(block);
            shelve(pool, block, false);
            continue;
        }
        list_move(&pool->pending, &block->state_link);
        first_put_back = first_put_back ? first_put_back : block;
        looks--;
    }
}

/* Needs no lock. */
static void release_chunk(struct chunk *chunk)
{
    if (--chunk->references)
        return;
    if (chunk->attached)
        hb_sparse_detach(chunk->sparse, chunk->memory, chunk->size, chunk->attachment);
    if (chunk->sparse.agent)
        hb_sparse_unreserve(chunk->sparse, chunk->memory, chunk->size);
    else
        hb_memory_free(chunk->memory);
    free(chunk);
}

static void free_chunk(struct pool *pool, struct chunk *chunk)
{
    list_for_each_safe(struct block, block, &chunk->blocks, link) {
        if (block->requested)
            pointer_map_take(block->memory, ALLOCATION_BIT(ALLOCATION_POOL), &(struct allocation){0});
        else
            bin_remove(pool, block);
        forget_stream(block);
        free(block);
    }
    count(pool, RESERVED, -(int64_t)chunk->size);
    pool->device->allocated -= chunk->size;
    list_remove(&chunk->link);
    release_chunk(chunk);
    free(pool->spare);
    pool->spare = NULL;
}

/* Gives idle chunks back to ROCr until the pool holds at most `keep` bytes. Gives whether there were any. */
static bool trim(struct pool *pool, size_t keep, size_t looks)
{
    uint64_t reserved = pool->attributes[RESERVED];
    if (reserved > keep)
        sweep(pool, looks);
    while (pool->attributes[RESERVED] > keep && !list_empty(&pool->unused))
        free_chunk(pool, container_of(pool->unused.next, struct block, state_link)->chunk);
    return pool->attributes[RESERVED] < reserved;
}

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

/* By how much the pool may still grow. */
static size_t room_to_limit(const struct pool *pool)
{
    size_t limit = pool->max_size ? align_up(pool->max_size, CHUNK_ALIGNMENT) : SIZE_MAX;
    return limit - min_u64(pool->attributes[RESERVED], limit);
}

/* Makes a chunk with one free block, which is in no bin, and no memory. NULL for want of host memory. */
static struct block *create_chunk(struct pool *pool, size_t size)
{
    static _Atomic uint32_t last_id;

    struct chunk *chunk = malloc(sizeof(*chunk));
    struct block *block = malloc(sizeof(*block));
    if (!chunk || !block) {
        free(chunk);
        free(block);
        return NULL;
    }
    /* Chunks' ids count down, so that none equals an id of the pointer map's. */
    *chunk = (struct chunk){.pool = pool, .size = size, .id = --last_id, .references = 1};
    *block = (struct block){.chunk = chunk, .size = size};
    list_init(&chunk->parts);
    list_init(&chunk->blocks);
    list_append(&chunk->blocks, &block->link);
    return block;
}

/* Undoes create_chunk(), and gives back the addresses that the chunk has got since. */
static struct block *abandon_chunk(struct block *block)
{
    release_chunk(block->chunk);
    free(block);
    return NULL;
}

static struct block *adopt_chunk(struct pool *pool, struct block *block)
{
    block->memory = block->chunk->memory;
    list_append(&pool->chunks, &block->chunk->link);
    bin_add(pool, block);
    return block;
}

NEVER_INLINE static struct block *add_chunk(struct pool *pool, size_t size)
{
    size_t whole = align_up(size, CHUNK_ALIGNMENT);
    struct block *block = create_chunk(pool, whole);
    if (!block)
        return NULL;
    void *memory = NULL;
    /* The lock keeps us from taking memory that is on its way to a graph or to a joined chunk. */
    lock_acquire(&pool->device->memory_lock);
    enum hb_status status = hb_memory_allocate(pool->device->agent, HB_MEMORY_DEVICE, whole, pool->users, &memory);
    lock_release(&pool->device->memory_lock);
    if (status != HB_OK)
        return abandon_chunk(block);
    hb_memory_mark_ours(memory);
    block->chunk->memory = memory;
    count(pool, RESERVED, (int64_t)whole);
    pool->device->allocated += whole;
    context_note_use(pool->device->primary);
    return adopt_chunk(pool, block);
}

static bool may_reuse(const struct pool *pool, const struct block *block, struct stream *stream)
{
    return !block->stream || block->stream == stream ||
           (pool->attributes[hipMemPoolReuseFollowEventDependencies] &&
            stream_follows(stream, block->stream, block->serial)) ||
           (pool->attributes[hipMemPoolReuseAllowOpportunistic] && stream_has_passed(block->stream, block->serial));
}

/* A free block of at least `size` bytes that `stream` may use now. */
static struct block *find_block(struct pool *pool, struct stream *stream, size_t size, size_t looks_per_bin)
{
    for (uint64_t bins = pool->bin_mask >> highest_bit(size) << highest_bit(size); bins; bins &= bins - 1) {
        size_t looks = 0;
        list_for_each_item(struct block, block, &pool->bins[__builtin_ctzll(bins)], bin_link) {
            if (block->size >= size && may_reuse(pool, block, stream))
                return block;
            if (++looks == looks_per_bin)
                break;
        }
    }
    return NULL;
}

/* Takes the front of a free block. */
static hipError_t take_block(struct pool *pool, struct block *block, size_t size, size_t requested)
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

    bin_remove(pool, block);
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
    forget_stream(block);
    block->requested = requested;
    count(pool, USED, (int64_t)requested);
    return hipSuccess;
}

/* The ways to get at free blocks, in the order in which a full pool tries them. */
enum reuse {
    AS_ORDERED,   /* the stream follows their frees already */
    AFTER_A_WAIT, /* it is made to wait, on the GPU, for the streams that freed them */
    REUSE_WAYS
};

static bool can_have(const struct pool *pool, const struct block *block, struct stream *stream, enum reuse way)
{
    return !block->requested && ((way == AFTER_A_WAIT && pool->attributes[hipMemPoolReuseAllowInternalDependencies]) ||
                                 may_reuse(pool, block, stream));
}

/* Moves a free block from its bin to `taken`, where it is safe from other calls while the lock is let go. */
static void set_aside(struct pool *pool, struct block *block, struct stream *stream, struct list *taken)
{
    bin_remove(pool, block);
    if (block->stream && may_reuse(pool, block, stream))
        set_stream(block, stream);
    block->requested = block->size;
    list_append(taken, &block->bin_link);
}

static void put_back(struct pool *pool, struct list *taken)
{
    list_for_each_safe(struct block, block, taken, bin_link) {
        block->requested = 0;
        shelve(pool, block, true);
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
            set_stream(block, stream);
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

/* Makes a block for the stream out of one or more free neighbours, whichever streams have freed them. */
static struct block *join_neighbours(struct pool *pool, struct stream *stream, size_t size)
{
    struct list taken = LIST_INITIALIZER(taken);
    for (enum reuse way = 0; way < REUSE_WAYS; way++) {
        list_for_each_item(struct chunk, chunk, &pool->chunks, link) {
            if (!set_aside_neighbours(chunk, stream, size, way, &taken))
                continue;
            follow_frees(pool, stream, &taken);
            put_back(pool, &taken);
            return find_block(pool, stream, size, SIZE_MAX);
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
            missing && joined->size && missing <= room_to_limit(pool) ? add_chunk(pool, missing) : NULL;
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
        release_chunk(part);
    bool done = attach(joined) || status != hipSuccess;
    lock_release(&device->memory_lock);

    uint64_t deadline = clock_now() + JOIN_PATIENCE;
    for (unsigned round = 0; !done && clock_now() < deadline; backoff(&round))
        done = attach(joined) || device_error(device) != hipSuccess;
    if (!done)
        error_log("something else has taken %zu bytes of device %d that a pool was to get, so their use will fault",
                  joined->size, device->ordinal);
    release_chunk(joined);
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

/*
 * Makes one chunk out of several whose frees have yet to take effect. Its addresses can be given out now, and the
 * stream's later work waits until the memory has moved. Other processes could not open it, so a pool that may be shared
 * does without.
 */
static struct block *join_chunks(struct pool *pool, struct stream *stream, size_t size)
{
    struct block *block = pool->handle_types ? NULL : create_chunk(pool, 0);
    if (!block)
        return NULL;
    struct chunk *joined = block->chunk;
    struct list taken = LIST_INITIALIZER(taken);
    if (!gather_parts(joined, stream, size, &taken) || !reserve_addresses(joined, pool->device->agent) ||
        !follow_frees(pool, stream, &taken) || !queue_move(pool, stream, joined)) {
        while (!list_empty(&joined->parts))
            list_move(&pool->chunks, joined->parts.next);
        put_back(pool, &taken);
        return abandon_chunk(block);
    }
    list_for_each_safe(struct block, old, &taken, bin_link) {
        forget_stream(old);
        free(old);
    }
    block->size = joined->size;
    set_stream(block, stream);
    return adopt_chunk(pool, block);
}

/* Whether the device and the pool's limit leave room for `size`, once all pending frees have taken effect. */
static bool may_fit_later(const struct pool *pool, size_t size)
{
    const struct device *device = pool->device;
    size_t room = device->agent->info.memory_size - min_u64(device->allocated, device->agent->info.memory_size);
    room = min_u64(room, room_to_limit(pool));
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
    if (size <= room_to_limit(pool))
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
    if (size <= room_to_limit(pool) || pool->attributes[USED] + size > align_up(pool->max_size, CHUNK_ALIGNMENT))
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
    struct block *block = find_block(pool, stream, size, SIZE_MAX);
    if (!block && may_grow(pool, size))
        block = add_chunk(pool, size);
    return block ? block : join_neighbours(pool, stream, size);
}

COLD static struct block *find_block_when_full(struct pool *pool, struct stream *stream, size_t size)
{
    struct block *block = find_block(pool, stream, size, SIZE_MAX);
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
    return block ? block : join_chunks(pool, stream, size);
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
    if (size <= pool->device->agent->info.memory_size) {
        block = find_block(pool, stream, rounded, LOOKS_PER_BIN);
        if (!block && rounded <= room_to_limit(pool))
            block = add_chunk(pool, rounded);
        if (!block)
            block = find_block_when_full(pool, stream, rounded);
    }
    error = block
                ? take_block(pool, block, rounded, size)
                : error_report(hipErrorOutOfMemory, "cannot allocate %zu bytes from a pool of device %d that holds %zu",
                               size, pool->device->ordinal, (size_t)pool->attributes[RESERVED]);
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
        set_stream(block, stream);
    shelve(pool, block, true);
    if (pool->attributes[RESERVED] > pool->attributes[hipMemPoolAttrReleaseThreshold])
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
    count(pool, USED, -(int64_t)block->requested);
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
    take_back(pool, block, NULL);
    lock_release(&pool->lock);
    pool_after_wait(device, hipSuccess);
}

void pool_free_after(struct block *block, hb_agent_set others)
{
    struct pool *pool = block->chunk->pool;
    lock_acquire(&pool->lock);
    count(pool, USED, -(int64_t)block->requested);
    lock_release(&pool->lock);
    deferred_release(&(struct deferral){pool->device, others, take_back_deferred, .device_bytes = block->chunk->size,
                                        .source = pool},
                     (void *)&block, sizeof(struct block *));
}

void pool_trim(struct pool *pool, size_t keep)
{
    lock_acquire(&pool->lock);
    trim(pool, keep, SIZE_MAX);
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
        trimmed |= trim(pool, threshold, LOOKS_PER_WAIT);
        if (pool->attributes[RESERVED] > threshold && !list_empty(&pool->pending))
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
        trimmed |= trim(pool, 0, SIZE_MAX);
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
    trim(pool, 0, SIZE_MAX);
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
            free_chunk(pool, chunk);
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
        enum hb_status status = chunk->sparse.agent ? HB_OK : hb_memory_share(chunk->memory, users);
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
