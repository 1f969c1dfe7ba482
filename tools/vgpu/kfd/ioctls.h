/* The entry to every ioctl of /dev/kfd and the render nodes. */
#pragma once

#include "base/device.h"

/*
 * A handler runs under the device's lock, and returns 0 or a negative errno. `arguments` is a copy, zero beyond the
 * size that the caller gave. `gpu` is the render node's, and NULL for /dev/kfd.
 */
struct ioctl_call {
    void *arguments;
    size_t size;
    struct gpu *gpu;
};

/* Takes the device's lock. */
int ioctl_run(struct gpu *gpu, unsigned long request, void *arguments);
void ioctl_check_settings(void);
void ioctl_forget_counts(void);
