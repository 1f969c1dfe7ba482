/* --check, before and after the command: its flags, and the files that it writes. A failure exits with a message. */
#pragma once

#include "checker/report/protocol.h"
#include "checker/report/suppressions.h"
#include "hip-run/output.h"
#include "hip-run/results.h"

struct check {
    bool has_exit_code;
    int exit_code;
    const char *log;
    char *filters[FILTER_COUNT]; /* patterns, one on a line, or NULL */
    struct suppressions suppressions;
    json_t *rule_origins; /* "FILE:LINE" for each rule */
    struct output sarif;
    struct output junit;
    struct output new_rules;
};

void check_add_filter(struct check *check, enum filter filter, const char *flag, const char *pattern);
void check_add_suppressions(struct check *check, const char *path);

/* Opens the files, and puts the checker and its settings in the environment. It may create the file `rules_path`. */
void check_begin(struct check *check, const char *rules_path);

/* Writes the files, says what was hidden, and adds the check's part to `document`, the report of --json. */
void check_finish(struct check *check, struct results *results, json_t *document);
