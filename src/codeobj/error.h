/* Writes the message of a failure. Text that came from the input is made printable. */
#pragma once

#include "codeobj/codeobj.h"
#include "util/macros.h"

COLD void co_error_set(struct co_error *error, const char *format, ...) PRINTF_LIKE(2);

/* Each is an expression that writes the message and gives the status to return. */
#define co_damaged(error, ...) (co_error_set(error, __VA_ARGS__), CO_DAMAGED)
#define co_no_memory(error) (co_error_set(error, "out of host memory while reading a code object"), CO_NO_MEMORY)
