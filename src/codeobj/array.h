#pragma once

#include <stdlib.h>

/*
 * Gives `array` room for one element after its `count`, or NULL with the array untouched. The capacity is implied:
 * an array that only ever grows through here is full when its count is zero or a power of two.
 */
static inline void *co_array_grow(void *array, size_t count, size_t element_size)
{
    if (count & (count - 1))
        return array;
    return realloc(array, (count ? 2 * count : 1) * element_size);
}
