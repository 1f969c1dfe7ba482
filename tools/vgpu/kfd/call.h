/* What the handler of an ioctl is given. */
#pragma once

#include "base/device.h"
#include "base/kfd_abi.h"

/*
 * A handler runs under the device's lock, and returns 0 or a negative errno. `arguments` is a copy, zero beyond the
 * size that the caller gave. `gpu` is the render node's, and NULL for /dev/kfd.
 */
struct ioctl_call {
    void *arguments;
    size_t size;
    struct gpu *gpu;
};
