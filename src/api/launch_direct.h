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

/* A function that is one jump, and leaves the arguments where they are. A naked function does not, unless optimized. */
#define DIRECT_EXPORT(name, symbol)                                                                                    \
    __asm__(".pushsection .text\n.p2align 4\n.globl " symbol "\n.type " symbol ", @function\n" symbol                  \
            ":\n" DIRECT_FIRST_##name "jmp *direct_" #name "@GOTPCREL(%rip)\n.size " symbol ", . - " symbol            \
                                      "\n.popsection")

#define DIRECT_FIRST_hipLaunchKernel ""
/* On the eleventh argument, `extra`. */
#define DIRECT_FIRST_hipModuleLaunchKernel "cmpq $0, 40(%rsp)\nje 1f\njmp *direct_packed_launch@GOTPCREL(%rip)\n1:\n"
