/* Finds out what a process runs on, without starting ROCr. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct probe_reason {
    char text[512];
};

/* Looks for a GPU as ROCt would. If there is none, `reason` says why. Tests put a `root` before /dev and /sys. */
bool probe_amd_gpu(const char *root, struct probe_reason *reason);

/* Whether this process has the virtual GPU preloaded. */
bool probe_on_virtual_gpu(void);

/* The file that serves this process's calls of `symbol`, with links resolved, or "". */
void probe_provider(const char *symbol, char path[PATH_MAX]);
