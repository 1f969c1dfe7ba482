/* Findings as text for people. It needs report_lock(). */
#pragma once

#include "checker/report/finding.h"

/* Several lines, without the last newline. Names and paths are stripped of control characters. The caller frees it. */
char *text_of_finding(const struct finding *finding);
/* The same with another first line. */
char *text_with_heading(const struct finding *finding, const char *heading);
