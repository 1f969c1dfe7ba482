#include "util/log.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/options.h"

enum {
    LINE_BYTES = 2048,
    REPEATS = 5,
    FORMAT_SLOTS = 512
};

__attribute__((format(printf, 1, 0))) static void write_line(const char *format, va_list arguments, const char *suffix)
{
    int saved_errno = errno;
    char text[LINE_BYTES];
    char line[LINE_BYTES + 128];

    if (vsnprintf(text, sizeof(text), format, arguments) >= (int)sizeof(text))
        memcpy(text + sizeof(text) - 4, "...", 4);
    /* Kernel names and paths come from users: keep them from forging lines or driving the terminal. */
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    int length = snprintf(line, sizeof(line), "libhip: %s%s\n", text, suffix);
    while (write(STDERR_FILENO, line, (size_t)length) < 0 && errno == EINTR)
        ;
    errno = saved_errno;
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
    write_line(format, arguments, "");
    va_end(arguments);
}

void log_error_va(const char *format, va_list arguments)
{
    if (options.log == LOG_OFF)
        return;
    unsigned count = options.log == LOG_ALL ? 1 : count_format(format);
    if (count <= REPEATS)
        write_line(format, arguments, count == REPEATS ? " (no more of these; LIBHIP_LOG=all shows each)" : "");
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    log_error_va(format, arguments);
    va_end(arguments);
}
