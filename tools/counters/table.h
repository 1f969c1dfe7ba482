/* The counts of instructions, by their address. */
#pragma once

#include <stddef.h>

#include "counters/counts.h"

struct table_row {
    uint64_t pc; /* 0 for an empty row */
    struct counts counts;
};

/* All zeros is empty. Its owner sees to locking. */
struct table {
    struct table_row *rows;
    size_t capacity; /* a power of two */
    size_t count;
};

/* The pointer holds until the next call. */
struct counts *table_counts(struct table *table, uint64_t pc);

void table_add(struct table *sum, const struct table *more);
void table_clear(struct table *table);
