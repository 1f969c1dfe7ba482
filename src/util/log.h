/* Messages on stderr. Each is one write, so lines of several threads do not mix. */
#pragma once

#include <stdarg.h>

#include "util/macros.h"

/* Prints "libhip: ..." whatever LIBHIP_LOG says. For output that the user asked for. */
void log_always(const char *format, ...) PRINTF_LIKE(1);

/*
 * Names the cause of a failure. Programs probe with calls that they expect to fail, so by default each format is
 * printed a few times only; LIBHIP_LOG changes that.
 */
COLD void log_error(const char *format, ...) PRINTF_LIKE(1);
COLD void log_error_va(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
