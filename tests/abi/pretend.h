/* Makes ROCr tell of hardware that the virtual GPU is not. The program that links pretend.c exports its symbols. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Set before the first HIP call. Zero leaves ROCr's answer alone. */
extern struct pretend {
    bool xnack;
    bool apu;
    uint64_t available_bytes;
    uint32_t cooperative_units;
} pretend;
