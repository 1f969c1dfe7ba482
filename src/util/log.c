#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LINE_BYTES = 2048,
    REPEATS = 5,
    FORMAT_SLOTS = 512
};

unsigned log_level = LOG_SOME;
const char *log_detail_file;

/* The log of AMD_LOG_LEVEL. A line that races with a change may follow either setting. */
static struct {
    atomic_uint level, topics, megabytes;
    atomic_int file;
    _Atomic uint64_t bytes; /* written to the file since it last started */
} detail = {.file = STDERR_FILENO};

/* Gives the length of the line. */
__attribute__((format(printf, 3, 0))) static size_t write_line(int file, const char *prefix, const char *format,
                                                               va_list arguments, const char *suffix)
{
    int saved_errno = errno;
    char text[LINE_BYTES];
    char line[LINE_BYTES + 256];

    if (vsnprintf(text, sizeof(text), format, arguments) >= (int)sizeof(text))
        memcpy(text + sizeof(text) - 4, "...", 4);
    /* Kernel names and paths come from users: keep them from forging lines or driving the terminal. */
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    int length = snprintf(line, sizeof(line), "%s%s%s\n", prefix, text, suffix);
    while (write(file, line, (size_t)length) < 0 && errno == EINTR)
        ;
    errno = saved_errno;
    return (size_t)length;
}

/* The line starts as AMD's do, with the level and the monotonic clock, so that the tools that read those read ours. */
__attribute__((format(printf, 2, 0))) static void write_detail(unsigned level, const char *format, va_list arguments)
{
    char prefix[128];
    struct timespec now;
    int file = detail.file;
    uint64_t limit = detail.megabytes * MIB;

    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(prefix, sizeof(prefix), ":%u:libhip:0: %010lld us: [pid:%d tid:%#x] ", level,
             now.tv_sec * 1000000LL + now.tv_nsec / 1000, getpid(), (unsigned)gettid());
    if (file != STDERR_FILENO && limit && detail.bytes > limit && ftruncate(file, 0) == 0)
        detail.bytes = 0;
    detail.bytes += write_line(file, prefix, format, arguments, "");
}

static void open_detail_file(const char *name)
{
    char path[PATH_MAX + 16];

    snprintf(path, sizeof(path), "%s_%d", name, getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    /* If the program has closed its stdout, say, the log must not take that descriptor's place. */
    int moved = file < 0 ? -1 : fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (moved < 0)
        log_always("AMD_LOG_LEVEL_FILE: cannot write \"%s\" (%s); the log goes to stderr", path, strerror(errno));
    else
        detail.file = moved;
    if (file >= 0)
        close(file);
}

void log_detail_configure(struct log_settings settings)
{
    static bool tried_file;

    if (settings.level && log_detail_file && !tried_file) {
        tried_file = true;
        open_detail_file(log_detail_file);
    }
    detail.megabytes = settings.megabytes;
    detail.topics = settings.topics;
    detail.level = settings.level;
}

bool log_detail_wanted(unsigned level, unsigned topics)
{
    return detail.level >= level && (detail.topics & topics);
}

void log_detail(unsigned level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_detail(level, format, arguments);
    va_end(arguments);
}

/* How often `format` has been seen, this time included. Counting stops past REPEATS. */
static unsigned count_format(const char *format)
{
    static struct {
        _Atomic(const char *) format;
        atomic_uint count;
    } seen[FORMAT_SLOTS];

    for (size_t probe = 0; probe < FORMAT_SLOTS; probe++) {
        size_t slot = ((uintptr_t)format / 8 + probe) % FORMAT_SLOTS;
        const char *owner = NULL;
        if (atomic_compare_exchange_strong(&seen[slot].format, &owner, format) || owner == format)
            return seen[slot].count > REPEATS ? REPEATS + 1 : ++seen[slot].count;
    }
    return 1;
}

void log_always(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(STDERR_FILENO, "libhip: ", format, arguments, "");
    va_end(arguments);
}

void log_error_va(const char *format, va_list arguments)
{
    if (detail.level >= LOG_LEVEL_ERRORS) {
        va_list copy;
        va_copy(copy, arguments);
        write_detail(LOG_LEVEL_ERRORS, format, copy);
        va_end(copy);
        if (detail.file == STDERR_FILENO)
            return;
    }
    if (log_level == LOG_OFF)
        return;
    unsigned count = log_level == LOG_ALL ? 1 : count_format(format);
    if (count <= REPEATS)
        write_line(STDERR_FILENO, "libhip: ", format, arguments,
                   count == REPEATS ? " (no more of these; LIBHIP_LOG=all shows each)" : "");
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_error_va(format, arguments);
    va_end(arguments);
}
