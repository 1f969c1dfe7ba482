#include "util/handle.h"

#include <string.h>
#include <sys/mman.h>

static struct handle_slot *handle_slot_at(const struct handle_table *table, uint32_t index)
{
    /* Pairs with the release store in take_fresh(). */
    char *chunk = atomic_load_explicit(&table->chunks->at[index >> HANDLE_CHUNK_BITS], memory_order_acquire);
    size_t offset = (index & ((1U << HANDLE_CHUNK_BITS) - 1)) * table->object_size;
    return chunk ? (struct handle_slot *)(chunk + offset) : NULL;
}

NEVER_INLINE void *handle_search(const struct handle_table *table, const void *handle)
{
    uintptr_t value = (uintptr_t)handle;
    struct handle_slot *slot = handle_slot_at(table, (value >> HANDLE_INDEX_SHIFT) & ((1U << HANDLE_INDEX_BITS) - 1));
    return slot && value && atomic_load_explicit(&slot->handle, memory_order_acquire) == value ? slot : NULL;
}

static struct handle_slot *take_fresh(struct handle_table *table)
{
    /* Slot 0 is left unused, so that the cache's entry for a NULL handle stays empty. */
    uint32_t index = table->used ? table->used : 1;
    if (index >> HANDLE_INDEX_BITS)
        return NULL;
    if (!handle_slot_at(table, index)) {
        /* Mapped rather than allocated: zeroed, aligned to cache lines, and resident only where used. */
        char *chunk = mmap(NULL, table->object_size << HANDLE_CHUNK_BITS, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (chunk == MAP_FAILED)
            return NULL;
        atomic_store_explicit(&table->chunks->at[index >> HANDLE_CHUNK_BITS], chunk, memory_order_release);
    }
    struct handle_slot *slot = handle_slot_at(table, index);
    slot->index = index;
    table->used = index + 1;
    return slot;
}

void *handle_allocate(struct handle_table *table)
{
    lock_acquire(&table->lock);
    struct handle_slot *slot = table->free_count <= HANDLE_RESTING ? take_fresh(table) : NULL;
    if (!slot && table->free_count) {
        slot = table->first_free;
        table->first_free = slot->next_free;
        table->free_count--;
    }
    lock_release(&table->lock);
    if (slot)
        memset(slot + 1, 0, table->object_size - sizeof(*slot));
    return slot;
}

void *handle_publish(const struct handle_table *table, struct handle_slot *slot)
{
    slot->generation++;
    uintptr_t value = (uintptr_t)table->kind << HANDLE_GENERATION_BITS | slot->generation;
    value = (value << HANDLE_INDEX_BITS | slot->index) << HANDLE_INDEX_SHIFT;
    atomic_store_explicit(&slot->handle, value, memory_order_release);
    if (slot->index % HANDLE_RECENT)
        atomic_store_explicit(&table->chunks->recent[slot->index % HANDLE_RECENT], slot, memory_order_release);
    return (void *)value;
}

bool handle_revoke(struct handle_slot *slot)
{
    return atomic_exchange(&slot->handle, 0) != 0;
}

void handle_free(struct handle_table *table, struct handle_slot *slot)
{
    atomic_store_explicit(&slot->handle, 0, memory_order_relaxed);
    if (slot->generation == (1U << HANDLE_GENERATION_BITS) - 1)
        return; /* every generation is used up, so the slot is never reused */
    lock_acquire(&table->lock);
    *(table->free_count++ ? &table->last_free->next_free : &table->first_free) = slot;
    table->last_free = slot;
    lock_release(&table->lock);
}

void *handle_next(struct handle_table *table, uint32_t *cursor)
{
    lock_acquire(&table->lock);
    uint32_t used = table->used;
    lock_release(&table->lock);
    while (*cursor < used) {
        struct handle_slot *slot = handle_slot_at(table, (*cursor)++);
        if (atomic_load_explicit(&slot->handle, memory_order_acquire))
            return slot;
    }
    return NULL;
}
