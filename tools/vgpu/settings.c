#include "settings.h"

#include "report.h"
#include "rules.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define VALUE_SIZE 256
#define MAX_THREADS 64
#define GIB (UINT64_C(1) << 30)

/* clang-format off */
static const struct chip chips[] = {
    /* name     version  device  family  revision  wave  CUs  waves  registers */
    {"gfx90a",   90010,  0x740f,  141,    0x3c,     64,   1,   8,     512,
     .executes = true, .target = ISA_GFX90A, .has_barrier_value = true},
    {"gfx1030", 100300,  0x73bf,  143,    0x28,     32,   2,   16,    1024,
     .executes = true, .target = ISA_GFX1030},
    {"gfx942",   90402,  0x74a1,  141,    0x46,     64,   1,   8,     512,
     .has_barrier_value = true, .needs_executable_kernargs = true},
    {"gfx1100", 110000,  0x744c,  145,    0x01,     32,   2,   16,    1536,
     .executes = false},
    {"gfx1201", 120001,  0x7550,  152,    0x50,     32,   2,   16,    1536,
     .needs_system_acquire = true, .needs_executable_kernargs = true},
};
/* clang-format on */

static const struct {
    const char *name;
    unsigned flag;
} profiles[] = {
    {"default", 0},
    {"small-bar", PROFILE_SMALL_BAR},
    {"no-sdma", PROFILE_NO_SDMA},
    {"no-atomics", PROFILE_NO_ATOMICS},
    {"xgmi", PROFILE_XGMI},
    {"svm", PROFILE_SVM},
};

static _Noreturn void refuse(const char *name, const char *expected)
{
    report_and_exit(EXIT_BAD_SETTING, "%s=\"%.200s\" is not understood: expected %s", name, getenv(name), expected);
}

/* The variable without the spaces around it. False when that leaves nothing. */
static bool read_text(const char *name, char value[VALUE_SIZE])
{
    const char *text = getenv(name);
    if (!text)
        return false;
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length >= VALUE_SIZE)
        refuse(name, "fewer than 256 characters");
    memcpy(value, text, length);
    value[length] = '\0';
    return length > 0;
}

/* Returns what follows the number and any spaces, or NULL when there is no number. */
static const char *parse_number(const char *text, uint64_t *number)
{
    text += strspn(text, " \t");
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return errno ? NULL : end + strspn(end, " \t");
}

static bool parse_in_range(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    const char *rest = parse_number(text, number);
    return rest && !*rest && *number >= least && *number <= most;
}

static uint64_t read_number(const char *name, uint64_t fallback, uint64_t least, uint64_t most)
{
    char value[VALUE_SIZE];
    uint64_t number = fallback;
    if (read_text(name, value) && !parse_in_range(value, least, most, &number)) {
        char expected[80];
        snprintf(expected, sizeof(expected), "a whole number from %" PRIu64 " to %" PRIu64, least, most);
        refuse(name, expected);
    }
    return number;
}

static bool read_switch(const char *name, bool fallback)
{
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    char value[VALUE_SIZE];
    if (!read_text(name, value))
        return fallback;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(value, words[i]) == 0)
            return i % 2;
    }
    refuse(name, "0 or 1");
}

static uint64_t read_vram_bytes(void)
{
    char value[VALUE_SIZE];
    if (!read_text("VGPU_VRAM", value))
        return 4 * GIB;

    uint64_t number = 0;
    const char *unit = parse_number(value, &number);
    if (unit && *unit && (!unit[1] || strcasecmp(unit + 1, "B") == 0 || strcasecmp(unit + 1, "iB") == 0)) {
        int letter = toupper((unsigned char)*unit);
        if (letter == 'M' && number >= 64 && number <= UINT64_C(512) * 1024)
            return number << 20;
        if (letter == 'G' && number >= 1 && number <= 512)
            return number * GIB;
    }
    refuse("VGPU_VRAM", "a size from 64M to 512G, such as 8G");
}

static const struct chip *read_chip(void)
{
    char value[VALUE_SIZE];
    if (!read_text("VGPU_ARCH", value))
        return &chips[0];
    for (size_t i = 0; i < COUNT_OF(chips); i++) {
        if (strcasecmp(value, chips[i].name) == 0)
            return &chips[i];
    }
    refuse("VGPU_ARCH",
           "gfx90a or gfx1030, or (running no kernels) gfx942, gfx1100 or gfx1201; hip-run --arch sets it");
}

static unsigned profile_flag(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        if (strcasecmp(word, profiles[i].name) == 0)
            return profiles[i].flag;
    }
    refuse("VGPU_PROFILE",
           "a list of default, small-bar, no-sdma, no-atomics, xgmi and svm; hip-run --profile sets it");
}

static unsigned rule_flag(const char *word)
{
    uint64_t rule = 0;
    if (!parse_in_range(word, 1, RULE_LAST, &rule))
        refuse("VGPU_WAIVE", "a list of rule numbers from 1 to 26");
    return 1U << rule;
}

static unsigned read_flags(const char *name, unsigned (*flag_of)(const char *word))
{
    char value[VALUE_SIZE];
    unsigned flags = 0;
    if (!read_text(name, value))
        return 0;
    char *position = NULL;
    for (char *word = strtok_r(value, ", \t", &position); word; word = strtok_r(NULL, ", \t", &position))
        flags |= flag_of(word);
    return flags;
}

static uint32_t read_kfd_minor(void)
{
    char value[VALUE_SIZE];
    uint64_t minor = 15;
    if (read_text("VGPU_KFD_VERSION", value) &&
        (strncmp(value, "1.", 2) != 0 || !parse_in_range(value + 2, 9, 15, &minor)))
        refuse("VGPU_KFD_VERSION", "a version from 1.9 to 1.15");
    return (uint32_t)minor;
}

static void read_failing_ioctl(struct settings *settings)
{
    char value[VALUE_SIZE];
    if (!read_text("VGPU_FAIL_IOCTL", value))
        return;
    const char *colon = strchr(value, ':');
    if (!parse_in_range(colon ? colon + 1 : value, 1, UINT64_MAX, &settings->fail_at_ioctl))
        refuse("VGPU_FAIL_IOCTL", "N or NAME:N, such as CREATE_QUEUE:2, with N counted from 1");
    if (colon)
        snprintf(settings->fail_ioctl_name, sizeof(settings->fail_ioctl_name), "%.*s", (int)strcspn(value, ": \t"),
                 value);
}

static uint64_t usable_cores(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return count < MAX_THREADS ? count : MAX_THREADS;
}

static void choose_strict_modes(struct settings *settings)
{
    settings->needs_doorbell = !(settings->seed & 1);
    settings->lagging_read_index = settings->seed & 2;
    settings->runs_late = !(settings->seed & 4);
    /* The cache model has no lock of its own. */
    settings->threads = 1;
}

void settings_read(struct settings *settings)
{
    const struct chip *chip = read_chip();
    bool strict = read_switch("VGPU_STRICT", false);
    const char *log_path = getenv("VGPU_LOG");

    *settings = (struct settings){
        .chip = chip,
        .profile = read_flags("VGPU_PROFILE", profile_flag),
        .gpu_count = read_number("VGPU_GPUS", 1, 1, MAX_GPUS),
        .compute_units = read_number("VGPU_CUS", UINT64_C(4) * chip->cus_per_unit, 1, MAX_COMPUTE_UNITS),
        .threads = read_number("VGPU_THREADS", usable_cores(), 1, MAX_THREADS),
        .kfd_minor = read_kfd_minor(),
        .max_queues = read_number("VGPU_MAX_QUEUES", 127, 1, 127),
        .max_events = read_number("VGPU_MAX_EVENTS", 0, 8, 4096),
        .waived_rules = read_flags("VGPU_WAIVE", rule_flag),
        .vram_bytes = read_vram_bytes(),
        .seed = read_number("VGPU_SEED", 0, 0, UINT64_MAX),
        .watchdog_seconds = read_number("VGPU_WATCHDOG", strict ? 60 : 0, 0, 1000000),
        .lose_at_dispatch = read_number("VGPU_LOSE_DEVICE", 0, 1, UINT64_MAX),
        .log_path = log_path && *log_path ? log_path : NULL,
        .execute = read_switch("VGPU_EXECUTE", true),
        .strict = strict,
        .trap_stores = read_switch("VGPU_TRAP_STORES", false),
        .bounds_lds = read_switch("VGPU_BOUND_LDS", true),
        .may_use_avx2 = read_switch("VGPU_AVX2", true),
    };
    if (settings->compute_units % chip->cus_per_unit)
        refuse("VGPU_CUS", "an even number, since this chip pairs its compute units");
    read_failing_ioctl(settings);
    if (strict)
        choose_strict_modes(settings);
}
