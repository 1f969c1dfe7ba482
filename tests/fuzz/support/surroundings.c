/* The linker sends each target's calls of exit(), getenv() and secure_getenv() here. */
#include "surroundings.h"

#include <assert.h>
#include <fcntl.h>
#include <limits.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker/report/status.h"

#define MAX_VARIABLES 64

_Noreturn void __real_exit(int status);
_Noreturn void __wrap_exit(int status);
char *__real_getenv(const char *name);
char *__wrap_getenv(const char *name);
char *__wrap_secure_getenv(const char *name);

static _Thread_local jmp_buf *refusal;
static _Thread_local char **values; /* by the number of the variable; NULL while the real environment answers */

char *fuzz_text(const uint8_t *data, size_t size)
{
    return strndup((const char *)data, size);
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
    static char path[PATH_MAX];
    static int file = -1;

    if (file < 0) {
        snprintf(path, sizeof(path), "%s/input-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        file = mkostemp(path, O_CLOEXEC);
    }
    bool written = pwrite(file, data, size, 0) == (ssize_t)size && ftruncate(file, (off_t)size) == 0;
    assert(written);
    return path;
}

void __wrap_exit(int status)
{
    if (refusal)
        longjmp(*refusal, 1);
    __real_exit(status);
}

/* The checker's way out when the host has no memory left. */
void status_end_process(int status)
{
    __real_exit(status);
}

bool fuzz_accepts(void (*parse)(void *context), void *context)
{
    jmp_buf refused;

    if (setjmp(refused)) {
        refusal = NULL;
        return false;
    }
    refusal = &refused;
    parse(context);
    refusal = NULL;
    return true;
}

char *__wrap_getenv(const char *name)
{
    static char *names[MAX_VARIABLES];

    if (!values)
        return __real_getenv(name);
    size_t number = 0;
    while (number < MAX_VARIABLES && names[number] && strcmp(names[number], name) != 0)
        number++;
    assert(number < MAX_VARIABLES);
    if (!names[number])
        names[number] = strdup(name);
    return values[number];
}

char *__wrap_secure_getenv(const char *name)
{
    return __wrap_getenv(name);
}

bool fuzz_accepts_environment(const uint8_t *data, size_t size, void (*parse)(void *context), void *context)
{
    char *given[MAX_VARIABLES] = {0};

    for (size_t at = 0; at < size;) {
        char **value = &given[data[at] % MAX_VARIABLES];
        free(*value);
        *value = fuzz_text(data + at + 1, size - at - 1);
        at += strlen(*value) + 2;
    }
    values = given;
    bool accepted = fuzz_accepts(parse, context);
    values = NULL;
    for (size_t i = 0; i < MAX_VARIABLES; i++)
        free(given[i]);
    return accepted;
}
