#include "checker/report/report.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "checker/report/device_code.h"
#include "checker/report/status.h"
#include "checker/report/support.h"
#include "checker/report/text.h"

#define MAX_PRINTED_ERRORS 100
#define MAX_PRINTED_WARNINGS 20
#define MAX_HOOKS 8

/* A finding that has been filed, with all its repeats. */
struct tally {
    uint64_t count;
};

/* What this process has found. A child of fork() starts afresh. */
static struct totals {
    struct hash_map by_addresses; /* spares a repeat the search for its source lines */
    struct hash_map by_identity;
    struct hash_map limits;
    uint64_t errors;
    uint64_t repeated_errors;
    uint64_t warnings;
    uint64_t leaks;
    uint64_t leaked_bytes;
} totals;

static void (*error_hooks[MAX_HOOKS])(const struct report *report);
static void (*exit_hooks[MAX_HOOKS])(void);

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static uint64_t hash_addresses(uint64_t hash, const struct report_place *place)
{
    hash = hash_text(hash, place->kernel ? place->kernel : place->call);
    hash = hash_number(hash_number(hash, place->pc), place->site.id);
    for (size_t i = 0; i < place->caller_count; i++)
        hash = hash_number(hash, place->callers[i]);
    return hash;
}

static void **tally_by_addresses(const struct report *report)
{
    uint64_t hash = hash_addresses(hash_number(device_code_generation(), report->kind), report_first_place(report));

    return hash_map_slot(&totals.by_addresses, report->other_count ? hash_addresses(hash, report->others) : hash);
}

static void show(const struct finding *finding)
{
    bool is_error = report_kind_is_error(finding->given->kind);
    uint64_t number = is_error ? ++totals.errors : ++totals.warnings;
    uint64_t most = is_error ? MAX_PRINTED_ERRORS : MAX_PRINTED_WARNINGS;
    char *text = text_of_finding(finding);

    if (is_error)
        status_record_error();
    if (number <= most)
        dprintf(STDERR_FILENO, "hip-check: %s\n", text);
    free(text);
}

static struct tally *tally_by_identity(const struct report *report, const char *text)
{
    struct finding *finding = finding_create(report, text);
    void **tally = hash_map_slot(&totals.by_identity, finding_identity(finding));

    if (!*tally) {
        *tally = report_need(calloc(1, sizeof(struct tally)));
        show(finding);
    }
    finding_destroy(finding);
    return *tally;
}

/* Returns whether this is the first time that an error is seen. */
static bool count(struct tally *tally, const struct report *report)
{
    bool is_error = report_kind_is_error(report->kind);

    if (report->kind == REPORT_LEAK) {
        totals.leaks++;
        totals.leaked_bytes += report->memory.size;
    }
    totals.repeated_errors += is_error && tally->count > 0;
    return tally->count++ == 0 && is_error;
}

bool report_file(const struct report *report, const char *format, ...)
{
    report_lock();
    void **tally = tally_by_addresses(report);
    if (!*tally) {
        va_list arguments;
        char *text;
        va_start(arguments, format);
        int length = vasprintf(&text, format, arguments);
        va_end(arguments);
        *tally = tally_by_identity(report, report_need(length < 0 ? NULL : text));
        free(text);
    }
    bool is_new_error = count(*tally, report);
    report_unlock();

    for (size_t i = 0; is_new_error && i < MAX_HOOKS && error_hooks[i]; i++)
        error_hooks[i](report);
    return is_new_error;
}

void report_limit(const char *text)
{
    report_lock();
    void **said = hash_map_slot(&totals.limits, hash_text(0, text));
    if (!*said)
        dprintf(STDERR_FILENO, "hip-check: note: %s\n", text);
    *said = said;
    report_unlock();
}

void report_on_error(void (*hook)(const struct report *report))
{
    size_t i = 0;

    while (i + 1 < MAX_HOOKS && error_hooks[i])
        i++;
    error_hooks[i] = hook;
}

void report_on_exit(void (*hook)(void))
{
    size_t i = 0;

    while (i + 1 < MAX_HOOKS && exit_hooks[i])
        i++;
    exit_hooks[i] = hook;
}

static void print_totals(void)
{
    report_lock();
    if (totals.leaks > 0)
        dprintf(STDERR_FILENO, "hip-check: %" PRIu64 " leak%s, %" PRIu64 " bytes in all\n", totals.leaks,
                plural(totals.leaks), totals.leaked_bytes);
    if (totals.errors > 0)
        dprintf(STDERR_FILENO, "hip-check: %" PRIu64 " error%s, and %" PRIu64 " repeat%s not shown\n", totals.errors,
                plural(totals.errors), totals.repeated_errors, plural(totals.repeated_errors));
    report_unlock();
}

void report_end_process(void)
{
    print_totals();
    _exit(status_final(EXIT_FAILURE));
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < MAX_HOOKS && exit_hooks[i]; i++)
        exit_hooks[i]();
    print_totals();

    if (status_final(status) != status) {
        fflush(NULL);
        _exit(status);
    }
}

static void forget_parent(void)
{
    totals = (struct totals){0};
}

/* Handlers run in reverse order. This one is registered before the loader's, so it runs after every destructor. */
__attribute__((constructor)) static void start(void)
{
    on_exit(at_exit, NULL);
    pthread_atfork(NULL, NULL, forget_parent);
}
