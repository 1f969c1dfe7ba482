/*
 * The file through which the processes of a command hand their results to hip-run. Each record is a line of JSON, with
 * its "type" and the "pid" of its writer. It is written at once, so that it outlives a crash.
 *
 *   process   "program": the process has started a HIP runtime
 *   finding   "finding": see record.c
 *   filtered  "fingerprint": a finding that a filter hid
 *   limit     "text": something that is not checked
 *   exit      "repeats": for each fingerprint, how often it came again
 *   counters  "kernel": see tools/counters/record.c
 */
#pragma once

#include "common/json.h"

#define SPOOL_VARIABLE "VGPU_SPOOL"

/* Takes over `record`, an object. Any thread may call it. */
void spool_write(const char *type, json_t *record);
