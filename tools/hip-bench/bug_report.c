#include "bug_report.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/child.h"
#include "common/cli.h"
#include "common/layout.h"

/* Longer than the usual fence, so that three backticks in a path or a variable stay text. */
#define FENCE "````"

enum {
    SELF_TEST_SECONDS = 1800
};

struct self_test {
    char *command[4];
    const char *rocr;
    int output;
};

/* An installation has both commands in one folder, and a build has a folder for each. */
static char *find_hip_info(void)
{
    char *folder = layout_own_folder();
    char *path = cli_format("%s/hip-info", folder);

    if (access(path, X_OK) != 0) {
        free(path);
        path = cli_format("%s/../hip-info/hip-info", folder);
    }
    free(folder);
    return path;
}

static void run_self_test(const void *argument)
{
    const struct self_test *test = argument;

    dup2(test->output, STDOUT_FILENO);
    dup2(test->output, STDERR_FILENO);
    if (test->rocr) {
        const char *others = getenv("LD_LIBRARY_PATH");
        const char *folder = dirname(cli_format("%s", test->rocr));
        setenv("LD_LIBRARY_PATH", others && *others ? cli_format("%s:%s", folder, others) : folder, 1);
    }
    execv(test->command[0], test->command);
    cli_fail("cannot run %s: %s", test->command[0], strerror(errno));
}

bool bug_report_begin(const struct subjects *subjects, unsigned rounds)
{
    struct self_test test = {
        .command = {find_hip_info(), "--self-test", rounds ? cli_format("--rounds=%u", rounds) : NULL},
        .rocr = subjects->items[0].rocr,
        .output = dup(STDOUT_FILENO),
    };
    char problem[256] = "";

    printf("# Report of libhip " LIBHIP_VERSION "\n\n## Versions, devices and self-test\n\n" FENCE "\n");
    bool passed = child_run(run_self_test, &test, SELF_TEST_SECONDS, problem, sizeof(problem));
    printf(FENCE "\n\n");
    if (passed)
        printf("The self-test passed.\n");
    else
        printf("**The self-test failed**: hip-info %s.\n", problem);
    close(test.output);
    free(test.command[0]);
    free(test.command[2]);
    return passed;
}

void bug_report_end(const struct run *run)
{
    printf("\n## Times\n\n" FENCE "\n");
    report_tables(run);
    for (const struct result *result = run->results; result < run->results + run->result_count; result++)
        for (size_t i = 0; i < run->subjects.count; i++)
            if (result->cells[i].first.outcome == OUTCOME_FAILED)
                printf("\n%s on %s failed: %s\n", result->row->name, run->subjects.items[i].name,
                       result->cells[i].first.problem);
    printf(FENCE "\n");
}
