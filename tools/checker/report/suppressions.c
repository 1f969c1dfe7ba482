#include "checker/report/suppressions.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checker/report/kinds.h"
#include "checker/report/pattern.h"
#include "util/array.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *const condition_keys[CONDITION_KEY_COUNT] = {"kind", "kernel", "call", "function", "source", "library"};

struct span {
    const char *start;
    const char *end;
};

struct parser {
    struct suppressions *suppressions;
    struct suppressions_error *error;
    bool in_rule;
};

__attribute__((format(printf, 2, 3))) static bool fail(struct suppressions_error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->text, sizeof(error->text), format, arguments);
    va_end(arguments);
    return false;
}

static void add_choice(struct suppressions_error *error, const char *choice, bool is_first)
{
    size_t length = strlen(error->text);

    snprintf(error->text + length, sizeof(error->text) - length, "%s %s", is_first ? "" : ",", choice);
}

static size_t length_of(struct span span)
{
    return span.end - span.start;
}

static bool drop_prefix(struct span *span, const char *prefix)
{
    bool found = length_of(*span) >= strlen(prefix) && memcmp(span->start, prefix, strlen(prefix)) == 0;

    span->start += found ? strlen(prefix) : 0;
    return found;
}

static bool drop_suffix(struct span *span, const char *suffix)
{
    bool found = length_of(*span) >= strlen(suffix) && memcmp(span->end - strlen(suffix), suffix, strlen(suffix)) == 0;

    span->end -= found ? strlen(suffix) : 0;
    return found;
}

/* Text that is pasted from a web page has no-break spaces, and files that are joined keep their byte order marks. */
static struct span trimmed(struct span span)
{
    static const char *const blanks[] = {" ", "\t", "\f", "\xc2\xa0", "\xe2\x80\x8b", BYTE_ORDER_MARK};

    for (size_t before = 0; before != length_of(span);) {
        before = length_of(span);
        for (size_t i = 0; i < sizeof(blanks) / sizeof(*blanks); i++) {
            drop_prefix(&span, blanks[i]);
            drop_suffix(&span, blanks[i]);
        }
    }
    return span;
}

static struct span unquoted(struct span span)
{
    static const char *const quotes[][2] = {
        {"\"", "\""}, {"'", "'"}, {"\xe2\x80\x9c", "\xe2\x80\x9d"}, {"\xe2\x80\x98", "\xe2\x80\x99"}};

    for (size_t i = 0; i < sizeof(quotes) / sizeof(*quotes); i++) {
        struct span inner = span;
        if (drop_prefix(&inner, quotes[i][0]) && drop_suffix(&inner, quotes[i][1]))
            return inner;
    }
    return span;
}

/* A comment starts a line or follows a blank, since a name may contain '#', as in "{lambda()#1}". */
static struct span without_comment(struct span line)
{
    for (const char *at = line.start; at < line.end; at++)
        if (*at == '#' && (at == line.start || at[-1] == ' ' || at[-1] == '\t'))
            return trimmed((struct span){line.start, at});
    return line;
}

/* Not tolower(): the checker runs in the locale of the user's program. */
static void make_lower_case(char *text)
{
    for (; *text; text++)
        if (*text >= 'A' && *text <= 'Z')
            *text += 'a' - 'A';
}

static bool read_key(struct span word, enum condition_key *key, struct suppressions_error *error)
{
    char typed[64];

    snprintf(typed, sizeof(typed), "%.*s", (int)length_of(word), word.start);
    make_lower_case(typed);
    for (*key = 0; *key < CONDITION_KEY_COUNT; ++*key)
        if (strcmp(typed, condition_keys[*key]) == 0)
            return true;

    fail(error, "\"%s\" is no key; the keys are", typed);
    for (size_t i = 0; i < CONDITION_KEY_COUNT; i++)
        add_choice(error, condition_keys[i], i == 0);
    return false;
}

static bool check_kind(char *pattern, struct suppressions_error *error)
{
    make_lower_case(pattern);
    for (size_t i = 0; i < REPORT_KIND_COUNT; i++)
        if (pattern_matches(pattern, report_kinds[i].name))
            return true;

    fail(error, "\"%.64s\" is no kind of finding; the kinds are", pattern);
    for (size_t i = 0; i < REPORT_KIND_COUNT; i++)
        add_choice(error, report_kinds[i].name, i == 0);
    return false;
}

static bool add_condition(struct parser *parser, enum condition_key key, struct span value)
{
    struct suppressions *all = parser->suppressions;

    if (length_of(value) == 0)
        return fail(parser->error, "\"%s:\" needs a value; * stands for any", condition_keys[key]);
    if (key != CONDITION_KIND && !parser->in_rule)
        return fail(parser->error,
                    "a rule must begin with \"kind:\", and a blank line ends it; \"kind: *\" is any kind");

    char *pattern = strndup(value.start, length_of(value));
    if (!pattern || !ARRAY_RESERVE(all->conditions, all->capacity, all->count + 1)) {
        free(pattern);
        return fail(parser->error, "out of memory");
    }
    all->conditions[all->count++] = (struct condition){key, pattern, parser->error->line};
    parser->in_rule = true;
    return key != CONDITION_KIND || check_kind(pattern, parser->error);
}

static bool parse_line(struct parser *parser, struct span line)
{
    line = trimmed(line);
    if (length_of(line) == 0)
        parser->in_rule = false;
    line = without_comment(line);
    if (length_of(line) == 0)
        return true;

    const char *separator = line.start;
    while (separator < line.end && *separator != ':' && *separator != '=')
        separator++;
    if (separator == line.end)
        return fail(parser->error, "expected KEY: VALUE, such as \"kind: leak\"");

    enum condition_key key;
    return read_key(trimmed((struct span){line.start, separator}), &key, parser->error) &&
           add_condition(parser, key, unquoted(trimmed((struct span){separator + 1, line.end})));
}

/* A line ends with LF, with CR, or with CRLF, to which a second conversion may have added another CR. */
static struct span next_line(struct span *rest)
{
    struct span line = {rest->start, rest->start};

    while (line.end < rest->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    rest->start = line.end;
    if (!drop_prefix(rest, "\r\r\n") && !drop_prefix(rest, "\r\n") && !drop_prefix(rest, "\r"))
        drop_prefix(rest, "\n");
    return line;
}

bool suppressions_parse(struct suppressions *suppressions, const char *text, size_t size,
                        struct suppressions_error *error)
{
    struct parser parser = {suppressions, error, false};

    error->line = 0;
    if (memchr(text, '\0', size))
        return fail(error, "it has zero bytes, as UTF-16 does; save it as UTF-8");
    for (struct span rest = {text, text + size}; length_of(rest) > 0;) {
        error->line++;
        if (!parse_line(&parser, next_line(&rest)))
            return false;
    }
    return true;
}

bool suppressions_read(struct suppressions *suppressions, const char *path, struct suppressions_error *error)
{
    error->line = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(error, "%s", strerror(errno));

    /* The file may be a pipe, whose size is not known. Pages that are not read into cost nothing. */
    char *text = malloc(MAX_SUPPRESSION_BYTES + 1);
    size_t size = text ? fread(text, 1, MAX_SUPPRESSION_BYTES + 1, file) : 0;
    bool understood = !text || ferror(file)          ? fail(error, "%s", strerror(errno))
                      : size > MAX_SUPPRESSION_BYTES ? fail(error, "it is over %d MiB", MAX_SUPPRESSION_BYTES >> 20)
                                                     : suppressions_parse(suppressions, text, size, error);
    free(text);
    fclose(file);
    return understood;
}

/* The quotes keep the blanks and quotes at a pattern's ends. */
void suppressions_write(const struct suppressions *suppressions, FILE *file)
{
    for (size_t i = 0; i < suppressions->count; i++) {
        const struct condition *condition = &suppressions->conditions[i];
        fprintf(file, "%s:\"%s\"\n", condition_keys[condition->key], condition->pattern);
    }
}

void suppressions_clear(struct suppressions *suppressions)
{
    for (size_t i = 0; i < suppressions->count; i++)
        free(suppressions->conditions[i].pattern);
    free(suppressions->conditions);
    *suppressions = (struct suppressions){0};
}
