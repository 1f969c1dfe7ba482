/* Makes each case a test of cmocka, which prints the results: as text, or as CMOCKA_MESSAGE_OUTPUT says. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "checks.h"
#include "internal.h"

/*
 * cmocka catches these signals during a test, and jumps out of it. That is wrong on any thread but the first, and it
 * would displace the handlers of sanitizers and of the virtual GPU. So each case runs with the program's own handlers.
 */
static const int caught_signals[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
static struct sigaction program_actions[COUNT_OF(caught_signals)];

static const struct test_case *first_case;
static struct result (*run_at)(size_t index);

static void save_actions(void)
{
    for (size_t i = 0; i < COUNT_OF(caught_signals); i++)
        sigaction(caught_signals[i], NULL, &program_actions[i]);
}

static void restore_actions(void)
{
    for (size_t i = 0; i < COUNT_OF(caught_signals); i++)
        sigaction(caught_signals[i], &program_actions[i], NULL);
}

static void run_as_test(void **state)
{
    const struct test_case *test = *state;
    restore_actions();
    struct result result = run_at((size_t)(test - first_case));
    save_actions();

    /* assert_true() would give the text and the place of this line, and not those of the case. */
    _assert_true(result.verdict != VERDICT_FAILED, result.text, test->file, test->line);
    if (result.verdict != VERDICT_PASSED)
        skip();
}

void report_cases(const char *name, const struct test_case *cases, size_t count, struct result (*run)(size_t index))
{
    struct CMUnitTest *tests = calloc(count, sizeof(*tests));
    if (!tests)
        abort();
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){cases[i].name, run_as_test, NULL, NULL, (void *)&cases[i]};
    first_case = cases;
    run_at = run;

    save_actions();
    /* cmocka_run_group_tests() takes only an array whose size the compiler knows. */
    _cmocka_run_group_tests(name, tests, count, NULL, NULL);
    restore_actions();
    free(tests);
}
