/* For work that follows the command: hip-run stays as its parent, and otherwise behaves as if it had become it. */
#pragma once

#include <stdnoreturn.h>
#include <sys/types.h>

/* As fork(). The child is killed if the parent is. */
pid_t supervise_fork(void);

/* Passes signals on to the child until it ends, and gives its wait status. They stay blocked afterwards. */
int supervise_wait(pid_t child);

/* Ends as the child did: with its exit status, or by its signal. */
noreturn void supervise_exit(int status);
