/*
 * The VGPU_* environment variables. A process reads them at its first use of the GPU. hip-run reads them too, to refuse
 * a wrong one before it starts the program.
 */
#pragma once

#include "base/chips.h"

#define MAX_GPUS 8
#define MAX_COMPUTE_UNITS 304
#define RULE_COUNT 26
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum profile_flag {
    PROFILE_SMALL_BAR = 1 << 0,
    PROFILE_NO_SDMA = 1 << 1,
    PROFILE_NO_ATOMICS = 1 << 2,
    PROFILE_XGMI = 1 << 3,
    PROFILE_SVM = 1 << 4,
    PROFILE_DPX = 1 << 5,
    PROFILE_QPX = 1 << 6,
    PROFILE_CPX = 1 << 7,
    PROFILE_XNACK = 1 << 8,
};

/* One device as a program sees it: a whole card, or one partition of it. */
struct gpu_settings {
    const struct chip *chip;
    uint32_t card;
    uint32_t partition;
    uint32_t partitions; /* Of its card. */
    uint32_t dies;
    uint32_t compute_units;
    uint32_t most_compute_units; /* Those that are shown, plus those in reserve. */
    uint64_t vram_bytes;
};

struct settings {
    struct gpu_settings gpus[MAX_GPUS];
    uint32_t gpu_count;
    unsigned profile;
    uint32_t threads;
    uint32_t kfd_minor;
    uint32_t max_queues;
    uint32_t max_events; /* 0: the driver's own limit. */
    uint32_t waived_rules;
    uint64_t seed;
    uint64_t watchdog_seconds; /* 0: none. */
    uint64_t lose_at_dispatch; /* Counted from 1; 0: never. */
    uint64_t fail_at_ioctl;    /* Counted from 1; 0: never. */
    char fail_ioctl_name[32];  /* Empty: ioctls of every kind count. */
    const char *log_path;
    bool execute;
    bool strict;
    bool trap_stores;
    enum isa_host_vectors host_vectors;

    /* What the seed chooses when `strict` is set. */
    bool needs_doorbell;
    bool lagging_read_index;
    bool runs_late;
};

/* Returns NULL, or a message about the first setting that is wrong, which lasts until the next call. */
const char *settings_read(struct settings *settings);
