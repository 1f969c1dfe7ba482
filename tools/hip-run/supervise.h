/*
 * Runs the command as a child, for when hip-run has work to do after it. To the caller, hip-run still behaves as if it
 * had become the command.
 */
#pragma once

#include <stdnoreturn.h>
#include <sys/types.h>

/* As fork(). The child is killed if the parent is. */
pid_t supervise_fork(void);

/*
 * Passes signals on to the child until it ends, and gives its wait status. The signals stay blocked afterwards, so that
 * they cannot cut hip-run's reports short.
 */
int supervise_wait(pid_t child);

/* Ends as the child did: with its exit status, or by its signal. */
noreturn void supervise_exit(int status);
