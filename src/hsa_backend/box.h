/* The shape of a copy or a fill in up to three dimensions. */
#pragma once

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
