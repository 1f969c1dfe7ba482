#include "ctx/memory/pointer_map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "ctx/core/host_epoch.h"

enum {
    REMEMBERED = 64
};

/* Further than this from an allocation, an address is not called near it. */
#define NEAR (64 * MIB)

/*
 * Every copy looks here, so pointer_map_find() writes nothing that threads share: it reads, and then checks that
 * `version` has stood still. It may meet entries that have left the tree, so they are kept for reuse and never freed.
 */
static struct {
    _Atomic uint64_t version; /* odd during a change */
    struct lock lock;         /* guards every change */
    struct range_tree tree;
    uint64_t last_id;
    uint64_t taken;
    struct allocation *lately_taken[REMEMBERED];
    struct allocation *spares; /* linked by `object` */
} map;

static void count_version(memory_order order)
{
    atomic_store_explicit(&map.version, atomic_load_explicit(&map.version, memory_order_relaxed) + 1, order);
}

static ALWAYS_INLINE void begin_change(void)
{
    lock_acquire(&map.lock);
    count_version(memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
}

static ALWAYS_INLINE void end_change(void)
{
    count_version(memory_order_release);
    lock_release(&map.lock);
}

static ALWAYS_INLINE struct allocation *allocation_of(struct range *range)
{
    return range ? container_of(range, struct allocation, range) : NULL;
}

static ALWAYS_INLINE struct allocation *find(const void *pointer)
{
    return allocation_of(range_tree_find(&map.tree, (uintptr_t)pointer));
}

static void keep_spare(struct allocation *allocation)
{
    allocation->range.left = allocation->range.right = NULL;
    allocation->object = map.spares;
    map.spares = allocation;
}

/*
 * Makes every wait count in `host_epoch` if a GPU may cache this memory while the host, a peer or another process
 * writes it.
 */
static ALWAYS_INLINE void note_writers(const struct allocation *allocation)
{
    const unsigned own = ALLOCATION_BIT(ALLOCATION_DEVICE) | ALLOCATION_BIT(ALLOCATION_POOL) |
                         ALLOCATION_BIT(ALLOCATION_ARRAY) | ALLOCATION_BIT(ALLOCATION_VARIABLE) |
                         ALLOCATION_BIT(ALLOCATION_GRAPH);
    bool private = (own & ALLOCATION_BIT(allocation->kind)) && !allocation->synchronous &&
                   !(allocation->users & (allocation->users - 1));
    bool uncached = allocation->kind == ALLOCATION_HOST && !(allocation->flags & hipHostMallocNonCoherent);
    if (!private && !uncached)
        host_epoch_count_markers();
}

hipError_t pointer_map_add(const struct allocation *allocation)
{
    hipError_t error = hipErrorOutOfMemory;
    note_writers(allocation);
    begin_change();
    struct allocation *stored = map.spares ? map.spares : calloc(1, sizeof(*stored));
    if (stored) {
        map.spares = stored->object;
        *stored = *allocation;
        stored->id = ++map.last_id;
        error = range_tree_insert(&map.tree, &stored->range) ? hipErrorAlreadyMapped : hipSuccess;
        if (error != hipSuccess)
            keep_spare(stored);
    }
    end_change();
    return error;
}

COLD static bool find_under_lock(const void *pointer, struct allocation *found)
{
    lock_acquire(&map.lock);
    const struct allocation *allocation = find(pointer);
    *found = allocation ? *allocation : (struct allocation){0};
    lock_release(&map.lock);
    return allocation != NULL;
}

__attribute__((no_sanitize("thread"))) bool pointer_map_find(const void *pointer, struct allocation *found)
{
    uint64_t version = atomic_load_explicit(&map.version, memory_order_acquire);
    if (unlikely(version % 2))
        return find_under_lock(pointer, found);
    const struct allocation *allocation = find(pointer);
    if (allocation)
        *found = *allocation;
    atomic_thread_fence(memory_order_acquire);
    if (unlikely(atomic_load_explicit(&map.version, memory_order_relaxed) != version))
        return find_under_lock(pointer, found);
    return allocation != NULL;
}

bool pointer_map_next(uintptr_t address, struct allocation *found)
{
    lock_acquire(&map.lock);
    const struct allocation *allocation = allocation_of(range_tree_next(&map.tree, address));
    if (allocation)
        *found = *allocation;
    lock_release(&map.lock);
    return allocation != NULL;
}

bool pointer_map_take(const void *pointer, unsigned kinds, struct allocation *taken)
{
    begin_change();
    struct allocation *allocation = find(pointer);
    bool takes = allocation && !allocation_offset(allocation, pointer) && (kinds & ALLOCATION_BIT(allocation->kind));
    if (takes) {
        range_tree_remove(&map.tree, &allocation->range);
        struct allocation **memory = &map.lately_taken[map.taken++ % REMEMBERED];
        if (*memory)
            keep_spare(*memory);
        *memory = allocation;
        *taken = *allocation;
    }
    end_change();
    return takes;
}

void pointer_map_set_users(const void *pointer, hb_agent_set users)
{
    begin_change();
    struct allocation *allocation = find(pointer);
    if (allocation) {
        allocation->users = users;
        note_writers(allocation);
    }
    end_change();
}

void pointer_map_add_copier(const void *first, const void *last, hb_agent_set copier)
{
    begin_change();
    for (struct range *range = range_tree_next(&map.tree, (uintptr_t)first); range && range->start <= (uintptr_t)last;
         range = range_tree_next(&map.tree, range->start + range->size))
        allocation_of(range)->copiers |= copier;
    end_change();
}

bool pointer_map_set_synchronous(const void *pointer, bool synchronous)
{
    begin_change();
    struct allocation *allocation = find(pointer);
    if (allocation) {
        allocation->synchronous = synchronous;
        note_writers(allocation);
    }
    end_change();
    return allocation != NULL;
}

static const struct allocation *find_lately_taken(uintptr_t address)
{
    for (uint64_t age = 1; age <= min_u64(map.taken, REMEMBERED); age++) {
        const struct allocation *allocation = map.lately_taken[(map.taken - age) % REMEMBERED];
        if (address - allocation->range.start < allocation->range.size)
            return allocation;
    }
    return NULL;
}

static void describe_place(const struct allocation *allocation, uintptr_t distance, const char *relation, char *text,
                           size_t size)
{
    static const char *const kinds[] = {
        [ALLOCATION_DEVICE] = "device memory",
        [ALLOCATION_HOST] = "pinned memory",
        [ALLOCATION_REGISTERED] = "registered memory",
        [ALLOCATION_ALIAS] = "registered memory",
        [ALLOCATION_VARIABLE] = "a variable",
        [ALLOCATION_IMPORTED] = "another process's memory",
        [ALLOCATION_POOL] = "a pool's memory",
        [ALLOCATION_MANAGED] = "managed memory",
        [ALLOCATION_MANAGED_VARIABLE] = "a managed variable",
        [ALLOCATION_ARRAY] = "an array",
        [ALLOCATION_MAPPED] = "mapped memory",
        [ALLOCATION_EXTERNAL] = "another API's memory",
        [ALLOCATION_GRAPH] = "a graph's memory",
    };
    snprintf(text, size, "which is %" PRIuPTR " bytes %s %zu bytes of %s at 0x%" PRIxPTR " (device %d)", distance,
             relation, allocation->range.size, kinds[allocation->kind], allocation->range.start,
             allocation->device->ordinal);
}

void pointer_map_describe(uintptr_t address, char *text, size_t size)
{
    lock_acquire(&map.lock);
    const struct allocation *below = allocation_of(range_tree_previous(&map.tree, address));
    const struct allocation *above = allocation_of(range_tree_next(&map.tree, address));
    const struct allocation *freed = find_lately_taken(address);
    uintptr_t past = below ? address - below->range.start - below->range.size : UINTPTR_MAX;
    uintptr_t before = above ? above->range.start - address : UINTPTR_MAX;

    if (below && below == above)
        describe_place(below, address - below->range.start, "into the", text, size);
    else if (freed)
        describe_place(freed, address - freed->range.start, "into the freed", text, size);
    else if (below && past <= before && past < NEAR)
        describe_place(below, past, "past the end of the", text, size);
    else if (above && before < NEAR)
        describe_place(above, before, "before the", text, size);
    else
        snprintf(text, size, "which is not near any memory of HIP's");
    lock_release(&map.lock);
}

hipError_t memory_report(hipError_t error, const void *pointer, const char *what)
{
    char place[256];
    pointer_map_describe((uintptr_t)pointer, place, sizeof(place));
    return error_report(error, "expected %s and got %p, %s", what, pointer, place);
}
