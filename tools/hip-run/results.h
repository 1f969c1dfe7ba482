/* hip-run's side of the spool (checker/report/spool.h): what the command's processes found and counted. */
#pragma once

#include <stdio.h>

#include "common/json.h"

/* Equal findings of several processes are merged, and so are the counts of one kernel. */
struct results {
    json_t *findings;  /* by fingerprint, in the order in which they were found */
    json_t *filtered;  /* the fingerprints of findings that filters hid, as keys */
    json_t *limits;    /* the texts, as keys */
    json_t *processes; /* by process id */
    json_t *kernels;   /* by the key that the library for --counters gives */
    size_t damaged;    /* lines that are not records */
};

/* `spool` may be NULL, which gives empty results. */
struct results results_read(FILE *spool);
void results_release(struct results *results);

/* A member of an object, or "" and 0 if it has none of that type: the command can write anything to the spool. */
const char *member_text(const json_t *object, const char *key);
json_int_t member_number(const json_t *object, const char *key);
