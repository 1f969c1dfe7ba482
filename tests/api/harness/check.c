/* Runs one case and judges its checks. Any thread of the case may check. */
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/harness.h"

static char private_progress[CHECK_TEXT_BYTES];
char *check_in_progress = private_progress;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards `outcome` and the text in progress */
static struct outcome outcome;
static const char *current_case;
static void (*current_body)(void);

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void check_fail(const char *format, ...)
{
    char message[2 * CHECK_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&lock);
    if (difference_explains(current_case, message))
        outcome.known++;
    else if (outcome.failures++ < 25)
        printf("      %s: %s\n", current_case, message);
    pthread_mutex_unlock(&lock);
}

void check_begin(const char *file, int line, const char *text)
{
    pthread_mutex_lock(&lock);
    snprintf(check_in_progress, CHECK_TEXT_BYTES, "%s:%d: %s", base_name(file), line, text);
    pthread_mutex_unlock(&lock);
}

void check_error(const char *file, int line, const char *text, hipError_t result, hipError_t error, hipError_t other)
{
    if (result != error && result != other)
        check_fail("%s:%d: %s gave %s (%d), not %s", base_name(file), line, text, hipGetErrorName(result), (int)result,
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
        check_fail("%s:%d: %s succeeded", base_name(file), line, text);
}

bool check_true(const char *file, int line, const char *text, bool condition)
{
    if (!condition)
        check_fail("%s:%d: %s is false", base_name(file), line, text);
    return condition;
}

bool check_equal(const char *file, int line, const char *text, long long actual, long long expected)
{
    if (actual != expected)
        check_fail("%s:%d: %s is %lld (%#llx), not %lld (%#llx)", base_name(file), line, text, actual,
                   (unsigned long long)actual, expected, (unsigned long long)expected);
    return actual == expected;
}

bool check_text(const char *file, int line, const char *text, const char *actual, const char *expected)
{
    if (actual && strcmp(actual, expected) == 0)
        return true;
    check_fail("%s:%d: %s is \"%s\", not \"%s\"", base_name(file), line, text, actual ? actual : "(null)", expected);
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
    check_fail("%s:%d: %s differs at byte %zu of %zu: %#x, not %#x", base_name(file), line, text, at, bytes, found[at],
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

/* The supervisor and child_start() make stderr a file, so it can be read back. Under --direct it is not one. */
void check_message(const char *file, int line, const char *text)
{
    struct stat status;
    if (!on_libhip() || fstat(STDERR_FILENO, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    char *messages = read_descriptor(STDERR_FILENO, NULL);
    if (!strcasestr(messages, text))
        check_fail("%s:%d: no message says \"%s\"", base_name(file), line, text);
    free(messages);
}

void check_count_known(void)
{
    pthread_mutex_lock(&lock);
    outcome.known++;
    pthread_mutex_unlock(&lock);
}

static int exit_status(void)
{
    if (outcome.failures)
        return CHILD_FAILED;
    return outcome.known ? CHILD_DIFFERED : 0;
}

void case_abandon(void)
{
    if (gettid() != getpid())
        pthread_exit(NULL);
    _exit(exit_status());
}

void case_skip(const char *reason)
{
    outcome.skipped = reason;
    case_abandon();
}

static void *case_thread(void *unused)
{
    current_body();
    return unused;
}

static void begin_case(const char *case_name)
{
    outcome = (struct outcome){0};
    current_case = case_name;
    check_in_progress[0] = '\0';
}

struct outcome check_run(const char *case_name, void (*run)(void))
{
    pthread_t thread;
    begin_case(case_name);
    current_body = run;
    if (pthread_create(&thread, NULL, case_thread, NULL) == 0)
        pthread_join(thread, NULL);
    else
        check_fail("cannot start a thread");
    return outcome;
}

int check_run_here(const char *case_name, void (*run)(void))
{
    begin_case(case_name);
    run();
    return exit_status();
}

const char *check_case_name(void)
{
    return current_case;
}
