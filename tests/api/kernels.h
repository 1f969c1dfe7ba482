/* The kernels of kernels.hip, for cases written in C. Each launcher uses <<<>>> and gives hipGetLastError(). */
#pragma once

#include <stdint.h>

#include <hip/hip_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What launch_step() leaves in a word. The order of two steps shows in the result. */
#define STEP(old, source, salt) ((uint32_t)(old) * 1664525U + (uint32_t)(source) + (uint32_t)(salt))

enum {
    TABLE_WORDS = 16
};

struct many_words {
    uint32_t words[250];
};

/* Arguments of every alignment, as kernel_arguments takes them one by one and stores them. */
struct mixed {
    int8_t tiny;
    double wide;
    int16_t small;
    struct many_words bulk;
    uint8_t odd;
    uint64_t last;
};

/* What each thread of kernel_geometry stores, at its place in the grid with x running fastest. */
struct position {
    uint8_t thread[3], block[3], block_size[3], grid_size[3];
};

/* For hipLaunchKernel and its like. */
extern const void *const kernel_fill; /* (uint32_t *destination, uint32_t value, uint32_t count) */
extern const void
    *const kernel_step; /* (uint32_t *destination, const uint32_t *source, uint32_t salt, uint32_t count) */
extern const void *const kernel_geometry;  /* (struct position *out) */
extern const void *const kernel_arguments; /* (the members of struct mixed, struct mixed *out) */
extern const void *const
    kernel_reverse; /* (uint32_t *data, uint32_t count): one block, through count words of dynamic shared memory */
extern const void *const kernel_bounded; /* (uint32_t *counter): adds 1 per thread; __launch_bounds__(64) */
extern const void *const kernel_tick;    /* (): adds 1 to device_counter */

/* For the symbol calls. Both tables start as 100, 101, 102, 103 and zeros; initial_table is never written. */
extern const void *const symbol_initial_table;
extern const void *const symbol_device_table;
extern const void *const symbol_constant_table;
extern const void *const symbol_device_counter;

hipError_t launch_fill(hipStream_t stream, uint32_t *destination, uint32_t value, uint32_t count);
hipError_t launch_copy(hipStream_t stream, uint32_t *destination, const uint32_t *source, uint32_t count);
hipError_t launch_step(hipStream_t stream, uint32_t *destination, const uint32_t *source, uint32_t salt,
                       uint32_t count);
hipError_t launch_wait_for_flag(hipStream_t stream, uint32_t *flag);
hipError_t launch_trap(hipStream_t stream);
/* Asserts `value != 0`. */
hipError_t launch_assert(hipStream_t stream, uint32_t value);
hipError_t launch_illegal_instruction(hipStream_t stream);
/* Stores device_table, then constant_table. */
hipError_t launch_read_tables(hipStream_t stream, uint32_t *out);
/* Adds to each word of device_table. */
hipError_t launch_add_to_table(hipStream_t stream, uint32_t amount);
hipError_t launch_warp_size(hipStream_t stream, uint32_t *out);

#ifdef __cplusplus
}
#endif
