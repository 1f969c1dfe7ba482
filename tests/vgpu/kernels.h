/* What every kernel of kernels.hip takes. */
#pragma once

#define KERNEL_PARAMETERS unsigned *out, unsigned *in, unsigned value
#define GROUP_SIZE 64
#define OTHER_COUNT 64 /* Its index keeps it out of the cache line of the first count. */
#define TURNS 10
#define SMALL_SCRATCH_WORDS 40
#define LARGE_SCRATCH_WORDS 8000
