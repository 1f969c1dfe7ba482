/* The conformance suite's flags, and how it runs a case: which to pass over, and which failures are known. */
#include <pthread.h>
#include <stdlib.h>

#include "support/support.h"

const char *differences_folder = DIFFERENCES_FOLDER;

static struct {
    const char *no_concurrent, *two_gpus, *large, *fatal, *expected_runtime, *seed, *child;
} flags = {.seed = "1"};

static const struct suite_option options[] = {
    {"expect", "RUNTIME", "fail unless this answers: libhip, libhip5 to libhip7, stock5 to stock7, or cuda",
     &flags.expected_runtime},
    {"no-concurrent", NULL, "skip the cases that need two kernels to run at once", &flags.no_concurrent},
    {"two-gpus", NULL, "run only the cases that need two GPUs", &flags.two_gpus},
    {"large", NULL, "also run the cases that move gigabytes", &flags.large},
    {"fatal", NULL, "also run the cases listed as crashing or hanging this runtime", &flags.fatal},
    {"seed", "N", "for the random cases (default 1)", &flags.seed},
    {"differences", "DIR", "where the lists of known differences are", &differences_folder},
    {"child", "NAME", "run that CHILD for the one case named; child_start() does this", &flags.child},
    {0},
};

uint32_t suite_seed(void)
{
    return (uint32_t)harness_number("--seed", flags.seed);
}

static bool selects(const struct test_case *test)
{
    return !flags.two_gpus || (test->flags & TWO_GPUS);
}

/* The data of a case is the list of the functions that it covers. */
static void list(const struct test_case *test)
{
    printf("%s%s: %s\n", test->name, test->flags & CONCURRENT ? " (concurrent)" : "", (const char *)test->data);
}

static const char *reason_to_skip(const struct test_case *test)
{
    static char lack[160] = "this library lacks ";
    static const size_t lack_prefix = sizeof("this library lacks ") - 1;

    if ((test->flags & (AMD_ONLY | LIBHIP_ONLY)) && on_nvidia())
        return test->flags & AMD_ONLY ? "about AMD alone" : "a promise of libhip alone";
    if ((test->flags & LIBHIP_ONLY) && !on_libhip())
        return "a promise of libhip alone";
    if ((test->flags & NVIDIA_ONLY) && !on_nvidia())
        return "about NVIDIA alone";
    if ((test->flags & CONCURRENT) && flags.no_concurrent)
        return "needs two kernels at once";
    if ((test->flags & LARGE) && !flags.large)
        return "needs --large";
    if (runtime_lacks(test->data, lack + lack_prefix, sizeof(lack) - lack_prefix))
        return lack;
    return NULL;
}

static bool passes_over(const struct test_case *test, struct result *result)
{
    const char *skip = reason_to_skip(test);
    const char *fatal = flags.fatal ? NULL : difference_fatal(test->name);
    if (!skip && !fatal)
        return false;
    result->verdict = skip ? VERDICT_SKIPPED : VERDICT_KNOWN;
    snprintf(result->text, sizeof(result->text), "%s", skip ? skip : fatal);
    return true;
}

static void *run_body(void *unused)
{
    int devices = 0;
    if (case_current()->flags & TWO_GPUS) {
        OK(hipGetDeviceCount(&devices));
        if (devices < 2)
            case_skip("needs a second GPU");
    }
    case_current()->run();
    return unused;
}

/* HIP keeps the current device and the last error for each thread, so a new thread gives a case a clean start. */
static void run_on_new_thread(const struct test_case *test)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, run_body, NULL) == 0);
    pthread_join(thread, NULL);
    case_note_step(test->file, test->line, "releasing the fixtures");
    fixtures_release(!(test->flags & ALONE));
}

static bool excuses(const struct test_case *test, const char *failure)
{
    return difference_explains(test->name, failure);
}

static void judge(const struct test_case *test, struct result *result)
{
    if (result->cut_short && difference_fatal(test->name))
        result->verdict = VERDICT_KNOWN;
    else if (result->verdict == VERDICT_PASSED && difference_listed(test->name))
        strcpy(result->text, "its listed difference was not seen");
}

int suite_main(int argc, char **argv)
{
    char setting[4096];
    const struct suite suite = {
        .name = runtime_name(),
        .setting = setting,
        .options = options,
        .supervised_seconds = 120,
        .selects = selects,
        .list = list,
        .passes_over = passes_over,
        .run = run_on_new_thread,
        .excuses = excuses,
        .judge = judge,
    };
    char **patterns = harness_parse(&suite, argc, argv);
    snprintf(setting, sizeof(setting), "on %s (%s), seed %u", runtime_name(), runtime_path(), suite_seed());

    if (flags.expected_runtime && strcmp(flags.expected_runtime, runtime_name()) != 0) {
        fprintf(stderr, "expected %s, but %s answers (%s)\n", flags.expected_runtime, runtime_name(), runtime_path());
        return EXIT_MISUSED;
    }
    if (!differences_load(differences_folder))
        return EXIT_MISUSED;
    if (flags.child)
        return child_main(&suite, flags.child, patterns[0] ? case_named(patterns[0]) : NULL);

    /* Cases look for libhip's messages. CUDA's lazy loading would make a first launch wait for a shut gate. */
    setenv("LIBHIP_LOG", "all", 1);
    setenv("CUDA_MODULE_LOADING", "EAGER", 1);
    cases_sort();
    return harness_run(&suite);
}
