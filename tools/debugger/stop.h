/* How the checker makes gdb stop at an error. These functions exist only under hip-run --debug. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether gdb serves this process. It leaves the program's children alone. */
__attribute__((weak, visibility("default"))) bool hip_debug_is_attached(void);

/*
 * Stops in the GPU thread that is named, or in the calling thread if `pc` is 0. On a host thread it only asks for the
 * GPU thread to stop, and returns.
 */
__attribute__((weak, visibility("default"))) void hip_debug_stop(uint64_t pc, const uint32_t block[3],
                                                                 const uint32_t thread[3]);
