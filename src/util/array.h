/* The one way to grow an array on the heap. Its owner keeps the pointer, the count and the capacity, and frees it. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/*
 * Makes room for `count` items in all. `items` is a pointer and `capacity` a size_t, both zero for an empty array, and
 * both are updated. Gives false for want of memory, with the array as it was.
 */
#define ARRAY_RESERVE(items, capacity, count)                                                                          \
    array_reserve((void *)&(items), &(capacity), count, sizeof(*(items))) /* NOLINT(bugprone-sizeof-expression) */

/* For an array whose item type is not known where it grows. `items_pointer` is the address of its pointer. */
static inline bool array_reserve(void *items_pointer, size_t *capacity, size_t count, size_t item_size)
{
    if (__builtin_expect(count <= *capacity, 1))
        return true;

    /* Doubling keeps the cost of adding items one by one linear. */
    size_t doubled = *capacity ? 2 * *capacity : 4;
    size_t wanted = count > doubled ? count : doubled;

    /* The pointer is copied as bytes, since C does not allow a pointer of another type to be accessed as void *. */
    void *items;
    memcpy((void *)&items, items_pointer, sizeof(items));
    items = reallocarray(items, wanted, item_size);
    if (!items)
        return false;
    memcpy(items_pointer, (void *)&items, sizeof(items));
    *capacity = wanted;
    return true;
}
