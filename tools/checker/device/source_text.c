#include "checker/device/source_text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "checker/base.h"
#include "checker/report/source.h"
#include "checker/report/support.h"

#define MAX_FILE_BYTES (16 << 20)
#define MAX_INCLUDED_FILES 256
/* The compiler's search path is not known, so an included file is looked for in this many folders above its user. */
#define MAX_FOLDERS_UP 4
#define MAX_RAW_DELIMITER 16
#define BLANKS " \t\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Headers of C, POSIX and CUDA, which hide no return or fence from a kernel. Those of C++ have no dot or slash. */
#define STANDARD_HEADERS                                                                                               \
    "@(assert|complex|ctype|errno|fenv|float|inttypes|limits|locale|malloc|math|memory|setjmp|signal|stdalign|stdarg|" \
    "stdbool|stddef|stdint|stdio|stdlib|string|strings|time|wchar|dirent|dlfcn|fcntl|getopt|omp|pthread|sched|unistd|" \
    "sys/*|cuda|cuda_runtime|cuda_runtime_api|cuda_fp16|cuda_bf16|cooperative_groups).h"

struct span {
    const char *start;
    size_t length;
};

struct macro {
    struct span name, definition;
    struct macro *next; /* Another definition of that name in the same file. */
    uint64_t last_use;  /* The number of the last call of source_text_with_macros() that took its definitions. */
};

/* A file, and all that it includes. */
struct family {
    struct source_text *texts[MAX_INCLUDED_FILES];
    size_t count;
    bool is_incomplete;
};

struct source_text {
    char *code, *outline;
    size_t *line_starts; /* The last is that of a line past the end. */
    size_t line_count, line_capacity;
    void *macros; /* For tsearch(). */
    struct source_text **includes;
    size_t include_count, include_capacity;
    bool lacks_include;
    struct hash_map searches; /* From a list of words to where one of them is in `code`, or to the end of `code`. */
    struct family *family;    /* NULL until it is needed. */
};

static struct hash_map texts_by_path;

size_t source_word_length(const char *code)
{
    size_t length = 0;

    while (isalnum((unsigned char)code[length]) || code[length] == '_' || code[length] == '$' || code[length] & 0x80)
        length++;
    return length;
}

static int compare_macros(const void *first, const void *second)
{
    struct span a = ((const struct macro *)first)->name, b = ((const struct macro *)second)->name;

    return a.length == b.length ? memcmp(a.start, b.start, a.length) : a.length < b.length ? -1 : 1;
}

/* ---- Lines, comments and literals ---- */

/* NULL too for a file with zero bytes, such as one in UTF-16. */
static char *read_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)
        return NULL;

    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *code = new_zeroed(status.st_size + 1, 1);
    size_t size = fread(code, 1, status.st_size, file);
    fclose(file);
    if (strlen(code) == size)
        return code;
    free(code);
    return NULL;
}

static void add_line(struct source_text *text, size_t start)
{
    text->line_starts = with_room(text->line_starts, text->line_count, &text->line_capacity, sizeof(start));
    text->line_starts[text->line_count++] = start;
}

/* Notes where the lines start, ends each with a plain newline, and joins those that end with a backslash. */
static void read_lines(struct source_text *text)
{
    char *at = text->code;

    /* The compiler counts the mark's bytes as columns. */
    if (strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        memset(at, ' ', strlen(BYTE_ORDER_MARK));
    add_line(text, 0);
    while (*at) {
        const char *start = at;
        char *end = at + strcspn(at, "\r\n");
        at = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        add_line(text, at - text->code);
        if (!*end)
            break;

        while (end > start && strchr(BLANKS, end[-1]))
            end--;
        bool is_joined = end > start && end[-1] == '\\';
        memset(end - is_joined, ' ', at - end + is_joined);
        at[-1] = is_joined ? ' ' : '\n';
    }
}

/* `at` is the opening quote. Text that an #if leaves out may have a lone one, so a literal ends with its line. */
static size_t literal_length(const char *at)
{
    size_t length = 1;

    while (at[length] && at[length] != *at && at[length] != '\n')
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return length + (at[length] == *at);
}

/* The length of R"delimiter(...)delimiter" at `at`, or 0 if the word there starts no such string. */
static size_t raw_string_length(const char *at, size_t word)
{
    size_t prefix = at[0] == 'u' && at[1] == '8' ? 2 : strspn(at, "uUL");
    if (word != prefix + 1 || at[prefix] != 'R' || at[word] != '"')
        return 0;

    const char *delimiter = at + word + 1;
    char closing[MAX_RAW_DELIMITER + sizeof(")\"")];
    snprintf(closing, sizeof(closing), ")%.*s\"", (int)smaller(strcspn(delimiter, "("), MAX_RAW_DELIMITER), delimiter);
    const char *end = strstr(delimiter, closing);
    return end ? (size_t)(end - at) + strlen(closing) : strlen(at);
}

static size_t comment_length(const char *at)
{
    if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
        return 0;
    if (at[1] == '/')
        return strcspn(at, "\n");

    const char *closing = strstr(at + 2, "*/");
    return closing ? (size_t)(closing - at) + strlen("*/") : strlen(at);
}

/* A number takes in the apostrophes between its digits. */
static size_t token_length(const char *at, size_t word)
{
    while (isdigit((unsigned char)*at) && at[word] == '\'' && isalnum((unsigned char)at[word + 1]))
        word += 1 + source_word_length(at + word + 1);
    return larger(word, 1);
}

static void blank_comments_and_literals(struct source_text *text)
{
    for (char *at = text->code; *at;) {
        size_t word = source_word_length(at);
        size_t comment = comment_length(at);
        size_t literal = *at == '"' || *at == '\'' ? literal_length(at) : raw_string_length(at, word);

        memset(at, ' ', comment);
        memset(text->outline + (at - text->code), ' ', comment + literal);
        at += comment + literal > 0 ? comment + literal : token_length(at, word);
    }
}

/* ---- Directives ---- */

/* What follows `name` in the directive that goes on at `directive`, or NULL if it is another. */
static const char *after_name(const char *directive, const char *name)
{
    directive += strspn(directive, BLANKS);
    if (strncmp(directive, name, strlen(name)) != 0)
        return NULL;
    return directive + strlen(name) + strspn(directive + strlen(name), BLANKS);
}

static struct source_text *text_at_path(const char *path);

// NOLINTNEXTLINE(misc-no-recursion): each file is read once.
static struct source_text *text_near(const char *path, const char *name)
{
    static const char *const subfolders[] = {".", "include"};
    struct source_text *found = NULL;

    for (int up = 0; !found && up <= MAX_FOLDERS_UP; up++) {
        for (size_t i = 0; !found && i < sizeof(subfolders) / sizeof(*subfolders); i++) {
            char *guess = report_format("%.*s/%.*s%s/%s", (int)(strrchr(path, '/') - path), path, 3 * up,
                                        "../../../../", subfolders[i], name);
            found = text_at_path(guess);
            free(guess);
        }
    }
    return found;
}

static bool is_system_header(const char *name, bool is_in_brackets)
{
    return strncmp(name, "hip/", strlen("hip/")) == 0 ||
           (is_in_brackets && (!strpbrk(name, "./") || fnmatch(STANDARD_HEADERS, name, FNM_EXTMATCH) == 0));
}

// NOLINTNEXTLINE(misc-no-recursion)
static void add_include(struct source_text *text, const char *path, const char *operand)
{
    if (*operand != '"' && *operand != '<') {
        text->lacks_include = true; /* A macro names the file, or this is an #include_next. */
        return;
    }

    char *name = report_need(strndup(operand + 1, strcspn(operand + 1, "\">\n")));
    if (!is_system_header(name, *operand == '<')) {
        struct source_text *found = text_near(path, name);
        text->lacks_include |= !found;
        if (found) {
            text->includes = (struct source_text **)with_room((void *)text->includes, text->include_count,
                                                              &text->include_capacity, sizeof(void *));
            text->includes[text->include_count++] = found;
        }
    }
    free(name);
}

static void add_macro(struct source_text *text, const char *name, const char *end)
{
    struct macro *macro = new_zeroed(1, sizeof(*macro));
    size_t length = source_word_length(name);

    macro->name = (struct span){name, length};
    macro->definition = (struct span){name + length, end - name - length};
    struct macro *first = *(struct macro **)report_need(tsearch(macro, &text->macros, compare_macros));
    if (first != macro) {
        macro->next = first->next;
        first->next = macro;
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_directives(struct source_text *text, const char *path)
{
    for (char *line = text->outline, *end = line; *end; line = end + 1) {
        end = strchrnul(line, '\n');
        line += strspn(line, BLANKS);
        if (*line != '#')
            continue;

        const char *directive = text->code + (line + 1 - text->outline);
        const char *included = after_name(directive, "include");
        const char *defined = after_name(directive, "define");
        if (included)
            add_include(text, path, included);
        if (defined)
            add_macro(text, defined, text->code + (end - text->outline));
        memset(line, ' ', end - line);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct source_text *text_at_path(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (!resolved)
        return NULL;

    void **slot = hash_map_slot(&texts_by_path, hash_text(0, resolved));
    struct source_text *text = *slot;
    if (!text) {
        *slot = text = new_zeroed(1, sizeof(*text));
        text->code = read_file(resolved);
        if (text->code) {
            read_lines(text);
            text->outline = report_need(strdup(text->code));
            blank_comments_and_literals(text);
            read_directives(text, resolved);
        }
    }
    free(resolved);
    return text->code ? text : NULL;
}

/* A path that stays relative is from a build elsewhere, and says nothing of the files in the current folder. */
struct source_text *source_text_of(const struct frame *frame)
{
    char *path = frame_path(frame);
    struct source_text *text = path && path[0] == '/' ? text_at_path(path) : NULL;

    free(path);
    return text;
}

/* ---- Looking up ---- */

const char *source_text_code(const struct source_text *text)
{
    return text->code;
}

const char *source_text_outline(const struct source_text *text)
{
    return text->outline;
}

const char *source_text_at(const struct source_text *text, const struct frame *frame)
{
    if (!frame->line || !frame->column || frame->line >= text->line_count)
        return NULL;

    size_t offset = text->line_starts[frame->line - 1] + frame->column - 1;
    return offset < text->line_starts[frame->line] && !isspace((unsigned char)text->code[offset]) ? text->code + offset
                                                                                                  : NULL;
}

static void add_to_family(struct family *family, struct source_text *text)
{
    for (size_t i = 0; i < family->count; i++)
        if (family->texts[i] == text)
            return;
    family->is_incomplete |= text->lacks_include || family->count == MAX_INCLUDED_FILES;
    if (family->count < MAX_INCLUDED_FILES)
        family->texts[family->count++] = text;
}

static const struct family *family_of(struct source_text *text)
{
    if (text->family)
        return text->family;

    struct family *family = text->family = new_zeroed(1, sizeof(*family));
    add_to_family(family, text);
    for (size_t member = 0; member < family->count; member++)
        for (size_t i = 0; i < family->texts[member]->include_count; i++)
            add_to_family(family, family->texts[member]->includes[i]);
    return family;
}

bool source_text_is_complete(struct source_text *text)
{
    return !family_of(text)->is_incomplete;
}

static char *find_any(char *code, const char *const *words)
{
    char *found = NULL;

    while (*words && !found)
        found = strstr(code, *words++);
    return found ? found : strchr(code, '\0');
}

bool source_text_has(struct source_text *text, const char *const *words)
{
    const struct family *family = family_of(text);
    uint64_t hash = 0;

    for (const char *const *word = words; *word; word++)
        hash = hash_text(hash, *word);
    for (size_t member = 0; member < family->count; member++) {
        void **place = hash_map_slot(&family->texts[member]->searches, hash);
        if (!*place)
            *place = find_any(family->texts[member]->code, words);
        if (*(const char *)*place)
            return true;
    }
    return false;
}

/* A string that grows. */
struct buffer {
    char *bytes;
    size_t length, capacity;
};

static void append(struct buffer *buffer, struct span span)
{
    if (buffer->length + span.length >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->length + span.length) + 1;
        buffer->bytes = report_need(realloc(buffer->bytes, buffer->capacity));
    }
    memcpy(buffer->bytes + buffer->length, span.start, span.length);
    buffer->length += span.length;
    buffer->bytes[buffer->length] = '\0';
}

char *source_text_with_macros(struct source_text *text, const char *code, size_t length)
{
    static uint64_t calls;
    const struct family *family = family_of(text);
    struct buffer result = {0};

    calls++;
    append(&result, (struct span){code, length});
    /* The loop goes on into the definitions that it appends. It ends because it appends each only once. */
    for (size_t at = 0, word = 0; at < result.length; at += larger(word, 1)) {
        word = source_word_length(result.bytes + at);
        for (size_t member = 0; word && member < family->count; member++) {
            struct macro key = {.name = {result.bytes + at, word}};
            struct macro **found = (struct macro **)tfind(&key, &family->texts[member]->macros, compare_macros);
            if (!found || (*found)->last_use == calls)
                continue;
            (*found)->last_use = calls;
            for (const struct macro *macro = *found; macro; macro = macro->next) {
                append(&result, (struct span){" ", 1});
                append(&result, macro->definition);
            }
        }
    }
    return result.bytes;
}
