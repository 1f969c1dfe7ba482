/* The VGPU_* environment variables and the chips that they can name. Read once, when a process first uses the GPU. */
#pragma once

#include "isa/isa.h"

#define MAX_GPUS 8
#define MAX_COMPUTE_UNITS 128
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct chip {
    const char *name;
    uint32_t version; /* 90010 is gfx90a. */
    uint32_t device_id;
    uint32_t drm_family;
    uint32_t drm_revision;
    uint32_t wave_size;
    uint32_t cus_per_unit; /* A workgroup lives on one unit: a CU, or from gfx10 a pair of them. */
    uint32_t waves_per_simd;
    uint32_t registers_per_simd; /* For each lane of a wave of `wave_size`. */
    bool executes;
    enum isa_target target;
    bool has_barrier_value;
    bool needs_system_acquire;
    bool needs_executable_kernargs;
};

enum profile_flag {
    PROFILE_SMALL_BAR = 1 << 0,
    PROFILE_NO_SDMA = 1 << 1,
    PROFILE_NO_ATOMICS = 1 << 2,
    PROFILE_XGMI = 1 << 3,
    PROFILE_SVM = 1 << 4,
};

struct settings {
    const struct chip *chip;
    unsigned profile;
    uint32_t gpu_count;
    uint32_t compute_units;
    uint32_t threads;
    uint32_t kfd_minor;
    uint32_t max_queues;
    uint32_t max_events; /* 0: the driver's own limit. */
    uint32_t waived_rules;
    uint64_t vram_bytes;
    uint64_t seed;
    uint64_t watchdog_seconds; /* 0: none. */
    uint64_t lose_at_dispatch; /* Counted from 1; 0: never. */
    uint64_t fail_at_ioctl;    /* Likewise. */
    char fail_ioctl_name[32];  /* Empty: ioctls of every kind count. */
    const char *log_path;
    bool execute;
    bool strict;
    bool trap_stores;
    bool bounds_lds;
    bool may_use_avx2;

    /* What the seed chooses when `strict` is set. */
    bool needs_doorbell;
    bool lagging_read_index;
    bool runs_late;
};

/* A setting that cannot be understood ends the process, with a message that names it. */
void settings_read(struct settings *settings);

static inline uint32_t chip_generation(const struct chip *chip)
{
    return chip->version / 10000;
}
