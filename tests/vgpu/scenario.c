#include "scenario.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

#define HANG_SECONDS 100

void require(bool holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, text);
    _exit(WRONG_RESULT);
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + ((double)now.tv_nsec * 1e-9);
}

void sleep_milliseconds(unsigned milliseconds)
{
    usleep(milliseconds * 1000);
}

int status_of(int child)
{
    int status = 0;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* A scenario has the settings that it names and no others, whatever the suite was started with. */
static void replace_settings(const char *settings)
{
    for (char **variable = environ; *variable;) {
        if (strncmp(*variable, "VGPU_", strlen("VGPU_")) != 0) {
            variable++;
            continue;
        }
        char name[64];
        snprintf(name, sizeof(name), "%.*s", (int)strcspn(*variable, "="), *variable);
        MUST(unsetenv(name));
        variable = environ;
    }
    static char copy[512];
    snprintf(copy, sizeof(copy), "%s", settings);
    for (char *setting = strtok(copy, ";"); setting; setting = strtok(NULL, ";"))
        putenv(setting);
}

static _Noreturn void run_child(const struct scenario *scenario, int error_file)
{
    dup2(error_file, STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL);
    alarm(HANG_SECONDS);
    replace_settings(scenario->settings);
    scenario->run(scenario->variant);
    exit(PASSES);
}

static void run_scenario(void **state)
{
    const struct scenario *scenario = *state;
    char errors[8192] = "";
    char pattern[512];
    int error_file = memfd_create("errors", 0);

    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        run_child(scenario, error_file);
    int status = status_of(child);
    assert_true(pread(error_file, errors, sizeof(errors) - 1, 0) >= 0);
    close(error_file);
    if (status == SKIPPED)
        skip();

    snprintf(pattern, sizeof(pattern), "*%s*", scenario->message ? scenario->message : "vgpu:");
    bool matches = fnmatch(pattern, errors, 0) == 0;
    if (status != scenario->status || matches != (scenario->message != NULL))
        fail_msg("wanted status %d %s \"%s\"; got %d and:\n%s", scenario->status, scenario->message ? "and" : "and not",
                 pattern, status, errors);
}

int run_scenarios(int argc, char **argv, const struct scenario *scenarios, size_t count)
{
    struct CMUnitTest *tests = calloc(count, sizeof(*tests));
    REQUIRE(tests != NULL);
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){scenarios[i].name, run_scenario, NULL, NULL, (void *)&scenarios[i]};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failures = _cmocka_run_group_tests("scenarios", tests, count, NULL, NULL);
    free(tests);
    return failures != 0;
}
