/*
 * Scratch for the compute units in reserve. ROCr gives a queue scratch for the units that the GPU shows, so the
 * workgroups beyond those get theirs from a region of the device's own. Under the device's lock.
 */
#pragma once

#include "base/device.h"

/* Where each GPU sees its region: above the host's addresses, and above the copies of packets. */
#define RESERVE_SCRATCH_ADDRESS (USER_ADDRESS_END + (UINT64_C(1) << 32))
/* The host pays for what kernels touch of it, and any kernel that runs for long may come to use the reserve. */
#define RESERVE_SCRATCH_BYTES (UINT64_C(1) << 30)

/* Maps the region, unless the GPU has it already or has no reserve. Needs a paused scheduler. */
void reserve_scratch_set_up(struct gpu *gpu);

/* `size` is in whole pages, and `*offset` becomes a multiple of it. False when there is no room. */
bool reserve_scratch_find(const struct gpu *gpu, uint64_t size, uint64_t *offset);
void reserve_scratch_take(struct gpu *gpu, uint64_t offset, uint64_t size);
void reserve_scratch_give_back(struct gpu *gpu, uint64_t offset, uint64_t size);
