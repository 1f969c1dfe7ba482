/* Runs work in a child process, so that it can start a GPU runtime, crash or hang and leave the tool unharmed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Gives zeroed memory that children started later share, for their results. It lives as long as the process. */
void *child_share(size_t size);

/*
 * Runs `work` in a child whose standard output goes to stderr. The child succeeds by returning or by calling _exit(0).
 * Otherwise this gives false and says in `problem` what became of it. No GPU runtime may have started in the caller.
 */
bool child_run(void (*work)(const void *argument), const void *argument, unsigned seconds, char *problem, size_t size);
