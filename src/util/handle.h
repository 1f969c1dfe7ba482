/*
 * Objects that programs name by handle. A handle holds a kind, a generation and an index, so a stale, foreign or
 * made-up one is told from a live one without a lock. No handle is ever given out twice.
 *
 * The objects' memory is never freed, and is reused only after HANDLE_RESTING others. So a thread that found an object
 * just before another destroyed it can still take the object's lock, and learn of that.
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
    HANDLE_CONTEXT,
    HANDLE_POOL,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_GRAPH_EXEC,
    HANDLE_USER_OBJECT,
    HANDLE_PHYSICAL_MEMORY,
    HANDLE_EXTERNAL_MEMORY,
};

enum {
    HANDLE_INDEX_SHIFT = 3, /* handles look like aligned pointers */
    HANDLE_INDEX_BITS = 22,
    HANDLE_GENERATION_BITS = 18,
    HANDLE_CHUNK_BITS = 8,
    HANDLE_RECENT = 4096,
    HANDLE_RESTING = 256,
};

/* The first member of each object. */
struct handle_slot {
    _Atomic uintptr_t handle; /* 0 unless published */
    uint32_t index;
    uint32_t generation;
    struct handle_slot *next_free;
};

struct handle_chunks {
    _Atomic(struct handle_slot *) recent[HANDLE_RECENT]; /* the last to be published, by the low bits of its index */
    _Atomic(char *) at[1 << (HANDLE_INDEX_BITS - HANDLE_CHUNK_BITS)];
};

_Static_assert(sizeof(void *) == 1 << HANDLE_INDEX_SHIFT, "a handle's low bits are an offset into `recent`");

struct handle_table {
    enum handle_kind kind;
    size_t object_size;
    struct handle_chunks *chunks;
    struct lock lock; /* guards the rest */
    uint32_t used;
    uint32_t free_count;
    struct handle_slot *first_free, *last_free;
};

/* Defines the table `name` of objects of `type`. */
#define HANDLE_TABLE(name, handle_kind, type)                                                                          \
    struct handle_chunks name##_chunks;                                                                                \
    struct handle_table name = {.kind = (handle_kind), .object_size = sizeof(type), .chunks = &name##_chunks}

/* A zeroed object that no handle names yet. NULL when memory or the table's four million slots have run out. */
void *handle_allocate(struct handle_table *table);
/* Gives the object a handle, and returns that. */
void *handle_publish(const struct handle_table *table, struct handle_slot *slot);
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

/* The object, or NULL. */
void *handle_search(const struct handle_table *table, const void *handle);

/*
 * For hot paths: looks in a table's `name##_chunks` alone, and may miss a live object in a table of thousands.
 * Entry 0 stays empty, so that NULL finds no free slot.
 */
static ALWAYS_INLINE void *handle_find_recent(const struct handle_chunks *chunks, const void *handle)
{
    /* Both loads pair with handle_publish(). */
    uintptr_t value = (uintptr_t)handle;
    const char *entry = (const char *)chunks->recent + (value & (HANDLE_RECENT - 1) << HANDLE_INDEX_SHIFT);
    struct handle_slot *slot = atomic_load_explicit((_Atomic(struct handle_slot *) const *)entry, memory_order_acquire);
    return likely(slot && atomic_load_explicit(&slot->handle, memory_order_acquire) == value) ? slot : NULL;
}

/* The same as handle_search(), and quicker. */
static ALWAYS_INLINE void *handle_find(const struct handle_table *table, const void *handle)
{
    void *object = handle_find_recent(table->chunks, handle);
    return likely(object) ? object : handle_search(table, handle);
}
