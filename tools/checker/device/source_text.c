#include "checker/device/source_text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "checker/base.h"
#include "checker/report/source.h"
#include "checker/report/support.h"

#define MAX_FILE_BYTES (16 << 20)
#define MAX_INCLUDED_FILES 256
#define MAX_EXPANDED_MACROS 32
/* The compiler's search path is not known, so an included file is looked for in this many folders above its user. */
#define MAX_FOLDERS_UP 4

struct macro {
    const char *name; /* The definition goes on from here. */
    size_t name_length;
    size_t length;
};

struct source_text {
    char *code;
    struct macro *macros;
    size_t macro_count, macro_capacity;
    const struct source_text **includes;
    size_t include_count, include_capacity;
    bool lacks_include;
};

/* A file, and all that it includes. */
struct family {
    const struct source_text *texts[MAX_INCLUDED_FILES];
    size_t count;
    bool is_incomplete;
};

size_t source_word_length(const char *code)
{
    size_t length = 0;

    while (isalnum((unsigned char)code[length]) || code[length] == '_')
        length++;
    return length;
}

/* ---- Reading ---- */

static char *read_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)
        return NULL;

    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *code = new_zeroed(status.st_size + 1, 1);
    code[fread(code, 1, status.st_size, file)] = '\0';
    fclose(file);
    return code;
}

/* `at` is the opening quote. An apostrophe between digits opens nothing, so a literal ends with its line. */
static char *end_of_literal(char *at)
{
    char quote = *at++;

    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static void blank_comments(char *at)
{
    while (*(at += strcspn(at, "\"'/"))) {
        if (*at != '/') {
            at = end_of_literal(at);
        } else if (at[1] == '/' || at[1] == '*') {
            const char *closing = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
            for (const char *end = closing ? closing + 2 : strchrnul(at, '\n'); at < end; at++)
                *at = *at == '\n' ? '\n' : ' ';
        } else {
            at++;
        }
    }
}

/* What follows `#name` on that line, or NULL if the line is something else. */
static const char *after_directive(const char *line, const char *name)
{
    line += strspn(line, " \t");
    if (*line++ != '#')
        return NULL;
    line += strspn(line, " \t");
    if (strncmp(line, name, strlen(name)) != 0)
        return NULL;
    return line + strlen(name) + strspn(line + strlen(name), " \t");
}

/* The end of a line, with the lines that backslashes join to it. */
static const char *end_of_line(const char *at)
{
    for (; *at && *at != '\n'; at++)
        if (*at == '\\')
            at += at[1] == '\n' ? 1 : at[1] == '\r' && at[2] == '\n' ? 2 : 0;
    return at;
}

static const struct source_text *text_at_path(const char *path);

// NOLINTNEXTLINE(misc-no-recursion): each file is read once.
static void add_include(struct source_text *text, const char *path, const char *name)
{
    static const char *const subfolders[] = {".", "include"};
    int length = (int)strcspn(name, "\"\n");
    const struct source_text *found = NULL;

    if (strncmp(name, "hip/", strlen("hip/")) == 0)
        return;
    for (int up = 0; !found && up <= MAX_FOLDERS_UP; up++) {
        for (size_t i = 0; !found && i < sizeof(subfolders) / sizeof(*subfolders); i++) {
            char *guess = report_format("%.*s/%.*s%s/%.*s", (int)(strrchr(path, '/') - path), path, 3 * up,
                                        "../../../../", subfolders[i], length, name);
            found = text_at_path(guess);
            free(guess);
        }
    }
    text->lacks_include |= !found;
    if (found) {
        text->includes = (const struct source_text **)with_room((void *)text->includes, text->include_count,
                                                                &text->include_capacity, sizeof(found));
        text->includes[text->include_count++] = found;
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_directives(struct source_text *text, const char *path)
{
    for (const char *line = text->code, *end = line; *end; line = end + 1) {
        const char *included = after_directive(line, "include");
        const char *defined = after_directive(line, "define");
        end = end_of_line(line);
        if (included && *included == '"')
            add_include(text, path, included + 1);
        if (defined) {
            text->macros = with_room(text->macros, text->macro_count, &text->macro_capacity, sizeof(*text->macros));
            text->macros[text->macro_count++] = (struct macro){defined, source_word_length(defined), end - defined};
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static const struct source_text *text_at_path(const char *path)
{
    static struct hash_map texts;
    char *resolved = realpath(path, NULL);
    if (!resolved)
        return NULL;

    void **slot = hash_map_slot(&texts, hash_text(0, resolved));
    struct source_text *text = *slot;
    if (!text) {
        *slot = text = new_zeroed(1, sizeof(*text));
        text->code = read_file(resolved);
        if (text->code) {
            blank_comments(text->code);
            read_directives(text, resolved);
        }
    }
    free(resolved);
    return text->code ? text : NULL;
}

/* A path that stays relative is from a build elsewhere, and says nothing of the files in the current folder. */
const struct source_text *source_text_of(const struct frame *frame)
{
    char *path = frame_path(frame);
    const struct source_text *text = path && path[0] == '/' ? text_at_path(path) : NULL;

    free(path);
    return text;
}

/* ---- Looking up ---- */

const char *source_text_code(const struct source_text *text)
{
    return text->code;
}

const char *source_text_at(const struct source_text *text, const struct frame *frame)
{
    const char *line = frame->line && frame->column ? text->code : NULL;

    for (unsigned number = 1; line && number < frame->line; number++)
        if ((line = strchr(line, '\n')))
            line++;
    return line && frame->column <= strcspn(line, "\n") ? line + frame->column - 1 : NULL;
}

static void add_to_family(struct family *family, const struct source_text *text)
{
    for (size_t i = 0; i < family->count; i++)
        if (family->texts[i] == text)
            return;
    family->is_incomplete |= text->lacks_include || family->count == MAX_INCLUDED_FILES;
    if (family->count < MAX_INCLUDED_FILES)
        family->texts[family->count++] = text;
}

static struct family family_of(const struct source_text *text)
{
    struct family family = {0};

    add_to_family(&family, text);
    for (size_t member = 0; member < family.count; member++)
        for (size_t i = 0; i < family.texts[member]->include_count; i++)
            add_to_family(&family, family.texts[member]->includes[i]);
    return family;
}

bool source_text_is_complete(const struct source_text *text)
{
    return !family_of(text).is_incomplete;
}

bool source_text_has(const struct source_text *text, const char *const *words)
{
    struct family family = family_of(text);

    for (size_t member = 0; member < family.count; member++)
        for (const char *const *word = words; *word; word++)
            if (strstr(family.texts[member]->code, *word))
                return true;
    return false;
}

char *source_text_with_macros(const struct source_text *text, const char *code, size_t length)
{
    struct family family = family_of(text);
    char *result = report_format("%.*s", (int)length, code);
    unsigned expanded = 0;

    /* The loop goes on into the definitions that it appends. */
    for (size_t at = 0, word = 0; result[at]; at += larger(word, 1)) {
        word = source_word_length(result + at);
        for (size_t member = 0; word && member < family.count; member++) {
            for (size_t i = 0; i < family.texts[member]->macro_count && expanded < MAX_EXPANDED_MACROS; i++) {
                const struct macro *macro = &family.texts[member]->macros[i];
                if (macro->name_length != word || strncmp(macro->name, result + at, word) != 0)
                    continue;
                char *longer = report_format("%s %.*s", result, (int)(macro->length - word), macro->name + word);
                free(result);
                result = longer;
                expanded++;
            }
        }
    }
    return result;
}
