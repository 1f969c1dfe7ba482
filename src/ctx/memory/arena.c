#include "ctx/memory/arena.h"

#include <stdlib.h>

#include "ctx/stream/deferred.h"
#include "ctx/stream/order.h"

#define LARGE_PAGE (2 * MIB)

enum {
    /* A segment is this many times the block that it is made for, so that a larger one can take that block's place. */
    SEGMENT_SLACK = 8,
    /* Memory moves between arenas in whole chunks, so none is more than this part of the device. */
    CHUNKS_PER_DEVICE = 64,
    LOOKS_AT_ABANDONED = 4,
};

struct lock arena_lock;

struct arena_set *arena_set_of(const struct device *device)
{
    static struct arena_set sets[HB_MAX_AGENTS];
    struct arena_set *set = &sets[device->ordinal];
    if (!set->arenas.next) {
        list_init(&set->arenas);
        list_init(&set->abandoned);
        list_init(&set->holders);
        list_init(&set->handovers);
    }
    return set;
}

uint64_t arena_figure(const struct device *device, hipGraphMemAttributeType which, bool restart)
{
    lock_acquire(&arena_lock);
    uint64_t *figures = arena_set_of(device)->figures;
    uint64_t bytes = figures[which] = restart ? 0 : figures[which];
    lock_release(&arena_lock);
    return bytes;
}

/* In hipGraphMemAttributeType, each current figure is followed by its highest value. */
static void count(const struct arena *arena, hipGraphMemAttributeType current, size_t bytes, bool add)
{
    uint64_t *figure = &arena_set_of(arena->device)->figures[current];
    figure[0] += add ? bytes : -bytes;
    figure[1] = add ? max_u64(figure[1], figure[0]) : figure[1];
}

static void count_spare(const struct arena_chunk *chunk, bool add)
{
    struct arena *arena = chunk->arena;
    struct arena_set *set = arena_set_of(arena->device);
    size_t change = add ? chunk->range.size : -chunk->range.size;
    arena->spare += change;
    set->spare += change;
    if (add)
        list_move(&set->holders, &arena->holder_link);
    else if (!arena->spare)
        list_remove(&arena->holder_link);
}

void arena_chunk_set_backed(struct arena_chunk *chunk, bool backed)
{
    if (backed == chunk->backed)
        return;
    chunk->backed = backed;
    count(chunk->arena, hipGraphMemAttrReservedMemCurrent, chunk->range.size, backed);
    if (!chunk->live_blocks)
        count_spare(chunk, backed);
}

bool arena_chunk_attach(struct arena_chunk *chunk)
{
    const struct arena *arena = chunk->arena;
    if (chunk->attached)
        return true;
    if (hb_sparse_attach(arena->sparse, (void *)chunk->range.start, chunk->range.size, &chunk->memory) != HB_OK)
        return false;
    chunk->attached = true;
    arena->device->allocated += chunk->range.size;
    return true;
}

void arena_chunk_detach(struct arena_chunk *chunk)
{
    const struct arena *arena = chunk->arena;
    if (!chunk->attached)
        return;
    hb_sparse_detach(arena->sparse, (void *)chunk->range.start, chunk->range.size, chunk->memory);
    chunk->attached = false;
    arena->device->allocated -= chunk->range.size;
}

void arena_set_use(struct arena *arena, struct arena_use *use, struct hb_signal *signal, uint64_t stream)
{
    if (use->signal)
        list_remove(&use->link);
    hb_signal_release(use->signal);
    use->signal = signal;
    use->stream = stream;
    if (signal)
        list_append(&arena->uses, &use->link);
}

bool arena_forget_ended_uses(struct arena *arena)
{
    while (!list_empty(&arena->uses)) {
        struct arena_use *use = container_of(arena->uses.next, struct arena_use, link);
        if (!hb_signal_done(use->signal))
            return false;
        arena_set_use(arena, use, NULL, 0);
    }
    return !arena->holds;
}

struct arena *arena_create(struct device *device, hb_agent_set users)
{
    struct arena *arena = malloc(sizeof(*arena));
    if (!arena)
        return NULL;
    *arena = (struct arena){.device = device, .sparse = {device->agent, users}, .references = 1};
    list_init(&arena->holder_link);
    list_init(&arena->segments);
    list_init(&arena->chunks);
    list_init(&arena->uses);
    list_init(&arena->wanted);
    list_append(&arena_set_of(device)->arenas, &arena->link);
    return arena;
}

/* Takes the entries that overlap `range` out of the pointer map, and widens `range` to cover them. */
static void take_entries(struct range *range)
{
    struct allocation entry;
    while (pointer_map_next(range->start, &entry) && entry.range.start < range->start + range->size &&
           pointer_map_take(entry.gpu, ALLOCATION_BIT(ALLOCATION_GRAPH), &entry)) {
        uintptr_t end = max_u64(range->start + range->size, entry.range.start + entry.range.size);
        range->start = min_u64(range->start, entry.range.start);
        range->size = end - range->start;
    }
}

static void leave_pointer_map(const struct arena *arena)
{
    list_for_each_item(const struct arena_segment, segment, &arena->segments, link)
        take_entries(&(struct range){.start = (uintptr_t)segment->start, .size = segment->size});
}

static void give_up_addresses(struct arena *arena)
{
    while (!list_empty(&arena->uses))
        arena_set_use(arena, container_of(arena->uses.next, struct arena_use, link), NULL, 0);
    list_for_each_safe(struct arena_chunk, chunk, &arena->chunks, link) {
        arena_chunk_set_backed(chunk, false);
        arena_chunk_detach(chunk);
        free(chunk);
    }
    list_for_each_safe(struct arena_segment, segment, &arena->segments, link) {
        hb_sparse_unreserve(arena->sparse, segment->start, segment->size);
        free(segment);
    }
    list_init(&arena->chunks);
    list_init(&arena->segments);
    arena->chunks_by_address.root = NULL;
}

static void destroy(struct arena *arena)
{
    give_up_addresses(arena);
    list_remove(&arena->link);
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    free(arena);
}

static void append_all(struct list *to, struct list *from)
{
    while (!list_empty(from))
        list_move(to, from->next);
}

/*
 * Destroys abandoned arenas whose work has ended. Busy ones go to the back of the list, so that they do not hide the
 * others from the next call.
 */
static void destroy_abandoned(struct arena_set *set, size_t looks)
{
    struct list busy = LIST_INITIALIZER(busy);
    for (struct list *link = set->abandoned.next; link != &set->abandoned && looks; looks--) {
        struct arena *arena = container_of(link, struct arena, link);
        link = link->next;
        list_remove(&arena->link);
        if (arena_forget_ended_uses(arena))
            destroy(arena);
        else
            list_append(&busy, &arena->link);
    }
    append_all(&set->abandoned, &busy);
}

void arena_release(struct arena *arena)
{
    if (--arena->references)
        return;
    struct arena_set *set = arena_set_of(arena->device);
    leave_pointer_map(arena);
    list_move(set->abandoned.next, &arena->link);
    destroy_abandoned(set, LOOKS_AT_ABANDONED);
}

size_t arena_reclaim(struct arena_set *set, size_t wanted, size_t kept, size_t looks)
{
    size_t spare = set->spare;
    struct list busy = LIST_INITIALIZER(busy);
    destroy_abandoned(set, looks);
    for (; looks && spare - set->spare < wanted && set->spare > kept && !list_empty(&set->holders); looks--) {
        struct arena *arena = container_of(set->holders.next, struct arena, holder_link);
        if (arena->claimant || !arena_forget_ended_uses(arena)) {
            list_move(&busy, &arena->holder_link);
            continue;
        }
        list_for_each_item(struct arena_chunk, chunk, &arena->chunks, link) {
            if (arena_chunk_is_spare(chunk)) {
                arena_chunk_set_backed(chunk, false);
                arena_chunk_detach(chunk);
            }
        }
    }
    append_all(&set->holders, &busy);
    return spare - set->spare;
}

bool arena_trim(struct device *device)
{
    lock_acquire(&arena_lock);
    size_t freed = arena_reclaim(arena_set_of(device), SIZE_MAX, 0, SIZE_MAX);
    lock_release(&arena_lock);
    return freed != 0;
}

struct arena *arena_at(const void *address)
{
    struct allocation entry;
    return pointer_map_find(address, &entry) && entry.kind == ALLOCATION_GRAPH ? entry.object : NULL;
}

void arena_narrow(struct allocation *entry, const void *pointer)
{
    if (entry->kind != ALLOCATION_GRAPH)
        return;
    lock_acquire(&arena_lock);
    const struct arena *arena = arena_at(pointer);
    const struct range *block = arena ? range_tree_find(&arena->live, (uintptr_t)pointer) : NULL;
    if (block) {
        entry->range = *block;
        entry->gpu = (char *)block->start;
    }
    lock_release(&arena_lock);
}

struct arena_segment *arena_add_segment(struct arena *arena, size_t size)
{
    struct arena_segment *segment = calloc(1, sizeof(*segment));
    if (!segment)
        return NULL;
    size_t doubled =
        list_empty(&arena->segments) ? 0 : 2 * container_of(arena->segments.previous, struct arena_segment, link)->size;
    size_t roomy = min_u64(max_u64(SEGMENT_SLACK * size, doubled), arena->device->agent->info.memory_size);
    segment->size = align_up(max_u64(roomy, size), LARGE_PAGE);
    segment->start = hb_sparse_reserve(arena->sparse, align_up(size, LARGE_PAGE), &segment->size);
    if (!segment->start) {
        free(segment);
        return NULL;
    }
    list_append(&arena->segments, &segment->link);
    return segment;
}

/* Chunks start small, since a graph may allocate only a few bytes, and double up to large pages. */
static bool cover(struct arena *arena, struct arena_segment *segment, size_t needed)
{
    size_t largest = align_up(arena->device->agent->info.memory_size / CHUNKS_PER_DEVICE, LARGE_PAGE);
    size_t end = HB_SPARSE_GRANULE;
    while (end < min_u64(needed, LARGE_PAGE))
        end *= 2;
    end = align_up(needed, end);

    while (segment->covered < end) {
        struct arena_chunk *chunk = calloc(1, sizeof(*chunk));
        if (!chunk)
            return false;
        chunk->arena = arena;
        chunk->range.start = (uintptr_t)segment->start + segment->covered;
        chunk->range.size = min_u64(end - segment->covered, largest - segment->covered % LARGE_PAGE);
        list_init(&chunk->wanted_link);
        list_append(&arena->chunks, &chunk->link);
        range_tree_insert(&arena->chunks_by_address, &chunk->range);
        segment->covered += chunk->range.size;
    }
    return true;
}

/* Copies are checked against the pointer map, whose entries cannot overlap. So blocks that do share one entry. */
static bool enter_pointer_map(struct arena *arena, struct range range)
{
    struct allocation entry;
    if (pointer_map_find((void *)range.start, &entry) &&
        range.start + range.size <= entry.range.start + entry.range.size)
        return true;
    take_entries(&range);
    return pointer_map_add(&(struct allocation){
               .range = {.start = range.start, .size = range.size},
               .gpu = (char *)range.start,
               .device = arena->device,
               .users = arena->sparse.users,
               .object = arena,
               .kind = ALLOCATION_GRAPH,
           }) == hipSuccess;
}

bool arena_add_block(struct arena *arena, struct arena_segment *segment, struct arena_block *block)
{
    if (!cover(arena, segment, block->range.start + block->range.size - (uintptr_t)segment->start) ||
        !enter_pointer_map(arena, block->range))
        return false;
    block->arena = arena;
    block->next = arena->blocks;
    arena->blocks = block;
    return true;
}

/* The block's first chunk if `chunk` is NULL, and otherwise the next. NULL past its last. */
static struct arena_chunk *next_chunk(const struct arena_block *block, const struct arena_chunk *chunk)
{
    uintptr_t address = chunk ? chunk->range.start + chunk->range.size : block->range.start;
    if (address >= block->range.start + block->range.size)
        return NULL;
    return container_of(range_tree_find(&block->arena->chunks_by_address, address), struct arena_chunk, range);
}

void arena_want(const struct arena_block *block)
{
    for (struct arena_chunk *chunk = NULL; (chunk = next_chunk(block, chunk));)
        if (!chunk->backed && list_empty(&chunk->wanted_link))
            list_append(&block->arena->wanted, &chunk->wanted_link);
}

void arena_forget_wanted(struct arena *arena)
{
    while (!list_empty(&arena->wanted))
        list_remove(arena->wanted.next);
}

struct arena_block *arena_live_overlap(const struct arena_block *block)
{
    struct range *next = range_tree_next(&block->arena->live, block->range.start);
    bool overlaps = next && next->start < block->range.start + block->range.size;
    return overlaps ? container_of(next, struct arena_block, range) : NULL;
}

/* Makes a block live or not, and does the accounts. The caller changes the arena's references. */
static void change_life(struct arena_block *block, bool live)
{
    struct arena *arena = block->arena;
    block->live = live;
    if (live)
        range_tree_insert(&arena->live, &block->range);
    else
        range_tree_remove(&arena->live, &block->range);
    count(arena, hipGraphMemAttrUsedMemCurrent, block->range.size, live);
    for (struct arena_chunk *chunk = NULL; (chunk = next_chunk(block, chunk));) {
        bool was_spare = arena_chunk_is_spare(chunk);
        chunk->live_blocks += live ? 1 : -1;
        if (was_spare != arena_chunk_is_spare(chunk))
            count_spare(chunk, !was_spare);
    }
}

void arena_set_live(struct arena_block *block, bool live)
{
    if (live) {
        block->arena->references++;
        for (struct arena_block *other; (other = arena_live_overlap(block)); block->arena->references--)
            change_life(other, false);
        change_life(block, true);
    } else if (block->live) {
        change_life(block, false);
        arena_release(block->arena);
    }
}

/*
 * Takes an arena's addresses at a reset. Graphs may outlive that, so the arena itself stays until they have let go of
 * it.
 */
static void lose(struct arena *arena)
{
    arena->references++;
    while (arena->live.root)
        arena_set_live(container_of(arena->live.root, struct arena_block, range), false);
    leave_pointer_map(arena);
    give_up_addresses(arena);
    arena->lost = true;
    list_remove(&arena->link);
    if (!--arena->references)
        destroy(arena);
}

void arena_forget_device(struct device *device)
{
    lock_acquire(&arena_lock);
    struct arena_set *set = arena_set_of(device);
    for (unsigned round = 0; !list_empty(&set->handovers);) {
        lock_release(&arena_lock);
        backoff(&round);
        lock_acquire(&arena_lock);
    }
    append_all(&set->arenas, &set->abandoned);
    list_for_each_safe(struct arena, arena, &set->arenas, link)
        lose(arena);
    set->figures[hipGraphMemAttrUsedMemHigh] = set->figures[hipGraphMemAttrReservedMemHigh] = 0;
    lock_release(&arena_lock);
}

/* The caller holds `arena_lock`. */
static struct arena_block *live_block_at(const void *address)
{
    const struct arena *arena = arena_at(address);
    struct range *range = arena ? range_tree_find_start(&arena->live, (uintptr_t)address) : NULL;
    return range ? container_of(range, struct arena_block, range) : NULL;
}

static hipError_t report_not_live(const void *address)
{
    return error_report(hipErrorInvalidValue,
                        "%p is memory of a graph, but not the start of an allocation that is live now", address);
}

hipError_t arena_free(void *address, struct stream *stream)
{
    struct allocation entry;
    if (!pointer_map_find(address, &entry) || entry.kind != ALLOCATION_GRAPH)
        return hipErrorNotFound;
    struct hb_signal *signal = NULL;
    hipError_t error = stream_mark(stream, false, &signal);
    if (error != hipSuccess)
        return error;

    lock_acquire(&arena_lock);
    struct arena_block *block = live_block_at(address);
    bool found = block != NULL;
    if (found) {
        arena_set_use(block->arena, &block->freed, hb_signal_retain(signal), stream->id);
        arena_set_live(block, false);
    }
    lock_release(&arena_lock);
    hb_signal_release(signal);
    return found ? hipSuccess : report_not_live(address);
}

static void end_hold(void *payload)
{
    struct arena *arena = *(struct arena **)payload;
    lock_acquire(&arena_lock);
    arena->holds--;
    arena_release(arena);
    lock_release(&arena_lock);
}

hipError_t arena_free_after(void *address, hb_agent_set others)
{
    lock_acquire(&arena_lock);
    struct arena_block *block = live_block_at(address);
    if (!block) {
        lock_release(&arena_lock);
        return report_not_live(address);
    }
    struct arena *arena = block->arena;
    struct deferral deferral = {arena->device, others, end_hold, .source = arena};
    list_for_each_item(const struct arena_segment, segment, &arena->segments, link)
        deferral.device_bytes += segment->covered;
    if (arena->holds++)
        deferral.device_bytes = DEFERRED_COUNTED;
    arena->references++;
    arena_set_live(block, false);
    lock_release(&arena_lock);
    deferred_release(&deferral, (void *)&arena, sizeof(struct arena *));
    return hipSuccess;
}
