#include "checks.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool check_true(const char *file, int line, const char *text, bool condition)
{
    if (!condition)
        case_fail("%s:%d: %s is false", basename(file), line, text);
    return condition;
}

bool check_equal(const char *file, int line, const char *text, long long actual, long long expected)
{
    if (actual != expected)
        case_fail("%s:%d: %s is %lld (%#llx), not %lld (%#llx)", basename(file), line, text, actual,
                  (unsigned long long)actual, expected, (unsigned long long)expected);
    return actual == expected;
}

bool check_text(const char *file, int line, const char *text, const char *actual, const char *expected)
{
    if (actual && strcmp(actual, expected) == 0)
        return true;
    case_fail("%s:%d: %s is \"%s\", not \"%s\"", basename(file), line, text, actual ? actual : "(null)", expected);
    return false;
}

bool check_bytes(const char *file, int line, const char *text, const void *actual, const void *expected, size_t bytes)
{
    const uint8_t *found = actual;
    const uint8_t *wanted = expected;
    if (memcmp(found, wanted, bytes) == 0)
        return true;

    size_t at = 0;
    while (found[at] == wanted[at])
        at++;
    case_fail("%s:%d: %s differs at byte %zu of %zu: %#x, not %#x", basename(file), line, text, at, bytes, found[at],
              wanted[at]);
    return false;
}

char *read_descriptor(int descriptor, size_t *size)
{
    struct stat status;
    size_t capacity = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    char *contents = calloc(1, capacity + 1);
    if (!contents)
        abort();
    ssize_t length = pread(descriptor, contents, capacity, 0);
    if (size)
        *size = length < 0 ? 0 : (size_t)length;
    return contents;
}
