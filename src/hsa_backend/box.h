/* The shape of a copy or a fill in up to three dimensions. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct hb_pitched {
    void *address;
    size_t pitch; /* bytes from row to row */
    size_t slice; /* bytes from slice to slice */
};

struct hb_extent {
    size_t width; /* in bytes */
    size_t height;
    size_t depth;
};

static inline bool extent_is_row(struct hb_extent extent)
{
    return extent.height == 1 && extent.depth == 1;
}

static inline bool extent_is_empty(struct hb_extent extent)
{
    return !extent.width || !extent.height || !extent.depth;
}
