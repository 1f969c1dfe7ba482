/* A running kernel and its workgroups. The functions here run on the device's threads, and take the lock themselves. */
#pragma once

#include "checker/report.h"
#include "isa/isa.h"

#define WINDOW_COUNT 8

struct kernel {
    const char *name;
    struct operation *operation; /* NULL if we did not see the launch */
    uint32_t lds_size;

    /* Under the lock: the allocations that it has used, each with a reference. */
    struct allocation **held;
    size_t held_count;
    size_t held_capacity;
};

/* Addresses [start, end) that are all of one allocation, or all mapped and of none. */
struct window {
    uint64_t start;
    uint64_t end;
    struct allocation *allocation;
    uint64_t base;
    bool freed_before_launch;
};

struct lds_cell;

/* One thread at a time uses a group. Groups are kept for later kernels. */
struct group {
    struct group *next_idle;
    struct kernel *kernel;
    struct window windows[WINDOW_COUNT];
    unsigned next_window;

    struct lds_cell *lds_cells;
    uint32_t lds_cell_count;
    uint32_t arrived;   /* the waves at the barrier */
    uint32_t lds_epoch; /* rises at each barrier and each new start; older cells are empty */
};

struct actor kernel_actor(const struct kernel *kernel, const struct isa_location *location, unsigned thread);

void global_access(struct group *group, const struct isa_access *access, const struct isa_host *host);

void lds_access(struct group *group, const struct isa_access *access);
/* Nothing before now conflicts with anything after. */
void lds_new_epoch(struct group *group);

static inline enum use use_of(const struct isa_access *access)
{
    if (access->kind == ISA_ACCESS_ATOMIC)
        return USE_ATOMIC;
    return access->kind == ISA_ACCESS_WRITE ? USE_WRITE : USE_READ;
}

static inline unsigned thread_of(const struct isa_access *access, unsigned lane)
{
    return (access->location->wave * access->location->wave_size) + lane;
}
