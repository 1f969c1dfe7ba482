/*
 * The exit status. A process that had an error exits with 1 where it would have given 0. A script or a test driver may
 * drop a child's status, so each process also leaves marks for hip-run, which waits for the whole command.
 */
#pragma once

/* A path. A mark is an empty file, whose name is that path with one of the endings below. */
#define MARK_VARIABLE "VGPU_CHECK_MARK"
#define MARK_SEEN ".seen"
#define MARK_ERROR ".error"

/* The process has started a HIP runtime in the checker's sight. No lock needed. */
void status_record_seen(void);
void status_record_error(void);

/* The status with which the process ends when the program asks for `status`. Safe in a signal handler. */
int status_final(int status);
