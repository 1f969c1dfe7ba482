/*
 * Between the files of the harness. A supervisor, which never calls HIP, forks a worker that runs one case after
 * another, and forks the next when one crashes, hangs or fails.
 */
#pragma once

#include <stdio.h>

#include "suite.h"

enum {
    CHECK_TEXT_BYTES = 512,
    CHILD_FAILED = 1,
    CHILD_DIFFERED = 3, /* an exit status: only listed differences were seen */
};

/* runtime.c */
const char *runtime_name(void); /* libhip, libhip5, libhip6, stock5, stock6 or cuda */
const char *runtime_path(void);
/* Copies the first function of the list that the runtime lacks to `missing`. */
bool runtime_lacks(const char *functions, char *missing, size_t size);

/* check.c */
struct outcome {
    int failures; /* that no row of the differences explains */
    int known;
    const char *skipped;
};

/* Where each check notes itself before it runs, so that a supervisor can tell where its worker died. */
extern char *check_in_progress;
struct outcome check_run(const char *case_name, void (*run)(void));
/* The same on a child's main thread, where a failed OK ends the process. Gives its exit status. */
int check_run_here(const char *case_name, void (*run)(void));
const char *check_case_name(void);
void check_count_known(void);
void check_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* All that was written to a file, for the caller to free. */
char *read_descriptor(int descriptor, size_t *size);

/* differences.c */
bool differences_load(const char *folder, bool (*case_exists)(const char *name));
bool difference_explains(const char *case_name, const char *failure);
bool difference_listed(const char *case_name);
/* The reason why the case is not run on this runtime, or NULL. */
const char *difference_fatal(const char *case_name);

/* fixtures.c */
void fixtures_release(bool runtime_is_usable);

/* child.c */
int child_main(const char *name, const char *case_name);

/* main.c */
extern const char *differences_folder;
int suite_main(int argc, char **argv);
