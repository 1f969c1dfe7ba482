#pragma once

#include "api/entry.h"

/* Reports a call that has returned, to HIP_TRACE_API and the timeline. Without `call->parameters` it has no arguments.
 */
void trace_call(const struct entry_call *call, char result_kind, const void *result, uint64_t elapsed_ns);
