#include "hip-run/watch.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checker/report/status.h"
#include "common/cli.h"
#include "hip-run/environment.h"
#include "hip-run/status.h"
#include "hip-run/supervise.h"
#include "hip-run/takeover/escape.h"
#include "hip-run/trace.h"

#define MARK_ESCAPED ".escaped"

/* The command's processes report by creating marks: empty files whose names are this path with an ending. */
static char *name_marks(void)
{
    const char *folder = getenv("TMPDIR");
    uint64_t random = 0;

    folder = folder && *folder == '/' ? folder : "/tmp";
    if (access(folder, W_OK | X_OK) != 0)
        cli_fail("cannot write in %s: %s; TMPDIR names another folder", folder, strerror(errno));
    if (getrandom(&random, sizeof(random), 0) < 0)
        cli_fail("cannot get a random name: %s", strerror(errno));

    char *marks = cli_format("%s/hip-run-%" PRIx64, folder, random);
    char *escaped = cli_format("%s" MARK_ESCAPED, marks);
    environment_set(ESCAPE_VARIABLE, escaped);
    free(escaped);
    return marks;
}

/* Gives whether there was one. Another user's mark may have to stay. */
static bool remove_mark(const char *marks, const char *ending)
{
    char *path = cli_format("%s%s", marks, ending);
    bool existed = unlink(path) == 0 || access(path, F_OK) == 0;
    free(path);
    return existed;
}

static void select_checker(const char *marks)
{
    environment_set(MARK_VARIABLE, marks);
    /* ROCr would pack small allocations side by side, and reuse their addresses at once. */
    environment_set("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1");
    environment_preload(LAYOUT_CHECKER);
}

/* The exit status that takes the place of the command's success. */
static int judge(const struct watch *watch, const char *marks, bool traced_nothing)
{
    bool had_error = remove_mark(marks, MARK_ERROR);
    bool checked_nothing = !remove_mark(marks, MARK_SEEN) && watch->check;
    /* A static command could not have told us that it used HIP, or that it started a child out of our reach. */
    bool escaped = remove_mark(marks, MARK_ESCAPED) || (watch->command_is_static && traced_nothing);

    if (escaped)
        cli_note("a part of the command was not %s, for the reason above", watch->check ? "checked" : "traced");
    else if (checked_nothing)
        cli_note("nothing was checked: the checker saw no process of the command start a HIP runtime");
    return had_error ? EXIT_FAILURE : escaped || checked_nothing ? EXIT_OWN_FAILURE : EXIT_SUCCESS;
}

void watch_rest_of_process(const struct watch *watch)
{
    struct trace trace;

    if (watch->trace)
        trace_begin(&trace, watch->trace);
    char *marks = name_marks();
    if (watch->check)
        select_checker(marks);

    pid_t child = supervise_fork();
    if (child == 0) {
        free(marks);
        return;
    }
    int status = supervise_wait(child);

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    bool traced_nothing = watch->trace && !trace_finish(&trace);
    int verdict = judge(watch, marks, traced_nothing);
    free(marks);
    supervise_exit(status == 0 ? W_EXITCODE(verdict, 0) : status);
}
