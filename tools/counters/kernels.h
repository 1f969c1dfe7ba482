/* The kernels that ROCr has loaded, and what they have done since hip-run was last told. It needs report_lock(). */
#pragma once

#include "counters/record.h"

/* `descriptor` is the address by which a packet names the kernel. It replaces any kernel that was there before. */
void kernels_add(uint64_t descriptor, const struct co_kernel *facts);

/* NULL for a kernel that is unknown or is the runtime's own. */
struct variant *kernels_find_variant(const struct isa_launch *launch, const struct isa_dispatch_shape *shape);

/* Notes that a launch has ended, and now and then sends the counts, so that a crash loses few. */
void kernels_end_launch(struct variant *variant);

void kernels_send_all(void);
