/*
 * A hash table from pointer to pointer that is read without a lock. The caller serialises writers. An outgrown array
 * stays allocated, since a reader may still be in it.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "util/macros.h"

struct pointer_array {
    size_t mask;
    struct pointer_array *outgrown;
    struct pointer_entry {
        _Atomic(const void *) key;
        _Atomic(void *) value;
    } entries[];
};

struct pointer_table {
    _Atomic(struct pointer_array *) array;
    size_t keys;
};

/* The entry of `key`, or the empty one where it would go. */
static inline struct pointer_entry *pointer_array_probe(struct pointer_array *array, const void *key)
{
    for (size_t i = (uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; i++) {
        struct pointer_entry *entry = &array->entries[i & array->mask];
        const void *found = atomic_load_explicit(&entry->key, memory_order_acquire);
        if (likely(found == key) || !found)
            return entry;
    }
}

/* The acquire loads pair with the stores of pointer_table_set(). */
static inline void *pointer_table_get(const struct pointer_table *table, const void *key)
{
    struct pointer_array *array = atomic_load_explicit(&table->array, memory_order_acquire);
    if (unlikely(!array))
        return NULL;
    struct pointer_entry *entry = pointer_array_probe(array, key);
    void *value = atomic_load_explicit(&entry->value, memory_order_acquire);
    /* A writer may have just given the empty entry to another key. */
    return likely(atomic_load_explicit(&entry->key, memory_order_relaxed) == key) ? value : NULL;
}

/* `key` is not NULL; a NULL value removes it. Fails only for want of memory, and never for a key that is there. */
bool pointer_table_set(struct pointer_table *table, const void *key, void *value);

/* Calls `visit` for each value. No writer is at work. */
void pointer_table_each(const struct pointer_table *table, void (*visit)(void *value));

/* No reader is left. Calls `release`, unless that is NULL, for each value. */
void pointer_table_destroy(struct pointer_table *table, void (*release)(void *value));
