/*
 * Runs each activity short of something at each point in turn, every time in a fresh process. It must give an error or
 * the right result, work when tried again, and then hold no more than a process that was never short.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actor.h"
#include "meter.h"

enum {
    MOST_SECONDS = 60,
    TRIES = 4, /* a leak shows in every try, while a cache that grew by chance does not */
    BALLAST_BYTES = 2 << 20,
    MOST_BALLAST = 256,
    MOST_FAILURES = 20,
    REMEMBERED = 70,
    FOR_EVER = 1 << 30
};

enum outcome {
    PASSED,
    FAILED,
    NEVER_SHORT,
    DIED,
};

/* What a trial tells its parent. */
static struct report {
    struct refusal refused;
    bool gave_error;
    struct holdings holdings;
} *report;

static void *ballast[MOST_BALLAST];
static size_t ballast_count;

/* Leaves `point` - 1 pieces of device memory free. */
static void take_ballast(unsigned point)
{
    while (ballast_count < MOST_BALLAST && hipMalloc(&ballast[ballast_count], BALLAST_BYTES) == hipSuccess)
        ballast_count++;
    if (ballast_count == MOST_BALLAST) {
        puts("the GPU has too much memory for this: set VGPU_VRAM");
        exit(FAILED);
    }
    while (--point && ballast_count)
        (void)hipFree(ballast[--ballast_count]);
    report->refused.request = "device memory";
}

static void drop_ballast(void)
{
    while (ballast_count)
        (void)hipFree(ballast[--ballast_count]);
}

static const struct shortage {
    const char *name;
    enum request request; /* REQUEST_KINDS for device memory */
    unsigned length;      /* how many requests are refused */
} shortages[] = {
    {"malloc", REQUEST_MEMORY, 1},       {"ioctl", REQUEST_IOCTL, 1},         {"queues", REQUEST_QUEUE, FOR_EVER},
    {"events", REQUEST_EVENT, FOR_EVER}, {"device-memory", REQUEST_KINDS, 0},
};

static hipError_t start(struct actor *actor)
{
    TRY(hipInit(0));
    return hipSuccess;
}

static const struct activity starting = {"the start", start, 1};

static enum outcome complain(const struct activity *activity, const struct actor *actor, const char *when,
                             hipError_t error)
{
    printf("%s, %s %s was refused: %s: %s\n", activity->name, when, report->refused.request, actor->last_call,
           error == WRONG_RESULT ? "wrong result" : hipGetErrorName(error));
    return FAILED;
}

/* Runs the activity with the shortage starting at request number `point`. With 0, nothing is refused. */
static enum outcome run_trial(const struct shortage *shortage, const struct activity *activity, unsigned point)
{
    struct actor actor = {.last_call = "hipInit"};
    meter_install();
    if (activity != &starting && hipInit(0) != hipSuccess)
        return FAILED;

    if (point && shortage->length)
        meter_refuse(shortage->request, point, point + shortage->length - 1);
    else if (point)
        take_ballast(point);
    hipError_t error = activity_run(activity, &actor);
    bool was_short = shortage->length ? meter_relent() : error != hipSuccess;
    drop_ballast();
    report->gave_error = error != hipSuccess;
    if (error == WRONG_RESULT || (error != hipSuccess && !was_short))
        return complain(activity, &actor, "when", error);
    /* ROCr cannot start twice. */
    if (activity == &starting && shortage->request != REQUEST_MEMORY && error == hipErrorNoDevice)
        return hipInit(0) == hipErrorNoDevice ? PASSED : complain(activity, &actor, "after", WRONG_RESULT);

    actor = (struct actor){0};
    error = activity_run(activity == &starting ? activity_at(0) : activity, &actor);
    if (error == hipSuccess)
        error = hipDeviceSynchronize();
    if (error != hipSuccess)
        return complain(activity, &actor, "after", error);
    /* The library remembers what was freed lately, and keeps as many records as it ever needed at once. */
    for (int i = 0; i < REMEMBERED && hipMalloc(ballast, 1) == hipSuccess; i++)
        (void)hipFree(ballast[0]);
    while (ballast_count < MOST_BALLAST && hipMalloc(&ballast[ballast_count], 1) == hipSuccess)
        ballast_count++;
    drop_ballast();
    report->holdings = meter_holdings();
    return was_short || !point ? PASSED : NEVER_SHORT;
}

static enum outcome trial(const struct shortage *shortage, const struct activity *activity, unsigned point)
{
    int status = 0;
    *report = (struct report){.refused.request = "nothing"};
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        alarm(MOST_SECONDS);
        exit(run_trial(shortage, activity, point));
    }
    if (child < 0 || waitpid(child, &status, 0) != child)
        return FAILED;
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGALRM)
        return DIED;
    if (WIFSIGNALED(status))
        printf("%s: hangs when %s is refused\n", activity->name, report->refused.request);
    return WIFEXITED(status) && WEXITSTATUS(status) < DIED ? WEXITSTATUS(status) : FAILED;
}

static bool holds_more(const struct holdings *some, const struct holdings *usual)
{
    return some->blocks > usual->blocks || some->buffers > usual->buffers || some->pins > usual->pins ||
           some->executables > usual->executables || some->descriptors > usual->descriptors;
}

static enum outcome trial_for_leaks(const struct shortage *shortage, const struct activity *activity, unsigned point,
                                    struct holdings *usual)
{
    struct holdings held;
    for (int i = 0; i < TRIES; i++) {
        enum outcome outcome = trial(shortage, activity, point);
        held = report->holdings;
        if (outcome != PASSED || !holds_more(&held, usual))
            return outcome;
        struct refusal refused = report->refused;
        if (trial(shortage, activity, 0) == PASSED && holds_more(&report->holdings, usual))
            *usual = report->holdings;
        report->refused = refused;
    }
    printf("%s: leaks when %s is refused: %+ld blocks, %+ld buffers, %+ld pins, %+ld executables, %+ld descriptors\n",
           activity->name, report->refused.request, held.blocks - usual->blocks, held.buffers - usual->buffers,
           held.pins - usual->pins, held.executables - usual->executables, held.descriptors - usual->descriptors);
    return FAILED;
}

/* Prints each place where ROCr itself crashes, once. docs/errors.md lists them. */
static void note_death_in_rocr(struct refusal refusal)
{
    static struct refusal known[64];
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (known[i].request == refusal.request && known[i].inside == refusal.inside)
            return;
    if (count < COUNT_OF(known))
        known[count++] = refusal;
    printf("ROCr dies within %s when %s is refused\n", refusal.inside, refusal.request);
}

/* Newer ROCr starts without the events of its own threads, and then crashes in those or makes no queue. */
static bool spoils_rocr(const struct activity *activity)
{
    return activity == &starting && strcmp(report->refused.request, "CREATE_EVENT") == 0;
}

static struct {
    unsigned points, errors, fatal, failures;
} totals;

static const struct shortage *chosen_shortage;

static void sweep(void)
{
    const struct shortage *shortage = chosen_shortage;
    const struct activity *activity = case_current()->data;
    if (trial(shortage, activity, 0) != PASSED) {
        case_fail("it fails with nothing refused");
        totals.failures++;
        return;
    }
    if (totals.failures >= MOST_FAILURES)
        case_skip("there have been many failures already");
    struct holdings usual = report->holdings;
    enum outcome outcome = PASSED;
    for (unsigned point = 1; totals.failures < MOST_FAILURES; point++) {
        outcome = trial_for_leaks(shortage, activity, point, &usual);
        if (outcome == NEVER_SHORT)
            break;
        if (outcome != PASSED && spoils_rocr(activity)) {
            outcome = DIED;
            report->refused.inside = "hsa_init, or after it,";
        }
        bool excused = outcome == DIED && report->refused.inside && shortage->request != REQUEST_MEMORY;
        if (excused)
            note_death_in_rocr(report->refused);
        else if (outcome == DIED)
            printf("%s: dies when %s is refused\n", activity->name, report->refused.request);
        if (outcome != PASSED && !excused)
            case_fail("point %u fails", point);
        totals.points++;
        totals.errors += report->gave_error;
        totals.fatal += excused;
        totals.failures += outcome != PASSED && !excused;
    }
}

int main(int argc, char **argv)
{
    const struct shortage *shortage = NULL;
    for (size_t i = 0; i < COUNT_OF(shortages) && argc > 1; i++)
        shortage = strcmp(shortages[i].name, argv[1]) == 0 ? &shortages[i] : shortage;
    report = mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!shortage || argc > 4 || report == MAP_FAILED) {
        fputs("Usage: scarcity malloc|ioctl|queues|events|device-memory [ACTIVITY [POINT]]\n", stderr);
        return EXIT_MISUSED;
    }
    meter_refusal = &report->refused;

    chosen_shortage = shortage;
    if (shortage->length)
        activities_register(&starting, 1, sweep);
    for (unsigned i = 0; i < activity_count(); i++)
        activities_register(activity_at(i), 1, sweep);

    /* One point runs in this process, for a debugger. */
    if (argc > 3 && case_named(argv[2]))
        return run_trial(shortage, case_named(argv[2])->data, (unsigned)harness_number("POINT", argv[3]));
    int status = harness_main(&(struct suite){.name = shortage->name}, argc - 1, argv + 1);
    printf("%s: short at %u points, of which %u gave errors, %u are fatal in ROCr and %u failed\n", shortage->name,
           totals.points, totals.errors, totals.fatal, totals.failures);
    return status == EXIT_PASSED && !totals.points ? EXIT_FAILED : status;
}
