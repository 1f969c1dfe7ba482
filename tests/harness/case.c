/* Runs the body of one case, and keeps count of its failures. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

enum {
    MOST_FAILURES_SHOWN = 25
};

static char unshared_step[RESULT_TEXT_BYTES];
char *case_step = unshared_step;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the counts, the texts and *case_step */
static struct {
    const struct suite *suite;
    const struct test_case *test;
    int failures;
    int known; /* failures that the suite excused */
    const char *skip_reason;
    char first_failure[RESULT_TEXT_BYTES];
    pid_t body_thread; /* the thread that may jump to `body_end`, or 0 */
} current;
static jmp_buf body_end;

const struct test_case *case_current(void)
{
    return current.test;
}

void case_fail(const char *format, ...)
{
    char message[RESULT_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&lock);
    const struct suite *suite = current.suite;
    if (suite->excuses && suite->excuses(current.test, message)) {
        current.known++;
    } else {
        if (current.failures == 0)
            memcpy(current.first_failure, message, sizeof(message));
        if (current.failures++ < MOST_FAILURES_SHOWN)
            fprintf(suite->fails_by_exit ? stderr : stdout, "      %s: %s\n", current.test->name, message);
    }
    pthread_mutex_unlock(&lock);
}

void case_count_known(void)
{
    pthread_mutex_lock(&lock);
    current.known++;
    pthread_mutex_unlock(&lock);
}

void case_note_step(const char *file, int line, const char *text)
{
    pthread_mutex_lock(&lock);
    snprintf(case_step, RESULT_TEXT_BYTES, "%s:%d: %s", basename(file), line, text);
    pthread_mutex_unlock(&lock);
}

static int exit_status(void)
{
    if (current.failures)
        return EXIT_FAILED;
    if (current.skip_reason && current.suite->fails_by_exit)
        return EXIT_SKIPPED;
    return current.known ? EXIT_KNOWN : EXIT_PASSED;
}

void case_abandon(void)
{
    if (current.suite->fails_by_exit)
        _exit(exit_status());
    if (gettid() == current.body_thread)
        longjmp(body_end, 1);
    if (gettid() != getpid())
        pthread_exit(NULL);
    _exit(exit_status());
}

void case_skip(const char *reason)
{
    current.skip_reason = reason;
    case_abandon();
}

static void begin(const struct suite *suite, const struct test_case *test)
{
    memset(&current, 0, sizeof(current));
    current.suite = suite;
    current.test = test;
    case_step[0] = '\0';
}

static void run_body(void)
{
    current.body_thread = gettid();
    if (setjmp(body_end) == 0) {
        if (current.suite->run)
            current.suite->run(current.test);
        else
            current.test->run();
    }
    current.body_thread = 0;
}

struct result case_run(const struct suite *suite, const struct test_case *test)
{
    begin(suite, test);
    run_body();

    struct result result = {.verdict = current.known ? VERDICT_KNOWN : VERDICT_PASSED};
    if (current.failures || current.skip_reason) {
        result.verdict = current.failures ? VERDICT_FAILED : VERDICT_SKIPPED;
        snprintf(result.text, sizeof(result.text), "%s",
                 current.failures ? current.first_failure : current.skip_reason);
    }
    return result;
}

int harness_run_as_child(const struct suite *suite, const struct test_case *test, void (*body)(void))
{
    begin(suite, test);
    body();
    return exit_status();
}
