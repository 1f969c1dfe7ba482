/*
 * Undefined values. A load of bytes that hold no value is no error: the device follows them through the wave's
 * registers, and stores carry them on. They are reported where they decide a branch or an address, or reach the host.
 */
#pragma once

#include "checker/device/kernel.h"

/* Checks the load and records the store of a visit that lies within the block's shared memory, or within a window. */
void values_in_shared(const struct visit *visit);
void values_in_global(const struct visit *visit, const struct window *window);
/* The visit is one lane's, and `block` describes a block from malloc(). */
void values_in_heap(const struct visit *visit, struct written *written, const struct report_memory *block);
/* For a visit of memory that is the runtime's, such as the buffer of printf(). */
void values_in_runtime_memory(const struct visit *visit);

/* Some lanes read past the block's shared memory. The chip gives zeros, and tuned kernels read ahead and drop them. */
void values_read_outside_shared(const struct visit *visit, uint64_t lanes);
void values_read_inactive_lane(const struct block *block, struct isa_event *event);
/* These two pass on the numbers that the kernel leaves (see shadow/tally.h). The second needs the checker's lock. */
void values_end_wave(struct kernel *kernel, const struct wave_state *wave, const struct isa_host *host);
void values_end_kernel(const struct kernel *kernel);
/* For the events of an undefined branch or address. */
void values_report_use(const struct block *block, const struct isa_event *event);
