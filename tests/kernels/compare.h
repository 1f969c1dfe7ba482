/*
 * Compares a GPU's results with the CPU's, in the cases of harness.h. compare.c also holds main().
 * It is plain C and calls no HIP function, so one build of it serves every compiler, runtime and platform.
 */
#pragma once

#include <stdint.h>

#include "../harness/harness.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fails the case and abandons it, also under --control: after a failed call, no result means anything. */
__attribute__((noreturn)) void harness_call_failed(const char *call, const char *error);

/* Random numbers. Each case gets the same sequence, whichever cases ran before it. */
uint64_t harness_random(void);

/* Compares `count` elements of `size` bytes, bit for bit. */
void harness_expect_equal(const char *what, const void *actual, const void *expected, size_t count, size_t size);

/* Allows an error of `tolerance` times the expected magnitude, or times `least_magnitude` if that is larger. */
void harness_expect_close(const char *what, const double *actual, const double *expected, size_t count,
                          double tolerance, double least_magnitude);

#ifdef __cplusplus
}
#endif
