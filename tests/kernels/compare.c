#include "compare.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static struct {
    const char *control, *library_folder, *save_path, *compare_path;
} flags;

static const struct suite_option options[] = {
    {"control", NULL, "succeed only if every case gives a wrong result", &flags.control},
    {"library-in", "DIR", "fail unless the HIP library that was loaded is in DIR", &flags.library_folder},
    {"save", "FILE", "write this GPU's results to FILE", &flags.save_path},
    {"compare", "FILE", "compare with the results that another GPU saved, too", &flags.compare_path},
    {0},
};

static FILE *save_file;
static FILE *compare_file;

/* Of the case that is running. */
static uint64_t random_state;
static unsigned comparisons;
static unsigned mismatches;

void harness_call_failed(const char *call, const char *error)
{
    case_fail("%s: %s", call, error);
    case_abandon();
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
    (void)snprintf(label, sizeof(label), "%s: %s: %zu bytes", case_current()->name, what, size);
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

static void run_and_judge(const struct test_case *test)
{
    random_state = 0;
    comparisons = 0;
    mismatches = 0;
    test->run();

    if (!comparisons)
        case_fail("it compared nothing");
    else if (flags.control && !mismatches)
        case_fail("every result is right, and --control demands a wrong one");
    else if (!flags.control && mismatches)
        case_fail("%u of %u comparisons found a wrong result", mismatches, comparisons);
}

static _Noreturn void give_up(const char *subject, const char *problem)
{
    fprintf(stderr, "%s: %s\n", subject, problem);
    exit(EXIT_MISUSED);
}

static FILE *open_results(const char *path, const char *mode)
{
    FILE *file = path ? fopen(path, mode) : NULL;
    if (path && !file)
        give_up(path, strerror(errno));
    return file;
}

static void require_library_in(const char *folder)
{
    Dl_info library;
    if (!dladdr(dlsym(RTLD_DEFAULT, "hipMalloc"), &library))
        give_up("--library-in", "no HIP library is loaded");

    char *path = strdup(library.dli_fname);
    struct stat wanted;
    struct stat found;
    if (!path || stat(folder, &wanted) != 0 || stat(dirname(path), &found) != 0 || wanted.st_dev != found.st_dev ||
        wanted.st_ino != found.st_ino)
        give_up("another HIP library was loaded", library.dli_fname);
    free(path);
}

/* These programs have no supervisor, since a runtime may start the GPU before main() for a __managed__ variable. */
int main(int argc, char **argv)
{
    static const struct suite suite = {.name = "kernels", .options = options, .run = run_and_judge};
    harness_parse(&suite, argc, argv);
    if (flags.library_folder)
        require_library_in(flags.library_folder);
    save_file = open_results(flags.save_path, "wb");
    compare_file = open_results(flags.compare_path, "rb");

    int status = harness_run(&suite);
    if (save_file && fclose(save_file) != 0)
        give_up(flags.save_path, strerror(errno));
    return status;
}
