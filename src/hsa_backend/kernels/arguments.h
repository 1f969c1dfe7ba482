/* What the host passes to the copy and fill kernels. They have no hidden arguments. */
#pragma once

enum {
    BLIT_BLOCK = 256,
    BLIT_LANE_BYTES = 16
};

/* The source or the destination of a box. `pitch` is the bytes from row to row, and `slice` from slice to slice. */
struct blit_side {
    unsigned long address;
    unsigned long pitch;
    unsigned long slice;
};

struct blit_range {
    unsigned long to;
    unsigned long from; /* for a fill: four bytes that repeat from `to` on */
    unsigned long size;
    unsigned long lanes; /* in the grid */
};

struct blit_box {
    struct blit_side to;
    struct blit_side from; /* for a fill, `address` is the pattern */
    unsigned long width;
    unsigned long height;
    unsigned long depth;
    unsigned long lanes;      /* that share a row: a power of two */
    unsigned long row_step;   /* rows that the grid covers at once */
    unsigned long slice_step; /* and slices */
};

enum blit_word_action {
    BLIT_WAIT_AT_LEAST,
    BLIT_WAIT_EQUAL,
    BLIT_WAIT_ANY_SET,
    BLIT_WAIT_ANY_CLEAR,
    BLIT_WRITE,
    BLIT_ADD,
    BLIT_START_GRID_BARRIER, /* `value` is the number of blocks less 1 */
};

struct blit_word {
    unsigned long address;
    unsigned long value;
    unsigned long mask;
    unsigned action;
    unsigned wide; /* 64 bits rather than 32 */
};
