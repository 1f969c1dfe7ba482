#include "harness.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <libgen.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define EXIT_BROKEN 2

static const char usage[] = "usage: %s [OPTION]... [CASE]...\n"
                            "Runs the named cases, or all, and compares each result with the CPU's.\n"
                            "  --list            print the names of the cases\n"
                            "  --except PATTERN  leave out the cases that match, when none is named\n"
                            "  --control         succeed only if every case gives a wrong result\n"
                            "  --library-in DIR  fail unless the HIP library that was loaded is in DIR\n"
                            "  --save FILE       write this GPU's results to FILE\n"
                            "  --compare FILE    compare with the results that another GPU saved, too\n";

static struct test_case *first_case;
static struct test_case **next_case = &first_case;
static const char *current_name;
static uint64_t random_state;
static unsigned comparisons;
static unsigned mismatches;
static const char *left_out = "";
static FILE *save_file;
static FILE *compare_file;

void harness_register(struct test_case *test)
{
    *next_case = test;
    next_case = &test->next;
}

void harness_call_failed(const char *call, const char *error)
{
    (void)fprintf(stderr, "%s: %s: %s\n", current_name, call, error);
    exit(EXIT_BROKEN);
}

/* SplitMix64. */
uint64_t harness_random(void)
{
    random_state += 0x9e3779b97f4a7c15U;
    uint64_t value = random_state;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

/* Saves this GPU's result if asked to. Returns the other GPU's, which the caller frees, or NULL. */
static void *exchange_result(const char *what, const void *actual, size_t size)
{
    char label[128] = {0};
    (void)snprintf(label, sizeof(label), "%s: %s: %zu bytes", current_name, what, size);
    if (save_file && (fwrite(label, sizeof(label), 1, save_file) != 1 || fwrite(actual, size, 1, save_file) != 1))
        harness_call_failed("--save", strerror(errno));
    if (!compare_file)
        return NULL;

    char saved_label[sizeof(label)];
    void *saved = malloc(size);
    if (!saved || fread(saved_label, sizeof(label), 1, compare_file) != 1 ||
        memcmp(label, saved_label, sizeof(label)) != 0 || fread(saved, size, 1, compare_file) != 1)
        harness_call_failed("--compare", "the file was not saved from the same cases");
    return saved;
}

static unsigned long long leading_bytes(const char *element, size_t size)
{
    unsigned long long value = 0;
    memcpy(&value, element, size < sizeof(value) ? size : sizeof(value));
    return value;
}

static void compare_bytes(const char *what, const char *source, const char *actual, const char *expected, size_t count,
                          size_t size)
{
    comparisons++;
    for (size_t i = 0; i < count; i++, actual += size, expected += size) {
        if (memcmp(actual, expected, size) != 0) {
            printf("  %s[%zu] is %#llx; %s has %#llx\n", what, i, leading_bytes(actual, size), source,
                   leading_bytes(expected, size));
            mismatches++;
            return;
        }
    }
}

void harness_expect_equal(const char *what, const void *actual, const void *expected, size_t count, size_t size)
{
    compare_bytes(what, "the CPU", actual, expected, count, size);
    char *saved = exchange_result(what, actual, count * size);
    if (saved)
        compare_bytes(what, "the other GPU", actual, saved, count, size);
    free(saved);
}

static bool is_close(double actual, double expected, double tolerance, double least_magnitude)
{
    if (isnan(expected))
        return isnan(actual);
    if (isinf(expected))
        return actual == expected;
    return fabs(actual - expected) <= tolerance * fmax(fabs(expected), least_magnitude);
}

static void compare_numbers(const char *what, const char *source, const double *actual, const double *expected,
                            size_t count, double tolerance, double least_magnitude)
{
    comparisons++;
    for (size_t i = 0; i < count; i++) {
        if (!is_close(actual[i], expected[i], tolerance, least_magnitude)) {
            printf("  %s[%zu] is %.17g; %s has %.17g\n", what, i, actual[i], source, expected[i]);
            mismatches++;
            return;
        }
    }
}

void harness_expect_close(const char *what, const double *actual, const double *expected, size_t count,
                          double tolerance, double least_magnitude)
{
    compare_numbers(what, "the CPU", actual, expected, count, tolerance, least_magnitude);
    double *saved = exchange_result(what, actual, count * sizeof(*actual));
    /* Two GPUs may err in opposite directions. */
    if (saved)
        compare_numbers(what, "the other GPU", actual, saved, count, 2 * tolerance, least_magnitude);
    free(saved);
}

static bool run_case(const struct test_case *test, bool control)
{
    current_name = test->name;
    random_state = 0;
    comparisons = 0;
    mismatches = 0;
    test->run();

    bool passed = comparisons > 0 && (mismatches > 0) == control;
    const char *verdict = control ? "wrong, as it must be" : "ok";
    printf("%s: %s\n", test->name, passed ? verdict : "FAILED");
    return passed;
}

static const struct test_case *find_case(const char *name)
{
    for (const struct test_case *test = first_case; test; test = test->next) {
        if (strcmp(test->name, name) == 0)
            return test;
    }
    current_name = name;
    harness_call_failed("no such case", "see --list");
}

static FILE *open_results(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file)
        harness_call_failed(path, strerror(errno));
    return file;
}

static void require_library_in(const char *folder)
{
    Dl_info library;
    if (!dladdr(dlsym(RTLD_DEFAULT, "hipMalloc"), &library))
        harness_call_failed("--library-in", "no HIP library is loaded");

    char *path = strdup(library.dli_fname);
    struct stat wanted;
    struct stat found;
    if (!path || stat(folder, &wanted) != 0 || stat(dirname(path), &found) != 0 || wanted.st_dev != found.st_dev ||
        wanted.st_ino != found.st_ino)
        harness_call_failed("another HIP library was loaded", library.dli_fname);
    free(path);
}

static int run_cases(char **names, bool control)
{
    unsigned total = 0;
    unsigned passed = 0;
    for (const struct test_case *test = *names ? NULL : first_case; test; test = test->next) {
        if (fnmatch(left_out, test->name, FNM_EXTMATCH) == 0) {
            printf("%s: left out\n", test->name);
            continue;
        }
        passed += run_case(test, control);
        total++;
    }
    for (; *names; names++, total++)
        passed += run_case(find_case(*names), control);
    if (save_file && fclose(save_file) != 0)
        harness_call_failed("--save", strerror(errno));
    printf("%u of %u cases passed\n", passed, total);
    return total > 0 && passed == total ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"list", no_argument, NULL, 'l'},
        {"except", required_argument, NULL, 'e'},
        {"control", no_argument, NULL, 'n'},
        {"library-in", required_argument, NULL, 'd'},
        {"save", required_argument, NULL, 's'},
        {"compare", required_argument, NULL, 'c'},
        {0},
    };
    bool control = false;

    current_name = argv[0];
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'l':
            for (const struct test_case *test = first_case; test; test = test->next)
                puts(test->name);
            return EXIT_SUCCESS;
        case 'e':
            left_out = optarg;
            break;
        case 'n':
            control = true;
            break;
        case 'd':
            require_library_in(optarg);
            break;
        case 's':
            save_file = open_results(optarg, "wb");
            break;
        case 'c':
            compare_file = open_results(optarg, "rb");
            break;
        default:
            (void)fprintf(stderr, usage, argv[0]);
            return EXIT_BROKEN;
        }
    }
    return run_cases(argv + optind, control);
}
