/* Findings as JSON, in the form that docs/check-reports.md gives for --json. It needs report_lock(). */
#pragma once

#include "checker/report/finding.h"
#include "common/json.h"

/* `text` is the finding as it is printed. */
json_t *record_of_finding(const struct finding *finding, const char *text);
