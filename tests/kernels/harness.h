/*
 * Runs named cases that compare a GPU's results with the CPU's. Single-threaded.
 * It is plain C and calls no HIP function, so one copy serves every compiler, runtime and platform.
 */
#ifndef TESTS_KERNELS_HARNESS_H
#define TESTS_KERNELS_HARNESS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct test_case {
    const char *name;
    void (*run)(void);
    struct test_case *next;
};

/* `test` must outlive the program's main(). */
void harness_register(struct test_case *test);

/* Ends the program: after a failed call, no result means anything. */
__attribute__((noreturn)) void harness_call_failed(const char *call, const char *error);

/* The same sequence in each case, whichever others ran before it. */
uint64_t harness_random(void);

/* Compares `count` elements of `size` bytes, bit for bit. */
void harness_expect_equal(const char *what, const void *actual, const void *expected, size_t count, size_t size);

/* Allows an error of `tolerance` times the expected magnitude, or times `least_magnitude` if that is larger. */
void harness_expect_close(const char *what, const double *actual, const double *expected, size_t count,
                          double tolerance, double least_magnitude);

#ifdef __cplusplus
}
#endif

#endif
