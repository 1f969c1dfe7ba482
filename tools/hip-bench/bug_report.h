/* The text of --report: Markdown that a user with an AMD GPU can paste into a bug report. */
#pragma once

#include "report.h"

/*
 * Prints the heading, and the output of hip-info's self-test on the subjects' ROCr. Gives whether that passed.
 * `rounds` is how often each check runs, or 0 for hip-info's default.
 */
bool bug_report_begin(const struct subjects *subjects, unsigned rounds);

/* Prints the times, and why each row that failed did. */
void bug_report_end(const struct run *run);
