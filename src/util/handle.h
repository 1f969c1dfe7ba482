/*
 * Objects that programs name by handle. A handle holds a kind, a generation and an index, so a stale, foreign or
 * made-up one is told from a live one without a lock. The objects' memory is reused but never freed.
 */
#pragma once

#include <stdbool.h>

#include "util/lock.h"

/* At most 15, so that a handle fits the 47 bits that some language bindings keep of a pointer. */
enum handle_kind {
    HANDLE_STREAM = 1,
    HANDLE_EVENT,
    HANDLE_MODULE,
    HANDLE_FUNCTION,
    HANDLE_CONTEXT
};

enum {
    HANDLE_INDEX_SHIFT = 3, /* handles look like aligned pointers */
    HANDLE_INDEX_BITS = 22,
    HANDLE_GENERATION_BITS = 18,
    HANDLE_CHUNK_BITS = 8,
};

/* The first member of each object. */
struct handle_slot {
    _Atomic uintptr_t handle; /* 0 unless published */
    uint32_t index;
    uint32_t generation;
    struct handle_slot *next_free;
};

struct handle_chunks {
    _Atomic(char *) at[1 << (HANDLE_INDEX_BITS - HANDLE_CHUNK_BITS)];
};

struct handle_table {
    enum handle_kind kind;
    size_t object_size;
    struct handle_chunks *chunks;
    struct lock lock; /* guards the rest */
    uint32_t used;
    struct handle_slot *free;
};

/* Defines the table `name` of objects of `type`. */
#define HANDLE_TABLE(name, handle_kind, type)                                                                          \
    static struct handle_chunks name##_chunks;                                                                         \
    struct handle_table name = {.kind = (handle_kind), .object_size = sizeof(type), .chunks = &name##_chunks}

/* A zeroed object that no handle names yet. NULL when memory or the table's four million slots have run out. */
void *handle_allocate(struct handle_table *table);
void handle_publish(const struct handle_table *table, struct handle_slot *slot);
/* Makes the handle stale. Of several threads that try, one gets true. */
bool handle_revoke(struct handle_slot *slot);
/* Revokes the handle, if any, and lets the object be reused. */
void handle_free(struct handle_table *table, struct handle_slot *slot);
/* The next published object, or NULL; `*cursor` starts at 0. */
void *handle_next(struct handle_table *table, uint32_t *cursor);

static inline void *handle_of(const struct handle_slot *slot)
{
    return (void *)atomic_load_explicit(&slot->handle, memory_order_relaxed);
}

static inline struct handle_slot *handle_slot_at(const struct handle_table *table, uint32_t index)
{
    /* Pairs with the release store in handle_allocate(). */
    char *chunk = atomic_load_explicit(&table->chunks->at[index >> HANDLE_CHUNK_BITS], memory_order_acquire);
    return chunk ? (struct handle_slot *)(chunk + (index & ((1U << HANDLE_CHUNK_BITS) - 1)) * table->object_size)
                 : NULL;
}

/* The object, or NULL. */
static inline void *handle_find(const struct handle_table *table, const void *handle)
{
    uintptr_t value = (uintptr_t)handle;
    struct handle_slot *slot = handle_slot_at(table, (value >> HANDLE_INDEX_SHIFT) & ((1U << HANDLE_INDEX_BITS) - 1));
    /* Pairs with handle_publish(). */
    return likely(slot && value && atomic_load_explicit(&slot->handle, memory_order_acquire) == value) ? slot : NULL;
}
