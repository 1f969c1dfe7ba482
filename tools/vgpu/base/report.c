#include "base/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((format(printf, 1, 0))) static void print_line(const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof(text), format, arguments);
    dprintf(STDERR_FILENO, "vgpu: %s\n", text);
}

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void report_and_exit(enum exit_status status, const char *format, ...)
{
    /* Keep what the program has printed, unless a thread that may be waiting for us holds the stream. */
    if (ftrylockfile(stdout) == 0)
        fflush(stdout);

    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    _exit((int)status);
}

void *require_memory(void *pointer)
{
    if (!pointer)
        report_and_exit(EXIT_HOST_FAILURE, "the host is out of memory");
    return pointer;
}

void *allocate(size_t size)
{
    return require_memory(calloc(1, size));
}
