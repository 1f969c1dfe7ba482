#pragma once

#include "api/entry.h"

/* Prints the line of HIP_TRACE_API for a call that has returned. Without `call->parameters` it shows no arguments. */
void trace_call(const struct entry_call *call, char result_kind, const void *result, uint64_t elapsed_ns);
