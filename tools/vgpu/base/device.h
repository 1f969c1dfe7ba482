/*
 * The state of the virtual driver and its GPUs: one for each process, begun at first use and begun afresh in a forked
 * child.
 *
 * One lock guards all of it. Ioctls and the command processors run under that lock; only the time slices of workgroups
 * run outside it. What a slice reads (page tables, queues, dispatches) changes only between sched_pause() and
 * sched_resume(). `settings` and the identity of each GPU never change.
 */
#pragma once

#include "base/settings.h"

#include <pthread.h>
#include <sys/types.h>

#define PAGE_BYTES UINT64_C(4096)
#define NANOSECONDS_PER_MILLISECOND UINT64_C(1000000)
#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)
/* Far from the render nodes of a machine's own GPUs, which a program may want for graphics. */
#define FIRST_RENDER_MINOR 176
#define DRM_MAJOR_NUMBER 226
#define USER_ADDRESS_END (UINT64_C(1) << 47)

struct mapping;

struct unit_load {
    uint32_t waves;
    uint32_t registers;
    uint32_t lds_bytes;
};

struct gpu {
    uint32_t index;
    uint32_t id; /* The driver's gpu_id. */
    uint32_t card_minor;
    const struct chip *chip;
    const struct gpu_settings *settings;
    uint64_t vram_used;
    bool frozen;           /* Set by a memory fault or a reset. Nothing on the GPU runs or completes after that. */
    uint64_t posted_start; /* Host writes to VRAM that may not have arrived lie between these (rule 14). */
    uint64_t posted_end;
    void *page_table;
    /* Mappings of it that were found lately, by a hash of the address. Slices store them too, without the lock. */
    _Atomic(const struct mapping *) recent_mappings[64];
    struct buffer *doorbells;
    struct caches *caches;
    struct in_flight *in_flight;
    struct reserve_scratch *reserve_scratch; /* NULL when it has no compute units in reserve. */
    struct isa_code *code;
    uint32_t resident_groups;
    uint64_t slices_without_end;
    uint32_t reserve_units; /* Compute units that may take workgroups now, in addition to those that the GPU shows. */
    struct unit_load units[MAX_COMPUTE_UNITS];
};

struct vgpu {
    struct settings settings;
    struct gpu gpus[MAX_GPUS];
    pthread_mutex_t lock;
    pid_t process;
    bool retries_faults; /* XNACK: the GPUs reach whatever memory the process can. */
    bool eviction_due;   /* A queue has stopped, and the scheduler has yet to end its dispatches. */
    uint64_t random_state;
    struct isa_proof *proof; /* Set while gpu/standstill.c tries one. Slices read it. */
    uint64_t page_table_generation;
};

extern struct vgpu vgpu;

void device_lock(void);
void device_unlock(void);
bool device_locked_by_this_thread(void);
/* In a forked child: clears all the state, and leaves the lock free. */
void device_forget(void);

struct gpu *gpu_from_id(uint32_t id);
uint64_t gpu_tick_rate(const struct gpu *gpu);
uint64_t gpu_ticks(const struct gpu *gpu, uint64_t nanoseconds);

/* The clock that the driver reports as the system's. */
uint64_t now_nanoseconds(void);
/* The time on CLOCK_MONOTONIC that lies so far ahead, for a timed wait. */
struct timespec deadline_after(uint64_t nanoseconds);

uint64_t random_next(uint64_t *state);
/* Draws from the device's random sequence, which the seed starts. Needs the device's lock. */
uint64_t random_below(uint64_t bound);

static inline void *pointer_from(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): ioctls pass pointers as integers. */
}

static inline uint64_t minimum(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step * step;
}

static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static inline uint32_t gpu_unit_count(const struct gpu *gpu)
{
    return gpu->settings->compute_units / gpu->chip->cus_per_unit;
}

static inline bool has_profile(enum profile_flag flag)
{
    return vgpu.settings.profile & flag;
}

/* An APU's memory is the host's, so no BAR stands between them. */
static inline bool gpu_has_small_bar(const struct gpu *gpu)
{
    return has_profile(PROFILE_SMALL_BAR) && !chip_is_apu(gpu->chip);
}

/* Partitions of one card are always joined by its fabric. */
static inline bool gpus_share_xgmi(const struct gpu *a, const struct gpu *b)
{
    return a->settings->card == b->settings->card || (has_profile(PROFILE_XGMI) && a->chip == b->chip);
}
