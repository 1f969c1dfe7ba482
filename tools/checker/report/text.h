/* Findings as text for people. It needs report_lock(). */
#pragma once

#include "checker/report/finding.h"

/* Several lines, without the last newline. Names and paths are stripped of control characters. The caller frees it. */
char *text_of_finding(const struct finding *finding);

/* Replaces with '?' each control character, and each byte that is not UTF-8, so that none can command a terminal. */
void text_make_printable(char *text);
