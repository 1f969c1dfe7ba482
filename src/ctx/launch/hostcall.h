/*
 * Hostcalls: how a running kernel prints and gets memory. A wave takes a packet from a buffer in host memory, rings a
 * doorbell and waits; a thread of ours serves it. Each GPU has one buffer and one thread, from its first kernel that
 * asks until the process ends, so that a launch has nothing to do but pass the address.
 */
#pragma once

#include "ctx/core/device.h"

/*
 * Gives the value of the hidden argument. Where the link to the host has no atomics it is NULL, which is no error: most
 * kernels that have the argument never use it.
 */
hipError_t hostcall_buffer(struct device *device, void **address);
