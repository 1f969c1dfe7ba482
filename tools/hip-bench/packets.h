/* Counts AQL packets from outside any runtime, by interposing ROCr's calls that make and destroy queues. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The packets written so far to the queues that the runtime made. False if it has made none. */
bool packets_written(uint64_t *count);
