/* The checks that know of HIP: what a call returned, and what libhip said about it. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/support.h"

void check_error(const char *file, int line, const char *text, hipError_t result, hipError_t error, hipError_t other)
{
    if (result != error && result != other)
        case_fail("%s:%d: %s gave %s (%d), not %s", basename(file), line, text, hipGetErrorName(result), (int)result,
                  hipGetErrorName(error));
}

void check_success(const char *file, int line, const char *text, hipError_t result)
{
    check_error(file, line, text, result, hipSuccess, hipSuccess);
    if (result != hipSuccess)
        case_abandon();
}

void check_refused(const char *file, int line, const char *text, hipError_t result)
{
    if (result == hipSuccess)
        case_fail("%s:%d: %s succeeded", basename(file), line, text);
}

/* The supervisor and child_start() make stderr a file, which can be read back. Under --direct this checks nothing. */
void check_message(const char *file, int line, const char *text)
{
    struct stat status;
    if (!on_libhip() || fstat(STDERR_FILENO, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    char *messages = read_descriptor(STDERR_FILENO, NULL);
    if (!strcasestr(messages, text))
        case_fail("%s:%d: no message says \"%s\"", basename(file), line, text);
    free(messages);
}
