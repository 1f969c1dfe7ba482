/*
 * The harness of the programs that test on a GPU. It runs their cases as cmocka tests, and adds what cmocka lacks:
 * checks that any thread or forked process may make, one command line, and a supervisor that outlives a case which
 * crashes or hangs. It calls no HIP function, so it serves every runtime. The macros for checks are in checks.h.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Cases ---- */

#define ALONE 1U            /* under a supervisor, the case gets a new process and may leave it in any state */
#define FIRST_SUITE_FLAG 2U /* this bit and those above it mean what the suite says */

struct test_case {
    const char *name;
    void (*run)(void);
    unsigned flags;
    const void *data; /* for the suite's own use */
    const char *file;
    int line;
};

/* Copies the struct, but not what it points to. Cases run in the order in which they were registered. */
void case_register(const struct test_case *test);
/* Orders the cases by file and line, with those that are ALONE last, so that all the others can share one process. */
void cases_sort(void);
/* NULL if no case has that name. */
const struct test_case *case_named(const char *name);

#define TEST_CASE(name) TEST_CASE_WITH(name, 0, NULL)
#define TEST_CASE_WITH(name, flags, data)                                                                              \
    static void case_##name(void);                                                                                     \
    __attribute__((constructor)) static void register_##name(void)                                                     \
    {                                                                                                                  \
        static const struct test_case test = {#name, case_##name, flags, data, __FILE__, __LINE__};                    \
        case_register(&test);                                                                                          \
    }                                                                                                                  \
    static void case_##name(void)

/* ---- Inside a case, on any thread ---- */

const struct test_case *case_current(void);
/* Fails the case, and lets it go on. */
__attribute__((format(printf, 1, 2))) void case_fail(const char *format, ...);
/* Counts a failure that the suite excuses and that another process saw. */
void case_count_known(void);
/* Leaves the body of the case. On another thread it ends that thread, and in a forked process that process. */
__attribute__((noreturn)) void case_abandon(void);
/* Abandons the case as skipped, for what only the running case can find out. */
__attribute__((noreturn)) void case_skip(const char *reason);
/* Notes the step that comes next, so that a supervisor can say where the case crashed or hung. */
void case_note_step(const char *file, int line, const char *text);

/* ---- Suites ---- */

enum {
    RESULT_TEXT_BYTES = 1024
};

/* The exit status of a test program, and of a process that a case starts. */
enum exit_status {
    EXIT_PASSED = 0,
    EXIT_FAILED = 1,
    EXIT_MISUSED = 2,
    EXIT_KNOWN = 3, /* only from harness_run_as_child(): each failure was excused */
    EXIT_SKIPPED = 77,
};

enum verdict {
    VERDICT_PASSED,
    VERDICT_KNOWN, /* each failure was one that the suite excuses */
    VERDICT_SKIPPED,
    VERDICT_FAILED,
    VERDICT_COUNT
};

struct result {
    enum verdict verdict;
    char text[RESULT_TEXT_BYTES]; /* the first failure, the reason for a skip, or a remark */
    /* Only a supervisor fills in the rest. */
    bool cut_short;     /* the process ended, or was killed for hanging, before the case returned */
    int status;         /* of the process as a shell gives it, or 0 if it lives on */
    const char *errors; /* all that the case wrote to stderr */
};

/* A flag of the command line. */
struct suite_option {
    const char *name;
    const char *value_name; /* NULL if it takes no value */
    const char *help;
    const char **value; /* is set to the value, or to "" if it takes none */
};

/* Only `name` is required. */
struct suite {
    const char *name;                   /* starts the last line of the output */
    const char *setting;                /* follows the number of cases in the first line */
    const struct suite_option *options; /* ends with an empty entry */

    /*
     * If this is not 0, cases run in a worker process, with stderr captured and so many seconds for each. The program
     * must then not have used the GPU before harness_run(), since ROCr does not survive a fork.
     */
    unsigned supervised_seconds;
    /* A failure goes to stderr, and case_abandon() on any thread ends the process with EXIT_FAILED. */
    bool fails_by_exit;

    bool (*selects)(const struct test_case *test);
    /* Prints the case's line for --list. */
    void (*list)(const struct test_case *test);
    /* Gives true, with the verdict and the text filled in, for a case that is not to be run. */
    bool (*passes_over)(const struct test_case *test, struct result *result);
    /* Is called in place of test->run(). */
    void (*run)(const struct test_case *test);
    bool (*excuses)(const struct test_case *test, const char *failure);
    /* May change the result of a case that ran under the supervisor. */
    void (*judge)(const struct test_case *test, struct result *result);
};

/* Reads the flags, and gives the other words: the patterns, and then NULL. It exits on a mistake and on --help. */
char **harness_parse(const struct suite *suite, int argc, char **argv);
/* The value of a flag as a number. It exits if it is none. */
unsigned long harness_number(const char *what, const char *text);
/* Runs or lists the cases that the command line selected, and gives the program's exit status. */
int harness_run(const struct suite *suite);
/* Both in turn, for a program that has nothing to do between them. */
int harness_main(const struct suite *suite, int argc, char **argv);
/* Runs `body` as part of a case of another process, and gives the exit status that tells that process how it went. */
int harness_run_as_child(const struct suite *suite, const struct test_case *test, void (*body)(void));

/* All that was written to a file, and a zero byte, for the caller to free. `size` may be NULL. */
char *read_descriptor(int descriptor, size_t *size);

#ifdef __cplusplus
}
#endif
