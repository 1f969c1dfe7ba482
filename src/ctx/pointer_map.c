#include "ctx/pointer_map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    REMEMBERED = 64
};

/* Further than this from an allocation, an address is not called near it. */
#define NEAR (64 * MIB)

static struct {
    struct lock lock;
    struct range_tree tree;
    uint64_t last_id;
    uint64_t taken;
    struct allocation *lately_taken[REMEMBERED];
    struct allocation *spare; /* saves the next entry a malloc() */
} map;

static struct allocation *allocation_of(struct range *range)
{
    return range ? container_of(range, struct allocation, range) : NULL;
}

static struct allocation *lock_and_find(const void *pointer)
{
    lock_acquire(&map.lock);
    return allocation_of(range_tree_find(&map.tree, (uintptr_t)pointer));
}

static bool copy_and_unlock(const struct allocation *allocation, struct allocation *copy)
{
    if (allocation)
        *copy = *allocation;
    lock_release(&map.lock);
    return allocation != NULL;
}

hipError_t pointer_map_add(const struct allocation *allocation)
{
    hipError_t error = hipErrorOutOfMemory;
    lock_acquire(&map.lock);
    struct allocation *stored = map.spare ? map.spare : malloc(sizeof(*stored));
    if (stored) {
        *stored = *allocation;
        stored->id = ++map.last_id;
        error = range_tree_insert(&map.tree, &stored->range) ? hipErrorAlreadyMapped : hipSuccess;
        map.spare = error == hipSuccess ? NULL : stored;
    }
    lock_release(&map.lock);
    return error;
}

bool pointer_map_find(const void *pointer, struct allocation *found)
{
    return copy_and_unlock(lock_and_find(pointer), found);
}

bool pointer_map_next(uintptr_t address, struct allocation *found)
{
    lock_acquire(&map.lock);
    return copy_and_unlock(allocation_of(range_tree_next(&map.tree, address)), found);
}

bool pointer_map_take(const void *pointer, unsigned kinds, struct allocation *taken)
{
    struct allocation *allocation = lock_and_find(pointer);
    if (!allocation || allocation_offset(allocation, pointer) || !(kinds & ALLOCATION_BIT(allocation->kind)))
        return copy_and_unlock(NULL, taken);

    range_tree_remove(&map.tree, &allocation->range);
    struct allocation **memory = &map.lately_taken[map.taken++ % REMEMBERED];
    if (map.spare)
        free(map.spare);
    map.spare = *memory;
    *memory = allocation;
    return copy_and_unlock(allocation, taken);
}

void pointer_map_set_users(const void *pointer, hb_agent_set users)
{
    struct allocation *allocation = lock_and_find(pointer);
    if (allocation)
        allocation->users = users;
    lock_release(&map.lock);
}

bool pointer_map_set_synchronous(const void *pointer, bool synchronous)
{
    struct allocation *allocation = lock_and_find(pointer);
    if (allocation)
        allocation->synchronous = synchronous;
    lock_release(&map.lock);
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
