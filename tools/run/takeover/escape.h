/* How a process says that hip-run has lost hold of it. */
#pragma once

/* Under --check and --trace, a file to which each such process appends a byte. hip-run reads it at the end. */
#define ESCAPES_VARIABLE "LIBHIP_RUN_ESCAPES"

/* Prints "hip-run: ..." on stderr, and appends to the file `escapes` unless that is NULL. Safe after vfork(). */
__attribute__((format(printf, 2, 3))) void escape_report(const char *escapes, const char *format, ...);
