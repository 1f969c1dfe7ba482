#include "counters/table.h"

#include <stdlib.h>

#include "checker/report/support.h"

#define FIRST_CAPACITY 128
#define INSTRUCTION_ALIGNMENT 4

/* A kernel's instructions lie side by side, so their addresses spread over the rows with no hashing. */
static struct table_row *row_for(const struct table *table, uint64_t pc)
{
    size_t index = pc / INSTRUCTION_ALIGNMENT;

    for (;; index++) {
        struct table_row *row = &table->rows[index & (table->capacity - 1)];
        if (row->pc == pc || row->pc == 0)
            return row;
    }
}

static void grow(struct table *table)
{
    struct table old = *table;

    table->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    table->rows = report_need(calloc(table->capacity, sizeof(*table->rows)));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.rows[i].pc)
            *row_for(table, old.rows[i].pc) = old.rows[i];
    free(old.rows);
}

struct counts *table_counts(struct table *table, uint64_t pc)
{
    if (2 * table->count >= table->capacity)
        grow(table);

    struct table_row *row = row_for(table, pc);
    table->count += row->pc == 0;
    row->pc = pc;
    return &row->counts;
}

void table_add(struct table *sum, const struct table *more)
{
    for (size_t i = 0; i < more->capacity; i++)
        if (more->rows[i].pc)
            counts_add(table_counts(sum, more->rows[i].pc), &more->rows[i].counts);
}

void table_clear(struct table *table)
{
    free(table->rows);
    *table = (struct table){0};
}
