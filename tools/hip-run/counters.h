/* --counters, after the command: the table on stderr, and the counters' part of the JSON report. */
#pragma once

#include "hip-run/results.h"

void counters_finish(struct results *results, json_t *document);
