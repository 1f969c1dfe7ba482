/*
 * Runs cases in a worker process, and starts a new worker after one has crashed, hung or failed. The two talk through
 * shared memory alone, because cases count, close and reuse file descriptors.
 */
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

enum {
    MOST_LINES_SHOWN = 40
};

static struct exchange {
    sem_t ordered; /* the supervisor has set `test` and `last` */
    sem_t changed; /* the worker has finished a case, or ended */
    const struct test_case *test;
    bool last;
    atomic_bool finished; /* the worker has set `result` */
    struct result result;
    char step[RESULT_TEXT_BYTES];
} *exchange;

static pid_t worker; /* 0 when there is none */
static int captured; /* the file that is the worker's stderr */

static void require_system(bool worked, const char *what)
{
    if (worked)
        return;
    fprintf(stderr, "cannot %s: %s\n", what, strerror(errno));
    exit(EXIT_MISUSED);
}

static void notice_end_of_worker(int signal_number)
{
    (void)signal_number;
    sem_post(&exchange->changed);
}

static void prepare(void)
{
    exchange = mmap(NULL, sizeof(*exchange), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require_system(exchange != MAP_FAILED, "map memory");
    captured = memfd_create("stderr", MFD_CLOEXEC);
    require_system(captured >= 0 && fcntl(captured, F_SETFL, O_APPEND) == 0, "make a file for stderr");
    case_step = exchange->step;
    signal(SIGCHLD, notice_end_of_worker);
}

/* A case that failed may have left the process in any state. */
static bool worker_ends_after_case(void)
{
    return exchange->last || exchange->result.verdict == VERDICT_FAILED;
}

static _Noreturn void work(const struct suite *suite)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_DFL);
    dup2(captured, STDERR_FILENO);
    close(captured);
    for (;;) {
        while (sem_wait(&exchange->ordered) != 0)
            continue;
        exchange->result = case_run(suite, exchange->test);
        bool ends = worker_ends_after_case();
        exchange->finished = true;
        if (ends)
            exit(EXIT_PASSED);
        sem_post(&exchange->changed);
    }
}

static void start_worker(const struct suite *suite)
{
    /* The worker before may have died without taking its order. */
    sem_init(&exchange->ordered, true, 0);
    sem_init(&exchange->changed, true, 0);
    fflush(NULL);
    worker = fork();
    require_system(worker >= 0, "start a process");
    if (worker == 0)
        work(suite);
}

/* Waits until the worker is ready for another case or has ended, and gives false if it had to be killed. */
static bool await_worker(unsigned seconds, int *wait_status)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;

    bool in_time = true;
    while (waitpid(worker, wait_status, in_time ? WNOHANG : 0) != worker) {
        if (in_time && exchange->finished && !worker_ends_after_case())
            return true;
        if (sem_clockwait(&exchange->changed, CLOCK_MONOTONIC, &deadline) != 0 && errno == ETIMEDOUT) {
            kill(worker, SIGKILL);
            in_time = false;
        }
    }
    worker = 0;
    return in_time;
}

static void describe_bad_end(struct result *result, int wait_status, unsigned seconds_hung)
{
    char how[64];
    if (seconds_hung)
        snprintf(how, sizeof(how), "no end after %u s", seconds_hung);
    else if (WIFSIGNALED(wait_status))
        snprintf(how, sizeof(how), "killed by signal %d", WTERMSIG(wait_status));
    else
        snprintf(how, sizeof(how), "exit status %d", WEXITSTATUS(wait_status));

    result->verdict = VERDICT_FAILED;
    if (!result->cut_short)
        snprintf(result->text, sizeof(result->text), "%s, as the process ended after this case", how);
    else
        snprintf(result->text, sizeof(result->text), "%s%s%.900s", how, case_step[0] ? ", in or after " : "",
                 case_step);
}

static void print_start_of(char *text)
{
    for (int lines = 0; text && *text && lines < MOST_LINES_SHOWN; lines++)
        printf("      | %s\n", strsep(&text, "\n"));
}

struct result supervisor_run(const struct suite *suite, const struct test_case *test, unsigned seconds, bool last)
{
    if (!exchange)
        prepare();
    require_system(ftruncate(captured, 0) == 0, "empty the file for stderr");
    exchange->test = test;
    exchange->last = last;
    exchange->finished = false;
    exchange->result = (struct result){0};
    if (!worker)
        start_worker(suite);
    sem_post(&exchange->ordered);

    int wait_status = 0;
    bool in_time = await_worker(seconds, &wait_status);
    struct result result = exchange->result;
    result.cut_short = !exchange->finished;
    result.status = WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    if (result.verdict != VERDICT_FAILED && (result.cut_short || result.status))
        describe_bad_end(&result, wait_status, in_time ? 0 : seconds);

    char *errors = read_descriptor(captured, NULL);
    result.errors = errors;
    if (suite->judge)
        suite->judge(test, &result);
    result.errors = NULL;
    if (result.verdict == VERDICT_FAILED)
        print_start_of(errors);
    free(errors);
    return result;
}
