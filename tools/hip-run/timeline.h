/* Turns the records of a run into the Trace Event Format, which Perfetto opens. */
#pragma once

#include "hip-run/records.h"
#include "hip-run/summary.h"

/* Writes one whole JSON document, and adds all that ran to `summary`. */
void timeline_write(struct records *records, FILE *file, struct summary *summary);
