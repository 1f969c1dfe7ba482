/* Messages on stderr, and the log that AMD_LOG_LEVEL asks for. Each line is one write, so lines of several threads do
 * not mix. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>

#include "util/macros.h"

enum log_level {
    LOG_OFF,
    LOG_SOME,
    LOG_ALL
};

/* LIBHIP_LOG and AMD_LOG_LEVEL_FILE, which options_load() sets. */
extern unsigned log_level;
extern const char *log_detail_file; /* NULL for stderr */

/* Prints "libhip: ..." whatever LIBHIP_LOG says. For output that the user asked for. */
void log_always(const char *format, ...) PRINTF_LIKE(1);

/*
 * Names the cause of a failure. Programs probe with calls that they expect to fail, so by default each format is
 * printed a few times only; LIBHIP_LOG changes that.
 */
COLD void log_error(const char *format, ...) PRINTF_LIKE(1);
COLD void log_error_va(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* AMD's numbers, for the levels and the bits of AMD_LOG_MASK that we have lines for. Failures are of every topic. */
enum {
    LOG_LEVEL_ERRORS = 1,
    LOG_LEVEL_INFO = 3,

    LOG_TOPIC_CALLS = 0x1,
    LOG_TOPIC_KERNELS = 0x80,
};

struct log_settings {
    unsigned level;
    unsigned topics;
    unsigned megabytes; /* past which the log's file starts again; 0 is no limit */
};

/* The first call with a level opens the file that AMD_LOG_LEVEL_FILE names. Callers take turns. */
void log_detail_configure(struct log_settings settings);
bool log_detail_wanted(unsigned level, unsigned topics);
/* Writes a line of that log, whatever its settings. */
void log_detail(unsigned level, const char *format, ...) PRINTF_LIKE(2);
