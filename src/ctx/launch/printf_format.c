#include "ctx/launch/printf_format.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/macros.h"

#define FLAGS "-+ #0'"

struct reader {
    const char *next;
    size_t left;
};

struct conversion {
    char flags[sizeof(FLAGS)];
    int width;
    int precision; /* negative for none */
    unsigned bits; /* of an integer */
    char letter;
};

static bool read_word(struct reader *reader, uint64_t *word)
{
    if (reader->left < sizeof(*word))
        return false;
    memcpy(word, reader->next, sizeof(*word));
    reader->next += sizeof(*word);
    reader->left -= sizeof(*word);
    return true;
}

/* NULL when no whole string is left. */
static const char *read_string(struct reader *reader)
{
    const char *string = reader->next;
    size_t length = reader->left ? strnlen(string, reader->left) : 0;
    if (length == reader->left)
        return NULL;
    size_t size = min_u64(align_up(length + 1, sizeof(uint64_t)), reader->left);
    reader->next += size;
    reader->left -= size;
    return string;
}

static int clamp(int64_t number, int limit)
{
    if (number > limit)
        return limit;
    return number < -limit ? -limit : (int)number;
}

static bool parse_number(const char **text, struct reader *reader, int *number)
{
    *number = 0;
    if (**text == '*') {
        uint64_t word = 0;
        ++*text;
        bool found = read_word(reader, &word);
        *number = (int32_t)word;
        return found;
    }
    for (; **text >= '0' && **text <= '9'; ++*text)
        *number = clamp(*number * INT64_C(10) + (**text - '0'), INT_MAX);
    return true;
}

static unsigned parse_length(const char **text)
{
    const char *length = *text;
    *text += strspn(length, "hljztLq");
    if (*text == length)
        return 32;
    if (length[0] != 'h')
        return 64;
    return length[1] == 'h' ? 8 : 16;
}

/* `*text` starts after the percent sign, and ends after what was understood. */
static bool parse_conversion(const char **text, struct reader *reader, struct conversion *conversion)
{
    *conversion = (struct conversion){.precision = -1};
    for (; **text && strchr(FLAGS, **text); ++*text) {
        if (!strchr(conversion->flags, **text))
            conversion->flags[strlen(conversion->flags)] = **text;
    }
    if (!parse_number(text, reader, &conversion->width))
        return false;
    if (**text == '.') {
        ++*text;
        if (!parse_number(text, reader, &conversion->precision))
            return false;
    }
    conversion->bits = parse_length(text);
    conversion->letter = **text;
    conversion->width = clamp(conversion->width, PRINTF_MAX_WIDTH);
    /* A string's precision only cuts it short. Any other asks for so many digits. */
    if (conversion->letter != 's')
        conversion->precision = clamp(conversion->precision, PRINTF_MAX_WIDTH);
    if (!**text || !strchr("diouxXfFeEgGaAcspn%", **text))
        return false;
    ++*text;
    return true;
}

/* The C library sees only formats that are built here. The variable arguments are a width, a precision and a value. */
static int print_value(FILE *output, const struct conversion *conversion, const char *length, ...)
{
    char format[sizeof("%" FLAGS "*.*lld")];
    snprintf(format, sizeof(format), "%%%s*.*%s%c", conversion->flags, length, conversion->letter);

    va_list values;
    va_start(values, length);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    int count = vfprintf(output, format, values);
#pragma GCC diagnostic pop
    va_end(values);
    return count;
}

static int print_word(FILE *output, const struct conversion *conversion, uint64_t word)
{
    int width = conversion->width;
    int precision = conversion->precision;
    unsigned unused_bits = 64 - conversion->bits;
    double real = 0;

    switch (conversion->letter) {
    case 'n':
        return 0;
    case 'c':
        return print_value(output, conversion, "", width, -1, (unsigned char)word);
    case 'p':
        return print_value(output, conversion, "", width, -1, (void *)word);
    case 'd':
    case 'i':
        return print_value(output, conversion, "ll", width, precision, (long long)(word << unused_bits) >> unused_bits);
    case 'o':
    case 'u':
    case 'x':
    case 'X':
        return print_value(output, conversion, "ll", width, precision,
                           (unsigned long long)word << unused_bits >> unused_bits);
    default:
        memcpy(&real, &word, sizeof(real));
        return print_value(output, conversion, "", width, precision, real);
    }
}

static int print_text(FILE *output, const char *start, const char *end)
{
    size_t length = end - start;
    return length <= INT_MAX && fwrite(start, 1, length, output) == length ? (int)length : -1;
}

/* Prints plain text up to the next conversion, or that conversion, and moves `*text` past it. */
static int print_piece(FILE *output, const char **text, struct reader *reader)
{
    const char *start = *text;
    if (*start != '%') {
        *text = strchrnul(start, '%');
        return print_text(output, start, *text);
    }

    struct conversion conversion;
    uint64_t word = 0;
    ++*text;
    if (!parse_conversion(text, reader, &conversion))
        return print_text(output, start, *text);
    if (conversion.letter == '%')
        return print_text(output, start, start + 1);
    if (conversion.letter != 's')
        return read_word(reader, &word) ? print_word(output, &conversion, word) : print_text(output, start, *text);
    const char *string = read_string(reader);
    if (!string)
        return print_text(output, start, *text);
    return print_value(output, &conversion, "", conversion.width, conversion.precision, string);
}

int printf_format(FILE *output, const char *format, const void *arguments, size_t size)
{
    struct reader reader = {arguments, size};
    int total = 0;

    flockfile(output);
    while (*format && total >= 0) {
        int count = print_piece(output, &format, &reader);
        total = count < 0 || count > INT_MAX - total ? -1 : total + count;
    }
    funlockfile(output);
    return total;
}

int printf_format_message(FILE *output, const void *message, size_t size)
{
    struct reader reader = {message, size};
    const char *format = read_string(&reader);
    return format ? printf_format(output, format, reader.next, reader.left) : -1;
}
