/* The file that a command names, and whether hip-run can reach into it. These are safe after vfork(). */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* The file that execvp() would run. */
bool program_find(char path[PATH_MAX], const char *name);

/*
 * The loader ignores LD_AUDIT and LD_PRELOAD for a program that starts with other rights than its caller's. This says
 * which they are, as in "it is set-user-ID", or gives NULL.
 */
const char *program_gains_rights(const char *path);

/* The message for such a program. It takes the path, and what program_gains_rights() gave. */
#define PROGRAM_OUT_OF_REACH "cannot take over %s or its children: %s, so the loader ignores hip-run's settings"
