/* --check and --trace: hip-run stays as the command's parent, and judges at the end what was seen of it. */
#pragma once

#include <stdbool.h>

struct watch {
    const char *trace; /* the timeline's file, or NULL */
    bool check;
    bool command_is_static;
};

/*
 * Returns in a child, which is set up to be traced and checked. The parent waits for it and ends as it did, but never
 * with success if a process had an error or was out of reach.
 */
void watch_rest_of_process(const struct watch *watch);
