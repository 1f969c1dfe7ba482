/* Where the exports marked `direct` jump on x86-64. */
#pragma once

#include "hip/hip_runtime_api.h"
#include "util/macros.h"

/* A dim3 arrives in two registers. Named so, it stays in them; as a struct, gcc would pass it through the stack. */
CORE_EXPORT hipError_t direct_hipLaunchKernel(const void *kernel, uint64_t grid_xy, uint32_t grid_z, uint64_t block_xy,
                                              uint32_t block_z, void **arguments, size_t shared_bytes,
                                              hipStream_t handle);
/* The export goes to the first if `extra` is NULL, and else to the second. */
CORE_EXPORT hipError_t direct_hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                                    unsigned grid_z, unsigned block_x, unsigned block_y,
                                                    unsigned block_z, unsigned shared_bytes, hipStream_t handle,
                                                    void **arguments, void **extra);
CORE_EXPORT hipError_t direct_packed_launch(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                            unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                            hipStream_t handle, void **arguments, void **extra);
