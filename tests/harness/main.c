/* The list of cases, the command line that selects from it, and the totals. */
#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checks.h"
#include "internal.h"

enum {
    MAX_CASES = 4096,
    MAX_OPTIONS = 32,
    MAX_EXCLUSIONS = 64
};

static struct test_case cases[MAX_CASES];
static size_t case_count;
static const struct suite *running_suite;
static unsigned counts[VERDICT_COUNT];

static struct {
    const char *help, *list, *direct, *timeout;
    const char *exclusion; /* the one that was just read */
    const char *exclusions[MAX_EXCLUSIONS + 1];
    char **patterns;
} command;

static const struct suite_option common_options[] = {
    {"help", NULL, "print this", &command.help},
    {"list", NULL, "print the cases", &command.list},
    {"exclude", "PATTERN", "leave these cases out", &command.exclusion},
    {"except", "PATTERN", "the same", &command.exclusion},
    {0},
};
static const struct suite_option supervisor_options[] = {
    {"timeout", "SECONDS", "the limit for each case", &command.timeout},
    {"direct", NULL, "stay in this process and leave stderr alone, for a debugger", &command.direct},
    {0},
};

void case_register(const struct test_case *test)
{
    if (case_count == MAX_CASES) {
        fprintf(stderr, "a program can have at most %d cases\n", MAX_CASES);
        exit(EXIT_MISUSED);
    }
    cases[case_count++] = *test;
}

static int compare_cases(const void *left, const void *right)
{
    const struct test_case *a = left;
    const struct test_case *b = right;
    if ((a->flags ^ b->flags) & ALONE)
        return a->flags & ALONE ? 1 : -1;
    int by_file = strcmp(a->file, b->file);
    return by_file ? by_file : a->line - b->line;
}

void cases_sort(void)
{
    qsort(cases, case_count, sizeof(cases[0]), compare_cases);
}

const struct test_case *case_named(const char *name)
{
    for (size_t i = 0; i < case_count; i++)
        if (strcmp(cases[i].name, name) == 0)
            return &cases[i];
    return NULL;
}

static _Noreturn void print_usage(const char *program, const struct suite_option *options, int status)
{
    FILE *file = status ? stderr : stdout;
    fprintf(file, "Usage: %s [OPTION]... [PATTERN]...\n", basename(program));
    fputs("Runs the cases whose name or file matches a pattern (as in 'stream_*' or 'event.c'), or all.\n", file);
    for (const struct suite_option *option = options; option->name; option++) {
        int width = fprintf(file, "  --%s %s", option->name, option->value_name ? option->value_name : "");
        fprintf(file, "%*s%s\n", width < 22 ? 22 - width : 1, "", option->help);
    }
    exit(status);
}

char **harness_parse(const struct suite *suite, int argc, char **argv)
{
    const struct suite_option *tables[] = {common_options, suite->supervised_seconds ? supervisor_options : NULL,
                                           suite->options};
    struct suite_option options[MAX_OPTIONS + 1] = {0};
    struct option for_getopt[MAX_OPTIONS + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct suite_option *option = tables[i]; option && option->name && count < MAX_OPTIONS; option++) {
            for_getopt[count] = (struct option){.name = option->name, .has_arg = option->value_name != NULL};
            options[count++] = *option;
        }
    }

    setvbuf(stdout, NULL, _IOLBF, 0);
    size_t exclusion_count = 0;
    for (int index = 0, found = 0; (found = getopt_long(argc, argv, "", for_getopt, &index)) != -1;) {
        if (found != 0 || exclusion_count == MAX_EXCLUSIONS)
            print_usage(argv[0], options, EXIT_MISUSED);
        *options[index].value = optarg ? optarg : "";
        if (options[index].value == &command.exclusion)
            command.exclusions[exclusion_count++] = optarg;
    }
    if (command.help)
        print_usage(argv[0], options, EXIT_PASSED);
    return command.patterns = argv + optind;
}

unsigned long harness_number(const char *what, const char *text)
{
    char *end = NULL;
    unsigned long number = strtoul(text, &end, 10);
    if (text[0] < '0' || text[0] > '9' || *end) {
        fprintf(stderr, "%s \"%s\": expected a number\n", what, text);
        exit(EXIT_MISUSED);
    }
    return number;
}

static bool matches(const struct test_case *test, const char *pattern)
{
    return fnmatch(pattern, test->name, FNM_EXTMATCH) == 0 || fnmatch(pattern, basename(test->file), FNM_EXTMATCH) == 0;
}

static bool is_selected(const struct suite *suite, const struct test_case *test)
{
    if (suite->selects && !suite->selects(test))
        return false;
    for (const char **pattern = command.exclusions; *pattern; pattern++)
        if (matches(test, *pattern))
            return false;
    for (char **pattern = command.patterns; *pattern; pattern++)
        if (matches(test, *pattern))
            return true;
    return !command.patterns[0];
}

/* Drops the cases that were not asked for. A pattern that matches none is a mistake, and so is having none left. */
static bool select_cases(const struct suite *suite)
{
    for (char **pattern = command.patterns; *pattern; pattern++) {
        size_t i = 0;
        while (i < case_count && !matches(&cases[i], *pattern))
            i++;
        if (i == case_count) {
            fprintf(stderr, "no case matches %s; --list shows them\n", *pattern);
            return false;
        }
    }

    size_t kept = 0;
    for (size_t i = 0; i < case_count; i++)
        if (is_selected(suite, &cases[i]))
            cases[kept++] = cases[i];
    case_count = kept;
    if (!kept)
        fputs("no case is left to run\n", stderr);
    return kept > 0;
}

static bool is_passed_over(const struct test_case *test, struct result *result)
{
    return running_suite->passes_over && running_suite->passes_over(test, result);
}

/* A worker's end belongs to its last case, so that a crash or a hang at exit fails a case too. */
static bool is_last_of_its_worker(size_t index)
{
    size_t next = index + 1;
    while (next < case_count && is_passed_over(&cases[next], &(struct result){0}))
        next++;
    return next == case_count || ((cases[index].flags | cases[next].flags) & ALONE);
}

static unsigned seconds_for_each(void)
{
    return command.timeout ? (unsigned)harness_number("--timeout", command.timeout) : running_suite->supervised_seconds;
}

static struct result run_at(size_t index)
{
    static const char *const remarks[VERDICT_COUNT] = {"passed", "known difference", "skipped"};
    const struct test_case *test = &cases[index];
    struct result result = {0};
    if (!is_passed_over(test, &result)) {
        if (running_suite->supervised_seconds && !command.direct)
            result = supervisor_run(running_suite, test, seconds_for_each(), is_last_of_its_worker(index));
        else
            result = case_run(running_suite, test);
    }

    counts[result.verdict]++;
    /* cmocka has no place for the reason of a skip. */
    if (result.verdict == VERDICT_KNOWN || (result.verdict != VERDICT_FAILED && result.text[0]))
        printf("      %s: %s%s%s\n", test->name, remarks[result.verdict], result.text[0] ? ": " : "", result.text);
    return result;
}

int harness_run(const struct suite *suite)
{
    if (!select_cases(suite))
        return EXIT_MISUSED;
    for (size_t i = 0; i < case_count && command.list; i++) {
        if (suite->list)
            suite->list(&cases[i]);
        else
            puts(cases[i].name);
    }
    if (command.list)
        return EXIT_PASSED;

    running_suite = suite;
    if (suite->setting)
        printf("%zu cases %s\n", case_count, suite->setting);
    report_cases(suite->name, cases, case_count, run_at);

    printf("%s: %u passed, ", suite->name, counts[VERDICT_PASSED]);
    if (suite->excuses)
        printf("%u with known differences, ", counts[VERDICT_KNOWN]);
    printf("%u skipped, %u failed\n", counts[VERDICT_SKIPPED], counts[VERDICT_FAILED]);
    if (counts[VERDICT_SKIPPED] == case_count)
        return EXIT_SKIPPED;
    /* Counting what did not fail also catches a case that was never run. */
    return counts[VERDICT_PASSED] + counts[VERDICT_KNOWN] + counts[VERDICT_SKIPPED] == case_count ? EXIT_PASSED
                                                                                                  : EXIT_FAILED;
}

int harness_main(const struct suite *suite, int argc, char **argv)
{
    harness_parse(suite, argc, argv);
    return harness_run(suite);
}
