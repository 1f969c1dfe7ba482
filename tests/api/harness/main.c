/* The command line, the list of cases, and the supervisor with its workers. */
#include <fcntl.h>
#include <fnmatch.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/harness.h"

enum {
    MAX_CASES = 2048
};

enum verdict {
    PASSED,
    DIFFERED,
    SKIPPED,
    FAILED,
    VERDICTS
};

/* Shared with the worker, which alone writes it while it lives. */
struct progress {
    atomic_size_t next; /* the case that runs now, or will next */
    bool running;
    int counts[VERDICTS];
    char check[CHECK_TEXT_BYTES];
};

static const char usage[] =
    "usage: hip-conformance [OPTION]... [PATTERN]...\n"
    "Runs the cases whose name or file matches a pattern (as in 'stream_*' or 'event.c'), or all of them.\n"
    "  --list             print the cases and what they cover\n"
    "  --exclude PATTERN  leave these out\n"
    "  --expect RUNTIME   fail unless this answers: libhip, libhip5, libhip6, stock5, stock6 or cuda\n"
    "  --no-concurrent    skip the cases that need two kernels to run at once\n"
    "  --two-gpus         run only the cases that need two GPUs\n"
    "  --large            also run the cases that move gigabytes\n"
    "  --fatal            also run the cases listed as crashing or hanging this runtime\n"
    "  --seed N           for the random cases (default 1)\n"
    "  --timeout SECONDS  for each case (default 120)\n"
    "  --direct           stay in this process and leave stderr alone, for a debugger\n"
    "  --differences DIR  where the lists of known differences are\n";

static const struct test_case *cases[MAX_CASES];
static size_t case_count;
static struct progress *progress;

const char *differences_folder = DIFFERENCES_FOLDER;
static struct {
    int list, no_concurrent, two_gpus, large, fatal, direct;
    const char *expected_runtime;
    const char *child;
    const char *excluded[64];
    size_t excluded_count;
    char **patterns;
    unsigned long seed;
    unsigned long timeout;
} settings = {.seed = 1, .timeout = 120};

void case_register(const struct test_case *test)
{
    if (case_count == MAX_CASES)
        abort();
    cases[case_count++] = test;
}

uint32_t suite_seed(void)
{
    return (uint32_t)settings.seed;
}

static bool case_exists(const char *name)
{
    for (size_t i = 0; i < case_count; i++)
        if (strcmp(cases[i]->name, name) == 0)
            return true;
    return false;
}

static bool matches(const struct test_case *test, const char *pattern)
{
    return fnmatch(pattern, test->name, 0) == 0 || fnmatch(pattern, basename(test->file), 0) == 0;
}

static bool is_selected(const struct test_case *test)
{
    if (settings.two_gpus && !(test->flags & TWO_GPUS))
        return false;
    for (size_t i = 0; i < settings.excluded_count; i++)
        if (matches(test, settings.excluded[i]))
            return false;
    for (char **pattern = settings.patterns; *pattern; pattern++)
        if (matches(test, *pattern))
            return true;
    return !settings.patterns[0];
}

/* Cases that need a process of their own come last, so that all the others can share one. */
static int compare_cases(const void *left, const void *right)
{
    const struct test_case *a = *(const struct test_case *const *)left;
    const struct test_case *b = *(const struct test_case *const *)right;
    if ((a->flags ^ b->flags) & ALONE)
        return a->flags & ALONE ? 1 : -1;
    int by_file = strcmp(a->file, b->file);
    return by_file ? by_file : a->line - b->line;
}

static bool select_cases(void)
{
    for (char **pattern = settings.patterns; *pattern; pattern++) {
        size_t i = 0;
        while (i < case_count && !matches(cases[i], *pattern))
            i++;
        if (i == case_count) {
            fprintf(stderr, "no case matches %s; --list shows them\n", *pattern);
            return false;
        }
    }

    size_t kept = 0;
    for (size_t i = 0; i < case_count; i++)
        if (is_selected(cases[i]))
            cases[kept++] = cases[i];
    case_count = kept;
    qsort((void *)cases, case_count, sizeof(const struct test_case *), compare_cases);
    return true;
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
    if ((test->flags & CONCURRENT) && settings.no_concurrent)
        return "needs two kernels at once";
    if ((test->flags & LARGE) && !settings.large)
        return "needs --large";
    if (runtime_lacks(test->covers, lack + lack_prefix, sizeof(lack) - lack_prefix))
        return lack;
    return NULL;
}

static void print_captured_output(void)
{
    char *output = settings.direct ? NULL : read_descriptor(STDERR_FILENO, NULL);
    char *rest = output;
    for (int lines = 0; rest && *rest && lines < 40; lines++)
        printf("      | %s\n", strsep(&rest, "\n"));
    free(output);
}

static void conclude(enum verdict verdict, const char *detail)
{
    static const char *const words[VERDICTS] = {"ok", "known", "skip", "FAIL"};
    if (verdict == FAILED)
        print_captured_output();
    printf("%-5s %s%s%s\n", words[verdict], cases[progress->next]->name, detail ? ": " : "", detail ? detail : "");
    progress->counts[verdict]++;
    progress->running = false;
    progress->next++;
}

/* Concludes the next case if it is not to be run. */
static bool pass_over_next(void)
{
    const struct test_case *test = cases[progress->next];
    const char *skip = reason_to_skip(test);
    const char *fatal = settings.fatal ? NULL : difference_fatal(test->name);
    if (skip || fatal)
        conclude(skip ? SKIPPED : DIFFERED, skip ? skip : fatal);
    return skip || fatal;
}

static void run_current_body(void)
{
    const struct test_case *test = cases[progress->next];
    int devices = 0;
    if (test->flags & TWO_GPUS) {
        OK(hipGetDeviceCount(&devices));
        if (devices < 2)
            case_skip("needs a second GPU");
    }
    test->run();
}

/* Gives whether the process is fit for another case. */
static bool run_next(void)
{
    const struct test_case *test = cases[progress->next];
    progress->running = true;
    if (!settings.direct && ftruncate(STDERR_FILENO, 0) != 0)
        abort();

    struct outcome outcome = check_run(test->name, run_current_body);
    bool fit = !outcome.failures && !(test->flags & ALONE);
    check_begin(test->file, test->line, "releasing the fixtures");
    fixtures_release(!(test->flags & ALONE));

    if (outcome.failures)
        conclude(FAILED, NULL);
    else if (outcome.skipped)
        conclude(SKIPPED, outcome.skipped);
    else if (outcome.known)
        conclude(DIFFERED, NULL);
    else
        conclude(PASSED, difference_listed(test->name) ? "its listed difference was not seen" : NULL);
    return fit;
}

static void work(void)
{
    bool fresh = true;
    while (progress->next < case_count) {
        if (pass_over_next())
            continue;
        if (!settings.direct && !fresh && (cases[progress->next]->flags & ALONE))
            return;
        fresh = false;
        if (!run_next() && !settings.direct)
            return;
    }
}

/* Waits for the worker, and kills it when one case has taken too long. Gives its wait status. */
static int watch(pid_t worker, int lifeline, bool *timed_out)
{
    struct pollfd closed = {.fd = lifeline, .events = POLLIN};
    size_t seen = progress->next;
    unsigned long seconds = 0;
    int status = 0;

    while (poll(&closed, 1, 1000) <= 0) {
        seconds = progress->next == seen ? seconds + 1 : 0;
        seen = progress->next;
        if (seconds >= settings.timeout) {
            *timed_out = true;
            kill(worker, SIGKILL);
            break;
        }
    }
    waitpid(worker, &status, 0);
    return status;
}

static void judge_end_of_worker(int status, bool timed_out)
{
    char how[64];
    char detail[sizeof(how) + CHECK_TEXT_BYTES + 16];
    if (timed_out)
        snprintf(how, sizeof(how), "no end after %lu s", settings.timeout);
    else if (WIFSIGNALED(status))
        snprintf(how, sizeof(how), "killed by signal %d", WTERMSIG(status));
    else
        snprintf(how, sizeof(how), "exit status %d", WEXITSTATUS(status));

    if (progress->running) {
        snprintf(detail, sizeof(detail), "%s, in or after %s", how, progress->check);
        conclude(difference_fatal(cases[progress->next]->name) ? DIFFERED : FAILED, detail);
    } else if (status != 0) {
        print_captured_output();
        printf("FAIL  the end of the process after %s: %s\n", progress->next ? cases[progress->next - 1]->name : "none",
               how);
        progress->counts[FAILED]++;
    }
}

static bool supervise(void)
{
    int captured = memfd_create("stderr", MFD_CLOEXEC);
    if (captured < 0 || fcntl(captured, F_SETFL, O_APPEND) != 0 || dup2(captured, STDERR_FILENO) < 0)
        return false;

    while (progress->next < case_count) {
        int lifeline[2];
        if (pass_over_next())
            continue;
        if (pipe2(lifeline, O_CLOEXEC) != 0)
            return false;
        pid_t worker = fork();
        if (worker < 0)
            return false;
        if (worker == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            work();
            exit(0);
        }
        bool timed_out = false;
        close(lifeline[1]);
        int status = watch(worker, lifeline[0], &timed_out);
        close(lifeline[0]);
        judge_end_of_worker(status, timed_out);
    }
    return true;
}

static int run_cases(void)
{
    progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED)
        return 2;
    check_in_progress = progress->check;

    /* Cases look for libhip's messages. CUDA's lazy loading would make a first launch wait for a shut gate. */
    setenv("LIBHIP_LOG", "all", 1);
    setenv("CUDA_MODULE_LOADING", "EAGER", 1);
    printf("%zu cases on %s (%s), seed %lu\n", case_count, runtime_name(), runtime_path(), settings.seed);
    if (settings.direct) {
        work();
    } else if (!supervise()) {
        puts("cannot start a process");
        return 2;
    }

    const int *counts = progress->counts;
    printf("%s: %d passed, %d with known differences, %d skipped, %d failed\n", runtime_name(), counts[PASSED],
           counts[DIFFERED], counts[SKIPPED], counts[FAILED]);
    return counts[FAILED] != 0;
}

static bool parse_number(const char *text, unsigned long *number)
{
    char *end = NULL;
    *number = strtoul(text, &end, 10);
    return end != text && !*end;
}

static bool parse_arguments(int argc, char **argv)
{
    const struct option options[] = {
        {"list", no_argument, &settings.list, 1},
        {"no-concurrent", no_argument, &settings.no_concurrent, 1},
        {"large", no_argument, &settings.large, 1},
        {"fatal", no_argument, &settings.fatal, 1},
        {"direct", no_argument, &settings.direct, 1},
        {"exclude", required_argument, NULL, 'x'},
        {"expect", required_argument, NULL, 'e'},
        {"seed", required_argument, NULL, 's'},
        {"timeout", required_argument, NULL, 't'},
        {"differences", required_argument, NULL, 'd'},
        {"child", required_argument, NULL, 'c'},
        {"two-gpus", no_argument, &settings.two_gpus, 1},
        {NULL, 0, NULL, 0},
    };
    for (int option = 0; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'x' && settings.excluded_count < COUNT_OF(settings.excluded))
            settings.excluded[settings.excluded_count++] = optarg;
        else if (option == 'e')
            settings.expected_runtime = optarg;
        else if (option == 'd')
            differences_folder = optarg;
        else if (option == 'c')
            settings.child = optarg;
        else if (option == 's' || option == 't') {
            if (!parse_number(optarg, option == 's' ? &settings.seed : &settings.timeout))
                return false;
        } else if (option != 0)
            return false;
    }
    settings.patterns = argv + optind;
    return !settings.child || settings.patterns[0];
}

int suite_main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!parse_arguments(argc, argv)) {
        fputs(usage, stderr);
        return 2;
    }
    if (settings.expected_runtime && strcmp(settings.expected_runtime, runtime_name()) != 0) {
        fprintf(stderr, "expected %s, but %s answers (%s)\n", settings.expected_runtime, runtime_name(),
                runtime_path());
        return 2;
    }
    if (!differences_load(differences_folder, case_exists))
        return 2;
    if (settings.child)
        return child_main(settings.child, settings.patterns[0]);
    if (!select_cases())
        return 2;
    if (!settings.list)
        return run_cases();

    for (size_t i = 0; i < case_count; i++)
        printf("%s%s: %s\n", cases[i]->name, cases[i]->flags & CONCURRENT ? " (concurrent)" : "", cases[i]->covers);
    return 0;
}
