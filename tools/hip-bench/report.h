/* Prints the results of a run, as tables or as JSON. */
#pragma once

#include "worker.h"

/* One row of one subject. `first` is the first round, or the one that failed; the other values are over all rounds. */
struct cell {
    struct measurement first;
    double median, lowest, highest;
};

struct result {
    const struct row *row;
    struct cell cells[MAX_SUBJECTS];
};

struct run {
    struct subjects subjects;
    struct result *results;
    size_t result_count;
    unsigned rounds;
};

void report_tables(const struct run *run);
void report_json(const struct run *run);
