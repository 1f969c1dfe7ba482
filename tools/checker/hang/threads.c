#include "checker/hang/threads.h"

#include <dirent.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "checker/report/support.h"
#include "ctx/core/observation.h"
#include "util/array.h"

/* A runtime's wait is made of sleeps with timeouts. A call that works is seldom found in even one. */
#define NAPS_OF_A_WAIT 3
#define SPIN_MILLISECONDS_OF_A_WAIT 500
#define SMALL_TRANSFER_BYTES (16 << 20)

/* ---- What the threads tell ---- */

/* Only its thread writes one. It is kept for another thread when that ends. */
struct record {
    struct record *next;
    atomic_int thread; /* 0 while it is free. */
    _Atomic(const char *) call;
    _Atomic uint64_t calls;
    atomic_bool may_spin;
    atomic_bool is_in_host_function;
    unsigned depth;
};

static _Atomic(struct record *) records;
static _Thread_local struct record *own_record __attribute__((tls_model("initial-exec")));
static pthread_key_t record_key;
/* Such a wait ends by what another process does, and nothing here can tell it from one for the GPU. */
static atomic_bool may_wait_for_other_process;

static void free_record(void *record)
{
    own_record = NULL;
    ((struct record *)record)->thread = 0;
}

static struct record *record_of_caller(void)
{
    struct record *record = own_record;
    if (record)
        return record;

    for (record = records; record; record = record->next) {
        if (atomic_compare_exchange_strong(&record->thread, &(int){0}, gettid()))
            break;
    }
    if (!record) {
        record = report_need(calloc(1, sizeof(*record)));
        record->thread = gettid();
        record->next = records;
        while (!atomic_compare_exchange_weak(&records, &record->next, record))
            ;
    }
    record->depth = 0;
    record->call = NULL;
    record->is_in_host_function = false;
    pthread_setspecific(record_key, record);
    return own_record = record;
}

static bool has_little_work(const struct effect *effect)
{
    if (effect->kind == EFFECT_TRANSFER)
        return effect->size <= SMALL_TRANSFER_BYTES && effect->height <= 1 && effect->depth <= 1;
    return effect->kind == EFFECT_SYNC_STREAM || effect->kind == EFFECT_SYNC_EVENTS ||
           effect->kind == EFFECT_SYNC_DEVICE;
}

void hang_call_begins(const char *name, const struct effect *effect)
{
    struct record *record = record_of_caller();

    if (record->depth++ > 0)
        return;
    if (strncmp(name, "hipIpc", strlen("hipIpc")) == 0 ? strstr(name, "Event") : strstr(name, "ExternalSemaphore"))
        may_wait_for_other_process = true;
    record->calls++;
    record->may_spin = has_little_work(effect);
    record->call = name;
}

void hang_call_ends(void)
{
    struct record *record = record_of_caller();

    if (--record->depth == 0) {
        record->call = NULL;
        record->calls++;
    }
}

void hang_host_function(bool is_running)
{
    struct record *record = record_of_caller();

    record->calls++;
    record->is_in_host_function = is_running;
}

bool host_function_is_running(void)
{
    const struct record *record = records;

    while (record && !(record->thread && record->is_in_host_function))
        record = record->next;
    return record != NULL;
}

static void forget_other_threads(void)
{
    for (struct record *record = records; record; record = record->next)
        record->thread = record == own_record ? gettid() : 0;
}

__attribute__((constructor)) static void start(void)
{
    pthread_key_create(&record_key, free_record);
    pthread_atfork(NULL, NULL, forget_other_threads);
}

/* ---- What Linux tells ---- */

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

bool host_may_share(uint64_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    bool may_share = true;

    /* A line starts with "START-END rwxp", where a shared mapping has an s for the p. */
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16);
        uint64_t end = *rest ? strtoull(rest + 1, &rest, 16) : 0;
        if (address >= start && address < end && strlen(rest) > 4)
            may_share = rest[4] != 'p';
    }
    free(line);
    if (maps)
        fclose(maps);
    return may_share;
}

/* Returns false for a thread that waits for something outside the process. */
static bool read_system_call(struct host_thread *thread)
{
    char text[256];
    char *rest;
    uint64_t arguments[4];

    /* The call's number and its arguments, or "running". */
    read_text(thread->id, "syscall", text, sizeof(text));
    long number = strtol(text, &rest, 10);
    if (rest == text)
        return true;
    for (size_t i = 0; i < 4; i++)
        arguments[i] = strtoull(rest, &rest, 16);

    int operation = (int)arguments[1] & FUTEX_CMD_MASK;
    if (number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)) {
        if (!(arguments[1] & FUTEX_PRIVATE_FLAG) && host_may_share(arguments[0]))
            return false;
        thread->is_blocked = arguments[3] == 0;
        thread->naps = arguments[3] != 0;
    } else {
        /* A sleep that a debugger or a stop signal has interrupted goes on as restart_syscall. */
        thread->naps = number == SYS_nanosleep || number == SYS_clock_nanosleep || number == SYS_restart_syscall;
    }
    return true;
}

static uint64_t read_ticks(int thread)
{
    char text[1024];

    /* The user and system times are the 12th and 13th fields after the name. */
    read_text(thread, "stat", text, sizeof(text));
    char *field = strrchr(text, ')');
    for (int skipped = 0; field && skipped < 12; skipped++)
        field = strchr(field + 1, ' ');
    uint64_t user = field ? strtoull(field, &field, 10) : 0;
    return field ? user + strtoull(field, NULL, 10) : 0;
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

static void read_record(struct host_thread *thread, const char *status)
{
    static const char *const runtime_threads[] = {"hip-callback", "hip-hostcall", "hip-graph-mem", "libhip timing",
                                                  NULL};
    const struct record *record = records;

    while (record && record->thread != thread->id)
        record = record->next;
    if (record) {
        thread->calls = record->calls;
        thread->call = record->call;
        thread->may_spin = thread->call && record->may_spin;
        thread->is_in_host_function = record->is_in_host_function;
    }
    thread->is_in_runtime = thread->call || (has_name(status, runtime_threads) && !thread->is_in_host_function);
}

/* A handler may do anything, so a signal that can come without the program's doing is a way out. */
static bool expects_signal(const char *status)
{
    const uint64_t real_time = UINT64_MAX << (SIGRTMIN - 1);
    const uint64_t sent = (1U << (SIGUSR1 - 1)) | (1U << (SIGUSR2 - 1)) | (1U << (SIGIO - 1)) | real_time;
    struct itimerval timer;
    char timers[2];

    if (status_number(status, "\nSigCgt:", 16) & sent)
        return true;
    if (status_number(status, "\nSigCgt:", 16) & (1U << (SIGALRM - 1)) && getitimer(ITIMER_REAL, &timer) == 0 &&
        timerisset(&timer.it_value))
        return true;
    read_text(getpid(), "../../timers", timers, sizeof(timers));
    return timers[0] != '\0';
}

/* ---- The watch ---- */

/* Returns false if the thread has acted since `before`, or can. */
static bool compare(struct host_thread *before, const struct host_thread *now)
{
    uint64_t milliseconds = (now->ticks - before->ticks) * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);

    /* A thread that has blocked since the first look can only be proved to stay so from a new one. */
    if (now->is_blocked && !before->is_settled && now->switches != before->switches)
        return false;
    before->is_blocked &= now->is_blocked && now->switches == before->switches;
    before->naps += now->naps;
    before->is_settled = before->is_blocked || before->naps >= NAPS_OF_A_WAIT ||
                         (before->may_spin && milliseconds >= SPIN_MILLISECONDS_OF_A_WAIT);
    return now->calls == before->calls && (before->is_blocked || before->is_in_runtime);
}

/* `place` counts the threads that matter. Linux lists them in the order of their creation. */
static bool look_at_thread(struct host_watch *watch, int id, size_t *place)
{
    static const char *const device_threads[] = {"vgpu", "vgpu-doorbells", NULL};
    struct host_thread now = {.id = id};
    char status[8192];

    /* The switches are read last, so a thread that is found blocked twice with the same count never ran in between. */
    bool waits_within = read_system_call(&now);
    read_text(id, "status", status, sizeof(status));
    if (id == gettid() || strstr(status, "\nState:\tZ") || (id != getpid() && has_name(status, device_threads)))
        return true;
    if (!waits_within || !strstr(status, "\nvoluntary_ctxt_switches:") || expects_signal(status))
        return false;
    now.is_blocked &= strstr(status, "\nState:\tS") != NULL;
    now.switches = status_number(status, "\nvoluntary_ctxt_switches:", 10) +
                   status_number(status, "\nnonvoluntary_ctxt_switches:", 10);
    now.ticks = read_ticks(id);
    read_record(&now, status);

    if (watch->looks == 0) {
        report_need(ARRAY_RESERVE(watch->threads, watch->capacity, watch->count + 1) ? watch : NULL);
        watch->threads[watch->count++] = now;
        now.naps = 0;
    }
    size_t index = (*place)++;
    return index < watch->count && watch->threads[index].id == id && compare(&watch->threads[index], &now);
}

enum host_state host_watch_look(struct host_watch *watch)
{
    DIR *threads = opendir("/proc/self/task");
    bool may_act = !threads || may_wait_for_other_process;
    size_t count = 0;

    for (const struct dirent *entry; !may_act && (entry = readdir(threads));) {
        if (entry->d_name[0] != '.')
            may_act = !look_at_thread(watch, (int)strtol(entry->d_name, NULL, 10), &count);
    }
    if (threads)
        closedir(threads);
    if (may_act || count != watch->count)
        return HOST_MAY_ACT;

    bool all_wait = watch->looks++ > 0;
    for (size_t i = 0; i < watch->count; i++)
        all_wait &= watch->threads[i].is_settled;
    return all_wait ? HOST_WAITS : HOST_UNCLEAR;
}

void host_watch_reset(struct host_watch *watch)
{
    watch->count = 0;
    watch->looks = 0;
}
