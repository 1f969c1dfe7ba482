/*
 * Kernels that take what real programs pass. In each, the grid's first thread adds `step` to `*counter`, and `step` is
 * the last argument, so the count is right only if all of them arrived. Each finds its index through the hidden
 * arguments, as a kernel that uses blockDim does.
 *
 * few_pointers(unsigned *counter, const float *x, float *y, int count, unsigned step)
 * by_value(struct operation operation)
 * dynamic_shared(the same as few_pointers), whose step passes through dynamic shared memory
 * layer_N(unsigned *counter, 4 pointers, struct strides, 2 * (N + 4) unsigned numbers), for N below LAYER_KERNELS.
 *     The last number is the step, and it passes through dynamic shared memory.
 */
#pragma once

enum {
    LAYER_KERNELS = 10,
    LAYER_POINTERS = 4,
    LAYER_MOST_NUMBERS = 2 * (LAYER_KERNELS - 1 + 4),
};

struct strides {
    unsigned long sizes[4], bytes[4];
};

/* As a framework describes an operation on tensors. */
struct operation {
    unsigned *counter;
    const float *inputs[2];
    float *output;
    struct strides strides;
    float scale;
    unsigned step;
};

/* An offload bundle of code objects of version 5, which has the hidden arguments of today's compilers. */
extern const unsigned char program_kernels[];
extern const unsigned long program_kernels_size;
