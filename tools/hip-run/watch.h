/* --check, --counters and --trace: hip-run stays as the command's parent, and reports what was seen of it. */
#pragma once

#include <stdbool.h>

#include "hip-run/check/check.h"

struct watch {
    char **command;
    const char *trace; /* the timeline's file, or NULL */
    bool checks;
    struct check check;
    bool counts;
    struct output json;
};

static inline bool watch_is_wanted(const struct watch *watch)
{
    return watch->trace || watch->checks || watch->counts;
}

/*
 * Returns in a child, which is set up to be watched. The parent waits for it and ends as it did, but never with
 * success if a process had an error or was out of reach.
 */
void watch_rest_of_process(struct watch *watch);
