/* What the files of this folder offer each other. They fit the conformance suite to the harness. */
#pragma once

#include <stdio.h>

#include "suite.h"

/* runtime.c */
const char *runtime_name(void); /* libhip, libhip5, libhip6, stock5, stock6 or cuda */
const char *runtime_path(void);
/* Whether the runtime lacks one of the functions, which spaces separate. If so, its name is copied to `missing`. */
bool runtime_lacks(const char *functions, char *missing, size_t size);

/* differences.c */
bool differences_load(const char *folder);
bool difference_explains(const char *case_name, const char *failure);
bool difference_listed(const char *case_name);
/* If the case is listed as crashing or hanging this runtime, the reason that the list gives. Otherwise NULL. */
const char *difference_fatal(const char *case_name);

/* fixtures.c */
/* After a case that may have ruined the runtime, this calls no HIP function and leaves the rest to the exit. */
void fixtures_release(bool runtime_is_usable);

/* child.c */
/* Runs the CHILD of that name as part of `test`, and gives the exit status. */
int child_main(const struct suite *suite, const char *name, const struct test_case *test);

/* main.c */
extern const char *differences_folder;
int suite_main(int argc, char **argv);
