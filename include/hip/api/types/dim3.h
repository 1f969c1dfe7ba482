#pragma once

#include <stdint.h>

#include "../host_defines.h"

/* The size of a grid in blocks, or of a block in threads. In C, set the unused dimensions to 1. */
#ifdef __HIP_PLATFORM_AMD__
typedef struct dim3 {
    uint32_t x, y, z;
#ifdef __cplusplus
    constexpr __host__ __device__ dim3(uint32_t width = 1, uint32_t height = 1, uint32_t depth = 1)
        : x(width), y(height), z(depth)
    {
    }
#endif
} dim3;
#endif
