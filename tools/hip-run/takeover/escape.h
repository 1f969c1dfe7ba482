/* How a process says that hip-run has lost hold of it. */
#pragma once

/* Under --check and --trace, the path of a file that such a process creates. hip-run looks for it at the end. */
#define ESCAPE_VARIABLE "LIBHIP_RUN_ESCAPE"

/* Prints "hip-run: ..." on stderr, and creates the file `mark` unless that is NULL. Safe after vfork(). */
__attribute__((format(printf, 2, 3))) void escape_report(const char *mark, const char *format, ...);
