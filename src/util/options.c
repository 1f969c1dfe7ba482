#include "util/options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/log.h"
#include "util/timeline_format.h"

struct options options = {.max_hw_queues = 4,
                          .queue_packets = 16384,
                          .device_kernarg = OPTION_UNSET,
                          .bar_stores = 1,
                          .amd_log_mask = INT32_MAX,
                          .amd_log_megabytes = 2048};
static unsigned launch_blocking;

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
    {"HIP_LAUNCH_BLOCKING", &launch_blocking, SWITCH, .meaning = "launches, copies and fills wait for the GPU"},
    {"AMD_SERIALIZE_KERNEL", &options.serialize_kernel, NUMBER, 0, 3, .meaning = "launches wait: 1 before, 2 after"},
    {"AMD_SERIALIZE_COPY", &options.serialize_copy, NUMBER, 0, 3, .meaning = "copies wait: 1 before, 2 after"},
    {"HIP_FORCE_DEV_KERNARG", &options.device_kernarg, SWITCH, .meaning = "kernel arguments in device memory"},
    {"HIP_PRINT_ENV", &options.print_env, SWITCH, .meaning = "print these settings at start"},
    {"HIP_TRACE_API", &options.trace_api, SWITCH, .meaning = "print each call with its arguments, result and time"},
    {"GPU_MAX_HW_QUEUES", &options.max_hw_queues, NUMBER, 1, 128, .meaning = "hardware queues for each priority"},
    {"LIBHIP_QUEUE_PACKETS", &options.queue_packets, POWER_OF_TWO, 64, 131072, .meaning = "packets in each queue"},
    {"LIBHIP_LOG", &log_level, CHOICE, .choices = "off, some, all", .meaning = "messages about failed calls"},
    {"AMD_LOG_LEVEL", &options.amd_log_level, NUMBER, 0, INT32_MAX, .meaning = "1: each failure; 3: calls and kernels"},
    {"AMD_LOG_MASK", &options.amd_log_mask, NUMBER, 0, UINT32_MAX,
     .meaning = "what level 3 logs: 1 calls, 128 kernels"},
    {"AMD_LOG_LEVEL_SIZE", &options.amd_log_megabytes, NUMBER, 0, UINT32_MAX, .meaning = "MiB in that log's file"},
    {"LIBHIP_KERNARG", &options.kernarg_home, CHOICE, .choices = "auto, uncached, host, device",
     .meaning = "where kernel arguments live"},
    {"LIBHIP_BAR_STORES", &options.bar_stores, SWITCH, .meaning = "kernels see the CPU's stores to device memory"},
    {"LIBHIP_CONSERVATIVE", &options.conservative, SWITCH, .meaning = "the strongest fences and safest memory kinds"},
    {"LIBHIP_ABORT_ON_FAULT", &options.abort_on_fault, SWITCH, .meaning = "let ROCr abort on a GPU fault"},
};

static const char unit_mask_variable[] = "ROC_GLOBAL_CU_MASK";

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

/* A variable's value without the spaces round it. Its length is 0 if it is not set. */
static const char *trimmed(const char *whole, size_t *length)
{
    const char *text = whole ? whole + strspn(whole, " \t\r\n") : "";
    for (*length = strlen(text); *length && isspace((unsigned char)text[*length - 1]);)
        --*length;
    return text;
}

static void load_unit_mask(const char *whole)
{
    static const char digits[] = "0123456789abcdef";
    size_t length = 0;
    const char *text = trimmed(whole, &length);
    size_t prefix = length > 2 && strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
    size_t count = length - prefix;
    if (strspn(text + prefix, "0123456789abcdefABCDEF") != count || count > 2 * sizeof(options.unit_mask)) {
        log_always("ignoring %s=\"%s\": expected at most %zu hexadecimal digits", unit_mask_variable, whole,
                   2 * sizeof(options.unit_mask));
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t digit = (uint32_t)(strchr(digits, tolower((unsigned char)text[length - 1 - i])) - digits);
        options.unit_mask[i / 8] |= digit << i % 8 * 4;
    }
}

/* One of ROCr's own switches, read as ROCr reads it. */
static bool rocr_variable_is(const char *name, const char *value)
{
    const char *text = getenv(name);
    return text && strcmp(text, value) == 0;
}

static void load_variable(const struct variable *variable)
{
    const char *whole = getenv(variable->name);
    size_t length = 0;
    const char *text = trimmed(whole, &length);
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
    if (*variable->value == OPTION_UNSET) {
        log_always("%s=<unset> (%s)", variable->name, variable->meaning);
        return;
    }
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

    options.serialize_kernel |= launch_blocking ? SERIALIZE_AFTER : 0;
    options.serialize_copy |= launch_blocking ? SERIALIZE_AFTER : 0;
    const char *unit_mask = getenv(unit_mask_variable);
    load_unit_mask(unit_mask);
    options.rings_in_device_memory = rocr_variable_is("HSA_ALLOCATE_QUEUE_DEV_MEM", "1");
    options.dma_off = rocr_variable_is("HSA_ENABLE_SDMA", "0");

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

    const char *log_file = secure_getenv("AMD_LOG_LEVEL_FILE");
    log_detail_file = log_file && *log_file ? log_file : NULL;

    if (!options.print_env)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
        print_variable(&variables[i]);
    log_always("%s=%s (the multiprocessors that kernels may use)", unit_mask_variable,
               unit_mask ? unit_mask : "<unset>");
    log_always("%s=%s (the GPUs that the program sees, in order)",
               options.visible_devices ? options.visible_devices_variable : lists[0],
               options.visible_devices ? options.visible_devices : "<unset>");
}
