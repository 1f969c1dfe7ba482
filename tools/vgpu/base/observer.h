/*
 * How a tool that is preloaded in front of the virtual GPU watches kernels run: the checker, and the counters. The
 * device knows nothing else of them, and a kernel that none of them watches runs at full speed.
 */
#pragma once

#include "isa/isa.h"

#define VGPU_MAX_OBSERVERS 4

/*
 * Called on the device's threads. The first four are called under the device's lock, and are required. The others may
 * be NULL, and their calls for one group never overlap. `host` is the executor's: its `translate` tells whether an
 * address is mapped, and where.
 */
struct vgpu_observer {
    /* Before the first group starts. The result is passed on as `dispatch`; NULL leaves the kernel unwatched. */
    void *(*begin_dispatch)(const struct isa_launch *launch, const struct isa_dispatch_shape *shape);
    /* After the last end_group(), faulted or not, and before the packet counts as complete. */
    void (*end_dispatch)(void *dispatch);
    /* The result is passed on as `group`; NULL leaves the workgroup unwatched. */
    void *(*begin_group)(void *dispatch);
    void (*end_group)(void *group);

    void (*access)(void *group, const struct isa_access *access, const struct isa_host *host);
    void (*event)(void *group, struct isa_event *event, const struct isa_host *host);
    void (*instruction)(void *group, const struct isa_step *step);
    /* While the wave is still as it was at the fault. */
    void (*fault)(void *group, const struct isa_fault *fault);

    /* Under the device's lock, before any begin_dispatch(). */
    void (*adjust_launch)(struct isa_launch *launch);
    /* Under the device's lock, after each packet of a copy engine. */
    void (*end_copy_packet)(void);
};

/* What the virtual GPU exports for observers. */

/* Adds an observer, before the program starts. `observer` is not copied. */
__attribute__((visibility("default"))) void vgpu_observe(const struct vgpu_observer *observer);

/* isa_probe_load(), for an observer's `access`. */
__attribute__((visibility("default"))) enum isa_load_purpose vgpu_probe_load(const struct isa_access *access,
                                                                             enum isa_probe_kind kind);

/* isa_view_wave(), for the thread that runs the group, or any thread while no other runs it. */
__attribute__((visibility("default"))) void vgpu_view_wave(struct isa_group *group, uint32_t number,
                                                           struct isa_wave_view *view);

/* Where the bytes [address, address + size) of one buffer of any GPU lie in this process, or NULL. For host threads. */
__attribute__((visibility("default"))) void *vgpu_backing(uint64_t address, uint64_t size);
