#include "common/json.h"

#include <inttypes.h>
#include <math.h>

/* The length of the UTF-8 character that starts with a byte above 0x7f, or 0 if it is malformed. */
static int character_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0xc0 || *text > 0xf4)
        return 0;
    int length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
    uint32_t code = *text & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

static void write_quoted(FILE *file, const char *value)
{
    fputc('"', file);
    for (const unsigned char *text = (const unsigned char *)value; *text;) {
        int length = *text < 0x80 ? 1 : character_length(text);
        if (*text == '"' || *text == '\\')
            fprintf(file, "\\%c", *text);
        else if (*text < ' ' || *text == 0x7f || !length)
            fprintf(file, "\\u%04x", length ? *text : 0xfffdU);
        else
            fwrite(text, 1, (size_t)length, file);
        text += length ? length : 1;
    }
    fputc('"', file);
}

static void start_value(struct json *json, const char *key)
{
    if (json->needs_comma)
        fputc(',', json->file);
    if (json->depth && json->depth <= json->indented_depth)
        fprintf(json->file, "\n%*s", (int)json->depth * 2, "");
    else if (json->needs_comma)
        fputc(' ', json->file);
    if (key) {
        write_quoted(json->file, key);
        fputs(": ", json->file);
    }
    json->needs_comma = true;
}

static void open_container(struct json *json, const char *key, char bracket)
{
    start_value(json, key);
    fputc(bracket, json->file);
    json->depth++;
    json->needs_comma = false;
}

static void close_container(struct json *json, char bracket)
{
    json->depth--;
    if (json->needs_comma && json->depth < json->indented_depth)
        fprintf(json->file, "\n%*s", (int)json->depth * 2, "");
    fputc(bracket, json->file);
    if (!json->depth)
        fputc('\n', json->file);
    json->needs_comma = true;
}

void json_open_object(struct json *json, const char *key)
{
    open_container(json, key, '{');
}

void json_close_object(struct json *json)
{
    close_container(json, '}');
}

void json_open_array(struct json *json, const char *key)
{
    open_container(json, key, '[');
}

void json_close_array(struct json *json)
{
    close_container(json, ']');
}

void json_string(struct json *json, const char *key, const char *value)
{
    start_value(json, key);
    if (value)
        write_quoted(json->file, value);
    else
        fputs("null", json->file);
}

void json_integer(struct json *json, const char *key, int64_t value)
{
    start_value(json, key);
    fprintf(json->file, "%" PRId64, value);
}

void json_number(struct json *json, const char *key, double value)
{
    start_value(json, key);
    if (!isfinite(value)) {
        fputs("null", json->file);
        return;
    }
    /* The digits are written as integers, since a locale may make %f write a comma. */
    double size = fabs(value);
    uint64_t thousandths = size < 1e15 ? (uint64_t)(size * 1000 + 0.5) : 0;
    if (size >= 1e15)
        fprintf(json->file, "%.0f", value);
    else if (thousandths % 1000)
        fprintf(json->file, "%s%" PRIu64 ".%03" PRIu64, value < 0 ? "-" : "", thousandths / 1000, thousandths % 1000);
    else
        fprintf(json->file, "%s%" PRIu64, value < 0 ? "-" : "", thousandths / 1000);
}

void json_bool(struct json *json, const char *key, bool value)
{
    start_value(json, key);
    fputs(value ? "true" : "false", json->file);
}
