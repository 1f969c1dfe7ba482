#include "checker/report/report.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "checker/report/device_code.h"
#include "checker/report/printable.h"
#include "checker/report/protocol.h"
#include "checker/report/record.h"
#include "checker/report/selection.h"
#include "checker/report/spool.h"
#include "checker/report/status.h"
#include "checker/report/support.h"
#include "checker/report/text.h"

#define MAX_PRINTED_ERRORS 100
#define MAX_PRINTED_WARNINGS 20
#define MAX_HOOKS 8

/* A finding that has been filed, with all its repeats. */
struct tally {
    struct tally *next;
    char fingerprint[17];
    bool is_shown; /* no filter or suppression hides it */
    uint64_t count;
};

/* What this process has found. A child of fork() starts afresh. */
static struct totals {
    struct hash_map by_addresses; /* spares a repeat the search for its source lines */
    struct hash_map by_identity;
    struct hash_map limits;
    struct tally *tallies;
    uint64_t errors;
    uint64_t repeated_errors;
    uint64_t warnings;
    uint64_t leaks;
    uint64_t leaked_bytes;
} totals;

static const char *log_path;
static void (*error_hooks[MAX_HOOKS])(const struct report *report);
static void (*exit_hooks[MAX_HOOKS])(void);

/* Text that the log file cannot take goes to stderr, so that it is not lost. */
__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);

    char *line = report_format("hip-check: %s\n", (char *)report_need(length < 0 ? NULL : text));
    if (!log_path || !report_append(log_path, line))
        dprintf(STDERR_FILENO, "%s", line);
    free(line);
    free(text);
}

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

/* A log file holds the findings of all processes without the output around them, so there each names its process. */
static void print_finding(const char *text)
{
    char *process = report_format("in process %d (%s)", getpid(), program_invocation_short_name);

    make_printable(process);
    say("%s%s%s", text, log_path ? "\n    " : "", log_path ? process : "");
    free(process);
}

static void show(enum report_kind kind, const char *text)
{
    bool is_error = report_kind_is_error(kind);
    uint64_t number = is_error ? ++totals.errors : ++totals.warnings;
    uint64_t most = is_error ? MAX_PRINTED_ERRORS : MAX_PRINTED_WARNINGS;

    if (is_error)
        status_record_error();
    if (number <= most)
        print_finding(text);
    else if (number == most + 1)
        say("further %ss are not printed; --json lists them all", report_kind_severity(kind));
}

static void publish(const struct finding *finding, const struct tally *tally, size_t rule)
{
    char *text = text_of_finding(finding);

    spool_write("finding", json_pack("{s:s, s:I, s:o}", "fingerprint", tally->fingerprint, "rule", (json_int_t)rule,
                                     "finding", record_of_finding(finding, text)));
    if (tally->is_shown)
        show(finding->given->kind, text);
    free(text);
}

static struct tally *tally_by_identity(const struct report *report, const char *text)
{
    struct finding *finding = finding_create(report, text);
    bool filtered = selection_filters_out(finding);
    size_t rule = filtered ? 0 : selection_find_rule(finding);

    /* One line of a kernel may be hidden when a library launches it, and shown when the program does. */
    uint64_t identity = hash_number(finding_identity(finding), filtered ? UINT64_MAX : rule);
    void **known = hash_map_slot(&totals.by_identity, identity);
    if (!*known) {
        struct tally *tally = report_need(malloc(sizeof(*tally)));
        *tally = (struct tally){.next = totals.tallies, .is_shown = !filtered && !rule};
        snprintf(tally->fingerprint, sizeof(tally->fingerprint), "%016" PRIx64, identity);
        *known = totals.tallies = tally;
        if (filtered)
            spool_write("filtered", json_pack("{s:s}", "fingerprint", tally->fingerprint));
        else
            publish(finding, tally, rule);
    }
    finding_destroy(finding);
    return *known;
}

/* Returns whether this is the first time that an error is shown. */
static bool count(struct tally *tally, const struct report *report)
{
    bool is_error = tally->is_shown && report_kind_is_error(report->kind);

    if (tally->is_shown && report->kind == REPORT_LEAK) {
        totals.leaks++;
        totals.leaked_bytes += report->memory.size;
    }
    totals.repeated_errors += is_error && tally->count > 0;
    return tally->count++ == 0 && is_error;
}

bool report_file(const struct report *report, const char *format, ...)
{
    int saved_errno = errno;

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
    errno = saved_errno;
    return is_new_error;
}

void report_describe(const struct report *report, const char *heading)
{
    report_lock();
    struct finding *finding = finding_create(report, "");
    char *text = text_with_heading(finding, heading);
    print_finding(text);
    free(text);
    finding_destroy(finding);
    report_unlock();
}

void report_limit(const char *text)
{
    report_lock();
    void **said = hash_map_slot(&totals.limits, hash_text(0, text));
    if (!*said) {
        say("note: %s", text);
        spool_write("limit", json_pack("{s:o}", "text", json_text(text)));
    }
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

static void spool_repeats(void)
{
    json_t *repeats = json_object();

    for (const struct tally *tally = totals.tallies; tally; tally = tally->next)
        if (tally->count > 1)
            json_object_set_new(repeats, tally->fingerprint, json_integer((json_int_t)tally->count - 1));
    spool_write("exit", json_pack("{s:o}", "repeats", repeats));
}

static void finish(void)
{
    report_lock();
    if (totals.leaks > 0)
        say("%" PRIu64 " leak%s, %" PRIu64 " bytes in all", totals.leaks, plural(totals.leaks), totals.leaked_bytes);
    if (totals.errors > 0)
        say("%" PRIu64 " error%s, and %" PRIu64 " repeat%s not shown", totals.errors, plural(totals.errors),
            totals.repeated_errors, plural(totals.repeated_errors));
    if (status_was_seen() || totals.tallies)
        spool_repeats();
    report_unlock();
}

void report_end_process(void)
{
    finish();
    status_end_process(status_final(EXIT_SUCCESS) != EXIT_SUCCESS ? status_final(EXIT_SUCCESS) : EXIT_FAILURE);
}

static void at_exit(int status, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < MAX_HOOKS && exit_hooks[i]; i++)
        exit_hooks[i]();
    finish();

    if (status_final(status) != status) {
        fflush(NULL);
        status_end_process(status);
    }
}

static void forget_parent(void)
{
    totals = (struct totals){0};
}

/* Handlers run in reverse order. This one is registered before the loader's, so it runs after every destructor. */
__attribute__((constructor)) static void start(void)
{
    log_path = report_variable(LOG_VARIABLE);
    on_exit(at_exit, NULL);
    pthread_atfork(NULL, NULL, forget_parent);
}
