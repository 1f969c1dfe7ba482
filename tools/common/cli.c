#include "common/cli.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/standard_descriptors.h"

static const char spaces[] = " \t\r\n";
static const char *tool_name = "libhip";
static int tool_failure_status = EXIT_FAILURE;

static void *allocate_or_fail(size_t size)
{
    return cli_need(malloc(size));
}

void cli_init(const char *name, int failure_status)
{
    tool_name = name;
    tool_failure_status = failure_status;
    standard_descriptors_reserve();
    json_set_alloc_funcs(allocate_or_fail, free);
}

__attribute__((format(printf, 1, 0))) static void print_line(const char *format, va_list arguments)
{
    char text[4096];
    vsnprintf(text, sizeof(text), format, arguments);
    for (char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    fprintf(stderr, "%s: %s\n", tool_name, text);
}

void cli_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    exit(tool_failure_status);
}

void cli_require_memory(bool allocated)
{
    if (!allocated)
        cli_fail("out of memory");
}

void *cli_need(void *memory)
{
    cli_require_memory(memory != NULL);
    return memory;
}

char *cli_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    cli_require_memory(length >= 0);
    return text;
}

int cli_next_flag(int argc, char **argv, const struct option *flags, const char *help)
{
    const char *word = optind < argc ? argv[optind] : "";
    int flag = getopt_long(argc, argv, "+:h", flags, NULL);
    switch (flag) {
    case 'h':
        fputs(help, stdout);
        exit(cli_finish(EXIT_SUCCESS));
    case 'V':
        printf("%s (libhip) %s\n", tool_name, LIBHIP_VERSION);
        exit(cli_finish(EXIT_SUCCESS));
    case ':':
        cli_fail("%s needs a value; see %s --help", word, tool_name);
    case '?':
        cli_fail("cannot understand \"%s\"; see %s --help", word, tool_name);
    default:
        return flag;
    }
}

static bool is_blank(const char *text)
{
    return text[strspn(text, spaces)] == '\0';
}

uint64_t cli_number(const char *flag, const char *text, uint64_t min, uint64_t max)
{
    const char *digits = text + strspn(text, spaces);
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(digits, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)*digits) || errno || !is_blank(end) || number < min || number > max)
        cli_fail("%s \"%s\": expected a number from %" PRIu64 " to %" PRIu64, flag, text, min, max);
    return number;
}

int cli_choice(const char *flag, const char *text, const char *const *choices)
{
    const char *word = text + strspn(text, spaces);
    char list[1024] = "";
    for (int i = 0; choices[i]; i++) {
        size_t length = strlen(choices[i]);
        if (strncasecmp(word, choices[i], length) == 0 && is_blank(word + length))
            return i;
        size_t used = strlen(list);
        snprintf(list + used, sizeof(list) - used, "%s%s", i ? ", " : "", choices[i]);
    }
    cli_fail("%s \"%s\": expected one of %s", flag, text, list);
}

int cli_finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_fail("cannot write to standard output: %s", strerror(errno));
    return status;
}
