/* How often each kernel, copy, call and roctx range ran in a trace, and for how long. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/json.h"

enum summary_part {
    SUMMARY_GPU,
    SUMMARY_CALLS,
    SUMMARY_RANGES,
};

/* A summary that is all zeros is empty. */
struct summary {
    void *tree;
    struct summary_row **rows;
    size_t count, capacity;
};

/* Both copy `name`. */
void summary_add(struct summary *summary, enum summary_part part, const char *name, uint64_t nanoseconds,
                 uint64_t bytes);
void summary_add_unfinished(struct summary *summary, enum summary_part part, const char *name);

/* Both put the longest total first. The table has only the first rows of each part. */
json_t *summary_json(struct summary *summary);
void summary_print(struct summary *summary, FILE *file);

void summary_clear(struct summary *summary);
