#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define VALUE_SIZE 256
#define MAX_THREADS 64
#define GIB (UINT64_C(1) << 30)

static char complaint[768];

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
    {"xnack", PROFILE_XNACK | PROFILE_SVM},
    {"dpx", PROFILE_DPX},
    {"qpx", PROFILE_QPX},
    {"cpx", PROFILE_CPX},
};

/*
 * Records what is wrong with a variable, unless an earlier one was wrong too. The caller goes on with a harmless value.
 */
static void refuse(const char *name, const char *expected)
{
    const char *value = getenv(name);
    if (!*complaint)
        snprintf(complaint, sizeof(complaint), "%s=\"%.200s\" is not understood: expected %s", name, value ? value : "",
                 expected);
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
    if (length >= VALUE_SIZE) {
        refuse(name, "fewer than 256 characters");
        return false;
    }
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
        return fallback;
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
    return fallback;
}

/* Returns 0 when VGPU_VRAM is unset, and each card then has its product's memory. */
static uint64_t read_vram_bytes(void)
{
    char value[VALUE_SIZE];
    if (!read_text("VGPU_VRAM", value))
        return 0;

    uint64_t number = 0;
    const char *unit = parse_number(value, &number);
    if (unit && *unit && (!unit[1] || strcasecmp(unit + 1, "B") == 0 || strcasecmp(unit + 1, "iB") == 0)) {
        int letter = toupper((unsigned char)*unit);
        if (letter == 'M' && number >= 64 && number <= UINT64_C(512) * 1024)
            return number << 20;
        if (letter == 'G' && number >= 1 && number <= 512)
            return number * GIB;
    }
    refuse("VGPU_VRAM", "a size from 64M to 512G, such as 8G; hip-run --memory sets it");
    return 0;
}

static const char *list_chips(char list[VALUE_SIZE])
{
    size_t length = 0;
    for (size_t i = 0; i < chip_count; i++)
        length += snprintf(list + length, VALUE_SIZE - length, "%s%s", length ? ", " : "", chips[i].name);
    return list;
}

static const struct chip *find_chip(const char *name)
{
    const struct chip *chip = chip_named(name);
    char list[VALUE_SIZE];
    char expected[2 * VALUE_SIZE];

    if (!chip) {
        snprintf(expected, sizeof(expected), "one of %s, or one for each GPU; hip-run --arch sets it",
                 list_chips(list));
        refuse("VGPU_ARCH", expected);
    }
    return chip ? chip : &chips[0];
}

/* Returns the number of cards. If VGPU_ARCH names a single target, every card is of that target. */
static uint32_t read_cards(const struct chip *cards[MAX_GPUS])
{
    char value[VALUE_SIZE] = "";
    char *position = NULL;
    uint32_t listed = 0;

    cards[0] = &chips[0];
    read_text("VGPU_ARCH", value);
    for (char *word = strtok_r(value, ", \t", &position); word; word = strtok_r(NULL, ", \t", &position)) {
        if (listed == MAX_GPUS)
            refuse("VGPU_ARCH", "at most 8 targets; hip-run --arch sets it");
        else
            cards[listed++] = find_chip(word);
    }

    uint32_t count = read_number("VGPU_GPUS", listed ? listed : 1, 1, MAX_GPUS);
    if (listed > 1 && count != listed) {
        refuse("VGPU_GPUS", "as many as the targets in VGPU_ARCH; hip-run --gpus and --arch set them");
        return listed;
    }
    for (uint32_t i = 1; i < count && listed <= 1; i++)
        cards[i] = cards[0];
    return count;
}

static uint32_t partitions_of(const struct chip *chip, unsigned profile)
{
    if (chip->dies == 1)
        return 1;
    if (profile & PROFILE_CPX)
        return chip->dies;
    if (profile & PROFILE_QPX)
        return 4;
    return profile & PROFILE_DPX ? 2 : 1;
}

/* Unless told otherwise, the driver lets an APU use half of the host's memory. */
static uint64_t memory_of(const struct chip *chip)
{
    uint64_t host_mebibytes = ((uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) >> 20;
    return chip_is_apu(chip) ? (host_mebibytes / 2) << 20 : chip->memory_gibibytes * GIB;
}

/*
 * A card shows few compute units by default, so that programs which size their work by them finish soon. The rest of
 * its product's are in reserve, for programs which take them for granted.
 */
static void add_card(struct settings *settings, uint32_t card, const struct chip *chip)
{
    uint32_t partitions = partitions_of(chip, settings->profile);
    uint32_t step = chip->cus_per_unit * chip->dies;
    uint32_t few = chip->dies > 1 ? step : 4 * step;
    uint32_t compute_units = read_number("VGPU_CUS", few, 1, MAX_COMPUTE_UNITS);
    uint32_t most = read_number("VGPU_CUS", settings->strict ? few : chip->compute_units, 1, MAX_COMPUTE_UNITS);
    uint64_t vram_bytes = read_vram_bytes();

    if (compute_units % step)
        refuse("VGPU_CUS", chip->dies > 1 ? "a multiple of 8, since this chip has 8 dies"
                                          : "an even number, since this chip pairs its compute units");
    if (settings->gpu_count + partitions > MAX_GPUS) {
        refuse("VGPU_PROFILE", "partitions that make at most 8 GPUs in all; hip-run --profile and --gpus set them");
        return;
    }
    for (uint32_t partition = 0; partition < partitions; partition++) {
        settings->gpus[settings->gpu_count++] = (struct gpu_settings){
            .chip = chip,
            .card = card,
            .partition = partition,
            .partitions = partitions,
            .dies = chip->dies / partitions,
            .compute_units = compute_units / partitions,
            .most_compute_units = most / partitions,
            .vram_bytes = (vram_bytes ? vram_bytes : memory_of(chip)) / partitions,
        };
    }
}

static void read_gpus(struct settings *settings)
{
    const struct chip *cards[MAX_GPUS];
    uint32_t count = read_cards(cards);
    int modes = __builtin_popcount(settings->profile & (PROFILE_DPX | PROFILE_QPX | PROFILE_CPX));

    for (uint32_t card = 0; card < count; card++)
        add_card(settings, card, cards[card]);
    if (modes > 1 || (modes && settings->gpu_count == count))
        refuse("VGPU_PROFILE", "at most one of dpx, qpx and cpx, and a target with several dies, such as gfx942; "
                               "hip-run --profile and --arch set them");
}

static unsigned profile_flag(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        if (strcasecmp(word, profiles[i].name) == 0)
            return profiles[i].flag;
    }
    refuse("VGPU_PROFILE", "a list of default, small-bar, no-sdma, no-atomics, xgmi, svm, xnack, dpx, qpx and cpx; "
                           "hip-run --profile sets it");
    return 0;
}

static unsigned rule_flag(const char *word)
{
    uint64_t rule = 0;
    if (parse_in_range(word, 1, RULE_COUNT, &rule))
        return 1U << rule;
    refuse("VGPU_WAIVE", "a list of rule numbers from 1 to 26");
    return 0;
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

static enum isa_host_vectors read_host_vectors(void)
{
    enum isa_host_vectors widest = read_switch("VGPU_AVX512", true) ? ISA_HOST_AVX512 : ISA_HOST_AVX2;
    return read_switch("VGPU_AVX2", true) ? widest : ISA_HOST_PORTABLE;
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
    /* A strict run models the caches, and that model has no lock, so one thread runs all kernels. */
    settings->threads = 1;
}

const char *settings_read(struct settings *settings)
{
    char seed[VALUE_SIZE];

    *complaint = '\0';
    /* Threads interleave workgroups by timing, so a run that has been given a seed uses one. */
    uint64_t threads = read_text("VGPU_SEED", seed) ? 1 : usable_cores();
    bool strict = read_switch("VGPU_STRICT", false);
    const char *log_path = getenv("VGPU_LOG");

    *settings = (struct settings){
        .profile = read_flags("VGPU_PROFILE", profile_flag),
        .threads = read_number("VGPU_THREADS", threads, 1, MAX_THREADS),
        .kfd_minor = read_kfd_minor(),
        .max_queues = read_number("VGPU_MAX_QUEUES", 127, 1, 127),
        .max_events = read_number("VGPU_MAX_EVENTS", 0, 8, 4096),
        .waived_rules = read_flags("VGPU_WAIVE", rule_flag),
        .seed = read_number("VGPU_SEED", 0, 0, UINT64_MAX),
        .watchdog_seconds = read_number("VGPU_WATCHDOG", strict ? 60 : 0, 0, 1000000),
        .lose_at_dispatch = read_number("VGPU_LOSE_DEVICE", 0, 1, UINT64_MAX),
        .log_path = log_path && *log_path ? log_path : NULL,
        .execute = read_switch("VGPU_EXECUTE", true),
        .strict = strict,
        .trap_stores = read_switch("VGPU_TRAP_STORES", false),
        .host_vectors = read_host_vectors(),
    };
    read_gpus(settings);
    read_failing_ioctl(settings);
    if (strict)
        choose_strict_modes(settings);
    return *complaint ? complaint : NULL;
}
