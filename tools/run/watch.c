#include "run/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "run/environment.h"
#include "run/status.h"
#include "run/supervise.h"
#include "run/takeover/escape.h"
#include "run/trace.h"
#include "vgpu/check/status.h"

static int create_escapes(void)
{
    int escapes = memfd_create("hip-run escapes", MFD_CLOEXEC);
    if (escapes < 0)
        cli_fail("cannot make a file for the command's reports: %s", strerror(errno));
    char *path = cli_format("/proc/%d/fd/%d", getpid(), escapes);
    environment_set(ESCAPES_VARIABLE, path);
    free(path);
    return escapes;
}

/* Gives the path by which the checker names its marks. */
static char *select_checker(void)
{
    const char *folder = getenv("TMPDIR");
    uint64_t random = 0;
    if (getrandom(&random, sizeof(random), 0) < 0)
        cli_fail("cannot get a random name: %s", strerror(errno));
    char *mark = cli_format("%s/hip-check-%" PRIx64, folder && *folder == '/' ? folder : "/tmp", random);
    environment_set(MARK_VARIABLE, mark);
    /* ROCr would pack small allocations side by side, and reuse their addresses at once. */
    environment_set("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1");
    environment_preload(LAYOUT_CHECKER);
    return mark;
}

/* Gives whether there was one. */
static bool remove_mark(const char *mark, const char *ending)
{
    char *path = cli_format("%s%s", mark, ending);
    bool existed = unlink(path) == 0 || access(path, F_OK) == 0;
    free(path);
    return existed;
}

/* The exit status that takes the place of the command's success. `mark` is NULL without the checker. */
static int judge(int escapes, const char *mark)
{
    bool had_error = mark && remove_mark(mark, MARK_ERROR);
    bool unchecked = mark && !remove_mark(mark, MARK_SEEN);
    bool escaped = lseek(escapes, 0, SEEK_END) > 0;

    if (escaped)
        cli_note("a part of the command was not %s, for the reason above", mark ? "checked" : "traced");
    else if (unchecked)
        cli_note("nothing was checked: the checker saw no process of the command start a HIP runtime");
    return had_error ? EXIT_FAILURE : escaped || unchecked ? EXIT_OWN_FAILURE : EXIT_SUCCESS;
}

void watch_rest_of_process(const char *trace_path, bool check)
{
    int escapes = create_escapes();
    char *mark = check ? select_checker() : NULL;
    struct trace trace;

    if (trace_path)
        trace_begin(&trace, trace_path);
    pid_t child = supervise_fork();
    if (child == 0) {
        free(mark);
        return;
    }
    int status = supervise_wait(child);

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (trace_path)
        trace_finish(&trace);
    int verdict = judge(escapes, mark);
    free(mark);
    supervise_exit(status == 0 ? W_EXITCODE(verdict, 0) : status);
}
