/* Finds the parts of libhip relative to the running tool, so that a prefix or a build folder can be moved. */
#pragma once

enum layout_part {
    LAYOUT_DROPINS,
    LAYOUT_AUDITOR,
    LAYOUT_CHILDREN,
    LAYOUT_TOOLCHAIN,
    LAYOUT_VIRTUAL_GPU,
    LAYOUT_CHECKER,
    LAYOUT_CHECKER_ADAPTER,
    LAYOUT_JUNIT,
    LAYOUT_COUNTERS,
    LAYOUT_ROCTX,
    LAYOUT_DEBUG_AGENT,
    LAYOUT_DEBUG_SCRIPT,
    LAYOUT_BENCH_HIP,
    LAYOUT_BENCH_HSA,
};

/* The absolute path of the folder that holds the running tool, which the caller frees. */
char *layout_own_folder(void);

/* The absolute path of the part's file, which the caller frees. Exits with a message when it is not there. */
char *layout_need(enum layout_part part);
