/*
 * The exit status. A process that had an error exits with 1, or with the user's code, where it would have given 0. A
 * script or a test driver may drop a child's status, so each process also leaves marks for hip-run.
 */
#pragma once

#include <stdbool.h>

/* The process has started a HIP runtime, and ROCr is loaded. Call it on a thread of the program, with no lock held. */
void status_record_seen(void);
bool status_was_seen(void);

void status_record_error(void);

/* The status with which the process ends when the program asks for `status`. Safe in a signal handler. */
int status_final(int status);
/* With that status, and at once. */
_Noreturn void status_end_process(int status);

/* `hook` is called when the program calls _exit(), which may be in a signal handler. */
void status_on_sudden_exit(void (*hook)(void));
