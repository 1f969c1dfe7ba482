/* Messages on standard error. Each is one write, so that those of several threads and processes do not mix. */
#pragma once

#include <stddef.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum exit_status {
    EXIT_BAD_SETTING = 2,
    EXIT_HOST_FAILURE = 71,
    EXIT_RULE_BROKEN = 86,
};

PRINTF_LIKE(1) void report(const char *format, ...);
/* Runs no exit handler: they would wait for a device that has stopped. */
PRINTF_LIKE(2) _Noreturn void report_and_exit(enum exit_status status, const char *format, ...);

/* Zeroed memory for the device's own small records. A chip has no way to say that the host has run out. */
__attribute__((returns_nonnull)) void *allocate(size_t size);
__attribute__((returns_nonnull)) void *require_memory(void *pointer);
