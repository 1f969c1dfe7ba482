/* How a process tells hip-run that it, or a child of it, runs without hip-run's libraries. */
#pragma once

/*
 * Under --check, --counters and --trace, the path of a file that such a process creates. hip-run looks for it at the
 * end.
 */
#define ESCAPE_VARIABLE "LIBHIP_RUN_ESCAPE"

/* Prints "hip-run: ..." on stderr, and creates the file `mark` unless that is NULL. Safe after vfork(). */
__attribute__((format(printf, 2, 3))) void escape_report(const char *mark, const char *format, ...);
