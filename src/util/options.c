#include "util/options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/log.h"
#include "util/timeline_format.h"

struct options options = {.log = LOG_SOME, .max_hw_queues = 4, .queue_packets = 16384};

enum kind {
    SWITCH,
    CHOICE,
    NUMBER,
    POWER_OF_TWO
};

struct variable {
    const char *name;
    unsigned *value;
    enum kind kind;
    unsigned min, max;
    const char *choices; /* in the order of the enum, separated by ", " */
    const char *meaning;
};

static const struct variable variables[] = {
    {"HIP_LAUNCH_BLOCKING", &options.launch_blocking, SWITCH, .meaning = "launches, copies and fills wait for the GPU"},
    {"HIP_PRINT_ENV", &options.print_env, SWITCH, .meaning = "print these settings at start"},
    {"HIP_TRACE_API", &options.trace_api, SWITCH, .meaning = "print each call with its arguments, result and time"},
    {"GPU_MAX_HW_QUEUES", &options.max_hw_queues, NUMBER, 1, 128, .meaning = "hardware queues for each priority"},
    {"LIBHIP_QUEUE_PACKETS", &options.queue_packets, POWER_OF_TWO, 64, 131072, .meaning = "packets in each queue"},
    {"LIBHIP_LOG", &options.log, CHOICE, .choices = "off, some, all", .meaning = "messages about failed calls"},
    {"LIBHIP_KERNARG", &options.kernarg_home, CHOICE, .choices = "auto, uncached, host, device",
     .meaning = "where kernel arguments live"},
    {"LIBHIP_CONSERVATIVE", &options.conservative, SWITCH, .meaning = "the strongest fences and safest memory kinds"},
    {"LIBHIP_ABORT_ON_FAULT", &options.abort_on_fault, SWITCH, .meaning = "let ROCr abort on a GPU fault"},
};

/* The position of the word in a list separated by ", ", in any letter case, or -1. */
static int find_word(const char *list, const char *word, size_t length)
{
    for (int index = 0; *list; index++) {
        size_t size = strcspn(list, ",");
        if (size == length && strncasecmp(list, word, length) == 0)
            return index;
        list += size + strspn(list + size, ", ");
    }
    return -1;
}

static long parse_number(const char *text, size_t length)
{
    char *end = NULL;
    bool hexadecimal = strncasecmp(text, "0x", 2) == 0;
    long number = strtol(text, &end, hexadecimal ? 16 : 10);
    return end == text + length ? number : -1;
}

/* The value, or a negative number. */
static long parse(const struct variable *variable, const char *text, size_t length)
{
    if (variable->kind == CHOICE)
        return find_word(variable->choices, text, length);

    long number = parse_number(text, length);
    if (variable->kind == SWITCH) {
        if (number >= 0)
            return number != 0;
        int index = find_word("off, on, no, yes, false, true", text, length);
        return index < 0 ? -1 : index % 2;
    }
    if (number < variable->min || number > variable->max)
        return -1;
    return variable->kind == POWER_OF_TWO && (number & (number - 1)) ? -1 : number;
}

static void load_variable(const struct variable *variable)
{
    const char *whole = getenv(variable->name);
    if (!whole)
        return;
    const char *text = whole + strspn(whole, " \t\r\n");
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (!length)
        return;

    long value = parse(variable, text, length);
    if (value >= 0)
        *variable->value = (unsigned)value;
    else if (variable->kind == SWITCH || variable->kind == CHOICE)
        log_always("ignoring %s=\"%s\": expected one of %s", variable->name, whole,
                   variable->kind == SWITCH ? "0, 1, off, on" : variable->choices);
    else
        log_always("ignoring %s=\"%s\": expected a %s from %u to %u", variable->name, whole,
                   variable->kind == NUMBER ? "number" : "power of two", variable->min, variable->max);
}

static void print_variable(const struct variable *variable)
{
    if (variable->kind != CHOICE) {
        log_always("%s=%u (%s)", variable->name, *variable->value, variable->meaning);
        return;
    }
    const char *word = variable->choices;
    for (unsigned skip = *variable->value; skip; skip--)
        word += strcspn(word, ",") + 2;
    log_always("%s=%.*s (%s)", variable->name, (int)strcspn(word, ","), word, variable->meaning);
}

void options_load(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
        load_variable(&variables[i]);

    /* Read as ROCr reads it. */
    const char *rings = getenv("HSA_ALLOCATE_QUEUE_DEV_MEM");
    options.rings_in_device_memory = rings && strcmp(rings, "1") == 0;

    /* An empty list hides every GPU: that is how people force a program onto the CPU. */
    static const char *const lists[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"};
    options.visible_devices = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(lists) && !options.visible_devices; i++) {
        const char *list = getenv(lists[i]);
        if (list) {
            options.visible_devices = list;
            options.visible_devices_variable = lists[i];
        }
    }

    const char *timeline = secure_getenv(TIMELINE_VARIABLE);
    options.timeline = timeline && *timeline ? timeline : NULL;

    if (!options.print_env)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
        print_variable(&variables[i]);
    log_always("%s=%s (the GPUs that the program sees, in order)",
               options.visible_devices ? options.visible_devices_variable : lists[0],
               options.visible_devices ? options.visible_devices : "<unset>");
}
