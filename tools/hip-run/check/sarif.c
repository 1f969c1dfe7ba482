#include "hip-run/check/sarif.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker/report/kinds.h"
#include "common/cli.h"
#include "hip-run/check/findings.h"

#define ROOT_ID "SRCROOT"

/* In a SARIF message, braces mark placeholders and "[text](target)" is a link. C++ names can look like both. */
static json_t *message(const char *text)
{
    bool may_hold_link = strstr(text, "](") != NULL;
    char *escaped = cli_need(malloc((2 * strlen(text)) + 1));
    char *end = escaped;

    for (; *text; *end++ = *text++) {
        if (*text == '{' || *text == '}')
            *end++ = *text;
        else if (may_hold_link && strchr("[]\\", *text))
            *end++ = '\\';
    }
    *end = '\0';
    json_t *object = json_pack("{s:o}", "text", json_text(escaped));
    free(escaped);
    return object;
}

static json_t *uri(const char *scheme, const char *path, const char *ending)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
    char *encoded = cli_need(calloc(strlen(path) + 1, strlen("%FF")));

    for (char *end = encoded; *path; path++) {
        if (strchr(plain, *path))
            *end++ = *path;
        else
            end += sprintf(end, "%%%02X", (unsigned char)*path);
    }
    json_t *text = json_sprintf("%s%s%s", scheme, encoded, ending);
    free(encoded);
    return text;
}

/* `root` is the current folder without a final slash, or NULL. */
static json_t *artifact(const char *root, const char *path)
{
    size_t length = root ? strlen(root) : 0;

    if (root && strncmp(path, root, length) == 0 && path[length] == '/')
        return json_pack("{s:o, s:s}", "uri", uri("", path + length + 1, ""), "uriBaseId", ROOT_ID);
    return json_pack("{s:o}", "uri", uri(path[0] == '/' ? "file://" : "", path, ""));
}

static json_t *region(const json_t *frame)
{
    if (member_number(frame, "line") <= 0)
        return NULL;
    return json_pack("{s:O, s:O*}", "startLine", json_object_get(frame, "line"), "startColumn",
                     json_object_get(frame, "column"));
}

static json_t *location(const char *root, const json_t *frame, const char *function)
{
    const char *path = member_text(frame, json_object_get(frame, "file") ? "file" : "binary");
    json_t *result = json_object();

    if (*path)
        json_object_set_new(
            result, "physicalLocation",
            json_pack("{s:o, s:o*}", "artifactLocation", artifact(root, path), "region", region(frame)));
    if (*function)
        json_object_set_new(result, "logicalLocations",
                            json_pack("[{s:s, s:s}]", "fullyQualifiedName", function, "kind", "function"));
    return result;
}

static json_t *location_of_place(const char *root, const json_t *place)
{
    const json_t *source = json_object_get(place, "source");

    /* A kernel without source lines is shown where it was launched, as code hosts need a file. */
    if (!json_object_get(source, "file") && json_array_size(json_object_get(place, "host_stack")) > 0)
        source = json_array_get(json_object_get(place, "host_stack"), 0);
    return location(root, source, place_actor(place));
}

static void add_stack(json_t *stacks, const char *root, json_t *frames, const char *what, const char *of)
{
    json_t *converted = json_array();
    char *title = cli_format("%s (%s)", what, of);
    size_t index;
    json_t *frame;

    json_array_foreach(frames, index, frame)
        json_array_append_new(converted, json_pack("{s:o, s:O*}", "location",
                                                   location(root, frame, member_text(frame, "function")), "module",
                                                   json_object_get(frame, "binary")));
    if (json_array_size(converted) > 0)
        json_array_append_new(stacks, json_pack("{s:o, s:O}", "message", message(title), "frames", converted));
    json_decref(converted);
    free(title);
}

static void add_place(json_t *result, const char *root, const json_t *place, const char *role)
{
    json_t *stacks = json_object_get(result, "stacks");
    json_t *related = json_object_get(result, "relatedLocations");

    if (!place)
        return;
    /* SARIF wants no two stacks or related locations to be equal, which the number sees to. */
    char *label = role ? cli_format("%zu: %s", json_array_size(related) + 1, role) : cli_format("the finding");
    add_stack(stacks, root, json_object_get(place, "device_stack"), "On the device", label);
    add_stack(stacks, root, json_object_get(place, "host_stack"), "On the host", label);
    free(label);
    if (!role)
        return;

    json_t *other = location_of_place(root, place);
    json_object_set_new(other, "id", json_integer((json_int_t)json_array_size(related) + 1));
    json_object_set_new(other, "message", message(*role ? role : "also here"));
    json_array_append_new(related, other);
}

static json_t *result_of_finding(const char *root, const json_t *finding)
{
    const json_t *memory = json_object_get(finding, "memory");
    json_t *result = json_pack(
        "{s:s, s:s, s:o, s:[o], s:[], s:[], s:{s:s}, s:I}", "ruleId", member_text(finding, "kind"), "level",
        finding_is_error(finding) ? "error" : "warning", "message", message(member_text(finding, "text")), "locations",
        location_of_place(root, finding_first_place(finding)), "relatedLocations", "stacks", "partialFingerprints",
        "hipCheck/v1", member_text(finding, "fingerprint"), "occurrenceCount", member_number(finding, "count"));
    json_t *suppressions = json_array();
    size_t index;
    json_t *place;

    json_array_foreach(json_object_get(finding, "places"), index, place)
        add_place(result, root, place, index == 0 ? NULL : member_text(place, "role"));
    add_place(result, root, json_object_get(memory, "made"), "the memory was allocated here");
    add_place(result, root, json_object_get(memory, "freed"), "the memory was freed here");

    if (finding_is_suppressed(finding))
        json_array_append_new(suppressions, json_pack("{s:s, s:s}", "kind", "external", "justification",
                                                      member_text(finding, "suppressed_by")));
    json_object_set_new(result, "suppressions", suppressions);
    return result;
}

static json_t *tool(void)
{
    json_t *rules = json_array();

    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++)
        json_array_append_new(rules, json_pack("{s:s, s:{s:s}, s:{s:s}}", "id", report_kinds[kind].name,
                                               "shortDescription", "text", report_kinds[kind].title,
                                               "defaultConfiguration", "level", report_kind_severity(kind)));
    return json_pack("{s:{s:s, s:s, s:o}}", "driver", "name", "hip-check", "version", LIBHIP_VERSION, "rules", rules);
}

static void add_notifications(json_t *notifications, json_t *texts, const char *level)
{
    size_t index;
    json_t *text;

    json_array_foreach(texts, index, text)
        json_array_append_new(notifications,
                              json_pack("{s:s, s:o}", "level", level, "message", message(json_string_value(text))));
}

static json_t *invocation(const json_t *document)
{
    json_t *problems = json_object_get(document, "problems");
    json_t *notifications = json_array();

    add_notifications(notifications, problems, "error");
    add_notifications(notifications, json_object_get(document, "limits"), "note");
    return json_pack("{s:b, s:O*, s:O*, s:O*, s:o}", "executionSuccessful", json_array_size(problems) == 0, "arguments",
                     json_object_get(document, "command"), "exitCode", json_object_get(document, "exit_status"),
                     "exitSignalNumber", json_object_get(document, "signal"), "toolExecutionNotifications",
                     notifications);
}

json_t *sarif_of_document(const json_t *document)
{
    char *root = getcwd(NULL, 0);
    json_t *results = json_array();
    json_t *roots = json_object();
    size_t index;
    json_t *finding;

    if (root && strcmp(root, "/") == 0)
        root[0] = '\0';
    if (root)
        json_object_set_new(roots, ROOT_ID, json_pack("{s:o}", "uri", uri("file://", root, "/")));
    json_array_foreach(json_object_get(document, "findings"), index, finding)
        json_array_append_new(results, result_of_finding(root, finding));
    free(root);

    return json_pack("{s:s, s:[{s:o, s:[o], s:o, s:o}]}", "version", "2.1.0", "runs", "tool", tool(), "invocations",
                     invocation(document), "originalUriBaseIds", roots, "results", results);
}
