#include "scenario.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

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

static void run_current_scenario(void)
{
    const struct scenario *scenario = case_current()->data;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    replace_settings(scenario->settings);
    scenario->run(scenario->variant);
}

static void judge(const struct test_case *test, struct result *result)
{
    const struct scenario *scenario = test->data;
    /* A CHECK that failed lets the scenario run to its end and exit with 0. */
    bool check_failed = !result->cut_short && !result->status && result->verdict == VERDICT_FAILED;
    int status = check_failed ? WRONG_RESULT : result->status;
    char pattern[512];
    snprintf(pattern, sizeof(pattern), "*%s*", scenario->message ? scenario->message : "vgpu:");
    bool matches = fnmatch(pattern, result->errors, 0) == 0;

    if (status == SKIPPED)
        *result = (struct result){.verdict = VERDICT_SKIPPED};
    else if (status == scenario->status && matches == (scenario->message != NULL))
        *result = (struct result){.verdict = VERDICT_PASSED};
    else {
        result->verdict = VERDICT_FAILED;
        snprintf(result->text, sizeof(result->text), "wanted status %d and %s \"%s\" on stderr; got status %d",
                 scenario->status, scenario->message ? "the text" : "no text", pattern, status);
    }
}

int run_scenarios_of(const char *file, int line, int argc, char **argv, const struct scenario *scenarios, size_t count)
{
    static const struct suite suite = {
        .name = "scenarios",
        .supervised_seconds = 100,
        .fails_by_exit = true,
        .judge = judge,
    };
    for (size_t i = 0; i < count; i++)
        case_register(&(struct test_case){scenarios[i].name, run_current_scenario, ALONE, &scenarios[i], file, line});
    return harness_main(&suite, argc, argv);
}
