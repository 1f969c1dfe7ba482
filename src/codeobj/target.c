#include "codeobj/target.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "util/macros.h"

enum feature {
    FEATURE_SRAMECC,
    FEATURE_XNACK,
    FEATURE_COUNT,
};

enum {
    SRAMECC = 1 << FEATURE_SRAMECC,
    XNACK = 1 << FEATURE_XNACK,
};

static const struct {
    const char *name;
    uint32_t v3_flag;  /* set: on */
    unsigned v4_shift; /* of two bits: unsupported, any, off, on */
} features[FEATURE_COUNT] = {
    [FEATURE_SRAMECC] = {":sramecc", 0x200, 10},
    [FEATURE_XNACK] = {":xnack", 0x100, 8},
};

struct processor {
    const char *name;
    const char *generic;
    uint8_t machine; /* the low byte of e_flags */
    uint8_t features;
};

/* The numbers and families are those of LLVM's AMDGPU back end. A GPU that is missing here still gets exact matches. */
static const struct processor processors[] = {
    {"gfx700", NULL, 0x22, 0},
    {"gfx701", NULL, 0x23, 0},
    {"gfx702", NULL, 0x24, 0},
    {"gfx703", NULL, 0x25, 0},
    {"gfx704", NULL, 0x26, 0},
    {"gfx705", NULL, 0x3b, 0},
    {"gfx801", NULL, 0x28, XNACK},
    {"gfx802", NULL, 0x29, 0},
    {"gfx803", NULL, 0x2a, 0},
    {"gfx805", NULL, 0x3c, 0},
    {"gfx810", NULL, 0x2b, XNACK},
    {"gfx900", "gfx9-generic", 0x2c, XNACK},
    {"gfx902", "gfx9-generic", 0x2d, XNACK},
    {"gfx904", "gfx9-generic", 0x2e, XNACK},
    {"gfx906", "gfx9-generic", 0x2f, SRAMECC | XNACK},
    {"gfx908", NULL, 0x30, SRAMECC | XNACK},
    {"gfx909", "gfx9-generic", 0x31, XNACK},
    {"gfx90a", NULL, 0x3f, SRAMECC | XNACK},
    {"gfx90c", "gfx9-generic", 0x32, XNACK},
    {"gfx940", NULL, 0x40, SRAMECC | XNACK},
    {"gfx941", NULL, 0x4b, SRAMECC | XNACK},
    {"gfx942", "gfx9-4-generic", 0x4c, SRAMECC | XNACK},
    {"gfx950", "gfx9-4-generic", 0x4f, SRAMECC | XNACK},
    {"gfx1010", "gfx10-1-generic", 0x33, XNACK},
    {"gfx1011", "gfx10-1-generic", 0x34, XNACK},
    {"gfx1012", "gfx10-1-generic", 0x35, XNACK},
    {"gfx1013", "gfx10-1-generic", 0x42, XNACK},
    {"gfx1030", "gfx10-3-generic", 0x36, 0},
    {"gfx1031", "gfx10-3-generic", 0x37, 0},
    {"gfx1032", "gfx10-3-generic", 0x38, 0},
    {"gfx1033", "gfx10-3-generic", 0x39, 0},
    {"gfx1034", "gfx10-3-generic", 0x3e, 0},
    {"gfx1035", "gfx10-3-generic", 0x3d, 0},
    {"gfx1036", "gfx10-3-generic", 0x45, 0},
    {"gfx1100", "gfx11-generic", 0x41, 0},
    {"gfx1101", "gfx11-generic", 0x46, 0},
    {"gfx1102", "gfx11-generic", 0x47, 0},
    {"gfx1103", "gfx11-generic", 0x44, 0},
    {"gfx1150", "gfx11-generic", 0x43, 0},
    {"gfx1151", "gfx11-generic", 0x4a, 0},
    {"gfx1152", "gfx11-generic", 0x55, 0},
    {"gfx1153", "gfx11-generic", 0x58, 0},
    {"gfx1154", "gfx11-generic", 0x57, 0},
    {"gfx1170", "gfx11-7-generic", 0x5d, 0},
    {"gfx1171", "gfx11-7-generic", 0x5e, 0},
    {"gfx1172", "gfx11-7-generic", 0x5c, 0},
    {"gfx1200", "gfx12-generic", 0x48, 0},
    {"gfx1201", "gfx12-generic", 0x4e, 0},
    {"gfx1250", "gfx12-5-generic", 0x49, SRAMECC},
    {"gfx1251", "gfx12-5-generic", 0x5a, SRAMECC},
    {"gfx1310", "gfx13-generic", 0x50, 0},
    {"gfx9-generic", NULL, 0x51, XNACK},
    {"gfx9-4-generic", NULL, 0x5f, SRAMECC | XNACK},
    {"gfx10-1-generic", NULL, 0x52, XNACK},
    {"gfx10-3-generic", NULL, 0x53, 0},
    {"gfx11-generic", NULL, 0x54, 0},
    {"gfx11-7-generic", NULL, 0x62, 0},
    {"gfx12-generic", NULL, 0x59, 0},
    {"gfx12-5-generic", NULL, 0x5b, SRAMECC},
    {"gfx13-generic", NULL, 0x63, 0},
};

const char *co_target_of_name(const char *name)
{
    /* Compilers differ in the offload kind before the triple, and in whether an environment follows it. */
    const char *triple = strstr(name, "amdgcn-amd-amdhsa-");
    const char *processor = triple ? strstr(triple, "-gfx") : NULL;

    return processor ? processor + 1 : name;
}

/* The setting of a feature in an ELF's flags: '+', '-', or 0 if the code runs either way. */
static int setting_in_elf(const struct processor *processor, enum feature feature, unsigned version, uint32_t flags)
{
    if (version == 3) {
        if (flags & features[feature].v3_flag)
            return '+';
        return processor->features & (1U << feature) ? '-' : 0;
    }

    static const int settings[] = {0, 0, '-', '+'};
    return settings[(flags >> features[feature].v4_shift) & 3];
}

bool co_target_of_elf(unsigned version, uint32_t flags, char target[CO_TARGET_SIZE])
{
    target[0] = '\0';
    for (size_t i = 0; i < ARRAY_SIZE(processors); i++) {
        if (processors[i].machine != (flags & 0xff))
            continue;

        int length = snprintf(target, CO_TARGET_SIZE, "%s", processors[i].name);
        for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
            int setting = setting_in_elf(&processors[i], feature, version, flags);
            if (setting)
                length += snprintf(target + length, CO_TARGET_SIZE - length, "%s%c", features[feature].name, setting);
        }
        return true;
    }
    return false;
}

bool co_target_same_processor(const char *first, const char *second)
{
    size_t length = strcspn(first, ":");

    return length == strcspn(second, ":") && memcmp(first, second, length) == 0;
}

/* NULL for a processor that is newer than the table. */
static const struct processor *processor_of(const char *target)
{
    for (size_t i = 0; i < ARRAY_SIZE(processors); i++)
        if (co_target_same_processor(processors[i].name, target))
            return &processors[i];
    return NULL;
}

bool co_relabel_as_version_5(void *elf, const char *isa)
{
    enum {
        ABI_OF_VERSION_5 = 3,
        FEATURE_FLAGS = 0x00ffff00
    };
    Elf64_Ehdr *header = elf;
    const struct processor *processor = processor_of(co_target_of_name(isa));

    if (!processor)
        return false;
    header->e_ident[EI_ABIVERSION] = ABI_OF_VERSION_5;
    header->e_flags = (header->e_flags & FEATURE_FLAGS) | processor->machine;
    return true;
}

static bool is_generic_for(const char *code, const char *gpu)
{
    const struct processor *processor = processor_of(gpu);

    return processor && processor->generic && co_target_same_processor(processor->generic, code);
}

/* The setting, '+' or '-', of the feature that the `length` bytes at `name` spell; 0 if `target` leaves it open. */
static int setting_in_id(const char *target, const char *name, size_t length)
{
    for (const char *at = strchr(target, ':'); at; at = strchr(at + 1, ':'))
        if (strcspn(at + 1, ":") == length && memcmp(at, name, length) == 0)
            return (unsigned char)at[length];
    return 0;
}

unsigned co_target_fit(const char *code, const char *gpu, bool generic_ok)
{
    unsigned rank = 1;

    if (co_target_same_processor(code, gpu))
        rank += CO_TARGET_SIZE; /* more than any number of features */
    else if (!generic_ok || !is_generic_for(code, gpu))
        return 0;

    for (const char *at = strchr(code, ':'); at; at = strchr(at + 1, ':')) {
        size_t length = strcspn(at + 1, ":");
        int wanted = (unsigned char)at[length];
        if (wanted != '+' && wanted != '-')
            return 0;

        int actual = setting_in_id(gpu, at, length);
        if (actual && actual != wanted)
            return 0;
        rank += actual == wanted;
    }
    return rank;
}

/* Appends the ids of the processor that `name` starts with whose features agree with `gpu`. Gives the new count. */
static size_t add_fitting_targets(const char *name, const char *gpu, char (*targets)[CO_TARGET_SIZE], size_t count)
{
    static const char *const suffixes[FEATURE_COUNT][3] = {
        [FEATURE_SRAMECC] = {":sramecc+", ":sramecc-", ""},
        [FEATURE_XNACK] = {":xnack+", ":xnack-", ""},
    };
    const struct processor *processor = processor_of(name);
    int name_length = (int)min_u64(strcspn(name, ":"), CO_TARGET_SIZE / 2);

    for (size_t choice = 0; choice < CO_MAX_FITTING_TARGETS / 2; choice++) {
        const char *sramecc = suffixes[FEATURE_SRAMECC][choice / 3];
        const char *xnack = suffixes[FEATURE_XNACK][choice % 3];
        unsigned named = (*sramecc ? SRAMECC : 0) | (*xnack ? XNACK : 0);
        /* If the GPU's id does not state a feature, as with --arch, try each setting that its processor supports. */
        bool stated = strstr(gpu, sramecc) && strstr(gpu, xnack);
        if (!stated && (!processor || (named & ~processor->features)))
            continue;
        (void)snprintf(targets[count], CO_TARGET_SIZE, "%.*s%s%s", name_length, name, sramecc, xnack);
        count += co_target_fit(targets[count], gpu, true) != 0;
    }
    return count;
}

size_t co_targets_that_fit(const char *gpu, char targets[CO_MAX_FITTING_TARGETS][CO_TARGET_SIZE])
{
    const struct processor *processor = processor_of(gpu);
    size_t count = add_fitting_targets(gpu, gpu, targets, 0);

    return processor && processor->generic ? add_fitting_targets(processor->generic, gpu, targets, count) : count;
}
