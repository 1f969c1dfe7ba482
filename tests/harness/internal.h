/* What the files of the harness offer each other. */
#pragma once

#include "harness.h"

/* case.c */

/* Holds RESULT_TEXT_BYTES. A supervisor points it at memory that it shares with its worker. */
extern char *case_step;
/* Runs a case on the calling thread. */
struct result case_run(const struct suite *suite, const struct test_case *test);

/* supervisor.c */

/* Runs a case in the worker, which it starts if there is none. With `last`, the worker exits after the case. */
struct result supervisor_run(const struct suite *suite, const struct test_case *test, unsigned seconds, bool last);

/* on_cmocka.c, or without_cmocka.c */

/* Calls `run` with the index of each case in turn, and prints the results. */
void report_cases(const char *name, const struct test_case *cases, size_t count, struct result (*run)(size_t index));
