#include "checker/hang/task.h"

#include <dirent.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "checker/base.h"

/* An empty text for a file that cannot be read. */
static void read_text(int thread, const char *file, char *text, size_t size)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/self/task/%d/%s", thread, file);
    FILE *stream = fopen(path, "re");
    text[stream ? fread(text, 1, size - 1, stream) : 0] = '\0';
    if (stream)
        fclose(stream);
}

static uint64_t status_number(const char *status, const char *label, int base)
{
    const char *line = strstr(status, label);

    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

struct host_mapping {
    uint64_t end;
    char rights[5]; /* such as "rw-p", where a shared mapping has an s for the p */
    bool is_clock;
};

/* Reads on in /proc/self/maps, whose lines start with "START-END rwxp", to the mapping that holds `address`. */
static bool find_mapping(FILE *maps, uint64_t address, struct host_mapping *mapping)
{
    char *line = NULL;
    bool found = false;

    *mapping = (struct host_mapping){0};
    for (size_t size = 0; maps && mapping->end <= address && getline(&line, &size, maps) > 0;) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16);
        mapping->end = *rest ? strtoull(rest + 1, &rest, 16) : 0;
        found = address >= start && address < mapping->end && sscanf(rest, "%4s", mapping->rights) == 1;
        mapping->is_clock = strstr(rest, "[vvar") != NULL;
    }
    free(line);
    return found;
}

bool host_may_share(uint64_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    struct host_mapping mapping;
    bool may_share = !find_mapping(maps, address, &mapping) || mapping.rights[3] != 'p' || mapping.is_clock;

    if (maps)
        fclose(maps);
    return may_share;
}

bool host_has_other_rights(uint64_t address, uint64_t size)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    struct host_mapping mapping = {.end = address};
    bool found = false;

    while (!found && mapping.end - address < size && find_mapping(maps, mapping.end, &mapping))
        found = strncmp(mapping.rights, "rw-", strlen("rw-")) != 0;
    if (maps)
        fclose(maps);
    return found;
}

bool host_read(uint64_t address, void *bytes, size_t size)
{
    const struct iovec to = {bytes, size};
    const struct iovec from = {(void *)address, size};

    return NEXT(process_vm_readv)(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

static void read_system_call(struct task *task)
{
    char text[256];
    char *rest;
    uint64_t arguments[4];

    /* The call's number and its arguments, or "running". */
    read_text(task->id, "syscall", text, sizeof(text));
    long number = strtol(text, &rest, 10);
    if (rest == text || number < 0) {
        task->state = text[0] ? TASK_RUNS : TASK_UNKNOWN;
        return;
    }
    for (size_t i = 0; i < 4; i++)
        arguments[i] = strtoull(rest, &rest, 16);

    int operation = (int)arguments[1] & FUTEX_CMD_MASK;
    if (number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)) {
        task->state = arguments[3] ? TASK_WAITS_FOR_A_TIME : TASK_WAITS;
        task->shared_futex = arguments[1] & FUTEX_PRIVATE_FLAG ? 0 : arguments[0];
    } else if (number == SYS_nanosleep || number == SYS_clock_nanosleep || number == SYS_restart_syscall) {
        /* A sleep that a debugger or a stop signal has interrupted goes on as restart_syscall. */
        task->state = TASK_SLEEPS;
        if (number == SYS_nanosleep)
            task->duration = arguments[0];
        else if (number == SYS_clock_nanosleep && !(arguments[1] & TIMER_ABSTIME))
            task->duration = arguments[2];
    } else {
        task->state = TASK_IN_OTHER_CALL;
    }
}

uint64_t task_milliseconds(int thread)
{
    char text[1024];

    /* The user and system times are the 12th and 13th fields after the name. */
    read_text(thread, "stat", text, sizeof(text));
    char *field = strrchr(text, ')');
    for (int skipped = 0; field && skipped < 12; skipped++)
        field = strchr(field + 1, ' ');
    uint64_t user = field ? strtoull(field, &field, 10) : 0;
    return field ? (user + strtoull(field, NULL, 10)) * 1000 / (uint64_t)sysconf(_SC_CLK_TCK) : 0;
}

static bool has_name(const char *status, const char *const *names)
{
    char line[32];

    for (; *names; names++) {
        int length = snprintf(line, sizeof(line), "Name:\t%s\n", *names);
        if (strncmp(status, line, length) == 0)
            return true;
    }
    return false;
}

/* False for a thread that has ended. */
static bool read_task(struct task *task)
{
    static const char *const of_runtime[] = {"hip-callback", "hip-hostcall", "hip-graph-mem", "libhip timing", NULL};
    static const char *const of_tools[] = {"vgpu", "vgpu-doorbells", "hip-check-hangs", "hip-check-pages", "hip-faults",
                                           NULL};
    char status[8192];

    /* The switches are read last, so a thread that is found blocked twice with the same count never ran in between. */
    read_system_call(task);
    read_text(task->id, "status", status, sizeof(status));
    if (task->id != getpid() && has_name(status, of_tools))
        task->owner = TASK_OF_TOOL;
    else if (has_name(status, of_runtime))
        task->owner = TASK_OF_RUNTIME;
    if (!strstr(status, "\nvoluntary_ctxt_switches:"))
        task->state = TASK_UNKNOWN;
    else if (task->state != TASK_UNKNOWN && !strstr(status, "\nState:\tS"))
        task->state = TASK_RUNS;
    task->switches = status_number(status, "\nvoluntary_ctxt_switches:", 10) +
                     status_number(status, "\nnonvoluntary_ctxt_switches:", 10);
    task->caught_signals = status_number(status, "\nSigCgt:", 16);
    return !strstr(status, "\nState:\tZ");
}

bool tasks_visit(bool (*visit)(const struct task *task, void *context), void *context)
{
    DIR *threads = opendir("/proc/self/task");
    bool goes_on = threads != NULL;

    for (const struct dirent *entry; goes_on && (entry = readdir(threads));) {
        struct task task = {.id = (int)strtol(entry->d_name, NULL, 10)};
        if (task.id > 0 && task.id != gettid() && read_task(&task))
            goes_on = visit(&task, context);
    }
    if (threads)
        closedir(threads);
    return goes_on;
}

bool process_has_timers(void)
{
    char timers[8192];
    const char *line = timers;

    /* The checker's own send SIGTRAP. */
    read_text(getpid(), "../../timers", timers, sizeof(timers));
    while ((line = strstr(line, "\nsignal: ")) && status_number(line, "\nsignal: ", 10) == SIGTRAP)
        line++;
    return line || strlen(timers) == sizeof(timers) - 1;
}

/* A look-up takes the loader's lock, which must not happen for the first time in a handler. */
__attribute__((constructor)) static void find_library_function(void)
{
    char byte = 0;

    host_read((uintptr_t)&byte, &byte, 0);
}
