/* Ends the program with a message when a HIP call fails. */
#pragma once

#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check_call(call, #call)

static inline void check_call(hipError_t error, const char *call)
{
    if (error == hipSuccess)
        return;
    fprintf(stderr, "%s: %s\n", call, hipGetErrorString(error));
    exit(EXIT_FAILURE);
}

/* Prints the verdict and a checksum, which is the same on every GPU, and returns the exit status. */
static inline int check_result(const void *from_gpu, const void *from_cpu, size_t size)
{
    const unsigned char *actual = (const unsigned char *)from_gpu;
    const unsigned char *expected = (const unsigned char *)from_cpu;
    unsigned long long checksum = 0;
    size_t wrong = 0;
    for (size_t i = 0; i < size; i++) {
        checksum = checksum * 1000003 + actual[i];
        wrong += actual[i] != expected[i];
    }
    printf("Checksum: %016llx\n", checksum);
    if (wrong > 0) {
        printf("WRONG: %zu of %zu bytes differ from the CPU's result.\n", wrong, size);
        return EXIT_FAILURE;
    }
    printf("All %zu bytes match the CPU's result.\n", size);
    return EXIT_SUCCESS;
}
