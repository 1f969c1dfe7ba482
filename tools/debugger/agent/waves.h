/*
 * The resident waves of kernels that gdb has symbols for, and where each of their threads is. Under --debug the virtual
 * GPU runs kernels on one thread, and only that thread uses these.
 */
#pragma once

#include "base/observer.h"
#include "debugger/agent/code.h"

struct kernel {
    struct code code;
    uint64_t number;
    uint64_t entry;
    uint64_t block_count;
    struct stage_launch launch;
};

struct wave {
    struct stage_wave staged; /* First, since the control block names a wave by this. */
    struct group *group;
    struct isa_wave_view view;
    struct stage_place place;
    bool runs_all_lanes;        /* For a moment, as compilers' spills do. `staged.active_lanes` are the true ones. */
    struct stage_frame *frames; /* The last `frame_count` of the stage's, so the kernel's own is at the end. */
    size_t frame_count;
    struct stage_launch launch;
    uint32_t thread_indices[ISA_MAX_LANES][3];

    /* These are about the next instruction, and are cleared when it runs. */
    uint64_t shown_lanes;
    unsigned holds;        /* How often a breakpoint has made the wave wait for its turn. */
    uint64_t held_since;   /* The count of visits at the first of them. */
    uint64_t groups_begun; /* The count of workgroups at the last of them. */
};

struct group {
    struct group *next;
    struct group *previous;
    struct kernel *kernel;
    struct isa_group *state;
    unsigned wave_count; /* 0 until its first instruction. */
    struct wave *waves;
};

/* The address of the kernel's first instruction. */
uint64_t launch_entry(const struct isa_launch *launch);
struct kernel *kernel_create(const struct code *code, const struct isa_launch *launch,
                             const struct isa_dispatch_shape *shape);

struct group *group_create(struct kernel *kernel);
void group_destroy(struct group *group);

/* The wave at `location`, brought up to date. */
struct wave *wave_at(struct group *group, const struct isa_location *location);
void wave_update(struct wave *wave);
/* Through all waves, the oldest workgroup first. NULL starts and ends it. */
struct wave *wave_after(const struct wave *wave);
/* False after a jump out of the code object, for which there is no slot. */
bool wave_has_slot(const struct wave *wave);
/* The lanes whose block and thread match. STAGE_ANY in a first coordinate matches all. */
uint64_t wave_matching_lanes(const struct wave *wave, const uint64_t block[3], const uint64_t thread[3]);

/* Fills in and links what gdb's script reads. */
void waves_publish(void);
