#include "self_test.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/child.h"
#include "common/cli.h"
#include "trial.h"

enum {
    CHECK_MILLISECONDS = 1500,
    ROUNDS_OF_ALL_SIZES = 8,
    HANG_SECONDS = 20,
};

enum verdict {
    VERDICT_NOT_RUN,
    VERDICT_PASSED,
    VERDICT_SKIPPED,
    VERDICT_FAILED,
};

struct result {
    enum verdict verdict;
    unsigned rounds;
    char detail[512];
};

struct self_test {
    bool failed;
    struct {
        struct result usual;
        struct result conservative; /* with LIBHIP_CONSERVATIVE=1, which is tried only if `usual` failed */
    } results[];
};

struct job {
    const struct check *check;
    unsigned rounds;
    bool conservative;
};

/* The result of the running check, in memory that the check's process shares. */
static struct result *current;

void trial_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current->detail, sizeof(current->detail), format, arguments);
    va_end(arguments);
    _exit(0);
}

void trial_skip(const char *reason)
{
    current->verdict = VERDICT_SKIPPED;
    trial_fail("%s", reason);
}

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void run_job(const void *argument)
{
    const struct job *job = argument;
    int devices = 0;
    if (job->conservative)
        setenv("LIBHIP_CONSERVATIVE", "1", 1);
    CHECK(hipGetDeviceCount(&devices));

    for (int device = 0; device < devices; device++) {
        static struct trial trial;
        trial_set_up(&trial, device);
        int64_t deadline = job->rounds ? 0 : milliseconds() + CHECK_MILLISECONDS / devices;
        unsigned least = job->rounds ? job->rounds : ROUNDS_OF_ALL_SIZES;
        for (unsigned round = 0; round < least || milliseconds() < deadline; round++) {
            alarm(HANG_SECONDS);
            trial_start_round(&trial, round);
            job->check->run_round(&trial);
            current->rounds++;
        }
    }
    current->verdict = VERDICT_PASSED;
}

/* Runs one check in a child process, and gives false if it hung. */
static bool run_check(struct job job, struct result *result)
{
    int64_t start = milliseconds();
    *result = (struct result){.verdict = VERDICT_FAILED};
    current = result;
    bool ended = child_run(run_job, &job, HANG_SECONDS, result->detail, sizeof(result->detail));
    return ended || milliseconds() - start < HANG_SECONDS * 1000L;
}

const struct self_test *self_test_run(unsigned rounds)
{
    struct self_test *test = child_share(sizeof(*test) + check_count * sizeof(test->results[0]));
    bool alive = true;
    /* After a hang the GPU may be stuck, and the other checks would each take as long. */
    for (size_t i = 0; i < check_count && alive; i++) {
        if (isatty(STDERR_FILENO))
            cli_note("check %zu of %zu: %s", i + 1, check_count, checks[i].name);
        alive = run_check((struct job){&checks[i], rounds, false}, &test->results[i].usual);
        if (test->results[i].usual.verdict == VERDICT_FAILED) {
            test->failed = true;
            alive &= run_check((struct job){&checks[i], rounds, true}, &test->results[i].conservative);
        }
    }
    return test;
}

bool self_test_passed(const struct self_test *test)
{
    return !test->failed;
}

static void write_result(const char *key, const struct result *result, struct output *output)
{
    static const char *const verdicts[] = {"not run", "passed", "skipped", "FAILED"};
    if (output->as_json) {
        output_open_group(output, key);
        output_text(output, "result", "%s", result->verdict == VERDICT_FAILED ? "failed" : verdicts[result->verdict]);
        output_integer(output, "rounds", result->rounds);
        output_text(output, "detail", "%s", result->detail);
        output_close_group(output);
    } else if (result->verdict == VERDICT_PASSED) {
        output_text(output, key, "passed %u rounds", result->rounds);
    } else {
        output_text(output, key, "%s%s%s", verdicts[result->verdict], result->detail[0] ? ": " : "", result->detail);
    }
}

void self_test_write(const struct self_test *test, struct output *output)
{
    output_open_group(output, "self_test");
    for (size_t i = 0; i < check_count; i++)
        write_result(checks[i].name, &test->results[i].usual, output);
    output_close_group(output);

    if (test->failed) {
        output_open_group(output, "again_in_conservative_mode");
        for (size_t i = 0; i < check_count; i++)
            if (test->results[i].conservative.verdict != VERDICT_NOT_RUN)
                write_result(checks[i].name, &test->results[i].conservative, output);
        output_close_group(output);
    }
}
