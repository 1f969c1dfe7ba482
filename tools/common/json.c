#include "common/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

enum {
    LONGEST_CHARACTER = 4,
    /* With 15 digits, a figure's three decimals come out as they went in, and not as 0.10000000000000001. */
    DUMP_FLAGS = JSON_REAL_PRECISION(15),
};

/* The length of the UTF-8 character at the start of `text`, or 0 if Jansson finds none there. */
static size_t character_length(const char *text)
{
    for (size_t length = 1; length <= LONGEST_CHARACTER && text[length - 1]; length++) {
        json_t *character = json_stringn(text, length);
        if (character) {
            json_decref(character);
            return length;
        }
    }
    return 0;
}

json_t *json_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    if (string)
        return string;

    char *repaired = calloc(strlen(text) + 1, strlen(REPLACEMENT_CHARACTER));
    if (!repaired)
        return NULL;
    for (char *end = repaired; *text;) {
        size_t length = character_length(text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, REPLACEMENT_CHARACTER);
        text += length ? length : 1;
    }
    string = json_string(repaired);
    free(repaired);
    return string;
}

json_t *json_figure(double value)
{
    double rounded = round(value * 1000) / 1000;
    if (!isfinite(rounded))
        return json_null();
    return rounded == trunc(rounded) && fabs(rounded) < 1e15 ? json_integer((json_int_t)rounded) : json_real(rounded);
}

static void dump(json_t *value, FILE *file, size_t flags)
{
    json_dumpf(value, file, DUMP_FLAGS | JSON_ENCODE_ANY | flags);
    json_decref(value);
}

void json_print(json_t *value, FILE *file)
{
    dump(value, file, JSON_INDENT(2));
    fputc('\n', file);
}

void json_print_compact(json_t *value, FILE *file)
{
    dump(value, file, JSON_COMPACT);
    fputc('\n', file);
}

struct json_list json_list_open(FILE *file, json_t *before, const char *key)
{
    const char *comma = json_object_size(before) ? ", " : "";
    fputc('{', file);
    dump(before, file, JSON_EMBED);
    fprintf(file, "%s\"%s\": [", comma, key);
    return (struct json_list){.file = file};
}

static void start_item(struct json_list *list)
{
    fputs(list->has_items ? ",\n" : "\n", list->file);
    list->has_items = true;
}

void json_list_add(struct json_list *list, json_t *item)
{
    start_item(list);
    dump(item, list->file, 0);
}

struct json_list json_list_open_item(struct json_list *list, json_t *before, const char *key)
{
    start_item(list);
    return json_list_open(list->file, before, key);
}

void json_list_close(struct json_list *list, json_t *after)
{
    fputs(json_object_size(after) ? "\n], " : "\n]", list->file);
    dump(after, list->file, JSON_EMBED);
    fputc('}', list->file);
}
