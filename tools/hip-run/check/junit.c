#include "hip-run/check/junit.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "checker/report/printable.h"
#include "common/cli.h"
#include "common/layout.h"
#include "hip-run/check/findings.h"
#include "hip-run/check/junit_xml.h"

static junit_xml_function *write_xml;

void junit_prepare(void)
{
    char *path = layout_need(LAYOUT_JUNIT);
    void *module = dlopen(path, RTLD_NOW);

    write_xml = module ? (junit_xml_function *)dlsym(module, "junit_xml_write") : NULL;
    if (!write_xml)
        cli_fail("--junit: %s", dlerror());
    free(path);
}

/* XML has no way to write most control characters. Newlines are kept. */
static char *xml_text(const char *text)
{
    char *copy = cli_format("%s", text);

    make_printable(copy);
    for (size_t i = 0; text[i]; i++)
        if (text[i] == '\n')
            copy[i] = '\n';
    return copy;
}

static struct junit_case case_of_finding(const json_t *finding)
{
    const json_t *place = finding_first_place(finding);
    const json_t *source = json_object_get(place, "source");
    bool suppressed = finding_is_suppressed(finding);

    /* CI systems tell tests apart by name, so the fingerprint is part of it. */
    char *name =
        cli_format("%s in %.200s [%s]", member_text(finding, "kind"),
                   *place_actor(place) ? place_actor(place) : "host code", member_text(finding, "fingerprint"));
    char *message = suppressed ? cli_format("suppressed by %s", member_text(finding, "suppressed_by"))
                               : cli_format("%s", member_text(finding, "message"));
    struct junit_case test = {
        .outcome = suppressed                  ? JUNIT_SKIPPED
                   : finding_is_error(finding) ? JUNIT_FAILURE
                                               : JUNIT_PASSED,
        .name = xml_text(name),
        .kind = xml_text(member_text(finding, "kind")),
        .file = xml_text(member_text(source, "file")),
        .line = member_number(source, "line"),
        .message = xml_text(message),
        .text = xml_text(member_text(finding, "text")),
    };
    free(name);
    free(message);
    return test;
}

/* The run as a whole is a test too, so that a crash or an unchecked command does not look like a clean result. */
static struct junit_case case_of_command(const json_t *document)
{
    const char *problem = json_string_value(json_array_get(json_object_get(document, "problems"), 0));
    json_int_t status = member_number(document, "exit_status");
    bool is_explained = member_number(json_object_get(document, "summary"), "errors") > 0;
    char *message = problem                        ? cli_format("%s", problem)
                    : status != 0 && !is_explained ? cli_format("the command exited with status %lld", status)
                                                   : cli_format("%s", "");
    struct junit_case test = {
        .outcome = *message ? JUNIT_ERROR : JUNIT_PASSED,
        .name = xml_text("the command ran to its end"),
        .kind = xml_text(""),
        .file = xml_text(""),
        .message = xml_text(message),
        .text = xml_text(message),
    };
    free(message);
    return test;
}

void junit_write(const json_t *document, FILE *file)
{
    const json_t *findings = json_object_get(document, "findings");
    size_t count = 1 + json_array_size(findings);
    struct junit_case *cases = cli_need(calloc(count, sizeof(*cases)));

    cases[0] = case_of_command(document);
    for (size_t i = 1; i < count; i++)
        cases[i] = case_of_finding(json_array_get(findings, i - 1));
    cli_require_memory(write_xml(cases, count, file));

    for (size_t i = 0; i < count; i++) {
        free(cases[i].name);
        free(cases[i].kind);
        free(cases[i].file);
        free(cases[i].message);
        free(cases[i].text);
    }
    free(cases);
}
