/*
 * The exit status. A process that had an error exits with 1 where it would have given 0. So does the command that
 * hip-run started, for an error in any process below it: a script or a test driver may drop a child's status.
 */
#pragma once

void status_record_error(void);
