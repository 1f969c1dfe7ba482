#include "util/pointer_table.h"

#include <stdlib.h>

enum {
    FIRST_SIZE = 256
};

static void put(struct pointer_table *table, struct pointer_array *array, const void *key, void *value)
{
    struct pointer_entry *entry = pointer_array_probe(array, key);
    table->keys += !entry->key;
    entry->key = key;
    entry->value = value;
}

static bool grow(struct pointer_table *table)
{
    struct pointer_array *old = table->array;
    size_t size = old ? 2 * (old->mask + 1) : FIRST_SIZE;
    struct pointer_array *array = calloc(1, sizeof(*array) + size * sizeof(array->entries[0]));
    if (!array)
        return false;
    array->mask = size - 1;
    array->outgrown = old;
    table->keys = 0;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->entries[i].value)
            put(table, array, old->entries[i].key, old->entries[i].value);
    table->array = array;
    return true;
}

bool pointer_table_set(struct pointer_table *table, const void *key, void *value)
{
    struct pointer_array *array = table->array;
    bool known = array && pointer_array_probe(array, key)->key;
    if (!known && (!array || table->keys > array->mask / 2) && !grow(table))
        return false;
    put(table, table->array, key, value);
    return true;
}

void pointer_table_each(const struct pointer_table *table, void (*visit)(void *value))
{
    struct pointer_array *array = table->array;
    for (size_t i = 0; array && i <= array->mask; i++)
        if (array->entries[i].value)
            visit(array->entries[i].value);
}

void pointer_table_destroy(struct pointer_table *table, void (*release)(void *value))
{
    struct pointer_array *array = table->array;
    if (release)
        pointer_table_each(table, release);
    while (array) {
        struct pointer_array *outgrown = array->outgrown;
        free(array);
        array = outgrown;
    }
    *table = (struct pointer_table){0};
}
