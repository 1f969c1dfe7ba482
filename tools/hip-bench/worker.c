#include "worker.h"

#include <dlfcn.h>
#include <link.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/child.h"
#include "common/cli.h"
#include "common/probe.h"
#include "hip-run/takeover/audit.h"
#include "measure.h"

enum {
    TIME_LIMIT_SECONDS = 300
};

/* Shared between the child, which writes it, and the parent, which reads it once the child is gone. */
static struct measurement *shared;

static noreturn void finish(enum outcome outcome)
{
    shared->outcome = outcome;
    if (outcome == OUTCOME_MEASURED || outcome == OUTCOME_ABSENT)
        shared->problem[0] = '\0';
    _exit(0);
}

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(shared->problem, sizeof(shared->problem), format, arguments);
    va_end(arguments);
    finish(OUTCOME_FAILED);
}

void bench_not_supported(const char *call)
{
    snprintf(shared->problem, sizeof(shared->problem), "%s is not supported", call);
    finish(OUTCOME_NOT_SUPPORTED);
}

/* `work` must end through finish(). */
static void run_child(void (*work)(const void *), const void *argument)
{
    if (!shared)
        shared = child_share(sizeof(*shared));
    *shared = (struct measurement){.outcome = OUTCOME_FAILED, .problem = "ended early", .value = NAN, .packets = NAN};
    for (int kind = 0; kind < STEP_COUNTS; kind++)
        shared->counts[kind] = NAN;
    child_run(work, argument, TIME_LIMIT_SECONDS, shared->problem, sizeof(shared->problem));
}

/*
 * `path` is absolute. AUDITOR_KEEP_PREFIX is put before it, since hip-run would otherwise give libhip in the place of
 * AMD's runtime.
 */
static void *load(const char *path)
{
    char *kept = cli_format(AUDITOR_KEEP_PREFIX "%s", path);
    void *library = dlopen(kept, RTLD_LAZY | RTLD_GLOBAL);
    free(kept);
    if (!library)
        bench_fail("%s", dlerror());
    return library;
}

static void expect_file(const char *wanted, const char *found)
{
    char path[PATH_MAX];
    if (wanted && (!realpath(wanted, path) || strcmp(path, found) != 0))
        bench_fail("\"%s\" was loaded in place of %s", found, wanted);
}

static int is_libhip_core(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    return strstr(object->dlpi_name, "libhip-core.so") != NULL;
}

static void check_libraries(const struct subject *subject)
{
    probe_provider("hipLaunchKernel", shared->runtime);
    probe_provider("hsa_init", shared->rocr);
    int (*get_version)(int *) = dlsym(RTLD_DEFAULT, "hipRuntimeGetVersion");
    if (get_version)
        get_version(&shared->version);
    expect_file(subject->runtime, shared->runtime);
    expect_file(subject->rocr, shared->rocr);
    if (subject->runtime && (dl_iterate_phdr(is_libhip_core, NULL) != 0) != subject->is_libhip)
        bench_fail("%s is %s", shared->runtime, subject->is_libhip ? "not libhip" : "libhip, not AMD's runtime");
}

static const struct bench_work *find_work(const struct bench_module *module, const char *row)
{
    for (const struct bench_work *const *table = module->tables; *table; table++)
        for (const struct bench_work *work = *table; work->row; work++)
            if (strcmp(work->row, row) == 0)
                return work;
    return NULL;
}

static enum outcome measure(const struct subject *subject, const struct row *row, struct method method)
{
    if (method.bus)
        bus_watch(subject->runtime && !subject->is_libhip);
    if (subject->rocr)
        load(subject->rocr);
    if (subject->runtime)
        load(subject->runtime);
    const struct bench_module *module = dlsym(load(subject->module), "bench_module");
    if (!module)
        bench_fail("%s is no module of hip-bench", subject->module);

    bool start_cpu = strcmp(row->name, ROW_START_CPU) == 0;
    bool start_memory = strcmp(row->name, ROW_START_MEMORY) == 0;
    const struct bench_work *work = find_work(module, row->name);
    if (!work && !start_cpu && !start_memory)
        return OUTCOME_ABSENT;

    snprintf(shared->device, sizeof(shared->device), "%s", module->start());
    if (!work)
        shared->value = start_cpu ? bench_process_seconds() * 1e3 : measure_peak_kib() / 1024;
    check_libraries(subject);
    if (!work)
        return OUTCOME_MEASURED;

    uint64_t calls = 0;
    if (work->set_up)
        work->set_up();
    if (work->figure)
        shared->value = work->figure();
    else if (method.bus)
        calls = measure_bus(work, row, &shared->bus);
    else
        calls = measure_calls(work, row, subject->name, method, shared);
    if (work->verify)
        work->verify(calls);
    return OUTCOME_MEASURED;
}

struct job {
    const struct subject *subject;
    const struct row *row;
    struct method method;
};

static void run_job(const void *argument)
{
    const struct job *job = argument;
    finish(measure(job->subject, job->row, job->method));
}

void worker_measure(const struct subject *subject, const struct row *row, struct method method,
                    struct measurement *measurement)
{
    run_child(run_job, &(struct job){subject, row, method});
    *measurement = *shared;
}

static void find_rocr(const void *runtime)
{
    load(runtime);
    probe_provider("hsa_init", shared->rocr);
    if (!dlsym(RTLD_DEFAULT, "hipLaunchKernel"))
        bench_fail("%s is not a HIP runtime", (const char *)runtime);
    finish(OUTCOME_MEASURED);
}

char *worker_rocr_of(const char *runtime)
{
    run_child(find_rocr, runtime);
    if (shared->outcome != OUTCOME_MEASURED)
        cli_fail("cannot use AMD's runtime: %s", shared->problem);
    return shared->rocr[0] ? cli_format("%s", shared->rocr) : NULL;
}
