#include "hip-run/check/check.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "checker/report/printable.h"
#include "common/cli.h"
#include "hip-run/check/findings.h"
#include "hip-run/check/junit.h"
#include "hip-run/check/sarif.h"
#include "hip-run/environment.h"

#define BLANKS " \t\r\n"

void check_add_filter(struct check *check, enum filter filter, const char *flag, const char *pattern)
{
    const char *start = pattern + strspn(pattern, BLANKS);
    int length = (int)strlen(start);

    while (length > 0 && strchr(BLANKS, start[length - 1]))
        length--;
    if (length == 0)
        cli_fail("%s needs a pattern; see hip-run --help", flag);

    char *longer = cli_format("%s%.*s\n", check->filters[filter] ? check->filters[filter] : "", length, start);
    free(check->filters[filter]);
    check->filters[filter] = longer;
}

void check_add_suppressions(struct check *check, const char *path)
{
    struct suppressions *all = &check->suppressions;
    struct suppressions_error error;
    size_t first = all->count;

    if (!suppressions_read(all, path, &error)) {
        if (error.line)
            cli_fail("%s:%u: %s", path, error.line, error.text);
        cli_fail("--suppressions \"%s\": %s", path, error.text);
    }
    output_protect("--suppressions", path);

    if (!check->rule_origins)
        check->rule_origins = json_array();
    for (size_t i = first; i < all->count; i++) {
        if (all->conditions[i].key != CONDITION_KIND)
            continue;
        char *origin = cli_format("%s:%u", path, all->conditions[i].line);
        json_array_append_new(check->rule_origins, json_text(origin));
        free(origin);
    }
}

/* The processes get a copy, since the user's file may be a pipe or may change. */
static void write_rules(const struct suppressions *rules, const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct output copy = {"--suppressions", path, descriptor < 0 ? NULL : fdopen(descriptor, "w")};

    if (!copy.file)
        cli_fail("cannot create %s: %s; TMPDIR names another folder", path, strerror(errno));
    suppressions_write(rules, copy.file);
    output_close(&copy);
}

/* A value of NULL hides what an outer hip-run has set. */
static void set_or_clear(const char *name, const char *value)
{
    if (value || getenv(name))
        environment_set(name, value ? value : "");
}

void check_begin(struct check *check, const char *rules_path)
{
    char code[16];

    if (check->junit.path)
        junit_prepare();
    output_open(&check->new_rules, "a");
    output_open(&check->sarif, "w");
    output_open(&check->junit, "w");
    set_or_clear(LOG_VARIABLE, NULL);
    if (check->log)
        output_share(LOG_VARIABLE, "--log-file", check->log);

    snprintf(code, sizeof(code), "%d", check->exit_code);
    set_or_clear(EXIT_CODE_VARIABLE, check->has_exit_code ? code : NULL);
    for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
        set_or_clear(filter_variable(filter), check->filters[filter]);

    /* ROCr would pack small allocations side by side, and reuse their addresses at once. */
    environment_set("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1");
    /* The virtual GPU then reaches pinned memory by a mapping of its own, and the checker can protect the host's. */
    environment_set("HSA_USERPTR_FOR_PAGED_MEM", "0");
    environment_preload(LAYOUT_CHECKER);

    set_or_clear(SUPPRESSIONS_VARIABLE, check->suppressions.count ? rules_path : NULL);
    if (check->suppressions.count)
        write_rules(&check->suppressions, rules_path);
}

static void write_comment(FILE *file, const json_t *finding)
{
    const char *actor = place_actor(finding_first_place(finding));
    char *comment = cli_format("%s%s%.200s", member_text(finding, "message"), *actor ? ", in " : "", actor);

    make_printable(comment);
    fprintf(file, "# %s\n", comment);
    free(comment);
}

static void append_new_rules(struct output *output, json_t *findings)
{
    json_t *written = json_object();
    struct stat status;
    bool is_empty = fstat(fileno(output->file), &status) != 0 || status.st_size == 0;
    size_t index;
    json_t *finding;

    json_array_foreach(findings, index, finding) {
        const char *rule = member_text(finding, "suppression");
        if (finding_is_suppressed(finding) || json_object_get(written, rule))
            continue;
        /* This newline also ends a last line that the user has left without one. */
        if (!is_empty || json_object_size(written) > 0)
            fputc('\n', output->file);
        write_comment(output->file, finding);
        fputs(rule, output->file);
        json_object_set_new(written, rule, json_true());
    }
    output_close(output);
    cli_note("added %zu rule%s to %s", json_object_size(written), json_object_size(written) == 1 ? "" : "s",
             output->path);
    json_decref(written);
}

/* The findings in order, each suppressed one with its rule's place in the user's files instead of its number. */
static json_t *list_findings(const struct check *check, const struct results *results)
{
    json_t *findings = json_array();
    const char *fingerprint;
    json_t *finding;

    json_object_foreach(results->findings, fingerprint, finding) {
        if (finding_is_suppressed(finding))
            json_object_set(finding, "suppressed_by",
                            json_array_get(check->rule_origins, (size_t)member_number(finding, "suppressed_by") - 1));
        json_array_append(findings, finding);
    }
    return findings;
}

static json_t *summarize(const struct check *check, const struct results *results, json_t *findings)
{
    size_t errors = 0, warnings = 0, suppressed = 0, filtered = json_object_size(results->filtered);
    size_t index;
    json_t *finding;

    json_array_foreach(findings, index, finding)
        ++*(finding_is_suppressed(finding) ? &suppressed : finding_is_error(finding) ? &errors : &warnings);

    if (check->log && errors + warnings > 0)
        cli_note("%zu error%s and %zu warning%s; see %s", errors, errors == 1 ? "" : "s", warnings,
                 warnings == 1 ? "" : "s", check->log);
    if (suppressed > 0)
        cli_note("suppressions hid %zu finding%s", suppressed, suppressed == 1 ? "" : "s");
    if (filtered > 0)
        cli_note("filters hid %zu finding%s", filtered, filtered == 1 ? "" : "s");
    return json_pack("{s:I, s:I, s:I, s:I}", "errors", (json_int_t)errors, "warnings", (json_int_t)warnings,
                     "suppressed", (json_int_t)suppressed, "filtered", (json_int_t)filtered);
}

void check_finish(struct check *check, struct results *results, json_t *document)
{
    json_t *findings = list_findings(check, results);
    json_t *limits = json_array();
    json_t *processes = json_array();
    const char *key;
    json_t *value;

    json_object_foreach(results->limits, key, value)
        json_array_append_new(limits, json_string(key));
    json_object_foreach(results->processes, key, value)
        json_array_append(processes, value);
    json_object_set_new(document, "summary", summarize(check, results, findings));
    json_object_set_new(document, "findings", findings);
    json_object_set_new(document, "limits", limits);
    json_object_set_new(document, "processes", processes);

    if (check->sarif.file) {
        json_print(sarif_of_document(document), check->sarif.file);
        output_close(&check->sarif);
    }
    if (check->junit.file) {
        junit_write(document, check->junit.file);
        output_close(&check->junit);
    }
    if (check->new_rules.file)
        append_new_rules(&check->new_rules, findings);
}
