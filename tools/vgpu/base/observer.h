/* How a checker, preloaded in front of the virtual GPU, watches kernels run. The device knows nothing else of it. */
#pragma once

#include "isa/isa.h"

/* Called on the device's threads. The calls for one group never overlap. */
struct vgpu_observer {
    /* Before the first group starts. The result is passed on as `dispatch`; NULL leaves the kernel unwatched. */
    void *(*begin_dispatch)(const struct isa_launch *launch);
    /* After the last end_group(), faulted or not, and before the packet counts as complete. */
    void (*end_dispatch)(void *dispatch);
    /* The result is passed on as `group`. */
    void *(*begin_group)(void *dispatch);
    void (*end_group)(void *group);
    /* `host` is the executor's: its `translate` tells the checker whether an address is mapped. */
    void (*access)(void *group, const struct isa_access *access, const struct isa_host *host);
    void (*barrier)(void *group);
};

/* What the virtual GPU exports for the checker. */

/* Called once, before the program starts. `observer` is not copied. */
__attribute__((visibility("default"))) void vgpu_observe(const struct vgpu_observer *observer);

/* Where the bytes [address, address + size) of one buffer of any GPU lie in this process, or NULL. For host threads. */
__attribute__((visibility("default"))) void *vgpu_backing(uint64_t address, uint64_t size);
