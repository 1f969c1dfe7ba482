#include "output.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>

enum {
    VALUE_COLUMN = 34
};

/* Prints a key, indented, and gives the number of columns that it took. */
static int print_key(const struct output *output, const char *key)
{
    int width = printf("%*s", (int)output->depth * 2, "");
    for (; *key; key++, width++)
        putchar(*key == '_' ? ' ' : *key);
    return width;
}

static void start_line(const struct output *output, const char *key)
{
    int width = print_key(output, key);
    printf("%*s", width < VALUE_COLUMN ? VALUE_COLUMN - width : 1, "");
}

/* Adds `value` to the innermost open group, or with no key to the innermost open list. */
static void add(struct output *output, const char *key, json_t *value)
{
    if (key)
        json_object_set_new(output->open[output->depth], key, value);
    else
        json_array_append_new(output->open[output->depth], value);
}

static void add_and_open(struct output *output, const char *key, json_t *container)
{
    add(output, key, container);
    output->open[++output->depth] = container;
}

void output_start(struct output *output, bool as_json)
{
    *output = (struct output){.as_json = as_json, .open = {as_json ? json_object() : NULL}};
}

void output_finish(struct output *output)
{
    if (output->as_json)
        json_print(output->open[0], stdout);
}

void output_open_group(struct output *output, const char *key)
{
    if (output->as_json) {
        add_and_open(output, key, json_object());
        return;
    }
    if (!output->depth)
        putchar('\n');
    print_key(output, key);
    putchar('\n');
    output->depth++;
}

void output_close_group(struct output *output)
{
    output->depth--;
}

void output_open_list(struct output *output, const char *key)
{
    if (output->as_json)
        add_and_open(output, key, json_array());
}

void output_open_item(struct output *output, const char *noun, unsigned index)
{
    char heading[64];
    snprintf(heading, sizeof(heading), "%s %u", noun, index);
    output_open_group(output, output->as_json ? NULL : heading);
}

void output_close_list(struct output *output)
{
    if (output->as_json)
        output->depth--;
}

void output_text(struct output *output, const char *key, const char *format, ...)
{
    char text[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);

    if (output->as_json) {
        add(output, key, json_text(text));
        return;
    }
    start_line(output, key);
    for (const char *c = text; *c; c++)
        putchar(iscntrl((unsigned char)*c) ? '?' : *c);
    putchar('\n');
}

void output_integer(struct output *output, const char *key, int64_t value)
{
    if (output->as_json)
        add(output, key, json_integer(value));
    else
        output_text(output, key, "%" PRId64, value);
}

void output_integers(struct output *output, const char *key, const int *values, size_t count)
{
    if (output->as_json) {
        output_open_list(output, key);
        for (size_t i = 0; i < count; i++)
            add(output, NULL, json_integer(values[i]));
        output_close_list(output);
        return;
    }
    start_line(output, key);
    for (size_t i = 0; i < count; i++)
        printf("%s%d", i ? ", " : "", values[i]);
    puts(count ? "" : "none");
}

void output_size(struct output *output, const char *key, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (output->as_json) {
        char json_key[64];
        snprintf(json_key, sizeof(json_key), "%s_bytes", key);
        add(output, json_key, json_integer((json_int_t)bytes));
        return;
    }
    unsigned unit = 0;
    double size = (double)bytes;
    for (; size >= 1024; unit++)
        size /= 1024;
    output_text(output, key, "%.4g %s", size, units[unit]);
}

void output_flag(struct output *output, const char *key, bool value)
{
    if (output->as_json)
        add(output, key, json_boolean(value));
    else
        output_text(output, key, "%s", value ? "yes" : "no");
}
