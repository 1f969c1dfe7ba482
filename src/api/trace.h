#pragma once

#include "api/entry.h"

/* Reports a call that has returned, to HIP_TRACE_API and the timeline. Without `call->parameters` it has no arguments.
 */
void trace_call(const struct entry_call *call, char result_kind, const void *result, uint64_t elapsed_ns);

/* The lines of AMD_LOG_LEVEL. The first is written before the call runs, so that a log ends with the call that hung. */
void trace_log_call(const struct entry_call *call);
void trace_log_result(const struct entry_call *call, char result_kind, const void *result);
