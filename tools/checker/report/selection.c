#include "checker/report/selection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker/report/names.h"
#include "checker/report/pattern.h"
#include "checker/report/printable.h"
#include "checker/report/protocol.h"
#include "checker/report/support.h"
#include "checker/report/suppressions.h"

typedef bool place_test(const char *pattern, const struct finding_place *place);

static const char *filters[FILTER_COUNT];
static const char *rules_path; /* NULL once the rules are read */
static struct suppressions rules;

__attribute__((constructor(101))) static void start(void)
{
    for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
        filters[filter] = report_variable(filter_variable(filter));
    rules_path = report_variable(SUPPRESSIONS_VARIABLE);
}

/* "void ns::fill<int>(int*)" is matched by that, by "ns::fill<int>", by "ns::fill" and by the last two without "ns::".
 */
static bool matches_function(const char *pattern, const char *readable)
{
    if (!readable)
        return false;

    bool found = pattern_matches(pattern, readable);
    for (int with_arguments = 0; !found && with_arguments <= 1; with_arguments++) {
        char *name = name_short(readable, with_arguments);
        for (const char *tail = name; tail && !found; tail = name_without_scope(tail))
            found = pattern_matches(pattern, tail);
        free(name);
    }
    return found;
}

static bool matches_kernel(const char *pattern, const struct finding_place *place)
{
    return pattern_matches(pattern, place->given->kernel) || matches_function(pattern, place->kernel);
}

static bool matches_call(const char *pattern, const struct finding_place *place)
{
    return pattern_matches(pattern, place->given->call);
}

/* The program or library that called HIP. */
static const char *library_of(const struct finding_place *place)
{
    return place->host_stack.count > 0 ? place->host_stack.frames[0].binary : NULL;
}

/* "librocblas.so.4.3" is also matched by "librocblas.so.4", "librocblas.so", "librocblas" and "rocblas". */
static bool matches_library(const char *pattern, const struct finding_place *place)
{
    if (!library_of(place))
        return false;

    char *path = report_format("%s", library_of(place));
    char *name = basename(path);
    const char *extension = strstr(name, ".so");
    bool found = pattern_matches_path(pattern, path);
    for (char *dot; !found && extension && (dot = strrchr(name, '.')) && dot >= extension;) {
        *dot = '\0';
        found =
            pattern_matches_path(pattern, path) || (strncmp(name, "lib", 3) == 0 && pattern_matches(pattern, name + 3));
    }
    free(path);
    return found;
}

static bool frame_matches_function(const char *pattern, const struct frame *frame)
{
    return matches_function(pattern, frame->function);
}

static bool matches_path_and_line(const char *pattern, const char *path, unsigned line)
{
    char *position = report_format("%s:%u", path, line);
    bool found = pattern_matches_path(pattern, path) || pattern_matches_path(pattern, position);

    free(position);
    return found;
}

static bool frame_matches_source(const char *pattern, const struct frame *frame)
{
    char *path = frame_path(frame);
    bool found = path && (matches_path_and_line(pattern, frame->file, frame->line) ||
                          matches_path_and_line(pattern, path, frame->line));

    free(path);
    return found;
}

static bool any_frame(bool (*test)(const char *, const struct frame *), const char *pattern,
                      const struct finding_place *place)
{
    for (size_t i = 0; i < place->device_stack.count; i++)
        if (test(pattern, &place->device_stack.frames[i]))
            return true;
    for (size_t i = 0; i < place->host_stack.count; i++)
        if (test(pattern, &place->host_stack.frames[i]))
            return true;
    return false;
}

static bool matches_any_function(const char *pattern, const struct finding_place *place)
{
    return any_frame(frame_matches_function, pattern, place);
}

static bool matches_any_source(const char *pattern, const struct finding_place *place)
{
    return any_frame(frame_matches_source, pattern, place);
}

static bool in_filter(enum filter filter, const struct finding_place *place)
{
    place_test *test = filter == FILTER_ONLY_KERNEL || filter == FILTER_SKIP_KERNEL ? matches_kernel : matches_library;
    char *patterns = report_format("%s", filters[filter] ? filters[filter] : "");
    bool found = false;

    for (char *rest = patterns, *pattern; !found && (pattern = strsep(&rest, "\n"));)
        found = *pattern && test(pattern, place);
    free(patterns);
    return found;
}

static bool passes_filters(const struct finding_place *place)
{
    return (!filters[FILTER_ONLY_KERNEL] || in_filter(FILTER_ONLY_KERNEL, place)) &&
           (!filters[FILTER_ONLY_LIBRARY] || in_filter(FILTER_ONLY_LIBRARY, place)) &&
           !in_filter(FILTER_SKIP_KERNEL, place) && !in_filter(FILTER_SKIP_LIBRARY, place);
}

/* A race between the user's kernel and a skipped one is the user's concern, so either side of a race lets it pass. */
bool selection_filters_out(const struct finding *finding)
{
    size_t sides = report_kind_has_equal_places(finding->given->kind) ? finding->place_count : 1;

    for (size_t i = 0; i < sides; i++)
        if (passes_filters(&finding->places[i]))
            return false;
    return true;
}

static bool condition_holds(const struct condition *condition, const struct finding *finding)
{
    static place_test *const tests[CONDITION_KEY_COUNT] = {
        [CONDITION_KERNEL] = matches_kernel,         [CONDITION_CALL] = matches_call,
        [CONDITION_FUNCTION] = matches_any_function, [CONDITION_SOURCE] = matches_any_source,
        [CONDITION_LIBRARY] = matches_library,
    };

    if (condition->key == CONDITION_KIND)
        return pattern_matches(condition->pattern, report_kinds[finding->given->kind].name);
    for (size_t i = 0; i < finding->place_count; i++)
        if (tests[condition->key](condition->pattern, &finding->places[i]))
            return true;
    return false;
}

/* Most processes of a command find nothing, so the rules are read at the first finding. */
static void read_rules(void)
{
    struct suppressions_error error;

    if (rules_path && !suppressions_read(&rules, rules_path, &error)) {
        dprintf(STDERR_FILENO, "hip-check: process %d goes on without suppressions: %s\n", getpid(), error.text);
        suppressions_clear(&rules);
    }
    rules_path = NULL;
}

size_t selection_find_rule(const struct finding *finding)
{
    read_rules();
    for (size_t number = 1, i = 0; i < rules.count; number++) {
        bool holds = condition_holds(&rules.conditions[i], finding);
        for (i++; i < rules.count && rules.conditions[i].key != CONDITION_KIND; i++)
            holds = holds && condition_holds(&rules.conditions[i], finding);
        if (holds)
            return number;
    }
    return 0;
}

/* What the reader would take for a comment, a quote or a blank becomes the wildcard '?', and so does a star. */
static void write_condition(FILE *out, enum condition_key key, const char *value)
{
    char *pattern = report_format("%s", value);
    size_t length = strlen(pattern);

    for (size_t i = 0; i < length; i++) {
        bool at_edge = i == 0 || i + 1 == length;
        unsigned char byte = pattern[i];
        if (byte == '#' || byte == '*' || (at_edge && (byte >= 0x80 || strchr(" \"'", byte))))
            pattern[i] = '?';
    }
    make_printable(pattern);
    if (length > 0)
        fprintf(out, "%s: %s\n", condition_keys[key], pattern);
    free(pattern);
}

static void write_function(FILE *out, enum condition_key key, const char *readable)
{
    char *name = name_short(readable, false);

    write_condition(out, key, *name ? name : readable);
    free(name);
}

static void write_place(FILE *out, const struct finding_place *place)
{
    const struct frame *frame = stack_own_frame(place->kernel ? &place->device_stack : &place->host_stack);

    if (place->kernel)
        write_function(out, CONDITION_KERNEL, place->kernel);
    else if (place->given->call)
        write_condition(out, CONDITION_CALL, place->given->call);

    if (frame && frame->file) {
        char *position = report_format("%s:%u", basename(frame->file), frame->line);
        write_condition(out, CONDITION_SOURCE, position);
        free(position);
    } else if (frame && frame->function && !place->kernel) {
        write_function(out, CONDITION_FUNCTION, frame->function);
    } else if (frame && frame->binary) {
        write_condition(out, CONDITION_LIBRARY, basename(frame->binary));
    }
}

char *selection_rule_for(const struct finding *finding)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = report_need(open_memstream(&text, &size));

    write_condition(out, CONDITION_KIND, report_kinds[finding->given->kind].name);
    for (size_t i = 0; i < finding->place_count && i < 2; i++)
        write_place(out, &finding->places[i]);
    return report_need(fclose(out) == 0 ? text : NULL);
}
