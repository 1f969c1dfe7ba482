/*
 * What hip-run --check tells the checker in each process of the command, through the environment. An empty variable
 * counts as unset. Findings travel back through the spool (spool.h) and through marks.
 */
#pragma once

/* A path. A mark is an empty file whose name is that path with one of these endings. Any user can leave one. */
#define MARK_VARIABLE "VGPU_CHECK_MARK"
#define MARK_SEEN ".seen"
#define MARK_ERROR ".error"

#define LOG_VARIABLE "VGPU_CHECK_LOG"                   /* a file that takes the text in place of stderr */
#define SUPPRESSIONS_VARIABLE "VGPU_CHECK_SUPPRESSIONS" /* a file with the rules of all the user's files, in order */
#define EXIT_CODE_VARIABLE "VGPU_CHECK_EXIT_CODE"

/* Each filter is a list of patterns, one on a line. */
enum filter {
    FILTER_ONLY_KERNEL,
    FILTER_SKIP_KERNEL,
    FILTER_ONLY_LIBRARY,
    FILTER_SKIP_LIBRARY,
    FILTER_COUNT
};

static inline const char *filter_variable(enum filter filter)
{
    static const char *const names[FILTER_COUNT] = {"VGPU_CHECK_ONLY_KERNEL", "VGPU_CHECK_SKIP_KERNEL",
                                                    "VGPU_CHECK_ONLY_LIBRARY", "VGPU_CHECK_SKIP_LIBRARY"};
    return names[filter];
}
