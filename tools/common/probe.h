/* Looks for a usable AMD GPU as ROCt would, without starting ROCr. */
#pragma once

#include <stdbool.h>

struct probe_reason {
    char text[512];
};

/* When there is none, `reason` says why. `root` stands before each path: it is "" except in tests. */
bool probe_amd_gpu(const char *root, struct probe_reason *reason);

/* Whether this process has the virtual GPU preloaded. */
bool probe_on_virtual_gpu(void);
